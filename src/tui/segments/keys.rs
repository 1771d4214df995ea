//! The keys of the list, of labelling by utterance and of reviewing findings.

use crate::corpus::Label;
use crate::editing::{Extent, Mistake, Side};
use crate::tui::Workbench;
use crate::tui::cursor::Motion;
use crate::tui::keys::{Binding, bind};

const PHONE: Binding = bind("p", "phone", "play the phone", |it| it.play(Extent::Phone));
const WORD: Binding = bind("w", "word", "play its word", |it| it.play(Extent::Word));
const EXAMPLE: Binding = bind("e", "example", "play a correct example; again for another", Workbench::play_example);
const SLOW: Binding = bind("z", "slow", "play slowly, at the same pitch; again for slower", Workbench::change_speed);
const LOOP: Binding = bind("Z", "loop", "repeat what is played, or stop repeating", Workbench::toggle_loop);
const DELETION: Binding = bind("D", "", "deletion: it was left out", |it| it.mark(Mistake::Deletion));
const DISTORTION: Binding = bind("X", "", "distortion: it is the phone, badly said", |it| it.mark(Mistake::Distortion));
const BEFORE: Binding = bind("<", "", "insertion: name a sound added before it", |it| it.ask_inserted(Side::Before));
const AFTER: Binding = bind(">", "", "insertion: name a sound added after it", |it| it.ask_inserted(Side::After));
const UNLABEL: Binding = bind("Delete Backspace", "", "remove the label", |it| it.label(None));
const TONE: Binding = bind("t", "", "name the tone heard", Workbench::ask_tone);
const NOTE: Binding = bind("o", "note", "write a note", Workbench::ask_note);
const BOUNDARIES: Binding = bind("b", "boundaries", "move its boundaries", Workbench::begin_draft);
const PROMPT: Binding = bind("E", "prompt", "fix the prompt", Workbench::ask_prompt);
const EARLIER: Binding = bind("h ←", "", "the phone before it in the utterance", |it| it.step_aside(-1));
const LATER: Binding = bind("l →", "", "the phone after it in the utterance", |it| it.step_aside(1));
const ZOOM_IN: Binding = bind("+", "", "zoom in", |it| it.zoom(-1));
const ZOOM_OUT: Binding = bind("-", "", "zoom out", |it| it.zoom(1));
const PAGE: Binding = bind("v", "", "next page: verdicts, attributes, advice, measures", Workbench::turn_page);
const SAVE: Binding = bind("S", "", "save its spectrogram as a figure", Workbench::save_spectrogram);
const BLIND: Binding = bind("B", "", "blind: hide suggestions and others' labels", Workbench::toggle_blind);

/// The hint bar names it first where a project may be a class's.
pub const FINDINGS: Binding =
    bind("F", "findings", "review a class's findings, and write its sheets", Workbench::begin_review);

pub static KEYS: &[Binding] = &[
    bind("c", "correct", "label it correct and move on", |it| it.label(Some(Label::Correct))),
    bind("x i", "incorrect", "label it incorrect and move on", |it| it.label(Some(Label::Incorrect))),
    bind("m", "unsure", "label it unsure (maybe) and move on", |it| it.label(Some(Label::Unsure))),
    Binding { keys: "p Space", hint: "play", ..PHONE },
    bind("f", "filter", "filter, as in phone:zh split:train score>0.8", Workbench::ask_filter),
    bind("r", "review", "choose a review queue", Workbench::choose_queue),
    bind("L", "by utterance", "label the listed utterances, one by one", Workbench::begin_labelling),
    Binding { hint: "", ..FINDINGS },
    bind("#", "histogram", "a field's histogram over the list, by label", Workbench::choose_histogram),
    WORD,
    bind("P", "utterance", "play the utterance", Workbench::play_utterance),
    EXAMPLE,
    bind("Enter", "path", "show its path in the phone's trees", Workbench::show_path),
    bind("a", "accept", "accept the verdict and move on", Workbench::accept),
    bind("s", "sort", "sort; the same column again reverses", Workbench::choose_order),
    bind("/", "search", "search words, utterances, speakers and notes", Workbench::ask_search),
    bind("H", "heard", "name the phone heard instead and move on", Workbench::ask_heard),
    DELETION,
    DISTORTION,
    BEFORE,
    AFTER,
    TONE,
    UNLABEL,
    NOTE,
    BOUNDARIES,
    PROMPT,
    SLOW,
    LOOP,
    bind("A", "", "play each segment's word on reaching it", Workbench::toggle_autoplay),
    EARLIER,
    LATER,
    bind("n", "", "next match", |it| it.find(true)),
    bind("N", "", "previous match", |it| it.find(false)),
    bind("=", "", "filter to this phone", Workbench::filter_phone),
    ZOOM_IN,
    ZOOM_OUT,
    PAGE,
    SAVE,
    bind("d", "", "suggest by the verdict or by one detector", Workbench::choose_detector),
    BLIND,
];

/// The digits, and the letter after `g`, go to [`Workbench::answer_labelling`] first.
pub static UTTERANCE_KEYS: &[Binding] = &[
    bind("Enter", "rest is correct", "the rest is correct; on to the next unfinished", Workbench::confirm_rest),
    bind("Space P", "play", "play the utterance", Workbench::play_utterance),
    bind("g", "go to", "go to a phone, by the letter shown under it", Workbench::begin_jump),
    bind("u Ctrl-z", "undo", "undo your last step", Workbench::undo),
    bind("Esc L", "list", "back to the list", Workbench::escape),
    bind("0…9", "", "the tone or the phone heard, as shown", |_| Ok(())),
    bind("a", "", "take the suggestion, and go to the next", Workbench::take_suggestion),
    bind("Tab n", "", "the next suggestion", |it| it.go_to_suggestion(true)),
    bind("Shift-Tab N", "", "the suggestion before", |it| it.go_to_suggestion(false)),
    bind("H", "", "name another phone heard instead", Workbench::ask_heard),
    DELETION,
    DISTORTION,
    BEFORE,
    AFTER,
    bind("c", "", "label it correct", |it| it.label(Some(Label::Correct))),
    bind("x i", "", "label it incorrect, without saying how", |it| it.label(Some(Label::Incorrect))),
    bind("m", "", "label it unsure (maybe)", |it| it.label(Some(Label::Unsure))),
    UNLABEL,
    TONE,
    EARLIER,
    LATER,
    bind("[", "", "the word or syllable before", |it| it.step_word(false)),
    bind("]", "", "the next word or syllable", |it| it.step_word(true)),
    bind("j ↓", "next", "the next utterance, labelling nothing", |it| it.go(Motion::Lines(1))),
    bind("k ↑", "back", "the utterance before", |it| it.go(Motion::Lines(-1))),
    bind("Home", "", "the first utterance", |it| it.go(Motion::To(0))),
    bind("End G", "", "the last utterance", |it| it.go(Motion::To(usize::MAX))),
    PHONE,
    WORD,
    SLOW,
    LOOP,
    EXAMPLE,
    NOTE,
    BOUNDARIES,
    PROMPT,
    ZOOM_IN,
    ZOOM_OUT,
    PAGE,
    SAVE,
    BLIND,
    bind("U Ctrl-r", "", "redo", Workbench::redo),
    bind("!", "", "notices: work that is not in the results", Workbench::show_notices),
    bind("?", "", "this help", Workbench::help),
    bind("q Ctrl-c", "", "quit; edits are already saved", Workbench::quit),
];

pub static REVIEW_KEYS: &[Binding] = &[
    bind("y", "confirm", "confirm it, and go to the next open finding", |it| it.judge_finding(true, false)),
    bind("n", "dismiss", "dismiss it, and go to the next open finding", |it| it.judge_finding(false, false)),
    bind("w Space", "word", "play the word", |it| it.play_finding(false)),
    bind("z", "slow", "play the word slowly", |it| it.play_finding(true)),
    bind("s P", "sentence", "play the sentence", |it| it.on_finding(Workbench::play_utterance)),
    bind("u Ctrl-z", "undo", "undo your last step", |it| it.step_in_review(Workbench::undo)),
    bind("a", "assignment", "choose another week or assignment", Workbench::choose_assignment),
    bind("S", "sheets", "write the sheets and the gradebook", Workbench::write_sheets),
    bind("Y", "", "confirm it and this learner's others like it", |it| it.judge_finding(true, true)),
    bind("N", "", "dismiss it and this learner's others like it", |it| it.judge_finding(false, true)),
    bind("H", "heard", "name the sound or tone that you heard", Workbench::ask_what_was_heard),
    bind("j ↓ →", "next", "the next finding, deciding nothing", |it| it.go(Motion::Lines(1))),
    bind("k ↑ ←", "back", "the finding before", |it| it.go(Motion::Lines(-1))),
    bind("] Tab", "", "the next learner", |it| it.step_learner(true)),
    bind("[ Shift-Tab", "", "the learner before", |it| it.step_learner(false)),
    bind("g Home", "", "the first finding", |it| it.go(Motion::To(0))),
    bind("G End", "", "the last finding", |it| it.go(Motion::To(usize::MAX))),
    bind("d", "doubts", "list the doubts too, or stop listing them", Workbench::toggle_doubts),
    bind("E", "", "fix the prompt", |it| it.on_finding(Workbench::ask_prompt)),
    bind("U Ctrl-r", "", "redo", |it| it.step_in_review(Workbench::redo)),
    bind("Esc F", "list", "to the list of all segments", Workbench::escape),
    bind("!", "", "notices: work that is not in the results", Workbench::show_notices),
    bind("?", "", "this help", Workbench::help),
    bind("q Ctrl-c", "", "quit; edits are already saved", Workbench::quit),
];
