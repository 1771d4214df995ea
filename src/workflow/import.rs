//! Sources into a project.
