//! `assess` on a class, beside the encoder alone in ONNX Runtime; and on a long reading, beside a short one.

use std::path::{Path, PathBuf};

use articula::internals::audio::sound::{self, RATE};
use articula::internals::corpus;
use articula::internals::frontend::{Encoder, Threads, log_mel};
use articula::internals::learning::rows::RowSlices;
use articula::internals::phonology::Pack;
use articula::internals::progress::Silent;
use itertools::Itertools;
use safetensors::{Dtype, tensor::TensorView};
use serde::Deserialize;

use crate::measure::{ARTICULA, Measured, best, once, script, seconds};
use crate::{Options, Result, page};

/// Each language, with the corpus that its speech is taken from.
const CORPORA: [(&str, &str); 2] = [("mandarin", "mandarin-accented"), ("english", "speechocean762")];
/// A class is the corpus's first recordings, up to so much sound.
const CLASS_SECONDS: f64 = 400.0;
const READING_SECONDS: [f64; 2] = [28.0, 280.0];
/// The features of every so manyth recording are compared with those at full precision.
const COMPARED_EVERY: usize = 8;

/// What `audio.py` prints.
#[derive(Deserialize)]
struct Peer {
    seconds: f64,
    own_cosine: f64,
    articula_cosine: f64,
}

struct Recording {
    path: PathBuf,
    speaker: String,
    prompt: String,
    samples: Vec<f32>,
}

pub fn run(options: &Options, scratch: &Path) -> Result<()> {
    let (wants_class, wants_long) = (options.wants("audio/class"), options.wants("audio/long"));
    for (language, corpus) in CORPORA.into_iter().filter(|_| wants_class || wants_long) {
        let pack = Pack::load(language)?;
        let recordings = first_recordings(&pack, &options.corpora.join(corpus))?;
        if wants_class {
            page::record(options, "audio-class", &class(options, &pack, &recordings, scratch)?)?;
        }
        if wants_long {
            let [short, long] = READING_SECONDS.map(|length| reading(&pack, &recordings, length, scratch));
            let (short, long) = (short?, long?);
            let ratios = format!("{:.1}×, {:.1}×", long.seconds / short.seconds, long.megabytes / short.megabytes);
            page::record(options, "audio-long", &[language.into(), short.to_string(), long.to_string(), ratios])?;
        }
    }
    Ok(())
}

fn length(recordings: &[Recording]) -> f64 {
    recordings.iter().map(|it| it.samples.len()).sum::<usize>() as f64 / f64::from(RATE)
}

fn first_recordings(pack: &Pack, source: &Path) -> Result<Vec<Recording>> {
    let data = corpus::read(&[source.canonicalize()?], pack, &corpus::Options::default(), &Silent)?;
    let mut recordings = Vec::new();
    for utterance in data.corpus.utterances {
        let path = utterance.recording.ok_or("the corpus lacks a recording")?.path;
        let samples = sound::load(&path, None)?.samples;
        recordings.push(Recording { path, speaker: utterance.speaker, prompt: utterance.prompt.text, samples });
        if length(&recordings) >= CLASS_SECONDS {
            break;
        }
    }
    Ok(recordings)
}

/// The row for a folder of recordings and prompts for each learner.
fn class(options: &Options, pack: &Pack, recordings: &[Recording], scratch: &Path) -> Result<Vec<String>> {
    let folder = tempfile::tempdir_in(scratch)?;
    for Recording { path, speaker, prompt, .. } in recordings {
        std::fs::create_dir_all(folder.path().join(speaker))?;
        let copy = folder.path().join(speaker).join(path.file_name().unwrap_or_default());
        std::fs::copy(path, &copy)?;
        std::fs::write(copy.with_extension("txt"), prompt)?;
    }
    let ours = best(2, &[&ARTICULA, &"assess", &folder.path(), &"--language", &pack.name, &"--json"])?;
    let depth = pack.encoder_layers.iter().copied().max().unwrap_or(0);
    let mut cells = vec![pack.name.clone(), recordings.len().to_string(), depth.to_string(), ours.to_string()];
    if !options.alone {
        let peer = onnx_runtime(options, recordings, depth, scratch)?;
        cells.extend([
            seconds(peer.seconds),
            format!("{:.2}×", peer.seconds / ours.seconds),
            format!("{:.4} / {:.4}", peer.articula_cosine, peer.own_cosine),
        ]);
    }
    Ok(cells)
}

/// Hands the peer each recording's log-mel spectrogram, and some of our features to compare with its own.
fn onnx_runtime(options: &Options, recordings: &[Recording], depth: usize, scratch: &Path) -> Result<Peer> {
    let encoder = Encoder::load(None, depth, &Silent)?;
    let mut matrices = Vec::new();
    for (index, recording) in recordings.iter().enumerate() {
        let bands = log_mel(&recording.samples);
        if index % COMPARED_EVERY == 0 {
            matrices.push((format!("features {index}"), encoder.encode(&bands, &[depth], Threads::All).remove(0)));
        }
        matrices.push((format!("bands {index}"), bands));
    }
    let tensors = matrices.iter().map(|(name, it)| {
        Ok((name, TensorView::new(Dtype::F32, vec![it.nrows(), it.ncols()], bytemuck::cast_slice(it.values()))?))
    });
    let path = scratch.join("class.safetensors");
    safetensors::serialize_to_file(tensors.collect::<Result<Vec<_>>>()?, None, &path)?;
    Ok(serde_json::from_str(&once(2, &[&options.python, &script("audio.py"), &path, &depth.to_string()])?.stdout)?)
}

/// Assesses the first recordings as one, with one prompt. Together they last as near to `wanted` seconds as they can.
fn reading(pack: &Pack, recordings: &[Recording], wanted: f64, scratch: &Path) -> Result<Measured> {
    let error = |count: &usize| (length(&recordings[..*count]) - wanted).abs();
    let joined = &recordings[..(1..=recordings.len()).min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(0)];
    let (path, prompt) = (scratch.join("reading.wav"), joined.iter().map(|it| &it.prompt).join(". "));
    std::fs::write(&path, sound::wav(&joined.iter().flat_map(|it| it.samples.clone()).collect_vec()))?;
    let measured = best(2, &[&ARTICULA, &"assess", &path, &"--text", &prompt, &"--language", &pack.name, &"--json"])?;
    let assessment: serde_json::Value = serde_json::from_str(&measured.stdout)?;
    if assessment["accepted"] == true { Ok(measured) } else { Err("the joined reading was rejected".into()) }
}
