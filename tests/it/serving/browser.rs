//! Headless Chromium with a file for its microphone, driven through WebDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::server::{Answer, PATIENCE, client};

const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-device-for-media-stream",
];
pub const ENTER: &str = "\u{e007}";
const MICROPHONE: &str = "microphone.wav";

/// It is closed when it is dropped.
pub struct Browser {
    driver: Child,
    session: String,
    folder: TempDir,
}

impl Browser {
    /// `None` where chromedriver is not installed.
    pub fn start() -> Option<Self> {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("chromedriver");
        let mut driver = command.arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        let mut flags = FLAGS.map(String::from).to_vec();
        flags.push(format!("--user-data-dir={}", folder.path().join("profile").display()));
        flags.push(format!("--use-file-for-fake-audio-capture={}%noloop", folder.path().join(MICROPHONE).display()));
        // Chromium has no sandbox for root.
        flags.extend((folder.path().metadata().unwrap().uid() == 0).then(|| "--no-sandbox".to_owned()));
        let session = format!("http://127.0.0.1:{}/session", port.expect("chromedriver names its port"));
        let mut browser = Self { driver, session, folder };
        let wanted = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let made = browser.command("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", made["sessionId"].as_str().unwrap());
        Some(browser)
    }

    #[track_caller]
    pub fn command(&self, path: &str, parameters: Value) -> Value {
        let request = client().post(format!("{}{path}", self.session));
        let answer = Answer::from(request.send(parameters.to_string()).unwrap());
        assert_eq!(answer.status, 200, "{path} {parameters}: {}", answer.json()["value"]["message"]);
        answer.json()["value"].take()
    }

    /// Opens the practice page, and waits for its first line.
    pub fn open(&self, url: &str, width: u32) {
        let screen = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.command("/goog/cdp/execute", json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": screen }));
        self.command("/url", json!({ "url": url }));
        self.wait_for_state("ready");
    }

    /// `state` is `granted` or `denied`.
    pub fn permit_microphone(&self, state: &str) {
        self.command("/permissions", json!({ "descriptor": { "name": "microphone" }, "state": state }));
    }

    /// The file plays once when the microphone is next opened. The page is made to let go of it, as a hidden tab does.
    pub fn load_microphone(&self, wav: &[u8]) {
        std::fs::write(self.folder.path().join(MICROPHONE), wav).unwrap();
        self.evaluate(
            "Object.defineProperty(document, 'hidden', { value: true, configurable: true }),
             document.dispatchEvent(new Event('visibilitychange')), delete document.hidden",
        );
    }

    /// The value of an expression, or of its promise. `$` finds an element.
    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = format!("const $ = (it) => document.querySelector(it); return ({expression});");
        self.command("/execute/sync", json!({ "script": script, "args": [] }))
    }

    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        let began = Instant::now();
        while self.evaluate(&format!("Boolean({condition})")) != true {
            assert!(began.elapsed() < PATIENCE, "never {condition} in {}", self.text("body"));
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    #[track_caller]
    pub fn wait_for_state(&self, state: &str) {
        self.wait_until(&format!("document.body.dataset.state === '{state}'"));
    }

    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        self.evaluate(&format!("$('{selector}')?.innerText ?? ''")).as_str().unwrap().to_owned()
    }

    /// Real key presses, to whatever has the focus.
    pub fn press(&self, keys: &str) {
        let both = |key: char| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        let actions: Vec<Value> = keys.chars().flat_map(both).collect();
        self.command("/actions", json!({ "actions": [{ "type": "key", "id": "keyboard", "actions": actions }] }));
    }

    #[track_caller]
    pub fn element(&self, selector: &str, action: &str, parameters: Value) {
        let found = self.command("/element", json!({ "using": "css selector", "value": selector }));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.command(&format!("/element/{id}/{action}"), parameters);
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.element(selector, "click", json!({}));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = client().delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
