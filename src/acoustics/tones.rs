//! The tone heard in each syllable.
