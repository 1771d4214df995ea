//! Digits as the words that are said for them.

use itertools::Itertools;

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const GROUPS: [(u64, &str); 4] =
    [(1_000_000_000, "billion"), (1_000_000, "million"), (1_000, "thousand"), (100, "hundred")];
const MAX_QUANTITY_DIGITS: usize = 12;

/// The ways to say a token in lower-case ASCII, each as words with spaces between them.
pub fn spell(token: &str) -> Vec<String> {
    if let Some(amount) = token.strip_prefix('$') {
        let unit = if amount == "1" { "dollar" } else { "dollars" };
        return spell(amount).iter().take(1).map(|amount| format!("{amount} {unit}")).collect();
    }
    if let Some(share) = token.strip_suffix('%') {
        return spell(share).iter().take(1).map(|share| format!("{share} percent")).collect();
    }
    let digits = token.replace(',', "");
    let rank = ["st", "nd", "rd", "th"].iter().find_map(|ending| digits.strip_suffix(ending));
    if let Some(rank) = rank.filter(|rank| is_number(rank)) {
        return vec![ordinal(&whole(rank)[0])];
    }
    if is_number(&digits) {
        return whole(&digits);
    }
    match digits.split_once(['.', ':']).filter(|(before, after)| is_number(before) && is_number(after)) {
        Some((hours, "00")) if digits.contains(':') => vec![format!("{} o'clock", whole(hours)[0])],
        Some((hours, minutes)) if digits.contains(':') => vec![format!("{} {}", whole(hours)[0], pair(minutes))],
        Some((before, after)) => vec![format!("{} point {}", whole(before)[0], one_by_one(after))],
        None => {
            let kind = |it: &u8| (it.is_ascii_digit(), it.is_ascii_alphabetic() || *it == b'\'');
            let runs =
                token.as_bytes().chunk_by(|a, b| kind(a) == kind(b)).filter(|run| kind(&run[0]) != (false, false));
            let words = runs.map(String::from_utf8_lossy);
            vec![words.map(|run| if is_number(&run) { whole(&run).remove(0) } else { run.into_owned() }).join(" ")]
        }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn one_by_one(digits: &str) -> String {
    digits.bytes().map(|digit| SMALL[usize::from(digit - b'0')]).join(" ")
}

/// The last two digits of a year or a time.
fn pair(digits: &str) -> String {
    match digits.strip_prefix('0') {
        Some("0") => "hundred".to_owned(),
        Some(digit) => format!("oh {}", one_by_one(digit)),
        None => whole(digits).remove(0),
    }
}

fn whole(digits: &str) -> Vec<String> {
    let value = digits.parse().ok().filter(|_| digits.len() <= MAX_QUANTITY_DIGITS && !digits.starts_with('0'));
    let Some(value) = value else { return vec![one_by_one(digits)] };
    let mut forms = vec![quantity(value, false), quantity(value, true), one_by_one(digits)];
    if matches!(value, 1100..2000 | 2010..2100) {
        forms.insert(0, format!("{} {}", quantity(value / 100, false), pair(&digits[2..])));
    }
    forms
}

fn quantity(value: u64, with_and: bool) -> String {
    let (head, rest) = match GROUPS.iter().find(|&&(size, _)| value >= size) {
        Some((size, name)) => (format!("{} {name}", quantity(value / size, with_and)), value % size),
        None if value >= 20 => (TENS[value as usize / 10 - 2].to_owned(), value % 10),
        None => return SMALL[value as usize].to_owned(),
    };
    let and = if with_and && value >= 100 && rest < 100 { " and" } else { "" };
    if rest == 0 { head } else { format!("{head}{and} {}", quantity(rest, with_and)) }
}

fn ordinal(words: &str) -> String {
    let endings = [
        ("one", "first"),
        ("two", "second"),
        ("three", "third"),
        ("five", "fifth"),
        ("eight", "eighth"),
        ("nine", "ninth"),
        ("twelve", "twelfth"),
        ("ty", "tieth"),
    ];
    let irregular = endings.iter().find_map(|(plain, ranked)| Some(format!("{}{ranked}", words.strip_suffix(plain)?)));
    irregular.unwrap_or_else(|| format!("{words}th"))
}
