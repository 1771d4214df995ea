//! English sounds that are flagged, rightly and wrongly.

use std::path::Path;

use articula::internals::evaluation::auc;
use articula::{Assessment, Assessor};

use super::findings::{HEADER, alone, is_sure, row, with_one_phone_changed};
use super::{Outcome, assess, read_corpus, test_utterances};

pub fn section(corpora: &Path) -> Outcome<String> {
    let assessor = Assessor::pretrained("english")?;
    let accents = read_corpus(&assessor, &corpora.join("english-accents"))?;
    let heard = assess(&assessor, &accents.utterances)?;
    let is_learner = |it: &Assessment| !accents.speakers[&it.speaker].fields.values().any(|it| it == "english");
    let of_group = |learners: bool| heard.iter().filter(move |it| is_learner(it) == learners).flat_map(|it| &it.phones);
    let share = |it: &Assessment| it.phones.iter().filter(|it| is_sure(it)).count() as f64 / it.phones.len() as f64;
    let apart = auc(heard.iter().map(|it| (share(it), is_learner(it)))).unwrap_or(f64::NAN);

    let native = test_utterances(&assessor, &corpora.join("english-native"))?;
    let changed = "one phone of the prompt changed along the patterns (simulated)";
    let mut rows = vec![
        row("`english-accents`: Americans", of_group(false)),
        row("late learners", of_group(true)),
        row("`english-native`", assess(&assessor, &native)?.iter().flat_map(|it| &it.phones)),
        row(changed, &with_one_phone_changed(&assessor, &native)?),
        row("the same, each sentence alone", &with_one_phone_changed(&assessor, &alone(&native))?),
    ];
    let learners = test_utterances(&assessor, &corpora.join("speechocean762"))?;
    for (name, utterances) in [("as a class", learners.clone()), ("each sentence alone", alone(&learners))] {
        let assessed = assess(&assessor, &utterances)?;
        let graded = utterances.iter().zip(&assessed).flat_map(|(said, it)| said.annotations.iter().zip(&it.phones));
        let wrong = format!("`speechocean762`, {name}: graded under 0.5");
        for (name, grades) in [(&*wrong, 0.0..0.5), ("accented", 0.5..1.79), ("graded 1.8 or more", 1.79..f32::MAX)] {
            let phones = graded.clone().filter(|it| it.0.grade.is_some_and(|grade| grades.contains(&grade)));
            rows.push(row(name, phones.map(|it| it.1)));
        }
    }
    Ok(format!(
        "## English sounds\n\nOn test speakers. `english-accents` is a **development set**: the sure line was lowered after it had been measured.\n\n{HEADER}\n{}\n\nIn `english-accents`, a speaker's share of sure findings \
         tells late learners from Americans with an AUC of {apart:.3}.",
        rows.join("\n")
    ))
}
