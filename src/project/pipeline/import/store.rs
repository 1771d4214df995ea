//! Writes what an import found, and keeps the edits tied to their sound.

use std::path::PathBuf;

use super::{SETTINGS, Survey, guesses, scored};
use crate::corpus::{ASSIGNMENT, Corpus};
use crate::error::AtPath;
use crate::project::journal::identity::{Identity, Sound};
use crate::project::pipeline::score::parts;
use crate::project::{EditedCorpus, Project, Step, files};
use crate::{Result, storage};

/// Writes what changed, and tells whether the later steps have anything to redo.
pub(super) fn store(project: &Project, earlier: Corpus, survey: Survey) -> Result<bool> {
    let Survey { settings, basis, lexicon, corrections, data, index, .. } = survey;
    let had_imported_scores = !earlier.is_recorded();
    // Edits of format 1 name no sound, and this is the last moment at which their names still tell it.
    let earlier = EditedCorpus::new(project, earlier, &Default::default());
    project.journal()?.link(|edited| earlier.with_sound(edited))?;

    let class = data.class();
    let mut corpus = data.corpus;
    let scored = scored::segments(project.pack(), &corpus, data.evidence)?;
    // An ordinary corpus keeps the stamp that it had before its folders were taken for assignments.
    let unstated = corpus.utterances.iter_mut().filter(|_| !data.states_assignments);
    let assignments: Vec<_> = unstated.map(|it| it.fields.remove_entry(ASSIGNMENT)).collect();
    let stamp = stamp(&mut corpus, &project.pack().source, scored.as_ref().map(|(_, scores)| *scores));
    corpus.utterances.iter_mut().zip(assignments).for_each(|(utterance, field)| utterance.fields.extend(field));
    corpus.home = Some(project.root().canonicalize().at(project.root())?);
    let outputs = [
        (files::CORPUS, storage::encode(&corpus)?),
        (files::CLASS, storage::encode(&class)?),
        (files::RECORDINGS, storage::encode(&index)?),
        (files::LEXICON, storage::encode(&lexicon)?),
        (files::GUESSES, guesses::list(project.pack(), &corpus, &corrections).into_bytes()),
    ];
    let write = || {
        project.set_settings(SETTINGS, &settings)?;
        project.set_settings("seed", &basis.seed)?;
        for (name, bytes) in &outputs {
            if !std::fs::read(project.path(name)).is_ok_and(|old| old == *bytes) {
                storage::replace(&project.path(name), bytes)?;
            }
        }
        // It is always written, since its time tells which sources were saved later.
        storage::save(&project.path(files::IMPORT), &basis)
    };
    let segments = project.path(files::SEGMENTS);
    if project.stamp(Step::Import) == Some(stamp) && (scored.is_none() || segments.exists()) {
        return write().map(|()| false);
    }
    project.commit(Step::Import, stamp, || {
        match &scored {
            Some((imported, _)) => {
                parts::set_aside(project)?;
                imported.write_stored(&segments)?;
            }
            None if had_imported_scores && segments.exists() => std::fs::remove_file(&segments).at(&segments)?,
            None => {}
        }
        write()
    })?;
    Ok(true)
}

/// Leaves out where the recordings lie: moving them makes nothing stale.
pub(super) fn stamp(corpus: &mut Corpus, pack: &str, scores: Option<u64>) -> u64 {
    let swap_places = |corpus: &mut Corpus, (home, paths): &mut (Option<PathBuf>, Vec<PathBuf>)| {
        std::mem::swap(&mut corpus.home, home);
        let recordings = corpus.utterances.iter_mut().filter_map(|utterance| utterance.recording.as_mut());
        recordings.zip(paths).for_each(|(recording, path)| std::mem::swap(&mut recording.path, path));
    };
    let mut places = (None, vec![PathBuf::new(); corpus.utterances.len()]);
    swap_places(corpus, &mut places);
    let content = storage::fingerprint(corpus);
    swap_places(corpus, &mut places);
    storage::fingerprint(&(content, pack, scores))
}

/// The user vouches that recordings which kept their names hold the same takes, so the edits without a sound go there.
pub(super) fn link_by_name(project: &Project) -> Result<()> {
    let corpus = EditedCorpus::new(project, project.imported()?, &Default::default());
    project.journal()?.link(|edited| {
        let matcher = corpus.index_of(edited).is_none().then(|| corpus.matcher())?;
        let now = Identity::of(corpus.source(matcher.namesake(&edited.digested())?));
        // The part stays as it was, so that boundaries still follow a start that has moved.
        let sound = now.sound.zip(edited.sound).map(|(now, then)| Sound { part: then.part, ..now });
        Some(Identity { sound, ..now })
    })
}
