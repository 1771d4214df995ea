//! Rebuilds the pretrained models, the demo and `reports/` from the public corpora.
//!
//!     cargo run --release --example rebuild_datasets -- CORPORA [mandarin] [english] [reports] [demo]
//!
//! CORPORA holds the corpora that `datasets/models/README.md` names. The demo also needs Debian's `gcin-voice`.
//! Without a list of parts, all are made. The projects are kept in `target/datasets`, so a second run redoes only
//! what is stale. A change to the program makes nothing stale: delete that folder then.

use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use articula::internals::corpus::{self, Corpus};
use articula::internals::progress::Progress;
use articula::internals::project::demo::Bundle;
use articula::internals::project::pipeline::{import, score};
use articula::internals::project::{Project, Step, files};
use articula::internals::segments::Segments;
use articula::internals::storage;
use polars::prelude::Column;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const SIMULATED_RATE: f64 = 0.09;
const GCIN_VOICE: &str = "/usr/share/gcin-voice/ogg";
const GCIN_SPEAKER: &str = "gcin-5";
/// The one speaker of `mandarin-native` who is not under CC0.
const SHARE_ALIKE_SPEAKER: &str = "words";
const UTTERANCES_PER_SPEAKER: usize = 3;

const INITIALS: &str = "ㄅb ㄆp ㄇm ㄈf ㄉd ㄊt ㄋn ㄌl ㄍg ㄎk ㄏh ㄐj ㄑq ㄒx ㄓzh ㄔch ㄕsh ㄖr ㄗz ㄘc ㄙs";
/// gcin's clips stop after 0.3 s, before any coda, so only syllables without one are whole.
const OPEN_FINALS: [(&str, &str); 12] = [
    ("", "i"),
    ("ㄚ", "a"),
    ("ㄛ", "o"),
    ("ㄜ", "e"),
    ("ㄧ", "i"),
    ("ㄨ", "u"),
    ("ㄩ", "v"),
    ("ㄧㄚ", "ia"),
    ("ㄧㄝ", "ie"),
    ("ㄨㄚ", "ua"),
    ("ㄨㄛ", "uo"),
    ("ㄩㄝ", "ve"),
];
const APICAL_INITIALS: [&str; 7] = ["zh", "ch", "sh", "r", "z", "c", "s"];

struct Log;

impl Progress for Log {
    fn start(&self, step: &str, _total: u64) {
        eprintln!("{step}");
    }

    fn advance(&self, _units: u64) -> articula::Result<()> {
        Ok(())
    }

    fn note(&self, text: &str) {
        eprintln!("{text}");
    }
}

fn main() -> Outcome {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut arguments = std::env::args().skip(1);
    let corpora = Path::new(&arguments.next().ok_or("usage: rebuild_datasets CORPORA [PART]...")?).canonicalize()?;
    let (parts, work): (Vec<String>, _) = (arguments.collect(), checkout.join("target/datasets"));
    let wants = |part: &str| parts.is_empty() || parts.iter().any(|it| it == part);
    let languages = [("mandarin", "mandarin-native", Some(SIMULATED_RATE)), ("english", "speechocean762", None)];
    for (language, corpus, simulated) in languages {
        let benchmark = || imported(&work.join(language), &[corpora.join(corpus)], language, simulated);
        if wants(language) {
            let further = if language == "english" {
                english_natives(&corpora, &work)?
            } else {
                corpora.join("mandarin-syllables")
            };
            let root = work.join(format!("{language}-model"));
            let mut models = imported(&root, &[corpora.join(corpus), further], language, simulated)?.models(&Log)?;
            // Projects tell scores apart by this stamp, and a later release may fit the same corpus differently.
            let stamp = storage::fingerprint(&models.acoustics);
            Arc::make_mut(&mut models.acoustics).stamp = stamp;
            storage::save(&checkout.join(format!("datasets/models/{language}.bin")), &models)?;
        }
        if wants("reports") {
            let project = benchmark()?;
            project.ensure_with(Step::Report, &Log)?.inspect(|summary| println!("{summary}"));
            publish(&project, &checkout.join("reports").join(language))?;
        }
        if wants("demo") && language == "mandarin" {
            let project = benchmark()?;
            project.ensure_with(Step::Score, &Log)?;
            storage::save(&checkout.join("datasets/demo/demo.bin"), &demo(&work, &project, &corpora.join(corpus))?)?;
        }
    }
    Ok(())
}

fn imported(root: &Path, sources: &[PathBuf], language: &str, simulate_errors: Option<f64>) -> Outcome<Project> {
    let settings = import::Settings { sources: sources.to_vec(), simulate_errors, ..Default::default() };
    let request = import::Request { settings, language: Some(language.to_owned()), ..Default::default() };
    Ok(import::import(root, &request, &Log)?.0)
}

/// The table of `english-native` with a column that calls its speakers native, so that they earn top ratings.
fn english_natives(corpora: &Path, work: &Path) -> Outcome<PathBuf> {
    let (folder, path) = (corpora.join("english-native"), work.join("english-native/utterances.tsv"));
    let audio = format!("	{}/audio/", folder.display());
    let with_group = |(index, line): (usize, &str)| {
        format!(
            "{}	{}
",
            line.replacen("	audio/", &audio, 1),
            if index == 0 { "group" } else { "native" }
        )
    };
    let table = std::fs::read_to_string(folder.join("utterances.tsv"))?;
    storage::replace(&path, table.lines().enumerate().map(with_group).collect::<String>().as_bytes())?;
    Ok(path)
}

/// The PNGs and the predictions would only weigh the repository down.
fn publish(project: &Project, folder: &Path) -> Outcome {
    let report = project.path(files::REPORT);
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    let png_link = regex::Regex::new(r#" <a href="[^"]*\.png">PNG</a>"#)?;
    for entry in walkdir::WalkDir::new(&report) {
        let path = entry?.into_path();
        let is_left_out = ["predictions.csv", "verdicts.csv", ".articula-written"].iter().any(|it| path.ends_with(it));
        if path.is_file() && !is_left_out && path.extension().is_some_and(|it| it != "png") {
            let text = std::fs::read_to_string(&path)?;
            storage::replace(&folder.join(path.strip_prefix(&report)?), png_link.replace_all(&text, "").as_bytes())?;
        }
    }
    Ok(())
}

fn demo(work: &Path, native: &Project, source: &Path) -> Outcome<Bundle> {
    // The project's own prompts hold simulated errors already.
    let original = corpus::read(&[source.to_owned()], native.pack(), &corpus::Options::default(), &Log)?.corpus;
    let table = work.join("demo-source/utterances.tsv");
    storage::replace(&table, &demo_table(&original)?)?;
    let project = imported(&work.join("demo"), &[table], "mandarin", Some(SIMULATED_RATE))?;
    let settings = score::Settings { model_from: Some(native.root().canonicalize()?), ..Default::default() };
    project.set_settings(score::SETTINGS, &settings)?;
    project.ensure_with(Step::Score, &Log)?;

    let mut corpus = Corpus { home: None, ..project.imported()? };
    let mut sounds = Vec::new();
    for utterance in &mut corpus.utterances {
        utterance.recording.take_if(|_| utterance.speaker != GCIN_SPEAKER);
        if let Some(recording) = &mut utterance.recording {
            let inside = PathBuf::from(format!("audio/{}.ogg", utterance.id));
            sounds.push((inside.clone(), std::fs::read(std::mem::replace(&mut recording.path, inside))?.into()));
        }
    }
    let mut segments = Vec::new();
    coarsened(project.segment_table()?)?.encode(&mut segments)?;
    Ok(Bundle { corpus, segments: segments.into(), sounds })
}

/// Six significant bits are within 1% of each score, and pack into half the space.
fn coarsened(mut segments: Segments) -> Outcome<Segments> {
    let round =
        |score: &f32| if score.is_nan() { *score } else { f32::from_bits((score.to_bits() + (1 << 17)) >> 18 << 18) };
    for name in segments.score_names().map(str::to_owned).collect::<Vec<_>>() {
        let values: Vec<f32> = segments.scores(&name).unwrap_or_default().iter().map(round).collect();
        segments.set_column(Column::new(name.into(), values))?;
    }
    Ok(segments)
}

fn demo_table(native: &Corpus) -> Outcome<Vec<u8>> {
    let mut table = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
    table.write_record(["utterance", "speaker", "audio", "text", "split"])?;
    for pair in INITIALS.split(' ') {
        let (symbol, initial) = pair.split_at('ㄅ'.len_utf8());
        let finals =
            OPEN_FINALS.iter().filter(|(symbols, _)| !symbols.is_empty() || APICAL_INITIALS.contains(&initial));
        for ((symbols, rime), (mark, tone)) in itertools::iproduct!(finals, [("", 1), ("2", 2), ("3", 3), ("4", 4)]) {
            let (audio, pinyin) =
                (format!("{GCIN_VOICE}/{symbol}{symbols}{mark}/5.ogg"), format!("{initial}{rime}{tone}"));
            if Path::new(&audio).exists() {
                table.write_record([&format!("gcin_{pinyin}"), GCIN_SPEAKER, &audio, &pinyin, "test"])?;
            }
        }
    }
    if !Path::new(GCIN_VOICE).exists() {
        return Err("the demo's sound comes from Debian's gcin-voice, which is not installed".into());
    }
    let mut taken: HashMap<&str, usize> = HashMap::new();
    for utterance in native.utterances.iter().filter(|it| it.speaker != SHARE_ALIKE_SPEAKER) {
        let count = taken.entry(&utterance.speaker).and_modify(|count| *count += 1).or_insert(1);
        if let Some(recording) = utterance.recording.as_ref().filter(|_| *count <= UTTERANCES_PER_SPEAKER) {
            let (audio, split) = (recording.path.to_string_lossy(), native.split_of(utterance).name());
            table.write_record([&utterance.id, &utterance.speaker, &*audio, &utterance.prompt.text, split])?;
        }
    }
    Ok(table.into_inner()?)
}
