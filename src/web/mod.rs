//! The practice page and its server: a front that computes nothing.
//!
//! | request | answer |
//! |---|---|
//! | `GET /` and the files of `page/` | the page |
//! | `GET /lesson` | its lines, and the limits |
//! | `GET /line?text=` | a typed line with its pinyin |
//! | `GET /model/N` | the teacher's recording of line N, as WAV |
//! | `POST /assess?text=` | the JSON of `assess --json` |
//! | `POST /practise?text=` | the feedback as HTML, with drills |
//! | `POST /compare` | the newest of a line's takes against the others |
//!
//! Only `/assess` is promised to users. The server remembers nothing: the page holds a learner's takes.

mod guard;
mod keeper;
mod line;
mod listener;
mod practice;
mod refusal;
mod routes;
mod upload;
mod workers;

pub use guard::Hosts;
pub use keeper::Keeper;
pub use listener::Listener;
pub use practice::Practice;
