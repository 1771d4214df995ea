//! The keys that choose, filter, sort and search the list.

use crate::detectors::DecisionRule;
use crate::editing::{Field, ProjectView, Queue, Source, Verdicts};
use crate::tui::cursor::Motion;
use crate::tui::popup::Popup;
use crate::tui::{Tab, Workbench, style, text};
use crate::{Error, Result};

const FILTER_GUIDE: &str = "phone:zh,ch speaker:A12 label:incorrect error:deletion score>0.8 vot:20..38 next:i age<12. \
    -label:none negates; word:th* matches the start. The menu of s lists every field.";

impl Workbench {
    /// What may be shown, filtered and sorted by.
    pub(super) fn fields(&self) -> Vec<Field> {
        match self.session.blind() {
            Some(annotator) => Field::blind(self.view(), annotator),
            None => Field::all(self.view(), self.verdicts().map(|verdicts| verdicts.name.as_str())),
        }
    }

    /// Makes the list again, with the cursor at its top.
    fn relist(&mut self) {
        self.segments.list.renew(&self.session.view);
        self.segments.go(Motion::To(0));
    }

    /// As [`Self::relist`], staying on the same segment if the new list has it.
    fn relist_in_place(&mut self) {
        let row = self.segments.chosen();
        self.relist();
        if let Some(row) = row {
            self.segments.look_at(row);
            self.segments.aside = None;
        }
    }

    /// Lists rows that another tab picked.
    pub(in crate::tui) fn list_picked(&mut self, title: String, rows: Vec<u32>) -> Result<()> {
        (self.segments.picked_in, self.segments.list.filter) = (Some(self.tab), Default::default());
        self.list(Source::Picked { title, rows })
    }

    fn list(&mut self, source: Source) -> Result<()> {
        (self.segments.list.source, self.segments.list.order) = (source, None);
        (self.segments.labelling, self.segments.reviewing) = (None, None);
        self.relist();
        self.show(Tab::Segments)
    }

    /// Keeps the list and the cursor on the same segments after the project was read again.
    pub(in crate::tui) fn carry_list(&mut self, old: &ProjectView) -> Result<()> {
        if let Some(new_rows) = self.view().table.renumbering(&old.table) {
            self.renumber(&new_rows);
            self.renew_labelling();
        } else if old.scores.is_none() && self.segments.list.needs_scores() {
            self.relist_in_place();
            self.renew_labelling();
        }
        if self.is_untouched && self.message.is_none() && self.view().table.rows.label.iter().all(Option::is_none) {
            self.say("Nothing is labelled yet. L labels utterance by utterance. F reviews findings.")?;
        }
        if self.is_untouched && old.scores.is_none() && self.view().is_partly_silent() {
            self.set_filter("sound:yes")?;
        }
        Ok(())
    }

    fn renumber(&mut self, new_rows: &[Option<u32>]) {
        let state = &mut self.segments;
        let chosen = state.chosen().map(|row| new_rows[row]);
        state.list.renumber(new_rows, &self.session.view);
        state.draft = None;
        state.go(Motion::Lines(0));
        match chosen {
            Some(Some(row)) => state.look_at(row as usize),
            // What is being typed would land on another segment.
            Some(None) if self.tab == Tab::Segments && matches!(self.popup, Some(Popup::Field { .. })) => {
                self.popup = None;
                self.message = Some(("Not saved: a new import has replaced that segment.".into(), style::BAD));
            }
            _ => {}
        }
        self.popup.take_if(|popup| matches!(popup, Popup::Histogram(_)));
        self.segments.playback.forget_rows();
        self.trees.forget_rows();
    }

    /// Undoes the last narrowing.
    pub(in crate::tui) fn leave_list(&mut self) -> Result<()> {
        if self.is_reviewing() {
            return self.leave_review();
        }
        let state = &mut self.segments;
        if state.labelling.take().is_some() {
            state.aside = None;
            return Ok(());
        }
        let was_picked = matches!(state.list.source, Source::Picked { .. });
        if state.aside.take().is_some() || !state.list.widen() {
            return Ok(());
        }
        if was_picked && matches!(state.list.source, Source::All) {
            self.tab = state.picked_in.take().unwrap_or(self.tab);
        }
        self.relist_in_place();
        Ok(())
    }

    fn set_filter(&mut self, text: &str) -> Result<()> {
        let fields = self.fields();
        self.segments.list.set_filter(text, &self.session.view, &fields)?;
        self.relist();
        Ok(())
    }

    pub(super) fn ask_filter(&mut self) -> Result<()> {
        let current = format!("{} ", self.segments.list.filter.text);
        self.ask("Filter", current.trim_start(), FILTER_GUIDE, Self::set_filter)
    }

    pub(super) fn filter_phone(&mut self) -> Result<()> {
        let row = self.row()?;
        self.set_filter(&self.segments.list.filter_with_phone(self.view().phone_name(row)))?;
        self.segments.look_at(row);
        Ok(())
    }

    pub(super) fn sort_by(&mut self, field: Field) -> Result<()> {
        self.segments.list.sort_by(field);
        self.relist();
        Ok(())
    }

    pub(super) fn choose_order(&mut self) -> Result<()> {
        let current = self.segments.list.order.as_ref().map(|order| order.field.clone());
        self.choose_field("Sort by", current.as_ref(), Self::sort_by)
    }

    pub(super) fn choose_field(
        &mut self,
        title: &str,
        current: Option<&Field>,
        pick: fn(&mut Self, Field) -> Result<()>,
    ) -> Result<()> {
        let fields = self.fields();
        let name = |field: &Field| match field {
            Field::DetectorScore(detector) => format!("score of {detector}"),
            field => field.name().to_owned(),
        };
        let first = fields.iter().position(|it| Some(it) == current).unwrap_or(0);
        self.choose(title, fields.iter().map(name).collect(), first, move |it, index| pick(it, fields[index].clone()))
    }

    pub(super) fn choose_queue(&mut self) -> Result<()> {
        let sizes = Queue::ALL.map(|queue| queue.size(self.view()));
        let item = |(queue, size): (&Queue, usize)| {
            format!("{:<16}{:>9}  {}", queue.title(), text::count(size), queue.description())
        };
        self.choose("Review", Queue::ALL.iter().zip(sizes).map(item).collect(), 0, move |it, index| {
            match sizes[index] {
                0 => it.say(text::one_line(&Queue::ALL[index].why_empty(it.view()))),
                _ => it.list(Source::Queue(Queue::ALL[index])),
            }
        })
    }

    pub(super) fn choose_detector(&mut self) -> Result<()> {
        let (current, all) = (&self.suggesting()?.name, self.view().all_verdicts());
        let names: Vec<_> = all.iter().map(|verdicts| verdicts.name.clone()).collect();
        let first = names.iter().position(|name| name == current).unwrap_or(0);
        self.choose("Suggest by", all.iter().map(menu_item).collect(), first, move |it, index| {
            it.segments.detector = Some(names[index].clone());
            it.follow_fields();
            Ok(())
        })
    }

    fn follow_fields(&mut self) {
        let fields = self.fields();
        self.segments.list.restrict_to(&fields, &self.session.view);
        self.relist_in_place();
        self.renew_labelling();
    }

    pub(super) fn toggle_blind(&mut self) -> Result<()> {
        self.session.set_blind(!self.is_blind());
        self.follow_fields();
        self.say(match self.is_blind() {
            true => "Blind: suggestions and other people's labels are hidden.",
            false => "Suggestions and all labels show again.",
        })
    }

    pub(super) fn ask_search(&mut self) -> Result<()> {
        self.ask("Search", "", "A word, an utterance, a speaker or part of a note. n and N go on.", |it, text| {
            if !text.is_empty() {
                it.segments.search = text.to_owned();
            }
            it.find(true)
        })
    }

    pub(super) fn find(&mut self, is_forward: bool) -> Result<()> {
        let state = &self.segments;
        if state.search.is_empty() {
            return self.say("Press / to search.");
        }
        let found = state.list.search(self.view(), state.cursor.index, is_forward, &state.search);
        let index = found.ok_or_else(|| Error::unavailable(format!("\"{}\" is not in this list.", state.search)))?;
        self.segments.go(Motion::To(index));
        Ok(())
    }

    pub(super) fn step_aside(&mut self, steps: isize) -> Result<()> {
        let row = self.row()?;
        let rows = self.view().table.utterance_rows(row);
        self.look_aside(row.saturating_add_signed(steps).clamp(rows.start, rows.end - 1))
    }

    /// The cursor comes along only to an adjacent line, so that nobody loses their place in a queue.
    pub(super) fn look_aside(&mut self, row: usize) -> Result<()> {
        let (index, state) = (self.segments.cursor.index, &mut self.segments);
        let is_plain = state.list.is_in_corpus_order();
        match (index.saturating_sub(1)..=index + 1).find(|&near| state.list.rows.get(near) == Some(&(row as u32))) {
            Some(near) => state.go(Motion::To(near)),
            None if is_plain => state.look_at(row),
            None => state.aside = Some(row),
        }
        Ok(())
    }
}

fn menu_item(verdicts: &Verdicts) -> String {
    match verdicts.name.as_str() {
        DecisionRule::NAME => {
            format!("{}, as learners get it: {}", DecisionRule::NAME, itertools::join(verdicts.rule.names(), " or "))
        }
        detector => detector.to_owned(),
    }
}
