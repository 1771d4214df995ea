//! Tones that are flagged, rightly and wrongly. Resynthesis needs `praat`.

use std::path::Path;
use std::process::Command;

use articula::internals::audio::sound;
use articula::internals::corpus::{self, Utterance};
use articula::internals::phonology::{OTHER_TONE, Unit};
use articula::internals::progress::Silent;
use articula::internals::segments::scorer;
use articula::{AssessedTone, Assessment, Assessor, NoteKind, Verdict};
use itertools::Itertools;

use super::{Outcome, assess, rate, test_utterances};

/// One syllable in this many gets another tone in the prompt.
const CHANGE_EVERY: usize = 4;
/// One recording in this many is resynthesised.
const RESYNTHESISE_EVERY: usize = 8;
const FLATTEN: &str = include_str!("../../tests/fixtures/flatten.praat");

/// Recordings with what `assess` made of each one alone.
struct Trial {
    utterances: Vec<Utterance>,
    assessed: Vec<Assessment>,
}

impl Trial {
    fn new(assessor: &Assessor, mut utterances: Vec<Utterance>) -> Outcome<Self> {
        // A speaker's recordings would be pooled.
        utterances.iter_mut().for_each(|it| it.speaker.clone_from(&it.id));
        Ok(Self { assessed: assess(assessor, &utterances)?, utterances })
    }

    fn tones(&self) -> impl Iterator<Item = (&Utterance, &AssessedTone)> {
        let pairs = self.utterances.iter().zip(&self.assessed);
        pairs.flat_map(|(utterance, assessed)| assessed.tones.iter().map(move |tone| (utterance, tone)))
    }

    fn row(&self, name: &str, counts: impl Fn(&Utterance, usize) -> bool) -> String {
        let tones = self.tones().filter(|(utterance, tone)| counts(utterance, tone.unit)).map(|it| it.1).collect_vec();
        let sure = rate(tones.iter().map(|it| it.verdict == Verdict::Incorrect));
        format!("| {name} | {sure} | {} |", rate(tones.iter().map(|it| it.doubtful)))
    }

    fn heard_right(&self) -> String {
        rate(self.tones().map(|(of, it)| it.heard == it.tone || of.prompt.units[it.unit].tones.contains(&it.heard)))
    }

    fn noted_as_flat(&self) -> String {
        rate(self.assessed.iter().map(|it| it.notes.iter().any(|note| note.kind == NoteKind::FlatPitch)))
    }
}

fn is_changed(utterance: &Utterance, unit: usize) -> bool {
    (unit + 1).is_multiple_of(CHANGE_EVERY) || utterance.prompt.units.len() == 1
}

fn with_other_tones(utterances: &[Utterance]) -> Vec<Utterance> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut changed = utterances.to_vec();
    for utterance in &mut changed {
        for at in (0..utterance.prompt.units.len()).filter(|&at| is_changed(utterance, at)).collect_vec() {
            let Unit { tones, tone_readings, .. } = &mut utterance.prompt.units[at];
            *tones = Vec::from_iter(random.choice((1..=4).filter(|tone| !tones.contains(tone)).collect_vec()));
            tone_readings.clear();
        }
    }
    changed
}

/// The arguments are those of the script.
fn flattened(utterances: &[Utterance], folder: &Path, arguments: [&str; 3]) -> Outcome<Vec<Utterance>> {
    let mut sample = utterances.iter().step_by(RESYNTHESISE_EVERY).cloned().collect_vec();
    for (number, utterance) in sample.iter_mut().enumerate() {
        let path = folder.join(format!("{number}.wav"));
        std::fs::write(&path, sound::wav(&scorer::load(Path::new(""), utterance)?.samples))?;
        utterance.recording.iter_mut().for_each(|recording| recording.path.clone_from(&path));
    }
    let script = folder.join("flatten.praat");
    std::fs::write(&script, FLATTEN)?;
    let status = Command::new("praat").arg("--run").arg(script).args(arguments).status();
    if !status.is_ok_and(|it| it.success()) {
        return Err("praat could not resynthesise the recordings".into());
    }
    Ok(sample)
}

pub fn section(corpora: &Path) -> Outcome<String> {
    let assessor = Assessor::pretrained("mandarin")?;
    let trial = |utterances| Trial::new(&assessor, utterances);
    let read = |corpus| trial(test_utterances(&assessor, &corpora.join(corpus))?);
    let (native, chart) = (read("mandarin-native")?, read("mandarin-syllables")?);
    // No model is trained on this corpus, so all its speakers count.
    let sources = [corpora.join("mandarin-learners")];
    let learners = trial(corpus::read(&sources, assessor.pack(), &Default::default(), &Silent)?.corpus.utterances)?;
    let folder = tempfile::tempdir()?;
    let flat = trial(flattened(&native.utterances, folder.path(), ["0", "0", "0"])?)?;
    let monotone = trial(flattened(&native.utterances, folder.path(), ["2", "0.15", "2"])?)?;
    let is_marked = |of: &Utterance, unit: usize| of.heard_tones.get(unit) == Some(&Some(OTHER_TONE));
    let must_move = |of: &Utterance, unit: usize| of.prompt.units[unit].tones.iter().all(|it| [2, 4].contains(it));
    let rows = [
        native.row("right: `mandarin-native`'s test speakers", |_, _| true),
        chart.row("right: single syllables by `chart`", |_, _| true),
        learners.row("right: `mandarin-learners`", |of, unit| !is_marked(of, unit)),
        learners.row("wrong: `mandarin-learners`", is_marked),
        trial(with_other_tones(&native.utterances))?.row("wrong, simulated: native sentences", is_changed),
        trial(with_other_tones(&chart.utterances))?.row("wrong, simulated: `chart`", is_changed),
        flat.row("wrong, resynthesised: tones 2 and 4 on one pitch", must_move),
        monotone.row("wrong, resynthesised: the same with 15% of the movement, sinking by 2 semitones", must_move),
    ];
    Ok(format!(
        "## Tones\n\nEach recording is judged alone. A simulated error keeps the sound and asks for another tone. Praat \
         resynthesised a sample of the native sentences. `mandarin-learners` is a development set.\n\n\
         | tones | sure | doubtful |\n|---|---|---|\n{}\n\n\
         The tone heard is right in {} of the native syllables and {} of `chart`'s. The `flat-pitch` note is given to {} \
         of the sentences on one pitch, {} of the nearly flat ones, {} of the natives' own and {} of the learners'.",
        rows.join("\n"),
        native.heard_right(),
        chart.heard_right(),
        flat.noted_as_flat(),
        monotone.noted_as_flat(),
        native.noted_as_flat(),
        learners.noted_as_flat(),
    ))
}
