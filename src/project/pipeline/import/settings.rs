//! What the user asks of an import, and what the project remembers of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::archives::UnpackedCopy;
use super::{Basis, SETTINGS, store};
use crate::corpus::{
    BEST_GRADE, Corpus, MAX_SIMULATED_RATE, NamedRoster, Remark, documents_under, moved_along, read_roster,
};
use crate::error::{AtPath, Fault};
use crate::formats::text::{self, Encoding};
use crate::phonology::{Lexicon, Pack};
use crate::project::{Project, Step, files};
use crate::{Error, Result, storage};

/// The `[import]` section of `project.toml`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub sources: Vec<PathBuf>,
    /// The user's own language pack, which is read again on each import.
    pub pack: Option<PathBuf>,
    pub lexicon: Option<PathBuf>,
    /// Of text files without a byte order mark. An import gives it to the files that it names, in `encodings`.
    pub encoding: Option<String>,
    pub phone_tier: Option<String>,
    pub word_tier: Option<String>,
    /// The folder this many levels above a recording names its speaker.
    pub speaker_level: Option<usize>,
    /// The share of phones to change in the prompts.
    pub simulate_errors: Option<f64>,
    /// A phone whose mean grade is lower is an error.
    pub error_grade: Option<f64>,
    /// By source or lexicon, where one was named.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub encodings: BTreeMap<PathBuf, String>,
    /// What those folders held then, from each one's top. A file that comes later is UTF-8.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub encoded_files: BTreeSet<PathBuf>,
    pub roster: Option<PathBuf>,
    /// By source, the prompt of the recordings that have none.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub texts: BTreeMap<PathBuf, String>,
    /// By zip file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub copies: BTreeMap<PathBuf, UnpackedCopy>,
}

/// What is left empty stays as the project remembers it.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub settings: Settings,
    /// `mandarin`, `english` or the path of a pack.
    pub language: Option<String>,
    /// The prompt of the named sources' recordings that have none.
    pub text: Option<String>,
    /// Whether the sources join the remembered ones, or replace them.
    pub adds: bool,
    pub seed: Option<u64>,
    /// The user vouches that changed recordings hold the same takes as before.
    pub has_same_takes: bool,
    /// A bad file stops the import, for a caller who would not see that it was left out.
    pub is_strict: bool,
}

pub fn check_error_grade(grade: f64) -> Result<f64, Fault> {
    let is_grade = grade > 0.0 && grade <= BEST_GRADE.into();
    is_grade
        .then_some(grade)
        .ok_or_else(|| Fault::new(format!("the error grade must be over 0 and at most {BEST_GRADE}")))
}

fn absolute(path: &Path) -> Result<PathBuf> {
    let absolute = path.canonicalize().at(path)?;
    if absolute.to_str().is_none() {
        return Err(Fault::new("the path is not valid Unicode").in_file(absolute).fix("rename it").into());
    }
    Ok(absolute)
}

/// A source that is named while an old one is gone is that one in its new place, and keeps its encoding. Among several
/// that are gone and differ in it, the name decides.
fn follow_moves<'a>(
    encodings: &mut BTreeMap<PathBuf, String>,
    dropped: &[PathBuf],
    new: impl Iterator<Item = &'a PathBuf>,
) {
    let gone =
        dropped.iter().filter(|it| !it.exists()).map(|it| (it.file_name(), encodings.get(it).cloned())).collect_vec();
    let common = gone.iter().map(|(_, encoding)| encoding).all_equal_value().ok();
    for source in new {
        let namesake = gone.iter().find(|(name, _)| *name == source.file_name()).map(|(_, encoding)| encoding);
        encodings.extend(namesake.or(common).cloned().flatten().map(|encoding| (source.clone(), encoding)));
    }
}

/// The prompts by source. One that was moved keeps its prompt, if it kept its name.
fn texts(
    mut texts: BTreeMap<PathBuf, String>,
    request: &Request,
    named: &[PathBuf],
    kept: &[PathBuf],
    dropped: &[PathBuf],
) -> Result<BTreeMap<PathBuf, String>> {
    for source in named.iter().filter(|source| !kept.contains(source)) {
        let namesake = dropped.iter().filter(|it| !it.exists() && it.file_name() == source.file_name()).exactly_one();
        texts.extend(namesake.ok().and_then(|it| Some((source.clone(), texts.get(it)?.clone()))));
    }
    let Some(text) = &request.text else { return Ok(texts) };
    if named.is_empty() && kept.len() > 1 {
        let fault = Fault::new("the project has several sources, and --text could be meant for any");
        return Err(Error::Setting(fault.fix("name the SOURCE that reads it, with --add")));
    }
    texts.extend(if named.is_empty() { kept } else { named }.iter().map(|source| (source.clone(), text.clone())));
    Ok(texts)
}

/// A file may have been saved as UTF-8 since its encoding was named.
fn remark_on_encoding((source, encoding): (&PathBuf, &String)) -> Remark {
    let text = format!("the text files that were read as {encoding} are read so again");
    Remark::guess(text, "name the source with another --encoding").in_file(source)
}

/// Format 1 did not record it, but its stamp tells whether the project's copy is still the one that it wrote.
fn last_given_pack(project: &Project, earlier: &Corpus) -> u64 {
    let copy = project.pack();
    Basis::of(project).map(|basis| basis.given_pack).unwrap_or_else(|| {
        let stamp = project.stamp(Step::Import).filter(|_| earlier.is_recorded());
        let is_corrected = stamp.is_some_and(|stamp| stamp != store::stamp(&mut earlier.clone(), &copy.source, None));
        let built_in = Pack::is_built_in(&copy.name).then(|| Pack::load(&copy.name).ok()).flatten();
        storage::fingerprint(if is_corrected {
            built_in.as_ref().map_or("", |pack| &pack.source)
        } else {
            &copy.source
        })
    })
}

impl Settings {
    /// The request laid over what the project remembers, and notes on what that drops.
    /// `home` is where the project lay when it last imported.
    pub(super) fn resolve(
        project: Option<&Project>,
        home: Option<&Path>,
        request: &Request,
    ) -> Result<(Self, Vec<Remark>)> {
        let mut old: Self = project.map(|project| project.settings(SETTINGS)).transpose()?.unwrap_or_default();
        if let Some(encoding) = old.encoding.take() {
            old.encodings.extend(
                old.sources.iter().chain(&old.lexicon).map(|path| (path.clone(), encoding.clone())).collect_vec(),
            );
        }
        if let Some((project, home)) = project.zip(home) {
            let root = absolute(project.root())?;
            let now = |path: &PathBuf| moved_along(path, home, &root).unwrap_or_else(|| path.clone());
            for path in old.sources.iter_mut().chain(&mut old.pack).chain(&mut old.lexicon).chain(&mut old.roster) {
                *path = now(path);
            }
            old.encodings = old.encodings.into_iter().map(|(path, encoding)| (now(&path), encoding)).collect();
            old.texts = old.texts.into_iter().map(|(path, text)| (now(&path), text)).collect();
            old.copies = old.copies.into_iter().map(|(path, copy)| (now(&path), copy)).collect();
        }
        let new = request.settings.clone();
        let named: Vec<PathBuf> = new.sources.iter().map(|source| absolute(source)).try_collect()?;
        let (kept, dropped): (Vec<_>, Vec<_>) = std::mem::take(&mut old.sources)
            .into_iter()
            .partition(|source| named.is_empty() || request.adds || named.contains(source));
        if let Some(gone) = kept.iter().find(|source| !source.exists() && !old.copies.contains_key(*source)) {
            let fault = Fault::new("the project's source is no longer there").in_file(gone);
            return Err(Error::Stale(
                fault.fix("name it where it is now; until then the project keeps what it imported"),
            ));
        }
        let texts = texts(old.texts, request, &named, &kept, &dropped)?;
        let lexicon = new.lexicon.as_deref().map(absolute).transpose()?;
        let (mut encodings, mut notes) = (old.encodings, Vec::new());
        follow_moves(&mut encodings, &dropped, named.iter().filter(|source| !kept.contains(source)));
        let roster = new.roster.as_deref().map(absolute).transpose()?;
        let mut given = named.iter().chain(&lexicon).chain(&roster).collect_vec();
        if given.is_empty() {
            given.extend(kept.iter().chain(&old.lexicon));
        }
        let mut encoded_files = old.encoded_files;
        let unlisted = if encoded_files.is_empty() { encodings.keys().collect() } else { Vec::new() };
        for folder in given.iter().copied().filter(|_| new.encoding.is_some()).chain(unlisted).filter(|it| it.is_dir())
        {
            encoded_files.extend(documents_under(folder));
        }
        match &new.encoding {
            Some(encoding) => encodings.extend(given.into_iter().map(|path| (path.clone(), encoding.clone()))),
            None => notes.extend(encodings.iter().filter(|(path, _)| !dropped.contains(path)).map(remark_on_encoding)),
        }
        // How the old files were read says nothing of new ones.
        if kept.is_empty() && dropped.iter().all(|source| source.exists()) {
            (old.phone_tier, old.word_tier, old.speaker_level) = (None, None, None);
        }
        let inherited = [
            old.phone_tier.as_ref().filter(|_| new.phone_tier.is_none()).map(|it| format!("--phone-tier {it}")),
            old.word_tier.as_ref().filter(|_| new.word_tier.is_none()).map(|it| format!("--word-tier {it}")),
            old.speaker_level.filter(|_| new.speaker_level.is_none()).map(|it| format!("--speaker-level {it}")),
        ];
        let remark =
            Remark::guess("new sources are read with the project's options", "give others, which hold for all");
        let has_new = named.iter().any(|source| !kept.contains(source));
        notes.extend(remark.about(inherited.into_iter().flatten()).filter(|_| has_new));
        let mut settings = Self {
            sources: if request.adds || named.is_empty() {
                kept.into_iter().chain(named).unique().collect()
            } else {
                named.into_iter().unique().collect()
            },
            pack: match &request.language {
                Some(language) if Pack::is_built_in(language) => None,
                Some(path) => Path::new(path).canonicalize().ok(),
                None => old.pack,
            },
            lexicon: lexicon.or(old.lexicon),
            encoding: None,
            encodings,
            encoded_files,
            roster: roster.or(old.roster),
            texts,
            copies: old.copies,
            error_grade: new.error_grade.or(old.error_grade),
            phone_tier: new.phone_tier.or(old.phone_tier),
            word_tier: new.word_tier.or(old.word_tier),
            speaker_level: new.speaker_level.or(old.speaker_level),
            simulate_errors: new.simulate_errors.or(old.simulate_errors).filter(|&rate| rate != 0.0),
        };
        settings
            .encodings
            .retain(|path, _| settings.sources.iter().chain(&settings.lexicon).chain(&settings.roster).contains(path));
        settings.texts.retain(|path, _| settings.sources.contains(path));
        settings.copies.retain(|path, _| settings.sources.contains(path));
        settings.error_grade.map(check_error_grade).transpose().map_err(Error::Setting)?;
        if settings.sources.is_empty() {
            return Err(Fault::new("there is nothing to import")
                .fix("name a SOURCE: a folder, a table or a label file")
                .into());
        }
        if settings.simulate_errors.is_some_and(|rate| !(0.0..=MAX_SIMULATED_RATE).contains(&rate)) {
            return Err(Error::Setting(Fault::new(format!(
                "the share of simulated errors must lie between 0 and {MAX_SIMULATED_RATE}"
            ))));
        }
        let note = |source: &PathBuf| {
            Remark::passed_over("this is no longer a source", "its edits stay in the journal, and --add keeps a source")
                .in_file(source)
        };
        notes.extend(dropped.iter().filter(|source| source.exists()).map(note));
        Ok((settings, notes))
    }

    /// The pack to read with, and the fingerprint of the one that the user gave. They differ where the user has
    /// corrected the project's copy, which is then kept.
    pub(super) fn pack(&self, project: Option<&Project>, earlier: &Corpus, request: &Request) -> Result<(Pack, u64)> {
        let own = self.pack.as_ref().filter(|path| path.exists()).and_then(|path| path.to_str());
        let given = request.language.as_deref().or(own).map(Pack::load).transpose()?;
        let fingerprint = |pack: &Pack| storage::fingerprint(&pack.source);
        let Some(project) = project else {
            let fault =
                Fault::new("a new project needs a language").fix("add --language mandarin, english or PACK.toml");
            let given = given.ok_or(Error::Setting(fault))?;
            return Ok((given.clone(), fingerprint(&given)));
        };
        let (copy, last_given) = (project.pack(), last_given_pack(project, earlier));
        match given {
            None => Ok((copy.clone(), last_given)),
            Some(given) if fingerprint(&given) == last_given => Ok((copy.clone(), last_given)),
            Some(given) if [last_given, fingerprint(&given)].contains(&fingerprint(copy)) => {
                Ok((given.clone(), fingerprint(&given)))
            }
            Some(_) => {
                let fault = Fault::new(
                    "this has been corrected, and the language pack that it was copied from has changed too",
                );
                let remedy = "leave out --language to keep it, or move it elsewhere to take the other";
                Err(Error::Protected(fault.in_file(project.path(files::PACK)).fix(remedy)))
            }
        }
    }

    pub fn encoding(&self) -> Result<&'static Encoding> {
        Ok(self.encoding.as_deref().map_or(Ok(text::UTF_8), text::encoding)?)
    }

    pub(super) fn encoding_of(&self, path: &Path) -> Result<&'static Encoding> {
        self.encodings.get(path).map_or_else(|| self.encoding(), |label| Ok(text::encoding(label)?))
    }

    /// The encoding of each source, and of the files in a folder that have one. It is empty if none was named.
    pub(super) fn source_encodings(&self) -> Result<BTreeMap<PathBuf, &'static Encoding>> {
        let mut encodings = BTreeMap::new();
        for source in self.sources.iter().filter(|_| !self.encodings.is_empty()) {
            let (named, is_listed) =
                (self.encoding_of(source)?, source.is_dir() && self.encodings.contains_key(source));
            encodings.insert(source.clone(), if is_listed { text::UTF_8 } else { named });
            encodings.extend(self.encoded_files.iter().filter(|_| is_listed).map(|file| (source.join(file), named)));
        }
        Ok(encodings)
    }

    /// Reads the roster, or takes the project's where the file has gone.
    pub(super) fn read_roster(
        &self,
        project: Option<&Project>,
        notes: &mut Vec<Remark>,
    ) -> Result<Option<NamedRoster>> {
        let Some(file) = self.roster.clone() else { return Ok(None) };
        let learners = match project.filter(|_| !file.exists()) {
            Some(project) => project.class()?.roster,
            None => {
                let (learners, remarks) = read_roster(&file, self.encoding_of(&file)?)?;
                notes.extend(remarks);
                learners
            }
        };
        Ok(Some(NamedRoster { file, learners }))
    }

    /// Reads the user's lexicon, or the project's `copy` of it where the file has gone.
    pub(super) fn read_lexicon(&self, pack: &Pack, copy: Option<PathBuf>) -> Result<(Lexicon, Vec<Fault>)> {
        match (&self.lexicon, copy) {
            (None, _) => Ok(Default::default()),
            (Some(path), Some(copy)) if !path.exists() && copy.exists() => Ok((storage::load(&copy)?, Vec::new())),
            (Some(path), _) => Ok(crate::corpus::read_lexicon(path, pack, self.encoding_of(path)?)?),
        }
    }
}
