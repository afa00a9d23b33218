//! Does to a page what a reader would, with the real mouse and keyboard, and says what shows.

use super::browser::Browser;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub struct Reader {
    browser: Browser,
    file: PathBuf,
}

impl Reader {
    /// Nothing unless `CHROMIUM` names the browser, as it does under `.ci/run`.
    pub fn start() -> Option<Reader> {
        let browser = Browser::start(Path::new(&std::env::var_os("CHROMIUM")?)).unwrap();
        Some(Reader { browser, file: PathBuf::new() })
    }

    pub fn open(&mut self, file: &Path, fragment: &str) {
        self.check();
        self.browser.open(file, fragment).unwrap();
        self.file = file.to_owned();
        assert_eq!(self.check(), 1, "the page's own request shows that requests are seen");
    }

    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        self.browser.eval(expression).unwrap()
    }

    /// `what` is an expression in `it`, for each element that `selector` matches.
    #[track_caller]
    pub fn all(&mut self, selector: &str, what: &str) -> Vec<String> {
        let all =
            format!("[...document.querySelectorAll({})].map((it) => {what})", json!(selector));
        serde_json::from_value(self.eval(&all)).unwrap()
    }

    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        self.all(selector, "it.textContent")
    }

    /// The letters of the drawn links that have a class, in order.
    pub fn links(&mut self, class: &str) -> String {
        let mut links = self.all(&format!("svg .link.{class}"), "it.dataset.link");
        links.sort();
        links.join(" ")
    }

    /// The numbers of the source lines that have a class.
    pub fn lines(&mut self, class: &str) -> String {
        self.all(&format!(".line.{class}"), "it.dataset.line").join(" ")
    }

    #[track_caller]
    pub fn sees(&mut self, selector: &str, text: &str) {
        let texts = self.texts(selector);
        assert!(texts.iter().any(|it| it.contains(text)), "no {text:?} in {selector}: {texts:?}");
    }

    /// Moves the mouse to the first element that matches and holds `text`, and returns where it is.
    #[track_caller]
    pub fn point(&mut self, selector: &str, text: &str) -> Value {
        self.sees(selector, text);
        let (selector, text) = (json!(selector), json!(text));
        let mut event = self.eval(&format!(
            "{{ const it = [...document.querySelectorAll({selector})].find((it) => it.textContent.includes({text}));
                it.scrollIntoView({{ block: 'center' }});
                const box = it.getClientRects()[0];
                return {{ x: box.x + box.width / 2, y: box.y + box.height / 2 }}; }}"
        ));
        event["type"] = json!("mouseMoved");
        self.browser.call("Input.dispatchMouseEvent", event.clone()).unwrap();
        event
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let mut event = self.point(selector, text);
        (event["button"], event["clickCount"]) = (json!("left"), json!(1));
        for kind in ["mousePressed", "mouseReleased"] {
            event["type"] = json!(kind);
            self.browser.call("Input.dispatchMouseEvent", event.clone()).unwrap();
        }
    }

    /// Turns the wheel far down over an element, and waits for `condition`.
    pub fn scroll_until(&mut self, selector: &str, condition: &str) {
        let mut event = self.point(selector, "");
        (event["type"], event["deltaX"], event["deltaY"]) =
            (json!("mouseWheel"), json!(0), json!(5000));
        self.browser.call("Input.dispatchMouseEvent", event).unwrap();
        self.browser.until(condition).unwrap();
    }

    pub fn press(&mut self, keys: &[&str]) {
        keys.iter().for_each(|key| self.browser.press(key).unwrap());
    }

    /// Checks that the page has asked for nothing but itself, and has logged and thrown nothing.
    /// Returns how often it was itself asked for, since the last check.
    #[track_caller]
    pub fn check(&mut self) -> usize {
        self.eval("0");
        let (own, mut requests) = (format!("file://{}", self.file.display()), 0);
        for event in self.browser.events.drain(..) {
            match event["method"].as_str().unwrap_or_default() {
                "Network.requestWillBeSent" => {
                    let url = event["params"]["request"]["url"].as_str().unwrap();
                    assert!(url == own || url.starts_with("data:"), "{event}");
                    requests += usize::from(url == own);
                }
                "Log.entryAdded" | "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" => {
                    panic!("{event}")
                }
                _ => {}
            }
        }
        requests
    }
}
