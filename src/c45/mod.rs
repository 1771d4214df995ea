//! C4.5 on any table, giving the trees of Weka's J48. It knows nothing of speech.
//!
//! A [`Table`] sorts each column once. Any number of trees then grow on [`Sample`]s of its rows, and
//! one unpruned tree can be pruned at several confidences. Nothing recurses, so depth is limited by memory alone.
//!
//! It is fast because a node divides its sorted lists in one pass without jumps (`entry`), most cuts are ruled out a block
//! at a time (`cuts`), nominal columns are counted side by side (`nominal`), and raising moves only the rows that change
//! their leaf (`raise`). None of this changes the tree.

mod cuts;
mod division;
mod entry;
mod estimator;
mod grow;
mod list;
mod math;
mod nominal;
mod order;
mod params;
mod print;
mod prune;
mod raise;
mod select;
mod subset;
mod table;
mod tree;
mod validation;
mod work;

pub use params::{C45Params, C45ValidParams};
pub use table::{Classes, Column, MISSING, Sample, Table, Values};
pub use tree::{C45Tree, Node, Test};
pub use validation::ConfusionMatrix;
