//! Sources that need no audio: tables of scored segments, and Kaldi posteriors.

use articula::internals::project::Project;
use articula::internals::segments::Segments;
use articula::internals::segments::schema::{Column, Score};

use super::*;
use crate::support::{Scratch, shared};

fn import(scratch: &Scratch, sources: &[&str], language: &str) -> (Segments, String) {
    let outcome = scratch.run(&[&["import", "--project", "p", "--language", language], sources].concat());
    (Project::open(scratch.path("p")).unwrap().segment_table().unwrap(), outcome.stderr)
}

fn texts(segments: &Segments, column: Column) -> String {
    segments.text(column).unwrap().iter().map(|text| text.unwrap_or("-")).join(" ")
}

#[test]
fn rows_in_any_order_become_utterances_with_their_scores() {
    let scratch = Scratch::new();
    let rows = "Utterance;Speaker;Position;Phone;Label;Heard;Retroflex;attr_Affricative;L1\nu1;ann;1;i;OK;;-0,5;NA;Thai\nu2;bo;0;ü;;;-3;-4;Urdu\nu1;ann;0;ZH;Wrong;z;-2,25;-0,1;Thai\n";
    scratch.write("t.csv", rows);
    let (segments, _) = import(&scratch, &["t.csv"], "mandarin");
    let columns =
        [Column::Utterance, Column::Phone, Column::Label, Column::Heard].map(|column| texts(&segments, column));
    assert_eq!(columns, ["u1 u1 u2", "zh i v", "incorrect correct -", "z - -"]);
    assert_eq!(segments.scores("attribute:retroflex").unwrap(), [-2.25, -0.5, -3.0]);
    assert!(segments.scores("attribute:affricate").unwrap()[1].is_nan());

    // The project's own table is a source too.
    std::fs::rename(scratch.path("p/segments.parquet"), scratch.path("t.parquet")).unwrap();
    std::fs::remove_dir_all(scratch.path("p")).unwrap();
    assert!(import(&scratch, &["t.parquet"], "mandarin").0.frame().equals_missing(segments.frame()));
}

#[test]
fn two_arff_tables_match_by_name_and_not_by_position() {
    let scratch = Scratch::new();
    let head = "@relation r\n@attribute phone {s,sh}\n@attribute nasal numeric\n";
    scratch.write(
        "train.arff",
        format!(
            "{head}@attribute stop real\n@attribute velar real\n@attribute class {{ok,wrong}}\n@data\ns,?,0.5,1,ok\n"
        ),
    );
    scratch.write(
        "test.arff",
        format!("{head}@attribute class {{wrong,ok}}\n@attribute stop real\n@data\nsh,?,wrong,1\n"),
    );
    let (segments, remarks) = import(&scratch, &["train.arff", "test.arff"], "mandarin");
    assert_eq!(
        [Column::Split, Column::Label].map(|column| texts(&segments, column)),
        ["test train", "incorrect correct"]
    );
    assert_eq!(segments.scores("attribute:stop").unwrap(), [0.0, 0.5f32.ln()]);
    assert!(segments.scores("attribute:nasal").unwrap().iter().all(|score| score.is_nan()));
    assert!(remarks.contains("test.arff: the column \"velar\"") && remarks.contains("logarithms"), "{remarks}");
}

#[test]
fn an_utterance_keeps_the_status_that_its_table_gives() {
    let scratch = Scratch::new();
    let rows = "u1,b,Unscored,the file is away,\nu1,a,Unscored,the file is away,\nu2,b,,,-1\n";
    let reading = read(scratch.write("t.csv", format!("utterance,phone,status,rejection,stop\n{rows}")), "mandarin");
    let corpus::ScoreSource::Scores(scores) = reading.evidence else { panic!("the table has scores") };
    let unscored = corpus::StatedStatus { status: "unscored".into(), reason: Some("the file is away".into()) };
    assert_eq!(scores.statuses, [Some(unscored), None]);
}

#[test]
fn labels_of_0_and_1_need_their_columns_name() {
    let scratch = Scratch::new();
    let label = |name| {
        let reading = read(scratch.write("t.csv", format!("phone,{name},stop\nb,1,-2\n")), "mandarin");
        reading.corpus.utterances.iter().map(|it| phones("mandarin", it)).join("") + &faults(&reading)
    };
    assert_eq!(
        ["correct", "is_error", "label"].map(label),
        ["b(b)", "b(b>)", "t.csv:2 the label \"1\" could mean correct or incorrect"]
    );
}

#[test]
fn a_table_of_scores_trains_and_reports_without_audio() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let row = |row: usize| {
        let is_wrong = row.is_multiple_of(7);
        format!(
            "s{},{},sh,{},{},{}\n",
            row % 10,
            if row % 10 < 2 { "test" } else { "train" },
            u8::from(is_wrong),
            -random.f32() - if is_wrong { 2.0 } else { 0.0 },
            -random.f32()
        )
    };
    scratch.write("t.csv", format!("speaker,split,phone,error,retroflex,fricative\n{}", (0..700).map(row).format("")));
    scratch.run(&["run", "t.csv", "--project", "p", "--language", "mandarin"]);
    let predictions = scratch.read("p/report/predictions.csv");
    let rows = predictions.lines().filter(|line| line.contains("kg-tree")).collect_vec();
    assert!(rows.len() == 140 && rows.iter().all(|row| row.matches("incorrect").count() != 1), "{predictions}");
}

#[test]
fn posteriors_are_aligned_and_pooled() {
    let scratch = Scratch::new();
    scratch.write("data/text", "u1 see\nu2 see\nu3 see\n");
    scratch.write("data/utt2spk", "u1 ann\nu2 bo\nu3 cy\n");
    scratch.write("data/phones.txt", "<eps> 0\nSIL 1\nS_B 2\nIY0_E 3\nIY1_E 4\n#0 5\n");
    let frames = [([0.97, 0.01, 0.01, 0.01], 10), ([0.1, 0.8, 0.05, 0.05], 10), ([0.05, 0.05, 0.45, 0.45], 20)];
    let frames = frames.iter().flat_map(|&(frame, count)| vec![frame; count]).collect::<Vec<[f32; 4]>>();
    let dense = |value: fn(f32) -> f32| frames.iter().map(|frame| frame.map(value).iter().join(" ")).join("\n");
    let sparse = frames
        .iter()
        .map(|frame| format!("[ {} ]", frame.iter().zip(1..).map(|(weight, id)| format!("{id} {weight}")).join(" ")))
        .join(" ");
    scratch.write("data/post.ark", format!("u1 [\n{} ]\nu2 [\n{} ]\nu3 {sparse}\n", dense(|it| it), dense(f32::ln)));
    let (segments, _) = import(&scratch, &["data"], "english");
    let starts = segments.f32(Column::Start).unwrap().iter().flatten().map(|it| format!("{it:.2}"));
    assert_eq!(starts.format(" ").to_string(), "0.10 0.20 0.10 0.20 0.10 0.20");
    let own = |phone, row: usize| segments.find_score(Score::Phone(phone)).unwrap()[row].exp();
    assert!([0, 2, 4].iter().all(|&row| (own("S", row) - 0.8).abs() < 0.01 && (own("IY", row + 1) - 0.9).abs() < 0.01));

    let Some(samples) = shared("samples/kaldi") else { return };
    for (name, found) in [
        ("vectors_float.ark", "found a vector of 58 floats, where frame posteriors"),
        ("feats_compressed.ark", "285 rows and 13 columns, but"),
    ] {
        for sources in [vec![scratch.path("data"), samples.join(name)], vec![samples.join(name)]] {
            let said = faults(&read_with(&sources, "english", &Options::default()));
            assert!(said.contains(found.trim_end_matches(" but")), "{said}");
        }
    }
}

#[test]
fn a_speaker_typed_two_ways_is_one_and_a_bad_cell_costs_only_itself() {
    let scratch = Scratch::new();
    let rows = "u,Zoé,b,Correct.,-1\nu,ZOE\u{301},a,ok,#DIV/0!\nv,Zoé,b,maybe,-2\nv,Zoé,a,maybe,-2\nw,bo,b,wrong,-3\n";
    scratch.write("t.csv", format!("utterance,speaker,phone,label,stop\n{rows}"));
    let (segments, remarks) = import(&scratch, &["t.csv"], "mandarin");
    assert_eq!([Column::Utterance, Column::Speaker].map(|column| texts(&segments, column)), ["u u w", "Zoé Zoé bo"]);
    assert_eq!(format!("{:?}", segments.scores("attribute:stop").unwrap()), "[-1.0, NaN, -3.0]");
    assert!(
        remarks.contains("t.csv:3: \"#DIV/0!\"")
            && remarks.contains("t.csv:4: \"maybe\"")
            && remarks.contains("also at: 5"),
        "{remarks}"
    );
}

/// The file was written by pyarrow: `phone` is a category, `error` has 8 bits, `age` 16, and `day` is a date.
#[test]
fn a_parquet_file_may_have_a_data_frames_compact_types() {
    let scratch = Scratch::new();
    let corpus = read(scratch.write("t.parquet", include_bytes!("compact.parquet")), "mandarin").corpus;
    assert_eq!(corpus.utterances.iter().map(|it| phones("mandarin", it)).join(" "), "zh(zh) s(s>)");
    assert_eq!(corpus.speakers["bo"].fields["age"], "20");
}
