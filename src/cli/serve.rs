use std::io::IsTerminal;
use std::path::PathBuf;

use super::{Context, assessing};
use crate::Result;
use crate::corpus::Lesson;
use crate::project::exchange;
use crate::web::{Hosts, Keeper, Listener, Practice};

const EXAMPLES: &str = "Examples:
  articula serve --language mandarin
  articula serve lesson3.txt --language english
  articula serve my-recordings/ --language mandarin --keep takes/
  curl --data-binary @take.wav 'http://127.0.0.1:8642/assess?text=ni3+hao3'";

/// Open the practice page: record a line in the browser, and see at once what to change
///
/// It prints the page's address when it is ready, and runs until Ctrl-C.
/// POST /assess?text=PROMPT with a sound file as the body gives the JSON of `assess --json`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A text file with a line for each prompt, or a folder of your own recordings with their prompts
    lesson: Option<PathBuf>,
    #[command(flatten)]
    assessing: assessing::Args,
    /// 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 8642)]
    port: u16,
    /// The address to listen on; 0.0.0.0 lets in everybody on your network
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,
    /// A name under which browsers reach the page, as behind a proxy; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Save every take with its prompt here, where `assess` can read them
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let setup = args.assessing.setup(context)?;
    let lesson = match &args.lesson {
        Some(path) => Lesson::read(path, &setup.pack, &setup.corpus_options(), &context.progress)?,
        None => Lesson::default(),
    };
    let listener = Listener::bind(&args.host, args.port)?;
    let keeper = args.keep.as_deref().map(|folder| {
        setup.project.iter().try_for_each(|project| exchange::check_outside(project, folder))?;
        Keeper::new(folder, &lesson)
    });
    let keeper = keeper.transpose()?;
    let practice = Practice::new(setup.assessor(context)?, setup.lexicon, lesson, keeper);
    let address = listener.page_address();
    context.print(&address)?;
    context.tell("The practice page is ready. Ctrl-C stops it.");
    if !listener.is_loopback() {
        context.tell("note: everybody who can reach this port can use the page, and hear the lesson's recordings");
    }
    if !args.no_open && has_desktop() && open::that_detached(&address).is_err() {
        context.tell("note: found no browser to open; paste the address into one");
    }
    listener.serve(practice, Hosts::new(args.allow_host.iter().chain([&args.host])))
}

/// A script or a remote login has nobody in front of a browser.
fn has_desktop() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_local = cfg!(any(windows, target_os = "macos")) && !is_set("SSH_CONNECTION");
    std::io::stdout().is_terminal() && (is_local || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))
}
