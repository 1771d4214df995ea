//! Scoring a project's recordings, beside the encoder alone in PyTorch.

use std::path::Path;

use articula::internals::acoustics::model::AcousticModel;
use articula::internals::audio::sound::Sound;
use articula::internals::corpus::{Corpus, Utterance};
use articula::internals::frontend::{Encoder, Threads, log_mel};
use articula::internals::learning::rows::RowSlices;
use articula::internals::progress::Silent;
use articula::internals::project::{Project, files};
use articula::internals::storage;
use safetensors::{Dtype, tensor::TensorView};
use serde::Deserialize;

use crate::measure::{ARTICULA, once, script};
use crate::{Options, Result, page};

/// The peer is timed on this many recordings, spread over the corpus.
const SAMPLE: usize = 150;

/// What `audio.py` prints.
#[derive(Deserialize)]
struct Peer {
    seconds: f64,
    mean_cosine: f64,
    first_percentile_cosine: f64,
}

pub fn run(options: &Options, scratch: &Path) -> Result<()> {
    for (name, copies) in [("audio/corpus", 1), ("audio/tenfold", 10)] {
        if !options.wants(name) {
            continue;
        }
        let source = Project::open(&options.project)?;
        let corpus = source.imported()?;
        let model: AcousticModel = storage::load(&source.path(files::ACOUSTICS))?;
        let depth = *model.front_end.layers.iter().max().ok_or("the project does not use the encoder")?;
        let load = |utterance| {
            articula::internals::segments::scorer::load(source.root(), utterance).map_err(|cause| cause.to_string())
        };
        let lengths = corpus.utterances.iter().map(|utterance| load(utterance).map(|sound| sound.seconds()));
        let seconds = copies as f64 * lengths.sum::<std::result::Result<f64, _>>()?;

        let folder = tempfile::tempdir_in(scratch)?;
        let project = Project::create(folder.path(), source.pack().clone())?;
        storage::save(&project.path(files::CORPUS), &repeated(&source, &corpus, copies)?)?;
        let scored = once(2, &[&ARTICULA, &"score", &"--project", &project.root(), &"--model-from", &source.root()])?;
        let (speed, hours) = (seconds / scored.seconds, seconds / 3600.0);
        let disk = project.path(files::SEGMENTS).metadata()?.len() as f64 / 1e6 / hours;
        let mut cells = vec![
            format!("{}, {hours:.1} h", source.pack().name),
            depth.to_string(),
            scored.to_string(),
            format!("{disk:.1} MB"),
            format!("{speed:.0}"),
        ];
        if !options.alone && copies == 1 {
            let sample = corpus.utterances.iter().step_by(corpus.utterances.len().div_ceil(SAMPLE));
            let sounds = sample.map(load).collect::<std::result::Result<Vec<_>, _>>()?;
            let peer = pytorch(options, &sounds, depth, scratch)?;
            let peer_speed = sounds.iter().map(Sound::seconds).sum::<f64>() / peer.seconds;
            cells.extend([
                format!("{peer_speed:.0}"),
                format!("{:.1}×", speed / peer_speed),
                format!("{:.4}, {:.4}", peer.mean_cosine, peer.first_percentile_cosine),
            ]);
        }
        cells.resize(8, String::new());
        page::record(options, "audio", &cells)?;
    }
    Ok(())
}

/// Each copy has speakers of its own, so that no scores are shared between copies.
fn repeated(source: &Project, corpus: &Corpus, copies: usize) -> Result<Corpus> {
    let (root, mut all) = (source.root().canonicalize()?, Corpus::default());
    for copy in 0..copies {
        let renamed = |name: &str| format!("{name}-{copy}");
        all.speakers.extend(corpus.speakers.iter().map(|(name, speaker)| (renamed(name), speaker.clone())));
        all.utterances.extend(corpus.utterances.iter().map(|it| {
            let mut utterance = Utterance { id: renamed(&it.id), speaker: renamed(&it.speaker), ..it.clone() };
            utterance.recording.iter_mut().for_each(|recording| recording.path = root.join(&recording.path));
            utterance
        }));
    }
    Ok(all)
}

/// Hands the peer each recording's log-mel spectrogram, and our features to compare with its own.
fn pytorch(options: &Options, sounds: &[Sound], depth: usize, scratch: &Path) -> Result<Peer> {
    let encoder = Encoder::load(None, depth, &Silent)?;
    let mut matrices = Vec::new();
    for (index, sound) in sounds.iter().enumerate() {
        let bands = log_mel(&sound.samples);
        matrices.push((format!("features {index}"), encoder.encode(&bands, &[depth], Threads::All).remove(0)));
        matrices.push((format!("bands {index}"), bands));
    }
    let tensors = matrices.iter().map(|(name, it)| {
        Ok((name, TensorView::new(Dtype::F32, vec![it.nrows(), it.ncols()], bytemuck::cast_slice(it.values()))?))
    });
    let path = scratch.join("sample.safetensors");
    safetensors::serialize_to_file(tensors.collect::<Result<Vec<_>>>()?, None, &path)?;
    Ok(serde_json::from_str(&once(2, &[&options.python, &script("audio.py"), &path, &depth.to_string()])?.stdout)?)
}
