//! The order of assignments, from the numbers and dates in their names.

use itertools::Itertools;

use super::words::folded;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FIRST: [&str; 3] = ["pre", "pretest", "前测"];
const LAST: [&str; 4] = ["post", "posttest", "final", "后测"];
const SYNONYMS: [(&str, &str); 4] = [("wk", "week"), ("第周", "week"), ("第週", "week"), ("hw", "homework")];
const NUMERALS: &str = "零一二三四五六七八九";

/// `names` come in the order in which they arrived. One without a number, such as `poem`, keeps its place.
pub fn in_order_of_time(mut names: Vec<&str>) -> Vec<&str> {
    let places = names.iter().positions(|name| !time_of(name).is_empty()).collect_vec();
    let timed = places.iter().map(|&place| names[place]).sorted_by_cached_key(|name| time_of(name));
    places.into_iter().zip(timed).for_each(|(place, name)| names[place] = name);
    names
}

/// The numbers in a name, the weightiest first.
pub fn time_of(name: &str) -> Vec<u64> {
    let name = folded(name);
    let mut numbers = runs(&name, |it| it.is_ascii_digit()).filter_map(|run| run.parse().ok()).collect_vec();
    // 4.1.2027 has its day first, unless the second number can be no month.
    if let [day @ ..=31, month @ ..=31, year @ 1900..=2200] = numbers[..] {
        return if month > 12 { vec![year, day, month] } else { vec![year, month, day] };
    }
    numbers.extend(name.split('第').skip(1).filter_map(chinese_number));
    for word in runs(&name, char::is_alphabetic) {
        numbers.extend(WEEKDAYS.iter().position(|day| *day == word).map(|day| day as u64 + 1));
        numbers.extend(FIRST.contains(&word).then_some(0));
        numbers.extend(LAST.contains(&word).then_some(u64::MAX));
    }
    numbers
}

/// The same for `Week 02`, `wk2` and `第二周`.
pub fn assignment_key(name: &str) -> (String, Vec<u64>) {
    let time = time_of(name);
    if time.is_empty() {
        return (folded(name), time);
    }
    let letters = folded(name).replace(|it: char| !it.is_alphabetic() || it == '十' || NUMERALS.contains(it), "");
    (SYNONYMS.iter().find(|(word, _)| *word == letters).map_or(letters, |(_, usual)| (*usual).to_owned()), time)
}

fn runs(text: &str, belongs: fn(char) -> bool) -> impl Iterator<Item = &str> {
    text.split(move |it| !belongs(it)).filter(|run| !run.is_empty())
}

/// The number under a hundred that the text begins with.
fn chinese_number(text: &str) -> Option<u64> {
    let mut number = None;
    for character in text.chars().take(3) {
        number = match NUMERALS.chars().position(|numeral| numeral == character) {
            Some(digit) => Some(number.unwrap_or(0) + digit as u64),
            None if character == '十' => Some(number.unwrap_or(1) * 10),
            None => break,
        };
    }
    number
}
