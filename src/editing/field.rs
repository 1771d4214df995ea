//! What can be shown, filtered and sorted by.

use super::ProjectView;
use crate::corpus::Label;
use crate::segments::schema::Pooling;
use crate::segments::schema::Score;

#[derive(Debug, Clone, PartialEq)]
pub enum Field {
    Utterance,
    Speaker,
    Split,
    Word,
    Position,
    Phone,
    Tone,
    /// The tone that an annotator heard.
    HeardTone,
    ToneVerdict,
    Label,
    /// The label that this person gave, for blind work.
    LabelBy(String),
    Heard,
    Grade,
    Marks,
    Verdict(String),
    Score(String),
    Attribute(String),
    /// Milliseconds.
    Duration,
    Note,
    Edited,
    Sound,
}

/// A field's value by row: empty or NaN where it has none.
pub enum Values<'a> {
    Text(Box<dyn Fn(usize) -> &'a str + 'a>),
    Number(Box<dyn Fn(usize) -> f32 + 'a>),
}

impl Field {
    /// The fields that the view has, with `detector` giving the verdict and the score.
    pub fn all(view: &ProjectView, detector: Option<&str>) -> Vec<Self> {
        use Field::*;
        let judged = detector.into_iter().flat_map(|name| [Score(name.to_owned()), Verdict(name.to_owned())]);
        let described = [Phone, Label, Speaker, Split, Utterance, Word, Position, Heard, Grade, Marks, Duration];
        let tones = [Tone, HeardTone, ToneVerdict].into_iter().filter(|_| view.table.has_tones());
        let scores = view.all_verdicts().iter().filter(|it| Some(it.name.as_str()) != detector);
        let attributes = view.pack().attributes.iter().map(|attribute| Attribute(attribute.name.clone()));
        (judged.chain(described).chain(tones).chain([Note, Edited, Sound]))
            .chain(scores.map(|verdicts| Score(verdicts.name.clone())))
            .chain(attributes)
            .collect()
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Utterance => "utterance",
            Self::Speaker => "speaker",
            Self::Split => "split",
            Self::Word => "word",
            Self::Position => "position",
            Self::Phone => "phone",
            Self::Tone => "tone",
            Self::HeardTone => "heard-tone",
            Self::ToneVerdict => "tone-verdict",
            Self::Label | Self::LabelBy(_) => "label",
            Self::Heard => "heard",
            Self::Grade => "grade",
            Self::Marks => "marks",
            Self::Verdict(_) => "verdict",
            Self::Score(name) | Self::Attribute(name) => name,
            Self::Duration => "ms",
            Self::Note => "note",
            Self::Edited => "edited",
            Self::Sound => "sound",
        }
    }

    pub fn values<'a>(&'a self, view: &'a ProjectView) -> Values<'a> {
        fn text<'a>(value: impl Fn(usize) -> &'a str + 'a) -> Values<'a> {
            Values::Text(Box::new(value))
        }
        fn number<'a>(value: impl Fn(usize) -> Option<f32> + 'a) -> Values<'a> {
            Values::Number(Box::new(move |row| value(row).unwrap_or(f32::NAN)))
        }
        let (table, rows) = (&*view.table, &view.table.rows);
        let word = |label: Option<Label>| label.map_or("", Label::name);
        let yes = |is: bool| if is { "yes" } else { "no" };
        match self {
            Self::Utterance => text(|row| table.utterance(row)),
            Self::Speaker => text(|row| table.speaker(row)),
            Self::Split => text(|row| rows.split[row].name()),
            Self::Word => text(|row| table.word(row)),
            Self::Position => number(|row| Some(table.position(row) as f32)),
            Self::Phone => text(|row| view.phone_name(row)),
            Self::Tone => number(|row| table.tone(row).map(f32::from)),
            Self::HeardTone => number(|row| table.heard_tone(row).map(f32::from)),
            Self::ToneVerdict => {
                let judge = view.tone_judge();
                text(move |row| word(judge(row).map(|it| if it.is_wrong { Label::Incorrect } else { Label::Correct })))
            }
            Self::Label => text(move |row| word(rows.label[row])),
            Self::LabelBy(by) => text(move |row| word(table.label_by(row, by))),
            Self::Heard => text(|row| rows.heard[row].map_or("", |phone| &view.pack().phone(phone).name)),
            Self::Grade => number(|row| Some(rows.grade[row])),
            Self::Marks => text(|row| table.marks(row).unwrap_or_default()),
            Self::Verdict(detector) => {
                let verdicts = view.verdicts(detector);
                text(move |row| word(verdicts.and_then(|verdicts| verdicts.verdict(row))))
            }
            Self::Score(detector) => {
                let verdicts = view.verdicts(detector);
                number(move |row| Some(verdicts?.scores[row]))
            }
            Self::Attribute(name) => {
                let pooling = view.detectors.as_ref().map_or(Pooling::Mean, |detectors| detectors.trained.pooling);
                let column = view.scores.as_ref().and_then(|scores| scores.find_score(Score::Attribute(pooling, name)));
                number(move |row| Some(column?[row]))
            }
            Self::Duration => number(|row| table.span(row).map(|span| (1e3 * (span.end - span.start)).round() as f32)),
            Self::Note => text(|row| table.note(row)),
            Self::Edited => text(move |row| yes(table.phone_edits(row).is_some())),
            Self::Sound => text(move |row| yes(view.recording(row).is_some())),
        }
    }

    /// The only values that the field takes, if they are few.
    pub(super) fn choices<'a>(&self, view: &'a ProjectView) -> Option<Vec<&'a str>> {
        Some(match self {
            Self::Phone | Self::Heard => view.pack().phones.iter().map(|phone| phone.name.as_str()).collect(),
            Self::Split => vec!["train", "test"],
            Self::Label | Self::LabelBy(_) => vec!["correct", "incorrect", "unsure"],
            Self::Verdict(_) | Self::ToneVerdict => vec!["correct", "incorrect"],
            Self::Edited | Self::Sound => vec!["yes", "no"],
            _ => return None,
        })
    }
}
