//! The built-in packs against the papers, and packs that users write.

use articula::internals::phonology::{Lexicon, Pack, PhoneClass};
use itertools::Itertools;

use super::pack;
use crate::support::Scratch;

const TINY: &str = r#"name = "tiny"
lexicon = "words.txt"
phones = [
  { name = "k", ipa = "k", class = "consonant", attributes = ["stop"] },
  { name = "a", ipa = "a", class = "vowel", attributes = ["open"] },
]
[[categories]]
name = "manner"
attributes = [{ name = "stop", missing = "Close.", intruding = "Open." }, { name = "open", missing = "Open.", intruding = "Close." }]
[[patterns]]
name = "swap"
errors = ["k <> a"]
"#;

#[test]
fn mandarin_initials_have_the_attributes_of_li_table_1() {
    let pack = pack("mandarin");
    let count = |class| pack.phones.iter().filter(|phone| phone.class == class).count();
    assert_eq!((count(PhoneClass::Initial), count(PhoneClass::Final)), (21, 38));
    let table = [
        ("labial", "b p m f"),
        ("alveolar", "d l n t c s z"),
        ("retroflex", "zh ch sh r"),
        ("palatal", "j q x"),
        ("velar", "g h k"),
        ("stop", "b p d t g k"),
        ("fricative", "f s sh x h"),
        ("affricate", "z zh c ch j q"),
        ("nasal", "m n"),
        ("liquid", "l r"),
        ("aspirated", "p t k c ch q"),
        ("unaspirated", "b d g z zh j"),
        ("voiced", "m n l r"),
        ("unvoiced", "b p f d t g k h j q x zh ch sh z c s"),
    ];
    for (name, expected) in table {
        let attribute = pack.attribute_named(name).unwrap();
        let having =
            pack.phones.iter().filter(|it| it.class == PhoneClass::Initial && it.attributes.contains(&attribute));
        assert_eq!(having.map(|it| &it.name).sorted().join(" "), expected.split(' ').sorted().join(" "), "{name}");
    }
}

#[test]
fn mandarin_has_all_of_xus_patterns_and_marks_the_garbled_ones() {
    let pack = pack("mandarin");
    let origins = pack.patterns.iter().filter_map(|pattern| pattern.origin.clone());
    assert_eq!(origins.collect_vec(), (1..=16).map(|number| format!("Xu {number}")).collect_vec());
    assert!(pack.patterns.iter().all(|pattern| !pattern.substitutions.is_empty() || pattern.attribute.is_some()));
    let is_reading = |pattern: &articula::internals::phonology::Pattern| {
        pattern.note.as_ref().is_some_and(|it| it.starts_with("A reading"))
    };
    assert_eq!(pack.patterns.iter().positions(is_reading).map(|index| index + 1).collect_vec(), [7, 9, 11]);
}

#[test]
fn any_two_built_in_phones_differ_in_an_attribute() {
    for language in ["mandarin", "english"] {
        let pack = pack(language);
        assert!(pack.phones.iter().map(|phone| &phone.attributes).all_unique(), "{language}");
        assert!(pack.attribute_ids().all(|id| pack.phones.iter().any(|phone| phone.attributes.contains(&id))));
    }
}

#[test]
fn a_users_pack_takes_its_lexicon_along() {
    let scratch = Scratch::new();
    scratch.write("words.txt", "Kaka k a k a\nka\"'\\ k a\n");
    let loaded = Pack::load(scratch.write("tiny.toml", format!("\u{feff}{TINY}")).to_str().unwrap()).unwrap();
    let travelled = Pack::parse(&loaded.source).unwrap();
    let prompt = travelled.read_prompt("KAKA!", &Lexicon::default()).unwrap();
    assert_eq!(travelled.reading(&prompt.units[0]), "k a k a");
    assert!(travelled.read_prompt("cat", &Lexicon::default()).unwrap_err().cause.contains("\"cat\" is unknown"));
}

#[test]
fn a_wrong_pack_gets_its_line_and_cause() {
    let cases = [
        (r#"attributes = ["stop"]"#, r#"attributes = ["stopp"]"#, 4, r#"did you mean "stop""#),
        (r#"attributes = ["stop"]"#, r#"attributes = ["stop", "open"]"#, 4, "two attributes of the category"),
        (r#"attributes = ["open"]"#, r#"attributes = ["stop"]"#, 5, "have the same attributes"),
        (r#"name = "a""#, r#"name = "k""#, 5, "defined twice"),
        (r#"class = "vowel""#, r#"class = "vocal""#, 5, "vocal"),
        ("k <> a", "k > e", 12, r#"no phone "e""#),
        ("k <> a", "k a", 12, "is not an error"),
        ("errors =", "error =", 12, "unknown field"),
        (r#"lexicon = "words.txt""#, r#"prompts = "pinyin""#, 3, "need the phone"),
        (r#"lexicon = "words.txt""#, "encoder_layers = [9]", 2, "from 0 to 6"),
        (r#""words.txt""#, r#""ka k a\nki k i\n""#, 2, "lexicon entry 2"),
    ];
    for (right, wrong, line, cause) in cases {
        let fault = Pack::parse(&TINY.replace(right, wrong)).unwrap_err();
        assert!(fault.line == Some(line) && fault.to_string().contains(cause), "{wrong}: {fault}");
    }
}
