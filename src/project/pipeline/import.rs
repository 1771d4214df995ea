//! The import step: sources into a project.

mod archives;
mod guesses;
mod inspect;
mod scored;
mod settings;
mod store;
mod summary;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub(in crate::project) use guesses::tag_old_guesses;
pub use settings::{Request, Settings, check_error_grade};
pub use summary::Summary;

use self::archives::Unpacked;
use super::{Inputs, Stage};
use crate::assessment::ClassWork;
use crate::corpus::{self, Class, Corpus, Remark, ScoreSource, SourceData};
use crate::error::Fault;
use crate::phonology::{Lexicon, Pack};
use crate::progress::{Progress, Silent};
use crate::project::store::recordings::Index;
use crate::project::{Project, Step, files};
use crate::{Error, Result, storage};

/// The section of `project.toml` that holds [`Settings`].
pub const SETTINGS: &str = "import";
/// Looking for a changed source stops after so many files, which takes a moment even on a network share.
const MAX_FILES_COMPARED: usize = 20_000;

/// What the corpus was read with. Users can change both in the project's folder.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Basis {
    seed: u64,
    /// Fingerprint of the pack.
    pack: u64,
    /// Fingerprint of the pack as `--language` last gave it. The two differ once the project's copy is corrected.
    given_pack: u64,
}

impl Basis {
    /// `None` for the demo, and for a project that format 1 imported.
    fn of(project: &Project) -> Option<Self> {
        storage::load(&project.path(files::IMPORT)).ok()
    }
}

/// All that an import found, before anything is written.
struct Survey {
    pack: Pack,
    basis: Basis,
    settings: Settings,
    lexicon: Lexicon,
    /// The lines that the user wrote into the list of guesses.
    corrections: String,
    data: SourceData,
    index: Index,
    seconds: f64,
    unpacked: Unpacked,
}

pub(super) struct Import;

impl Stage for Import {
    fn is_current(&self, Inputs { project, .. }: &Inputs) -> Result<bool> {
        let now = (project.seed()?, storage::fingerprint(&project.pack().source));
        let is_whole = project.path(files::CORPUS).exists() && !project.is_cut_short(Step::Import);
        Ok(is_whole && Basis::of(project).is_none_or(|basis| (basis.seed, basis.pack) == now))
    }

    fn run(&self, Inputs { project, .. }: &Inputs, progress: &dyn Progress) -> Result<String> {
        progress.note("The last import did not finish, or the seed or the pack has changed since: importing again.");
        let (imported, summary) = import(project.root(), &Request::default(), progress)?;
        if imported.pack().source != project.pack().source {
            return Err(Error::Stale(
                Fault::new("the import brought a newer language pack").fix("run the command again"),
            ));
        }
        Ok(summary.to_string())
    }
}

/// Reads the sources into the project at `root`, which is made if need be. A bad file is named and left out.
pub fn import(root: &Path, request: &Request, progress: &dyn Progress) -> Result<(Project, Summary)> {
    let existing = Project::find(root)?;
    let _lock = existing.as_ref().map(|project| project.lock(progress)).transpose()?;
    // What an earlier import left only keeps splits and ties old edits, so a damaged file is as good as none.
    let earlier = existing.as_ref().and_then(|project| project.imported().ok()).unwrap_or_default();
    let mut survey = survey(Some(root), true, existing.as_ref(), &earlier, request, progress)?;
    let mut summary = Summary::of(&survey);
    if let Some(fault) = summary.faults.first().filter(|_| request.is_strict) {
        return Err(fault.clone().into());
    }
    summary.remarks().for_each(|remark| progress.note(&remark));
    if survey.data.corpus.utterances.is_empty() {
        return Err(Fault::new("nothing could be imported, so the project is unchanged").into());
    }
    let project = Project::create(root, survey.pack.clone())?;
    let _lock = project.lock(progress)?;
    survey.unpacked.keep();
    summary.is_unchanged = !store::store(&project, earlier, survey)?;
    summary.guesses_file = Some(project.path(files::GUESSES));
    if request.has_same_takes {
        store::link_by_name(&project)?;
    }
    Ok((project, summary))
}

impl Project {
    /// Reads recordings, prompts and labels into a new or existing project, as `articula import` does.
    /// `language` is `mandarin`, `english` or the path of a pack. Unlike the command, it fails on the first bad file.
    pub fn import(root: impl AsRef<Path>, sources: &[impl AsRef<Path>], language: &str) -> Result<Self> {
        let settings =
            Settings { sources: sources.iter().map(|it| it.as_ref().to_owned()).collect(), ..Settings::default() };
        let request = Request { settings, language: Some(language.to_owned()), is_strict: true, ..Request::default() };
        Ok(import(root.as_ref(), &request, &Silent)?.0)
    }

    /// What the import was told and what it could not use: the roster, work that gave no utterance, files left out.
    #[doc(hidden)]
    pub fn unassessed_work(&self) -> Result<ClassWork> {
        self.class().map(ClassWork::unassessed)
    }

    fn class(&self) -> Result<Class> {
        let path = self.path(files::CLASS);
        if path.exists() { storage::load(&path) } else { Ok(Class::default()) }
    }
}

/// Finds what [`import`] would, and writes nothing.
pub fn check(root: Option<&Path>, request: &Request, progress: &dyn Progress) -> Result<Summary> {
    let existing = root.map(Project::find).transpose()?.flatten();
    let earlier = existing.as_ref().and_then(|project| project.imported().ok()).unwrap_or_default();
    Ok(Summary::of(&survey(root, false, existing.as_ref(), &earlier, request, progress)?))
}

/// Makes the project the experiment of another seed. The split and the simulated errors follow it, so the sources are
/// read again; the later steps are then out of date.
pub fn reseed(project: &Project, seed: u64, progress: &dyn Progress) -> Result<Project> {
    if project.seed()? == seed {
        return Ok(project.clone());
    }
    if sources(project)?.is_empty() {
        return project.set_settings("seed", &seed).map(|()| project.clone());
    }
    let (project, summary) = import(project.root(), &Request { seed: Some(seed), ..Request::default() }, progress)?;
    progress.note(&summary.to_string());
    Ok(project)
}

/// The grade under which a phone counts as an error, where the user has set it.
pub fn error_grade(project: &Project) -> Result<Option<f64>> {
    Ok(project.settings::<Settings>(SETTINGS)?.error_grade)
}

pub fn sources(project: &Project) -> Result<Vec<PathBuf>> {
    Ok(project.settings::<Settings>(SETTINGS)?.sources)
}

/// A file that the next import would read and that was saved after the last one.
pub(in crate::project) fn changed_source(project: &Project) -> Result<Option<PathBuf>> {
    let modified = |path: &Path| path.metadata().ok().filter(|it| it.is_file())?.modified().ok();
    let Some(imported) = modified(&project.path(files::IMPORT)) else { return Ok(None) };
    let Settings { sources, pack, lexicon, roster, .. } = project.settings(SETTINGS)?;
    let roots = sources.into_iter().chain(pack).chain(lexicon).chain(roster).chain([project.path(files::GUESSES)]);
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let files = roots.flat_map(|root| walkdir::WalkDir::new(root).into_iter().filter_entry(is_visible).flatten());
    // A time in the future comes from a wrong clock, and no import would ever catch up with it.
    let now = SystemTime::now();
    let is_newer = |path: &PathBuf| modified(path).is_some_and(|time| imported < time && time <= now);
    Ok(files.take(MAX_FILES_COMPARED).map(walkdir::DirEntry::into_path).find(is_newer))
}

fn survey(
    root: Option<&Path>,
    is_written: bool,
    project: Option<&Project>,
    earlier: &Corpus,
    request: &Request,
    progress: &dyn Progress,
) -> Result<Survey> {
    let (mut settings, mut notes) = Settings::resolve(project, earlier.home.as_deref(), request)?;
    if let Some(root) = root {
        check_outside(root, &settings.sources)?;
    }
    let (pack, given_pack) = settings.pack(project, earlier, request)?;
    let recorded_seed = project.map(Project::seed).transpose()?;
    let seed = request.seed.or(recorded_seed).unwrap_or_default();
    let basis = Basis { seed, pack: storage::fingerprint(&pack.source), given_pack };
    if basis.pack != given_pack {
        notes.push(Remark::caveat(format!(
            "the project's {} has been corrected, and is used as it stands",
            files::PACK
        )));
    }
    let (corrections, mut lexicon) = project.map(|it| guesses::corrections(it, &pack)).transpose()?.unwrap_or_default();
    let (own_words, mut bad_lines) =
        settings.read_lexicon(&pack, project.map(|project| project.path(files::LEXICON)))?;
    lexicon.extend(own_words);
    let is_same_seed = project.and_then(Basis::of).map(|basis| basis.seed).or(recorded_seed) == Some(seed);
    let splits = earlier.speakers.iter().map(|(name, speaker)| (name.clone(), speaker.split));
    if let Some(text) = &request.text {
        pack.read_prompt(text, &lexicon)?;
    }
    let roster = settings.read_roster(project, &mut notes)?;
    let unpacked = Unpacked::new(root, is_written, &mut settings, request)?;
    let options = corpus::Options {
        encoding: settings.encoding()?,
        encodings: settings
            .source_encodings()?
            .into_iter()
            .map(|(it, encoding)| (unpacked.place(&it), encoding))
            .collect(),
        error_grade: settings.error_grade.map(|grade| grade as f32),
        lexicon,
        phone_tier: settings.phone_tier.clone(),
        word_tier: settings.word_tier.clone(),
        seed,
        earlier_splits: splits.filter(|_| is_same_seed).collect(),
        speaker_level: settings.speaker_level,
        within: None,
        texts: settings.texts.iter().map(|(source, text)| (unpacked.place(source), text.clone())).collect(),
        roster,
    };
    let sources: Vec<PathBuf> = settings.sources.iter().map(|source| unpacked.place(source)).collect();
    let mut data = corpus::read(&sources, &pack, &options, progress)?;
    data.notes.append(&mut notes);
    data.faults.append(&mut bad_lines);
    let mut annotations = data.corpus.utterances.iter().flat_map(|it| &it.annotations);
    if request.settings.error_grade.is_some() && annotations.all(|it| it.grade.is_none()) {
        data.notes.push(Remark::caveat("no phone has a grade, so --error-grade changes nothing"));
    }
    let known = project.map(|project| project.recordings().index).unwrap_or_default();
    let (index, seconds) = inspect::inspect(&mut data, &known, progress)?;
    if let Some(rate) = settings.simulate_errors {
        if matches!(data.evidence, ScoreSource::Scores(_)) {
            let fault = Fault::new("errors cannot be simulated in a table of scored segments");
            return Err(Error::Setting(fault.fix("import the recordings instead, or add --simulate-errors 0")));
        }
        corpus::simulate_errors(&mut data.corpus, &pack, rate, seed);
    }
    Ok(Survey { pack, basis, settings, lexicon: options.lexicon, corrections, data, index, seconds, unpacked })
}

/// No command writes into a source.
fn check_outside(root: &Path, sources: &[PathBuf]) -> Result<()> {
    let resolved = storage::resolve_links(root)?;
    let is_own = |source: &&PathBuf| files::OWN.iter().any(|name| source.starts_with(resolved.join(name)));
    let cause = match (sources.iter().find(|source| resolved.starts_with(source)), sources.iter().find(is_own)) {
        (Some(source), _) => format!("the project would lie inside the source {}", source.display()),
        (_, Some(source)) => format!("the project keeps its own data where the source {} lies", source.display()),
        _ => return Ok(()),
    };
    let remedy = "choose a --project folder outside it; a source is never written to";
    Err(Error::Protected(Fault::new(cause).in_file(root).fix(remedy)))
}
