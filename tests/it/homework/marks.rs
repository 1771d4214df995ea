//! What a mark is, and the files that `assess` writes.

use articula::internals::assessment::{ClassWork, Submission};
use articula::{Assessment, Ratings, Rejection};
use calamine::{Data, Reader};
use serde_json::{Value, json};

use super::*;

#[test]
fn the_best_take_of_each_prompt_counts() {
    let take = |speaker: &str, prompt: &str, total: Option<u8>| Submission {
        assessment: Assessment {
            speaker: speaker.into(),
            ratings: Some(Ratings { total: total.unwrap_or(99), ..Ratings::default() }),
            reason: total.is_none().then_some(Rejection::Partial { spoken: 1, of: 9 }),
            ..Assessment::default()
        },
        prompt: prompt.into(),
        ..Submission::default()
    };
    let submissions = vec![
        take("ann", "one", Some(90)),
        take("ann", "one\n", Some(40)),
        take("ann", "two", None),
        take("ann", "two", Some(71)),
        take("bo", "one", Some(60)),
        take("cy", "two", None),
        Submission { is_absent: true, ..take("di", "", None) },
    ];
    let class = ClassWork { submissions, roster: vec!["ed".into(), "ann".into()], ..ClassWork::default() };
    let marks =
        class.marks().iter().map(|it| (it.speaker, it.status.name(), it.ratings.map(|it| it.total))).collect_vec();
    let expected = [
        ("ed", "missing", None),
        ("ann", "handed in", Some(81)),
        ("bo", "incomplete", Some(60)),
        ("cy", "record again", None),
        ("di", "missing", None),
    ];
    assert_eq!(marks, expected);
}

fn take() -> Vec<u8> {
    std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1-with-sound/source/ann/02.ogg")).unwrap()
}

fn assess(more: &str) -> Vec<&str> {
    ["assess", "--language", "mandarin", "--text", "sa1"].into_iter().chain(more.split(' ')).collect()
}

#[test]
fn a_class_gets_a_gradebook_and_sheets_that_are_no_homework_themselves() {
    let scratch = files("hw/roster.csv=name,id\n李明,0071\n=1+1,0072\nBo,0073|hw/Bo.mp3=|hw/out/page.html=mine");
    scratch.write("hw/李明.ogg", take());
    scratch.write("hw/Cy.ogg", take());
    let run = |gradebook: &str| {
        let printed = scratch.run(&assess(&format!("hw --json --sheets hw/out --gradebook hw/{gradebook}"))).stdout;
        printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect_vec()
    };
    let lines = run("out/marks.csv");
    assert_eq!(lines.iter().map(|it| it["speaker"].as_str().unwrap()).join(" "), "Bo Cy 李明");
    assert_eq!(lines[0]["missing"], json!([{"speaker": "=1+1", "assignment": "hw"}]));
    assert_eq!(lines[0]["not_on_roster"], json!(["Cy"]));
    let (total, csv) = (lines[2]["ratings"]["total"].as_f64().unwrap(), scratch.read("hw/out/marks.csv"));
    let rows = csv.lines().map(|line| line.split(',').take(4).join(",")).collect_vec();
    let expected = format!(
        "\u{feff}speaker,assignment,status,total|李明,hw,handed in,{total}|'=1+1,hw,missing,|Bo,hw,record again,|Cy,hw,handed in,{total}"
    );
    assert_eq!(rows.join("|"), expected);
    assert!(scratch.path("hw/out/Cy.html").exists());

    std::fs::remove_file(scratch.path("hw/Cy.ogg")).unwrap();
    let again = run("marks.xlsx");
    assert!(
        again.len() == 2 && again[0].get("left_out").is_none() && !again[0].to_string().contains("marks."),
        "{again:?}"
    );
    assert!(!scratch.path("hw/out/Cy.html").exists());
    assert_eq!((scratch.read("hw/out/page.html"), scratch.read("hw/out/marks.csv")), ("mine".into(), csv));
    let sheet =
        calamine::open_workbook_auto(scratch.path("hw/marks.xlsx")).unwrap().worksheet_range_at(0).unwrap().unwrap();
    let cells = [(1, 3), (1, 14), (2, 0), (2, 3)].map(|place| sheet[place].clone());
    assert_eq!(cells, [Data::Float(total), Data::String("0071".into()), Data::String("=1+1".into()), Data::Empty]);
}

#[test]
fn a_bad_destination_is_refused_before_anything_is_assessed() {
    let scratch = files("mine.csv=a,b|list.csv=Ann");
    scratch.write("hw/Ann.ogg", take());
    scratch.run(&assess("hw/Ann.ogg --sheets out"));
    scratch.write("out/Ann.html", "my remarks");
    for options in [
        "--gradebook mine.csv",
        "--gradebook a.pdf",
        "--sheets mine.csv",
        "--sheets out",
        "--roster list.csv --gradebook list.csv --force",
    ] {
        assert_eq!(scratch.exits(1, &assess(&format!("hw {options}"))).stdout, "", "{options}");
    }
    assert_eq!(["mine.csv", "list.csv", "out/Ann.html"].map(|it| scratch.read(it)), ["a,b", "Ann", "my remarks"]);
    scratch.run(&assess("hw --gradebook mine.csv --sheets out --force"));
    assert!(scratch.read("mine.csv").contains("Ann,hw,handed in") && scratch.read("out/Ann.html").contains("<style"));
}
