//! Reads the chosen segment's sound in the background, and plays it.

use std::ops::Range;
use std::sync::Arc;

use crate::corpus::Span;
use crate::editing::{AudioRegion, Extent, Waveform};
use crate::progress::Progress;
use crate::tui::jobs::Lane;
use crate::tui::{Workbench, player, text};
use crate::{Error, Result};

/// Waveforms kept in memory: the last, the present and the next.
const MAX_CACHED: usize = 4;
const SPEEDS: [f64; 3] = [1.0, 0.7, 0.5];

#[derive(Default)]
pub struct Playback {
    /// With the reason where the recording cannot be read.
    waveforms: Vec<(AudioRegion, Result<Arc<Waveform>, String>)>,
    /// The segment for which examples were last played, and how many.
    examples: (usize, usize),
    /// While each chosen segment's word is played by itself: the last such segment.
    autoplayed: Option<usize>,
    /// Its place in [`SPEEDS`].
    speed: usize,
    pub is_looping: bool,
    /// What was last played, until the cursor leaves it.
    last: Option<Played>,
}

struct Played {
    row: usize,
    spans: Vec<Span>,
    /// The word or the utterance for which it was played.
    about: Range<usize>,
}

impl Playback {
    /// How sound is played, where that is not once and at its own speed.
    pub fn manner(&self) -> impl Iterator<Item = String> {
        let speed = (self.speed > 0).then(|| format!("speed {}", SPEEDS[self.speed]));
        speed.into_iter().chain(self.is_looping.then(|| "loop".to_owned()))
    }

    /// The rows have other numbers now.
    pub(super) fn forget_rows(&mut self) {
        self.last.iter_mut().for_each(|last| last.about = 0..0);
    }

    fn find(&self, region: &AudioRegion) -> Option<&Result<Arc<Waveform>, String>> {
        self.waveforms.iter().find(|(known, _)| known == region).map(|(_, waveform)| waveform)
    }
}

impl Workbench {
    /// The row's waveform, or what to say in its place.
    pub(super) fn waveform(&self, row: usize) -> Result<&Arc<Waveform>, &str> {
        let region = self.region(row)?;
        self.segments.playback.find(&region).ok_or("")?.as_ref().map_err(String::as_str)
    }

    fn region(&self, row: usize) -> Result<AudioRegion, &'static str> {
        self.view().region(row).ok_or("This utterance has no recording.")
    }

    /// Reads the chosen segment's waveform, and then the next one's.
    pub(in crate::tui) fn follow_segment(&mut self) -> Result<()> {
        let (chosen, playback) = (self.segments.chosen(), &mut self.segments.playback);
        let has_left = playback.last.take_if(|last| chosen.is_none_or(|row| !last.about.contains(&row))).is_some();
        if has_left && playback.is_looping {
            self.jobs.cancel(Lane::Play);
        }
        if self.is_reviewing() {
            self.follow_review()?;
        } else if self.is_labelling() {
            self.follow_labelling()?;
        } else if let Some((played, row)) = self.segments.playback.autoplayed.zip(chosen) {
            self.segments.playback.autoplayed = Some(row);
            if played != row && self.view().recording(row).is_some() {
                self.play(Extent::Word)?;
            }
        }
        let state = &self.segments;
        let next = state.list.rows.get(state.cursor.index + 1).map(|&row| row as usize);
        let mut wanted = state.chosen().into_iter().chain(next).filter_map(|row| self.view().region(row));
        let Some(region) = wanted.find(|region| state.playback.find(region).is_none()) else { return Ok(()) };
        if !self.jobs.is_busy(Lane::Sound) {
            let project = self.view().project.clone();
            self.jobs.run(
                Lane::Sound,
                move |_| Ok((region.load(&project).map(Arc::new).map_err(|cause| text::one_line(&cause)), region)),
                |it, (waveform, region)| {
                    let waveforms = &mut it.segments.playback.waveforms;
                    waveforms.insert(0, (region, waveform));
                    waveforms.truncate(MAX_CACHED);
                    Ok(())
                },
            );
        }
        Ok(())
    }

    /// Plays the spans of the row's utterance with a pause between them, or all of it if there are none.
    pub(super) fn play_spans(&mut self, row: usize, spans: Vec<Span>) -> Result<()> {
        self.play_at(row, spans, SPEEDS[self.segments.playback.speed])
    }

    pub(super) fn play_at(&mut self, row: usize, spans: Vec<Span>, speed: f64) -> Result<()> {
        let region = self.region(row).map_err(Error::unavailable)?;
        let (known, chosen) = (self.waveform(row).ok().cloned(), self.options.player.clone());
        let (project, table, asked) = (self.view().project.clone(), &self.view().table, self.row()?);
        let about = if spans.is_empty() { table.utterance_rows(asked) } else { table.unit_rows(asked) };
        let playback = &mut self.segments.playback;
        playback.last = Some(Played { row, spans: spans.clone(), about });
        let is_looping = playback.is_looping;
        self.jobs.cancel(Lane::Play);
        self.jobs.run(
            Lane::Play,
            move |progress| {
                let waveform = known.map_or_else(|| region.load(&project).map(Arc::new), Ok)?;
                let spans = if spans.is_empty() { vec![waveform.span()] } else { spans };
                player::play(waveform.playable(&spans, speed), chosen.as_deref(), is_looping, progress)
            },
            |_, ()| Ok(()),
        );
        Ok(())
    }

    pub(super) fn play(&mut self, extent: Extent) -> Result<()> {
        let row = self.row()?;
        self.region(row).map_err(Error::unavailable)?;
        self.play_spans(row, vec![self.view().span_to_play(row, extent)?])
    }

    pub(super) fn play_utterance(&mut self) -> Result<()> {
        self.play_spans(self.row()?, Vec::new())
    }

    fn play_again(&mut self) -> Result<()> {
        self.segments.playback.last.take().map_or(Ok(()), |last| self.play_spans(last.row, last.spans))
    }

    pub(super) fn change_speed(&mut self) -> Result<()> {
        let speed = &mut self.segments.playback.speed;
        *speed = (*speed + 1) % SPEEDS.len();
        let message = format!("Sound plays at {:.0}% of its speed. z changes that.", 100.0 * SPEEDS[*speed]);
        self.say(message).and_then(|()| self.play_again())
    }

    pub(super) fn toggle_loop(&mut self) -> Result<()> {
        self.segments.playback.is_looping ^= true;
        if self.segments.playback.is_looping {
            return self.say("Sound repeats until Esc, or until you move on.").and_then(|()| self.play_again());
        }
        self.jobs.cancel(Lane::Play);
        self.say("Sound plays once.")
    }

    pub(super) fn save_spectrogram(&mut self) -> Result<()> {
        let (row, view) = (self.row()?, self.view().clone());
        let region = self.region(row).map_err(Error::unavailable)?;
        let save = move |_: &dyn Progress| view.save_spectrogram(row, &region.load(&view.project)?);
        self.jobs.run(Lane::Keep, save, |it, path| it.say(format!("Wrote {}", path.display())));
        Ok(())
    }

    pub(super) fn toggle_autoplay(&mut self) -> Result<()> {
        if self.segments.playback.autoplayed.take().is_some() {
            return self.say("Segments play only when asked.");
        }
        self.segments.playback.autoplayed = Some(usize::MAX);
        self.say("Each segment's word plays as you reach it. A stops that.")
    }

    /// Plays the example's phone, then its word.
    pub(super) fn play_example(&mut self) -> Result<()> {
        let (row, view) = (self.row()?, self.view());
        let examples = view.examples(row);
        let played = Some(self.segments.playback.examples).filter(|last| last.0 == row).map_or(0, |last| last.1);
        let none = || Error::unavailable(format!("No correct {} with sound is known.", view.phone_name(row)));
        let example = *examples.iter().cycle().nth(played).ok_or_else(none)?;
        let spans = vec![view.span_to_play(example, Extent::Phone)?, view.span_to_play(example, Extent::Word)?];
        self.segments.playback.examples = (row, played + 1);
        self.play_spans(example, spans)?;
        self.say(format!("A correct {}, then its word.", self.name_row(example)))
    }
}
