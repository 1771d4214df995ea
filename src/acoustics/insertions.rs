//! Sounds that a learner adds to a word. Whatever else is said between words is a miscue, and no mispronunciation.

use std::ops::Range;

use itertools::Itertools;

use super::align::{AlignedPhone, Alignment};
use super::aligner::{is_obstruent, is_vowel};
use super::frame_scores::FrameScores;
use crate::phonology::{Pack, PhoneId};

// These numbers were chosen on training speakers, so that natives get next to no insertions.
/// A shorter vowel is a consonant's release, and a longer one is a filler.
const VOWEL_FRAMES: Range<usize> = 4..16;
/// No more frames than this lie between the vowel and its consonant.
const MAX_GAP_FRAMES: usize = 2;
/// The vowel is within this many decibels of the loudest frame of its word. A breath is not.
const MAX_DEPTH: f32 = 12.0;

/// A phone in speech that the prompt does not ask for.
pub struct InsertedPhone {
    pub units_before: usize,
    pub phone: PhoneId,
    pub frames: Range<usize>,
}

/// The vowels that were added after a word's last consonant, or before the cluster that opens one.
pub fn inserted_phones(pack: &Pack, scores: &FrameScores, alignment: &Alignment) -> Vec<InsertedPhone> {
    let inserted = |&(units_before, ref frames): &(usize, Range<usize>)| {
        let heard = frames.clone().filter_map(|frame| Some((frame, scores.likeliest_phone(pack, frame)?)));
        let vowels = heard.filter(|&(_, phone)| is_vowel(pack, phone)).collect_vec();
        let vowel = vowels.first()?.0..vowels.last()?.0 + 1;
        let (before, after) = alignment.phones.split_at(alignment.phones.partition_point(|it| it.unit < units_before));
        let last = before.last().filter(|it| it.frames.end + MAX_GAP_FRAMES >= vowel.start);
        let next = after.first().filter(|it| it.frames.start <= vowel.end + MAX_GAP_FRAMES);
        // Beside a vowel, a liquid or a missing phone, it is that phone drawn out or what stands in for it.
        let is_plain = |it: &AlignedPhone| !it.frames.is_empty() && !is_vowel(pack, it.phone);
        let opens_cluster = after.get(1).is_some_and(|it| it.unit == units_before && is_obstruent(pack, it.phone));
        let host = last.or(next.filter(|_| opens_cluster)).filter(|it| is_obstruent(pack, it.phone))?;
        let word = alignment.phones.iter().filter(|it| it.unit == host.unit);
        let loudest = |frames: Range<usize>| frames.filter_map(|it| scores.loudness.get(it).copied()).reduce(f32::max);
        let word_level = word.clone().filter_map(|it| loudest(it.frames.clone())).reduce(f32::max);
        let is_sure = VOWEL_FRAMES.contains(&vowels.len())
            && vowel.len() <= vowels.len() + 1
            && last.into_iter().chain(next).all(is_plain)
            && word.clone().all(|it| !it.frames.is_empty())
            && word_level.zip(loudest(vowel.clone())).is_none_or(|(word, own)| own >= word - MAX_DEPTH);
        let evidence = |phone| vowel.clone().map(|frame| scores.of_phone(frame, phone)).sum::<f32>();
        let phone = vowels.iter().map(|it| it.1).max_by(|&a, &b| evidence(a).total_cmp(&evidence(b)))?;
        is_sure.then_some(InsertedPhone { units_before, phone, frames: vowel })
    };
    alignment.insertions.iter().filter_map(inserted).collect()
}
