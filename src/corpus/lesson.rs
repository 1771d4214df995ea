//! The lines that a teacher sets for practice, with the teacher's own recordings where there are any.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Options, Recording, files};
use crate::Result;
use crate::audio::sound::{self, Sound};
use crate::error::{AtPath, Fault};
use crate::formats::text;
use crate::limits::MAX_LESSON_LINES;
use crate::phonology::{Pack, Prompt};
use crate::progress::Progress;

/// Files with other endings are tables, TextGrids and the like.
const TEXT_ENDINGS: [&str; 4] = ["", "txt", "text", "md"];

#[derive(Debug, Default)]
pub struct Lesson {
    pub title: String,
    pub lines: Vec<LessonLine>,
    /// The folder that holds all its recordings, with links resolved.
    folder: Option<PathBuf>,
}

#[derive(Debug)]
pub struct LessonLine {
    pub prompt: Prompt,
    pub model: Option<Recording>,
}

impl Lesson {
    /// Reads a text file, or any source of recordings. `progress` hears of each line that is left out.
    pub fn read(path: &Path, pack: &Pack, options: &Options, progress: &dyn Progress) -> Result<Self> {
        let resolved = path.canonicalize().at(path)?;
        let mut lesson = Self { title: files::stem(&resolved), ..Self::default() };
        if resolved.is_file() && TEXT_ENDINGS.contains(&files::extension(path).as_str()) {
            lesson.add_text(path, pack, options, progress)?;
        } else {
            lesson.add_recordings(resolved, pack, options, progress)?;
        }
        if lesson.lines.is_empty() {
            let remedy = "name a text file with a line for each prompt, or a folder with a .txt beside each recording";
            return Err(Fault::new("the lesson has no line to practise").in_file(path).fix(remedy).into());
        }
        Ok(lesson)
    }

    fn add_text(&mut self, path: &Path, pack: &Pack, options: &Options, progress: &dyn Progress) -> Result<()> {
        let content = files::read_text(path, options.encoding)?;
        if content.contains('\0') {
            return Err(Fault::new("this is not plain text").in_file(path).fix("save it as UTF-8 text").into());
        }
        let lines = || text::lines(&content).filter(|(_, line)| !line.starts_with('#'));
        check_length(lines().take(MAX_LESSON_LINES + 1).count(), path)?;
        for (number, line) in lines() {
            match pack.read_prompt(line, &options.lexicon) {
                Ok(prompt) => self.lines.push(LessonLine { prompt, model: None }),
                Err(fault) => progress.note(&fault.at_line(number).in_file(path).to_string()),
            }
        }
        Ok(())
    }

    fn add_recordings(
        &mut self,
        source: PathBuf,
        pack: &Pack,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<()> {
        self.folder = source.ancestors().find(|it| it.is_dir()).map(Path::to_owned);
        let options = Options { within: self.folder.clone(), ..options.clone() };
        let data = super::read(std::slice::from_ref(&source), pack, &options, progress)?;
        data.faults.iter().map(Fault::to_string).chain(data.left_out()).unique().for_each(|it| progress.note(&it));
        check_length(data.corpus.utterances.len(), &source)?;
        let mut utterances = data.corpus.utterances;
        // Recordings come in the order of their names, where 10 stands before 2. A table's own order is kept.
        if utterances.is_sorted_by_key(|it| it.recording.as_ref().map(|it| it.path.clone())) {
            utterances.sort_by_cached_key(|it| it.recording.as_ref().map(|it| with_padded_numbers(&it.path)));
        }
        for utterance in utterances {
            let is_inside = |it: &Recording| self.locate(it).inspect_err(|it| progress.note(&it.to_string())).is_ok();
            let model = utterance.recording.filter(is_inside);
            self.lines.push(LessonLine { prompt: utterance.prompt, model });
        }
        Ok(())
    }

    /// Whether the lesson would take in a file at this path, whose links are resolved.
    pub fn holds(&self, path: &Path) -> bool {
        self.folder.as_ref().is_some_and(|folder| path.starts_with(folder))
    }

    fn locate(&self, recording: &Recording) -> Result<PathBuf> {
        let path = recording.path.canonicalize().at(&recording.path)?;
        if self.holds(&path) { Ok(path) } else { Err(files::outside(&recording.path).into()) }
    }

    /// The teacher's reading of a line. Its place is checked again, because a link may have replaced the file.
    pub fn model(&self, line: usize) -> Option<Result<Sound>> {
        let recording = self.lines.get(line)?.model.as_ref()?;
        Some(self.locate(recording).and_then(|path| sound::load_channel(&path, recording.span, recording.channel)))
    }
}

fn check_length(lines: usize, path: &Path) -> Result<(), Fault> {
    if lines > MAX_LESSON_LINES {
        let fault = Fault::new(format!("the lesson has more than {MAX_LESSON_LINES} lines"));
        return Err(fault.in_file(path).fix("divide it into several"));
    }
    Ok(())
}

fn with_padded_numbers(path: &Path) -> String {
    let name = path.to_string_lossy();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(String::from_utf8_lossy);
    runs.map(|run| if run.as_bytes()[0].is_ascii_digit() { format!("{run:0>20}") } else { run.into_owned() }).collect()
}
