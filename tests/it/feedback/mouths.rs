use std::path::Path;

use articula::Pack;
use articula::internals::assessment::{Mouths, Recording};
use articula::internals::phonology::{Manner, Phase, Place};
use articula::internals::report::{FEEDBACK_STYLE, feedback};
use itertools::Itertools;

use super::{reading, said};

fn mouths(pack: &Pack, word: &str) -> Option<Mouths> {
    Recording::new(pack, &said(pack, word)).findings[0].slips[0].mouths
}

/// It leaves `target/tmp/mouths-LANGUAGE.html`, to be looked at after a change to the drawing.
#[test]
fn every_confusion_of_the_built_in_packs_has_two_different_pictures_and_captions() {
    for language in ["mandarin", "english"] {
        let pack = Pack::load(language).unwrap();
        let mut sheet = format!("<meta charset=utf-8><style>{FEEDBACK_STYLE}figure{{float:left;width:250px}}</style>");
        for target in pack.phone_ids() {
            for heard in pack.confusions(target) {
                let page = feedback(&pack, &reading(&pack, &[("x", target, heard)]), None).unwrap();
                let figure = &page[page.find("<figure>").unwrap()..page.find("</figure>").unwrap()];
                let pictures = figure.split("<svg").skip(1).map(|it| it.split_once("</svg>").unwrap()).collect_vec();
                let pair = pack.names(&[target, heard]);
                assert!(pictures.len() == 2 && pictures[0].0 != pictures[1].0, "{pair}");
                assert!(!pictures[1].1.starts_with("<span></span>") && !figure.contains("NaN"), "{pair}");
                sheet += &format!("{figure}</figure>\n");
            }
        }
        std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mouths-{language}.html")), sheet).unwrap();
    }
}

#[test]
fn the_moment_that_is_drawn_is_the_one_that_differs() {
    let pack = Pack::load("mandarin").unwrap();
    let coda = mouths(&pack, "x:ing:in").unwrap();
    assert_eq!(
        (coda.phase, coda.wanted.place, coda.said.unwrap().place),
        (Phase::End, Some(Place::Velum), Some(Place::Ridge))
    );
    assert_eq!(coda.wanted.manner, Some(Manner::Nasal));
    let medial = mouths(&pack, "x:ve:ie").unwrap();
    assert_eq!(
        (medial.phase, medial.wanted.round, medial.said.unwrap().round),
        (Phase::Start, Some(true), Some(false))
    );
    // The i of shi is not the i of xi.
    assert_eq!(mouths(&pack, "x:iii:e").unwrap().wanted.place, Some(Place::Curled));
    assert_eq!(mouths(&pack, "x:f:p").unwrap().wanted.place, Some(Place::LipOnTeeth));
}

#[test]
fn a_users_pack_has_pictures_where_it_tells_how() {
    let source = r#"name = "example"
phones = [
  { name = "p", ipa = "p", class = "consonant", attributes = ["lippy"] },
  { name = "k", ipa = "k", class = "consonant", attributes = ["backy"] },
]
[[categories]]
name = "place"
attributes = [{ name = "lippy", missing = "Use your lips.", intruding = "-" }, { name = "backy", missing = "-", intruding = "-" }]
"#;
    let plain = Pack::parse(source).unwrap();
    let page = feedback(&plain, &said(&plain, "pa:p:k"), None).unwrap();
    assert!(page.contains("Use your lips.") && !page.contains("<figure>"), "{page}");

    let with = |table: &str| Pack::parse(&format!("{source}[pictures.mouth]\n{table}"));
    let drawn = with(r#"lippy = { place = "lips", manner = "stop" }"#).unwrap();
    assert_eq!(mouths(&drawn, "pa:p:k").unwrap().wanted.place, Some(Place::Lips));
    for (mistake, cause) in
        [("lipy = {}", "lippy"), ("lippy = { height = 2.0 }", "0 and 1"), ("lippy = { place = 'x' }", "velum")]
    {
        let fault = with(mistake).unwrap_err();
        assert!(fault.line == Some(10) && fault.to_string().contains(cause), "{fault}");
    }
}

#[test]
fn the_pack_that_an_old_project_keeps_has_the_pictures_too() {
    let project = crate::support::fixture("format-1-with-sound", "old");
    let copy = walkdir::WalkDir::new(project.path("old")).into_iter().flatten();
    let pack = copy.filter_map(|it| articula::Project::open(it.path()).ok()).next().unwrap().pack().clone();
    assert_eq!(mouths(&pack, "x:zh:z").unwrap().wanted.place, Some(Place::Curled));
}
