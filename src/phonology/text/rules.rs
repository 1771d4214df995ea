//! The rules that put numbers, signs and abbreviations into words. `docs/reference/language-packs.md` describes their form.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use regex::{Regex, RegexSet};
use serde::Deserialize;

use super::template::Template;
use super::{Kind, Spelled};
use crate::error::Fault;
use crate::phonology::definition::{Word, fault_at};
use crate::phonology::{Pack, Script};

/// Tables may use each other this deeply, and this often for one match. That ends a circle of them.
const MAX_DEPTH: usize = 100;
const MAX_LOOK_UPS: usize = 5000;

static COMMON: LazyLock<Rules> = LazyLock::new(|| built_in(include_str!("../../../datasets/packs/text/common.toml")));
static MANDARIN: LazyLock<Rules> =
    LazyLock::new(|| built_in(include_str!("../../../datasets/packs/text/mandarin.toml")));
static ENGLISH: LazyLock<Rules> = LazyLock::new(|| built_in(include_str!("../../../datasets/packs/text/english.toml")));

fn built_in(source: &str) -> Rules {
    let entry = toml::from_str(source).expect("the built-in rules are TOML");
    Rules::new(&entry, source).expect("the built-in rules are valid")
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct RulesEntry {
    patterns: BTreeMap<String, String>,
    rules: Vec<RuleEntry>,
    tables: BTreeMap<String, Vec<(Word, Word)>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleEntry {
    before: Option<Word>,
    #[serde(rename = "match")]
    matched: Word,
    after: Option<Word>,
    each: Option<Word>,
    word: Option<Word>,
    say: Option<Word>,
    silent: Option<String>,
    unscored: Option<String>,
}

/// It is compiled when it is first needed, since a prompt needs few of them.
#[derive(Debug)]
struct Pattern {
    source: String,
    regex: OnceLock<Result<Regex, regex::Error>>,
    /// Where it stands in the TOML.
    place: Range<usize>,
}

impl Pattern {
    fn regex(&self) -> Result<&Regex, &regex::Error> {
        self.regex.get_or_init(|| Regex::new(&self.source)).as_ref()
    }

    /// Its first group is the match without what must follow, and so comes first here.
    fn groups<'a>(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let captures = self.regex().ok()?.captures(text)?;
        Some(captures.iter().skip(1).map(|group| group.map_or("", |it| it.as_str())).collect())
    }
}

#[derive(Debug)]
struct Rule {
    before: Option<Pattern>,
    pattern: Pattern,
    each: Option<Pattern>,
    word: Option<Template>,
    say: Option<Template>,
    unread: Option<Kind>,
}

#[derive(Debug, Default)]
pub struct Rules {
    rules: Vec<Rule>,
    /// The rules' patterns, to try them all at once.
    patterns: OnceLock<RegexSet>,
    tables: HashMap<String, Vec<(Pattern, Template)>>,
    /// Each table that a template names, and where.
    uses: Vec<(String, Range<usize>)>,
}

impl Rules {
    pub fn new(entry: &RulesEntry, source: &str) -> Result<Self, Fault> {
        let pattern = |at: &Word, mut source: String| {
            for (name, meaning) in &entry.patterns {
                source = source.replace(&format!("<{name}>"), &format!("(?:{meaning})"));
            }
            // Tables know only these digits, and beside a Chinese character a number still ends.
            let source = source.replace(r"\d", "[0-9]").replace(r"\D", "[^0-9]").replace(r"\b", r"(?-u:\b)");
            Pattern { source, regex: OnceLock::new(), place: at.span() }
        };
        let (mut rules, mut tables, mut uses) = (Vec::new(), HashMap::new(), Vec::new());
        let mut template = |text: &Word| {
            let template = Template::parse(text.get_ref()).map_err(|cause| fault_at(source, text.span(), cause))?;
            uses.extend(template.tables().into_iter().map(|table| (table.to_owned(), text.span())));
            Ok::<_, Fault>(template)
        };
        for RuleEntry { before, matched, after, each, word, say, silent, unscored } in &entry.rules {
            let unread = [(silent, false), (unscored, true)].into_iter();
            let unread = unread.filter_map(|(kind, is_spoken)| Some(Kind::Unread { kind: kind.clone()?, is_spoken }));
            let mut unread = unread.collect_vec();
            if unread.len() + usize::from(word.is_some() || say.is_some()) != 1 {
                return Err(fault_at(source, matched.span(), "a rule needs one of `say`, `silent` and `unscored`"));
            }
            let after = after.as_ref().map_or("", |it| it.get_ref());
            rules.push(Rule {
                before: before.as_ref().map(|it| pattern(it, format!("(?:{it})$"))),
                pattern: pattern(matched, format!("^({matched})(?:{after})")),
                each: each.as_ref().map(|it| pattern(it, it.to_string())),
                word: word.as_ref().map(&mut template).transpose()?,
                say: say.as_ref().map(&mut template).transpose()?,
                unread: unread.pop(),
            });
        }
        for (name, rows) in &entry.tables {
            let row = |(key, say): &(Word, Word)| Ok::<_, Fault>((pattern(key, format!("^({key})$")), template(say)?));
            tables.insert(name.clone(), rows.iter().map(row).try_collect()?);
        }
        Ok(Self { rules, patterns: OnceLock::new(), tables, uses })
    }

    /// Finds the mistakes that would otherwise show only when a prompt needs the rule.
    pub fn check(&self, pack: &Pack, source: &str) -> Result<(), Fault> {
        let of_rules = self.rules.iter().flat_map(|rule| rule.before.iter().chain([&rule.pattern]).chain(&rule.each));
        let all = of_rules.chain(self.tables.values().flatten().map(|row| &row.0));
        for pattern in all.sorted_by_key(|pattern| pattern.place.start) {
            if let Err(cause) = pattern.regex() {
                let cause = cause.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                return Err(fault_at(source, pattern.place.clone(), format!("the pattern is not valid: {cause}")));
            }
        }
        let is_known = |name| layers(pack).any(|it| it.tables.contains_key(name));
        match self.uses.iter().find(|(name, _)| !is_known(name)) {
            Some((name, place)) => Err(fault_at(source, place.clone(), format!("there is no table \"{name}\""))),
            None => Ok(()),
        }
    }

    fn matching(&self, text: &str) -> impl Iterator<Item = &Rule> {
        let sources = || self.rules.iter().map(|rule| &rule.pattern.source);
        let patterns = self.patterns.get_or_init(|| RegexSet::new(sources()).unwrap_or_default());
        // Patterns that are too large for one set are tried one by one.
        let (matches, is_whole) = (patterns.matches(text), patterns.len() == self.rules.len());
        self.rules.iter().enumerate().filter(move |it| !is_whole || matches.matched(it.0)).map(|it| it.1)
    }
}

/// The pack's own rules go before the built-in ones.
fn layers(pack: &Pack) -> impl Iterator<Item = &Rules> {
    let language = match pack.script {
        Script::Pinyin => Some(&*MANDARIN),
        Script::English => Some(&*ENGLISH),
        Script::Words => None,
    };
    [&*pack.text_rules, &*COMMON].into_iter().chain(language)
}

/// What the first fitting rule makes of the text at `start`: the length and kind of each of its pieces.
pub fn apply(pack: &Pack, text: &str, start: usize) -> Option<Vec<(usize, Kind)>> {
    let (before, rest) = text.split_at(start);
    let pieces = |rule: &Rule| {
        if rule.before.as_ref().is_some_and(|it| !it.regex().is_ok_and(|regex| regex.is_match(before))) {
            return None;
        }
        let groups = rule.pattern.groups(rest).filter(|groups| !groups[0].is_empty())?;
        let Some(each) = &rule.each else { return Some(vec![(groups[0].len(), rule.read(pack, &groups)?)]) };
        let (mut pieces, mut end) = (Vec::new(), 0);
        for part in each.regex().ok()?.find_iter(groups[0]).filter(|part| !part.is_empty()) {
            pieces.extend((part.start() > end).then_some((part.start() - end, Kind::Punctuation)));
            pieces.push((part.len(), rule.read(pack, &[part.as_str()])?));
            end = part.end();
        }
        (end > 0).then_some(pieces)
    };
    layers(pack).find_map(|layer| layer.matching(rest).find_map(pieces))
}

impl Rule {
    /// `None` where the tables have no words for the match.
    fn read(&self, pack: &Pack, groups: &[&str]) -> Option<Kind> {
        if self.unread.is_some() {
            return self.unread.clone();
        }
        let mut tables = Tables { pack, look_ups: 0 };
        let [as_word, wordings] = [&self.word, &self.say].map(|template| {
            template
                .iter()
                .flat_map(|it| it.expand(groups, &mut |table, key| tables.look_up(table, key, 0)))
                .collect_vec()
        });
        (!as_word.is_empty() || !wordings.is_empty()).then_some(Kind::Spelled(Spelled { as_word, wordings }))
    }
}

struct Tables<'a> {
    pack: &'a Pack,
    look_ups: usize,
}

impl Tables<'_> {
    /// What the first row that matches all of `key` says. Nothing is said for an empty key.
    fn look_up(&mut self, table: &str, key: &str, depth: usize) -> Vec<String> {
        self.look_ups += 1;
        if key.is_empty() {
            return vec![String::new()];
        }
        if depth > MAX_DEPTH || self.look_ups > MAX_LOOK_UPS {
            return Vec::new();
        }
        let mut rows = layers(self.pack).filter_map(|layer| layer.tables.get(table)).flatten();
        let Some((groups, template)) = rows.find_map(|(pattern, template)| Some((pattern.groups(key)?, template)))
        else {
            return Vec::new();
        };
        template.expand(&groups, &mut |table, key| self.look_up(table, key, depth + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_rules_are_valid() {
        for (language, rules) in [("mandarin", &MANDARIN), ("english", &ENGLISH), ("english", &COMMON)] {
            rules.check(&Pack::load(language).unwrap(), "").unwrap();
        }
    }
}
