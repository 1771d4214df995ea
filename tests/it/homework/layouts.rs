//! Whose a file is, which prompt it reads and which assignment it is for.

use super::*;

/// The speakers of these files in a folder with one text.
#[track_caller]
fn speakers_in(folder: &str, names: &str) -> String {
    let scratch = files(&names.split('|').map(|name| format!("{folder}/{name}")).join("|"));
    let data = read(&scratch, &[folder], Some("one"), Options::default());
    assert!(data.faults.is_empty(), "{names}: {:?}", data.faults);
    speakers(&data)
}

#[test]
fn a_file_is_named_after_its_learner() {
    for (names, expected) in [
        ("Ann Lee.wav|ann_lee (1).wav|Ann Lee - week 2.wav|李明.wav", "Ann Lee|Ann Lee|Ann Lee|李明"),
        ("ann.wav|ann-2.wav|ann3.wav|bo 1.wav|bo 2.wav", "ann|ann|ann|bo|bo"),
        ("HW3_Ann_Lee.wav|Lee, Ann final.wav|Copy of Bo.wav|Cy 2027-01-04 at 10.32.05.wav", "Bo|Cy|Lee, Ann|Lee, Ann"),
        ("Ann Day.wav|Summer-2.wav|Story.wav|Takeshi.wav|Reco.wav", "Ann Day|Reco|Story|Summer|Takeshi"),
        ("李明第3周作业.wav|李明2.wav|20231234王芳.wav|03张伟.wav", "张伟|李明|李明|王芳"),
        ("s1.wav|s2.wav|student 1.wav|student 2.wav|ann2.wav", "ann2|s1|s2|student 1|student 2"),
        ("kid_01.wav|kid_02.wav|kid_03.wav", "kid_01|kid_02|kid_03"),
        ("01.wav|02.wav", "01|02"),
        ("Ann - tones.wav|Bo - tones.wav|tones - Cy.wav", "Ann|Bo|Cy"),
        ("Ann.wav|Recording 1.wav|Recording 2.wav", "Ann|Recording 1|Recording 2"),
        ("Li Ming.wav|Ming Li.wav|Lina.wav|Li Na.wav", "Li Ming|Li Na|Lina|Ming Li"),
        ("Ann 20231234.wav|Ann 20239999.wav", "Ann (20231234)|Ann (20239999)"),
        ("leeann_12345_67890_a.wav|leeann_LATE_12345_67891_b.wav|chenbo_222_67892_a.wav", "chenbo|leeann|leeann"),
    ] {
        assert_eq!(speakers_in("tones", names), expected, "{names}");
    }
}

#[test]
fn a_folder_may_be_a_learners_or_a_class() {
    for (folder, names, expected) in [
        ("c", "ann/poem.wav|ann/my best.wav|bo/Recording.wav", "ann|ann|bo"),
        ("c", "20231234/a.wav|20231235/a.wav", "20231234|20231235"),
        ("ann", "take 1.wav|take 2.wav", "ann|ann"),
        ("c", "unpacked here/Ann.wav|unpacked here/Bo.wav", "Ann|Bo"),
        ("c", "class3/Ann.wav|class4/Bo.wav", "Ann|Bo"),
    ] {
        assert_eq!(speakers_in(folder, names), expected, "{names}");
    }
}

#[test]
fn a_wrong_guess_is_told_and_can_be_overruled() {
    let scratch = files("ann/poem.wav|ann/best.wav|c/x/Bo.wav|c/y/Cy.wav");
    let at =
        |source, speaker_level| read(&scratch, &[source], Some("one"), Options { speaker_level, ..Options::default() });
    assert!(notes(&at("ann", None)).contains("named after their speakers; --speaker-level 1"));
    assert_eq!(
        [at("ann", Some(1)), at("c", None), at("c", Some(0))].map(|it| speakers(&it)),
        ["ann|ann", "x|y", "Bo|Cy"]
    );
}

#[test]
fn a_moodle_download_is_read_in_each_of_its_forms() {
    for pattern in
        ["WHO_assignsubmission_file_/R.wav", "WHO_assignsubmission_file/sub/R.wav", "WHO_assignsubmission_file_R.wav"]
    {
        let download = |people: &[&str]| people.iter().map(|who| pattern.replace("WHO", who)).join("|");
        for (people, expected) in [
            (&["Ann Lee_11", "Mary-Ann Day_12", "明 李_13"][..], "Ann Lee|Mary-Ann Day|明 李"),
            (&["Ann Lee_11", "Ann Lee_12", "Bo_13"], "Ann Lee (11)|Ann Lee (12)|Bo"),
            (&["Group A-Ann Lee_11", "Group B-Mary-Ann Day_12"], "Ann Lee|Mary-Ann Day"),
            (&["Tigers-Ann_11", "Tigers-Bo_12", "Lions-Cy_13"], "Ann|Bo|Cy"),
            (&["Jean-Luc Roy_11", "Jean-Paul Roy_12", "Bo_13"], "Bo|Jean-Luc Roy|Jean-Paul Roy"),
        ] {
            assert_eq!(speakers_in("ZH1-Tones-45", &download(people)), expected, "{pattern}");
        }
    }
}

#[test]
fn moodles_typed_answers_are_work_only_where_there_is_no_sound() {
    let scratch = files(
        "m/Ann_1_assignsubmission_onlinetext/onlinetext.html|m/Ann_1_assignsubmission_onlinetext/123-audio.wav|
         m/Bo_2_assignsubmission_onlinetext/onlinetext.html|m/Cy_3_assignsubmission_file/Recording.wav",
    );
    let data = read(&scratch, &["m"], Some("one"), Options::default());
    assert_eq!(data.corpus.utterances.iter().map(|it| &it.id).join(" "), "Ann_123-audio Cy_Recording");
    let class = data.class();
    assert_eq!((class.unusable.iter().map(|it| &it.speaker).join(" "), class.left_out.len()), ("Bo".into(), 0));
}

/// Each utterance as `assignment:speaker:prompt`, in the order of time.
#[track_caller]
fn work(paths: &str, sources: &[&str], text: Option<&str>) -> String {
    let data = read(&files(paths), sources, text, Options::default());
    let class = data.class();
    assert!(data.faults.is_empty() && class.unusable.is_empty(), "{paths}: {:?} {class:?}", data.faults);
    assert!(data.corpus.utterances.iter().map(|it| &it.id).all_unique());
    let place = |name: &str| class.assignments.iter().position(|it| it == name).unwrap();
    let utterances = data.corpus.utterances.iter().sorted_by_key(|it| (place(it.assignment()), &it.speaker));
    utterances.map(|it| format!("{}:{}:{}", it.assignment(), it.speaker, it.prompt.text)).join("|")
}

#[test]
fn weeks_are_assignments_with_their_own_prompts() {
    for (paths, expected) in [
        (
            "c/week10/Lee, Ann.wav|c/week10/prompt.txt=ten|c/Week 02/ann_lee/a.wav|c/Week 02/Text.txt=two|
             c/week1/Ann Lee_7_assignsubmission_file_a.wav|c/week1/Bo_8_assignsubmission_file_a.wav|c/week1/poem.txt=one|
             c/week11/prompt.txt=later|c/week12/",
            "week1:Ann Lee:one|week1:Bo:one|Week 02:Ann Lee:two|week10:Ann Lee:ten",
        ),
        (
            "c/第十周/Jose\u{301}.wav|c/第3周/JOSÉ.wav|c/第3周作业/Bo.wav|c/prompt.txt=one",
            "第3周:JOSÉ:one|第3周作业:Bo:one|第十周:JOSÉ:one",
        ),
        (
            "c/ann/week1/a.wav|c/ann/Week 02/a.wav|c/bo/week2/a.wav|c/prompts/week1.txt=one|c/prompts/week 2.txt=two",
            "week1:ann:one|Week 02:ann:two|Week 02:bo:two",
        ),
        ("c/Ann week 1.wav|c/Ann hw2.wav|c/week1.txt=one|c/hw2.txt=two", "week 1:Ann:one|hw2:Ann:two"),
        ("c/Ann - week 2.wav|c/Bo.wav|c/Cy.wav|c/poem.txt=one|c/Cy.txt=own", "c:Ann:one|c:Bo:one|c:Cy:own"),
        ("c/4.2.2027/Ann.wav|c/25.1.2027/Ann.wav|c/text.txt=one", "25.1.2027:Ann:one|4.2.2027:Ann:one"),
        (
            "c/Z-Vowels-41/Ann_1_assignsubmission_file/a.wav|c/Z-Tones-52/Ann_9_assignsubmission_file/a.wav|c/prompt.txt=one",
            "Z-Vowels-41:Ann:one|Z-Tones-52:Ann:one",
        ),
        (
            "c/poem/Ann.wav|c/poem/Bo.wav|c/poem/prompt.txt=one|c/song/Ann.wav|c/song/prompt.txt=two",
            "poem:Ann:one|poem:Bo:one|song:Ann:two",
        ),
        ("c/a.wav|c/b.wav|c/t.csv=audio,speaker,text,Week\na,ann,one,10\nb,bo,two,9", "Week 9:bo:two|Week 10:ann:one"),
        ("c/a.wav|c/t.csv=audio,speaker,text,assignment\na,ann,one,poem", "poem:ann:one"),
    ] {
        assert_eq!(work(paths, &["c"], None), expected);
    }
}

#[test]
fn a_nearer_prompt_goes_before_the_given_text() {
    let paths = "c/prompt.txt=top|c/hw1/Ann.wav|c/hw1/Bo.wav|c/hw1/Bo.txt=own|c/hw2/Ann.wav|c/hw2/prompt.txt=two";
    assert_eq!(work(paths, &["c"], Some("given")), "hw1:Ann:given|hw1:Bo:own|hw2:Ann:two");
}

#[test]
fn sources_are_assignments_only_where_they_follow_one_class() {
    let own = |stems: &str| stems.split(' ').map(|stem| format!("{stem}.wav|{stem}.txt=one")).join("|");
    assert_eq!(work(&own("song/ann/1 poem/ann/1"), &["song", "poem"], None), "song:ann:one|poem:ann:one");
    assert_eq!(work(&own("natives/ann/1 learners/bo/1"), &["natives", "learners"], None), ":ann:one|:bo:one");
    assert_eq!(work(&own("c/Ann c/Bo"), &["c"], None), ":c:one|:c:one");
    let downloads = ["week2/submissions", "week1/submissions"];
    assert_eq!(
        work("week1/submissions/Ann.wav|week2/submissions/Ann.wav", &downloads, Some("one")),
        "week1:Ann:one|week2:Ann:one"
    );
}

#[test]
fn a_stray_text_is_no_prompt_and_a_stray_file_no_learner() {
    for paths in ["c/ann/01.wav|c/ann/02.wav|c/ann/03.txt=one", "c/Ann.wav|c/Bo.wav|c/notes.txt=one"] {
        assert_eq!(speakers(&read(&files(paths), &["c"], None, Options::default())), "", "{paths}");
    }
    let scratch = files("c/hw1/Ann.wav|c/hw1/Bo.wav|c/hw1/Ann.pdf|c/hw1/grades.pdf|c/hw2/Ann.wav|c/hw2/bo.pdf");
    let class = read(&scratch, &["c"], Some("one"), Options::default()).class();
    assert_eq!(class.unusable.iter().map(|it| format!("{}:{}", it.assignment, it.speaker)).join("|"), "hw2:Bo");
    assert_eq!(class.left_out.len(), 2, "{class:?}");
}
