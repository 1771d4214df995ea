//! A roster from a list of names, or from a table as Moodle, Canvas or a spreadsheet saves it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::Roster;
use crate::corpus::columns::{self, Subject};
use crate::corpus::file_type::FileType;
use crate::corpus::inventory::{File, Inventory, Origin};
use crate::corpus::manifest::Manifest;
use crate::corpus::person_name::{exact_key, words};
use crate::corpus::{Enrolled, Options, Remark, files};
use crate::error::Fault;
use crate::formats::table::guess::without_zero_fraction;
use crate::formats::table::{self, Table, plain_name};
use crate::formats::text::{self, Encoding};
use crate::limits::{MAX_NAME_CHARACTERS, MAX_ROSTER_BYTES};
use crate::phonology::is_han;

const STEMS: [&str; 4] = ["roster", "名单", "名單", "花名册"];
const ENDINGS: [&str; 6] = ["csv", "tsv", "txt", "xlsx", "xls", "ods"];

// Each list has the likeliest first, with bars between.
const FULL_NAME: &str =
    "full name|student name|learner name|姓名|学生姓名|學生姓名|全名|vollständiger name|nom complet";
const NAME: &str = "name|names|student|students|learner|learners|speaker|pupil|participant|学生|學生|名字|nombre|nom";
const GIVEN_NAME: &str = "first name|given name|forename|first|名|名字|vorname|prénom|nombre|name";
const FAMILY_NAME: &str =
    "last name|surname|family name|last|姓|姓氏|nachname|nom de famille|nom|apellidos|apellido|name";
const OTHER_NAME: &str = "chinese name|english name|preferred name|nickname|pinyin|中文名|中文姓名|英文名";
const ID: &str = "id number|student id|student number|student no|学号|學號|id|sis user id|user id|identifier|username|\
    sis login id|login id|speaker id";
const EMAIL: &str = "email address|email|mail|邮箱|电子邮件|电子邮件地址|電子郵件|e-mail-adresse";
const MIN_ID_DIGITS: usize = 4;
/// Canvas adds these rows to a gradebook.
const NO_LEARNERS: [&str; 2] = ["points possible", "test student"];
/// A first line with one of these is the list's title.
const TITLE_WORDS: [&str; 7] = ["roster", "class", "students", "names", "名单", "名單", "班"];

fn column(header: &[String], names: &str) -> Option<usize> {
    all_columns(header, names).next()
}

fn all_columns(header: &[String], names: &str) -> impl Iterator<Item = usize> {
    names.split('|').filter_map(|name| header.iter().position(|it| plain_name(it) == plain_name(name)))
}

/// The columns that make up a name.
fn name_columns(header: &[String]) -> Option<Vec<usize>> {
    let family = column(header, FAMILY_NAME);
    let both = family.zip(all_columns(header, GIVEN_NAME).find(|&given| Some(given) != family));
    let one = |names| Some(vec![column(header, names)?]);
    one(FULL_NAME)
        .or(both.map(|(family, given)| vec![given, family]))
        .or_else(|| one(NAME))
        .or_else(|| one("first name"))
}

/// The learners in the file's order, and what was guessed. A row that cannot be read is a fault, since its learner
/// would never be missed.
pub fn read_roster(path: &Path, encoding: &'static Encoding) -> Result<(Vec<Enrolled>, Vec<Remark>), Fault> {
    let read = read(path, encoding).map_err(|fault| fault.in_file(path))?;
    Ok((distinct(read.learners), read.remarks.into_iter().map(|remark| remark.in_file(path)).collect()))
}

#[derive(Default)]
struct Listing {
    learners: Vec<Enrolled>,
    remarks: Vec<Remark>,
    /// It also says what a table of speakers does.
    describes_speakers: bool,
    /// It is a list of utterances, whatever its name.
    is_source: bool,
}

fn read(path: &Path, encoding: &'static Encoding) -> Result<Listing, Fault> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_ROSTER_BYTES) {
        return Err(
            Fault::new(format!("a roster may have {} MiB", MAX_ROSTER_BYTES >> 20)).fix("keep only the class's rows")
        );
    }
    let bytes = files::read_bytes(path)?;
    let is_header = |cells: &[String]| name_columns(cells).is_some();
    let listing = match table::read_rows(&bytes, encoding, &is_header) {
        Ok((table, faults)) if table.header.len() > 1 && is_header(&table.header) => {
            faults.into_iter().next().map_or_else(|| of_table(&table), Err)?
        }
        Ok((table, _)) if table::is_workbook(&bytes) => of_list(&files::as_lines(&table))?,
        Err(fault) if table::is_workbook(&bytes) || bytes.contains(&0) => return Err(fault),
        _ => of_list(&text::decode(&bytes, encoding)?)?,
    };
    if listing.learners.is_empty() {
        return Err(Fault::new("the roster names nobody").fix("write one learner on each line"));
    }
    Ok(listing)
}

fn of_table(table: &Table) -> Result<Listing, Fault> {
    let header = &table.header;
    let (names, email) = (name_columns(header).unwrap_or_default(), column(header, EMAIL));
    let (others, ids) = (all_columns(header, OTHER_NAME).collect_vec(), all_columns(header, ID).collect_vec());
    let mut listing = Listing {
        remarks: table.remarks.clone(),
        describes_speakers: columns::subject(header) == Some(Subject::Speakers) && email.is_none() && ids.len() < 2,
        is_source: columns::is_header(header) && column(header, "pinyin").is_none(),
        ..Listing::default()
    };
    for row in 0..table.rows() {
        // A dash or a question mark stands for an empty cell.
        let cell = |place| columns::filled(table, row, place).filter(|it| it.contains(char::is_alphanumeric));
        let cells = |places: &[usize]| places.iter().filter_map(|&it| cell(Some(it))).collect_vec();
        let name = match cells(&names)[..] {
            [given, family] if given.chars().chain(family.chars()).all(is_han) => format!("{family}{given}"),
            ref parts => parts.join(" "),
        };
        let email = cell(email).unwrap_or_default();
        // Canvas has a row on how grades are posted, without a name or an id.
        let is_nobody = name.is_empty() && cells(&ids).is_empty() && email.is_empty();
        if !is_nobody && !NO_LEARNERS.contains(&&*exact_key(&name)) {
            let mut learner = enrolled(&name, &cells(&ids), email).map_err(|fault| fault.at_line(table.line(row)))?;
            learner.names.extend(cells(&others).into_iter().map(String::from));
            listing.learners.push(learner);
        }
    }
    Ok(listing)
}

/// Without a header, each cell of a line is told by its looks.
fn of_list(text: &str) -> Result<Listing, Fault> {
    let mut lines =
        text::lines(text).filter(|(_, line)| !line.starts_with('#') && !line.starts_with("sep=")).collect_vec();
    let is_header = |line: &str| name_columns(&[line.to_owned()]).is_some();
    let is_title = |line: &str| {
        let names_list =
            |word: &String| TITLE_WORDS.iter().any(|it| word == it || it.starts_with(is_han) && word.ends_with(it));
        line.ends_with([':', '：']) || words(line).iter().any(names_list)
    };
    let mut listing = Listing::default();
    if let Some(header) = lines.iter().take(5).position(|(_, line)| is_header(line)) {
        lines.drain(..=header);
    } else if lines.first().is_some_and(|(_, line)| is_title(line)) {
        let remark =
            Remark::passed_over("the first line is taken for a title", "put a line \"name\" above the first learner");
        listing.remarks.push(remark.naming([lines.remove(0).1]));
    }
    for (number, line) in lines {
        let Line { parts, ids, emails } = Line::of(line);
        if parts.len() > 2 {
            let fault = Fault::new("the line has several cells, and no header says which is the name").at_line(number);
            return Err(fault.fix("write one learner on each line, or add a header such as name,id,email"));
        }
        if parts.len() == 2 && !line.contains(", ") {
            listing.remarks.push(Remark::guess(
                "two cells are taken for the two parts of a name",
                "add a header such as name,group",
            ));
        }
        if parts.is_empty() && ids.is_empty() && emails.is_empty() {
            continue;
        }
        let name = parts.join(if line.contains(", ") { ", " } else { " " });
        let learner = enrolled(table::unguard(&name), &ids, emails.first().unwrap_or(&""));
        listing.learners.push(learner.map_err(|fault| fault.at_line(number))?);
    }
    Ok(listing)
}

#[derive(Default)]
struct Line<'a> {
    /// The cells that are left for the name.
    parts: Vec<String>,
    ids: Vec<&'a str>,
    emails: Vec<&'a str>,
}

impl<'a> Line<'a> {
    fn of(text: &'a str) -> Self {
        let mut line = Self::default();
        for cell in text.split(['\t', ';', ',', '，', '、', '|', '<', '>']) {
            let mut name = Vec::new();
            for word in cell.split_whitespace().map(|word| word.trim_matches('"')) {
                let digits = word.bytes().filter(u8::is_ascii_digit).count();
                if word.find('@').is_some_and(|at| at > 0) {
                    line.emails.push(word);
                } else if digits >= MIN_ID_DIGITS && word.is_ascii() && digits * 2 > word.len() {
                    line.ids.push(word);
                } else if !name.is_empty() || word.contains(char::is_alphabetic) {
                    // What comes before the first letter only numbers the lines.
                    name.push(word);
                }
            }
            line.parts.extend((!name.is_empty()).then(|| name.join(" ")));
        }
        line
    }
}

/// Somebody without a name goes by their id or address.
fn enrolled(name: &str, ids: &[&str], email: &str) -> Result<Enrolled, Fault> {
    let id = ids.first().map_or("", |id| without_zero_fraction(id));
    let name = [name, id, email].into_iter().find(|it| !it.is_empty()).unwrap_or_default();
    if name.chars().count() > MAX_NAME_CHARACTERS {
        let fault = Fault::new(format!("a name has more than {MAX_NAME_CHARACTERS} characters"));
        return Err(fault.fix("write one learner on each line"));
    }
    let name: String = name.split_whitespace().join(" ").nfc().collect();
    // Moodle's worksheet has "Participant 123456".
    let ids = ids.iter().filter_map(|id| without_zero_fraction(id).rsplit(' ').next());
    let ids = ids.chain([email]).chain(email.split('@').next()).filter(|it| !it.is_empty()).map(String::from).collect();
    Ok(Enrolled { names: vec![name.clone()], name, id: id.to_owned(), email: email.to_owned(), ids })
}

/// Rows of one name are one learner, unless their ids or addresses differ. Namesakes then get those after the name.
fn distinct(rows: Vec<Enrolled>) -> Vec<Enrolled> {
    let (mut learners, mut by_name) = (Vec::<Enrolled>::new(), HashMap::<String, Vec<usize>>::new());
    let differ = |a: &str, b: &str| !a.is_empty() && !b.is_empty() && !a.eq_ignore_ascii_case(b);
    for row in rows {
        let namesakes = by_name.entry(exact_key(&row.name)).or_default();
        let is_same = |it: &Enrolled| {
            !differ(&it.email, &row.email)
                && (!differ(&it.id, &row.id) || !it.email.is_empty() && !row.email.is_empty())
        };
        match namesakes.iter().find(|&&at| is_same(&learners[at])) {
            Some(&at) => learners[at].ids.extend(row.ids),
            None => {
                namesakes.push(learners.len());
                learners.push(row);
            }
        }
    }
    for namesakes in by_name.into_values().filter(|it| it.len() > 1) {
        let are_ids_distinct =
            namesakes.iter().map(|&at| &learners[at].id).filter(|it| !it.is_empty()).unique().count()
                == namesakes.len();
        for at in namesakes {
            let Enrolled { name, id, email, .. } = &mut learners[at];
            *name = format!("{name} ({})", if are_ids_distinct || email.is_empty() { id } else { email });
        }
    }
    learners
}

/// The roster that the user named, or else those among the sources. No other reader then sees their files.
pub fn take_rosters(inventory: &mut Inventory, options: &Options, manifest: &mut Manifest) -> Roster {
    let is_named_so = |file: &&File| {
        STEMS.contains(&&*files::stem(&file.path).to_lowercase()) && ENDINGS.contains(&&*files::extension(&file.path))
    };
    // roster.txt may be the prompt of roster.wav.
    let is_prompt =
        |path: &Path| inventory.paths(FileType::Audio).any(|it| it.with_extension("") == path.with_extension(""));
    let found =
        inventory.files.iter().filter(is_named_so).filter(|it| it.origin != Origin::Beside && !is_prompt(&it.path));
    let (mut learners, mut taken) = (Vec::new(), HashSet::<PathBuf>::new());
    for File { path, .. } in found {
        let outcome = read(path, options.encoding_of(path)).map_err(|fault| fault.in_file(path));
        if outcome.as_ref().is_ok_and(|it| it.is_source) {
            continue;
        }
        taken.extend((!outcome.as_ref().is_ok_and(|it| it.describes_speakers)).then(|| path.clone()));
        if let Some(named) = &options.roster {
            let remark = Remark::passed_over("--roster is used instead of this roster", "name this one to use it");
            manifest.notes.extend((named.file != *path).then(|| remark.in_file(path)));
        } else if let Some(listing) = manifest.check(outcome) {
            manifest.notes.extend(listing.remarks.into_iter().map(|remark| remark.in_file(path)));
            manifest.notes.push(Remark::guess("this is taken for the roster", "--roster names another").in_file(path));
            learners.extend(listing.learners);
        }
    }
    taken
        .extend(options.roster.iter().map(|named| named.file.clone()).filter(|it| !STEMS.contains(&&*files::stem(it))));
    inventory.files.retain(|file| !taken.contains(&file.path));
    Roster::new(options.roster.as_ref().map_or_else(|| distinct(learners), |named| named.learners.clone()))
}
