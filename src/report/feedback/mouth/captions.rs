//! What a picture of the mouth shows, in words. They make it readable without colour, and without sight.

use super::Lips;
use crate::phonology::{Manner, Place, Posture};

/// Heights and degrees of backness that are nearer than this look the same.
const MIN_DIFFERENCE: f32 = 0.1;

/// What sets `posture` apart from `other`, or else all of it.
pub fn caption(posture: &Posture, other: Option<&Posture>) -> String {
    let others = other.map(|other| features(other, Some(posture))).unwrap_or_default();
    let own = features(posture, other).into_iter().zip(others).filter(|(own, other)| own != other);
    own.filter_map(|(own, _)| own).collect::<Vec<_>>().join(", ")
}

fn features(posture: &Posture, other: Option<&Posture>) -> [Option<&'static str>; 7] {
    let body = |of: fn(&Posture) -> Option<f32>, plain: [&'static str; 3], compared: [&'static str; 2]| {
        let own = of(posture).filter(|_| posture.place.is_none())?;
        match other.filter(|it| it.place.is_none()).and_then(of) {
            Some(other) => ((own - other).abs() > MIN_DIFFERENCE).then(|| compared[usize::from(own > other)]),
            None => Some(plain[(2.0 * own).round() as usize]),
        }
    };
    let either = |value: Option<bool>, yes, no| value.map(|it| if it { yes } else { no });
    let lips = match Lips::of(posture) {
        Lips::Round => Some("lips round"),
        Lips::Relaxed => other.map(|_| "lips relaxed"),
        Lips::Closed => Some("lips together"),
        Lips::OnTeeth => Some("teeth on the lip"),
    };
    let has_puff = posture.puff.or(other.and_then(|it| it.puff).filter(|&it| it).map(|_| false));
    [
        posture.place.and_then(place),
        body(|it| it.height, ["tongue low", "tongue half high", "tongue high"], ["tongue lower", "tongue higher"]),
        body(|it| it.backness, ["forward", "central", "back"], ["tongue further forward", "tongue further back"]),
        lips,
        posture.manner.map(manner),
        either(has_puff, "puff of air", "no puff"),
        either(posture.voice.filter(|_| other.is_some()), "voice on", "voice off"),
    ]
}

fn place(place: Place) -> Option<&'static str> {
    Some(match place {
        Place::Lips | Place::LipOnTeeth => return None,
        Place::Teeth => "tip between the teeth",
        Place::Ridge => "tip just behind the upper teeth",
        Place::BehindRidge => "tongue behind the ridge",
        Place::Curled => "tip curled back",
        Place::Palate => "tip down, middle raised",
        Place::Velum => "tip down, back raised",
        Place::Throat => "tongue at rest",
    })
}

fn manner(manner: Manner) -> &'static str {
    match manner {
        Manner::Stop => "air blocked",
        Manner::Affricate => "a block, then a hiss",
        Manner::Fricative => "air rubs through",
        Manner::Nasal => "air through the nose",
        Manner::Lateral => "air past the sides",
        Manner::Approximant => "air flows freely",
    }
}
