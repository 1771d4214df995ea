//! An acoustic model at work on recordings.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::schema::Status;
use super::{Segments, measured};
use crate::acoustics::align::supplied_span;
use crate::acoustics::aligner::Aligner;
use crate::acoustics::frame_scores::FrameScores;
use crate::acoustics::listener::Listener;
use crate::acoustics::model::AcousticModel;
use crate::acoustics::notes::Note;
use crate::acoustics::phonetics;
use crate::acoustics::recording_faults::note_faults;
use crate::acoustics::scores::UtteranceScores;
use crate::acoustics::units::positional_units;
use crate::acoustics::wording::{self, is_open, worded};
use crate::audio::Span;
use crate::audio::sound::{self, Sound};
use crate::corpus::{Recording, Split, Utterance};
use crate::error::Fault;
use crate::frontend::Threads;
use crate::frontend::features::{FeatureExtractor, Features, speech_in};
use crate::limits::{MAX_UTTERANCE_PHONES, MAX_UTTERANCE_SECONDS};
use crate::phonology::{Pack, Unit};
use crate::progress::Progress;
use crate::{Result, storage};

pub struct Scorer {
    pub pack: Arc<Pack>,
    pub model: Arc<AcousticModel>,
    aligner: Aligner,
    encoder: Option<PathBuf>,
    takes_measures: bool,
}

/// The pretrained networks that read the sound.
pub struct Encoders {
    extractor: FeatureExtractor,
    listener: Option<Listener>,
}

/// An utterance's sound. A relative path starts at `root`.
pub fn load(root: &Path, utterance: &Utterance) -> Result<Sound> {
    let recording = utterance.recording.as_ref().ok_or_else(|| Fault::new("the utterance has no recording"))?;
    let sound = sound::load_channel(&root.join(&recording.path), recording.span, recording.channel)?;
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
    let sound = utterance.recording.as_ref().map(Recording::content);
    let spans: Vec<_> = utterance.annotations.iter().map(|it| (it.span, it.word_span)).collect();
    storage::fingerprint(&(model, &utterance.speaker, sound, positional_units(utterance), spans))
}

/// The utterance that scores with this [wording](UtteranceScores::wording) are of.
pub fn as_scored<'a>(utterance: &'a Utterance, wording: Option<&[usize]>) -> Cow<'a, Utterance> {
    wording.map_or(Cow::Borrowed(utterance), |chosen| Cow::Owned(worded(utterance, chosen)))
}

/// The encoder and the speaker's range of pitch take in all that they hear, so a reading with other speech before or
/// after it is scored again alone. Times that a person gave may lie anywhere.
fn part_to_rescore(utterance: &Utterance, scores: &UtteranceScores) -> Option<Span> {
    scores.reading_alone().filter(|_| scores.rejection.is_none() && supplied_span(utterance).is_none())
}

impl Scorer {
    pub fn new(pack: Arc<Pack>, model: impl Into<Arc<AcousticModel>>, encoder: Option<&Path>) -> Self {
        let (aligner, encoder) = (Aligner::new(&pack), encoder.map(Path::to_owned));
        Self { aligner, pack, model: model.into(), encoder, takes_measures: true }
    }

    /// The phonetic measures may be left out where nothing reads them. No other score depends on them.
    pub fn measuring(self, takes_measures: bool) -> Self {
        Self { takes_measures, ..self }
    }

    /// Loading them may mean a download.
    pub fn encoders(&self, progress: &dyn Progress) -> Result<Encoders> {
        let folder = self.encoder.as_deref();
        let extractor = FeatureExtractor::new(&self.model.front_end, folder, progress)?;
        let listener = self.model.has_listener.then(|| Listener::load(&self.pack, folder, progress)).transpose()?;
        Ok(Encoders { extractor, listener: listener.flatten() })
    }

    /// Scores and measures an utterance, and notes the faults of its recording. `units_of` gives the readings that
    /// may be chosen.
    pub fn score_sound(
        &self,
        utterance: &Utterance,
        units_of: fn(&Utterance) -> Vec<Unit>,
        sound: &Sound,
        encoders: &Encoders,
        threads: Threads,
    ) -> UtteranceScores {
        self.score_cached(utterance, units_of, sound, None, encoders, threads)
    }

    /// As [`Self::score_sound`], which is quicker with the features that fitting left.
    pub fn score_cached(
        &self,
        utterance: &Utterance,
        units_of: fn(&Utterance) -> Vec<Unit>,
        sound: &Sound,
        cached: Option<Features>,
        encoders: &Encoders,
        threads: Threads,
    ) -> UtteranceScores {
        let (extractor, includes) = (&encoders.extractor, supplied_span(utterance));
        let mut features = (cached.filter(|features| features.includes == includes))
            .unwrap_or_else(|| extractor.extract_excerpt(&speech_in(&sound.samples, includes), threads));
        let mut scores = self.score(utterance, units_of, &features, threads);
        if let Some(part) = part_to_rescore(utterance, &scores) {
            let mut speech = speech_in(sound.during(part), None);
            speech.start += part.start;
            let of_part = extractor.extract_excerpt(&speech, threads);
            let mut alone = self.score(utterance, units_of, &of_part, threads);
            if alone.rejection.is_none() {
                alone.add_surroundings(scores, part);
                (scores, features) = (alone, of_part);
            }
        }
        let utterance = as_scored(utterance, scores.wording.as_deref());
        if let Some(listener) = &encoders.listener {
            let log_priors = self.model.classes.log_priors(&self.pack);
            listener.hear(&self.pack, &units_of(&utterance), &features, &log_priors, &mut scores, threads);
        }
        scores.notes.extend(Note::extra_speech(&scores.extra_speech));
        note_faults(&self.pack, sound, &mut scores);
        phonetics::measure(
            &self.pack,
            sound,
            &features,
            &utterance.annotations,
            &mut scores.phones,
            self.takes_measures,
        );
        scores
    }

    fn score(
        &self,
        utterance: &Utterance,
        units_of: fn(&Utterance) -> Vec<Unit>,
        features: &Features,
        threads: Threads,
    ) -> UtteranceScores {
        let Self { pack, model, aligner, .. } = self;
        let frames = model.classify(pack, &utterance.speaker, features, threads);
        let score_as = |wording: Option<Vec<usize>>| {
            let said = as_scored(utterance, wording.as_deref());
            UtteranceScores {
                wording,
                ..model.score(pack, aligner, &said, &units_of(&said), features, frames.as_ref())
            }
        };
        let choose = |frames: &FrameScores| wording::choose(aligner, &frames.states, &utterance.prompt);
        let scores = score_as(is_open(utterance).then(|| frames.as_ref().map(choose).unwrap_or_default()));
        // Sound that is not the prompt has chosen nothing, so the usual wording is shown.
        let usual = Some(vec![0; utterance.prompt.choices.len()]);
        if Status::of(scores.rejection.as_ref()) == Status::Rejected
            && scores.wording.is_some()
            && scores.wording != usual
        {
            return UtteranceScores { rejection: scores.rejection, ..score_as(usual) };
        }
        scores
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
