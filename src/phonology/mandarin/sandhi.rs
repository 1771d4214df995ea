//! How tones change beside each other. Where speakers differ, every form is kept, the usual one first.

use super::Token;
use crate::phonology::pinyin::Syllable;
use crate::phonology::{NEUTRAL_TONE, Tone};

const DIGITS: &str = "〇零一二三四五六七八九十";
/// Before these, 一 may be an ordinal, which keeps its first tone.
const ORDINAL_NOUNS: &str = "月号日楼班级等中线战审流期世品";
/// Pinyin does not tell 一 from 医 or 衣; before these syllables it is nearly always 一.
const AFTER_ONE: [&str; 12] = ["ge", "ding", "xia", "qi", "yang", "dian", "xie", "ban", "zhi", "gong", "qie", "tian"];

/// What sandhi does to one of a token's tones.
#[derive(Debug, Clone)]
pub struct Change {
    /// All the token's tones as they were.
    pub citation: Vec<Tone>,
    from: Tone,
    forms: Vec<Tone>,
    /// The next token belongs to the same word.
    pub is_bound: bool,
}

impl Change {
    pub fn apply(&self, tones: &[Tone]) -> Vec<Tone> {
        let forms = |tone| if tone == self.from { self.forms.clone() } else { vec![tone] };
        distinct(tones.iter().copied().flat_map(forms))
    }
}

fn change(phrase: &mut [Token], at: usize, from: Tone, forms: Vec<Tone>) {
    // 一 and 不 lean on what follows, whether or not the dictionary lists them with it.
    let is_bound = !phrase[at + 1].starts_word || from != 3 && phrase[at].character.is_some();
    let change = Change { citation: phrase[at].tones.clone(), from, forms, is_bound };
    phrase[at].tones = change.apply(&change.citation);
    phrase[at].sandhi = Some(change);
}

/// The rule by which `text` has changed its tone, in a sentence for a student.
pub fn explain(text: &str, from: Tone, to: Tone) -> Option<String> {
    Some(match (from, to) {
        (3, 2) => format!("Before another third tone, {text} rises."),
        (_, 2) => format!("Before a fourth tone, {text} rises."),
        (_, 4) => format!("Before a first, second or third tone, {text} falls."),
        (_, NEUTRAL_TONE) => format!("Between two copies of a word, {text} loses its tone."),
        _ => return None,
    })
}

pub fn apply(phrase: &mut [Token]) {
    for at in (0..phrase.len().saturating_sub(1)).rev() {
        if is_syllable(&phrase[at], '不', "bu", 4) {
            change(phrase, at, 4, bu_tones(phrase, at));
        }
    }
    // After 不, whose tone 一 follows as written, and before third tones change.
    for at in 0..phrase.len().saturating_sub(1) {
        if is_syllable(&phrase[at], '一', "yi", 1) {
            change(phrase, at, 1, yi_tones(phrase, at));
        }
    }
    third_tones(phrase);
}

fn is_syllable(token: &Token, character: char, spelled: &str, tone: Tone) -> bool {
    token.character.is_none_or(|it| it == character)
        && token.tones.contains(&tone)
        && token.syllables.first().copied() == Syllable::parse(spelled)
}

/// Whether the syllable stands between two copies of a word, as in 看一看 and 是不是.
fn between_copies(phrase: &[Token], at: usize) -> bool {
    at > 0
        && phrase[at - 1].syllables == phrase[at + 1].syllables
        && phrase[at - 1].character == phrase[at + 1].character
}

fn distinct(tones: impl IntoIterator<Item = Tone>) -> Vec<Tone> {
    itertools::Itertools::unique(tones.into_iter()).collect()
}

/// The tones that 一 and 不 take before each right tone of the next syllable.
fn tones_before(next: &Token) -> Vec<Tone> {
    let full = next.tones.iter().filter(|&&tone| tone != NEUTRAL_TONE);
    let changed: Vec<Tone> = full.map(|&tone| if tone == 4 { 2 } else { 4 }).collect();
    // A neutral tone may hide any other; most often it is the fourth of 个.
    if changed.is_empty() { vec![2, 4] } else { changed }
}

fn bu_tones(phrase: &[Token], at: usize) -> Vec<Tone> {
    let own = &phrase[at];
    let neutral = (own.tones[0] == NEUTRAL_TONE || between_copies(phrase, at)).then_some(NEUTRAL_TONE);
    // In pinyin, bu4 may be 部 or 步.
    let as_typed = own.character.is_none().then_some(4);
    let ends_word = !own.starts_word && phrase[at + 1].starts_word;
    distinct(
        neutral.into_iter().chain(as_typed.filter(|_| ends_word)).chain(tones_before(&phrase[at + 1])).chain(as_typed),
    )
}

fn yi_tones(phrase: &[Token], at: usize) -> Vec<Tone> {
    let (own, next) = (&phrase[at], &phrase[at + 1]);
    let among = |token: &Token, set: &str| token.character.is_some_and(|it| set.contains(it));
    let previous = |set: &str| at > 0 && among(&phrase[at - 1], set);
    let changed = tones_before(next);
    let changed_or_not = || distinct(changed.iter().copied().chain([1]));
    let unchanged_or_not = || distinct([1].into_iter().chain(changed.iter().copied()));
    if own.character.is_none() {
        let is_one = AFTER_ONE.iter().any(|spelled| next.syllables.first().copied() == Syllable::parse(spelled));
        if is_one { changed_or_not() } else { unchanged_or_not() }
    } else if previous("第初")
        || among(next, DIGITS) && !among(next, "十")
        || !own.starts_word && next.starts_word && !previous("这那哪每另某上下前后")
    {
        if previous("第初之统唯万周期") { vec![1] } else { unchanged_or_not() }
    } else if previous(DIGITS) || among(next, "月号日楼十") {
        unchanged_or_not()
    } else if between_copies(phrase, at) {
        distinct([NEUTRAL_TONE].into_iter().chain(changed))
    } else if among(next, ORDINAL_NOUNS) || among(next, "年百千万") || !own.starts_word || next.character == Some('不')
    {
        changed_or_not()
    } else {
        distinct(changed)
    }
}

/// A third tone rises before another. Inside a short word it must; across words it depends on how they are grouped.
fn third_tones(phrase: &mut [Token]) {
    let was_third: Vec<bool> = phrase.iter().map(|token| token.tones.contains(&3)).collect();
    let is_sure: Vec<bool> = phrase.iter().map(|token| token.tones == [3]).collect();
    let starts_word: Vec<bool> = phrase.iter().map(|token| token.starts_word).chain([true]).collect();
    let usually_third: Vec<bool> = phrase.iter().map(|token| token.tones.first() == Some(&3)).collect();
    for at in (0..phrase.len().saturating_sub(1)).rev() {
        if !was_third[at] || !was_third[at + 1] {
            continue;
        }
        let same_word = !starts_word[at + 1];
        let in_longer_run = was_third.get(at + 2) == Some(&true);
        let both_alone = starts_word[at] && starts_word[at + 2];
        let must = is_sure[at + 1]
            && if same_word { starts_word[at + 2] || !in_longer_run } else { both_alone && !in_longer_run };
        let usually = usually_third[at + 1] && (same_word || phrase[at + 1].tones[0] == 3);
        let forms: &[Tone] = match (must, usually) {
            (true, _) => &[2],
            (false, true) => &[2, 3],
            (false, false) => &[3, 2],
        };
        change(phrase, at, 3, forms.to_vec());
    }
}
