//! One name for each learner, over all the weeks.
//!
//! A mark under the wrong name is worse than a learner who is listed twice. So names that are only alike are joined only
//! by the roster, or where they never meet in one assignment.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;

use super::{MoodleEntry, Work};
use crate::corpus::Remark;
use crate::corpus::person_name::{exact_key, loose_keys};
use crate::corpus::roster::{Match, Roster};

/// Seeking a likeness compares a name with the whole roster, and a remark shows no more than this.
const MAX_SUGGESTIONS: usize = 20;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Person {
    Listed(usize),
    /// By the exact key of the name.
    Unlisted(String),
}

/// The speaker of each piece of work. They come in order of arrival, each with whether it may be no work at all.
pub(super) fn names(works: &[(&Work, bool)], roster: &Roster, remarks: &mut Vec<Remark>) -> Vec<String> {
    let matches = works.iter().map(|(work, _)| roster.find(&work.signature)).collect_vec();
    let mut names = works.iter().map(|(work, _)| work.signature.name.clone()).collect_vec();
    let person = |((work, _), found): (&(&Work, bool), &Option<Match>)| match found {
        Some(found) => Some(Person::Listed(found.row)),
        None => work.is_homework.then(|| Person::Unlisted(exact_key(&work.signature.name))),
    };
    let mut people = works.iter().zip(&matches).map(person).collect_vec();

    // A name that the roster has, with somebody else's id, is not that learner's for sure.
    let listed: HashSet<String> = roster.learners().iter().map(|learner| exact_key(&learner.name)).collect();
    let is_disputed = |&at: &usize| {
        matches[at].is_none() && works[at].0.signature.number.is_some() && listed.contains(&exact_key(&names[at]))
    };
    let namesakes = namesakes(works, &people).into_iter().filter(|&at| !matches[at].is_some_and(|it| it.is_by_id));
    for at in namesakes.chain((0..works.len()).filter(is_disputed)).unique().collect_vec() {
        names[at] = format!("{} ({})", names[at], works[at].0.signature.number.as_deref().unwrap_or_default());
        people[at] = Some(Person::Unlisted(exact_key(&names[at])));
        let remedy =
            "to follow them over the weeks, put each one's id from the roster into the name of the folder or file";
        remarks
            .push(Remark::guess("learners of one name are told apart by their numbers", remedy).naming([&names[at]]));
    }
    let spellings = spellings(works, &people, &names);
    for (at, person) in people.iter().enumerate() {
        let usual = match person {
            Some(Person::Listed(row)) => &roster.learners()[*row].name,
            Some(Person::Unlisted(key)) => &spellings[key],
            None => continue,
        };
        if exact_key(usual) != exact_key(&names[at]) && !works[at].1 {
            let remark = Remark::guess("these names are taken for one learner's", "rename one if they are two people");
            remarks.push(remark.naming([format!("\"{}\" is \"{usual}\"", names[at])]));
        }
        names[at].clone_from(usual);
    }
    if !roster.is_empty() {
        let strangers = (0..works.len()).filter(|&at| !works[at].1 && !matches!(people[at], Some(Person::Listed(_))));
        remarks.extend(remark_on_strangers(strangers.map(|at| &names[at]).unique(), roster));
    }
    names
}

/// The work of those whose name comes with two numbers in one download or assignment.
fn namesakes(works: &[(&Work, bool)], people: &[Option<Person>]) -> Vec<usize> {
    let numbered = works.iter().zip(people).enumerate().filter_map(|(at, ((work, _), person))| {
        let download = MoodleEntry::above(&work.file).map(|entry| entry.download);
        Some((at, (person.as_ref()?, download), &work.assignment, work.signature.number.as_ref()?))
    });
    let numbered = numbered.collect_vec();
    let pairs = numbered.iter().map(|&(_, owner, assignment, number)| ((owner, assignment), number)).unique();
    // A student's own number holds in every week, so it is then always shown.
    let shared: HashSet<(&Person, Option<&Path>)> = pairs.map(|(place, _)| place).duplicates().map(|it| it.0).collect();
    numbered.iter().filter(|(_, owner, ..)| shared.contains(owner)).map(|it| it.0).collect()
}

/// The name to show for each key. It is the first source's, so that a new week renames nobody.
fn spellings(works: &[(&Work, bool)], people: &[Option<Person>], names: &[String]) -> HashMap<String, String> {
    let unlisted = people.iter().enumerate().filter_map(|(at, person)| match person {
        Some(Person::Unlisted(key)) => Some((key, at)),
        _ => None,
    });
    let groups = unlisted.into_group_map().into_iter().sorted_by_key(|(_, own)| own[0]);
    let mut learners: Vec<(&String, HashSet<&String>)> = Vec::new();
    let (mut alike, mut spellings) = (HashMap::<String, Vec<usize>>::new(), HashMap::new());
    for (key, own) in groups {
        let assignments: HashSet<&String> = own.iter().map(|&at| &works[at].0.assignment).collect();
        let first = works[own[0]];
        let earliest = own.iter().filter(|&&at| (&works[at].0.source, works[at].1) == (&first.0.source, first.1));
        let untidiness = |name: &&String| (name.contains('_'), !name.contains(char::is_uppercase), name.contains(','));
        let name = earliest.map(|&at| &names[at]).min_by_key(untidiness).unwrap_or(&names[own[0]]);
        let keys = loose_keys(name);
        let likeness = keys.iter().filter_map(|key| alike.get(key)).flatten().copied().unique().exactly_one().ok();
        let learner = likeness.filter(|&other| learners[other].1.is_disjoint(&assignments)).unwrap_or(learners.len());
        if learner == learners.len() {
            learners.push((name, HashSet::new()));
        }
        learners[learner].1.extend(assignments);
        keys.into_iter().for_each(|key| alike.entry(key).or_default().push(learner));
        spellings.insert(key.clone(), learners[learner].0.clone());
    }
    spellings
}

fn remark_on_strangers<'a>(names: impl Iterator<Item = &'a String>, roster: &Roster) -> Option<Remark> {
    let named = names.enumerate().map(|(count, name)| {
        let likely = if count < MAX_SUGGESTIONS { roster.likenesses(name) } else { Vec::new() };
        match likely.iter().map(|name| format!("\"{name}\"")).join(" or ") {
            likely if likely.is_empty() => format!("\"{name}\""),
            likely => format!("\"{name}\" (did you mean {likely}?)"),
        }
    });
    Remark::caveat("not on the roster").fix("rename the file or folder, or add them to the roster").about(named)
}
