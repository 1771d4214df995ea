//! Homework as it arrives, the roster and the gradebook.

mod layouts;
mod marks;
mod roster;
mod weeks;

use articula::internals::audio::sound;
use articula::internals::corpus::{self, Options, SourceData};
use articula::internals::phonology::Pack;
use articula::internals::progress::Silent;
use itertools::Itertools;

use crate::support::Scratch;

/// A hum that no other name has.
fn hum(name: &str) -> Vec<u8> {
    let period = 20.0 + name.bytes().map(f32::from).sum::<f32>() / 100.0;
    sound::wav(&(0..1600).map(|at| (at as f32 / period).sin() / 4.0).collect_vec())
}

/// The files at these paths, which have bars between them. `a.txt=two` has that text, and `a/` is an empty folder.
fn files(paths: &str) -> Scratch {
    let scratch = Scratch::new();
    for path in paths.split('|').map(str::trim) {
        match path.split_once('=') {
            Some((path, text)) => _ = scratch.write(path, text),
            None if path.ends_with('/') => std::fs::create_dir_all(scratch.path(path)).unwrap(),
            None if path.ends_with(".wav") => _ = scratch.write(path, hum(path)),
            None => _ = scratch.write(path, "\0"),
        }
    }
    scratch
}

/// Reads the sources as `import` would, with `text` for each.
fn read(scratch: &Scratch, sources: &[&str], text: Option<&str>, options: Options) -> SourceData {
    let sources = sources.iter().map(|source| scratch.path(source).canonicalize().unwrap()).collect_vec();
    let texts = sources.iter().filter_map(|source| Some((source.clone(), text?.to_owned()))).collect();
    corpus::read(&sources, &Pack::load("english").unwrap(), &Options { texts, ..options }, &Silent).unwrap()
}

/// The speaker of each utterance, sorted.
fn speakers(data: &SourceData) -> String {
    data.corpus.utterances.iter().map(|it| &it.speaker).sorted().join("|")
}

fn notes(data: &SourceData) -> String {
    data.notes.iter().join("\n")
}
