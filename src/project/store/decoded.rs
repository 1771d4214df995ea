//! The corpus is slow to decode, and one command asks for it several times. So a project keeps the last one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::folder::{Project, files};
use super::recordings::version;
use crate::Result;
use crate::corpus::Corpus;

/// Of the files that a corpus is read from. The scores choose among a prompt's wordings.
type Versions = [Option<u64>; 2];
type Last = Option<(Versions, Arc<Corpus>)>;

#[derive(Clone, Default)]
pub(super) struct Decoded(Arc<Mutex<Last>>);

impl std::fmt::Debug for Decoded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Decoded").finish_non_exhaustive()
    }
}

impl Decoded {
    fn lock(&self) -> MutexGuard<'_, Last> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Project {
    /// As [`Self::imported`], decoded again only when its files have changed.
    pub(crate) fn shared_imported(&self) -> Result<Arc<Corpus>> {
        let versions =
            [files::CORPUS, files::SEGMENTS].map(|name| self.path(name).metadata().ok().map(|it| version(&it)));
        let known = self.decoded.lock().take().filter(|(known, _)| *known == versions);
        let corpus = known.map_or_else(|| self.imported().map(Arc::new), |(_, corpus)| Ok(corpus))?;
        *self.decoded.lock() = Some((versions, corpus.clone()));
        Ok(corpus)
    }
}
