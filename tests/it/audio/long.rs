//! Minutes of speech with one prompt, and many files in a row.

use articula::internals::audio::sound;
use articula::{Assessor, Audio, Rejection};
use itertools::Itertools;

use crate::support::{part_of_corpus, shared};

/// The samples and the text of a corpus's first recordings.
fn sentences(corpus: &str, count: usize) -> Option<Vec<(Vec<f32>, String)>> {
    let table = part_of_corpus(corpus, |line, _| line <= count)?;
    let sentence = |line: &str| {
        let cells = line.split('\t').collect_vec();
        (sound::load(cells[2].as_ref(), None).unwrap().samples, cells[3].to_owned())
    };
    Some(table.lines().skip(1).map(sentence).collect())
}

#[test]
fn a_long_reading_that_skips_a_paragraph_lacks_just_those_syllables() {
    let Some(sentences) = sentences("mandarin-accented", 45) else { return };
    let said = sentences[..15].iter().chain(&sentences[30..]).flat_map(|it| it.0.clone()).collect_vec();
    let prompt = sentences.iter().map(|it| &it.1).join("。");
    let assessment = Assessor::pretrained("mandarin").unwrap().assess(&Audio::new(&said, 16_000), &prompt).unwrap();
    assert!(assessment.accepted && said.len() > 70 * 16_000);
    let units = serde_json::to_value(&assessment.units).unwrap();
    let skipped = units.as_array().unwrap().iter().positions(|unit| unit["status"] == "skipped").collect_vec();
    let syllables = |count: usize| sentences[..count].iter().map(|it| it.1.chars().count()).sum::<usize>();
    assert_eq!(skipped, (syllables(15)..syllables(30)).collect_vec());
}

#[test]
fn minutes_of_another_text_do_not_pass_by_their_length() {
    let Some(sentences) = sentences("english-native", 79) else { return };
    let said = sentences[..39].iter().flat_map(|it| it.0.clone()).collect_vec();
    let prompt = sentences[39..].iter().map(|it| &it.1).join(". ");
    let assessment = Assessor::pretrained("english").unwrap().assess(&Audio::new(&said, 16_000), &prompt).unwrap();
    assert_eq!(assessment.reason, Some(Rejection::OtherSentence));
}

#[test]
fn a_vorbis_file_sounds_the_same_after_any_other() {
    let Some(folder) = shared("corpora/mandarin-accented/audio/SSB0139") else { return };
    let [first, second] = ["SSB01390001.ogg", "SSB01390003.ogg"].map(|name| folder.join(name));
    // A new thread has no decoder to use again.
    let alone = std::thread::scope(|scope| scope.spawn(|| sound::load(&second, None).unwrap()).join().unwrap());
    sound::load(&first, None).unwrap();
    assert!(sound::load(&second, None).unwrap() == alone);
    // A probe stops in the middle of the sound.
    sound::probe(&first).unwrap();
    assert!(sound::load(&second, None).unwrap() == alone);
}
