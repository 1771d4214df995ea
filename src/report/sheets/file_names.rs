//! A file name for each learner, safe and distinct on any file system.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::storage::fingerprint;

/// No learner's name begins like this, and it warns whoever attaches it to a message.
pub const TEACHER_PAGE: &str = "_teacher-only.html";
/// With four bytes each, they stay well within a file system's 255.
const MAX_CHARACTERS: usize = 48;

/// Names that would share a file all get a mark of their own, so that no file passes from one learner to another.
pub fn file_names(learners: &[&str]) -> Vec<String> {
    let stems = learners.iter().map(|name| stem(name)).collect_vec();
    let folded = |stem: &String| stem.nfkc().collect::<String>().to_uppercase().to_lowercase();
    let counts = stems.iter().counts_by(folded);
    let file_name = |(name, stem): (&&str, &String)| match counts[&folded(stem)] {
        1 => format!("{stem}.html"),
        _ => format!("{stem}~{:08x}.html", fingerprint(name) as u32),
    };
    learners.iter().zip(&stems).map(file_name).collect()
}

fn stem(name: &str) -> String {
    let kept = |it: char| if it.is_alphanumeric() || " -.".contains(it) { it } else { '_' };
    let stem: String = name.nfc().map(kept).skip_while(|it| !it.is_alphanumeric()).take(MAX_CHARACTERS).collect();
    let stem = stem.trim_end_matches([' ', '.', '_']);
    // Windows keeps these for devices, whatever follows a dot.
    let first = stem.split('.').next().unwrap_or_default().trim_end().to_lowercase();
    let is_device = ["con", "prn", "aux", "nul", "com", "lpt"].contains(&first.trim_end_matches(char::is_numeric));
    match stem {
        "" => "learner".to_owned(),
        _ if is_device => format!("learner {stem}"),
        _ => stem.to_owned(),
    }
}
