//! What `assess` would tell the learner about one segment, and the scores behind it.

use super::Study;
use crate::detectors::Reading;
use crate::feedback::{Evidence, Feedback};
use crate::phonology::{PhoneId, Tone};

#[derive(Debug, Clone)]
pub struct Counsel {
    /// The annotator's heard phone, or else the likeliest other one.
    pub heard: Option<PhoneId>,
    /// For the case that the segment is an error; most important first.
    pub advice: Vec<Feedback>,
    pub heard_tone: Option<Tone>,
    /// The phone's own attributes, then the others from the most intruding down.
    pub attributes: Vec<Reading>,
}

impl Study {
    /// `None` until the scores are read.
    pub fn counsel(&self, row: usize) -> Option<Counsel> {
        let (pack, scores, columns) = (self.pack(), self.scores.as_ref()?, self.columns()?);
        let phone = self.sheet.rows.phone[row];
        let path = self.forests().last().map(|forest| forest.tree(phone).path(&columns, row));
        let evidence = Evidence::new(pack, scores);
        let heard = self.sheet.rows.heard[row].or(evidence.rival(row, phone));
        let advice = evidence.advise(row, phone, heard, self.forests().last().copied());
        let mut attributes = path.map(|path| path.attributes).unwrap_or_default();
        let is_own = |reading: &Reading| pack.phone(phone).attributes.contains(&reading.attribute);
        let oddness = |it: &Reading| {
            if is_own(it) { it.usual.low.exp() - it.value.exp() } else { it.value.exp() - it.usual.high.exp() }
        };
        attributes.sort_by(|a, b| is_own(b).cmp(&is_own(a)).then(oddness(b).total_cmp(&oddness(a))));
        Some(Counsel { heard, advice, heard_tone: None, attributes })
    }
}
