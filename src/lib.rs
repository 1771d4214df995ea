//! Finds the phones a language learner mispronounced and says which movement of the mouth to change.
//!
//! | to | start at |
//! |---|---|
//! | give feedback on a recording | [`Assessor`] |
//! | score a corpus, train detectors on it and read its segments | [`Project`] |
//! | grow a C4.5 tree on any table | [`C45Tree`] |
//!
//! ```
//! use articula::{Assessor, Audio};
//!
//! # let samples = vec![0.0; 48_000];
//! let assessor = Assessor::pretrained("mandarin")?;
//! let assessment = assessor.assess(&Audio::new(&samples, 48_000), "这是我的书")?;
//! for feedback in assessment.phones.iter().flat_map(|phone| &phone.feedback) {
//!     println!("{}", feedback.advice);
//! }
//! # Ok::<(), articula::Error>(())
//! ```

mod acoustics;
mod assessment;
mod audio;
mod c45;
mod cli;
mod corpus;
mod detectors;
mod editing;
mod error;
mod evaluation;
mod formats;
mod frontend;
mod learning;
mod limits;
mod phonology;
mod progress;
mod project;
mod report;
mod segments;
mod storage;
mod table_tree;
mod threads;
mod tui;
mod web;

pub use acoustics::notes::{Note, NoteKind};
pub use acoustics::verification::Rejection;
pub use assessment::{
    AssessedPhone, AssessedTone, AssessedUnit, Assessment, Assessor, AssessorOptions, Audio, Feedback, Insertion,
    Ratings, UnitStatus, Verdict,
};
pub use c45::{C45Params, C45Tree, Table};
pub use detectors::certainty::Strictness;
pub use error::{Error, Fault, Result};
pub use phonology::{Lexicon, Pack};
pub use progress::Progress;
pub use project::{Project, Step};

#[doc(hidden)]
pub use cli::main;

/// The private modules, for the project's own tests, benchmarks and tools.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! open {
        ($($module:ident),+) => { $(pub mod $module { pub use crate::$module::*; })+ };
    }
    open!(acoustics, assessment, audio, c45, corpus, detectors, editing, evaluation, formats);
    open!(frontend, learning, phonology, progress, project, report, segments, storage, tui);
}
