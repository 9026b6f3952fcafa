//! A tab of a headless Chromium, for working messor's own pages as a person would.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const FLAGS: &str = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-sync \
                     --disable-component-update --remote-debugging-pipe";

pub(crate) struct Tab {
    chromium: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    last_id: u64,
    _profile: tempfile::TempDir,
}

impl Tab {
    pub(crate) fn open(url: &str) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut chromium = Command::new("sh")
            .args(["-c", "exec \"$0\" \"$@\" 3<&0 4>&1 >/dev/null 2>&1"])
            .arg(messor_browser::find_chromium(None).expect("Chromium on PATH"))
            .args(FLAGS.split_whitespace())
            .arg("--ignore-certificate-errors")
            .args(messor_browser::runs_without_sandbox().then_some("--no-sandbox"))
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(chromium.stdout.take().unwrap());
        let mut tab = Self { chromium, answers, session: "".into(), last_id: 0, _profile: profile };
        let target = tab.call("Target.createTarget", json!({ "url": url }))["targetId"].take();
        tab.session =
            tab.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"]
                .take();
        tab
    }

    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let command =
            json!({ "id": self.last_id, "sessionId": self.session, "method": method, "params": params });
        write!(self.chromium.stdin.as_ref().unwrap(), "{command}\0").unwrap();
        let messages = self
            .answers
            .by_ref()
            .split(0)
            .map(|bytes| serde_json::from_slice::<Value>(&bytes.unwrap()).unwrap());
        messages.into_iter().find(|message| message["id"] == self.last_id).expect("Chromium's answer")["result"].take()
    }

    pub(crate) fn value_of(&mut self, code: &str) -> Value {
        self.call(
            "Runtime.evaluate",
            json!({ "expression": code, "returnByValue": true, "awaitPromise": true }),
        )["result"]["value"]
            .take()
    }

    #[track_caller]
    pub(crate) fn until(&mut self, code: &str) {
        let began = Instant::now();
        while self.value_of(code) != true {
            assert!(
                began.elapsed().as_secs() < 60,
                "never {code} in:\n{}",
                self.value_of("document.body.innerText")
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    pub(crate) fn go(&mut self, url: &str) {
        self.call("Page.navigate", json!({ "url": url }));
    }

    #[track_caller]
    pub(crate) fn sees(&mut self, text: &str) {
        self.until(&format!("document.body.innerText.includes({})", json!(text)));
    }

    /// Clicks the button or link with these words.
    #[track_caller]
    pub(crate) fn press(&mut self, words: &str) {
        let controls = "[...document.querySelectorAll('a, button:enabled')]";
        self.until(&format!(
            "({controls}.find(each => each.innerText.trim() == {}).click(), true)",
            json!(words)
        ));
    }

    /// Types into the field whose label starts so.
    #[track_caller]
    pub(crate) fn enter(&mut self, label: &str, text: &str) {
        let labels = "[...document.querySelectorAll('label')]";
        self.until(&format!(
            "({labels}.find(each => each.innerText.startsWith({})).control.focus(), true)",
            json!(label)
        ));
        self.call("Input.insertText", json!({ "text": text }));
    }
}

impl Drop for Tab {
    /// Chromium ends when its pipe does.
    fn drop(&mut self) {
        drop(self.chromium.stdin.take());
        let _ = self.chromium.wait();
    }
}
