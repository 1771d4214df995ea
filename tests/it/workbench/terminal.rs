//! The real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use articula::internals::audio::sound;
use articula::internals::corpus::Label;
use articula::internals::project::pipeline::train;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::fixture::Plan;
use crate::support::{BINARY, Scratch};

const PATIENCE: Duration = Duration::from_secs(60);

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    pty: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    screen: vt100::Parser,
}

impl Terminal {
    /// The player copies each sound to `played.wav`.
    fn start(scratch: &Scratch, annotator: &str) -> Self {
        let player = scratch.path("player");
        if !player.exists() {
            scratch.write("player", "#!/bin/sh\ncp \"$1\" part.wav && mv part.wav played.wav\n");
            std::fs::set_permissions(&player, PermissionsExt::from_mode(0o755)).unwrap();
        }
        let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.args(["open", "class", "--annotator", annotator]);
        command.cwd(scratch.path(""));
        command.env("ARTICULA_PLAYER", player);
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..count].to_vec());
            }
        });
        let keys = pair.master.take_writer().unwrap();
        let mut terminal = Self {
            child,
            keys,
            pty: pair.master,
            output,
            screen: vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
        };
        terminal.sees("Hz");
        terminal
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn waits(&mut self, what: &str, holds: impl Fn(&str) -> bool) -> &mut Self {
        let began = std::time::Instant::now();
        while !holds(&self.screen.screen().contents()) {
            assert!(began.elapsed() < PATIENCE, "waited for {what} in\n{}", self.screen.screen().contents());
            if let Ok(bytes) = self.output.recv_timeout(Duration::from_millis(20)) {
                self.screen.process(&bytes);
            }
        }
        self
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        self.waits(text, |screen| screen.contains(text))
    }

    /// Waits for the exit, checks that the terminal is as a shell needs it, and returns whether the exit was clean.
    fn ends(&mut self) -> bool {
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.screen.process(&bytes);
        }
        let (status, screen) = (self.child.wait().unwrap(), self.screen.screen());
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        let modes = self.pty.get_termios().unwrap();
        let modes = format!("{:?} {:?}", modes.local_flags, modes.output_flags);
        assert!(["ECHO ", "ICANON", "OPOST"].iter().all(|mode| modes.contains(mode)), "{modes}");
        status.success()
    }

    fn signal(&mut self, name: &str) -> &mut Self {
        let line = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}

#[test]
fn an_annotator_listens_labels_and_undoes_after_a_restart() {
    let scratch = Scratch::new();
    let project = Plan::default().make_playable(&scratch.path("class"));
    let mut terminal = Terminal::start(&scratch, "mei");
    let played = scratch.path("played.wav");
    let lengths = ["p", "w", "P", "e"].map(|key| {
        terminal.press(key).waits("a sound", |_| played.exists());
        let seconds = sound::load(&played, None).unwrap().seconds();
        std::fs::remove_file(&played).unwrap();
        seconds
    });
    // The phone lasts 0.12 s and its word 0.24 s, each with margins, and the utterance 1.6 s.
    assert!((lengths[1] - lengths[0] - 0.12).abs() < 0.001 && (lengths[2] - lengths[0] - 1.44).abs() < 0.001);
    assert!(lengths[3] > lengths[1] + 0.12);

    terminal.press("r").sees("Doubtful labels").press("\r").sees("Esc goes back");
    terminal
        .press("\x1bgHz\r")
        .sees("incorrect*")
        .press("kt2\ro舌尖太平\r")
        .sees("舌尖太平")
        .press("jmc")
        .sees("unsure*");
    terminal.press("gb\tll").sees("0.20 to 0.34 s").press("\r").sees("0.20–0.34 s");
    assert!(terminal.press("q").ends());
    let utterance = &project.corpus().unwrap().utterances[0];
    let labels: Vec<_> = utterance.annotations[..3].iter().map(|it| it.label.unwrap()).collect();
    assert_eq!(labels, [Label::Incorrect, Label::Unsure, Label::Correct]);
    assert_eq!((utterance.annotations[0].heard, utterance.heard_tones[0]), (project.pack().phone_named("z"), Some(2)));
    assert_eq!(utterance.annotations[1].span.unwrap().start, 0.34);

    let mut terminal = Terminal::start(&scratch, "mei");
    terminal.press("uuuuuuu").sees("mei has nothing to undo");
    assert_eq!(project.corpus().unwrap(), project.imported().unwrap());
    assert!(terminal.press("U").sees("Redid the label incorrect").press("\x03").ends());
}

#[test]
fn a_phonetician_goes_from_a_node_to_a_label_and_keeps_a_pruned_tree() {
    let scratch = Scratch::new();
    let project = Plan::default().make_playable(&scratch.path("class"));
    let mut terminal = Terminal::start(&scratch, "li");
    terminal.press("2").sees("Recurs in").sees("borrowed").press("\r").sees("zh, train, at").press("m").sees("unsure*");
    terminal.press("\x1b").sees("now FAR").press("x").sees("one leaf").press("s").sees("Kept in project.toml");
    assert!(terminal.press("q").ends());
    scratch.run(&["train", "--project", "class"]);
    let trained = train::trained(&project).unwrap();
    let leaves = |name| trained.forest(name).unwrap().tree(project.pack().phone_named("zh").unwrap()).leaves();
    assert!(leaves("kg-tree") == 1 && leaves("dd-tree") > 1);
}

#[test]
fn an_analyst_compares_runs_and_writes_the_report() {
    let scratch = Scratch::new();
    Plan { detectors: &["gop", "kg-tree"], ..Plan::default() }.make_playable(&scratch.path("class"));
    let mut terminal = Terminal::start(&scratch, "xu");
    terminal.press("3").sees("cursor 7.8%").press("\x1b[C").sees("cursor 8.0%").press("nbefore\r").sees("Kept as");
    terminal.press("1fsplit:test label:correct\rx3").sees("labels edited: 1").press("e\r").sees("earlier ");
    assert!(terminal.press("w").sees("Wrote class/report/index.html").press("q").ends());
    assert!(scratch.read("class/report/index.html").contains("Test labels edited since the import: 1."));
}

#[test]
fn an_edit_on_the_screen_outlives_kill_9_and_reaches_a_second_workbench() {
    let scratch = Scratch::new();
    let project = Plan { utterances: 4, detectors: &[], ..Plan::default() }.make_playable(&scratch.path("class"));
    let mut other = Terminal::start(&scratch, "bo");
    for round in 0..3 {
        let mut terminal = Terminal::start(&scratch, "ana");
        terminal.press(&"j".repeat(round)).press("m").sees("Saved").signal("KILL").child.wait().unwrap();
        assert_eq!(project.corpus().unwrap().utterances[0].annotations[round].label, Some(Label::Unsure));
    }
    other.waits("three edits", |screen| screen.matches("unsure*").count() == 3).press("jjjx").sees("Saved");
    assert_eq!(project.journal().unwrap().len(), 4);
    assert!(!other.signal("TERM").ends());
}

#[test]
fn without_a_terminal_open_says_so() {
    let scratch = Scratch::new();
    Plan { utterances: 1, detectors: &[], ..Plan::default() }.make_playable(&scratch.path("class"));
    assert!(scratch.exits(1, &["open", "class"]).stderr.contains("needs a terminal"));
}
