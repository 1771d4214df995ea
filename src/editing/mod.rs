//! What people do at the workbench: correct labels, try tree settings and compare detectors.

mod clip;
mod comparison;
mod counsel;
mod desk;
mod field;
mod filter;
mod judgement;
mod listing;
pub mod queue;
mod runs;
mod sheet;
mod study;
mod trial;

pub use clip::{Clip, Excerpt};
pub use comparison::{Comparison, Group, Scope, Series};
pub use counsel::Counsel;
pub use desk::{EditSession, MIN_PHONE_SECONDS};
pub use field::{Field, Values};
pub use filter::Filter;
pub use judgement::{Detectors, Judgement};
use listing::sort_by_keys;
pub use listing::{Order, search};
pub use runs::Run;
pub use sheet::Sheet;
pub use study::ProjectView;
pub use trial::{Histogram, Inspected, Trial};
