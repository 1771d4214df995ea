//! An acoustic model at work on recordings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Segments, measured};
use crate::acoustics::aligner::Aligner;
use crate::acoustics::model::AcousticModel;
use crate::acoustics::scores::UtteranceScores;
use crate::acoustics::units::positional_units;
use crate::audio::sound::{self, Sound};
use crate::corpus::{Split, Utterance};
use crate::error::Fault;
use crate::frontend::Threads;
use crate::frontend::features::{FeatureExtractor, Features};
use crate::limits::{MAX_UTTERANCE_PHONES, MAX_UTTERANCE_SECONDS};
use crate::phonology::{Pack, Unit};
use crate::progress::Progress;
use crate::{Result, storage};

pub struct Scorer {
    pub pack: Arc<Pack>,
    pub model: Arc<AcousticModel>,
    aligner: Aligner,
    encoder: Option<PathBuf>,
}

/// An utterance's sound. A relative path starts at `root`.
pub fn load(root: &Path, utterance: &Utterance) -> Result<Sound> {
    let recording = utterance.recording.as_ref().ok_or_else(|| Fault::new("the utterance has no recording"))?;
    let sound = sound::load(&root.join(&recording.path), recording.span)?;
    check_size(utterance, sound.seconds())?;
    Ok(sound)
}

/// Import and scoring both ask here, so that what is imported can be scored.
pub fn check_size(utterance: &Utterance, seconds: f64) -> Result<(), Fault> {
    let (name, phones) =
        (if utterance.id.is_empty() { "the recording" } else { &utterance.id }, utterance.annotations.len());
    let cause = if seconds > MAX_UTTERANCE_SECONDS {
        format!("{name} lasts {seconds:.0} s, and an utterance may last {MAX_UTTERANCE_SECONDS} s")
    } else if phones > MAX_UTTERANCE_PHONES {
        format!("{name} has {phones} phones, and an utterance may have {MAX_UTTERANCE_PHONES}")
    } else {
        return Ok(());
    };
    Err(Fault::new(cause).fix("mark its sentences in a TextGrid, or cut the recording"))
}

/// Changes with everything that an utterance's scores depend on. Labels and its name are not among those things.
pub fn stamp(model: u64, utterance: &Utterance) -> u64 {
    let sound = utterance.recording.as_ref().map(|recording| (recording.fingerprint, recording.span));
    let spans: Vec<_> = utterance.annotations.iter().map(|it| (it.span, it.word_span)).collect();
    storage::fingerprint(&(model, &utterance.speaker, sound, positional_units(utterance), spans))
}

impl Scorer {
    pub fn new(pack: Arc<Pack>, model: impl Into<Arc<AcousticModel>>, encoder: Option<&Path>) -> Self {
        Self { aligner: Aligner::new(&pack), pack, model: model.into(), encoder: encoder.map(Path::to_owned) }
    }

    /// Loads the encoder, which may mean a download.
    pub fn extractor(&self, progress: &dyn Progress) -> Result<FeatureExtractor> {
        FeatureExtractor::new(&self.model.front_end, self.encoder.as_deref(), progress)
    }

    pub fn score(&self, utterance: &Utterance, units: &[Unit], features: &Features) -> UtteranceScores {
        self.model.score(&self.pack, &self.aligner, utterance, units, features)
    }

    /// [`Self::score`], from the sound.
    pub fn score_sound(
        &self,
        utterance: &Utterance,
        units: &[Unit],
        sound: &Sound,
        extractor: &FeatureExtractor,
        threads: Threads,
    ) -> UtteranceScores {
        self.score(utterance, units, &extractor.extract(&sound.samples, threads))
    }

    pub fn stamp(&self, utterance: &Utterance) -> u64 {
        stamp(self.model.stamp, utterance)
    }

    /// The rows of utterances, each with its scores.
    pub fn segments(&self, utterances: &[(&Utterance, Split)], scored: &[UtteranceScores]) -> Result<Segments> {
        let stamps = utterances.iter().map(|(utterance, _)| self.stamp(utterance)).collect();
        measured::segments(&self.pack, Some(&self.model), utterances, scored, stamps)
    }
}
