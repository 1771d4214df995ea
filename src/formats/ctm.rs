//! CTM files: a recording, a channel, a start, a duration and a label on each line.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::table::number;
use super::text::lines;
use super::tiers::{Interval, Labelled, Tier};
use crate::error::Fault;

fn entries(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text).filter(|(_, line)| !line.starts_with(";;") && !line.starts_with('#'))
}

/// The recording, the channel and the interval. A confidence may follow, and is not used.
fn entry(line: usize, content: &str) -> Option<(&str, &str, Interval)> {
    let mut fields = content.split_whitespace();
    let (recording, channel) = (fields.next()?, fields.next()?);
    let (start, duration) = (number(fields.next()?)?, number(fields.next()?)?);
    // Rounded to the nanosecond, so that 0.1 and 0.2 end where 0.3 starts.
    let end = ((start + duration) * 1e9).round() / 1e9;
    end.is_finite().then_some((recording, channel, Interval { start, end, text: fields.next()?.to_owned(), line }))
}

/// Whether the text starts as a CTM file does.
pub fn is_ctm(text: &str) -> bool {
    let fits = |(line, content)| {
        entry(line, content).is_some_and(|(_, channel, _)| channel.len() <= 2 && content.contains(['.', ',']))
    };
    entries(text).next().is_some() && entries(text).take(3).all(fits)
}

/// The recordings by name, each with a tier per channel. With several channels, each is a speaker.
pub fn parse(text: &str) -> Result<Vec<Labelled>, Fault> {
    let mut recordings: BTreeMap<&str, BTreeMap<&str, Vec<Interval>>> = BTreeMap::new();
    for (line, content) in entries(text) {
        let (recording, channel, interval) = entry(line, content).ok_or_else(|| {
            let fault = Fault::new("expected a recording, a channel, a start, a duration and a label").at_line(line);
            fault.fix("write the line as in: take1 1 0.25 0.08 AH")
        })?;
        recordings.entry(recording).or_default().entry(channel).or_default().push(interval);
    }
    let labelled = |(recording, channels): (&str, BTreeMap<&str, Vec<Interval>>)| {
        let has_several = channels.len() > 1;
        let tier = |(channel, mut intervals): (&str, Vec<Interval>)| {
            intervals.sort_by(|a, b| a.start.total_cmp(&b.start));
            Tier { speaker: has_several.then(|| format!("{recording}-{channel}")), intervals, ..Tier::default() }
        };
        Labelled { recording: recording.to_owned(), tiers: channels.into_iter().map(tier).collect() }
    };
    Ok(recordings.into_iter().map(labelled).collect())
}

/// One line, on channel 1. Times are in seconds. A space would end the recording's name, so it becomes `_`.
pub fn write_line(recording: &str, start: f64, duration: f64, label: &str, confidence: f64) -> String {
    let recording = recording.split_whitespace().join("_");
    format!("{recording} 1 {start:.3} {duration:.3} {label} {confidence:.1}\n")
}
