//! Headless Chromium, driven over its DevTools pipe. The benchmark of the page uses this too.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(120);

/// It gets a new profile, and can look up no host.
const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1400,900",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--disable-ipc-flooding-protection",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

pub struct Browser {
    child: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    /// All that the page has done so far: its requests, its console, its exceptions.
    pub events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn start(program: &Path) -> Result<Browser> {
        let profile = TempDir::with_prefix("cfgmark-chromium-")?;
        let mut command = Command::new("sh");
        // The pipe is descriptors 3 and 4. As root, Chromium starts only without its sandbox.
        let script =
            r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox; exec "$0" "$@" 3<&0 4>&1 0<&- >&2"#;
        command.args(["-c", script]).arg(program).args(FLAGS);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (output, (sender, messages)) = (child.stdout.take().context("no pipe")?, channel());
        std::thread::spawn(move || {
            let texts = BufReader::new(output).split(0).map_while(Result::ok);
            texts
                .map_while(|it| serde_json::from_slice(&it).ok())
                .try_for_each(|it| sender.send(it))
        });
        let mut browser = Browser {
            child,
            messages,
            session: None,
            calls: 0,
            events: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let target = target.with_context(|| format!("cannot start {}", program.display()))?;
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", attach)?["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}))?;
        }
        Ok(browser)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.child.stdin.as_ref().context("no pipe")?, "{request}\0")?;
        let id = self.calls;
        let mut reply = self.wait_for(|it| it["id"] == id)?;
        ensure!(reply["error"].is_null(), "{method} failed: {}", reply["error"]);
        Ok(reply["result"].take())
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            let message = self.messages.recv_timeout(PATIENCE).context("Chromium is silent")?;
            if is_wanted(&message) {
                return Ok(message);
            }
            self.events.push(message);
        }
    }

    /// Loads a file afresh, with `fragment` after its address, and waits for its first view.
    pub fn open(&mut self, file: &Path, fragment: &str) -> Result<()> {
        for url in ["about:blank".to_owned(), format!("file://{}{fragment}", file.display())] {
            let (before, is_load) =
                (self.events.len(), |it: &Value| it["method"] == "Page.loadEventFired");
            self.call("Page.navigate", json!({ "url": url }))?;
            if !self.events[before..].iter().any(is_load) {
                self.wait_for(is_load)?;
            }
        }
        let drawn = self.until("!document.querySelector('#waiting')");
        drawn.with_context(|| format!("the page stayed empty: {:?}", self.events))
    }

    pub fn until(&mut self, condition: &str) -> Result<()> {
        let began = Instant::now();
        while self.eval(condition)? != true {
            ensure!(began.elapsed() < PATIENCE, "{condition} stayed false");
        }
        Ok(())
    }

    /// The value of an expression, once the page has dealt with what came before and drawn it.
    pub fn eval(&mut self, expression: &str) -> Result<Value> {
        let expression = format!(
            "new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => {expression})"
        );
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut result = self.call("Runtime.evaluate", params)?;
        if let Some(details) = result.get("exceptionDetails") {
            bail!("{expression} threw {details}");
        }
        Ok(result["result"]["value"].take())
    }

    /// `key` is a character, or a name such as `Enter`.
    pub fn press(&mut self, key: &str) -> Result<()> {
        let text = if key.chars().count() == 1 { key } else { "" };
        self.call(
            "Input.dispatchKeyEvent",
            json!({ "type": "keyDown", "key": key, "text": text }),
        )?;
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key })).map(drop)
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe closes, and takes its own processes with it.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
