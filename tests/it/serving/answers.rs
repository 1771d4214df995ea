//! What the server answers, what it makes of a lesson, and what it keeps.

use serde_json::{Value, json};

use super::server::Server;
use super::{MA, SA, bytes_of, recording};
use crate::support::Scratch;

fn lines(server: &Server, field: &str) -> Value {
    server.get("/lesson").json()["lines"].as_array().unwrap().iter().map(|line| line[field].clone()).collect()
}

#[test]
fn a_posted_file_gets_the_json_of_assess_and_leaves_nothing_behind() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch.path(""), &["--language", "mandarin"]);
    let path = recording(SA);
    let printed = scratch.run(&["assess", path.to_str().unwrap(), "--text", "妈", "--language", "mandarin", "--json"]);
    let mut expected: Value = serde_json::from_str(&printed.stdout).unwrap();
    expected["utterance"] = "".into();
    let sound = bytes_of(SA);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(server.post("/assess", &[("text", "妈")], &sound).json(), expected));
        }
    });

    let header_alone = articula::internals::audio::sound::wav(&[]);
    for (query, body, cause) in [
        (&[][..], &sound[..], "one prompt"),
        (&[("text", "zhog1")], &sound, "zhog1"),
        (&[("text", "ma1")], b"", "no sound file"),
        (&[("text", "ma1")], &header_alone, "no samples"),
        (&[("text", "ma1")], b"a letter, not a recording", "sound"),
    ] {
        let answer = server.post("/assess", query, body);
        assert!(answer.status == 400 && answer.json()["error"].as_str().unwrap().contains(cause), "{}", answer.json());
    }
    assert_eq!(scratch.path("").read_dir().unwrap().count(), 0);

    let port = server.authority.split_once(':').unwrap().1;
    let second = scratch.exits(1, &["serve", "--language", "mandarin", "--port", port]);
    assert!(second.stderr.contains(&format!("port {port} is in use")), "{}", second.stderr);
}

#[test]
fn a_text_lesson_is_read_as_people_save_it() {
    let scratch = Scratch::new();
    scratch.write("week 3.txt", "\u{feff}# Greetings\r\n1. 你好！\r\n\r\n2. zhog1\r\n银行[hang2]\r\n3个\r\n");
    let server = Server::start(&scratch.path(""), &["week 3.txt", "--language", "mandarin"]);
    let piece = |text: &str, pinyin: Option<&str>| json!({ "text": text, "pinyin": pinyin });
    let expected = json!([
        [piece("1. ", None), piece("你", Some("nǐ")), piece("好", Some("hǎo")), piece("！", None)],
        [piece("银", Some("yín")), piece("行", Some("háng"))],
        [piece("3个", Some("sān gè"))],
    ]);
    assert_eq!(lines(&server, "pieces"), expected);
    let told = server.stop();
    assert!(told.contains("week 3.txt:4:"), "{told}");

    scratch.write("empty.txt", "\n\n");
    assert!(scratch.exits(1, &["serve", "empty.txt", "--language", "english"]).stderr.contains("no line to practise"));
}

#[test]
fn a_folder_lends_its_own_recordings_and_nothing_from_outside() {
    use std::os::unix::fs::symlink;
    let scratch = Scratch::new();
    for (name, text) in [("lesson/10", "十"), ("lesson/2", "二"), ("private/diary", "秘密")] {
        scratch.write(&format!("{name}.ogg"), bytes_of(MA));
        scratch.write(&format!("{name}.txt"), text);
    }
    scratch.write("lesson/sound.txt", "三");
    symlink("../private/diary.ogg", scratch.path("lesson/sound.ogg")).unwrap();
    scratch.write("lesson/text.ogg", bytes_of(SA));
    symlink("../private/diary.txt", scratch.path("lesson/text.txt")).unwrap();
    symlink("../private", scratch.path("lesson/folder")).unwrap();
    let server = Server::start(&scratch.path(""), &["lesson", "--language", "mandarin"]);
    assert_eq!(lines(&server, "text"), json!(["二", "十"]));
    assert!(server.get("/model/1").body.starts_with(b"RIFF"));
    std::fs::remove_file(scratch.path("lesson/10.ogg")).unwrap();
    symlink("../private/diary.ogg", scratch.path("lesson/10.ogg")).unwrap();
    for path in
        ["/model/1", "/model/2", "/model/-1", "/model/..%2Fprivate%2Fdiary.ogg", "/2.txt", "/../private/diary.txt"]
    {
        assert_eq!(server.get(path).status, 404, "{path}");
    }
    assert!(server.stop().contains("outside the lesson"));

    scratch.write("listed/own.ogg", bytes_of(MA));
    scratch.write("listed/lines.csv", "audio,text\nown.ogg,妈\n../private/diary.ogg,三\n");
    let server = Server::start(&scratch.path(""), &["listed", "--language", "mandarin"]);
    assert_eq!(lines(&server, "model"), json!(["model/0", null]));
    assert_eq!(server.get("/model/1").status, 404);

    let inside =
        scratch.exits(1, &["serve", "listed", "--language", "mandarin", "--port", "0", "--keep", "listed/takes"]);
    assert!(inside.stderr.contains("outside the lesson"), "{}", inside.stderr);
}

#[test]
fn kept_takes_are_read_by_assess_under_their_learners() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch.path(""), &["--language", "mandarin", "--keep", "takes"]);
    assert_eq!(server.get("/lesson").json()["keeps"], true);
    for learner in ["Ann Li", "Ann Li", "../../王明", ""] {
        let answer = server.post("/practise", &[("text", "妈"), ("learner", learner)], &bytes_of(MA));
        assert_eq!(answer.json()["isLost"], false);
    }
    let printed = scratch.run(&["assess", "takes", "--language", "mandarin", "--json"]).stdout;
    let results: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let speakers: Value = results.iter().filter(|it| it["accepted"] == true).map(|it| it["speaker"].clone()).collect();
    assert_eq!(speakers, json!(["Ann Li", "Ann Li", "learner", "王明"]));

    scratch.write("takes/Bo", "a file where the folder would be");
    let unsaved = server.post("/practise", &[("text", "妈"), ("learner", "Bo")], &bytes_of(MA)).json();
    assert!(unsaved["isLost"] == true && unsaved["standing"]["total"].is_u64(), "{}", unsaved["standing"]);
}
