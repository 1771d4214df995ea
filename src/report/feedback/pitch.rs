//! A syllable's pitch, drawn over its tone's contour.

use itertools::Itertools;

use super::svg::{Point, coordinates};
use crate::assessment::{SyllablePitch, level_at};

/// A pitch may be drawn this far beyond the five levels.
const LEVELS: (f32, f32) = (0.2, 5.8);
/// Hops are averaged over this many on either side.
const SMOOTHING: usize = 2;
const MAX_POINTS: usize = 20;

/// Where the lines go, in the units of the picture.
struct Frame {
    left: f32,
    width: f32,
    height: f32,
}

impl Frame {
    fn point(&self, share: f32, level: f32) -> Point {
        let depth = (LEVELS.1 - level.clamp(LEVELS.0, LEVELS.1)) / (LEVELS.1 - LEVELS.0);
        [self.left + share * self.width, 2.0 + depth * (self.height - 4.0)]
    }

    fn contour(&self, contour: &[u8]) -> String {
        // A tone of one level is short.
        let (start, length) = if contour.len() == 1 { (0.35, 0.3) } else { (0.0, 1.0) };
        let steps = if contour.iter().all_equal() { 1 } else { 16u8 };
        let shares = (0..=steps).map(|step| f32::from(step) / f32::from(steps));
        coordinates(&shares.map(|share| self.point(start + share * length, level_at(contour, share))).collect_vec())
    }

    fn lines(&self, syllable: &SyllablePitch) -> String {
        let (mut said, mut start) = (String::new(), 0);
        let (last, stride) = (syllable.said.len().saturating_sub(1), syllable.said.len().div_ceil(MAX_POINTS));
        // The line breaks where there was no voice.
        for run in syllable.said.chunk_by(|a, b| a.is_some() && b.is_some()) {
            let point = |at: usize| {
                let reach = SMOOTHING.min(at).min(run.len() - 1 - at);
                let level = run[at - reach..=at + reach].iter().flatten().sum::<f32>() / (2 * reach + 1) as f32;
                self.point((start + at) as f32 / last as f32, level)
            };
            if run.len() > 1 {
                let points = (0..run.len() - 1).step_by(stride).chain([run.len() - 1]).map(point).collect_vec();
                said += &format!("M{}", coordinates(&points));
            }
            start += run.len();
        }
        format!(
            r#"<path class="fb-target" d="M{}"/><path class="fb-said" d="{said}"/>"#,
            self.contour(&syllable.target)
        )
    }
}

/// For under a word. The word's own name tells a screen reader how it went.
pub fn small(syllable: &SyllablePitch) -> String {
    let lines = Frame { left: 5.0, width: 34.0, height: 36.0 }.lines(syllable);
    format!(r#"<svg class="fb-pitch" viewBox="0 0 44 36" aria-hidden="true">{lines}</svg>"#)
}

/// With the levels named. `instead` is a contour that stands in for the learner's own pitch.
pub fn large(syllable: &SyllablePitch, instead: Option<&[u8]>) -> String {
    let frame = Frame { left: 66.0, width: 208.0, height: 140.0 };
    let mut svg = String::from(r#"<svg class="fb-tone" viewBox="0 0 300 140" aria-hidden="true">"#);
    for (level, name) in (1u8..).zip(["low", "", "middle", "", "high"]) {
        let y = frame.point(0.0, level.into())[1].round();
        svg += &format!(r#"<path class="fb-level" d="M50 {y}H292"/><text x="44" y="{}">{name}</text>"#, y + 4.0);
    }
    svg += &frame.lines(syllable);
    svg.extend(instead.map(|contour| format!(r#"<path class="fb-said" d="M{}"/>"#, frame.contour(contour))));
    svg + "</svg>"
}
