//! Folds by speaker, and borrowing inside them.
