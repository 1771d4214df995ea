//! Which segments are listed, and in what order.

use itertools::Itertools;

use crate::editing::queue::Queue;
use crate::editing::{Field, Filter, Order, ProjectView, search};
use crate::tui::cursor::Motion;
use crate::tui::{Tab, Workbench, text};
use crate::{Error, Result};

const FILTER_GUIDE: &str = "phone:zh,ch speaker:A12 split:train label:incorrect verdict:correct score>0.8 \
    score:0.2..0.6. Also word, utterance, heard, tone, tone-verdict, grade, ms, note, edited, sound, a detector or an attribute. \
    -label:none negates; word:th* matches the start.";

pub enum Source {
    All,
    Queue(Queue),
    /// Rows that another view picked; Escape returns there.
    Picked {
        title: String,
        rows: Vec<u32>,
        from: Tab,
    },
}

impl Workbench {
    /// What may be shown, filtered and sorted by. Blind work leaves out whatever gives an answer away.
    pub(super) fn fields(&self) -> Vec<Field> {
        let all = Field::all(self.view(), self.verdicts().map(|verdicts| verdicts.name.as_str()));
        if !self.options.is_blind {
            return all;
        }
        let allowed = all.into_iter().filter_map(|field| match field {
            Field::Label => Some(Field::LabelBy(self.session.by.clone())),
            Field::Heard | Field::HeardTone | Field::Grade | Field::Marks | Field::Note => None,
            Field::Verdict(_) | Field::ToneVerdict | Field::Score(_) | Field::Attribute(_) => None,
            field => Some(field),
        });
        allowed.collect()
    }

    /// Makes the list again, with the cursor at its top.
    fn relist(&mut self) {
        let (view, state) = (&self.session.view, &mut self.segments);
        state.rows = match &state.source {
            Source::All => (0..view.table.len() as u32).collect(),
            Source::Queue(queue) => queue.rows(view),
            Source::Picked { rows, .. } => rows.clone(),
        };
        state.filter.apply(view, &mut state.rows);
        if let Some(order) = &state.order {
            order.apply(view, &mut state.rows);
        }
        state.go(Motion::To(0));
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

    pub(in crate::tui) fn list(&mut self, source: Source, filter: &str) -> Result<()> {
        self.segments.filter = Filter::parse(filter, self.view(), &self.fields())?;
        (self.segments.source, self.segments.order) = (source, None);
        self.relist();
        self.show(Tab::Segments)
    }

    /// Keeps the list and the cursor on the same segments after the project was read again.
    pub(in crate::tui) fn carry_list(&mut self, old: &ProjectView) -> Result<()> {
        let (new, state) = (&self.session.view, &mut self.segments);
        if new.table.rows.utterances != old.table.rows.utterances {
            let moved = |row: usize| new.table.counterpart(&old.table, row);
            let carry =
                |rows: &[u32]| rows.iter().filter_map(|&row| Some(moved(row as usize)? as u32)).dedup().collect();
            let chosen = state.chosen().and_then(moved);
            state.rows = carry(&state.rows);
            (state.draft, state.aside) = (None, None);
            match &mut state.source {
                Source::Picked { rows, .. } => *rows = carry(rows),
                Source::Queue(_) => {}
                Source::All => self.relist(),
            }
            self.segments.go(Motion::Lines(0));
            chosen.into_iter().for_each(|row| self.segments.look_at(row));
            self.trees.forget_rows();
        } else if old.scores.is_none() && self.awaits_scores() {
            self.relist_in_place();
        }
        if self.is_untouched && old.scores.is_none() && self.view().is_partly_silent() {
            self.list(Source::All, "sound:yes")?;
        }
        Ok(())
    }

    /// Whether the list was made from values that had not been read yet.
    fn awaits_scores(&self) -> bool {
        let mut fields = self.segments.filter.fields().chain(self.segments.order.iter().map(|order| &order.field));
        fields.any(|field| matches!(field, Field::Attribute(_) | Field::ToneVerdict | Field::Sound))
    }

    /// Undoes the last narrowing.
    pub(in crate::tui) fn leave_list(&mut self) -> Result<()> {
        let state = &mut self.segments;
        if state.aside.take().is_some() {
            return Ok(());
        }
        if !state.filter.is_empty() {
            state.filter = Filter::default();
        } else {
            match std::mem::replace(&mut state.source, Source::All) {
                Source::Picked { from, .. } => self.tab = from,
                Source::Queue(_) => {}
                Source::All if state.order.is_some() => {}
                Source::All => return Ok(()),
            }
            state.order = None;
        }
        self.relist_in_place();
        Ok(())
    }

    fn set_filter(&mut self, text: &str) -> Result<()> {
        self.segments.filter = Filter::parse(text, self.view(), &self.fields())?;
        self.relist();
        Ok(())
    }

    pub(super) fn ask_filter(&mut self) -> Result<()> {
        let current = format!("{} ", self.segments.filter.text);
        self.ask("Filter", current.trim_start(), FILTER_GUIDE, Self::set_filter)
    }

    pub(super) fn filter_phone(&mut self) -> Result<()> {
        let (row, others) =
            (self.row()?, self.segments.filter.text.split(' ').filter(|term| !term.starts_with("phone:")));
        let term = format!("phone:{}", self.view().phone_name(row));
        let text = others.chain([term.as_str()]).join(" ");
        self.set_filter(&text)?;
        self.segments.look_at(row);
        Ok(())
    }

    pub(super) fn sort_by(&mut self, field: Field) -> Result<()> {
        self.segments.order = Some(match self.segments.order.take() {
            Some(order) if order.field == field => Order { is_descending: !order.is_descending, field },
            _ => Order::by(field),
        });
        self.relist();
        Ok(())
    }

    pub(super) fn choose_order(&mut self) -> Result<()> {
        let fields = self.fields();
        let name = |field: &Field| match field {
            Field::Score(detector) => format!("score of {detector}"),
            field => field.name().to_owned(),
        };
        let current = self.segments.order.as_ref().and_then(|order| fields.iter().position(|it| *it == order.field));
        let items = fields.iter().map(name).collect();
        self.choose("Sort by", items, current.unwrap_or(0), move |it, index| it.sort_by(fields[index].clone()))
    }

    pub(super) fn choose_queue(&mut self) -> Result<()> {
        let item = |queue: &Queue| {
            format!("{:<16}{:>9}  {}", queue.title(), text::count(queue.size(self.view())), queue.description())
        };
        let items = Queue::ALL.iter().map(item).collect();
        self.choose("Review", items, 0, |it, index| {
            let queue = Queue::ALL[index];
            if queue.size(it.view()) == 0 {
                return it.say(queue.why_empty(it.view()));
            }
            let filter = it.segments.filter.text.clone();
            it.list(Source::Queue(queue), &filter)
        })
    }

    pub(super) fn choose_detector(&mut self) -> Result<()> {
        let current = self.suggesting()?.name.clone();
        let names: Vec<_> = self.view().all_verdicts().iter().map(|verdicts| verdicts.name.clone()).collect();
        let first = names.iter().position(|name| *name == current).unwrap_or(0);
        self.choose("Detector", names.clone(), first, move |it, index| {
            it.segments.detector = Some(names[index].clone());
            if let Some(Order { field: Field::Score(name) | Field::Verdict(name), .. }) = &mut it.segments.order {
                name.clone_from(&names[index]);
            }
            it.segments.filter = Filter::parse(&it.segments.filter.text, it.view(), &it.fields())?;
            it.relist_in_place();
            Ok(())
        })
    }

    /// A filter or an order that would give the answers away is dropped.
    pub(super) fn toggle_blind(&mut self) -> Result<()> {
        self.options.is_blind ^= true;
        let fields = self.fields();
        self.segments.order.take_if(|order| !fields.contains(&order.field));
        self.segments.filter = Filter::parse(&self.segments.filter.text, self.view(), &fields).unwrap_or_default();
        self.relist_in_place();
        self.say(match self.options.is_blind {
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
        let found = search(self.view(), &state.rows, state.cursor.index, is_forward, &state.search);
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
        let is_plain = matches!(state.source, Source::All) && state.order.is_none();
        match (index.saturating_sub(1)..=index + 1).find(|&near| state.rows.get(near) == Some(&(row as u32))) {
            Some(near) => state.go(Motion::To(near)),
            None if is_plain => state.look_at(row),
            None => state.aside = Some(row),
        }
        Ok(())
    }
}
