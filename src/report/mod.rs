//! Pages and plots, as bytes. Nothing here opens a file.

mod columns;
mod document;
mod figures;
mod handout;
mod predictions;
mod results;
mod sections;
mod study;
mod table;

use itertools::Itertools;

pub use handout::handout;
pub use predictions::write_predictions;
pub use study::Experiment;

use crate::{Error, Result, storage};
use document::Section;
use results::Findings;

pub const PAGE: &str = "index.html";
pub const METRICS: &str = "metrics.json";
pub const PREDICTIONS: &str = "predictions.csv";

/// The folders that hold the rest of a report's files, and nothing else.
pub const FOLDERS: [&str; 3] = ["figures", "tables", "trees"];

pub struct Report {
    /// All but the predictions, each with its path in the report's folder.
    pub files: Vec<(String, Vec<u8>)>,
    /// The main figures and what limits them, for a terminal.
    pub headline: String,
}

impl Report {
    pub fn new(study: &Experiment) -> Result<Self> {
        let findings = Findings::new(study)?;
        let sections = sections::all(&findings)?;
        let (subtitle, notices) = (sections::subtitle(&findings), sections::notices(&findings));
        let page = document::page(&title(study), &subtitle, &sections)?;
        let mut files = vec![(PAGE.into(), page.into()), (METRICS.into(), metrics(study, &sections)?.into())];
        for table in sections.iter().flat_map(Section::tables) {
            files.push((format!("tables/{}.csv", table.name), table.csv()));
            files.push((format!("tables/{}.tex", table.name), table.latex().into()));
        }
        for picture in sections.iter().flat_map(Section::pictures) {
            files.push((format!("{}.svg", picture.name), picture.svg.clone().into()));
            files.push((format!("{}.png", picture.name), picture.png.clone()));
        }
        let parts = [subtitle, sections::headline(&findings).text()].into_iter().chain(notices);
        Ok(Self { files, headline: parts.filter(|part| !part.is_empty()).join("\n") })
    }
}

fn title(study: &Experiment) -> String {
    let mut letters = study.pack.name.chars();
    let language: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    format!("Mispronunciation detection: {language}{}", if study.is_simulated() { ", simulated errors" } else { "" })
}

/// Every table under its name, one row a line, so that two reports can be compared with `diff`.
fn metrics(study: &Experiment, sections: &[Section]) -> Result<String> {
    let about = [
        ("format", storage::FORMAT.into()),
        ("version", env!("CARGO_PKG_VERSION").into()),
        ("language", study.pack.name.as_str().into()),
        ("seed", study.seed.into()),
        ("simulated", study.is_simulated().into()),
        ("settings", serde_json::to_value(study.settings).map_err(Error::internal)?),
    ];
    let about = about.map(|(key, value): (&str, serde_json::Value)| (key, value.to_string()));
    let tables = sections.iter().flat_map(Section::tables).map(|table| (table.name.as_str(), table.json()));
    Ok(format!(
        "{{\n{}\n}}\n",
        about.into_iter().chain(tables).map(|(key, json)| format!("  \"{key}\": {json}")).join(",\n")
    ))
}
