//! A tree path as ranked advice (Li, section 4.6).
//!
//! The higher a failed test stands in the tree, the earlier its advice comes. Where the heard phone is
//! known, advice is kept to what sets the two phones apart, so that the two never contradict each other.

use itertools::Itertools;
use serde::Serialize;

use crate::acoustics::aligner::is_vowel;
use crate::detectors::{Feature, PathStep, TreePath};
use crate::phonology::{AttributeId, Pack, PhoneId};

/// A learner cannot attend to more at once.
const MAX_ADVICE: usize = 3;
/// An attribute that is heard this strongly is called weak, not missing. It changes only the wording.
const MIN_WEAK_STRENGTH: f32 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lapse {
    Missing,
    Intruding,
}

/// One movement of the mouth to change.
///
/// ```
/// use articula::{Assessor, Audio};
///
/// # let take = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1-with-sound/source/ann/02.ogg");
/// // The speaker says sa1.
/// let assessment = Assessor::pretrained("mandarin")?.assess(&Audio::read(take)?, "ma1")?;
/// let first = &assessment.phones[0].feedback[0];
/// assert!(["nasal", "labial", "voiced"].contains(&first.attribute.as_str()), "{}", first.attribute);
/// println!("{} ({})", first.advice, first.finding());
/// # Ok::<(), articula::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Feedback {
    pub attribute: String,
    /// The movement, in the pack's words.
    pub advice: String,
    /// `None` for an attribute that only the listener knows.
    #[doc(hidden)]
    #[serde(skip)]
    pub id: Option<AttributeId>,
    #[doc(hidden)]
    #[serde(skip)]
    pub lapse: Lapse,
    /// How strongly the attribute was heard, from 0 to 1.
    #[serde(skip)]
    pub strength: Option<f32>,
    /// The strength at which the tree's test passes, or else where the range of correct tokens ends.
    #[serde(skip)]
    pub limit: Option<f32>,
}

impl Feedback {
    /// How far off it is: `retroflex missing: 4%, needs over 39%`.
    pub fn finding(&self) -> String {
        let (lapse, side) = match self.lapse {
            Lapse::Missing if self.strength.is_some_and(|strength| strength >= MIN_WEAK_STRENGTH) => ("weak", "over"),
            Lapse::Missing => ("missing", "over"),
            Lapse::Intruding => ("intruding", "under"),
        };
        let percent = |strength: f32| format!("{:.0}%", 100.0 * strength);
        let amount = match (self.strength.map(percent), self.limit.map(percent)) {
            (Some(strength), Some(limit)) if strength != limit => format!(": {strength}, needs {side} {limit}"),
            (Some(strength), _) => format!(": {strength}"),
            (None, _) => String::new(),
        };
        format!("{} {lapse}{amount}", self.attribute)
    }
}

/// What the target and another phone have in a category where they differ.
#[derive(Clone, Copy)]
struct Contrast {
    category: usize,
    wanted: Option<AttributeId>,
    heard: Option<AttributeId>,
}

impl Contrast {
    /// Moving towards the target is the better advice, where it has an attribute to move towards.
    fn attribute(self) -> Option<AttributeId> {
        self.wanted.or(self.heard)
    }
}

struct Diagnoser<'a> {
    pack: &'a Pack,
    target: PhoneId,
    path: &'a TreePath,
}

/// What to change, most important first, at most one thing per category of attributes.
///
/// `heard` is what the phone sounded most like, the target aside. The path may end in a correct leaf, as when
/// another detector flagged the phone.
pub fn advise(pack: &Pack, target: PhoneId, heard: Option<PhoneId>, path: &TreePath) -> Vec<Feedback> {
    let diagnoser = Diagnoser { pack, target, path };
    let mut ranked: Vec<AttributeId> = path.steps.iter().filter_map(|step| diagnoser.blamed(step)).collect();
    let contrasts = heard.map(|heard| diagnoser.contrasts(heard)).unwrap_or_default();
    if !contrasts.is_empty() {
        // A failed test on a third attribute, as palatal in a zh heard as z, still points at the right category.
        let agreeing = ranked.iter().filter_map(|&attribute| {
            let contrast = contrasts.iter().find(|it| it.category == pack.attribute(attribute).category)?;
            if contrast.heard == Some(attribute) { contrast.heard } else { contrast.attribute() }
        });
        ranked = agreeing.chain(contrasts.iter().filter_map(|it| it.attribute())).collect();
        ranked.sort_by_key(|&attribute| !heard.is_some_and(|heard| is_left_out(pack, heard, attribute)));
    } else if ranked.is_empty() {
        let own = pack.phone(target).attributes.iter().copied();
        ranked.extend(own.min_by(|&a, &b| diagnoser.lead(a).total_cmp(&diagnoser.lead(b))));
    }
    let distinct = ranked.into_iter().unique_by(|&attribute| pack.attribute(attribute).category);
    let feedback = distinct.map(|attribute| diagnoser.feedback(attribute)).enumerate();
    // After the first, an attribute that scores as it does in correct tokens is not worth a learner's attention.
    let is_needed = |(rank, it): &(usize, Feedback)| *rank == 0 || it.limit.is_some() || it.strength.is_none();
    feedback.filter(is_needed).map(|(_, feedback)| feedback).take(MAX_ADVICE).collect()
}

/// Whether the heard vowel lacks the attribute's whole category, as "bud" lacks the curled tongue of "bird". That
/// advice comes first, because the other differences follow from it.
pub(super) fn is_left_out(pack: &Pack, heard: PhoneId, attribute: AttributeId) -> bool {
    is_vowel(pack, heard) && attribute_in(pack, heard, pack.attribute(attribute).category).is_none()
}

fn attribute_in(pack: &Pack, phone: PhoneId, category: usize) -> Option<AttributeId> {
    pack.phone(phone).attributes.iter().copied().find(|&it| pack.attribute(it).category == category)
}

impl Diagnoser<'_> {
    fn is_own(&self, attribute: AttributeId) -> bool {
        self.pack.phone(self.target).attributes.contains(&attribute)
    }

    /// The attribute at fault, where the step is a failed test.
    fn blamed(&self, step: &PathStep) -> Option<AttributeId> {
        match step.feature {
            _ if step.blame <= 0.0 => None,
            Feature::Attribute(attribute) => (step.above != self.is_own(attribute)).then_some(attribute),
            Feature::Contrast { own, .. } | Feature::WeighedAttribute(own) if !step.above => Some(own),
            Feature::Rival(rival) if !step.above => self.contrasts(rival).first()?.attribute(),
            _ => None,
        }
    }

    /// How far the attribute's score lies above that of a typical correct token.
    fn lead(&self, attribute: AttributeId) -> f32 {
        let score = self.path.attributes.iter().find(|score| score.attribute == attribute);
        score.map_or(0.0, |score| score.value - score.usual.median)
    }

    /// The weakest first. A category that only one of the two has counts only where nothing else differs: the b in
    /// place of an f is unaspirated because it is a stop, and a puff of air would not mend it. Between vowels it
    /// counts if the target has it, as the curl of the tongue in "bird".
    fn contrasts(&self, other: PhoneId) -> Vec<Contrast> {
        let contrast = |category| {
            let [wanted, heard] = [self.target, other].map(|phone| attribute_in(self.pack, phone, category));
            (wanted != heard).then_some(Contrast { category, wanted, heard })
        };
        let lead = |it: &Contrast| it.wanted.map_or(0.0, |attribute| self.lead(attribute));
        let mut contrasts = (0..self.pack.categories.len()).filter_map(contrast).collect_vec();
        let are_vowels = [self.target, other].iter().all(|&phone| is_vowel(self.pack, phone));
        let counts = |it: &Contrast| it.wanted.is_some() && (it.heard.is_some() || are_vowels);
        if contrasts.iter().any(counts) {
            contrasts.retain(counts);
        }
        contrasts.sort_by(|a, b| lead(a).total_cmp(&lead(b)));
        contrasts
    }

    fn feedback(&self, id: AttributeId) -> Feedback {
        let attribute = self.pack.attribute(id);
        let score = self.path.attributes.iter().find(|score| score.attribute == id);
        let lapse = if self.is_own(id) { Lapse::Missing } else { Lapse::Intruding };
        // The end of the correct tokens' range that the score lies beyond.
        let usual = score.and_then(|score| match lapse {
            Lapse::Missing => (score.value < score.usual.low).then_some(score.usual.low),
            Lapse::Intruding => (score.value > score.usual.high).then_some(score.usual.high),
        });
        let advice = if lapse == Lapse::Missing { &attribute.advice.missing } else { &attribute.advice.intruding };
        let test =
            self.path.steps.iter().find(|step| step.feature == Feature::Attribute(id) && self.blamed(step).is_some());
        let strength = |log_posterior: f32| log_posterior.exp().min(1.0);
        Feedback {
            attribute: attribute.name.clone(),
            advice: advice.clone(),
            id: Some(id),
            lapse,
            strength: score.map(|score| strength(score.value)),
            limit: test.map(|step| step.threshold).or(usual).map(strength),
        }
    }
}
