//! Drills from findings, and the comparison of takes.

use articula::internals::assessment::{Change, Comparison, Standing, WordStanding, WordState, drills};
use articula::internals::phonology::Vocabulary;
use articula::{Assessor, Audio, Lexicon, Pack, Verdict};
use itertools::Itertools;

use super::{SA, recording, spoken};
use crate::support::shared;

fn vocabulary(language: &str) -> (Pack, Vocabulary) {
    let pack = Pack::load(language).unwrap();
    let vocabulary = Vocabulary::new(&pack, &Lexicon::default());
    (pack, vocabulary)
}

#[test]
fn the_pairs_of_textbooks_come_first() {
    for (language, word, target, heard, expected) in [
        ("mandarin", "是", "sh", "s", "是，四"),
        ("mandarin", "绿", "v", "u", "绿，路"),
        ("mandarin", "心", "in", "ing", "心，星"),
        ("english", "think", "TH", "S", "think, sink"),
        ("english", "sheep", "IY", "IH", "sheep, ship"),
        ("english", "river", "R", "L", "right, light"),
    ] {
        let (pack, vocabulary) = vocabulary(language);
        let [target, heard] = [target, heard].map(|name| pack.phone_named(name).unwrap());
        let like = pack.read_prompt(word, &Lexicon::default()).unwrap().units.remove(0);
        assert_eq!(vocabulary.minimal_pairs(&pack, target, heard, &like)[0], expected);
    }
}

#[test]
fn most_confusions_have_a_pair_that_reads_as_asked() {
    for language in ["mandarin", "english"] {
        let (pack, vocabulary) = vocabulary(language);
        let read = |text: &str| pack.read_prompt(text, &Lexicon::default()).unwrap().units;
        vocabulary.starters.iter().for_each(|line| assert!(read(line).len() > 3));
        let (mut all, mut lacking) = (0, Vec::new());
        for (target, heard) in pack.phone_ids().flat_map(|it| pack.confusions(it).into_iter().map(move |by| (it, by))) {
            let pairs = vocabulary.minimal_pairs(&pack, target, heard, &Default::default());
            all += 1;
            lacking.extend(pairs.is_empty().then(|| pack.names(&[target, heard])));
            for pair in pairs {
                let [first, second] = &read(&pair)[..] else { panic!("{pair}") };
                let differing = first.phones.iter().zip(&second.phones).filter(|(a, b)| !pack.same_sound(**a, **b));
                let (&a, &b) = differing.exactly_one().ok().unwrap();
                assert!(
                    pack.same_sound(a, target) && pack.same_sound(b, heard) && first.tones == second.tones,
                    "{pair}"
                );
            }
        }
        println!("{language}: no pair for {} of {all}: {lacking:?}", lacking.len());
        assert!(5 * lacking.len() < all);
    }
}

#[test]
fn every_pair_of_tones_has_words() {
    let (pack, vocabulary) = vocabulary("mandarin");
    // Two third tones are said as a second and a third.
    for tones in (1..=4).cartesian_product(1..=5).map(<[u8; 2]>::from).filter(|&it| it != [3, 3]) {
        let prompt = vocabulary.tone_pair(tones, 3).unwrap_or_else(|| panic!("{tones:?}"));
        let units = pack.read_prompt(&prompt, &Lexicon::default()).unwrap().units;
        assert_eq!(units.iter().map(|unit| unit.tones[0]).collect_vec(), tones.repeat(3), "{prompt}");
    }
    assert_eq!(vocabulary.tone_contrast(&pack, &[1, 2, 3, 4], &[]).unwrap(), "妈，麻，马，骂");
}

#[test]
fn a_drill_comes_from_the_finding_and_is_judged_like_any_line() {
    let (assessor, (pack, vocabulary)) = (Assessor::pretrained("mandarin").unwrap(), vocabulary("mandarin"));
    let take = Audio::read(recording(SA)).unwrap();
    let drills_for = |prompt| drills(&pack, &vocabulary, &assessor.assess(&take, prompt).unwrap());
    assert_eq!(drills_for("sa1"), []);
    assert_eq!(drills_for("sa3").iter().map(|it| &it.title).collect_vec(), ["tone 3 and tone 1", "tone 3 + tone 1"]);
    let drill = drills_for("ma1").remove(0);
    assert_eq!(drill.title, "m and s");

    let Some(folder) = shared("corpora/mandarin-syllables/audio/chen") else { return };
    let units = pack.read_prompt(&drill.prompt, &Lexicon::default()).unwrap().units;
    let wrong_units = |order: [usize; 2]| {
        let files = order.map(|unit| folder.join(format!("chen_{}.ogg", pack.reading(&units[unit]))));
        let assessment = assessor.assess(&Audio::decode(spoken(&files)).unwrap(), &drill.prompt).unwrap();
        assessment.phones.iter().filter(|it| it.verdict == Verdict::Incorrect).map(|it| it.unit).unique().collect_vec()
    };
    assert_eq!((wrong_units([0, 1]), wrong_units([1, 1])), (vec![], vec![0]), "{}", drill.prompt);
}

#[test]
fn noise_is_not_called_progress() {
    use WordState::{Doubtful, Right, Wrong};
    let take = |total, states: &[WordState]| {
        let word = |(text, &state): (char, _)| WordStanding { text: text.into(), rating: total, state };
        Standing { total, words: ('a'..).zip(states).map(word).collect() }
    };
    let change = |from, to, length| {
        Comparison::of(&[take(from, &vec![Right; length]), take(to, &vec![Right; length])]).unwrap().change
    };
    assert_eq!(
        [change(70, 75, 10), change(70, 85, 10), change(85, 70, 10)],
        [Change::Same, Change::Better, Change::Worse]
    );
    assert_eq!(change(70, 85, 2), Change::Same, "a short line's rating varies more");

    let takes =
        [take(90, &[Right; 4]), take(60, &[Wrong, Wrong, Right, Doubtful]), take(65, &[Right, Doubtful, Wrong, Wrong])];
    let comparison = Comparison::of(&takes).unwrap();
    let told = ["Right this time: a.", "Right last time, but not now: c.", "Your best before this take was 90."];
    assert_eq!(comparison.details, told);
    assert_eq!((comparison.words[0].now, comparison.words[0].last, comparison.words[0].best), (65, 60, 90));
    assert!(Comparison::of(&takes[..1]).is_none());
    assert!(Comparison::of(&[take(60, &[Wrong]), take(90, &[Right; 2])]).unwrap().words.is_empty());
}
