//! Mandarin sounds that are flagged, rightly and wrongly.

use std::path::Path;

use articula::internals::audio::sound::{self, RATE};
use articula::internals::corpus::{Annotation, Label, Utterance};
use articula::internals::phonology::PhoneClass;
use articula::{AssessedPhone, Assessment, Assessor, Audio, Verdict};
use itertools::{Itertools, iproduct, izip};

use super::findings::{HEADER, alone, is_sure, row, with_one_phone_changed};
use super::{Outcome, assess, rate, read_corpus, test_utterances};

/// Regional accents merge these pairs, so a native speaker may really have said one for the other.
const MERGERS: [[&str; 2]; 7] =
    [["zh", "z"], ["ch", "c"], ["sh", "s"], ["ing", "in"], ["eng", "en"], ["ang", "an"], ["n", "l"]];

pub fn section(corpora: &Path) -> Outcome<String> {
    let assessor = Assessor::pretrained("mandarin")?;
    let read = |name: &str| test_utterances(&assessor, &corpora.join(name));
    let (native, chart) = (read("mandarin-native")?, read("mandarin-syllables")?);
    let accented = read("mandarin-accented")?;
    let learners = read_corpus(&assessor, &corpora.join("mandarin-learners"))?.utterances;
    let syllables = assess(&assessor, &chart)?;
    let natives = [
        findings("`mandarin-native`, as a class", &assess(&assessor, &native)?),
        findings("the same, each sentence alone", &assess(&assessor, &alone(&native))?),
        findings("`chart`, as one learner", &syllables),
        findings("the same, each syllable alone", &assess(&assessor, &alone(&chart))?),
    ];

    let mut errors = Vec::new();
    for (name, utterances) in [("as one learner", accented.clone()), ("each sentence alone", alone(&accented))] {
        let assessed = assess(&assessor, &utterances)?;
        for (class, kind) in [(PhoneClass::Initial, "initials"), (PhoneClass::Final, "finals")] {
            let marked = labelled(&utterances, &assessed, Label::Incorrect);
            let marked = marked.filter(|(_, phone)| class_of(&assessor, phone) == Some(class));
            errors.push(row(&format!("`mandarin-accented`, {name}: wrong {kind}"), marked.map(|it| it.1)));
        }
        let unmarked = labelled(&utterances, &assessed, Label::Correct).map(|it| it.1);
        let unmarked = unmarked.filter(|it| !["zh", "ch", "sh"].contains(&it.phone.as_str()));
        errors.push(row("unmarked sounds but zh, ch and sh", unmarked));
    }
    let assessed = assess(&assessor, &learners)?;
    errors.push(row(
        "`mandarin-learners`: wrong sounds",
        labelled(&learners, &assessed, Label::Incorrect).map(|it| it.1),
    ));
    errors.push(row("good sounds", labelled(&learners, &assessed, Label::Correct).map(|it| it.1)));
    let changed = with_one_phone_changed(&assessor, &alone(&native))?;
    errors.push(row("`mandarin-native`, one phone of the prompt changed along the patterns (simulated)", &changed));
    for (vowel_of, name) in [
        (["xi", "qi", "ji"], "the vowel of qi or ji (simulated)"),
        (["zhi", "chi", "shi"], "the vowel of zhi, which passes"),
    ] {
        errors.push(row(
            &format!("`chart`'s si, shi, zi and the like, spliced with {name}"),
            &spliced(&assessor, &chart, &syllables, vowel_of)?,
        ));
    }

    let heard = assess(&assessor, &accented)?;
    let found = labelled(&accented, &heard, Label::Incorrect).filter(|(_, phone)| is_sure(phone));
    let spelled = |annotation: &Annotation| annotation.heard.map(|it| &assessor.pack().phone(it).spelled);
    let named = rate(found.map(|(annotation, it)| spelled(annotation).map_or(it.omitted, |heard| *heard == it.heard)));
    Ok(format!(
        "## Mandarin: native speakers\n\nSure findings per 100 syllables, on test speakers. A possible merger is a finding \
         between zh, ch, sh and z, c, s,\nbetween -n and -ng, or between n and l.\n\n\
         | | all | sounds | of those, possible mergers | tones | insertions | doubtful | recordings with a sure finding |\n\
         |---|---|---|---|---|---|---|---|\n{}\n\n\
         ## Mandarin: wrong sounds\n\n`mandarin-accented` and `mandarin-learners` are **development sets**: never trained \
         on, but in view when the method was chosen.\n\n{HEADER}\n{}\n\n\
         Of the sure findings among `mandarin-accented`'s marked errors, the heard phone is right in {named}.",
        natives.join("\n"),
        errors.join("\n")
    ))
}

fn findings(name: &str, assessed: &[Assessment]) -> String {
    let syllables: usize = assessed.iter().map(|it| it.units.len()).sum();
    let is_merger = |it: &AssessedPhone| {
        MERGERS
            .iter()
            .any(|pair| [&it.phone, &it.heard].iter().all(|it| pair.contains(&it.as_str())) && it.phone != it.heard)
    };
    let sounds = |it: &Assessment| it.phones.iter().filter(|it| is_sure(it)).count();
    let tones = |it: &Assessment| it.tones.iter().filter(|it| it.verdict == Verdict::Incorrect).count();
    let all = |it: &Assessment| sounds(it) + tones(it) + it.insertions.len();
    let counts: [&dyn Fn(&Assessment) -> usize; 6] = [
        &all,
        &sounds,
        &|it| it.phones.iter().filter(|it| is_sure(it) && is_merger(it)).count(),
        &tones,
        &|it| it.insertions.len(),
        &|it| it.phones.iter().filter(|it| it.doubtful).count() + it.tones.iter().filter(|it| it.doubtful).count(),
    ];
    let per_hundred = counts.map(|count| 100.0 * assessed.iter().map(count).sum::<usize>() as f64 / syllables as f64);
    let cells = per_hundred.map(|it| format!("{it:.1}")).join(" | ");
    format!("| {name} | {cells} | {} |", rate(assessed.iter().map(|it| all(it) > 0)))
}

fn class_of(assessor: &Assessor, phone: &AssessedPhone) -> Option<PhoneClass> {
    assessor.pack().phones.iter().find(|it| it.spelled == phone.phone).map(|it| it.class)
}

fn labelled<'a>(
    utterances: &'a [Utterance],
    assessed: &'a [Assessment],
    label: Label,
) -> impl Iterator<Item = (&'a Annotation, &'a AssessedPhone)> {
    let phones = izip!(utterances, assessed).flat_map(|(utterance, it)| utterance.annotations.iter().zip(&it.phones));
    phones.filter(move |(annotation, _)| annotation.label == Some(label))
}

/// The finals of si, shi and zi in each tone, after their vowel has been replaced by that of the first donor that the chart has.
fn spliced(
    assessor: &Assessor,
    chart: &[Utterance],
    heard: &[Assessment],
    donors: [&str; 3],
) -> Outcome<Vec<AssessedPhone>> {
    let halves = |syllable: &str| -> Outcome<Option<[Vec<f32>; 2]>> {
        let Some((at, utterance)) = chart.iter().find_position(|it| it.prompt.text == syllable) else {
            return Ok(None);
        };
        let samples = sound::load(&utterance.recording.as_ref().ok_or("no recording")?.path, None)?.samples;
        let (initial, vowel) = samples.split_at((heard[at].phones[1].start * f64::from(RATE)) as usize);
        Ok(Some([initial.to_vec(), vowel.to_vec()]))
    };
    let mut finals = Vec::new();
    for (syllable, tone) in iproduct!(["si", "shi", "zi", "ci", "zhi", "chi"], 1..=4) {
        let prompt = format!("{syllable}{tone}");
        let donor = donors.iter().find_map(|donor| halves(&format!("{donor}{tone}")).transpose()).transpose()?;
        if let Some(([initial, _], [_, vowel])) = halves(&prompt)?.zip(donor) {
            finals.push(assessor.assess(&Audio::new(&[initial, vowel].concat(), RATE), &prompt)?.phones.remove(1));
        }
    }
    Ok(finals)
}
