//! A project that grows by a download each week.

use std::io::Write;

use articula::Project;

use super::*;

fn zip(scratch: &Scratch, name: &str, entries: &[&str]) {
    let mut zip = zip::ZipWriter::new(std::fs::File::create(scratch.path(name)).unwrap());
    for entry in entries {
        zip.start_file(*entry, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&if entry.ends_with(".wav") { hum(entry) } else { Vec::new() }).unwrap();
    }
    zip.finish().unwrap();
}

fn import(more: &str) -> Vec<&str> {
    ["import", "--project", "p", "--language", "english"].into_iter().chain(more.split(' ')).collect()
}

#[test]
fn a_project_keeps_each_weeks_text_sound_and_roster() {
    let scratch = files("list.txt=Ann Lee\nBo Chen\nCy Wu|song/lee_ann.wav");
    zip(&scratch, "poem.zip", &["Ann Lee_1_assignsubmission_file/a.wav", "Bo Chen_2_assignsubmission_file/a.mp3"]);
    scratch.run(&import("poem.zip --text one --roster list.txt"));
    std::fs::remove_file(scratch.path("poem.zip")).unwrap();
    std::fs::remove_file(scratch.path("list.txt")).unwrap();
    let said = scratch.run(&import("song --add --text two")).stdout;
    assert!(said.contains("missing in poem: Cy Wu\n  missing in song: Bo Chen, Cy Wu"), "{said}");
    assert!(scratch.exits(1, &import("--text three")).stderr.contains("name the SOURCE"));

    std::fs::rename(scratch.path("p"), scratch.path("moved")).unwrap();
    assert!(scratch.run(&["import", "--project", "moved"]).stdout.contains("up to date"));
    let project = Project::open(scratch.path("moved")).unwrap();
    let utterances = project.corpus().unwrap().utterances;
    let work = utterances.iter().map(|it| format!("{}:{}:{}", it.assignment(), it.speaker, it.prompt.text));
    assert_eq!(work.sorted().join("|"), "poem:Ann Lee:one|song:Ann Lee:two");
    assert!(utterances.iter().all(|it| it.recording.as_ref().unwrap().path.is_file()));
    let class = project.unassessed_work().unwrap();
    let unusable = &class.submissions.iter().exactly_one().unwrap().assessment;
    assert_eq!((&*unusable.speaker, &*unusable.assignment, class.roster.len()), ("Bo Chen", "poem", 3));
}

#[test]
fn a_zip_file_neither_leaves_its_folder_nor_replaces_another_weeks_work() {
    let scratch = files("cut.zip=PK\x03\x04");
    zip(&scratch, "bad.zip", &["Ann.wav", "../Bo.wav"]);
    for (name, cause) in [("bad.zip", "leads out of the zip file"), ("cut.zip", "cannot be read")] {
        assert!(scratch.exits(1, &import(&format!("{name} --text one"))).stderr.contains(cause));
    }
    zip(&scratch, "work.zip", &["Ann.wav"]);
    scratch.run(&import("work.zip --text one"));
    zip(&scratch, "work.zip", &["Ann.wav", "Bo.wav"]);
    assert!(scratch.run(&import("work.zip --add")).stdout.contains("2 utterances by 2 speakers"));
    zip(&scratch, "work.zip", &["Cy.wav"]);
    assert!(scratch.exits(1, &import("work.zip --add --text two")).stderr.contains("rename this one"));
    assert_eq!(scratch.path("p/.unpacked").read_dir().unwrap().count(), 2);
}

#[test]
fn the_folders_of_an_ordinary_corpus_do_not_change_its_stamp() {
    let scratch = files("c/week1/ann/a.wav|c/week1/ann/a.txt=one|c/week2/bo/b.wav|c/week2/bo/b.txt=two");
    scratch.run(&import("c"));
    let stamp = scratch.read("p/stamps/import");
    assert_eq!(Project::open(scratch.path("p")).unwrap().corpus().unwrap().utterances[1].assignment(), "week2");
    std::fs::rename(scratch.path("c/week1/ann"), scratch.path("c/ann")).unwrap();
    std::fs::rename(scratch.path("c/week2/bo"), scratch.path("c/bo")).unwrap();
    scratch.run(&import("c"));
    assert_eq!(scratch.read("p/stamps/import"), stamp);
}
