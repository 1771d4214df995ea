//! Review queues.
