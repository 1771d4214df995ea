//! A tree path as ranked advice.
