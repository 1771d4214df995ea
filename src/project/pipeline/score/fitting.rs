//! Which acoustic model a project gets: the one it has, another project's, the ready-made one or a new one.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::Settings;
use super::parts::Leftovers;
use crate::acoustics::fit::{Material, fit};
use crate::acoustics::model::AcousticModel;
use crate::acoustics::take::{Token, true_units};
use crate::assessment::pretrained;
use crate::corpus::{Corpus, Split, Utterance};
use crate::error::{AtPath, Fault};
use crate::frontend::features::{FRAME_SECONDS, FeatureExtractor, FrontEndConfig, PlainFeatures};
use crate::frontend::{ENCODER_LAYERS, FrontEndKind};
use crate::progress::Progress;
use crate::project::{Project, files};
use crate::segments::scorer::load;
use crate::{Error, Result, storage};

/// Fitting holds its features in memory, so it stops reading at this much sound, divided by the layers it keeps.
const MAX_HOURS: f64 = 6.0;
/// With fewer training phones or speakers, the ready-made model is better than a new one.
const MIN_PHONES: usize = 20_000;
const MIN_SPEAKERS: usize = 10;

fn front_end(project: &Project, settings: &Settings) -> Result<FrontEndConfig> {
    let mut layers = match settings.front_end {
        FrontEndKind::Whisper => settings.layers.clone().unwrap_or_else(|| project.pack().encoder_layers.clone()),
        _ => return Ok(FrontEndConfig { kind: settings.front_end, layers: Vec::new() }),
    };
    layers.sort_unstable();
    layers.dedup();
    if layers.last().is_none_or(|&deepest| deepest > ENCODER_LAYERS) {
        return Err(Error::Setting(Fault::new(format!("name one or more encoder layers from 0 to {ENCODER_LAYERS}"))));
    }
    Ok(FrontEndConfig { kind: settings.front_end, layers })
}

/// Fingerprint of the settings that shape the model.
pub fn choices(project: &Project, settings: &Settings) -> Result<u64> {
    let lent = settings.model_from.as_ref().map(|other| project.path(other).join(files::ACOUSTICS));
    let lent =
        lent.map(|path| std::fs::read(&path).at(path).map(|bytes| xxhash_rust::xxh3::xxh3_64(&bytes))).transpose()?;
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
    if let Some(other) = &settings.model_from {
        let path = project.path(other).join(files::ACOUSTICS);
        let model: AcousticModel = storage::load(&path)?;
        if !model.suits(project.pack()) {
            return Err(Fault::new("the model was fitted with the phones of another language pack")
                .in_file(path)
                .into());
        }
        return Ok(Some((model, format!("Using the acoustic model of {}.", other.display()))));
    }
    if !is_small(corpus) {
        return Ok(None);
    }
    let wanted = front_end(project, settings)?;
    let ready = pretrained::acoustic_model(project.pack())?.filter(|model| model.front_end == wanted);
    Ok(ready.map(|model| (model, "The corpus is too small to train on: using the ready-made acoustic model.".into())))
}

/// Of the source's labels, not the edited ones: an edit makes detectors stale, but not acoustics.
fn stamp(project: &Project, corpus: &Corpus, settings: &Settings) -> Result<u64> {
    let lesson = |utterance: &Utterance| {
        let sound = utterance.recording.as_ref().map(|recording| (recording.fingerprint, recording.span));
        let tokens: Vec<_> =
            utterance.annotations.iter().map(|it| (Token::of(it) as u8, it.grade, it.span, it.word_span)).collect();
        storage::fingerprint(&(&utterance.speaker, sound, true_units(utterance), tokens, &utterance.heard_tones))
    };
    Ok(storage::fingerprint(&(choices(project, settings)?, training(corpus).map(lesson).collect::<Vec<_>>())))
}

/// The project's model, unless it is stale.
pub fn current(project: &Project, corpus: &Corpus, settings: &Settings) -> Result<Option<AcousticModel>> {
    let path = project.path(files::ACOUSTICS);
    if !path.exists() {
        return Ok(None);
    }
    let stored: AcousticModel = storage::load(&path)?;
    let expected = match existing(project, corpus, settings)? {
        Some((model, _)) => model.stamp,
        None => stamp(project, corpus, settings)?,
    };
    Ok((stored.stamp == expected).then_some(stored))
}

pub fn model(
    project: &Project,
    corpus: &Corpus,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<(AcousticModel, Leftovers)> {
    if let Some(model) = current(project, corpus, settings)? {
        return Ok((model, Leftovers::default()));
    }
    let (model, leftovers) = match existing(project, corpus, settings)? {
        Some((model, origin)) => {
            progress.note(&origin);
            (model, Leftovers::default())
        }
        None => {
            if is_small(corpus) {
                progress.note("The corpus is small, and no ready-made model fits these settings: expect rough scores.");
            }
            let (model, leftovers) = fit_new(project, settings, progress)?;
            (AcousticModel { stamp: stamp(project, corpus, settings)?, ..model }, leftovers)
        }
    };
    storage::save(&project.path(files::ACOUSTICS), &model)?;
    Ok((model, leftovers))
}

fn fit_new(project: &Project, settings: &Settings, progress: &dyn Progress) -> Result<(AcousticModel, Leftovers)> {
    let corpus = project.corpus()?;
    let extractor =
        FeatureExtractor::new(project.pack(), &front_end(project, settings)?, settings.encoder.as_deref(), progress)?;
    let material = read_material(project, &corpus, &extractor, progress)?;
    if material.is_empty() {
        let fault = Fault::new("no recording of a training speaker can be read").in_file(project.root());
        return Err(fault.fix("add training speakers, or use another project's model with --model-from").into());
    }
    let (model, takes) = fit(project.pack(), &extractor, material, project.seed()?, progress)?;
    let merging = model.mergers.iter().map(|merger| (&merger.pattern, &merger.speaker)).unique().counts_by(|it| it.0);
    if !merging.is_empty() {
        let commonest = merging.into_iter().sorted_by_key(|&(pattern, speakers)| (Reverse(speakers), pattern)).take(3);
        let listed = commonest.map(|(pattern, speakers)| format!("{pattern} ({speakers})")).join(", ");
        let all = model.folds.len();
        progress.note(&format!(
            "Phones that a speaker merges are not learned from them. Commonest among {all} speakers: {listed}."
        ));
    }
    let features = takes.into_iter().map(|take| (take.utterance.id.clone(), take.features)).collect();
    Ok((model, Leftovers { extractor: Some(extractor), features }))
}

/// Takes every speaker's first utterance, then every speaker's second, so that a cut leaves all voices in.
fn read_material<'a>(
    project: &Project,
    corpus: &'a Corpus,
    extractor: &FeatureExtractor,
    progress: &dyn Progress,
) -> Result<Vec<Material<'a>>> {
    let mut turns: HashMap<&str, usize> = HashMap::new();
    let next_turn =
        |utterance: &'a Utterance| (*turns.entry(&utterance.speaker).and_modify(|it| *it += 1).or_default(), utterance);
    let mut queue: Vec<(usize, &Utterance)> = training(corpus).map(next_turn).collect();
    queue.sort_by_key(|(turn, _)| *turn);
    let most_frames = (MAX_HOURS * 3600.0 / FRAME_SECONDS) as u64 / extractor.front_end().layers.len().max(1) as u64;
    let all_phones: usize = queue.iter().map(|(_, it)| it.annotations.len()).sum();
    // For the progress bar alone: a phone lasts about ten frames, pauses included.
    progress.start("Reading the training speakers", (all_phones as u64).min(most_frames / 10));
    let (mut material, mut frames): (Vec<Material>, u64) = (Vec::new(), 0);
    for batch in queue.chunks(64) {
        let read = |&(_, utterance): &(usize, &'a Utterance)| {
            // Scoring names the recordings that cannot be read.
            let sound = load(project.root(), utterance).ok().filter(|sound| sound.seconds() >= FRAME_SECONDS);
            let read = sound.map(|it| (utterance, extractor.features(&it.samples), PlainFeatures::new(&it.samples)));
            progress.advance(utterance.annotations.len() as u64).map(|()| read)
        };
        for read in batch.par_iter().with_max_len(1).map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            frames += read.1.frames() as u64;
            material.push(read);
        }
        if frames >= most_frames {
            break;
        }
    }
    Ok(material)
}
