//! Results by class of phone, by origin of the error and by error pattern.

use std::collections::HashSet;

use crate::Result;
use crate::corpus::Simulated;
use crate::phonology::{Pattern, PhoneClass, PhoneId};
use crate::report::columns::{self, AUC, DETECTOR, ERRORS, FAR, FRR, MISSED};
use crate::report::document::{Block, Section};
use crate::report::results::{Breakdown, Findings};
use crate::report::study::{Sample, Token};
use crate::report::table::{Layout, Table};

const CLASSES: [(PhoneClass, &str); 4] = [
    (PhoneClass::Initial, "initials"),
    (PhoneClass::Final, "finals"),
    (PhoneClass::Consonant, "consonants"),
    (PhoneClass::Vowel, "vowels"),
];

const ORIGINS: [(Option<Simulated>, &str); 3] = [
    (None, "real"),
    (Some(Simulated::Pattern), "simulated, inside the patterns"),
    (Some(Simulated::Outside), "simulated, outside the patterns"),
];

pub fn section(findings: &Findings) -> Result<Option<Section>> {
    if !findings.can_compare() {
        return Ok(None);
    }
    let explanation = findings.study.is_simulated().then(|| {
        Block::text(
            "RLPP and borrowing know the language pack's error patterns, and most simulated errors follow the same \
             list. The errors outside the patterns give them no such advantage, but those join phones that \
             learners do not confuse, which can make them easier to find.",
        )
    });
    let tables = [classes(findings), patterns(findings)].map(|table| Block::Table(table.laid_out(Layout::Tabs)));
    Ok(Some(Section::new("errors", "Kinds of error", explanation.into_iter().chain(tables))))
}

/// The chosen errors, and the correct tokens of the chosen phones. `None` without any such error.
fn select(findings: &Findings, phones: impl Fn(PhoneId) -> bool, errors: impl Fn(usize) -> bool) -> Option<Vec<Token>> {
    let phone = &findings.study.rows.phone;
    let chosen = findings
        .test
        .labelled()
        .filter(|&(token, is_error)| phones(phone[token.row]) && (!is_error || errors(token.row)));
    let tokens: Vec<Token> = chosen.map(|(token, _)| token).collect();
    tokens.iter().any(|token| token.is_error == Some(true)).then_some(tokens)
}

fn classes(findings: &Findings) -> Table {
    let study = findings.study;
    let mut groups = Vec::new();
    for (class, plural) in CLASSES {
        let in_class = |phone| study.pack.phone(phone).class == class;
        let of_origin = |(origin, name)| {
            Some(((plural, name), select(findings, in_class, |row| study.rows.simulated[row] == origin)?))
        };
        let origins: Vec<_> = ORIGINS.into_iter().filter_map(of_origin).collect();
        if origins.len() > 1 {
            groups.extend(select(findings, in_class, |_| true).map(|tokens| ((plural, "all"), tokens)));
        }
        groups.extend(origins);
    }
    let breakdown = Breakdown::new(&findings.detectors, groups, |tokens| study.resampled(tokens));
    let rows = breakdown.by_detector().map(|(&(class, origin), results)| {
        vec![
            DETECTOR.of(results.detector.name),
            columns::text("phones", "Phones").of(class),
            columns::text("origin", "Kind of error").of(origin),
            ERRORS.of(results.counts.errors() as usize),
            AUC.of(&results.auc),
            MISSED.of(&results.missed),
            FAR.of(&results.far),
            FRR.of(&results.frr),
        ]
    });
    Table::new("classes", findings.caption("Each kind of error against the correct phones of the same class."), rows)
}

fn patterns(findings: &Findings) -> Table {
    let (pack, rows) = (findings.study.pack, findings.study.rows);
    let group = |pattern: &Pattern| {
        let pairs: HashSet<_> = pattern.substitutions.iter().map(|it| (it.target, Some(it.heard))).collect();
        let is_target: Vec<bool> = pack.phone_ids().map(|phone| pairs.iter().any(|pair| pair.0 == phone)).collect();
        let tokens = select(
            findings,
            |phone| is_target[phone.index()],
            |row| pairs.contains(&(rows.phone[row], rows.heard[row])),
        );
        Some((pattern.name.clone(), tokens?))
    };
    let breakdown =
        Breakdown::new(&findings.detectors, pack.patterns.iter().filter_map(group).collect(), Sample::plain);
    let rows = breakdown.by_detector().map(|(pattern, results)| {
        vec![
            DETECTOR.of(results.detector.name),
            columns::text("pattern", "Pattern").of(pattern.as_str()),
            ERRORS.of(results.counts.errors() as usize),
            AUC.of(&results.auc),
            FAR.of(&results.far),
            FRR.of(&results.frr),
        ]
    });
    let caption = "Each error pattern of the language pack against the correct tokens of the phones that it affects. \
                   An error that fits two patterns counts in both.";
    Table::new("patterns", findings.caption(caption), rows)
}
