//! English as it is spoken: what is accepted beside the dictionary's readings, and what is not.

use articula::internals::phonology::{Joins, Lexicon, Pack, Stress, Unit};
use itertools::Itertools;

use super::pack;

/// A prompt, and the phones that were said for one word of it.
type Case = (&'static str, &'static str);

/// The word that is marked with a star.
fn starred(pack: &Pack, text: &str, lexicon: &str) -> Unit {
    let index = text.split(' ').position(|word| word.starts_with('*')).unwrap_or(0);
    let lexicon = Lexicon::parse(lexicon, pack).unwrap();
    pack.read_prompt(&text.replace('*', ""), &lexicon).unwrap().units.swap_remove(index)
}

/// The cases whose reading is accepted, and the others.
fn by_acceptance(cases: &[Case]) -> (Vec<Case>, Vec<Case>) {
    let pack = pack("english");
    cases.iter().partition(|(text, said)| starred(&pack, text, "").readings().any(|it| pack.names(it) == *said))
}

#[test]
fn what_natives_say_is_right() {
    let (_, refused) = by_acceptance(&[
        ("you *and I", "AH N"),
        ("rock *and roll", "N"),
        ("cup *of tea", "AH"),
        ("ask *her to", "ER"),
        ("could *have been", "AH V"),
        ("tell *them", "AH M"),
        ("*first time", "F ER S"),
        ("*old man", "OW L"),
        ("exactly", "IH G Z AE K L IY"),
        ("winter", "W IH N ER"),
        ("little", "L IH D L"),
        ("*get it", "G EH D"),
        ("believe", "B AH L IY V"),
        ("nation", "N EY SH N"),
        ("history", "HH IH S T R IY"),
        ("thought", "TH AA T"),
        ("*ten people", "T EH M"),
        ("*did you", "D IH JH"),
        ("*some more", "S AH"),
        ("*have to", "HH AE F"),
    ]);
    assert_eq!(refused, []);
}

#[test]
fn what_learners_say_is_not() {
    let (accepted, _) = by_acceptance(&[
        ("*first of all", "F ER S"),
        ("*first, take it", "F ER S"),
        ("the *first", "F ER S"),
        ("*bad boy", "B AE"),
        ("cup *of it", "AH"),
        ("*He is", "IY"),
        ("Yes, *he is", "IY"),
        ("my *house", "AW S"),
        ("*is fine", "IH S"),
        ("*please call", "P L IY S"),
        ("ship", "SH IY P"),
        ("thing", "TH IY NG"),
        ("about", "AE B AW T"),
        ("banana", "B AH N AE N IH"),
        ("attack", "AH D AE K"),
        ("store", "S T AA R"),
        ("*which child", "W IH"),
    ]);
    assert_eq!(accepted, []);
}

#[test]
fn phones_that_a_user_wrote_are_meant_as_written() {
    let pack = pack("english");
    assert!(starred(&pack, "water[W_B AO1 T ER0]", "").alternatives.is_empty());
    assert!(starred(&pack, "you *and me", "and AE1 N D").alternatives.is_empty());
    assert!(starred(&pack, "water-bed", "water W AO1 T ER0").alternatives.is_empty());
    assert!(!starred(&pack, "*first time[T AY M]", "").alternatives.is_empty());
}

#[test]
fn a_reading_that_needs_its_neighbour_says_so() {
    let pack = pack("english");
    let joins = |text, said| starred(&pack, text, "").joins(&pack.read_phones(said).unwrap());
    assert_eq!(joins("*first time", "F ER S"), Joins { previous: false, next: true });
    assert_eq!(joins("ask *her to", "ER"), Joins { previous: true, next: false });
    assert_eq!(joins("*first time", "F ER S T"), Joins::default());
}

#[test]
fn no_word_has_more_than_eight_readings() {
    let text = "it had been an internationalisation and sentimentality that was uninterestingly complicated then";
    let units = pack("english").read_prompt(text, &Lexicon::default()).unwrap().units;
    assert_eq!(units.iter().map(|unit| unit.readings().count()).max(), Some(8));
    assert!(units.iter().all(|unit| unit.readings().all_unique()));
}

#[test]
fn stress_comes_from_the_dictionary_or_from_the_users_digits() {
    let pack = pack("english");
    let stressed = |text, lexicon| {
        let unit = starred(&pack, text, lexicon);
        let primary =
            unit.forms_of(&unit.phones).map(|it| it.stress.iter().position(|&it| it == Some(Stress::Primary)));
        primary.flatten().collect_vec()
    };
    assert_eq!(stressed("banana", ""), [3]);
    assert_eq!(stressed("insult", ""), [3, 0]);
    assert_eq!(stressed("banana[B AH1 N AE0 N AH0]", ""), [1]);
    assert_eq!(stressed("banana", "banana B AH0 N AE0 N AH1"), [5]);
    assert_eq!(stressed("record[R EH K ER D]", ""), [1]);
    assert_eq!(stressed("record[R IY K ER D]", ""), [0; 0]);

    let above = starred(&pack, "above", "");
    assert_eq!([0, 1, 2].map(|index| above.is_schwa(&pack, &above.phones, index)), [true, false, false]);
}

#[test]
fn a_pack_without_the_tables_reads_as_the_dictionary_does() {
    let source = &pack("english").source;
    let old = Pack::parse(&source[..source.find("\n[stress]").unwrap()]).unwrap();
    let [phones, other] = ["AH N D", "AE N D"].map(|symbols| old.read_phones(symbols).unwrap());
    let expected = Unit { text: "and".into(), phones, alternatives: vec![other], ..Unit::default() };
    assert_eq!(starred(&old, "you *and me", ""), expected);
}

#[test]
fn a_mistake_in_a_rule_is_reported_with_its_line() {
    let source = &pack("english").source;
    for (change, cause) in [
        ("T > Q", "no phone \"Q\""),
        ("T > D / vowels _", "no phone \"vowels\""),
        ("T > D / vowel", "is not a change"),
        ("T D", "is not a change"),
    ] {
        let source = format!("{source}[[connected_speech.rules]]\nname = \"new\"\nchanges = [\"{change}\"]\n");
        let fault = Pack::parse(&source).unwrap_err();
        assert!(fault.cause.contains(cause) && fault.line == Some(source.lines().count()), "{fault}");
    }
}

#[test]
fn each_stress_that_natives_use_is_right() {
    let pack = pack("english");
    let accepted = |unit: &Unit| {
        let right = pack.right_stress(unit, &unit.phones);
        right.map(|right| (0..5).filter(|&syllable| right.accepts(syllable)).join(" "))
    };
    let cases = [("banana", "1"), ("record", "0 1"), ("afternoon", "0 2"), ("educate", "0"), ("well-liked", "0 1")];
    for (text, expected) in cases {
        assert_eq!(accepted(&starred(&pack, text, "")).as_deref(), Some(expected), "{text}");
    }
    assert_eq!(["into", "123"].map(|text| accepted(&starred(&pack, text, ""))), [None, None]);
    let timed = Unit { text: "Above".into(), phones: pack.read_phones("AH B AH V").unwrap(), ..Unit::default() };
    assert_eq!(accepted(&timed).as_deref(), Some("1"));
}
