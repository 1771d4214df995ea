//! The reference numbers come from transformers' Whisper feature extractor and encoder, in PyTorch at full precision.

use articula::internals::audio::sound;
use articula::internals::frontend::{Encoder, Threads, log_mel};
use articula::internals::learning::rows::{RowSlices, from_values};
use articula::internals::progress::Silent;
use ndarray::{Array2, s};

use crate::support::{Scratch, shared};

fn speech() -> Option<Array2<f32>> {
    Some(log_mel(&sound::load(&shared("samples/audio/mandarin_phones_words.wav")?, None).unwrap().samples))
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

#[test]
fn log_mel_equals_whispers() {
    let Some(bands) = speech() else { return };
    assert_eq!((bands.nrows(), bands.ncols()), (544, 80));
    let reference = [(0, 0, -0.0271), (100, 10, 0.4935), (200, 40, 0.2358), (300, 79, -0.8007), (543, 5, -0.2542)];
    for (frame, band, expected) in reference {
        assert!((bands[[frame, band]] - expected).abs() < 2e-4, "frame {frame}, band {band}");
    }
}

#[test]
fn the_encoder_is_close_to_pytorchs_and_the_same_on_any_number_of_threads() {
    let Some(bands) = speech() else { return };
    // Every 64th value of the first, the 101st and the last frame.
    #[rustfmt::skip]
    let reference: [[f32; 24]; 3] = [
        [-0.657, -0.266, -0.307, -0.493, -0.623, -0.333, -0.268, -0.662, -0.575, -0.253, -0.274, 0.658,
         -0.598, -0.239, -0.619, 0.244, -0.642, -0.213, -0.246, -0.323, -0.588, -0.213, -0.192, -0.284],
        [-1.824, -1.462, 0.195, 0.674, 2.618, 1.121, 0.28, 0.038, -2.149, 0.026, -0.777, -0.277,
         2.618, 1.244, -0.103, -0.422, 1.131, -0.341, 0.237, -0.054, 1.714, -0.067, 0.252, -0.031],
        [-0.797, 0.521, 1.041, 1.363, 1.06, 0.669, -0.047, -0.586, -0.134, 0.36, 0.919, -0.026,
         1.034, 1.582, 0.645, -0.494, 0.546, -0.157, 0.214, 1.104, 0.713, 1.0, -0.196, 0.864],
    ];
    let encoder = Encoder::load(None, 6, &Silent).unwrap();
    let outputs = encoder.encode(&bands, &[0, 2, 6], Threads::One);
    for (output, expected) in outputs.iter().zip(reference) {
        assert_eq!((output.nrows(), output.ncols()), (272, 512));
        let found: Vec<f32> =
            [0, 100, 271].iter().flat_map(|&at| output.row_slice(at).iter().step_by(64)).copied().collect();
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.12), "{found:?}");
        assert!(cosine(&found, &expected) > 0.999, "{found:?}");
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    assert_eq!(pool.install(|| encoder.encode(&bands, &[2], Threads::All))[0], outputs[1]);

    for frames in 0..4 {
        let output = &encoder.encode(&Array2::zeros((frames, 80)), &[1], Threads::One)[0];
        assert!(output.nrows() == frames.div_ceil(2) && output.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_frame_is_the_same_whichever_others_are_wanted() {
    let Some(bands) = speech() else { return };
    let encoder = Encoder::load(None, 2, &Silent).unwrap();
    let all = encoder.encode(&bands, &[1, 2], Threads::One);
    let choices: [fn(usize) -> bool; 3] = [|frame| frame % 7 < 3, |frame| frame == 200, |_| false];
    for is_wanted in choices.map(|choice| (0..272).map(choice).collect::<Vec<_>>()) {
        let mut given = 0;
        encoder.encode_wanted(bands.values(), &[1, 2], &is_wanted, Threads::All, &mut |output, frame, row| {
            assert!(is_wanted[frame] && row == all[output].row_slice(frame));
            given += 1;
        });
        assert_eq!(given, 2 * is_wanted.iter().filter(|&&it| it).count());
    }
}

#[test]
fn the_windows_of_a_long_recording_attend_to_their_context_and_join_without_a_shift() {
    let Some(bands) = speech() else { return };
    let encoder = Encoder::load(None, 1, &Silent).unwrap();
    let long = from_values(80, bands.values().repeat(6));
    let [convolved, attended] = &encoder.encode(&long, &[0, 1], Threads::One)[..] else { panic!("two layers") };
    assert_eq!(attended.nrows(), 6 * 272);
    // The convolutions see only their neighbours, so each repetition must come out alike.
    assert!((1..4 * 272).all(|frame| convolved.row(frame) == convolved.row(frame + 272)));

    // Each half must come out as it does in a recording of its own, with 3 s of the other half for context.
    let alone = |frames: std::ops::Range<usize>| {
        encoder.encode(&long.slice(s![2 * frames.start..2 * frames.end, ..]).to_owned(), &[1], Threads::One).remove(0)
    };
    let (middle, context) = (3 * 272, 150);
    assert!(attended.slice(s![..middle, ..]) == alone(0..middle + context).slice(s![..middle, ..]));
    assert!(attended.slice(s![middle.., ..]) == alone(middle - context..2 * middle).slice(s![context.., ..]));
}

#[test]
fn a_folder_without_the_right_weights_is_refused() {
    let scratch = Scratch::new();
    let header = br#"{"model.encoder.conv1.weight":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}"#;
    let other_model = [&(header.len() as u64).to_le_bytes()[..], header, &[0; 4]].concat();
    scratch.write("other/model.safetensors", &other_model);
    scratch.write("cut/model.safetensors", &other_model[..other_model.len() - 1]);
    for (folder, cause) in [("none", "no such file"), ("other", "not Whisper-base"), ("cut", "not a whole")] {
        let message = Encoder::load(Some(&scratch.path(folder)), 2, &Silent).err().unwrap().to_string();
        assert!(message.contains(cause) && message.contains(folder) && message.contains("fix:"), "{message}");
    }
}
