//! Paths for the drawings.

use std::fmt::Write;

pub type Point = [f32; 2];

pub fn distance(a: Point, b: Point) -> f32 {
    (b[0] - a[0]).hypot(b[1] - a[1])
}

pub fn between(a: Point, b: Point, share: f32) -> Point {
    [a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])]
}

/// To a tenth of a unit, with spaces between the numbers.
pub fn coordinates(points: &[Point]) -> String {
    let mut text = String::new();
    for value in points.as_flattened() {
        let _ = write!(text, "{}{}", if text.is_empty() { "" } else { " " }, (value * 10.0).round() / 10.0);
    }
    text
}

/// A smooth curve through the points, to follow `M` or `L`. At each point it runs parallel to its neighbours' chord.
pub fn curve(points: &[Point]) -> String {
    let mut controls = Vec::new();
    for (at, &[from, to]) in points.array_windows().enumerate() {
        let handle = |point: Point, behind: Point, ahead: Point| {
            let reach = distance(from, to) / 3.0 / distance(behind, ahead).max(f32::EPSILON);
            [0, 1].map(|axis| point[axis] + reach * (ahead[axis] - behind[axis]))
        };
        let (before, after) = (points[at.saturating_sub(1)], *points.get(at + 2).unwrap_or(&to));
        controls.extend([handle(from, before, to), handle(to, after, from), to]);
    }
    format!("{}C{}", coordinates(&points[..1]), coordinates(&controls))
}

/// The data of a path along the points, with a head at the last.
pub fn arrow(points: &[Point]) -> String {
    const HEAD: f32 = 8.0;
    let &[.., from, tip] = points else { return String::new() };
    let base = between(tip, from, HEAD / distance(from, tip));
    let [left, right] =
        [-0.6, 0.6].map(|side| [base[0] + side * (tip[1] - base[1]), base[1] - side * (tip[0] - base[0])]);
    format!("M{}M{}", curve(points), coordinates(&[left, tip, right]))
}
