//! Results per phone, per speaker and by what is known of the speakers.

use std::collections::HashMap;

use itertools::Itertools;

use crate::Result;
use crate::evaluation::{correlation, decimal, share};
use crate::phonology::PhoneId;
use crate::report::columns::{self, AUC, ERRORS, IPA, PHONE, SEGMENTS, SPEAKERS, group_row};
use crate::report::document::{Block, Section};
use crate::report::experiment::Sample;
use crate::report::figures::{Curve, Panels, Picture, Scatter};
use crate::report::metrics::{Breakdown, Evaluation, Metrics};
use crate::report::table::{Layout, Table};

/// A phone with fewer test errors has a curve of too few steps to draw.
const MIN_ERRORS: u64 = 5;

/// A speaker field with more values is cut into ranges if it is a number, and else keeps its commonest values.
const MAX_VALUES: usize = 12;
const RANGES: usize = 4;

pub fn phones(evaluation: &Evaluation) -> Result<Option<Section>> {
    if evaluation.test.segments.is_empty() {
        return Ok(None);
    }
    let experiment = evaluation.experiment;
    let names =
        |phone: PhoneId| [PHONE.of(&*experiment.pack.phone(phone).name), IPA.of(&*experiment.pack.phone(phone).ipa)];
    let mut blocks = Vec::new();

    let measured = evaluation.phones.0.iter().filter(|(_, all)| all.iter().any(|metrics| metrics.auc.value.is_some()));
    let aucs = measured.clone().map(|(phone, all)| {
        let counts = [SEGMENTS.of(all[0].segments), ERRORS.of(all[0].counts.errors() as usize)];
        let aucs = all.iter().map(|it| AUC.renamed(it.detector.name, it.detector.name).of(&it.auc));
        names(*phone).into_iter().chain(counts).chain(aucs).collect()
    });
    let caption = evaluation.caption("AUC for each phone that has test errors; darker is worse.");
    blocks.push(Block::Table(Table::new("phone_auc", caption, aucs).laid_out(Layout::Shaded)));

    let panel = |(phone, all): &(PhoneId, Vec<Metrics>)| {
        let curves = all.iter().map(|metrics| Curve { operating: None, ..metrics.curve() });
        (format!("{}, {} errors", experiment.phone_label(*phone), all[0].counts.errors()), curves.collect())
    };
    let panels: Vec<_> = measured.filter(|(_, all)| all[0].counts.errors() >= MIN_ERRORS).map(panel).collect();
    if !panels.is_empty() {
        let caption =
            evaluation.caption(&format!("FA/FR curves of the phones with at least {MIN_ERRORS} test errors."));
        blocks.push(Block::Picture(Picture::new("figures/phone_curves", caption, &Panels(panels))?));
    }

    let rows = evaluation.phones.by_detector().map(|(&phone, metrics)| group_row(names(phone), metrics));
    blocks.push(Block::Table(
        Table::new("phones", evaluation.caption("Results per phone."), rows).laid_out(Layout::Tabs),
    ));
    Ok(Some(Section::new("phones", "Phones", blocks)))
}

pub fn speakers(evaluation: &Evaluation) -> Result<Option<Section>> {
    if evaluation.test.segments.is_empty() {
        return Ok(None);
    }
    let rows = evaluation.experiment.rows;
    let mut groups = evaluation.test.grouped(|row| Some(rows.speaker[row] as usize));
    groups.sort_by_key(|(speaker, _)| &rows.speakers[*speaker]);
    let speakers = Breakdown::new(&evaluation.detectors, groups, Sample::plain);
    let mut blocks: Vec<Block> = scatter(evaluation, &speakers)?.map(Block::Picture).into_iter().collect();
    blocks.push(Block::Table(fields(evaluation, &speakers.0.iter().map(|(speaker, _)| *speaker).collect_vec())));
    let name = |speaker: usize| columns::text("speaker", "Speaker").of(rows.speakers[speaker].as_str());
    let table = speakers.by_detector().map(|(&speaker, metrics)| group_row([name(speaker)], metrics));
    blocks.push(Block::Table(
        Table::new("speakers", evaluation.caption("Results per speaker."), table).laid_out(Layout::Tabs),
    ));
    Ok(Some(Section::new("speakers", "Speakers", blocks)))
}

fn scatter(evaluation: &Evaluation, speakers: &Breakdown<usize>) -> Result<Option<Picture>> {
    let last = evaluation.detectors.last().map(|detector| detector.name);
    let shown =
        evaluation.detectors.iter().positions(|it| ["gop", "kg-tree"].contains(&it.name) || Some(it.name) == last);
    let chart = |index: usize| {
        let dot = |(_, all): &(usize, Vec<Metrics>)| {
            let counts = all[index].counts;
            let labelled = (counts.errors() + counts.correct()) as f64;
            share(counts.errors() as f64, labelled).zip(share(counts.flagged() as f64, labelled))
        };
        let (detector, dots) = (evaluation.detectors[index], speakers.0.iter().filter_map(dot).collect_vec());
        let r = correlation(dots.iter().copied()).filter(|_| dots.len() > 2)?;
        Some((
            (format!("Flagged by {}", detector.name), detector.colour(), dots),
            format!("{} {}", detector.name, decimal(Some(r))),
        ))
    };
    let (charts, correlations): (Vec<_>, Vec<_>) = shown.filter_map(chart).unzip();
    let caption = format!(
        "Each dot is a test speaker; above the line, more phones are flagged than labelled as errors. Correlation: {}.",
        correlations.join(", ")
    );
    let figure = Scatter { x_title: "Phones labelled as errors", charts };
    (!figure.charts.is_empty())
        .then(|| Picture::new("figures/speakers", evaluation.caption(&caption), &figure))
        .transpose()
}

fn fields(evaluation: &Evaluation, speakers: &[usize]) -> Table {
    let experiment = evaluation.experiment;
    let known =
        |speaker: usize| experiment.corpus.speakers.get(&experiment.rows.speakers[speaker]).map(|it| &it.fields);
    let mut groups = Vec::new();
    for field in
        speakers.iter().filter_map(|&speaker| known(speaker)).flat_map(|fields| fields.keys()).unique().sorted()
    {
        let values =
            speakers.iter().filter_map(|&speaker| Some((speaker, known(speaker)?.get(field)?.as_str()))).collect_vec();
        let classes = classify(&values.iter().map(|(_, value)| *value).collect_vec());
        let class_of: HashMap<usize, &(usize, String)> =
            values.iter().map(|(speaker, _)| *speaker).zip(&classes).collect();
        if !classes.iter().all_equal() {
            let sizes = classes.iter().counts();
            let by_class =
                evaluation.test.grouped(|row| class_of.get(&(experiment.rows.speaker[row] as usize)).copied());
            groups.extend(
                by_class.into_iter().map(|(class, segments)| ((field, class.1.clone(), sizes[class]), segments)),
            );
        }
    }
    let breakdown = Breakdown::new(&evaluation.detectors, groups, |segments| experiment.resampled(segments));
    let rows = breakdown.by_detector().map(|((field, value, speakers), metrics)| {
        let (field, value) =
            (columns::text("field", "Field").of(field.as_str()), columns::text("value", "Value").of(value.as_str()));
        group_row([field, value, SPEAKERS.of(*speakers)], metrics)
    });
    Table::new("speaker_fields", evaluation.caption("Results by what the source says of the speakers."), rows)
        .laid_out(Layout::Tabs)
}

/// Each value's class: its place in the table, and its name.
fn classify(values: &[&str]) -> Vec<(usize, String)> {
    let counts = values.iter().copied().counts();
    let numbers: Option<Vec<f64>> =
        values.iter().map(|value| value.parse().ok().filter(|it: &f64| it.is_finite())).collect();
    if let Some(numbers) = numbers {
        let sorted = numbers.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        let rank = |number: f64| sorted.partition_point(|&other| other < number);
        let class =
            |number: f64| if counts.len() > MAX_VALUES { rank(number) * RANGES / sorted.len() } else { rank(number) };
        let members = sorted.iter().copied().into_group_map_by(|&number| class(number));
        let name = |members: &[f64]| [members[0], members[members.len() - 1]].iter().dedup().join(" to ");
        return numbers.iter().map(|&number| (class(number), name(&members[&class(number)]))).collect();
    }
    let shared = counts.iter().filter(|(_, count)| counts.len() <= MAX_VALUES || **count > 1);
    let commonest = shared.sorted_by_key(|&(value, count)| (std::cmp::Reverse(count), value)).take(MAX_VALUES);
    let kept = commonest.map(|(value, _)| *value).collect_vec();
    values
        .iter()
        .map(|value| if kept.contains(value) { (0, value.to_string()) } else { (1, "others".into()) })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(values: &[String]) -> Vec<String> {
        let classes = classify(&values.iter().map(String::as_str).collect_vec());
        classes.into_iter().sorted().dedup().map(|(_, name)| name).collect()
    }

    #[test]
    fn many_numbers_become_ranges_and_few_stay_in_numeric_order() {
        assert_eq!(
            names(&(5..25).map(|age| age.to_string()).collect_vec()),
            ["5 to 9", "10 to 14", "15 to 19", "20 to 24"]
        );
        assert_eq!(names(&["10", "9", "10"].map(String::from)), ["9", "10"]);
    }

    #[test]
    fn a_field_that_names_each_speaker_makes_no_groups() {
        assert_eq!(names(&(0..20).map(|index| format!("pupil {index}")).collect_vec()), ["others"]);
    }
}
