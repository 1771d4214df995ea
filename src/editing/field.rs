//! What can be shown, filtered and sorted by.

use super::ProjectView;
use super::verdicts::label_of;
use crate::corpus::Label;
use crate::detectors::DecisionRule;
use crate::segments::schema::{Pooling, Score};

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
    /// Of the rule or the detector that suggests, as is the score.
    Verdict(String),
    Score(String),
    DetectorScore(String),
    Attribute(String),
    /// Milliseconds.
    Duration,
    Note,
    Edited,
    Sound,
}

/// A field's value by row: empty or `None` where it has none.
pub enum Values<'a> {
    Text(Box<dyn Fn(usize) -> &'a str + 'a>),
    Number(Box<dyn Fn(usize) -> Option<f32> + 'a>),
}

impl Field {
    /// The fields that the view has. `suggesting` names the verdicts that give the verdict and the score.
    pub fn all(view: &ProjectView, suggesting: Option<&str>) -> Vec<Self> {
        use Field::*;
        let mut fields = Vec::new();
        if let Some(name) = suggesting {
            fields.extend([Score(name.to_owned()), Verdict(name.to_owned())]);
        }
        fields.extend([Phone, Label, Speaker, Split, Utterance, Word, Position, Heard, Grade, Marks, Duration]);
        if view.table.has_tones() {
            fields.extend([Tone, HeardTone, ToneVerdict]);
        }
        fields.extend([Note, Edited, Sound]);
        let detectors = view.all_verdicts().iter().filter(|verdicts| verdicts.name != DecisionRule::NAME);
        fields.extend(detectors.map(|detector| DetectorScore(detector.name.clone())));
        fields.extend(view.pack().attributes.iter().map(|attribute| Attribute(attribute.name.clone())));
        fields
    }

    /// The fields that give no answer away to `annotator`.
    pub fn blind(view: &ProjectView, annotator: &str) -> Vec<Self> {
        use Field::*;
        let allowed = |field| match field {
            Label => Some(LabelBy(annotator.to_owned())),
            Heard | HeardTone | Grade | Marks | Note => None,
            Verdict(_) | ToneVerdict | Score(_) | DetectorScore(_) | Attribute(_) => None,
            field => Some(field),
        };
        Self::all(view, None).into_iter().filter_map(allowed).collect()
    }

    pub fn is_whole_number(&self) -> bool {
        matches!(self, Self::Tone | Self::HeardTone | Self::Position | Self::Duration)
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
            Self::Score(_) => "score",
            Self::DetectorScore(name) | Self::Attribute(name) => name,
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
            Values::Number(Box::new(value))
        }
        let (table, rows) = (&*view.table, &view.table.rows);
        let word = |label: Option<Label>| label.map_or("", Label::name);
        let known = |value: f32| Some(value).filter(|value| !value.is_nan());
        let yes = |is: bool| if is { "yes" } else { "no" };
        match self {
            Self::Utterance => text(|row| table.name(row)),
            Self::Speaker => text(|row| table.speaker(row)),
            Self::Split => text(|row| rows.split[row].name()),
            Self::Word => text(|row| table.word(row)),
            Self::Position => number(|row| Some(table.position(row) as f32)),
            Self::Phone => text(|row| view.phone_name(row)),
            Self::Tone => number(|row| table.tone(row).map(f32::from)),
            Self::HeardTone => number(|row| table.heard_tone(row).map(f32::from)),
            Self::ToneVerdict => {
                let judge = view.tone_judge();
                text(move |row| word(judge(row).map(|it| label_of(it.is_wrong))))
            }
            Self::Label => text(move |row| word(rows.label[row])),
            Self::LabelBy(by) => text(move |row| word(table.label_by(row, by))),
            Self::Heard => text(|row| rows.heard[row].map_or("", |phone| &view.pack().phone(phone).name)),
            Self::Grade => number(move |row| known(rows.grade[row])),
            Self::Marks => text(|row| table.marks(row).unwrap_or_default()),
            Self::Verdict(detector) => {
                let verdicts = view.verdicts(detector);
                text(move |row| word(verdicts.and_then(|verdicts| verdicts.verdict(row))))
            }
            Self::DetectorScore(detector) => {
                let verdicts = view.verdicts(detector);
                number(move |row| Some(verdicts?.measured(row)?.score))
            }
            Self::Score(detector) => {
                let verdicts = view.verdicts(detector);
                number(move |row| verdicts?.score(row))
            }
            Self::Attribute(name) => {
                let pooling = view.detectors.as_ref().map_or(Pooling::Mean, |detectors| detectors.trained.pooling);
                let column = view.scores.as_ref().and_then(|scores| scores.find_score(Score::Attribute(pooling, name)));
                number(move |row| known(column?[row]))
            }
            Self::Duration => number(|row| table.span(row).map(|span| (1e3 * (span.end - span.start)).round() as f32)),
            Self::Note => text(|row| table.note(row)),
            Self::Edited => text(move |row| yes(table.edit_state(row).is_edited)),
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
