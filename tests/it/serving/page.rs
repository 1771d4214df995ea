//! A learner's session on the real page, at a phone's width.

use serde_json::json;

use super::browser::{Browser, ENTER};
use super::server::Server;
use super::{MA, SA, bytes_of, recording, spoken};
use crate::support::{Scratch, skip};

/// Notes the microphone's tracks, the sounds that are played, and how the meter moves.
const WATCH: &str = "(() => {
    const [devices, play] = [navigator.mediaDevices, HTMLMediaElement.prototype.play];
    const open = devices.getUserMedia.bind(devices);
    Object.assign(window, { tracks: [], played: 0, levels: [] });
    devices.getUserMedia = (wanted) => open(wanted).then((stream) => (tracks.push(...stream.getTracks()), stream));
    HTMLMediaElement.prototype.play = function () {
        this.addEventListener('playing', () => played++, { once: true });
        return play.call(this);
    };
    new MutationObserver(() => levels.push($('#level').value)).observe($('#level'), { attributes: true });
})()";

fn start(scratch: &Scratch, lesson: &str) -> Option<(Server, Browser)> {
    let Some(browser) = Browser::start() else {
        skip("chromedriver is not installed");
        return None;
    };
    let server = Server::start(&scratch.path(""), &[lesson, "--language", "mandarin"]);
    browser.open(&server.url("/"), 360);
    browser.evaluate(WATCH);
    Some((server, browser))
}

/// Records with `key` until the meter has risen and fallen.
fn say(browser: &Browser, key: &str, name: &str) {
    browser.load_microphone(&spoken(&[recording(name)]));
    browser.evaluate("levels.length = 0");
    browser.press(key);
    browser.wait_until("levels.some((it) => it > -30) && levels.at(-1) <= -60");
    browser.press(key);
    browser.wait_for_state("ready");
}

fn record_a_moment(browser: &Browser) {
    browser.evaluate("levels.length = 0");
    browser.click("#record");
    browser.wait_until("levels.length > 5");
    browser.click("#record");
    browser.wait_for_state("ready");
}

#[test]
fn a_learner_records_reads_the_advice_tries_again_and_drills() {
    let scratch = Scratch::new();
    scratch.write("lesson/1.ogg", bytes_of(MA));
    scratch.write("lesson/1.txt", "妈");
    let Some((server, browser)) = start(&scratch, "lesson") else { return };
    assert_eq!(browser.text("#line").split_whitespace().collect::<Vec<_>>(), ["妈", "mā"]);
    browser.press("m");
    browser.wait_until("played === 1");

    browser.permit_microphone("granted");
    say(&browser, "r", SA);
    let settings = browser.evaluate("tracks[0].getSettings()");
    for processing in ["noiseSuppression", "echoCancellation", "autoGainControl"] {
        assert_eq!(settings[processing], false, "{processing}");
    }
    let shown = browser.text("#feedback");
    assert!(shown.contains("sounded like s"), "{shown}");
    let advice = browser.text(".fb-movement");
    assert!(!advice.is_empty() && browser.evaluate("$('#summary').textContent").as_str().unwrap().contains(&advice));
    browser.click(".fb-word");
    browser.wait_until("played === 2");
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);

    say(&browser, "r", MA);
    let comparison = browser.text("#comparison");
    assert!(comparison.starts_with("Better") && comparison.contains("Right this time: 妈"), "{comparison}");
    assert_eq!(browser.evaluate("tracks.map((it) => it.readyState)"), json!(["ended", "live"]));

    browser.press("d");
    assert_eq!(browser.text("#place"), "Drill: m and s");
    // The focus is on the button, which Space presses.
    say(&browser, " ", MA);
    assert_eq!(browser.evaluate("$('.fb-words').childElementCount"), 2);
    browser.press("p");
    assert!(browser.text("#comparison").starts_with("Better"), "the line's result is still there");
    assert_eq!(browser.command("/se/log", json!({ "type": "browser" })), json!([]), "errors in the console");
    drop(server);
}

#[test]
fn each_mishap_gets_a_plain_message_and_text_stays_text() {
    let scratch = Scratch::new();
    scratch.write("lesson.txt", "妈\n");
    let Some((server, browser)) = start(&scratch, "lesson.txt") else { return };

    browser.permit_microphone("denied");
    browser.press("r");
    browser.wait_until("$('#problem').innerText.includes('may not use the microphone')");
    browser.permit_microphone("granted");
    browser.load_microphone(&spoken(&[]));
    record_a_moment(&browser);
    assert!(browser.text("#problem").contains("heard nothing"), "{}", browser.text("main"));

    // The letters r, n, m, d, p and t are shortcuts everywhere else.
    let typed = "ren2 men5 de5 pu2 tao5 <a>";
    browser.press(&format!("t{typed}{ENTER}"));
    browser.wait_until("$('#place').innerText === 'Line 2 of 2'");
    assert!(browser.text("#line").starts_with("rén men de pú tao <a>"), "{}", browser.text("#line"));
    browser.element("#file", "value", json!({ "text": recording(MA) }));
    browser.wait_until("$('#feedback').innerText.includes('does not match')");
    assert_eq!(browser.evaluate("document.querySelectorAll('a').length"), 0);
    browser.press(&format!("t???{ENTER}"));
    browser.wait_until("$('#unreadable').innerText.includes('no words')");

    server.stop();
    record_a_moment(&browser);
    assert!(browser.text("#problem").contains("does not answer"), "{}", browser.text("main"));
    assert_eq!(browser.evaluate("$('#resend').hidden"), false);
}
