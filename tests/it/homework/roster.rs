//! Rosters as they are saved, and whom a file's name means.

use articula::internals::assessment::{ClassWork, render_missing};
use articula::internals::formats::text::UTF_8;
use unicode_normalization::UnicodeNormalization;

use super::*;

fn listed(content: impl AsRef<[u8]>) -> Result<String, String> {
    let scratch = Scratch::new();
    let (learners, _) = corpus::read_roster(&scratch.write("list", content), UTF_8).map_err(|it| it.to_string())?;
    Ok(learners.iter().map(|it| format!("{}/{}/{}", it.name, it.id, it.email)).join("|"))
}

#[test]
fn a_roster_is_read_as_it_was_saved() {
    for (content, expected) in [
        ("Ann Lee\n\n李明\n", "Ann Lee//|李明//"),
        ("Class 3\r\nName\r\nLee, Ann\r\nChen, Bo\r\n", "Lee, Ann//|Chen, Bo//"),
        (
            "Chinese 101 roster\n1. Ann Lee <a@x.org>\n2. Student 7\n20231234\t李明",
            "Ann Lee//a@x.org|Student 7//|李明/20231234/",
        ),
        (
            "\u{feff}\"First name\",Surname,\"ID number\",\"Email address\"\nAnn,Lee,007,a@x.org\n明,李,,\n",
            "Ann Lee/007/a@x.org|李明//",
        ),
        (
            "Student,ID,SIS User ID,hw (1)\n    Points Possible,,,10\n\"Lee, Ann\",12,s9,8\n\"Student, Test\",13,,\n",
            "Lee, Ann/12/",
        ),
        (
            "三班名单;;\n序号;学号;姓名\n1;2023001;李明\n2;2023002;李明\n",
            "李明 (2023001)/2023001/|李明 (2023002)/2023002/",
        ),
        ("Surname\tName\nLee\tAnn\nLEE\tann\n", "Ann Lee//"),
        ("name,id,email\nAnn Lee,-,-\n-,-,-\nBo Chen,-,?\n", "Ann Lee//|Bo Chen//"),
    ] {
        assert_eq!(listed(content).as_deref(), Ok(expected), "{content}");
    }
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_column(1, 1, ["Ann Lee", "Bo Chen"]).unwrap();
    assert_eq!(listed(workbook.save_to_buffer().unwrap()).as_deref(), Ok("Ann Lee//|Bo Chen//"));
    for (content, cause) in
        [("", "names nobody"), ("name,id\nAnn,1\nLee, Bo,2\n", "list:3"), ("Ann,Lee,Thai\n", "add a header")]
    {
        assert!(listed(content).is_err_and(|fault| fault.contains(cause)), "{content}");
    }
}

#[test]
fn the_roster_gives_its_spelling_and_shows_who_is_missing() {
    let scratch = files(
        "c/roster.csv=Full name,Student ID,Email\nJosé Núñez,100001,jn@x.org\n李明,100002,\nAnn Lee,100003,\nBo Chen,100004,\n|
         c/hw1/nunez-jose.wav|c/hw1/100002.wav|c/hw1/Ann Li.wav|c/hw1/Bo.wav|c/hw1/Mary Ann Lee.wav|c/hw1/Ann Lee 100004.wav|
         c/hw2/明 李_5_assignsubmission_file/a.wav|c/hw2/Ann Lee_100004_assignsubmission_file/a.wav|
         c/hw3/jn.wav|c/hw3/chenbo_555_67890_a.wav",
    );
    let data = read(&scratch, &["c"], Some("one"), Options::default());
    let class = ClassWork::expected(&data);
    assert_eq!(class.strangers(), ["Ann Lee (100004)", "Ann Li", "Bo", "Mary Ann Lee"]);
    assert_eq!(render_missing(&class), ["hw1: Ann Lee, Bo Chen", "hw2: José Núñez, Bo Chen", "hw3: 李明, Ann Lee"]);
    for hint in ["\"Ann Li\" (did you mean \"Ann Lee\"?)", "\"Bo\" (did you mean \"Bo Chen\"?)"] {
        assert!(notes(&data).contains(hint), "{}", notes(&data));
    }
    assert!(data.faults.is_empty() && class.left_out.is_empty(), "{:?}", class.left_out);
}

#[test]
fn namesakes_are_matched_only_by_their_numbers() {
    let download = "c/Ann Lee_11_assignsubmission_file/a.wav|c/Ann Lee_12_assignsubmission_file/a.wav";
    for (roster, strangers) in [
        ("Identifier,Full name\nParticipant 11,Ann Lee\nParticipant 12,Ann Lee", 0),
        ("Full name,Email\nAnn Lee,a@x.org\nAnn Lee,b@x.org", 2),
        ("Ann Lee", 2),
    ] {
        let data = read(&files(&format!("{download}|c/roster.csv={roster}")), &["c"], Some("one"), Options::default());
        assert_eq!(
            (data.corpus.speakers.len(), ClassWork::expected(&data).strangers().len()),
            (2, strangers),
            "{roster}"
        );
    }
}

#[test]
fn every_way_of_typing_a_name_finds_its_learner_and_a_misspelling_nobody() {
    const GIVEN: [(&str, &str); 5] = [
        ("Zoë", "Zoe"),
        ("Łukasz", "Lukasz"),
        ("Mary-Ann", "Mary Ann"),
        ("Thị Hương", "Thi Huong"),
        ("Xiaoming", "Xiao Ming"),
    ];
    const FAMILY: [(&str, &str); 5] =
        [("O'Brien", "OBrien"), ("Núñez", "Nunez"), ("Groß", "Gross"), ("van Dijk", "van Dijk"), ("Day", "Day")];
    let roster =
        GIVEN.iter().cartesian_product(FAMILY).map(|(given, family)| format!("{} {}", given.0, family.0)).join("\n");
    for seed in 0..12 {
        let (mut random, scratch, mut expected) = (fastrand::Rng::with_seed(seed), Scratch::new(), Vec::new());
        scratch.write("c/roster.txt", &roster);
        for (given, family) in GIVEN.iter().cartesian_product(FAMILY) {
            let is_misspelt = random.u8(..4) == 0;
            let (first, last) = if random.bool() { (given.0, family.0) } else { (given.1, family.1) };
            let last = if is_misspelt { format!("{last}q") } else { last.to_owned() };
            let name = [format!("{first} {last}"), format!("{last} {first}"), format!("{last}, {first}")];
            let name = name[random.usize(..3)].replace(' ', random.choice([" ", "_", "-", ""]).unwrap());
            let name = random.choice([name.to_lowercase(), name.nfd().collect(), name]).unwrap();
            let stem = random.choice(["@", "@ (2)", "hw3_@", "@ - take 2", "@-2", "07 @"]).unwrap().replace('@', &name);
            scratch.write(&format!("c/{stem}.wav"), "");
            expected.push((stem, (!is_misspelt).then(|| format!("{} {}", given.0, family.0))));
        }
        let utterances = read(&scratch, &["c"], Some("one"), Options::default()).corpus.utterances;
        for (stem, learner) in expected {
            let speaker = &utterances.iter().find(|it| it.id == stem).unwrap().speaker;
            assert_eq!(roster.lines().find(|name| name == speaker), learner.as_deref(), "seed {seed}: {stem}");
        }
    }
}
