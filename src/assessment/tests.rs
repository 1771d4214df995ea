use itertools::Itertools;

use super::*;
use crate::detectors::{AttributeScore, Feature, PathStep, Percentiles, TreePath};
use crate::phonology::{Pack, PhoneId};

fn mandarin() -> Pack {
    Pack::load("mandarin").unwrap()
}

fn phone(pack: &Pack, name: &str) -> PhoneId {
    pack.phone_named(name).unwrap()
}

/// `tests` are the tree's from the root down, each at a strength of 50%. `strengths` are in percent; an attribute
/// that they leave out is as usual.
fn feedback(target: &str, heard: Option<&str>, tests: &[&str], strengths: &[(&str, f32)]) -> Vec<Feedback> {
    let pack = mandarin();
    let target = phone(&pack, target);
    let log = |percent: f32| (percent / 100.0).ln();
    let reading = |attribute| {
        let is_own = pack.phone(target).attributes.contains(&attribute);
        let [low, median, high] = if is_own { [70.0, 90.0, 99.0] } else { [0.1, 1.0, 10.0] }.map(log);
        let given = strengths.iter().find(|(name, _)| *name == pack.attribute(attribute).name);
        AttributeScore {
            attribute,
            value: given.map_or(median, |(_, percent)| log(*percent)),
            usual: Percentiles { low, median, high },
        }
    };
    let step = |(node, name): (usize, &&str)| {
        let AttributeScore { attribute, value, usual } = reading(pack.attribute_named(name).unwrap());
        let above = value > log(50.0);
        let blame = if above == (usual.median > log(50.0)) { -0.2 } else { 0.2 };
        PathStep { node, feature: Feature::Attribute(attribute), threshold: log(50.0), value, above, blame }
    };
    let steps = tests.iter().enumerate().map(step).collect();
    let path = TreePath { steps, leaf: tests.len(), attributes: pack.attribute_ids().map(reading).collect() };
    advise(&pack, target, heard.map(|name| phone(&pack, name)), &path)
}

#[track_caller]
fn check(target: &str, heard: Option<&str>, tests: &[&str], strengths: &[(&str, f32)], expected: &[&str]) {
    assert_eq!(feedback(target, heard, tests, strengths).iter().map(Feedback::finding).collect_vec(), expected);
}

#[test]
fn the_higher_test_comes_first_as_in_lis_tree_for_s() {
    let expected = ["fricative weak: 30%, needs over 50%", "alveolar missing: 4%, needs over 50%"];
    check("s", None, &["fricative", "alveolar"], &[("fricative", 30.0), ("alveolar", 4.0)], &expected);
    check("s", None, &["fricative", "alveolar"], &[("alveolar", 4.0)], &expected[1..]);
}

#[test]
fn a_foreign_attribute_intrudes_as_in_lis_data_driven_tree_for_t() {
    check("t", None, &["aspirated", "velar"], &[("velar", 80.0)], &["velar intruding: 80%, needs under 50%"]);
}

#[test]
fn a_path_that_passes_still_gives_advice() {
    check("zh", Some("z"), &["affricate"], &[("retroflex", 40.0)], &["retroflex weak: 40%, needs over 70%"]);
    check("zh", None, &["affricate"], &[("unaspirated", 60.0)], &["unaspirated weak: 60%, needs over 70%"]);
}

#[test]
fn advice_keeps_to_what_separates_the_heard_phone() {
    let strengths = [("affricate", 45.0), ("palatal", 55.0), ("retroflex", 5.0)];
    check("zh", Some("z"), &["affricate", "palatal"], &strengths, &["retroflex missing: 5%, needs over 70%"]);
}

#[test]
fn a_difference_that_follows_from_another_gets_no_advice() {
    let strengths = [("affricate", 20.0), ("unaspirated", 2.0)];
    check("zh", Some("sh"), &["unaspirated"], &strengths, &["affricate missing: 20%, needs over 70%"]);
    let strengths = [("unaspirated", 90.0), ("fricative", 2.0)];
    check("f", Some("b"), &["unaspirated"], &strengths, &["fricative missing: 2%, needs over 70%"]);
}

#[test]
fn a_vowel_that_lost_its_r_is_told_to_curl_the_tongue() {
    let (pack, path) =
        (Pack::load("english").unwrap(), TreePath { steps: Vec::new(), leaf: 0, attributes: Vec::new() });
    assert_eq!(advise(&pack, phone(&pack, "ER"), Some(phone(&pack, "AH")), &path)[0].attribute, "retroflex");
}

#[test]
fn every_substitution_of_both_packs_gets_true_advice() {
    for pack in ["mandarin", "english"].map(|name| Pack::load(name).unwrap()) {
        let path = TreePath { steps: Vec::new(), leaf: 0, attributes: Vec::new() };
        for it in pack.patterns.iter().flat_map(|pattern| &pattern.substitutions) {
            let advice = advise(&pack, it.target, Some(it.heard), &path);
            let is_right =
                |one: &Feedback| Diagnosis { target: it.target, heard: it.heard, advice: one.id }.is_right(&pack);
            assert!(!advice.is_empty() && advice.iter().all(is_right), "{}", pack.names(&[it.target, it.heard]));
        }
    }
}

#[test]
fn the_baseline_gives_each_phone_its_commonest_advice() {
    let pack = mandarin();
    let case = |heard, advice| Diagnosis {
        target: phone(&pack, "ch"),
        heard: phone(&pack, heard),
        advice: pack.attribute_named(advice),
    };
    let cases = [case("c", "retroflex"), case("c", "retroflex"), case("zh", "aspirated"), case("c", "none")];
    assert_eq!(cases.map(|it| it.is_right(&pack)), [true, true, true, false]);
    assert_eq!(commonest_advice(&cases).iter().map(|it| it.is_right(&pack)).collect_vec(), [true, true, false, true]);
}

/// 这是书: the zh is flat, the last sh is left out and its tone falls.
fn assessment(speaker: &str) -> Assessment {
    let said = |unit, phone: &str, heard: &str, score| AssessedPhone {
        unit,
        phone: phone.into(),
        start: 0.31,
        end: f64::from(0.42_f32),
        score,
        verdict: Verdict::of(score > 0.5),
        doubtful: false,
        log_odds: 0.0,
        heard: heard.into(),
        feedback: Vec::new(),
        omitted: false,
    };
    let advice = Feedback {
        advice: "Curl it.".into(),
        ..feedback("zh", Some("z"), &["retroflex"], &[("retroflex", 4.0)]).remove(0)
    };
    let phones = vec![
        AssessedPhone { feedback: vec![advice], ..said(0, "zh", "z", 0.93) },
        said(1, "sh", "sh", 0.1),
        AssessedPhone { omitted: true, ..said(2, "sh", "u", 0.99) },
        said(2, "u", "u", 0.1),
    ];
    let tone = AssessedTone {
        unit: 2,
        tone: 1,
        heard: 4,
        score: 0.88,
        verdict: Verdict::Incorrect,
        doubtful: false,
        log_odds: 0.0,
        advice: Some("Stay high.".into()),
    };
    let units = ["这", "是", "书"].map(|text| AssessedUnit { text: text.into(), ..AssessedUnit::default() }).into();
    Assessment {
        utterance: "a01".into(),
        accepted: true,
        phones,
        tones: vec![tone],
        speaker: speaker.into(),
        units,
        ..Assessment::default()
    }
}

#[test]
fn json_has_the_documented_keys() {
    let mut assessment = assessment("");
    assessment.phones.truncate(1);
    assessment.units.truncate(1);
    let expected = concat!(
        r#"{"utterance":"a01","speaker":"","accepted":true,"reason":null,"ratings":null,"#,
        r#""units":[{"text":"这","start":0.0,"end":0.0,"rating":0,"status":"spoken"}],"#,
        r#""phones":[{"unit":0,"phone":"zh","start":0.31,"end":0.42,"score":0.93,"verdict":"incorrect","doubtful":false,"#,
        r#""heard":"z","feedback":[{"attribute":"retroflex","advice":"Curl it."}]}],"#,
        r#""tones":[{"unit":2,"tone":1,"heard":4,"score":0.88,"verdict":"incorrect","doubtful":false}],"notes":[]}"#
    );
    assert_eq!(serde_json::to_string(&assessment).unwrap(), expected);
}
