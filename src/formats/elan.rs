//! ELAN's annotation files. Annotations that refer to others, or have no times of their own, share their parent's.

use std::collections::HashMap;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::tiers::{Interval, Tier};
use crate::error::Fault;
use crate::limits::MAX_ELAN_REFERENCE_DEPTH;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Document {
    /// The paths of the linked recordings, relative ones first.
    pub media: Vec<String>,
    pub tiers: Vec<Tier>,
}

pub fn is_elan(text: &str) -> bool {
    text.trim_start().starts_with('<') && text.contains("<ANNOTATION_DOCUMENT")
}

enum Anchor {
    Slots(String, String),
    Parent(String),
}

struct Annotation {
    id: String,
    tier: usize,
    anchor: Anchor,
    text: String,
    line: usize,
}

#[derive(Default)]
struct Parser {
    document: Document,
    /// In seconds.
    slots: HashMap<String, Option<f64>>,
    annotations: Vec<Annotation>,
    /// Where the annotations' zero lies in the recording, in seconds.
    origin: f64,
}

pub fn parse(text: &str) -> Result<Document, Fault> {
    let (mut reader, mut parser) = (Reader::from_str(text), Parser::default());
    let (mut line, mut counted, mut is_closed) = (1, 0, false);
    loop {
        let event = reader.read_event();
        let position = (reader.buffer_position() as usize).clamp(counted, text.len());
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..position]).count();
        counted = position;
        let malformed = |cause: &dyn std::fmt::Display| {
            Fault::new(format!("not a valid ELAN file ({cause})")).at_line(line).fix("save it again from ELAN")
        };
        match event.map_err(|cause| malformed(&cause))? {
            Event::Start(tag) if tag.name().as_ref() == "ANNOTATION_VALUE" => {
                let raw = reader.read_text(tag.name()).map_err(|cause| malformed(&cause))?.xml10_content();
                let value = match raw.strip_prefix("<![CDATA[").and_then(|raw| raw.strip_suffix("]]>")) {
                    Some(literal) => literal.into(),
                    None => escape::unescape(&raw).map_err(|cause| malformed(&cause))?,
                };
                parser.annotations.last_mut().ok_or_else(|| malformed(&"a value has no annotation"))?.text =
                    value.into_owned();
            }
            Event::Start(tag) | Event::Empty(tag) => parser.add(&tag, line).map_err(|cause| malformed(&cause))?,
            Event::End(tag) => is_closed = tag.name().as_ref() == "ANNOTATION_DOCUMENT",
            Event::Eof if is_closed => return parser.resolve(),
            Event::Eof => return Err(malformed(&"it ends too soon")),
            _ => {}
        }
    }
}

/// A file URL as a path, with its percent escapes undone.
fn path_of(url: &str) -> String {
    let mut pieces = url.trim_start_matches("file://").trim_start_matches("file:").split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.split_at_checked(2).and_then(|(code, rest)| Some((u8::from_str_radix(code, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].iter().chain(rest.as_bytes())),
            None => bytes.extend(b"%".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Parser {
    fn add(&mut self, tag: &BytesStart, line: usize) -> Result<(), String> {
        let optional = |name: &str| {
            let value = tag.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Implicit1_0).ok()?;
            Some(value.into_owned()).filter(|value| !value.is_empty())
        };
        let required = |name: &str| optional(name).ok_or_else(|| format!("{name} is missing"));
        let seconds = |name: &str| {
            let parse = |text: String| text.parse::<i64>().map_err(|_| format!("\"{text}\" is not a time"));
            optional(name).map(|text| parse(text).map(|milliseconds| milliseconds as f64 / 1000.0)).transpose()
        };
        let anchor = match tag.name().as_ref() {
            "ALIGNABLE_ANNOTATION" => Anchor::Slots(required("TIME_SLOT_REF1")?, required("TIME_SLOT_REF2")?),
            "REF_ANNOTATION" => Anchor::Parent(required("ANNOTATION_REF")?),
            "TIME_SLOT" => {
                self.slots.insert(required("TIME_SLOT_ID")?, seconds("TIME_VALUE")?);
                return Ok(());
            }
            "TIER" => {
                let name = optional("TIER_ID").unwrap_or_default();
                self.document.tiers.push(Tier { name, speaker: optional("PARTICIPANT"), ..Tier::default() });
                return Ok(());
            }
            "MEDIA_DESCRIPTOR" => {
                if self.document.media.is_empty() || optional("MIME_TYPE").is_some_and(|it| it.starts_with("audio")) {
                    self.origin = seconds("TIME_ORIGIN")?.unwrap_or(0.0);
                    let urls = ["RELATIVE_MEDIA_URL", "MEDIA_URL"].into_iter().filter_map(optional);
                    self.document.media = urls.map(|url| path_of(&url)).collect();
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let tier = self.document.tiers.len().checked_sub(1).ok_or("an annotation has no tier")?;
        self.annotations.push(Annotation { id: required("ANNOTATION_ID")?, tier, anchor, text: String::new(), line });
        Ok(())
    }

    /// Spreads slots without a time evenly between their neighbours in each tier.
    fn fill_slots(&mut self) {
        let mut waiting: Vec<&str> = Vec::new();
        let mut last = None;
        for annotation in &self.annotations {
            let Anchor::Slots(start, end) = &annotation.anchor else { continue };
            if let Some(&Some(time)) = self.slots.get(start) {
                (last, waiting) = (Some(time), Vec::new());
            }
            match (self.slots.get(end).copied(), last) {
                (Some(None), _) => waiting.push(end),
                (Some(Some(to)), Some(from)) => {
                    let step = (to - from) / (waiting.len() + 1) as f64;
                    for (slot, steps) in waiting.drain(..).zip(1..) {
                        self.slots.insert(slot.to_owned(), Some(from + step * f64::from(steps)));
                    }
                }
                _ => {}
            }
        }
    }

    fn resolve(mut self) -> Result<Document, Fault> {
        self.fill_slots();
        let by_id: HashMap<&str, usize> =
            self.annotations.iter().zip(0..).map(|(it, index)| (&*it.id, index)).collect();
        // An annotation's place among those of its tier that divide the same parent, and how many those are.
        let mut siblings: HashMap<(usize, &str), usize> = HashMap::new();
        let mut places = Vec::new();
        for annotation in &self.annotations {
            let parent = if let Anchor::Parent(parent) = &annotation.anchor { parent } else { &annotation.id };
            let count = siblings.entry((annotation.tier, parent)).or_default();
            places.push(*count);
            *count += 1;
        }
        let times = |mut index: usize| {
            // The annotation's part of the one reached so far.
            let (mut from, mut to) = (0.0, 1.0);
            for _ in 0..MAX_ELAN_REFERENCE_DEPTH {
                let annotation = &self.annotations[index];
                match &annotation.anchor {
                    Anchor::Slots(start, end) => {
                        let (start, end) = ((*self.slots.get(start)?)?, (*self.slots.get(end)?)?);
                        let at = |part: f64| self.origin + start * (1.0 - part) + end * part;
                        return Some((at(from), at(to)));
                    }
                    Anchor::Parent(parent) => {
                        let (place, count) = (places[index] as f64, siblings[&(annotation.tier, &**parent)] as f64);
                        (from, to, index) = ((place + from) / count, (place + to) / count, *by_id.get(&**parent)?);
                    }
                }
            }
            None
        };
        let mut document = self.document.clone();
        for (index, Annotation { id, tier, text, line, .. }) in self.annotations.iter().enumerate() {
            let untimed =
                || Fault::new(format!("the annotation {id} has no times")).at_line(*line).fix("align it in ELAN");
            let (start, end) = times(index).ok_or_else(untimed)?;
            document.tiers[*tier].intervals.push(Interval { start, end, text: text.clone(), line: *line });
        }
        Ok(document)
    }
}
