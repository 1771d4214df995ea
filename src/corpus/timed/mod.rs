//! Utterances from labels on a time line: TextGrids, ELAN, CTM and HTK files. Their times are kept.

mod phones;
mod roles;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::draft::{self, Context, Draft, Found};
use super::inventory::File;
use super::kinds::{self, Kind, LabelFormat};
use super::{Annotation, Span, heard, posteriors};
use crate::error::Fault;
use crate::formats::text::UTF_8;
use crate::formats::tiers::{Interval, Labelled, Tier};
use crate::formats::{ctm, elan, htk, textgrid};
use crate::phonology::Prompt;
use roles::Voice;

/// In seconds. A shorter recording is one utterance; a longer one is divided at its pauses.
const WHOLE_UP_TO: f64 = 30.0;
/// Each pause ends an utterance that has lasted at least so long.
const PAUSES: [(f64, f64); 4] = [(1.5, 0.0), (0.3, 4.0), (0.05, 12.0), (0.0, 20.0)];
/// The silence that an utterance takes with it on each side.
const MARGIN: f64 = 0.25;
const ALL_TIME: Span = Span { start: 0.0, end: f64::INFINITY };

pub struct FiledTier {
    pub file: PathBuf,
    pub tier: Tier,
}

pub struct LabelFile {
    /// Each with its name, which is empty where the file is about the recording of its own name.
    pub recordings: Vec<(String, Vec<FiledTier>)>,
    /// Paths that the file gives for that recording.
    pub media: Vec<String>,
}

/// `None` for a file of another kind.
pub fn read_file(file: &File, context: Context) -> Option<Result<LabelFile, Fault>> {
    let Kind::Labels(format) = file.kind else { return None };
    let parse = |text: String| {
        let own = |tiers| vec![Labelled { recording: String::new(), tiers }];
        let (recordings, media) = match format {
            LabelFormat::TextGrid => (own(textgrid::parse(&text)?.tiers), Vec::new()),
            LabelFormat::Elan => elan::parse(&text).map(|document| (own(document.tiers), document.media))?,
            LabelFormat::Ctm => (with_symbols(ctm::parse(&text)?, &file.path, context)?, Vec::new()),
            LabelFormat::Htk => (htk::parse(&text, context.options.encoding)?, Vec::new()),
        };
        if recordings.is_empty() {
            return Err(Fault::new("the file has no labels"));
        }
        let filed = |Labelled { recording, mut tiers }| {
            if tiers.is_empty() {
                tiers.push(Tier::default());
            }
            (recording, tiers.into_iter().map(|tier| FiledTier { file: file.path.clone(), tier }).collect())
        };
        Ok(LabelFile { recordings: recordings.into_iter().map(filed).collect(), media })
    };
    // ELAN writes only UTF-8.
    let encoding = if format == LabelFormat::Elan { UTF_8 } else { context.options.encoding };
    Some(draft::read_text(&file.path, encoding).and_then(parse).map_err(|fault| fault.in_file(&file.path)))
}

/// Kaldi's `ali-to-phones` writes numbers, which its phone list explains.
fn with_symbols(mut recordings: Vec<Labelled>, file: &Path, context: Context) -> Result<Vec<Labelled>, Fault> {
    let labels = recordings.iter_mut().flat_map(|it| &mut it.tiers).flat_map(|tier| &mut tier.intervals);
    let mut labels: Vec<&mut Interval> = labels.collect();
    if labels.is_empty() || labels.iter().any(|label| label.text.parse::<usize>().is_err()) {
        return Ok(recordings);
    }
    let numbered =
        || Fault::new("the labels are numbers").fix("put the phones.txt that explains them beside this file");
    let list = posteriors::phone_list_near(&file.with_file_name("")).ok_or_else(numbered)?;
    let symbols = posteriors::read_phone_list(&list, context)?;
    for label in &mut labels {
        let unlisted = || Fault::new(format!("{} has no phone {}", list.display(), label.text)).at_line(label.line);
        label.text = label.text.parse().ok().and_then(|number| symbols.get(&number)).ok_or_else(unlisted)?.clone();
    }
    Ok(recordings)
}

/// Adds the utterances of one recording. False if its tiers give nothing and `text`, its prompt, has to serve.
pub fn read_recording(
    tiers: &[FiledTier],
    audio: &Path,
    speaker: &str,
    text: Option<&str>,
    context: Context,
    found: &mut Found,
) -> bool {
    let Some(first) = tiers.first() else { return false };
    let Some(voices) = roles::voices(tiers, context, found) else { return true };
    if voices.is_empty() && text.is_none() {
        let fault = Fault::new("no tier holds phones, words or sentences").in_file(&first.file);
        found.faults.push(fault.fix("label the recording, or choose a tier with --phone-tier or --word-tier"));
    }
    let stem = kinds::stem(audio);
    for voice in &voices {
        let parts = voice.parts(found);
        let is_alone = voices.len() == 1 && parts.len() == 1;
        for (window, span) in parts {
            let span = span.or_else(|| (!is_alone).then(|| voice.extent()));
            let origin = span.map_or(0.0, |span| span.start);
            let read = voice.utterance(window, origin, text.filter(|_| is_alone), context, found);
            let id = if is_alone { stem.clone() } else { draft::name_of_span(&stem, span) };
            found.add([read.map(|(prompt, annotations)| {
                let mut draft = Draft::new(&id, voice.speaker.as_deref().unwrap_or(speaker), prompt, voice.file);
                draft.utterance.annotations = annotations;
                draft.with_audio(audio.to_owned(), span)
            })]);
        }
    }
    !voices.is_empty()
}

/// Gives listed utterances the times of their `own` tiers, by index, or else of their recording's.
pub fn add_to_listed<'a>(
    own: &'a BTreeMap<usize, Vec<FiledTier>>,
    of_recording: impl Fn(&Path) -> Option<&'a [FiledTier]>,
    context: Context,
    found: &mut Found,
) {
    let mut drafts = std::mem::take(&mut found.drafts);
    // A long recording's tiers are sorted once for all its utterances.
    let mut voices_of: BTreeMap<PathBuf, Vec<Voice>> = BTreeMap::new();
    for (index, draft) in drafts.iter_mut().enumerate() {
        let recording = draft.utterance.recording.clone();
        let own_voices = own.get(&index).and_then(|tiers| roles::voices(tiers, context, found));
        let (voices, window) = match (&own_voices, recording) {
            (Some(voices), _) => (voices, ALL_TIME),
            (None, Some(recording)) => {
                let Some(tiers) = of_recording(&recording.path) else { continue };
                let voices = voices_of
                    .entry(recording.path)
                    .or_insert_with(|| roles::voices(tiers, context, found).unwrap_or_default());
                (&*voices, recording.span.unwrap_or(ALL_TIME))
            }
            (None, None) => continue,
        };
        let speaks = |voice: &&Voice| voice.speaker.as_ref() == Some(&draft.utterance.speaker);
        let Some(voice) = voices.iter().find(speaks).or(voices.first()).filter(|voice| voice.has_phones_in(window))
        else {
            continue;
        };
        let timed = voice.utterance(window, window.start, Some(&draft.utterance.prompt.text), context, found);
        if let Some((prompt, annotations)) = found.check(timed) {
            let outcome = adopt(draft, prompt, annotations, context).map_err(|fault| fault.in_file(voice.file));
            found.check(outcome);
        }
    }
    found.drafts = drafts;
}

/// Labels that the list gave stay with their phones, and only gain times.
fn adopt(draft: &mut Draft, prompt: Prompt, annotations: Vec<Annotation>, context: Context) -> Result<(), Fault> {
    let utterance = &mut draft.utterance;
    if utterance.annotations.iter().all(|annotation| annotation.label.is_none()) {
        (utterance.prompt, utterance.annotations) = (prompt, annotations);
        return Ok(());
    }
    let (listed, timed): (Vec<_>, Vec<_>) = (utterance.prompt.phones().collect(), prompt.phones().collect());
    let partners = heard::pair(&listed, &timed, |a, b| heard::distance(context.pack, a.1, b.1))?;
    for (annotation, partner) in utterance.annotations.iter_mut().zip(partners) {
        annotation.span = partner.and_then(|at| annotations[at].span);
    }
    Ok(())
}

/// The intervals whose middle lies in the window. They are in order.
fn within(intervals: &[Interval], window: Span) -> &[Interval] {
    let before = |time: f64| intervals.partition_point(|interval| interval.middle() < time);
    &intervals[before(window.start)..before(window.end).max(before(window.start))]
}

fn span_of(interval: &Interval) -> Span {
    Span { start: interval.start, end: interval.end }
}

impl Voice<'_> {
    fn has_phones_in(&self, window: Span) -> bool {
        !within(&self.phones, window).is_empty()
    }

    /// The smallest labels that a cut must not divide.
    fn pieces(&self) -> &[Interval] {
        if self.words.is_empty() { &self.phones } else { &self.words }
    }

    fn extent(&self) -> Span {
        let all = || self.phones.iter().chain(&self.words);
        let (start, end) =
            (all().map(|it| it.start).fold(f64::MAX, f64::min), all().map(|it| it.end).fold(0.0, f64::max));
        Span { start: (start - MARGIN).max(0.0), end: end + MARGIN }
    }

    /// For each utterance, the window that its labels lie in, and its part of the recording unless that is all.
    fn parts(&self, found: &mut Found) -> Vec<(Span, Option<Span>)> {
        if !self.sentences.is_empty() {
            let covered: usize = self.sentences.iter().map(|it| within(self.pieces(), span_of(it)).len()).sum();
            if covered < self.pieces().len() {
                let cause = format!("{} labels lie outside every sentence", self.pieces().len() - covered);
                found.faults.push(Fault::new(cause).in_file(self.file).fix("widen the sentences' intervals"));
            }
            return self.sentences.iter().map(span_of).map(|span| (span, Some(span))).collect();
        }
        let pieces = self.pieces();
        if self.end <= WHOLE_UP_TO || pieces.is_empty() {
            return vec![(ALL_TIME, None)];
        }
        let (mut parts, mut from, mut first) = (Vec::new(), 0.0, 0);
        for (index, piece) in pieces.iter().enumerate() {
            let next = pieces.get(index + 1).map_or(f64::INFINITY, |next| next.start.max(piece.end));
            let length = piece.end - pieces[first].start;
            if PAUSES.iter().any(|&(pause, least)| next - piece.end >= pause && length >= least) || next.is_infinite() {
                let window = Span { start: from, end: piece.end.midpoint(next) };
                let (opening, closing) = (within(&self.phones, window).first(), within(&self.phones, window).last());
                let start = opening.map_or(f64::MAX, |it| it.start).min(pieces[first].start);
                let end = closing.map_or(0.0, |it| it.end).max(piece.end);
                let span =
                    Span { start: (start - MARGIN).max(from).min(start), end: (end + MARGIN).min(window.end).max(end) };
                parts.push((window, Some(span)));
                (from, first) = (window.end, index + 1);
            }
        }
        parts
    }
}
