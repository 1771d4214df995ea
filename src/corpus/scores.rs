//! Score columns that a table of segments brings.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;

use crate::error::Fault;
use crate::formats::table::plain_name;
use crate::phonology::{AttributeId, Pack, PhoneId};

/// The families of columns that articula's own exports have besides attributes and phones.
const OWN_FAMILIES: [&str; 5] = ["attribute-dp", "attribute-landmark", "variant", "cue", "tone"];
/// Other names for attributes, the first as in Li's table.
const SYNONYMS: [(&str, &str); 3] = [("affricative", "affricate"), ("voiceless", "unvoiced"), ("plosive", "stop")];
/// Stands for the logarithm of a probability of 0.
const LEAST_PROBABILITY: f32 = 1e-30;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ScoreName {
    Attribute(AttributeId),
    Phone(PhoneId),
    /// The column's whole name, such as `cue:duration`.
    Other(String),
}

impl ScoreName {
    /// What a column such as `Retroflex`, `attr_retroflex`, `attribute:retroflex` or `phone:zh` scores.
    pub(super) fn of(column: &str, pack: &Pack) -> Option<Self> {
        let attribute = |name: &str| {
            let name = plain_name(name);
            let name = name.strip_suffix("score").unwrap_or(&name);
            let name = SYNONYMS.iter().find(|(other, _)| *other == name).map_or(name, |(_, own)| own);
            pack.attribute_ids().find(|&id| plain_name(&pack.attribute(id).name) == name).map(Self::Attribute)
        };
        let prefixed = || {
            let (family, name) = column.split_once([':', '_', '.', ' '])?;
            let family = family.to_lowercase();
            match family.as_str() {
                "attribute" | "attr" | "score" | "logp" => attribute(name),
                "phone" => pack.phone_written(name).map(Self::Phone),
                _ => (OWN_FAMILIES.contains(&family.as_str()) && column.contains(':'))
                    .then(|| Self::Other(format!("{family}:{name}"))),
            }
        };
        attribute(column).or_else(prefixed)
    }
}

/// One file's scores, by its own rows.
pub struct ScoreTable {
    pub file: PathBuf,
    /// Each with its name in the file.
    pub columns: Vec<(ScoreName, String, Vec<f32>)>,
    pub times: Vec<Option<(f32, f32)>>,
}

/// One value for each prompt phone of the corpus, in its order.
#[derive(Debug, Clone, Default)]
pub struct Scores {
    /// Log posteriors, with NaN for a missing one.
    pub columns: Vec<(ScoreName, Vec<f32>)>,
    pub times: Vec<Option<(f32, f32)>>,
    pub files: Vec<PathBuf>,
}

impl Scores {
    /// Joins tables by their columns' names. `rows` gives each phone's table and row.
    pub(super) fn gather(
        tables: Vec<ScoreTable>,
        rows: &[(usize, usize)],
        faults: &mut Vec<Fault>,
        notes: &mut Vec<String>,
    ) -> Self {
        let times = rows.iter().map(|&(table, row)| tables[table].times[row]).collect();
        let files = tables.iter().map(|table| table.file.clone()).collect_vec();
        let names =
            tables.iter().flat_map(|table| &table.columns).map(|(name, shown, _)| (name.clone(), shown.clone()));
        let names = names.unique_by(|(name, _)| name.clone()).sorted().collect_vec();
        let mut parts = vec![vec![Vec::new(); tables.len()]; names.len()];
        for (index, table) in tables.into_iter().enumerate() {
            for (name, _, values) in table.columns {
                parts[names.iter().position(|(known, _)| *known == name).unwrap_or_default()][index] = values;
            }
        }
        for ((_, shown), parts) in names.iter().zip(&parts) {
            for (file, _) in files.iter().zip(parts).filter(|(_, values)| values.is_empty()) {
                let fault = Fault::new(format!("the column \"{shown}\" of another table is missing here"));
                faults.push(fault.in_file(file).fix("add it; until then its scores count as missing"));
            }
        }
        let gather = |((name, _), parts): (_, Vec<Vec<f32>>)| {
            (name, rows.iter().map(|&(table, row)| parts[table].get(row).copied().unwrap_or(f32::NAN)).collect())
        };
        let mut columns: Vec<(ScoreName, Vec<f32>)> = names.into_par_iter().zip(parts).map(gather).collect();
        let mut posteriors = columns
            .iter_mut()
            .filter(|(name, _)| !matches!(name, ScoreName::Other(_)))
            .map(|it| &mut it.1)
            .collect_vec();
        let values = || posteriors.iter().flat_map(|column| column.iter()).filter(|value| !value.is_nan());
        if values().all(|value| (0.0..=1.0).contains(value)) && values().any(|&value| value > 0.0) {
            notes.push("the scores are probabilities, so their logarithms are used".to_owned());
            posteriors
                .iter_mut()
                .flat_map(|column| column.iter_mut())
                .for_each(|it| *it = it.clamp(LEAST_PROBABILITY, 1.0).ln());
        }
        // R writes the logarithm of 0 as -Inf, and no tree can split halfway to that.
        for value in columns.iter_mut().flat_map(|(_, column)| column).filter(|value| value.is_infinite()) {
            *value = value.signum() * -LEAST_PROBABILITY.ln();
        }
        Self { columns, times, files }
    }
}
