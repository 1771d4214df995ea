//! Ratings after a teacher's corrections.
//!
//! A learned rating may fall when a fault is taken away, since its weights have either sign. The rule never does. So
//! each rating moves as the rule's does, and one that is the rule's stays the rule's.

use super::reading::Reading;
use super::{rated, take_evidence};
use crate::assessment::Assessment;

/// The assessment has the ratings of `reading`, and evidence that has been corrected since.
pub fn follow_corrections(reading: &Reading, assessment: &mut Assessment) {
    let mut corrected = reading.clone();
    take_evidence(&mut corrected, assessment);
    let (before, after) = (rated(reading, None), rated(&corrected, None));
    for ((unit, before), after) in assessment.units.iter_mut().zip(before.units).zip(after.units) {
        unit.rating = follow(unit.rating, before, after);
    }
    let (Some(ratings), before, after) = (&mut assessment.ratings, before.sentence, after.sentence) else { return };
    ratings.total = follow(ratings.total, before.total, after.total);
    ratings.accuracy = follow(ratings.accuracy, before.accuracy, after.accuracy);
    ratings.prosody = follow(ratings.prosody, before.prosody, after.prosody);
}

/// Moves a rating by as much as the rule's has moved, or by less where it has less room.
fn follow(rating: u8, before: u8, after: u8) -> u8 {
    let [rating, before, after] = [rating, before, after].map(f32::from);
    let (room, rules_room) = if after > before { (100.0 - rating, 100.0 - before) } else { (rating, before) };
    (rating + (after - before) * (room / rules_room.max(1.0)).min(1.0)).round() as u8
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_rating_follows_the_rule_within_its_scale() {
        for (rating, before) in (0..=100).cartesian_product(0..=100) {
            let moved = (0..=100).map(|after| follow(rating, before, after)).collect_vec();
            assert!(moved.is_sorted() && moved[100] <= 100 && moved[usize::from(before)] == rating);
            assert!(rating != before || moved.into_iter().eq(0..=100));
        }
    }
}
