//! Sounds that are flagged, rightly and wrongly.

use std::path::Path;

use articula::{Assessor, Verdict};

use super::{Outcome, assess, rate, test_utterances};

pub fn section(corpora: &Path) -> Outcome<String> {
    let assessor = Assessor::pretrained("mandarin")?;
    let native = assess(&assessor, &test_utterances(&assessor, &corpora.join("mandarin-native"))?)?;
    let flagged = rate(native.iter().flat_map(|it| &it.phones).map(|it| it.verdict == Verdict::Incorrect));
    Ok(format!("## Sounds\n\nOf the phones of `mandarin-native`'s test speakers, {flagged} are flagged."))
}
