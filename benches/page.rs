//! Times the practice page: from the end of a five-second take to its feedback on screen, and 30 learners at once.
//!
//!     cargo bench --bench page
//!
//! It needs chromedriver, and the corpora in `../shared`. The browser shares the machine's cores with the server.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/it/serving/browser.rs"]
mod browser;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../tests/it/serving/server.rs"]
mod server;

use std::path::Path;
use std::sync::Barrier;
use std::time::Instant;

use articula::internals::audio::sound::{self, RATE};
use articula::internals::formats::audio;
use browser::{Browser, ENTER};
use server::Server;

const TAKE_SECONDS: f64 = 5.0;
const LEARNERS: usize = 30;
const ROUNDS: usize = 5;
/// Readings by learners that nearly fill a take, and that have findings to draw.
const READINGS: [(&str, &str, &str); 2] = [
    ("mandarin", "mandarin-learners/wav/SPEAKER02032/00203229.wav", "只要用手機發幾條短信就行了"),
    ("english", "speechocean762/WAVE/SPEAKER0739/007390062.ogg", "It was a tough position to be in"),
];

/// Records for `SECONDS`, and gives the milliseconds from the press of Stop to the frame that shows the feedback.
const TIMED_TAKE: &str = "new Promise((resolve) => {
    const once = (node, options, then) => new MutationObserver((_, own) => then() && own.disconnect()).observe(node, options);
    const stop = () => {
        const pressed = performance.now();
        // A task that is queued in a frame's callback runs when the frame has been painted.
        const painted = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
        once($('#feedback'), { childList: true }, painted);
        $('#record').click();
    };
    once(document.body, { attributes: true }, () => document.body.dataset.state === 'recording' && setTimeout(stop, SECONDS * 1000));
    $('#record').click();
})";

fn main() {
    let corpora = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpora");
    let only = std::env::args().skip(1).find(|argument| argument != "--bench");
    println!("| wait, in ms | goal | median | worst of {ROUNDS} |\n|---|---|---|---|");
    for (language, file, prompt) in READINGS.into_iter().filter(|it| only.as_ref().is_none_or(|only| only == it.0)) {
        let mut samples = sound::load(&corpora.join(file), None).expect("the corpora are in ../shared").samples;
        samples.resize((TAKE_SECONDS * f64::from(RATE)) as usize, 0.0);
        let server = Server::start(&corpora, &["--language", language]);
        print_row(&format!("{language}: feedback on screen"), 150, on_screen(&server, &samples, prompt));
        let wav = as_browsers_send(&samples);
        let rounds = (0..ROUNDS).map(|_| all_at_once(&server, &wav, prompt)).collect();
        print_row(&format!("{language}: the last of {LEARNERS} learners"), 2000, rounds);
    }
}

fn print_row(name: &str, goal: u32, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    println!("| {name} | {goal} | {:.0} | {:.0} |", times[times.len() / 2], times[times.len() - 1]);
}

fn on_screen(server: &Server, samples: &[f32], prompt: &str) -> Vec<f64> {
    let browser = Browser::start().expect("chromedriver is installed");
    browser.open(&server.url("/"), 1200);
    browser.permit_microphone("granted");
    browser.press(&format!("t{prompt}{ENTER}"));
    browser.wait_until("document.activeElement.id === 'record'");
    let take = |_| {
        browser.load_microphone(&sound::wav(samples));
        let time = browser.evaluate(&TIMED_TAKE.replace("SECONDS", &TAKE_SECONDS.to_string()));
        assert_eq!(browser.evaluate("'rating' in $('.feedback').dataset"), true, "{}", browser.text("main"));
        time.as_f64().expect("a time")
    };
    (0..ROUNDS).map(take).collect()
}

/// At 48 kHz, so that the server has to resample it.
fn as_browsers_send(samples: &[f32]) -> Vec<u8> {
    let between = |pair: &[f32]| [0.0, 1.0, 2.0].map(|step| pair[0] + (pair[1] - pair[0]) * step / 3.0);
    audio::wav(&samples.windows(2).flat_map(between).collect::<Vec<_>>(), 3 * RATE)
}

/// Each asks for all that the page shows.
fn all_at_once(server: &Server, wav: &[u8], prompt: &str) -> f64 {
    let gate = Barrier::new(LEARNERS + 1);
    let began = std::thread::scope(|scope| {
        for _ in 0..LEARNERS {
            scope.spawn(|| {
                gate.wait();
                assert!(server.post("/practise", &[("text", prompt)], wav).json()["standing"].is_object());
            });
        }
        let began = Instant::now();
        gate.wait();
        began
    });
    1e3 * began.elapsed().as_secs_f64()
}
