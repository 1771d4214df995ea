//! Commands that are killed or run out of disk.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::class::{Class, RUN};
use crate::support::BINARY;

const KILLS: usize = 200;
const KILLS_BETWEEN_FULL_RUNS: usize = 25;

/// In this order, each has work to do after a change of seed.
const STEPS: [&[&str]; 7] = [
    &["import", "--project", "p"],
    &["score", "--project", "p", "--front-end", "mfcc"],
    &["train", "--project", "p"],
    &["report", "--project", "p"],
    &["export", "--project", "p", "--format", "csv", "--out", "out/a.csv"],
    &["export", "--project", "p", "--format", "textgrid", "--out", "out/grids"],
    &["import", "out/a.csv", "--project", "p"],
];

fn seeded<'a>(command: &[&'a str], seed: usize) -> Vec<&'a str> {
    [command, &["--seed", ["0", "1"][seed]]].concat()
}

fn drafts(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(".draft")).map(|it| it.into_path()).collect()
}

/// Whether the command was still running. With `while_writing`, the kill waits for a file to be half written.
fn kill(class: &Class, command: &[&str], delay: Duration, while_writing: bool) -> bool {
    let mut child = class.scratch.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (start, folder) = (Instant::now(), class.scratch.path(""));
    let old = drafts(&folder);
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() >= delay && (!while_writing || drafts(&folder).iter().any(|draft| !old.contains(draft))) {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    let status = child.wait().unwrap();
    // A step may find that the one before it never finished, but it must not crash.
    assert!(matches!(status.code(), None | Some(0 | 1)), "{command:?}: {status}");
    status.signal() == Some(9)
}

#[test]
fn after_two_hundred_kills_the_edits_are_there_and_the_results_are_the_same() {
    let mut class = Class::new();
    let mut durations = Vec::new();
    let expected = [0, 1].map(|seed| {
        let timed = |step: &&[&str]| {
            let start = Instant::now();
            class.scratch.run(&seeded(step, seed));
            start.elapsed()
        };
        durations = STEPS.iter().map(timed).collect_vec();
        class.predictions()
    });
    assert_ne!(expected[0], expected[1], "the seed makes every step stale");

    let mut random = fastrand::Rng::with_seed(11);
    let (mut kills, mut seed, mut step, mut with_drafts) = (0, 0, 0, 0);
    while kills < KILLS {
        let is_whole_run = random.u8(..12) == 0;
        let (command, duration) =
            if is_whole_run { (RUN, durations[..4].iter().sum()) } else { (STEPS[step], durations[step]) };
        let was_killed = kill(&class, &seeded(command, seed), duration.mul_f64(1.1 * random.f64()), random.bool());
        if was_killed {
            kills += 1;
            with_drafts += usize::from(!drafts(&class.scratch.path("")).is_empty());
            class.has_every_edit();
            class.add_note(kills);
        }
        if was_killed && kills % KILLS_BETWEEN_FULL_RUNS == 0 {
            class.scratch.run(&seeded(RUN, seed));
            assert!(class.predictions() == expected[seed], "after {kills} kills");
        }
        if !was_killed || random.u8(..3) == 0 {
            step = (step + 1) % STEPS.len();
            seed = if step == 0 { 1 - seed } else { seed };
        }
    }
    assert!(with_drafts > 10, "only {with_drafts} kills found a file half written");
    for seed in [0, 1] {
        STEPS.iter().for_each(|step| drop(class.scratch.run(&seeded(step, seed))));
        assert!(class.predictions() == expected[seed]);
    }
    assert_eq!(drafts(&class.scratch.path("")), [] as [PathBuf; 0]);
}

/// A limit on the size of files makes a write fail halfway, as a full disk does.
fn run_cramped(class: &Class, blocks: usize, command: &[&str]) -> Option<String> {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
    let mut shell = Command::new("sh");
    let output =
        shell.args(["-c", &script, "sh", BINARY]).args(command).current_dir(class.scratch.path("")).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?}: {message}");
    (!output.status.success()).then_some(message)
}

#[test]
fn a_full_disk_is_named_and_costs_nothing() {
    let mut class = Class::new();
    STEPS.iter().for_each(|step| drop(class.scratch.run(&seeded(step, 1))));
    let expected = class.predictions();
    for (index, step) in STEPS[..6].iter().enumerate() {
        let mut failures = 0;
        for blocks in [0, 1, 16, 256] {
            let Some(message) = run_cramped(&class, blocks, &seeded(step, 0)) else { break };
            let last = message.lines().last().unwrap();
            assert!(
                last.contains("File too large") && (last.contains("p/") || last.contains("out/")),
                "{step:?}: {message}"
            );
            class.has_every_edit();
            assert_eq!(drafts(&class.scratch.path("")), [] as [PathBuf; 0]);
            failures += 1;
        }
        assert!(failures > 0, "{step:?}");
        class.scratch.run(&seeded(step, 0));
        class.add_note(index);
    }

    // The journal is appended to, not replaced: the limit cuts this entry short.
    class.scratch.write("out/a.csv", class.scratch.read("out/a.csv").replace(",correct,", ",unsure,"));
    let blocks = class.scratch.read("p/journal.jsonl").len() / 512 + 1;
    assert!(run_cramped(&class, blocks, STEPS[6]).unwrap().contains("journal.jsonl"));
    class.has_every_edit();
    class.add_note(7);
    class.scratch.run(&seeded(RUN, 1));
    class.has_every_edit();
    assert!(class.predictions() == expected);
}
