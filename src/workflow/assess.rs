//! Feedback on recordings.
