use articula::internals::assessment::melody;
use articula::internals::audio::sound;
use articula::{Assessor, Audio, Pack, Verdict};
use itertools::Itertools;

use crate::support::{Scratch, praat, shared};

#[test]
fn a_tones_contour_depends_on_its_neighbours() {
    let pack = Pack::load("mandarin").unwrap();
    let contour = |tone, previous, pause| pack.contour(tone, previous, pause).unwrap();
    assert_eq!([None, Some(0.5), Some(0.0)].map(|pause| contour(3, None, pause)), [[2, 1, 4], [2, 1, 4], [2, 1, 1]]);
    assert_eq!([1, 2, 3, 4].map(|previous| contour(5, Some(previous), None)), [[2], [3], [4], [1]]);
}

/// Real syllables of a speaker whom no model has heard are assessed as each of the three tones that they are not.
#[test]
fn a_retuned_syllable_has_the_target_contour_for_praat_and_the_right_tone_for_the_tone_model() {
    let Some(folder) = shared("corpora/mandarin-syllables") else { return };
    let (assessor, scratch) = (Assessor::pretrained("mandarin").unwrap(), Scratch::new());
    let table = std::fs::read_to_string(folder.join("utterances.tsv")).unwrap();
    let rows = table.lines().map(|line| line.split('\t').collect_vec());
    // After a voiceless initial, all of the voice is the rime.
    let rows = rows
        .filter(|row| row[1] == "chart" && row[3].starts_with(['p', 't', 'k', 'q', 'x', 'c', 's', 'f']))
        .collect_vec();
    let (mut targets, mut heard_right, mut tried) = (Vec::new(), 0, 0);
    for row in rows.iter().step_by(rows.len() / 20) {
        let (syllable, own) = row[3].split_at(row[3].len() - 1);
        let sound = sound::load(&folder.join(row[2]), None).unwrap();
        for tone in (1..=4u8).filter(|tone| tone.to_string() != own) {
            let assess =
                |samples: &[f32]| assessor.assess(&Audio::new(samples, 16_000), &format!("{syllable}{tone}")).unwrap();
            let before = assess(&sound.samples);
            if !before.accepted || before.tones[0].verdict == Verdict::Correct {
                continue;
            }
            tried += 1;
            let pitch = melody(assessor.pack(), &before, Some(&sound)).remove(0).unwrap();
            let Some(retuned) = pitch.retuned(&sound, before.units[0].start, before.units[0].end) else { continue };
            let retuned = [&[0.0; 2400], &retuned[..], &[0.0; 2400]].concat();
            let after = assess(&retuned);
            heard_right += usize::from(
                after.accepted && after.tones[0].heard == tone && after.tones[0].verdict == Verdict::Correct,
            );
            println!("{} as {tone}: {} {:?}", row[3], after.tones[0].heard, after.tones[0].verdict);
            scratch.write(&format!("{}.wav", targets.len()), sound::wav(&retuned));
            targets.push(pitch);
        }
    }
    println!("the tone model hears the right tone in {heard_right} of {tried}");
    assert!(tried > 45 && heard_right * 4 > tried * 3);

    let script = format!(
        "for file from 0 to {}\nRead from file: string$(file) + \".wav\"\nTo Pitch: 0.01, 70, 600\n\
         appendInfoLine: \"\"\nframes = Get number of frames\nfor frame to frames\n\
         hertz = Get value in frame: frame, \"Hertz\"\nappendInfo: hertz, \" \"\nendfor\nendfor\n",
        targets.len() - 1
    );
    let Some(measured) = praat(&scratch, &script) else { return };
    let error = |(line, pitch): (&str, &articula::internals::assessment::SyllablePitch)| {
        let hertz: Vec<f32> = line.split(' ').filter_map(|it| it.parse().ok()).collect();
        // Praat also finds a pitch in aspiration, far above the voice.
        let hertz = hertz.chunk_by(|a, b| (a / b).log2().abs() < 0.25).max_by_key(|run| run.len()).unwrap();
        let off = |(at, found): (usize, &f32)| {
            12.0 * (found / pitch.target_hertz(at as f32 / hertz.len() as f32)).log2().abs()
        };
        hertz.iter().enumerate().map(off).sum::<f32>() / hertz.len() as f32
    };
    let errors = measured.lines().skip(1).zip_eq(&targets).map(error).sorted_by(f32::total_cmp).collect_vec();
    let near = errors.iter().filter(|&&it| it < 1.0).count();
    println!("Praat: {near} of {} within a semitone, median {:.2}", errors.len(), errors[errors.len() / 2]);
    assert!(near * 5 > errors.len() * 4, "{errors:?}");
}
