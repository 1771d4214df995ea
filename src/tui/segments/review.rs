//! Reviewing a class's findings: hear each, and confirm or dismiss it.

mod screen;

use crate::assessment::Subject;
use crate::corpus::Label;
use crate::editing::{ListedFinding, Review, Standing};
use crate::project::exchange::hand_out;
use crate::tui::Workbench;
use crate::tui::cursor::{Cursor, Motion};
use crate::tui::jobs::Lane;
use crate::{Error, Result};

const SLOW: f64 = 0.6;
const FINISHED: &str = "All are reviewed. S writes the sheets and the gradebook.";

#[derive(Default)]
pub struct Reviewing {
    /// `None` while the recordings are being assessed.
    review: Option<Review>,
    cursor: Cursor,
    /// The session's revision that it shows.
    revision: Option<u64>,
    /// The finding that was last played on arrival.
    played: Option<(usize, usize, Subject)>,
    lists_doubts: bool,
}

impl Reviewing {
    fn chosen(&self) -> Option<(&Review, ListedFinding)> {
        let review = self.review.as_ref()?;
        Some((review, *review.findings.get(self.cursor.index)?))
    }

    fn findings(&self) -> &[ListedFinding] {
        self.review.as_ref().map_or(&[], |review| &review.findings)
    }

    fn go(&mut self, motion: Motion) {
        let count = self.findings().len();
        self.cursor.go(motion, count);
    }

    /// Changes the list, and keeps the cursor on the same finding or else on the next.
    fn change(&mut self, change: impl FnOnce(&mut Review)) {
        let key = self.chosen().map(|(_, finding)| finding.key());
        if let Some(review) = &mut self.review {
            change(review);
        }
        let same = self.findings().iter().position(|it| Some(it.key()) == key);
        let near = || self.findings().iter().position(|it| key.is_none_or(|key| it.learner >= key.0));
        self.go(Motion::To(same.or_else(near).unwrap_or(usize::MAX)));
    }
}

impl Workbench {
    fn reviewing(&mut self) -> &mut Reviewing {
        self.segments.reviewing.get_or_insert_default()
    }

    fn review(&self) -> Result<&Review> {
        let review = self.segments.reviewing.as_ref().and_then(|it| it.review.as_ref());
        review.ok_or_else(|| Error::unavailable("The recordings are still being assessed."))
    }

    fn finding(&self) -> Result<(&Review, ListedFinding)> {
        let chosen = self.review().map(|_| self.segments.reviewing.as_ref()?.chosen())?;
        chosen.ok_or_else(|| Error::unavailable("There is no finding here."))
    }

    pub(super) fn begin_review(&mut self) -> Result<()> {
        if self.is_blind() {
            return Err(Error::unavailable("Findings are hidden. B shows them."));
        }
        self.segments.reviewing = Some(Reviewing::default());
        self.load_review(None);
        Ok(())
    }

    fn load_review(&mut self, assignment: Option<String>) {
        self.reviewing().review = None;
        let table = self.view().table.clone();
        self.jobs.cancel(Lane::Findings);
        self.jobs.run(
            Lane::Findings,
            move |progress| {
                progress.start("Assessing", 0);
                Ok(Review::load(table.corpus(), assignment.as_deref(), progress))
            },
            Self::take_review,
        );
    }

    fn take_review(&mut self, loaded: Result<Review>) -> Result<()> {
        // A review that was left or replaced meanwhile is of no use.
        let is_awaited = !self.jobs.is_busy(Lane::Findings);
        let Some(reviewing) = self.segments.reviewing.as_mut().filter(|_| is_awaited) else { return Ok(()) };
        let mut review = match loaded {
            Ok(review) => review,
            Err(cause) => return self.leave_review().and(Err(cause)),
        };
        review.list_doubts(reviewing.lists_doubts);
        let open = review.next_open(reviewing.cursor.index);
        (reviewing.review, reviewing.revision, reviewing.played) = (Some(review), None, None);
        reviewing.go(open.map_or(Motion::Lines(0), Motion::To));
        Ok(())
    }

    /// The list's cursor comes to the last finding's phone.
    pub(super) fn leave_review(&mut self) -> Result<()> {
        self.jobs.cancel(Lane::Findings);
        self.segments.reviewing = None;
        self.segments.aside.take().into_iter().for_each(|row| self.segments.look_at(row));
        Ok(())
    }

    /// Takes in new edits.
    fn refresh_review(&mut self) {
        let (corpus, revision) = (self.session.view.table.corpus(), Some(self.session.revision()));
        let Some(reviewing) = self.segments.reviewing.as_mut().filter(|it| it.revision != revision) else { return };
        match &reviewing.review {
            None => {}
            Some(review) if review.suits(corpus) => {
                reviewing.change(|review| review.follow(corpus));
                reviewing.revision = revision;
            }
            Some(review) => {
                let assignment = review.assignment.clone();
                self.load_review(Some(assignment));
            }
        }
    }

    /// Looks at the chosen finding's phone, and plays one that has just come up.
    pub(super) fn follow_review(&mut self) -> Result<()> {
        self.refresh_review();
        let Ok((review, finding)) = self.finding() else { return Ok(()) };
        let (index, position) = review.place(finding);
        let row = self.view().table.rows_of(index).map(|rows| (rows.start + position).min(rows.end - 1));
        self.segments.aside = row;
        let is_new = self.reviewing().played.replace(finding.key()) != Some(finding.key());
        if is_new && row.is_some_and(|row| self.view().recording(row).is_some()) {
            self.play_finding(false)
        } else {
            Ok(())
        }
    }

    pub(super) fn play_finding(&mut self, is_slow: bool) -> Result<()> {
        let (review, finding) = self.finding()?;
        let spans = vec![review.span_to_play(finding)];
        if is_slow { self.play_at(self.row()?, spans, SLOW) } else { self.play_spans(self.row()?, spans) }
    }

    /// Runs a key of the list on the finding's phone.
    pub(super) fn on_finding(&mut self, action: fn(&mut Self) -> Result<()>) -> Result<()> {
        self.finding()?;
        action(self)
    }

    pub(super) fn ask_what_was_heard(&mut self) -> Result<()> {
        let (review, finding) = self.finding()?;
        match finding.subject {
            Subject::Tone(_) => self.ask_tone(),
            _ if review.own_position(finding).is_some() => self.ask_heard(),
            _ => Err(Error::unavailable("This finding can only be confirmed or dismissed.")),
        }
    }

    pub(super) fn judge_finding(&mut self, is_confirmed: bool, with_rest: bool) -> Result<()> {
        let (review, finding) = self.finding()?;
        let judged = if with_rest { review.alike(finding) } else { vec![finding] };
        let (assessment, was) = (review.assessment(finding), review.marks(finding.learner)[1]);
        let place = match judged.len() {
            1 => format!("in {}", assessment.units[finding.subject.unit(assessment)].text),
            times => format!("{times} times"),
        };
        let verb = if is_confirmed { "Confirmed" } else { "Dismissed" };
        let (mut message, learner) =
            (format!("{verb} {} {place}.", review.gist(finding).0), assessment.speaker.clone());
        let lapsed = |review: &Review| review.findings.iter().filter(|it| it.standing == Standing::Lapsed).count();
        let lapsed_before = lapsed(review);
        if let Some(review) = self.segments.reviewing.as_ref().and_then(|it| it.review.as_ref()) {
            self.session.judge(review, &judged, is_confirmed)?;
        }
        self.refresh_review();
        let index = self.reviewing().cursor.index;
        let Ok(review) = self.review() else { return self.say(message) };
        if let Some((was, is)) = was.zip(review.marks(finding.learner)[1]).filter(|(was, is)| was != is) {
            message += &format!(" {learner}: {was} → {is}.");
        }
        if let count @ 1.. = lapsed(review).saturating_sub(lapsed_before) {
            message += &format!(" {count} more lapsed with it.");
        }
        let next = review.next_open(index + 1);
        self.reviewing().go(next.map_or(Motion::Lines(0), Motion::To));
        self.say(format!("{message} {}", if next.is_some() { "u undoes." } else { FINISHED }))
    }

    /// Undoes or redoes a step, and goes to the first finding that it was about.
    pub(super) fn step_in_review(&mut self, step: fn(&mut Self) -> Result<()>) -> Result<()> {
        let labels = |it: &Reviewing| -> Vec<(_, Option<Label>)> {
            let label =
                |it: &ListedFinding| if let Standing::Labelled(label) = it.standing { Some(label) } else { None };
            it.findings().iter().map(|it| (it.key(), label(it))).collect()
        };
        let before = labels(self.reviewing());
        step(self)?;
        self.refresh_review();
        let after = labels(self.reviewing());
        if let Some(index) = after.iter().zip(&before).position(|(now, then)| now != then) {
            self.reviewing().go(Motion::To(index));
        }
        Ok(())
    }

    pub(in crate::tui) fn go_in_review(&mut self, motion: Motion) {
        self.reviewing().go(motion);
    }

    pub(super) fn step_learner(&mut self, is_forward: bool) -> Result<()> {
        let (review, finding) = self.finding()?;
        let first_of = |learner: usize| review.findings.partition_point(|it| it.learner < learner);
        let index = match is_forward {
            true => Some(first_of(finding.learner + 1)).filter(|&index| index < review.findings.len()),
            false => first_of(finding.learner).checked_sub(1).map(|last| first_of(review.findings[last].learner)),
        };
        self.go(Motion::To(index.ok_or_else(|| Error::unavailable("No other learner has findings that way."))?))
    }

    pub(super) fn choose_assignment(&mut self) -> Result<()> {
        let Review { assignment, assignments, .. } = self.review()?;
        let (names, first) = (assignments.clone(), assignments.iter().position(|it| it == assignment).unwrap_or(0));
        if names.len() < 2 {
            return self.say("The project has no other assignment.");
        }
        let item = |name: &String| if name.is_empty() { "(none)".to_owned() } else { name.clone() };
        self.choose("Assignment", names.iter().map(item).collect(), first, move |it, index| {
            it.reviewing().cursor = Cursor::default();
            it.load_review(Some(names[index].clone()));
            Ok(())
        })
    }

    pub(super) fn toggle_doubts(&mut self) -> Result<()> {
        let lists_doubts = !self.review()?.lists_doubts();
        let reviewing = self.reviewing();
        reviewing.lists_doubts = lists_doubts;
        reviewing.change(|review| review.list_doubts(lists_doubts));
        self.say(match lists_doubts {
            true => "Doubts are listed too. A sheet calls them worth a second listen.",
            false => "Only findings are listed.",
        })
    }

    pub(super) fn write_sheets(&mut self) -> Result<()> {
        let project = self.view().project.clone();
        self.jobs.run(
            Lane::Step,
            move |progress| {
                progress.start("Writing the sheets", 0);
                hand_out(&project, progress)
            },
            |it, [sheets, gradebook]| it.say(format!("Wrote {} and {}", sheets.display(), gradebook.display())),
        );
        Ok(())
    }
}
