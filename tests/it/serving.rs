//! `articula serve`: its answers, its guards, its drills, and the page in a real browser.

mod answers;
mod browser;
mod drills;
mod guards;
mod page;
mod server;

use std::path::{Path, PathBuf};

use articula::internals::audio::sound::{self, RATE};

/// A native speaker says sa1.
const SA: &str = "ann/02.ogg";
const MA: &str = "ann/03.ogg";

fn recording(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1-with-sound/source").join(name)
}

fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(recording(name)).unwrap()
}

/// The recordings as one WAV file, with half a second of silence around each.
fn spoken(recordings: &[PathBuf]) -> Vec<u8> {
    let pause = vec![0.0; RATE as usize / 2];
    let mut samples = pause.clone();
    for path in recordings {
        samples.extend(sound::load(path, None).unwrap().samples);
        samples.extend(&pause);
    }
    sound::wav(&samples)
}
