use std::collections::BTreeMap;
use std::sync::Mutex;

use articula::internals::assessment::{ClassWork, Submission};
use articula::internals::report::{handout, sheets};
use articula::{Assessment, Pack, Ratings, Rejection};
use itertools::Itertools;

use super::said;

const TEACHER: &str = "_teacher-only.html";

fn work(pack: &Pack, speaker: &str, assignment: &str, total: u8, words: &str) -> Submission {
    let ratings = Some(Ratings { total, completeness: 100, ..Ratings::default() });
    let assessment =
        Assessment { speaker: speaker.into(), assignment: assignment.into(), ratings, ..said(pack, words) };
    Submission { assessment, ..Submission::default() }
}

fn pages(pack: &Pack, class: &ClassWork) -> BTreeMap<String, String> {
    let pages = Mutex::new(BTreeMap::new());
    let write = |name: &str, page| {
        assert!(pages.lock().unwrap().insert(name.to_owned(), page).is_none(), "{name}");
        Ok(())
    };
    sheets(pack, class, &|_| None, &write).unwrap();
    pages.into_inner().unwrap()
}

fn text(page: &str) -> String {
    let markup = regex::Regex::new(r"(?s)<style>.*?</style>|<script>.*?</script>|<[^>]*>").unwrap();
    markup.replace_all(page, "").replace("&#x2f;", "/")
}

#[test]
fn a_sheet_has_three_things_to_practise_and_nothing_of_anybody_else() {
    let pack = Pack::load("english").unwrap();
    let mut silent = work(&pack, "Cyrus", "week2", 0, "thin:TH:TH");
    silent.assessment.reason = Some(Rejection::Silence);
    let annika = [
        work(&pack, "Annika", "week1", 50, "old:L:R"),
        work(&pack, "Annika", "week2", 60, "thin:TH:S very:V:W red:R:L zoo:Z:S sit:IH:IY"),
    ];
    let others = [work(&pack, "Boris", "week1", 90, "thank:TH:S thin:TH:S"), silent];
    let roster = ["Annika", "Boris", "Cyrus", "Dagny"].map(String::from).to_vec();
    let all =
        pages(&pack, &ClassWork { submissions: [annika.clone(), others].concat(), roster, ..ClassWork::default() });

    let alone = pages(&pack, &ClassWork { submissions: annika.to_vec(), ..ClassWork::default() });
    assert!(all["Annika.html"] == alone["Annika.html"]);
    let (practice, _) = all["Annika.html"].split_once("What you read").unwrap();
    assert_eq!((practice.matches("<article").count(), practice.matches("<figure").count()), (3, 3));
    for (file, expected) in [
        ("Annika.html", "too early to tell"),
        ("Boris.html", "Nothing was handed in for week2. This sheet is about week1."),
        ("Cyrus.html", "Not assessed: the recording is silent."),
        ("Dagny.html", "Nothing was handed in for week1, week2."),
        (TEACHER, "Missing (2): Boris, Dagny"),
        (TEACHER, "To record again (1): Cyrus"),
        (TEACHER, "Heard as /s/ (2 learners) in “thin” (twice) and “thank”."),
    ] {
        assert!(text(&all[file]).contains(expected), "{expected} is not in {}", text(&all[file]));
    }
}

#[test]
fn a_claim_of_progress_says_when_the_texts_differed() {
    let pack = Pack::load("english").unwrap();
    for (later, is_warned) in [("thin:TH:TH", false), ("thank:TH:TH", true)] {
        let weeks = [("w1", 30, "thin:TH:S"), ("w2", 32, "thin:TH:S"), ("w3", 80, later), ("w4", 85, later)];
        let submissions =
            weeks.map(|(week, total, word)| work(&pack, "ann", week, total, &[word; 30].join(" "))).to_vec();
        let sheet = text(&pages(&pack, &ClassWork { submissions, ..ClassWork::default() })["ann.html"]);
        assert!(sheet.contains("Your rating has risen") && sheet.contains("Your /θ/ has improved"), "{sheet}");
        assert_eq!(sheet.contains("an easier or a harder text"), is_warned);
    }
}

#[test]
fn any_name_gets_a_safe_file_of_its_own_and_stays_text() {
    let pack = Pack::load("english").unwrap();
    let long = "李".repeat(300);
    let names = [
        "ann",
        "Ann",
        "class",
        "_teacher-only",
        "../x",
        "x",
        "a/b",
        "a:b",
        "",
        "?",
        "CON",
        "李 明",
        "é",
        "e\u{301}",
        "<q>{{ 1 }}",
        &long,
    ];
    let submissions = names.map(|name| work(&pack, name, "<u>", 70, "<s>:TH:S")).to_vec();
    let class = ClassWork { submissions, left_out: vec!["<q>.zip".into()], ..ClassWork::default() };
    let pages = pages(&pack, &class);
    assert_eq!(pages.keys().map(|it| it.to_lowercase()).unique().count(), names.len() + 1);
    for file in pages.keys().filter(|it| *it != TEACHER) {
        assert!(
            file.starts_with(char::is_alphanumeric) && file.len() < 255 && !file.contains(['/', ':', '<', '?']),
            "{file}"
        );
        assert!(pages[TEACHER].contains(&format!("href=\"{}\"", file.replace(' ', "%20"))), "{file}");
    }
    assert!(pages.contains_key("李 明.html") && !pages.contains_key("CON.html"));
    let handout = handout(&pack, &class).unwrap();
    assert!(handout.contains("&lt;q&gt;{{ 1 }}"));
    assert!(pages.values().chain([&handout]).all(|page| ["<q>", "<u>", "<s>"].iter().all(|it| !page.contains(it))));
}
