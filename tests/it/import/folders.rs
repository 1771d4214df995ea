//! Folders of recordings with their prompts, and Kaldi data folders.

use articula::internals::corpus::{Span, Split};

use super::*;
use crate::support::{Scratch, shared};

/// Files ending in `.wav` get a hum, and the others their text.
fn folder(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in files {
        let is_audio = name.to_lowercase().ends_with(".wav");
        scratch.write(&format!("in/{name}"), if is_audio { wav(0.1) } else { text.as_bytes().to_vec() });
    }
    scratch
}

#[test]
fn prompts_pair_by_name_and_the_unpaired_are_listed() {
    let scratch = folder(&[
        ("speaker one/take 1.WAV", ""),
        ("speaker one/Take 1.txt", "\u{feff}Hello\r\n"),
        ("speaker one/a01.wav", ""),
        ("speaker one/a_01.txt", "one"),
        ("speaker one/._a01.wav", ""),
        ("README.txt", "about"),
    ]);
    let reading = read(scratch.path("in"), "english");
    assert_eq!(names(&reading.corpus.utterances), "speaker one/take 1");
    assert_eq!(unlabelled("english", &reading.corpus.utterances[0]), "Hello(HH AH L OW)");
    assert_eq!(faults(&reading), "a_01.txt:0 this prompt has no recording\na01.wav:0 this recording has no prompt");
}

#[test]
fn a_prompt_is_never_taken_from_another_speaker() {
    for [ann, bo, prompt] in [
        ["ann/a.wav", "bo/a.wav", "ann/a.lab"],
        ["wav/ann/a.wav", "wav/bo/a.wav", "txt/ann/a.txt"],
        ["ann/wav/a.wav", "bo/wav/a.wav", "ann/transcript/a.txt"],
    ] {
        let scratch = folder(&[(ann, ""), (bo, ""), (prompt, "one")]);
        let reading = read(scratch.path("in"), "english");
        assert_eq!(
            (&*names(&reading.corpus.utterances), &*faults(&reading)),
            ("ann/a", "a.wav:0 this recording has no prompt")
        );
    }
}

#[test]
fn a_class_may_share_its_prompts() {
    for prompts in [("prompts/a.txt", "1 2 three"), ("list.txt", "a 1 2 three\n")] {
        let scratch = folder(&[
            ("ann/a.wav", ""),
            ("bo/a.wav", ""),
            prompts,
            ("speakers.csv", "speaker,L1,split\nann,Thai,test\nbo,Urdu,train\n"),
        ]);
        let corpus = read(scratch.path("in"), "english").corpus;
        assert_eq!(names(&corpus.utterances), "ann/ann_a bo/bo_a");
        assert_eq!((corpus.speakers["ann"].split, &*corpus.speakers["bo"].fields["L1"]), (Split::Test, "Urdu"));
    }
}

#[test]
fn a_kaldi_folder_cuts_recordings_into_segments_and_runs_nothing() {
    let scratch = folder(&[
        ("audio/long.wav", ""),
        ("data/test/wav.scp", "r1  audio/long.wav\r\nr2 touch ran |\r\n"),
        ("data/test/segments", "u1 r1 0.5 1.25\nu2 r2 0 1\nu3 r1 3 2\n"),
        ("data/test/text", "u1\tIT'S\nu2 TWO\nu3 THREE\n"),
        ("data/test/utt2spk", "u1 ann\nu2 ann\nu3 ann\n"),
        ("data/test/spk2gender", "ann f\n"),
        ("data/test/phones.txt", "<eps> 0\nSIL 1\nIH1_B 2\nT_I 3\nS_E 4\n"),
        ("data/test/ali.ctm", "u1 1 0.00 0.10 1\nu1 1 0.10 0.20 2\nu1 1 0.30 0.1 3\nu1 1 0.40 0.1 4\n"),
    ]);
    let reading = read(scratch.path("in/data/test"), "english");
    let [utterance] = &reading.corpus.utterances[..] else { panic!("{}", faults(&reading)) };
    assert_eq!(utterance.recording.as_ref().unwrap().span, Some(Span { start: 0.5, end: 1.25 }));
    assert_eq!(
        (&*unlabelled("english", utterance), utterance.annotations[0].span),
        ("IT'S(IH T S)", Some(Span { start: 0.1, end: 0.3 }))
    );
    assert_eq!(
        (reading.corpus.speakers["ann"].split, &*reading.corpus.speakers["ann"].fields["gender"]),
        (Split::Test, "f")
    );
    assert_eq!(
        faults(&reading),
        "wav.scp:2 this is a command, and articula never runs one\nsegments:3 the end, 2 s, is not after the start, 3 s"
    );
}

#[test]
fn the_sample_data_folder_names_each_command() {
    let Some(folder) = shared("samples/kaldi/datadir") else { return };
    let expected =
        (1..=3).map(|line| format!("wav.scp:{line} this is a command, and articula never runs one")).join("\n");
    assert_eq!(faults(&read(folder, "english")), expected);
}
