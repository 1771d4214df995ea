//! Feedback on recordings that belong to no project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Assessment, Audio, Drafter, Models};
use crate::acoustics::scores::UtteranceScores;
use crate::acoustics::units::open_units;
use crate::acoustics::verification::Rejection;
use crate::corpus::{Annotation, Utterance};
use crate::detectors::certainty::Strictness;
use crate::error::Fault;
use crate::frontend::Threads;
use crate::phonology::{Lexicon, Pack};
use crate::progress::{Progress, Silent};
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
    drafter: Drafter,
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
        let drafter = Drafter::new(pack.clone(), models.detectors, models.rater, options.strictness);
        let scorer = Scorer::new(pack, models.acoustics, options.encoder.as_deref())
            .measuring(drafter.detectors().reads_measures());
        let encoders = scorer.encoders(options.listener())?;
        Ok(Self { encoders, scorer, drafter, lexicon: options.lexicon.unwrap_or_default() })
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
        Ok(self.drafter.settle(vec![self.drafter.draft(&self.scorer, &utterance, &scores)?]).remove(0))
    }

    /// Many recordings side by side, handed to `done` in their order. A learner's for one assignment are weighed
    /// together. One that cannot be read is rejected.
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
            self.drafter.draft(&self.scorer, utterance, &scores)
        };
        for batch in batches(utterances) {
            let drafts = batch.par_iter().with_max_len(1).map(assess).collect::<Result<_>>()?;
            self.drafter.settle(drafts).into_iter().try_for_each(&mut done)?;
        }
        Ok(())
    }
}

/// Runs of at least [`BATCH`] recordings, each with all that its learners handed in for its assignments.
fn batches(utterances: &[Utterance]) -> Vec<&[Utterance]> {
    let habits = || utterances.iter().map(|it| (&*it.speaker, it.assignment()));
    let last_of: HashMap<_, usize> = habits().zip(0..).collect();
    let (mut batches, mut start, mut needed) = (Vec::new(), 0, 0);
    for (at, habit) in habits().enumerate() {
        needed = last_of[&habit].max(needed);
        if at == needed && (at + 1 - start >= BATCH || at + 1 == utterances.len()) {
            batches.push(&utterances[start..=at]);
            start = at + 1;
        }
    }
    batches
}
