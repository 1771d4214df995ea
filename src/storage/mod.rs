//! Files on disk: whole or absent, versioned, and never written over somebody's work.

mod atomic;
mod codec;
mod guard;

pub use atomic::{replace, replace_with, resolve_links};
pub use codec::{FORMAT, check_format, decode, encode, fingerprint, fingerprint_file, format_of, load, save};
pub use guard::Guard;
