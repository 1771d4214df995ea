//! A side view of the mouth in a posture.

mod anatomy;
mod captions;

use itertools::Itertools;

use self::anatomy::*;
pub use self::captions::caption;
use super::svg::{Point, arrow, between, coordinates, curve, distance};
use crate::phonology::{Manner, Place, Posture};

/// A part of the tongue that moves less far gets no arrow.
const MIN_MOVE: f32 = 11.0;

/// A tongue that may lie between those of the anatomy.
#[derive(Clone, Copy)]
struct Shape {
    points: [Point; 10],
    jaw: f32,
}

impl From<Tongue> for Shape {
    fn from(Tongue(outline, jaw): Tongue) -> Self {
        Self { points: outline.map(|point| point.map(f32::from)), jaw: jaw.into() }
    }
}

impl Shape {
    fn towards(self, other: Self, share: f32) -> Self {
        let points = std::array::from_fn(|at| between(self.points[at], other.points[at], share));
        Self { points, jaw: self.jaw + share * (other.jaw - self.jaw) }
    }

    fn of_vowel(height: f32, backness: f32) -> Self {
        let row = |front: Tongue, back: Tongue| Self::from(front).towards(back.into(), backness);
        row(LOW_FRONT, LOW_BACK).towards(row(HIGH_FRONT, HIGH_BACK), height)
    }

    fn of(posture: &Posture) -> Self {
        let body = Self::of_vowel(posture.height.unwrap_or(0.5), posture.backness.unwrap_or(0.5));
        let touching = match posture.place {
            None | Some(Place::Throat) => return body,
            Some(Place::Lips | Place::LipOnTeeth) => return Self { jaw: 4.0, ..body },
            // The tip stays between the teeth however the air passes.
            Some(Place::Teeth) => return AT_TEETH.into(),
            Some(Place::Ridge) => AT_RIDGE,
            Some(Place::BehindRidge) => BEHIND_RIDGE,
            Some(Place::Curled) => CURLED,
            Some(Place::Palate) => AT_PALATE,
            Some(Place::Velum) => AT_VELUM,
        };
        let opening = match posture.manner {
            Some(Manner::Stop | Manner::Affricate | Manner::Nasal | Manner::Lateral) => 0.0,
            Some(Manner::Fricative) => 0.17,
            Some(Manner::Approximant) | None => 0.27,
        };
        Self::from(touching).towards(Self::of_vowel(0.5, 0.5), opening)
    }

    /// An outline that follows the jaw for a `share` of its way, which is down and a little back.
    fn carried(&self, outline: &[[i16; 2]], share: f32) -> Vec<Point> {
        let drop = share * self.jaw;
        outline.iter().map(|&[x, y]| [f32::from(x) + 0.3 * drop, f32::from(y) + drop]).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Lips {
    Relaxed,
    Round,
    Closed,
    OnTeeth,
}

impl Lips {
    fn of(posture: &Posture) -> Self {
        match (posture.place, posture.manner) {
            (Some(Place::LipOnTeeth), _) => Self::OnTeeth,
            (Some(Place::Lips), Some(Manner::Approximant | Manner::Fricative)) => Self::Round,
            (Some(Place::Lips), _) => Self::Closed,
            _ if posture.round == Some(true) => Self::Round,
            _ => Self::Relaxed,
        }
    }

    /// Seen from the front, which shows rounding better.
    fn inset(self) -> String {
        let (outline, opening) = match self {
            Self::Relaxed => ("M-22 0Q-8-13 0-9Q8-13 22 0Q0 22-22 0Z", "M-17 0Q0-6 17 0Q0 9-17 0Z"),
            Self::Round => ("M-12 0C-12-18 12-18 12 0S-12 18-12 0Z", "M-4 0C-4-6 4-6 4 0S-4 6-4 0Z"),
            Self::Closed => ("M-20 0Q-8-10 0-6Q8-10 20 0Q0 16-20 0Z", "M-20 0H20"),
            Self::OnTeeth => ("M-20 0Q-8-13 0-9Q8-13 20 0Q0 16-20 0Z", "M-12-3H12V4H-12ZM0-3V4M-6-3V4M6-3V4"),
        };
        format!(r#"<g transform="translate(16 244)">{}{}</g>"#, path("lips", outline), path("tooth", opening))
    }
}

fn path(class: &str, data: &str) -> String {
    format!(r#"<path class="fb-{class}" d="{data}"/>"#)
}

fn fixed(outlines: &[&[[i16; 2]]]) -> Vec<Point> {
    outlines.concat().iter().map(|point| point.map(f32::from)).collect()
}

/// The picture of `posture`. What sets it apart from `other` is marked; with `shows_move`, also the tongue's way from there.
pub fn mouth(posture: &Posture, other: Option<&Posture>, shows_move: bool) -> String {
    let (shape, lips) = (Shape::of(posture), Lips::of(posture));
    let mut svg = String::from(r#"<svg class="fb-mouth" viewBox="-16 34 240 234" aria-hidden="true">"#);
    svg += &head(&shape, lips, posture.manner == Some(Manner::Nasal));
    svg += &air(posture, other, &shape);
    if other.map_or(lips != Lips::Relaxed, |other| Lips::of(other) != lips) {
        svg += &lips.inset();
    }
    svg.extend(other.filter(|_| shows_move).map(|other| movement(&Shape::of(other), &shape)));
    svg + "</svg>"
}

/// Whether [`mouth`] shows a move of the tongue between these two.
pub fn tongue_moves(from: &Posture, to: &Posture) -> bool {
    Shape::of(from).is_far_from(&Shape::of(to))
}

impl Shape {
    fn is_far_from(&self, other: &Self) -> bool {
        self.points[2..9].iter().zip(&other.points[2..9]).any(|(&a, &b)| distance(a, b) > MIN_MOVE / 3.0)
    }
}

fn head(shape: &Shape, lips: Lips, is_nasal: bool) -> String {
    let lower_lip = match lips {
        Lips::Relaxed => shape.carried(&LOWER_LIP, 1.0),
        Lips::Round => shape.carried(&LOWER_LIP_ROUND, 0.5),
        Lips::Closed => fixed(&[&LOWER_LIP_CLOSED]),
        Lips::OnTeeth => fixed(&[&LOWER_LIP_ON_TEETH]),
    };
    let jaw =
        [shape.carried(&MOUTH_FLOOR, 1.0), lower_lip, shape.carried(&CHIN, 1.0), shape.carried(&NECK, 0.4)].concat();
    let upper_lip = if lips == Lips::Round { &UPPER_LIP_ROUND } else { &UPPER_LIP };
    let roof = fixed(&[upper_lip, &NASAL_FLOOR, if is_nasal { &VELUM_LOWERED } else { &VELUM_RAISED }, &PALATE]);
    let base = [fixed(&[&TONGUE_BASE[..1]]), shape.carried(&TONGUE_BASE[1..], 0.7)].concat();
    let closed = |points: &[Point]| format!("M{}Z", curve(&[points, &points[..1]].concat()));
    [
        path("flesh", &format!("M{}H240V10Z", curve(&fixed(&[&SKULL])))),
        path("flesh", &format!("M{}L{}Z", curve(&jaw), curve(&fixed(&[&LARYNX])))),
        path("tongue", &closed(&[&shape.points[..], &base].concat())),
        path("flesh", &closed(&roof)),
        path("tooth", &(closed(&fixed(&[&UPPER_TOOTH])) + &closed(&shape.carried(&LOWER_TOOTH, 1.0)))),
    ]
    .concat()
}

/// The breath and the voice.
fn air(posture: &Posture, other: Option<&Posture>, shape: &Shape) -> String {
    let mut marks = String::new();
    let lips_at = 145.0 + shape.jaw / 2.0;
    let has_own_manner = other.is_none_or(|other| other.manner != posture.manner);
    let has_puff = posture.puff == Some(true) && other.is_none_or(|other| other.puff != posture.puff);
    match posture.manner {
        Some(Manner::Nasal) => marks += &path("air", &arrow(&fixed(&[&THROUGH_NOSE]))),
        Some(Manner::Lateral) if has_own_manner => {
            marks += &path("air", &arrow(&[[150.0, 152.0], [100.0, 146.0], [50.0, lips_at], [4.0, lips_at]]));
        }
        Some(Manner::Fricative | Manner::Affricate) if has_own_manner && !has_puff => {
            marks += &path("air", &format!("M{}q-3-7-6 0t-6 0t-6 0t-6 0t-6 0", coordinates(&[[20.0, lips_at]])));
        }
        _ => {}
    }
    if has_puff {
        let rays = [-1.0, 0.0, 1.0].map(|side| arrow(&[[20.0, lips_at + 7.0 * side], [-11.0, lips_at + 20.0 * side]]));
        marks += &path("air", &rays.concat());
    }
    if posture.voice == Some(true) && other.is_some_and(|other| other.voice != posture.voice) {
        marks += &path("air", "M175 250l4-8 5 16 5-16 5 16 5-16 3 8M165 240q-6 10 0 20M211 240q6 10 0 20");
    }
    marks
}

/// The tongue's earlier outline, with arrows for its tip and its back.
fn movement(from: &Shape, to: &Shape) -> String {
    if !from.is_far_from(to) {
        return String::new();
    }
    let length = |at: &usize| distance(from.points[*at], to.points[*at]);
    let furthest = [2..4, 5..8].into_iter().filter_map(|part| part.max_by(|a, b| length(a).total_cmp(&length(b))));
    let arrows =
        furthest.filter(|at| length(at) > MIN_MOVE).map(|at| arrow(&[from.points[at], to.points[at]])).join("");
    [path("before", &format!("M{}", curve(&from.points))), path("halo", &arrows), path("move", &arrows)].concat()
}
