//! The manual and the published reports link only to what is there.

use std::path::{Path, PathBuf};

use regex::Regex;

fn pages(ending: &str, folders: &[&str]) -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = folders.iter().flat_map(|folder| walkdir::WalkDir::new(root.join(folder)));
    let pages: Vec<_> =
        entries.map(|it| it.unwrap().into_path()).filter(|it| it.extension().is_some_and(|it| it == ending)).collect();
    assert!(!pages.is_empty());
    pages
}

/// The names that a link may give after `#`. A heading's is made as GitHub makes it.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    if page.extension().is_some_and(|it| it == "html") {
        return text.split(" id=\"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()).collect();
    }
    let headings = text.lines().filter(|line| line.starts_with('#')).map(|it| it.trim_start_matches('#').trim());
    let is_kept = |it: &char| it.is_alphanumeric() || " -_".contains(*it);
    headings.map(|it| it.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")).collect()
}

fn dead_links(pages: &[PathBuf], link: &str) -> Vec<String> {
    let (link, mut dead) = (Regex::new(link).unwrap(), Vec::new());
    for page in pages {
        for found in link.captures_iter(&std::fs::read_to_string(page).unwrap().replace("&#x2f;", "/")) {
            let (file, anchor) = found[1].split_once('#').unwrap_or((&found[1], ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor)) {
                dead.push(format!("{}: {}", page.display(), &found[1]));
            }
        }
    }
    dead
}

#[test]
fn the_manual_has_no_dead_links() {
    let pages = pages("md", &["README.md", "CHANGELOG.md", "docs", "datasets", "reports"]);
    assert_eq!(dead_links(&pages, r"\]\(([^):\s]+)\)"), [""; 0]);
}

#[test]
fn the_published_reports_have_no_dead_links() {
    assert_eq!(dead_links(&pages("html", &["reports"]), r#"(?:href|src)="([^":]+)""#), [""; 0]);
}
