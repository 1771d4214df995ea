//! A page for each learner, with nobody else's results, and one for the teacher.

use itertools::Itertools;

use super::{FEEDBACK_STYLE, feedback};
use crate::Result;
use crate::assessment::{ClassWork, Submission};
use crate::audio::sound::Sound;
use crate::phonology::Pack;

/// Calls `write(file_name, html)` for each page. `sound` gives `None` for a recording that has gone.
pub fn sheets(
    pack: &Pack,
    class: &ClassWork,
    sound: &(dyn Fn(&Submission) -> Option<Sound> + Sync),
    write: &(dyn Fn(&str, String) -> Result<()> + Sync),
) -> Result<()> {
    for (name, own) in class.submissions.iter().into_group_map_by(|it| &it.assessment.speaker) {
        let mut page = format!("<!doctype html><meta charset=utf-8><style>{FEEDBACK_STYLE}</style>");
        for submission in own {
            page += &feedback(pack, &submission.assessment, sound(submission).as_ref())?;
        }
        write(&format!("{}.html", super::file_name_part(name)), page)?;
    }
    Ok(())
}
