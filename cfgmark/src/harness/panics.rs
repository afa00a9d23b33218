//! Reads the panics of a test from what the standard hook printed.

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Panic {
    pub thread: String,
    /// As `file!()` gives it, which for a member is from the workspace's root.
    pub file: String,
    /// The column is left out, since probes move it.
    pub line: usize,
    pub message: String,
}

/// What std prints after a message.
const AFTERWORDS: [&str; 4] = [
    "note: run with `RUST_BACKTRACE",
    "stack backtrace:",
    "fatal runtime error: ",
    "thread caused non-unwinding panic",
];

impl Panic {
    /// `errors` is the standard error of a test that ran with no capture. A message has no end that
    /// can be seen, so it takes in what the test printed between it and the next panic.
    pub fn all_in(errors: &str) -> Vec<Panic> {
        let (mut panics, mut is_open) = (Vec::<Panic>::new(), false);
        for line in errors.lines() {
            if let Some(panic) = Panic::heading(line) {
                panics.push(panic);
                is_open = true;
            } else if AFTERWORDS.iter().any(|it| line.starts_with(it)) {
                is_open = false;
            } else if let Some(panic) = panics.last_mut().filter(|_| is_open) {
                panic.message.extend([line, "\n"]);
            }
        }
        panics.iter_mut().for_each(|it| it.message.truncate(it.message.trim_end().len()));
        panics
    }

    fn heading(line: &str) -> Option<Panic> {
        let (thread, place) = line.strip_prefix("thread '")?.split_once(" panicked at ")?;
        let mut parts = place.strip_suffix(':')?.rsplitn(3, ':').skip(1);
        Some(Panic {
            thread: thread.rsplit_once('\'')?.0.to_owned(),
            line: parts.next()?.parse().ok()?,
            file: parts.next()?.to_owned(),
            message: String::new(),
        })
    }
}

#[test]
fn each_panic_has_its_place_and_its_whole_message() {
    let panics = Panic::all_in(
        "hello\n\nthread '<unnamed>' (71) panicked at src/a b.rs:3:9:\nfirst\n\
         note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace\nlater\n\n\
         thread 'tests::t' panicked at tests/t.rs:12:5:\nnot equal\n  left: 1\n right: 2\n\n",
    );
    let found = panics.iter().map(|it| (&*it.thread, &*it.file, it.line, &*it.message));
    assert_eq!(
        Vec::from_iter(found),
        [
            ("<unnamed>", "src/a b.rs", 3, "first"),
            ("tests::t", "tests/t.rs", 12, "not equal\n  left: 1\n right: 2")
        ]
    );
}
