//! Wall time and peak memory of a whole command, through GNU time and taskset.

use std::ffi::OsStr;
use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use crate::Result;

pub const ARTICULA: &str = env!("CARGO_BIN_EXE_articula");

/// A command is repeated until it has run this long or [`MAX_RUNS`] times.
const ENOUGH_SECONDS: f64 = 2.0;
const MAX_RUNS: usize = 5;

pub struct Measured {
    pub seconds: f64,
    pub megabytes: f64,
    pub stdout: String,
}

/// A file beside this one.
pub fn script(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "benches", "peers", name].iter().collect()
}

/// Runs a command once on the first `cores` cores.
pub fn once(cores: usize, command: &[&dyn AsRef<OsStr>]) -> Result<Measured> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M", "taskset", "-c", &format!("0-{}", cores - 1)]).args(command.iter().map(|it| it.as_ref()));
    let start = Instant::now();
    let output = timed.output().map_err(|cause| format!("GNU time is needed: {cause}"))?;
    let seconds = start.elapsed().as_secs_f64();
    let stderr = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(format!("{timed:?} failed:\n{stderr}").into());
    }
    let kibibytes: f64 = stderr.lines().last().unwrap_or_default().parse()?;
    Ok(Measured { seconds, megabytes: kibibytes * 1024.0 / 1e6, stdout: String::from_utf8(output.stdout)? })
}

/// The quickest of a few runs.
pub fn best(cores: usize, command: &[&dyn AsRef<OsStr>]) -> Result<Measured> {
    let mut runs = vec![once(cores, command)?];
    while runs.len() < MAX_RUNS && runs.iter().map(|run| run.seconds).sum::<f64>() < ENOUGH_SECONDS {
        runs.push(once(cores, command)?);
    }
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(runs.swap_remove(0))
}

/// As [`best`] on one core. `None` where the command is stopped after so many seconds.
pub fn within(limit: u32, command: &[&dyn AsRef<OsStr>]) -> Result<Option<Measured>> {
    let start = Instant::now();
    let outcome = best(1, &[&[&"timeout" as &dyn AsRef<OsStr>, &limit.to_string()], command].concat());
    if outcome.is_err() && start.elapsed().as_secs() >= limit.into() { Ok(None) } else { outcome.map(Some) }
}

/// To three significant digits.
pub fn seconds(seconds: f64) -> String {
    let decimals = (2.0 - seconds.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{seconds:.decimals$} s")
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {:.0} MB", seconds(self.seconds), self.megabytes)
    }
}
