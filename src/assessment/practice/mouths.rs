//! The mouth as it was and as it should have been, for a wrong sound.

use itertools::Itertools;

use crate::assessment::Feedback;
use crate::assessment::advice::Lapse;
use crate::phonology::{AttributeId, Pack, Phase, PhoneId, Posture};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Mouths {
    /// `None` where nothing tells what the learner did instead.
    pub said: Option<Posture>,
    pub wanted: Posture,
    /// The moment that shows the difference.
    pub phase: Phase,
}

impl Mouths {
    /// `advice` is the movement that the learner is told of. `None` where the pack cannot draw the target.
    pub fn new(pack: &Pack, target: PhoneId, heard: Option<PhoneId>, advice: Option<&Feedback>) -> Option<Self> {
        let names = |ids: &[AttributeId]| ids.iter().map(|&id| pack.attribute(id).name.as_str()).collect_vec();
        let own = &pack.phone(target).attributes;
        let with = |attribute: AttributeId| {
            let category = pack.attribute(attribute).category;
            let others = own.iter().copied().filter(|&it| pack.attribute(it).category != category);
            names(&others.chain([attribute]).collect_vec())
        };
        let said = heard.map(|heard| names(&pack.phone(heard).attributes));
        let said = said.or_else(|| advice.and_then(|advice| intruder(pack, advice)).map(with));
        let mut wanted = names(own);
        // The listener also asks for what the pack has no attribute for, such as an English stop's puff of air.
        wanted.extend(advice.filter(|it| it.id.is_none()).map(|it| it.attribute.as_str()));

        let at = |phase| {
            let wanted = pack.posture(&wanted, phase)?;
            let said = said.as_ref().and_then(|said| pack.posture(said, phase)).filter(|&said| said != wanted);
            Some(Self { said, wanted, phase })
        };
        let advised = advice.and_then(|it| pack.phase_of(&it.attribute));
        let moments = advised.into_iter().chain([Phase::Middle, Phase::Start, Phase::End]).filter_map(at).collect_vec();
        // With nothing to compare, the moment is the one that has what the advice asks for: the start of ua is round.
        let asked = advice.and_then(|it| it.id).filter(|id| !own.contains(id));
        let asked = asked.and_then(|id| pack.posture(&with(id), Phase::Middle));
        let has_asked =
            |it: &&Self| asked.is_some_and(|asked| (asked.place, asked.round) == (it.wanted.place, it.wanted.round));
        moments.iter().find(|it| it.said.is_some()).or(moments.iter().find(has_asked)).or(moments.first()).copied()
    }
}

/// The attribute that took the right one's place, where the advice implies it.
fn intruder(pack: &Pack, advice: &Feedback) -> Option<AttributeId> {
    let id = advice.id?;
    if advice.lapse == Lapse::Intruding {
        return Some(id);
    }
    // Only a measured lapse implies its opposite. The listener's slips are sounds that the pack does not have.
    advice.strength?;
    pack.categories[pack.attribute(id).category].attributes.iter().copied().filter(|&it| it != id).exactly_one().ok()
}
