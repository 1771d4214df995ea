//! Scoring in shares, by hand and through a real Slurm, gives what one machine gives.

use std::process::{Command, Stdio};

use crate::support::{BINARY, Scratch, shared};

/// Slurm and the shell would both misread this name.
const PROJECT: &str = "class 3 %j $(it's)";

/// A small project that is imported but not scored, and the segments that one machine gives for it.
fn imported() -> Option<(Scratch, Vec<u8>)> {
    let corpus = shared("corpora/mandarin-native")?;
    let scratch = Scratch::new();
    let table = std::fs::read_to_string(corpus.join("utterances.tsv")).unwrap();
    let rows = table.lines().filter(|row| !row.starts_with("words")).step_by(200);
    let rows = rows.map(|row| row.replace("\taudio/", &format!("\t{}/audio/", corpus.display())) + "\n");
    scratch.write("source/utterances.tsv", rows.collect::<String>());
    for project in ["alone", PROJECT] {
        scratch.run(&["import", "source", "--project", project, "--language", "mandarin"]);
    }
    scratch.run(&["score", "--project", "alone", "--front-end", "mfcc"]);
    let expected = segments(&scratch, "alone");
    Some((scratch, expected))
}

fn segments(scratch: &Scratch, project: &str) -> Vec<u8> {
    std::fs::read(scratch.path(project).join("segments.parquet")).unwrap()
}

#[test]
fn shards_side_by_side_repeated_damaged_or_missing_give_the_one_machine_result() {
    let Some((scratch, expected)) = imported() else { return };
    let shard = |shard| ["score", "--project", PROJECT, "--front-end", "mfcc", "--shard", shard];
    let start = |share| scratch.command(&shard(share)).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    for mut running in ["1/4", "2/4", "2/4", "3/4"].map(start) {
        assert!(running.wait().unwrap().success());
    }
    assert!(scratch.run(&shard("1/4")).stdout.contains("nothing left"));
    assert!(!scratch.path(PROJECT).join("segments.parquet").exists());

    let parts = std::fs::read_dir(scratch.path(PROJECT).join("parts")).unwrap();
    std::fs::write(parts.map(|part| part.unwrap().path()).min().unwrap(), "cut short").unwrap();
    let merged = scratch.run(&["score", "--project", PROJECT]).stdout;
    assert!(merged.contains("Scored") && merged.contains("kept"), "{merged}");
    assert!(segments(&scratch, PROJECT) == expected);

    assert!(scratch.run(&shard("4/4")).stdout.contains("nothing left"));
    assert!(scratch.exits(2, &shard("5/4")).stderr.contains("from 1 to N"));
}

#[test]
fn slurm_fits_scores_and_merges_although_a_shard_fails() {
    let Some((scratch, expected)) = imported() else { return };
    let submit = ["score", "--project", PROJECT, "--front-end", "mfcc", "--slurm", "3", "--threads", "1"];
    let without_slurm = scratch.command(&submit).env("PATH", "").output().unwrap();
    assert!(
        without_slurm.status.code() == Some(1) && String::from_utf8_lossy(&without_slurm.stderr).contains("sbatch")
    );

    // A new cluster counts jobs from 1, so the array is job 2. The jobs are held while one task is cancelled.
    let output = Command::new("bash")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/slurm.sh"))
        .args(["sh", "-c", r#""$@" --sbatch=--hold && scancel 2_2 && scontrol release 1,2_[1,3],3"#, "sh", BINARY])
        .args(submit)
        .current_dir(scratch.path(""))
        .output()
        .unwrap();
    if output.status.code() == Some(77) {
        return crate::support::skip("it needs root and slurm-wlm");
    }
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{printed}");
    for (job, count) in [("fit", 1), ("shard", 2), ("merge", 1)] {
        assert_eq!(printed.matches(&format!("articula-{job} COMPLETED")).count(), count, "{printed}");
    }
    assert!(scratch.read(&format!("{PROJECT}/slurm/merge-3.log")).contains("kept"));
    assert!(segments(&scratch, PROJECT) == expected);
    assert!(scratch.run(&submit).stdout.contains("up to date"));
}
