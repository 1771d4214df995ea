//! Digits as the characters that are said for them.

use super::plain;

const DIGITS: [char; 10] = ['零', '一', '二', '三', '四', '五', '六', '七', '八', '九'];
/// Before these, a lone 2 is 两.
const MEASURE_WORDS: &str = "个個只隻本张張位次天年岁歲点點块塊条條件种種名杯辆輛口家周万萬亿億千百小分斤米";

/// Spells the number at the start of the text, and says how many bytes it took.
pub fn spell(text: &str, before: Option<char>) -> (usize, String) {
    let characters: Vec<(usize, char)> = text.char_indices().map(|(at, it)| (at, plain(it))).take(400).collect();
    let digits_from = |start: usize| -> Vec<usize> {
        let rest = characters.iter().skip(start);
        rest.map_while(|(_, it)| it.to_digit(10)).map(|digit| digit as usize).collect()
    };
    let character = |at: usize| characters.get(at).map(|&(_, it)| it);
    let mut whole = digits_from(0);
    let mut end = whole.len();
    // Only an ASCII comma groups thousands; the full-width one ends a phrase.
    while character(end).is_some() && text[characters[end].0..].starts_with(',') && digits_from(end + 1).len() == 3 {
        whole.extend(digits_from(end + 1));
        end += 4;
    }
    let fraction = if character(end) == Some('.') { digits_from(end + 1) } else { Vec::new() };
    end += if fraction.is_empty() { 0 } else { fraction.len() + 1 };
    let one_by_one = |digits: &[usize]| digits.iter().map(|&digit| DIGITS[digit]).collect::<String>();
    let after = character(end);
    let mut spelled = if whole[0] == 0 || whole.len() > 9 || whole.len() == 4 && after == Some('年') {
        one_by_one(&whole)
    } else if whole == [2] && end == 1 && before != Some('第') && after.is_some_and(|it| MEASURE_WORDS.contains(it)) {
        "两".to_owned()
    } else {
        quantity(&whole)
    };
    if !fraction.is_empty() {
        spelled = format!("{spelled}点{}", one_by_one(&fraction));
    }
    if after == Some('%') {
        spelled.insert_str(0, "百分之");
        end += 1;
    }
    let (last, _) = characters[end - 1];
    (last + text[last..].chars().next().map_or(0, char::len_utf8), spelled)
}

/// At most nine digits, the first not zero.
fn quantity(digits: &[usize]) -> String {
    let mut spelled = String::new();
    let mut skipped_zero = false;
    for (index, &digit) in digits.iter().enumerate() {
        let place = digits.len() - 1 - index;
        if digit == 0 {
            skipped_zero = true;
        } else {
            if std::mem::take(&mut skipped_zero) {
                spelled.push(DIGITS[0]);
            }
            match (index, digit, place % 4) {
                (0, 1, 1) => {}
                (0, 2, within) if place >= 3 && within != 1 && within != 2 => spelled.push('两'),
                _ => spelled.push(DIGITS[digit]),
            }
            spelled.push_str(["", "十", "百", "千"][place % 4]);
        }
        let group = &digits[index.saturating_sub(3)..=index];
        if matches!(place, 4 | 8) && group.iter().any(|&digit| digit != 0) {
            spelled.push(if place == 4 { '万' } else { '亿' });
            skipped_zero = false;
        }
    }
    spelled
}
