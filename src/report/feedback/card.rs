//! A finding as a card: what went wrong, what to change, and a picture of it.

use itertools::Itertools;
use minijinja::{Value, context};

use super::mouth::{caption, mouth, tongue_moves};
use super::{Take, clip, pitch, text};
use crate::assessment::{Finding, Mouths, Slip, SyllablePitch, Target};
use crate::phonology::{Pack, Phase};

/// `views` show its slips. The first is seen until a word is chosen.
pub fn card(finding: &Finding, views: Vec<Value>) -> Value {
    context! {
        label => finding.target.label(),
        example => finding.target.example(),
        habit => finding.habit(),
        account => text(&finding.account),
        views,
    }
}

/// A view for each different picture, with the units that it is for.
pub fn views(take: &Take, finding: &Finding) -> Vec<Value> {
    let mut groups: Vec<Vec<&Slip>> = Vec::new();
    for slip in &finding.slips {
        let is_alike = |it: &Slip| (&it.heard, it.mouths, &it.movement) == (&slip.heard, slip.mouths, &slip.movement);
        match groups.iter_mut().find(|group| !is_tone(&finding.target) && is_alike(group[0])) {
            Some(group) => group.push(slip),
            None => groups.push(vec![slip]),
        }
    }
    let with_units = |group: &Vec<&Slip>| {
        let units = group.iter().map(|slip| slip.unit).join(" ");
        context! { units, shown => view(take, &finding.target, group[0]) }
    };
    groups.iter().map(with_units).collect()
}

fn is_tone(target: &Target) -> bool {
    matches!(target, Target::Tone(_) | Target::Pitch)
}

/// One slip in the learner's own recording.
pub fn view(take: &Take, target: &Target, slip: &Slip) -> Value {
    let unit = &take.assessment.units[slip.unit];
    let syllable = take.melody[slip.unit].as_ref().filter(|_| is_tone(target));
    let retuned = syllable.zip(take.sound).and_then(|(it, sound)| it.retuned(sound, unit.start, unit.end));
    context! {
        movement => slip.movement.as_deref(),
        word => slip.word.plain(),
        span => take.span(slip.unit),
        mouths => slip.mouths.map(|it| mouths(&it, target, slip, "You said")),
        tone => syllable.map(|it| tone(it, None, target, (!it.said.is_empty()).then(|| "your pitch".into()))),
        retuned => retuned.and_then(|samples| clip::embedded(&samples, take.gain)),
    }
}

/// A slip that many learners make, with nobody's own sound or pitch.
pub fn general_view(pack: &Pack, target: &Target, slip: &Slip) -> Value {
    let shape = |target: &Target| if let Target::Tone(tone) = *target { pack.tone(tone) } else { None };
    let heard = slip.heard.as_ref().and_then(shape).map(|it| it.contour.as_slice());
    let said = slip.heard.as_ref().map(|it| format!("heard as {}", it.label()));
    context! {
        // The advice on a learner's tone begins with what their own pitch did.
        movement => shape(target).map(|it| it.advice.as_str()).or(slip.movement.as_deref()),
        mouths => slip.mouths.map(|it| mouths(&it, target, slip, "They say")),
        tone => shape(target).map(|it| tone(&SyllablePitch::of_contour(&it.contour), heard, target, said)),
    }
}

/// `said` names the thin line, where there is one.
fn tone(syllable: &SyllablePitch, instead: Option<&[u8]>, target: &Target, said: Option<String>) -> Value {
    let wanted = if *target == Target::Pitch { "the tone".into() } else { target.label() };
    context! { svg => Value::from_safe_string(pitch::large(syllable, instead)), wanted, said }
}

fn mouths(&Mouths { said, wanted, phase }: &Mouths, target: &Target, slip: &Slip, speaker: &str) -> Value {
    let panel = |posture, other, is_wanted| {
        context! { svg => Value::from_safe_string(mouth(posture, other, is_wanted)), caption => caption(posture, other) }
    };
    context! {
        said => said.as_ref().map(|said| panel(said, Some(&wanted), false)),
        wanted => panel(&wanted, said.as_ref(), true),
        speaker,
        heard => slip.heard.as_ref().map(Target::label),
        target => target.label(),
        moves => said.is_some_and(|said| tongue_moves(&said, &wanted)),
        moment => match phase {
            Phase::Start => Some("At the start of the sound."),
            Phase::Middle => None,
            Phase::End => Some("At the end of the sound."),
        },
    }
}
