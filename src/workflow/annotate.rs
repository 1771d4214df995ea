//! Edits and merged journals.
