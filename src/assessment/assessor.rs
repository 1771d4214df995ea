//! Feedback on recordings that belong to no project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::ratings::rate;
use super::settle::{Draft, settle};
use super::stress::assess_stress;
use super::tones::assess_tones;
use super::units::assess_units;
use super::{Assessment, Audio, Judge, Models};
use crate::acoustics::notes::{Note, NoteKind};
use crate::acoustics::scores::UtteranceScores;
use crate::acoustics::units::open_units;
use crate::acoustics::verification::Rejection;
use crate::corpus::{Annotation, Split, Utterance};
use crate::detectors::Decision;
use crate::detectors::certainty::Strictness;
use crate::error::Fault;
use crate::frontend::Threads;
use crate::phonology::{Lexicon, Pack};
use crate::progress::{Progress, Silent};
use crate::segments::schema::Status;
use crate::segments::scorer::{self, Encoders, Scorer};
use crate::{Error, Result};

/// Results are handed over after so many recordings, so that a large class shows its first ones early.
const BATCH: usize = 128;

/// Says which sounds and tones of a recording were off, and how to mend them.
///
/// It owns its models and is `Send` and `Sync`: make one, and share it among threads.
///
/// ```
/// use articula::{Assessor, Audio, Rejection, Verdict};
///
/// # let take = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1-with-sound/source/ann/02.ogg");
/// let assessor = Assessor::pretrained("mandarin")?;
/// // The speaker says sa1.
/// let assessment = assessor.assess(&Audio::read(take)?, "ma1")?;
/// let initial = &assessment.phones[0];
/// assert_eq!((initial.verdict, initial.heard.as_str()), (Verdict::Incorrect, "s"));
/// println!("{}", initial.feedback[0].advice);
///
/// let silence = assessor.assess(&Audio::new(&[0.0; 48_000], 48_000), "这是我的书")?;
/// assert_eq!(silence.reason, Some(Rejection::Silence));
/// # Ok::<(), articula::Error>(())
/// ```
pub struct Assessor {
    scorer: Scorer,
    models: Models,
    strictness: Strictness,
    encoders: Encoders,
    lexicon: Lexicon,
}

/// The choices that [`Assessor::pretrained`] makes for you.
///
/// ```
/// use articula::{Assessor, AssessorOptions, Audio, Lexicon, Pack};
///
/// let pack = Pack::load("mandarin")?;
/// let options = AssessorOptions::default().lexicon(Lexicon::parse("行 hang2", &pack)?);
/// let assessment = Assessor::with_pack(pack, options)?.assess(&Audio::new(&[0.0; 8000], 16_000), "行")?;
/// assert_eq!(assessment.phones[0].phone, "h");
/// # Ok::<(), articula::Error>(())
/// ```
#[derive(Default)]
pub struct AssessorOptions<'a> {
    pub(crate) encoder: Option<PathBuf>,
    pub(crate) lexicon: Option<Lexicon>,
    progress: Option<&'a dyn Progress>,
    strictness: Strictness,
}

impl<'a> AssessorOptions<'a> {
    /// A folder with Whisper-base's `model.safetensors`, in place of a download.
    pub fn encoder(self, folder: impl Into<PathBuf>) -> Self {
        Self { encoder: Some(folder.into()), ..self }
    }

    /// Readings that override the built-in ones.
    pub fn lexicon(self, lexicon: Lexicon) -> Self {
        Self { lexicon: Some(lexicon), ..self }
    }

    /// How much evidence makes a finding `incorrect`.
    pub fn strictness(self, strictness: Strictness) -> Self {
        Self { strictness, ..self }
    }

    /// Hears of the download, and of any step that a project needs first.
    pub fn progress(self, progress: &'a dyn Progress) -> Self {
        Self { progress: Some(progress), ..self }
    }

    pub(crate) fn listener(&self) -> &'a dyn Progress {
        self.progress.unwrap_or(&Silent)
    }
}

impl Assessor {
    /// With the models for `mandarin` or `english`. The first call on a machine downloads the encoder, 290 MB.
    pub fn pretrained(language: &str) -> Result<Self> {
        Self::with_pack(Pack::load(language)?, AssessorOptions::default())
    }

    /// With the pretrained models for a pack that has a built-in one's name and phones. Its advice may differ.
    pub fn with_pack(pack: Pack, options: AssessorOptions) -> Result<Self> {
        let models = Models::pretrained(&pack)?;
        Self::new(pack.into(), models, options)
    }

    pub(crate) fn new(pack: Arc<Pack>, models: Models, options: AssessorOptions) -> Result<Self> {
        if !models.acoustics.suits(&pack) {
            return Err(Error::ModelMismatch(Fault::new("the acoustic model was fitted with other phones")));
        }
        let scorer = Scorer::new(pack, models.acoustics.clone(), options.encoder.as_deref());
        let encoders = scorer.encoders(options.listener())?;
        Ok(Self {
            encoders,
            scorer,
            models: models.for_feedback(),
            strictness: options.strictness,
            lexicon: options.lexicon.unwrap_or_default(),
        })
    }

    pub fn pack(&self) -> &Pack {
        &self.scorer.pack
    }

    /// Judges one reading of `prompt`, on all cores. Silence or another sentence is no error, but an assessment that
    /// is not [accepted](Assessment::accepted).
    pub fn assess(&self, audio: &Audio, prompt: &str) -> Result<Assessment> {
        let prompt = self.pack().read_prompt(prompt, &self.lexicon)?;
        let annotations = vec![Annotation::default(); prompt.phones().count()];
        let utterance = Utterance { prompt, annotations, ..Utterance::default() };
        let sound = audio.sound()?;
        scorer::check_size(&utterance, sound.seconds())?;
        let scores = self.scorer.score_sound(&utterance, open_units, &sound, &self.encoders, Threads::All);
        Ok(self.settle(vec![self.draft(&utterance, scores)?]).remove(0))
    }

    /// Many recordings side by side, handed to `done` in their order. Each learner's are weighed together. One that
    /// cannot be read is rejected.
    #[doc(hidden)]
    pub fn assess_all(
        &self,
        utterances: &[Utterance],
        progress: &dyn Progress,
        mut done: impl FnMut(Assessment) -> Result<()>,
    ) -> Result<()> {
        progress.start("Assessing", utterances.len() as u64);
        let assess = |utterance: &Utterance| {
            let scores = match scorer::load(Path::new(""), utterance) {
                Ok(sound) => self.scorer.score_sound(utterance, open_units, &sound, &self.encoders, Threads::One),
                Err(cause) => {
                    UtteranceScores::rejected(&utterance.prompt.units, Rejection::Unreadable(cause.to_string()))
                }
            };
            progress.advance(1)?;
            self.draft(utterance, scores)
        };
        for batch in batches(utterances) {
            let drafts = batch.par_iter().with_max_len(1).map(assess).collect::<Result<_>>()?;
            self.settle(drafts).into_iter().try_for_each(&mut done)?;
        }
        Ok(())
    }

    fn settle(&self, drafts: Vec<Draft>) -> Vec<Assessment> {
        settle(drafts, self.models.detectors.rule().weighs_habits(), self.strictness)
    }

    fn draft(&self, utterance: &Utterance, scores: UtteranceScores) -> Result<Draft> {
        let utterance = &*scorer::as_scored(utterance, scores.wording.as_deref());
        let read = as_read(utterance, &scores);
        let segments = self.scorer.segments(&[(&read, Split::Test)], std::slice::from_ref(&scores))?;
        let (rule, predictions) = (self.models.detectors.rule(), self.models.detectors.score(self.pack(), &segments)?);
        let judge = Judge::new(self.pack(), &self.models.detectors, &segments);
        let status = Status::of(scores.rejection.as_ref());
        let is_unspoken = matches!(status, Status::Rejected | Status::Unscored);
        let (mut phones, mut end) = (Vec::new(), 0.0);
        for (row, phone) in scores.phones.iter().enumerate() {
            let times = phone.times.unwrap_or((end, end));
            end = times.1;
            // The JSON has no third verdict, and a recording that could not be read must not pass.
            let decision = rule.decide(status, |detector| Some(predictions.scores(detector)?[row]));
            phones.push(judge.phone(row, phone, times, decision.unwrap_or(Decision::UNSPOKEN)));
        }
        let prompt = &utterance.prompt.units;
        let (tones, tone_notes) = assess_tones(self.pack(), prompt, &scores);
        let prompt_notes = utterance.prompt.notes().map(|text| Note { kind: NoteKind::Unscored, text });
        let mut units = assess_units(prompt, &scores);
        assess_stress(self.pack(), prompt, &scores, self.strictness, &mut units);
        let mut assessment = Assessment {
            utterance: utterance.id.clone(),
            speaker: utterance.speaker.clone(),
            assignment: utterance.assignment().to_owned(),
            accepted: scores.rejection.is_none(),
            reason: scores.rejection.clone(),
            ratings: None,
            units,
            phones,
            tones,
            notes: scores.notes.iter().cloned().chain(tone_notes).chain(prompt_notes).collect(),
            insertions: scores.insertions.iter().filter(|_| !is_unspoken).map(|it| judge.insertion(it)).collect(),
        };
        rate(self.pack(), self.models.rater.as_ref(), &utterance.prompt, &segments, &predictions, &mut assessment)?;
        let phones = scores.phones.iter().enumerate().map(|(row, it)| (it.phone, scores.is_obscured(row))).collect();
        // Noise can hide a tone, but cannot make a tracked pitch flat.
        let is_flat = |unit: usize| matches!(scores.tones.get(unit), Some(Some(tone)) if tone.is_flat);
        let obscured_tones =
            assessment.tones.iter().map(|it| scores.is_unit_obscured(it.unit) && !is_flat(it.unit)).collect();
        Ok(Draft { assessment, phones, obscured_tones })
    }
}

/// Runs of at least [`BATCH`] recordings, each with all recordings of its speakers.
fn batches(utterances: &[Utterance]) -> Vec<&[Utterance]> {
    let last_of: HashMap<&str, usize> = utterances.iter().enumerate().map(|(at, it)| (&*it.speaker, at)).collect();
    let (mut batches, mut start, mut needed) = (Vec::new(), 0, 0);
    for (at, utterance) in utterances.iter().enumerate() {
        needed = last_of[&*utterance.speaker].max(needed);
        if at == needed && (at + 1 - start >= BATCH || at + 1 == utterances.len()) {
            batches.push(&utterances[start..=at]);
            start = at + 1;
        }
    }
    batches
}

/// The utterance with the readings that were heard, which may have more or fewer phones than the prompt's first ones.
fn as_read(utterance: &Utterance, scores: &UtteranceScores) -> Utterance {
    let mut read = Utterance { annotations: vec![Annotation::default(); scores.phones.len()], ..utterance.clone() };
    read.prompt.units.iter_mut().for_each(|unit| unit.phones.clear());
    scores.phones.iter().for_each(|phone| read.prompt.units[phone.unit].phones.push(phone.phone));
    read
}
