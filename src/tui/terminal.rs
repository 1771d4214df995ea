//! Takes over the terminal, and gives it back however the program ends.

use std::io::{BufWriter, IsTerminal, Stdout, Write, stdin, stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};

use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use crate::error::printable;
use crate::{Error, Result};

/// Room for a whole screen, so that it arrives in one piece.
const BUFFER: usize = 1 << 18;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);
/// A panic's report, held back while the full screen would swallow it.
static PANIC: Mutex<Option<String>> = Mutex::new(None);

pub fn is_available() -> bool {
    stdin().is_terminal() && stdout().is_terminal()
}

pub struct Screen(pub Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Screen {
    pub fn take() -> Result<Self> {
        static WATCH: Once = Once::new();
        WATCH.call_once(|| {
            hold_back_panics();
            #[cfg(unix)]
            watch_signals();
        });
        let backend = CrosstermBackend::new(BufWriter::with_capacity(BUFFER, stdout()));
        let screen = Self(Terminal::new(backend).map_err(Error::Output)?);
        IS_TAKEN.store(true, Ordering::SeqCst);
        enable_raw_mode().map_err(Error::Output)?;
        execute!(stdout(), EnterAlternateScreen, EnableMouseCapture).map_err(Error::Output)?;
        // Old Windows consoles lack it. Elsewhere it keeps pasted text from being taken for keys.
        let _ = execute!(stdout(), EnableBracketedPaste);
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore(&mut stdout());
        if let Some(report) = take_panic().filter(|_| std::thread::panicking()) {
            let _ = writeln!(std::io::stderr(), "articula {}\nEvery edit is in the journal.", printable(&report));
        }
    }
}

/// Each part is tried, since a terminal that refuses one may accept the rest.
fn restore(output: &mut impl Write) {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(output, DisableBracketedPaste);
        let _ = execute!(output, DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
        let _ = disable_raw_mode();
    }
}

pub fn take_panic() -> Option<String> {
    PANIC.lock().unwrap_or_else(PoisonError::into_inner).take()
}

fn hold_back_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |report| {
        if IS_TAKEN.load(Ordering::SeqCst) {
            *PANIC.lock().unwrap_or_else(PoisonError::into_inner) = Some(report.to_string());
        } else {
            usual(report);
        }
    }));
}

#[cfg(unix)]
fn watch_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            // Held to the end, so that nothing is drawn on the restored screen.
            let mut output = stdout().lock();
            restore(&mut output);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    /// Runs itself again in a pseudo-terminal, where it crashes.
    #[test]
    fn a_crash_gives_the_terminal_back_and_then_says_why() {
        if std::env::var_os("ARTICULA_TEST_CRASH").is_some() {
            let _screen = super::Screen::take().unwrap();
            panic!("on purpose");
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.arg("a_crash_gives_the_terminal_back");
        command.env("ARTICULA_TEST_CRASH", "1");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let mut output = String::new();
        pair.master.try_clone_reader().unwrap().read_to_string(&mut output).unwrap();
        assert!(!child.wait().unwrap().success());
        let (_, afterwards) = output.split_once("\x1b[?1049l").expect("leaves the full screen");
        assert!(afterwards.contains("on purpose\r\n"), "{output:?}");
        let modes = format!("{:?}", pair.master.get_termios().unwrap().local_flags);
        assert!(modes.contains("ECHO ") && modes.contains("ICANON"), "{modes}");
    }
}
