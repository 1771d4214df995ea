//! What a project's rows still tell of an utterance whose sound is not at hand.

use itertools::Itertools;

use crate::Result;
use crate::acoustics::scores::{ScoredPhone, UtteranceScores};
use crate::acoustics::tones::HeardTone;
use crate::acoustics::verification::Rejection;
use crate::phonology::Pack;
use crate::segments::schema::{Column, Score, Status};
use crate::segments::{Rows, Segments};

/// The phones with their times, the tones and the rejection. `segments` are the rows of one utterance.
pub fn recall(pack: &Pack, segments: &Segments) -> Result<UtteranceScores> {
    let (rows, units) = (Rows::new(segments, pack)?, segments.u32(Column::Unit)?);
    let (starts, ends) = (segments.f32(Column::Start)?, segments.f32(Column::End)?);
    let status = rows.status.first().copied().unwrap_or(Status::Unscored);
    // Imported scores may have no times at all, which does not make their words skipped.
    let untimed = (status == Status::Accepted && starts.iter().all(|it| it.is_none())).then_some((0.0, 0.0));
    let phone = |(row, &phone)| ScoredPhone {
        times: starts.get(row).zip(ends.get(row)).or(untimed),
        ..ScoredPhone::unplaced(units.get(row).unwrap_or(0) as usize, phone)
    };
    let phones = rows.phone.iter().enumerate().map(phone).collect_vec();

    let columns: Option<Vec<_>> = pack.tones.iter().map(|tone| segments.find_score(Score::Tone(tone.number))).collect();
    let mut tones = Vec::new();
    for (row, phone) in phones.iter().enumerate().unique_by(|(_, phone)| phone.unit) {
        let Some(columns) = &columns else { break };
        tones.resize(phone.unit, None);
        tones.push(heard_tone(pack, columns.iter().map(|column| column[row]).collect()));
    }

    let cause =
        segments.text(Column::Rejection)?.iter().next().flatten().unwrap_or("the recording has not been scored");
    let rejection = match status {
        Status::Accepted => None,
        Status::Partial => {
            Some(Rejection::Partial { spoken: phones.iter().filter(|it| it.times.is_some()).count(), of: phones.len() })
        }
        Status::Rejected => [Rejection::Silence, Rejection::Noise]
            .into_iter()
            .find(|it| it.to_string() == cause)
            .or(Some(Rejection::OtherSentence)),
        Status::Unscored => Some(Rejection::Unreadable(cause.to_owned())),
    };
    Ok(UtteranceScores { phones, tones, rejection, ..UtteranceScores::default() })
}

fn heard_tone(pack: &Pack, log_posteriors: Vec<f32>) -> Option<HeardTone> {
    let best = log_posteriors.iter().position_max_by(|a, b| a.total_cmp(b))?;
    let is_said = log_posteriors.iter().all(|it| !it.is_nan());
    is_said.then(|| HeardTone { likeliest: pack.tones[best].number, log_posteriors, movement: None, is_flat: false })
}
