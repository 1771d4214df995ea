//! Which acoustic model a project gets: the one it has, another project's, the pretrained one or a new one.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::Settings;
use super::parts::FeatureCache;
use crate::acoustics::fit::{UtteranceFeatures, fit};
use crate::acoustics::model::AcousticModel;
use crate::acoustics::training::FrameTarget;
use crate::acoustics::units::true_units;
use crate::assessment::Models;
use crate::corpus::{Corpus, Recording, Split, Utterance};
use crate::error::{Fault, counted};
use crate::frontend::FrontEndConfig;
use crate::frontend::features::{FRAME_SECONDS, FeatureExtractor};
use crate::frontend::spill::Spill;
use crate::progress::Progress;
use crate::project::pipeline::lender;
use crate::project::{Project, files};
use crate::segments::scorer::load;
use crate::{Error, Result, storage};

/// Fitting holds all its features, so it stops reading at this much sound, divided by the layers it keeps.
const MAX_HOURS: f64 = 6.0;
/// So many bytes of them stay in memory, and the rest go to a temporary file.
const MAX_HELD_BYTES: usize = 512 << 20;
/// With fewer training phones or speakers, the pretrained model is better than a new one.
const MIN_PHONES: usize = 20_000;
const MIN_SPEAKERS: usize = 10;

fn front_end(project: &Project, settings: &Settings) -> Result<FrontEndConfig> {
    FrontEndConfig::new(settings.front_end, settings.layers.as_ref().unwrap_or(&project.pack().encoder_layers))
}

/// The file of the model that the project borrows. Where the lender is gone, the project's copy stands in.
fn borrowed(project: &Project, settings: &Settings) -> Option<PathBuf> {
    let (lender, copy) = (lender::folder(project, settings)?, project.path(files::ACOUSTICS));
    Some(if !lender.exists() && copy.exists() { copy } else { lender.join(files::ACOUSTICS) })
}

/// Fingerprint of the settings that shape the model.
pub fn choices(project: &Project, settings: &Settings) -> Result<u64> {
    let lent = borrowed(project, settings).map(|path| storage::fingerprint_file(&path)).transpose()?;
    let lent = lent.or(settings.model_from.as_ref().map(storage::fingerprint));
    Ok(storage::fingerprint(&(
        front_end(project, settings)?,
        lent,
        settings.refits,
        project.seed()?,
        &project.pack().source,
    )))
}

fn training(corpus: &Corpus) -> impl Iterator<Item = &Utterance> {
    corpus.utterances.iter().filter(|it| it.recording.is_some() && corpus.split_of(it) == Split::Train)
}

fn is_small(corpus: &Corpus) -> bool {
    let speakers: std::collections::HashSet<_> = training(corpus).map(|it| &it.speaker).collect();
    speakers.len() < MIN_SPEAKERS || training(corpus).map(|it| it.annotations.len()).sum::<usize>() < MIN_PHONES
}

/// A model that the project takes over as it is, with where it comes from.
fn existing(project: &Project, corpus: &Corpus, settings: &Settings) -> Result<Option<(AcousticModel, String)>> {
    if let Some((other, path)) = settings.model_from.as_ref().zip(borrowed(project, settings)) {
        let model: AcousticModel = storage::load(&path)?;
        if !model.suits(project.pack()) {
            let fault = Fault::new("the model was fitted with the phones of another language pack");
            return Err(Error::ModelMismatch(fault.in_file(path)));
        }
        return Ok(Some((model, format!("Using the acoustic model of {}.", other.display()))));
    }
    if settings.model_from.is_some() {
        let model = Arc::unwrap_or_clone(Models::pretrained(project.pack())?.acoustics);
        return Ok(Some((model, "Using the pretrained acoustic model.".into())));
    }
    let origin = if corpus.is_homework() && settings.refits == 0 {
        "The recordings are homework without labels: using the pretrained acoustic model."
    } else if is_small(corpus) {
        "The corpus is too small to train on: using the pretrained acoustic model."
    } else {
        return Ok(None);
    };
    let wanted = front_end(project, settings)?;
    let pretrained = Models::pretrained(project.pack()).ok().map(|models| Arc::unwrap_or_clone(models.acoustics));
    Ok(pretrained.filter(|model| model.front_end == wanted).map(|model| (model, origin.into())))
}

/// A refit that would only bring the pretrained model back is refused, so that nobody takes it to have learned anything.
pub fn check_refit(project: &Project, corpus: &Corpus, settings: &Settings) -> Result<()> {
    let cause = if !corpus.is_recorded() {
        "--refit needs the sound, and this corpus brought scores instead".to_owned()
    } else if settings.model_from.is_none() && existing(project, corpus, settings)?.is_some() {
        format!(
            "--refit needs {MIN_SPEAKERS} training speakers and {MIN_PHONES} phones to do better than the pretrained model"
        )
    } else {
        return Ok(());
    };
    Err(Error::InsufficientData(
        Fault::new(cause).fix("leave it out: corrected labels train the detectors all the same"),
    ))
}

/// Of the source's labels, not the edited ones: an edit makes detectors stale, but not acoustics.
/// It covers the utterances that fitting could read, so the model goes stale when a missing recording is back.
fn stamp(project: &Project, settings: &Settings, utterances: &[&Utterance]) -> Result<u64> {
    let content = |utterance: &&Utterance| {
        let sound = utterance.recording.as_ref().map(Recording::content);
        let tokens: Vec<_> = utterance
            .annotations
            .iter()
            .map(|it| (FrameTarget::of(it) as u8, it.grade, it.span, it.word_span))
            .collect();
        let unrated =
            storage::fingerprint(&(&utterance.speaker, sound, true_units(utterance), tokens, &utterance.heard_tones));
        // A model that was fitted before ratings were kept stays current until its corpus is imported with them.
        if utterance.ratings.is_empty() { unrated } else { storage::fingerprint(&(unrated, &utterance.ratings)) }
    };
    Ok(storage::fingerprint(&(choices(project, settings)?, utterances.iter().map(content).collect_vec())))
}

/// The training utterances whose recordings are as they were imported.
fn readable<'a>(project: &Project, corpus: &'a Corpus) -> Vec<&'a Utterance> {
    let recordings = project.recordings();
    training(corpus).collect_vec().into_par_iter().filter(|utterance| recordings.check(utterance).is_ok()).collect()
}

/// The project's model, unless it is stale.
pub fn current(project: &Project, corpus: &Corpus, settings: &Settings) -> Result<Option<AcousticModel>> {
    let path = project.path(files::ACOUSTICS);
    if !path.exists() {
        return Ok(None);
    }
    let stored: AcousticModel = storage::load(&path)?;
    let is_current = match existing(project, corpus, settings)? {
        Some((model, _)) => stored.stamp == model.stamp,
        None => {
            stored.stamp == stamp(project, settings, &training(corpus).collect_vec())?
                || stored.stamp == stamp(project, settings, &readable(project, corpus))?
        }
    };
    Ok(is_current.then_some(stored))
}

/// The project's model, renewed if it is stale.
pub fn ensure(
    project: &Project,
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<(AcousticModel, FeatureCache)> {
    if let Some(model) = current(project, corpus, settings)? {
        return Ok((model, FeatureCache::default()));
    }
    // A new model makes every score stale, and without the sound none could be made again.
    let recordings = project.recordings();
    if corpus.utterances.iter().all(|utterance| recordings.check(utterance).is_err()) {
        let fault = Fault::new("the acoustic model is out of date, and none of the recordings can be read");
        let remedy = "bring them back or import them where they are now; or take back the option that was changed";
        return Err(Error::Stale(fault.in_file(project.root()).fix(remedy)));
    }
    let (model, cache) = match existing(project, corpus, settings)? {
        Some((model, origin)) => {
            progress.note(&origin);
            (model, FeatureCache::default())
        }
        None => fit_new(project, corpus, settings, progress)?,
    };
    storage::save(&project.path(files::ACOUSTICS), &model)?;
    Ok((model, cache))
}

fn fit_new(
    project: &Project,
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<(AcousticModel, FeatureCache)> {
    if is_small(corpus) {
        progress.note("The corpus is small, and no pretrained model fits these settings: expect rough scores.");
    }
    let readable = readable(project, corpus);
    let (stamp, away) = (stamp(project, settings, &readable)?, training(corpus).count() - readable.len());
    if away > 0 {
        let away = counted(away, "training recording");
        progress
            .note(&format!("Fitting without {away} that cannot be read; the model is fitted again when that changes."));
    }
    // Edits count only once a refit has asked for them. Otherwise the model would depend on when they were made.
    let edited = (settings.refits > 0).then(|| project.corpus()).transpose()?;
    let utterances = edited.as_ref().map_or(readable, |edited| self::readable(project, edited));
    let extractor = FeatureExtractor::new(&front_end(project, settings)?, settings.encoder.as_deref(), progress)?;
    let spill = Spill::new(MAX_HELD_BYTES);
    let extracted = extract_features(project, utterances, &extractor, &spill, progress)?;
    if extracted.is_empty() {
        let fault = Fault::new("no recording of a training speaker can be read").in_file(project.root());
        let remedy = "add training speakers, or use --model-from pretrained";
        return Err(Error::InsufficientData(fault.fix(remedy)));
    }
    let (model, fitted) = fit(project.pack(), &extractor, extracted, &spill, project.seed()?, progress)?;
    let merging = model.mergers.iter().map(|merger| (&merger.pattern, &merger.speaker)).unique().counts_by(|it| it.0);
    if !merging.is_empty() {
        let commonest = merging.into_iter().sorted_by_key(|&(pattern, speakers)| (Reverse(speakers), pattern)).take(3);
        let listed = commonest.map(|(pattern, speakers)| format!("{pattern} ({speakers})")).join(", ");
        let all = model.folds.speaker_count();
        progress.note(&format!(
            "Phones that a speaker merges are not learned from them. Commonest among {all} speakers: {listed}."
        ));
    }
    let features = fitted.into_iter().map(|it| (it.record.id.clone(), it.features)).collect();
    Ok((AcousticModel { stamp, ..model }, features))
}

/// Takes every speaker's first utterance, then every speaker's second, so that a cut leaves all voices in.
fn extract_features<'a>(
    project: &Project,
    utterances: Vec<&'a Utterance>,
    extractor: &FeatureExtractor,
    spill: &Arc<Spill>,
    progress: &dyn Progress,
) -> Result<Vec<UtteranceFeatures<'a>>> {
    let mut turns: HashMap<&str, usize> = HashMap::new();
    let next_turn =
        |utterance: &'a Utterance| (*turns.entry(&utterance.speaker).and_modify(|it| *it += 1).or_default(), utterance);
    let mut queue: Vec<(usize, &Utterance)> = utterances.into_iter().map(next_turn).collect();
    queue.sort_by_key(|(turn, _)| *turn);
    let most_frames = (MAX_HOURS * 3600.0 / FRAME_SECONDS) as u64 / extractor.front_end().layers.len().max(1) as u64;
    let all_phones: usize = queue.iter().map(|(_, it)| it.annotations.len()).sum();
    // For the progress bar alone: a phone lasts about ten frames, pauses included.
    progress.start("Reading the training speakers", (all_phones as u64).min(most_frames / 10));
    let (mut extracted, mut frames): (Vec<UtteranceFeatures>, u64) = (Vec::new(), 0);
    for batch in queue.chunks(64) {
        let read = |&(_, utterance): &(usize, &'a Utterance)| {
            // Scoring names the recordings that cannot be read.
            let sound = load(project.root(), utterance).ok().filter(|sound| sound.seconds() >= FRAME_SECONDS);
            let read = sound.map(|sound| UtteranceFeatures::new(utterance, extractor, &sound.samples, spill));
            progress.advance(utterance.annotations.len() as u64).map(|()| read)
        };
        for read in batch.par_iter().with_max_len(1).map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            frames += read.features.frames() as u64;
            extracted.push(read);
        }
        if frames >= most_frames {
            break;
        }
    }
    Ok(extracted)
}
