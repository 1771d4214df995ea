//! What the server answers, apart from how it is asked.

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Serialize;
use serde_json::json;

use super::Keeper;
use super::line::Line;
use super::refusal::Refusal;
use crate::acoustics::verification::Rejection;
use crate::assessment::{self, Assessment, Assessor, Audio, JsonLine, Standing};
use crate::audio::Span;
use crate::audio::sound::{self, RATE, Sound};
use crate::corpus::Lesson;
use crate::error::Fault;
use crate::limits::{MAX_TAKE_SECONDS, MAX_UPLOAD_BYTES};
use crate::phonology::{Lexicon, Pack, Script, Vocabulary};
use crate::{Error, Result, report};

pub struct Practice {
    assessor: Assessor,
    lexicon: Lexicon,
    vocabulary: Vocabulary,
    lesson: Lesson,
    keeper: Option<Keeper>,
}

/// A recording with what it is meant to be.
pub struct Take<'a> {
    pub sound: Sound,
    pub prompt: &'a str,
    pub learner: &'a str,
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

/// `None` for a recording that lasts longer than `seconds`. The rest of it is never decoded.
pub fn decode(bytes: &Arc<[u8]>, seconds: f64) -> Result<Option<Sound>, Fault> {
    if bytes.is_empty() {
        return Err(Fault::new("the request has no sound file").fix("send it as the body, as curl --data-binary does"));
    }
    let start = sound::decode(bytes.clone(), Some(Span { start: 0.0, end: seconds + 1.0 }));
    // Without the span it fails at the same place, in words that do not speak of times.
    let sound = start.or_else(|_| sound::decode(bytes.clone(), None))?;
    Ok((sound.seconds() <= seconds).then_some(sound))
}

impl Practice {
    /// It assesses one sound, so that the first learner does not wait for what is loaded on first use.
    pub fn new(assessor: Assessor, lexicon: Lexicon, lesson: Lesson, keeper: Option<Keeper>) -> Self {
        let vocabulary = Vocabulary::new(assessor.pack(), &lexicon);
        let first = vocabulary.starters.first().or(lesson.lines.first().map(|line| &line.prompt.text));
        let swelling_buzz: Vec<f32> = (0..RATE).map(|at| (at % 100 * at) as f32 / (200 * RATE) as f32).collect();
        // A pack of the user's own may be unable to read that line, and then only the warming is lost.
        first.inspect(|prompt| drop(assessor.assess(&Audio::new(&swelling_buzz, RATE), prompt)));
        Self { assessor, lexicon, vocabulary, lesson, keeper }
    }

    fn pack(&self) -> &Pack {
        self.assessor.pack()
    }

    fn read(&self, text: &str) -> Result<Line, Fault> {
        Ok(Line::new(self.pack(), &self.pack().read_prompt(text, &self.lexicon)?))
    }

    pub fn line(&self, text: &str) -> Result<String> {
        to_json(&self.read(text)?)
    }

    pub fn lesson(&self) -> String {
        let mut lines = Vec::new();
        for (index, own) in self.lesson.lines.iter().enumerate() {
            let mut line = Line::new(self.pack(), &own.prompt);
            line.model = own.model.as_ref().map(|_| format!("model/{index}"));
            lines.push(line);
        }
        if lines.is_empty() {
            lines.extend(self.vocabulary.starters.iter().filter_map(|text| self.read(text).ok()));
        }
        let tag = match self.pack().script {
            Script::Pinyin => "zh",
            Script::English => "en",
            Script::Words => "",
        };
        let lesson = json!({
            "title": self.lesson.title,
            "language": self.pack().name,
            "tag": tag,
            "lines": lines,
            "keeps": self.keeper.is_some(),
            "maxSeconds": MAX_TAKE_SECONDS,
            "maxBytes": MAX_UPLOAD_BYTES,
        });
        lesson.to_string()
    }

    /// It is decoded and written anew, so nothing but sound ever leaves the lesson's folder.
    pub fn model(&self, line: usize) -> Result<Vec<u8>, Refusal> {
        let sound = self.lesson.model(line).and_then(Result::ok);
        let missing =
            || Refusal::new(StatusCode::NOT_FOUND, "the lesson has no recording of this line that can be played");
        Ok(sound::wav(&sound.ok_or_else(missing)?.samples))
    }

    fn judge(&self, take: &Take) -> Result<Assessment> {
        self.assessor.assess(&take.sound.clone().into(), take.prompt)
    }

    fn keep(&self, take: &Take) -> Result<()> {
        self.keeper.iter().try_for_each(|keeper| keeper.keep(take.learner, take.prompt, &take.sound))
    }

    /// The line of `assess --json`.
    pub fn assess(&self, take: &Take) -> Result<String> {
        let assessment = self.judge(take)?;
        self.keep(take).and_then(|()| JsonLine::new(&assessment).text())
    }

    /// All that the page shows of a take. One that could not be saved still gets its feedback.
    pub fn practise(&self, take: &Take) -> Result<String> {
        let assessment = self.judge(take)?;
        let mut drills = Vec::new();
        for drill in assessment::drills(self.pack(), &self.vocabulary, &assessment) {
            drills.extend(self.read(&drill.prompt).map(|mut line| {
                line.title = Some(drill.title);
                line
            }));
        }
        to_json(&json!({
            "feedback": report::feedback(self.pack(), &assessment, Some(&take.sound))?,
            "rejection": assessment.reason.as_ref().map(ToString::to_string),
            "isSilent": assessment.reason == Some(Rejection::Silence),
            "standing": Standing::of(&assessment),
            "drills": drills,
            "isLost": self.keep(take).is_err(),
        }))
    }
}
