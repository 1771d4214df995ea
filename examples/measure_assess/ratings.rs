//! Ratings against the experts', and of natives against learners.

use std::fmt::Write;
use std::path::Path;

use articula::internals::corpus::{self, Aspect, Utterance};
use articula::internals::evaluation::{auc, correlation, decimal, mean};
use articula::internals::progress::Silent;
use articula::{Assessment, Assessor};

use super::{Outcome, assess, test_utterances};

pub fn section(corpora: &Path) -> Outcome<String> {
    let (english, mandarin) = (Assessor::pretrained("english")?, Assessor::pretrained("mandarin")?);
    let read = |assessor: &Assessor, name: &str| {
        corpus::read(&[corpora.join(name)], assessor.pack(), &Default::default(), &Silent).map(|it| it.corpus)
    };
    let of_test = |assessor, name: &str| assess(assessor, &test_utterances(assessor, &corpora.join(name))?);
    let speechocean = test_utterances(&english, &corpora.join("speechocean762"))?;
    let learners = read(&mandarin, "mandarin-learners")?;
    let (of_speechocean, mut of_learners) = (assess(&english, &speechocean)?, assess(&mandarin, &learners.utterances)?);

    let mut text =
        "## Ratings\n\nPearson's r with the experts. A recording without ratings counts as 0.\n\n".to_owned();
    text += "| speakers | word | accuracy | fluency | prosody | total |\n|---|---|---|---|---|---|\n";
    writeln!(text, "| speechocean762, test | {} |", correlations(&speechocean, &of_speechocean))?;
    let by_rule = correlations(&learners.utterances, &of_learners);
    writeln!(text, "| `mandarin-learners`, a development set | {by_rule} |")?;

    of_learners.retain(|it| learners.speakers[&it.speaker].fields.get("group").is_none_or(|group| group != "native"));
    let accents = read(&english, "english-accents")?;
    let (americans, late): (Vec<_>, Vec<_>) = assess(&english, &accents.utterances)?
        .into_iter()
        .partition(|it| accents.speakers[&it.speaker].fields.values().any(|language| language == "english"));
    let natives = of_test(&mandarin, "mandarin-native")?;
    text +=
        "\nMean ratings.\n\n| speakers | word | accuracy | fluency | prosody | total |\n|---|---|---|---|---|---|\n";
    for (name, group) in [
        ("`english-native`, test", &of_test(&english, "english-native")?),
        ("`english-accents`, Americans", &americans),
        ("`english-accents`, late learners", &late),
        ("speechocean762, test", &of_speechocean),
        ("`mandarin-native`, test", &natives),
        ("`mandarin-learners`, learners", &of_learners),
    ] {
        writeln!(text, "| {name} | {} |", means(group))?;
    }
    let (in_english, in_mandarin) = (separation(&americans, &late), separation(&natives, &of_learners));
    write!(text, "\nThe total tells a native's recording from a learner's with an AUC of {in_english} in ")?;
    Ok(text + &format!("`english-accents`, a development set, and {in_mandarin} in Mandarin."))
}

fn rating(assessment: &Assessment, aspect: Aspect) -> f64 {
    assessment.ratings.map_or(0, |it| it.of(aspect)).into()
}

fn correlations(utterances: &[Utterance], assessments: &[Assessment]) -> String {
    let both = || utterances.iter().map(|it| &it.ratings).zip(assessments);
    let words = both().flat_map(|(experts, it)| experts.words.iter().zip(&it.units));
    let words = correlation(words.filter_map(|(&expert, unit)| Some((expert?.into(), unit.rating.into()))));
    let of =
        |aspect| correlation(both().filter_map(|(experts, it)| Some((experts.of(aspect)?.into(), rating(it, aspect)))));
    [words].into_iter().chain(Aspect::ALL.map(of)).map(decimal).collect::<Vec<_>>().join(" | ")
}

fn means(assessments: &[Assessment]) -> String {
    let words = mean(assessments.iter().flat_map(|it| &it.units).map(|unit| Some(unit.rating.into())));
    let of = |aspect| mean(assessments.iter().map(|it| Some(rating(it, aspect))));
    let means = [words].into_iter().chain(Aspect::ALL.map(of));
    means.map(|mean| format!("{:.0}", mean.unwrap_or(f64::NAN))).collect::<Vec<_>>().join(" | ")
}

fn separation(natives: &[Assessment], learners: &[Assessment]) -> String {
    let both = natives.iter().map(|it| (it, true)).chain(learners.iter().map(|it| (it, false)));
    decimal(auc(both.map(|(it, is_native)| (rating(it, Aspect::Total), is_native))))
}
