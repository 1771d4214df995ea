//! What people do at the workbench: correct labels, try tree settings and compare detectors.

mod audio;
mod comparison;
mod explanation;
mod field;
mod filter;
mod listing;
mod preview;
pub mod queue;
mod runs;
mod session;
mod table;
mod verdicts;
mod view;

pub use audio::{AudioRegion, Waveform};
pub use comparison::{Comparison, Group, Scope, Series};
pub use explanation::Explanation;
pub use field::{Field, Values};
pub use filter::Filter;
use listing::sort_by_keys;
pub use listing::{Order, search};
pub use preview::{Histogram, InspectedTree, TreePreview};
pub use runs::Run;
pub use session::{EditSession, MIN_PHONE_SECONDS};
pub use table::SegmentTable;
pub use verdicts::{Detectors, Verdicts};
pub use view::ProjectView;
