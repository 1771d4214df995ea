//! Projects in other tools' formats.
