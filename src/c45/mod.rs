//! C4.5 on any table. Knows nothing of speech.
