//! Writing Praat's long TextGrid.

use std::fmt::Write;

/// Milliseconds. Whole numbers keep neighbouring intervals exactly contiguous.
pub type Stretch = (i64, i64);

pub struct IntervalTier<'a> {
    pub name: &'a str,
    /// In order, each longer than zero and none overlapping: see [`arrange`]. Gaps are filled in.
    pub intervals: Vec<(Stretch, String)>,
}

/// Gives each item a stretch that Praat accepts, moving as little as it can. An item without times, or that does not
/// end after it starts, gets one millisecond. If none has times, they share `whole` evenly.
pub fn arrange(times: &[Option<Stretch>], whole: Stretch) -> Vec<Stretch> {
    let count = times.len() as i64;
    let even = if times.iter().all(Option::is_none) { (whole.1 - whole.0) / count.max(1) } else { 0 };
    let mut reached = whole.0;
    let place = |times: &Option<Stretch>| {
        let (start, end) = times.map_or((reached, reached + even), |(start, end)| (start.min(end).max(reached), end));
        reached = end.max(start + 1);
        (start, reached)
    };
    times.iter().map(place).collect()
}

/// The grid is widened where an interval ends after `whole`.
pub fn write(tiers: &[IntervalTier], whole: Stretch) -> String {
    let ends = tiers.iter().filter_map(|tier| tier.intervals.last()).map(|((_, end), _)| *end);
    let whole = (whole.0, ends.fold(whole.1.max(whole.0 + 1), i64::max));
    let times = |(start, end): Stretch, indent: &str| {
        format!("{indent}xmin = {}\n{indent}xmax = {}", start as f64 / 1000.0, end as f64 / 1000.0)
    };
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let mut text = format!(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n{}\ntiers? <exists>\nsize = {}\nitem []:\n",
        times(whole, ""),
        tiers.len()
    );
    for (tier, number) in tiers.iter().zip(1..) {
        let (mut intervals, mut reached) = (Vec::new(), whole.0);
        for &((start, end), ref label) in &tier.intervals {
            intervals.extend((reached < start).then_some(((reached, start), "")));
            intervals.push(((start, end), label));
            reached = end;
        }
        intervals.extend((reached < whole.1).then_some(((reached, whole.1), "")));
        let (name, span, size) = (quoted(tier.name), times(whole, "        "), intervals.len());
        text += &format!("    item [{number}]:\n        class = \"IntervalTier\"\n        name = {name}\n{span}\n");
        text += &format!("        intervals: size = {size}\n");
        for ((stretch, label), number) in intervals.into_iter().zip(1..) {
            let (span, label) = (times(stretch, "            "), quoted(label));
            writeln!(text, "        intervals [{number}]:\n{span}\n            text = {label}")
                .expect("writing to memory");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sound_times_stay_and_any_times_come_out_ordered() {
        let sound = [(10, 20), (20, 35), (50, 60)];
        assert_eq!(arrange(&sound.map(Some), (0, 100)), sound);
        assert_eq!(arrange(&[None, None], (100, 200)), [(100, 150), (150, 200)]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut stretch = |_| random.bool().then(|| (random.i64(-5..30), random.i64(-5..30)));
            let arranged = arrange(&(0..6).map(&mut stretch).collect::<Vec<_>>(), (0, 4));
            assert!(arranged.iter().all(|(start, end)| 0 <= *start && start < end), "{arranged:?}");
            assert!(arranged.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{arranged:?}");
        }
    }
}
