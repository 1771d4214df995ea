//! A project's sheets and gradebook.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Format, Request, Summary, check_gradebook, check_outside, check_sheets, write_gradebook, write_sheets};
use crate::error::Fault;
use crate::progress::Progress;
use crate::project::{Project, Step};
use crate::{Error, Result};

pub(super) fn export(project: &Project, request: &Request, progress: &dyn Progress) -> Result<Summary> {
    let Request { format, out, split, speakers, assignments, phones, detectors, scores, force } = request;
    if split.is_some() || !phones.is_empty() || !detectors.is_empty() || scores.is_some() {
        return Err(Error::Setting(Fault::new("only --speaker and --assignment select from sheets and the gradebook")));
    }
    check_outside(project, out)?;
    if *format == Format::Sheets { check_sheets(out, *force) } else { check_gradebook(out, *force) }?;
    project.ensure_with(Step::Import, progress)?;
    if !speakers.is_empty() || !assignments.is_empty() {
        let outline = project.edited()?.class_outline()?;
        check_known("learner", speakers, &outline.learners())?;
        check_known("assignment", assignments, &outline.assignments())?;
    }
    let is_among = |names: &[String], name: &str| names.is_empty() || names.iter().any(|it| it == name);
    let is_wanted = |speaker: &str, assignment: &str| is_among(speakers, speaker) && is_among(assignments, assignment);
    let mut class = project.selected_class_work(&is_wanted, progress)?;
    class.roster.retain(|name| is_among(speakers, name));
    let (count, noun) = match format {
        Format::Sheets => (write_sheets(project.pack(), &class, out, *force, progress)?, "page"),
        _ => (write_gradebook(project.pack(), &class, out, *force)?, "row"),
    };
    Ok(Summary { count, noun, out: out.clone() })
}

fn check_known(noun: &str, named: &[String], known: &[&str]) -> Result<()> {
    const MAX_LISTED: usize = 40;
    let Some(unknown) = named.iter().find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
    let fault = Fault::new(format!("the project has no {noun} \"{unknown}\""));
    let listed = known.iter().filter(|name| !name.is_empty()).take(MAX_LISTED).join(", ");
    Err(Error::Setting(if listed.is_empty() { fault } else { fault.fix(format!("choose from {listed}")) }))
}

/// Writes the sheets and the gradebook into the project's folder, and returns their paths.
pub fn hand_out(project: &Project, progress: &dyn Progress) -> Result<[PathBuf; 2]> {
    let [sheets, gradebook] = ["sheets", "gradebook.xlsx"].map(|name| project.path(name));
    [&sheets, &gradebook].into_iter().try_for_each(|path| check_outside(project, path))?;
    let class = project.class_work(progress)?;
    write_sheets(project.pack(), &class, &sheets, false, progress)?;
    write_gradebook(project.pack(), &class, &gradebook, false)?;
    Ok([sheets, gradebook])
}
