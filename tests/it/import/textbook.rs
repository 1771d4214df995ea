//! A word in, the letters of each of its phones out.

use articula::internals::phonology::Lexicon;
use itertools::Itertools;

use super::pack;

#[track_caller]
fn check(language: &str, cases: &[(&str, &str)]) {
    let pack = pack(language);
    let spell = |text| {
        let unit = pack.read_prompt(text, &Lexicon::default()).unwrap().units.remove(0);
        let spelling = pack.spelling(&unit, &unit.phones, unit.tones.first().copied());
        assert_eq!(spelling.phones.len(), unit.phones.len(), "{text}");
        spelling.phones.iter().map(|bytes| &spelling.letters[bytes.clone()]).join(" ")
    };
    assert_eq!(
        cases.iter().map(|&(text, _)| (text, spell(text))).collect_vec(),
        cases.iter().map(|it| (it.0, it.1.into())).collect_vec()
    );
}

#[test]
fn pinyin_is_written_as_in_a_textbook() {
    let finals = [("对", "d uì"), ("六", "l iù"), ("论", "l ùn"), ("四", "s ì"), ("女", "n ǚ"), ("略", "l üè")];
    check("mandarin", &finals);
    let others = [("去", "q ù"), ("月", "yuè"), ("有", "yǒu"), ("好", "h ǎo"), ("的", "d e"), ("xiong2", "x ióng")];
    check("mandarin", &others);
    check("mandarin", &[("你好", "n ǐ"), ("不要", "b ú"), ("一个", "yí")]);
    let pack = pack("mandarin");
    let names = ["uei", "iou", "uen", "v", "van", "ii", "zh"].map(|it| pack.sound_name(pack.phone_named(it).unwrap()));
    assert_eq!(names.iter().map(|name| &name.symbol).join(" "), "ui iu un ü üan i zh");
    let here = pack.read_prompt("这儿", &Lexicon::default()).unwrap().units.remove(0);
    let spelling = pack.spelling(&here, &here.phones, Some(4));
    assert_eq!((spelling.characters.as_deref(), spelling.letters.as_str()), (Some("这儿"), "zhèr"));
}

#[test]
fn each_english_phone_has_its_letters() {
    check(
        "english",
        &[
            ("Thought", "Th ough t"),
            ("KNIGHT", "KN IGH T"),
            ("nation", "n a ti o n"),
            ("please", "p l ea s"),
            ("six", "s i x x"),
            ("cute", "c u u t"),
            ("table", "t a b l l"),
            ("walked", "w al k ed"),
            ("don’t", "d o n t"),
            ("café", "c a f é"),
            ("2", "2 2"),
        ],
    );
}
