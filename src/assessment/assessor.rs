//! Feedback on recordings that belong to no project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Assessment, advising_model};
use super::{Judge, verdict_model};
use crate::acoustics::model::{AcousticModel, UtteranceScores};
use crate::acoustics::take::open_units;
use crate::acoustics::verification::Rejection;
use crate::corpus::{Annotation, Recording, Split, Utterance};
use crate::detectors::{Model, Trained};
use crate::error::Fault;
use crate::frontend::features::FeatureExtractor;
use crate::phonology::{Lexicon, Pack};
use crate::progress::Progress;
use crate::segments::scorer;
use crate::segments::scorer::Scorer;
use crate::{Error, Result};

/// Everything that turns a recording into feedback.
#[derive(Serialize, Deserialize)]
pub struct Models {
    pub acoustics: Arc<AcousticModel>,
    pub detectors: Trained,
}

impl Models {
    /// Keeps the detector that gives the verdicts and the trees that give the advice.
    pub fn for_assessing(mut self) -> Self {
        let kept =
            [verdict_model(&self.detectors).ok(), advising_model(&self.detectors)].map(|it| it.map(|it| it.name));
        self.detectors.models.retain(|model| kept.contains(&Some(model.name)));
        self
    }
}

pub struct Assessor<'a> {
    scorer: Scorer<'a>,
    detectors: Trained,
    extractor: FeatureExtractor,
}

/// A recording of a prompt, named after its file.
pub fn utterance(pack: &Pack, audio: &Path, text: &str, lexicon: &Lexicon) -> Result<Utterance> {
    let prompt = pack.read_prompt(text, lexicon)?;
    Ok(Utterance {
        id: audio.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        recording: Some(Recording { path: PathBuf::from(audio), span: None, fingerprint: 0 }),
        annotations: vec![Annotation::default(); prompt.phones().count()],
        prompt,
        ..Utterance::default()
    })
}

impl<'a> Assessor<'a> {
    /// The encoder comes from the folder `encoder`, or else from the model hub.
    pub fn new(pack: &'a Pack, models: Models, encoder: Option<&Path>, progress: &dyn Progress) -> Result<Self> {
        if !models.acoustics.suits(pack) {
            return Err(Error::ModelMismatch(Fault::new(
                "the acoustic model was fitted with other phones; run `articula score`",
            )));
        }
        let scorer = Scorer::new(pack, models.acoustics, encoder);
        Ok(Self { extractor: scorer.extractor(progress)?, scorer, detectors: models.detectors })
    }

    /// One recording, on all cores. A file that cannot be read is an error.
    pub fn assess(&self, utterance: &Utterance) -> Result<Assessment> {
        let sound = scorer::load(Path::new(""), utterance).map_err(Fault::new)?;
        let features = self.extractor.features_in_parallel(&sound.samples);
        self.judge(utterance, self.scorer.score(utterance, &open_units(utterance), &features))
    }

    /// Many recordings side by side, handed to `done` in their order. One that cannot be read is rejected.
    pub fn assess_all(
        &self,
        utterances: &[Utterance],
        progress: &dyn Progress,
        mut done: impl FnMut(Assessment) -> Result<()>,
    ) -> Result<()> {
        progress.start("Assessing", utterances.len() as u64);
        let assess = |utterance: &Utterance| {
            let units = open_units(utterance);
            let hearing = match scorer::load(Path::new(""), utterance) {
                Ok(sound) => self.scorer.score(utterance, &units, &self.extractor.features(&sound.samples)),
                Err(rejection) => UtteranceScores::rejected(&units, rejection),
            };
            progress.advance(1)?;
            self.judge(utterance, hearing)
        };
        for batch in utterances.chunks(128) {
            let assessed: Vec<Assessment> = batch.par_iter().with_max_len(1).map(assess).collect::<Result<_>>()?;
            assessed.into_iter().try_for_each(&mut done)?;
        }
        Ok(())
    }

    fn judge(&self, utterance: &Utterance, hearing: UtteranceScores) -> Result<Assessment> {
        // The reading that was heard may have more or fewer phones than the prompt's first one.
        let mut read = utterance.clone();
        read.prompt.units.iter_mut().for_each(|unit| unit.phones.clear());
        hearing.phones.iter().for_each(|heard| read.prompt.units[heard.unit].phones.push(heard.phone));
        read.annotations = vec![Annotation::default(); hearing.phones.len()];
        let pack = self.scorer.pack;
        let segments = self.scorer.segments(&[(&read, Split::Test)], std::slice::from_ref(&hearing))?;
        let predictions = self.detectors.score(pack, &segments)?;
        let model = verdict_model(&self.detectors)?;
        // Experts rarely fail a fluent speaker's phone, and a detector that learned so lets a plain slip through.
        let second_opinion = advising_model(&self.detectors).filter(|_| model.fitted.trusts_good_speakers());
        let score = |model: &Model, row: usize| predictions.scores(model.name).map_or(1.0, |scores| scores[row]);
        let judge = Judge::new(pack, &self.detectors, &segments);
        // Where the sound is not the prompt, a phone that happens to fit was not said either.
        let is_unspoken = hearing.rejection.as_ref().is_some_and(|it| !matches!(it, Rejection::Partial { .. }));
        let mut end = 0.0;
        let phones = hearing.phones.iter().enumerate().map(|(row, heard)| {
            let times = heard.times.unwrap_or((end, end));
            end = times.1;
            let flags = [model].into_iter().chain(second_opinion).filter(|it| score(it, row) > it.threshold);
            let flagged = flags.map(|it| score(it, row)).chain(is_unspoken.then_some(1.0)).reduce(f32::max);
            judge.phone(row, heard, times, flagged.unwrap_or(score(model, row)), flagged.is_some())
        });
        let tones = utterance.prompt.units.iter().enumerate().filter_map(|(unit, it)| {
            let row = hearing.phones.partition_point(|phone| phone.unit < unit);
            judge.assessed_tone(row, unit, &it.tones, is_unspoken)
        });
        Ok(Assessment {
            utterance: utterance.id.clone(),
            speaker: utterance.speaker.clone(),
            accepted: hearing.rejection.is_none(),
            reason: hearing.rejection.as_ref().map(ToString::to_string),
            units: utterance.prompt.units.iter().map(|unit| unit.text.clone()).collect(),
            phones: phones.collect(),
            tones: tones.collect(),
            insertions: hearing.insertions.iter().filter(|_| !is_unspoken).map(|it| judge.insertion(it)).collect(),
        })
    }
}
