//! One trait, one file per method, one list.
