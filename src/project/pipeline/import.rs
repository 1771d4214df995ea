//! Sources into a project.

mod recordings;
mod scored;
mod settings;
mod summary;

use std::path::{Component, Path, PathBuf};

pub use settings::{Request, Settings};
pub use summary::Summary;

use crate::corpus::{self, Corpus, ScoreSource, SourceData};
use crate::error::{AtPath, Fault};
use crate::phonology::{Lexicon, Pack};
use crate::progress::Progress;
use crate::project::exchange::{Returned, returned};
use crate::project::{Project, Step, files};
use crate::{Error, Result, storage};
use recordings::Index;

const SECTION: &str = "import";
const RECORDINGS: &str = "recordings.bin";
const GUESSES: &str = "guessed-readings.tsv";

/// All that an import found, before anything is written.
struct Survey {
    pack: Pack,
    settings: Settings,
    seed: u64,
    lexicon: Lexicon,
    reading: SourceData,
    index: Index,
    seconds: f64,
}

/// Reads the sources into the project at `root`, which is made if need be. A bad file is named and left out.
pub fn import(root: &Path, request: &Request, progress: &dyn Progress) -> Result<(Project, Summary)> {
    let existing = open_existing(root)?;
    let _lock = existing.as_ref().map(|project| project.lock(progress)).transpose()?;
    if let Some((project, exports)) = existing.as_ref().zip(exports(existing.as_ref(), request)?) {
        exports.iter().try_for_each(|export| export.record(project))?;
        return Ok((project.clone(), Summary::of_exports(&exports)));
    }
    let survey = survey(Some(root), existing.as_ref(), request, progress)?;
    let mut summary = Summary::of(&survey);
    summary.remarks().for_each(|remark| progress.note(&remark));
    if survey.reading.corpus.utterances.is_empty() {
        return Err(Error::Setting(Fault::new("nothing could be imported, so the project is unchanged")));
    }
    let project = Project::create(root, survey.pack.clone())?;
    let _lock = project.lock(progress)?;
    summary.is_unchanged = !store(&project, survey)?;
    summary.guesses_file = Some(project.path(GUESSES));
    Ok((project, summary))
}

/// Finds what [`import`] would, and writes nothing.
pub fn check(root: Option<&Path>, request: &Request, progress: &dyn Progress) -> Result<Summary> {
    let existing = root.map(open_existing).transpose()?.flatten();
    Ok(match exports(existing.as_ref(), request)? {
        Some(exports) => Summary::of_exports(&exports),
        None => Summary::of(&survey(root, existing.as_ref(), request, progress)?),
    })
}

/// Where the sources are the project's own exports, their edits go to the journal and the corpus stays.
fn exports(project: Option<&Project>, request: &Request) -> Result<Option<Vec<Returned>>> {
    let Some(project) = project else { return Ok(None) };
    let (sources, encoding) = (&request.settings.sources, request.settings.encoding()?);
    let found = sources.iter().filter_map(|source| returned(project, source, encoding).transpose());
    match found.collect::<Result<Vec<_>>>()? {
        found if found.is_empty() => Ok(None),
        found if found.len() == sources.len() => Ok(Some(found)),
        _ => Err(Fault::new("only some of the sources are exports of this project").fix("import those apart").into()),
    }
}

fn open_existing(root: &Path) -> Result<Option<Project>> {
    root.join(files::SETTINGS).exists().then(|| Project::open(root)).transpose()
}

fn survey(
    root: Option<&Path>,
    project: Option<&Project>,
    request: &Request,
    progress: &dyn Progress,
) -> Result<Survey> {
    // What an earlier import left only saves work and keeps names, so a damaged file is as good as none.
    let earlier: Corpus = project.and_then(|project| project.imported().ok()).unwrap_or_default();
    let known: Index = project.and_then(|project| storage::load(&project.path(RECORDINGS)).ok()).unwrap_or_default();
    let (settings, mut notes) = Settings::resolve(project, earlier.home.as_deref(), request)?;
    if let Some(root) = root {
        check_outside(root, &settings.sources)?;
    }
    let pack = settings.pack(project, request)?;
    let seed = request.seed.map_or_else(|| project.map_or(Ok(0), Project::seed), Ok)?;
    let options = corpus::Options {
        encoding: settings.encoding()?,
        lexicon: settings.read_lexicon(&pack, project.map(|project| project.path(files::LEXICON)))?,
        phone_tier: settings.phone_tier.clone(),
        word_tier: settings.word_tier.clone(),
        seed,
        earlier_splits: Default::default(),
        speaker_level: None,
    };
    let mut reading = corpus::read(&settings.sources, &pack, &options, progress)?;
    reading.notes.append(&mut notes);
    let (index, seconds) = recordings::inspect(&mut reading, &known, progress)?;
    if let Some(rate) = settings.simulate_errors {
        if matches!(reading.evidence, ScoreSource::Scores(_)) {
            let fault = Fault::new("errors cannot be simulated in a table of scored segments");
            return Err(fault.fix("import the recordings instead, or add --simulate-errors 0").into());
        }
        corpus::simulate_errors(&mut reading.corpus, &pack, rate, seed);
    }
    Ok(Survey { pack, settings, seed, lexicon: options.lexicon, reading, index, seconds })
}

/// No command writes into a source.
fn check_outside(root: &Path, sources: &[PathBuf]) -> Result<()> {
    // Part by part, because the project's folders need not exist yet.
    let mut nearest = PathBuf::new();
    for part in std::path::absolute(root).at(root)?.components() {
        if part == Component::ParentDir {
            nearest.pop();
        } else {
            nearest.push(part);
        }
        nearest = nearest.canonicalize().unwrap_or(nearest);
    }
    match sources.iter().find(|source| nearest.starts_with(source)) {
        Some(source) => {
            let fault = Fault::new(format!("the project would lie inside the source {}", source.display()));
            Err(fault.in_file(root).fix("choose a --project folder outside it; a source is never written to").into())
        }
        None => Ok(()),
    }
}

/// Writes what changed, and tells whether the later steps have anything to redo.
fn store(project: &Project, survey: Survey) -> Result<bool> {
    let Survey { settings, seed, lexicon, reading, index, .. } = survey;
    let mut corpus = reading.corpus;
    let scored = scored::segments(project.pack(), &corpus, reading.evidence)?;
    let stamp =
        storage::fingerprint(&(fingerprint(&mut corpus), &project.pack().source, scored.as_ref().map(|it| it.1)));
    let segments_file = project.path(files::SEGMENTS);
    let is_stale = project.stamp(Step::Import) != Some(stamp) || scored.is_some() && !segments_file.exists();
    if is_stale {
        project.begin(Step::Import)?;
        scored.iter().try_for_each(|(segments, _)| segments.write(&segments_file))?;
    }
    corpus.home = Some(project.root().canonicalize().at(project.root())?);
    project.set_settings(SECTION, &settings)?;
    project.set_settings("seed", &seed)?;
    let outputs = [
        (files::CORPUS, storage::encode(&corpus)?),
        (RECORDINGS, storage::encode(&index)?),
        (files::LEXICON, storage::encode(&lexicon)?),
        (GUESSES, summary::guesses(project.pack(), &corpus).into_bytes()),
    ];
    for (name, bytes) in outputs {
        let path = project.path(name);
        if !std::fs::read(&path).is_ok_and(|old| old == bytes) {
            storage::replace(&path, &bytes)?;
        }
    }
    if is_stale {
        project.finish(Step::Import, stamp)?;
    }
    Ok(is_stale)
}

/// Leaves out where the recordings lie: moving them makes nothing stale.
fn fingerprint(corpus: &mut Corpus) -> u64 {
    let swap_paths = |corpus: &mut Corpus, paths: &mut Vec<PathBuf>| {
        let recordings = corpus.utterances.iter_mut().filter_map(|utterance| utterance.recording.as_mut());
        recordings.zip(paths).for_each(|(recording, path)| std::mem::swap(&mut recording.path, path));
    };
    let mut paths = vec![PathBuf::new(); corpus.utterances.len()];
    swap_paths(corpus, &mut paths);
    let stamp = storage::fingerprint(corpus);
    swap_paths(corpus, &mut paths);
    stamp
}
