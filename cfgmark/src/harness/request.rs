//! Which tests a binary holds, and which of them its arguments ask for.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};

/// Options whose value may be the next argument.
const TAKE_VALUES: [&str; 7] =
    ["--logfile", "--test-threads", "--skip", "--color", "--format", "--shuffle-seed", "-Z"];

/// Which tests a run of a test binary was asked for.
#[derive(Debug, Default)]
pub struct Request {
    filters: Vec<String>,
    skips: Vec<String>,
    exact: bool,
    ignored: Ignored,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Ignored {
    #[default]
    LeftOut,
    Included,
    Alone,
}

/// A binary's tests, each with whether it is marked `#[ignore]`.
pub type Listing = BTreeMap<String, bool>;

impl Request {
    pub fn parse(arguments: &[String]) -> Request {
        let mut request = Request::default();
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let (name, value) = match argument.split_once('=') {
                Some((name, value)) if argument.starts_with("--") => (name, Some(value)),
                _ if TAKE_VALUES.contains(&argument) => (argument, arguments.next()),
                _ => (argument, None),
            };
            match name {
                "--" => request.filters.extend(arguments.by_ref().map(str::to_owned)),
                "--exact" => request.exact = true,
                "--ignored" => request.ignored = Ignored::Alone,
                "--include-ignored" => request.ignored = Ignored::Included,
                "--skip" => request.skips.extend(value.map(str::to_owned)),
                _ if name.starts_with('-') => {}
                _ => request.filters.push(name.to_owned()),
            }
        }
        request
    }

    pub fn names_one_test(&self) -> bool {
        self.exact && self.filters.len() == 1
    }

    pub fn first_filter(self) -> Option<String> {
        self.filters.into_iter().next()
    }

    /// The tests that it runs.
    pub fn select<'a>(&self, listing: &'a Listing) -> Vec<&'a str> {
        let fits =
            |name: &str, part: &String| if self.exact { name == part } else { name.contains(part) };
        // Nextest makes one exact request for each test, so those must not go through the list.
        let named: Vec<_> = match &self.filters[..] {
            [] => listing.iter().collect(),
            filters if self.exact => {
                filters.iter().filter_map(|it| listing.get_key_value(it)).collect()
            }
            filters => {
                listing.iter().filter(|(name, _)| filters.iter().any(|it| fits(name, it))).collect()
            }
        };
        let runs = |(name, ignored): &(&String, &bool)| {
            let left_out =
                self.ignored == if **ignored { Ignored::LeftOut } else { Ignored::Alone };
            !left_out && !self.skips.iter().any(|skip| fits(name, skip))
        };
        named.into_iter().filter(runs).map(|(name, _)| name.as_str()).collect()
    }
}

/// Asks a binary that has the standard harness. It runs no test.
pub fn list(binary: &Path) -> Option<Listing> {
    list_by(|| Command::new(binary))
}

/// The same, where `start` knows how to start it.
pub fn list_by(start: impl Fn() -> Command) -> Option<Listing> {
    let ask = |more: &[&str]| {
        let mut command = start();
        command.args(["--list", "--format=terse"]).args(more).stdin(Stdio::null());
        let output = command.output().ok().filter(|output| output.status.success())?;
        let text = String::from_utf8(output.stdout).ok()?;
        Some(
            text.lines()
                .filter_map(|line| Some(line.rsplit_once(": ")?.0.to_owned()))
                .collect::<Vec<_>>(),
        )
    };
    let (all, ignored) = (ask(&[])?, ask(&["--ignored"])?);
    let all = all.into_iter().map(|name| (name, false));
    Some(all.chain(ignored.into_iter().map(|name| (name, true))).collect())
}

#[test]
fn arguments_select_the_tests_that_libtest_runs() {
    let tests = [("a", false), ("ab", false), ("b", false), ("slow_a", true)];
    let listing: Listing =
        tests.into_iter().map(|(name, ignored)| (name.to_owned(), ignored)).collect();
    let cases = [
        ("", "a ab b"),
        ("a", "a ab"),
        ("--test-threads 1 --exact a --nocapture", "a"),
        ("--skip b --include-ignored", "a slow_a"),
        ("--skip=ab -q", "a b"),
        ("--ignored", "slow_a"),
    ];
    for (line, expected) in cases {
        let arguments: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        assert_eq!(Request::parse(&arguments).select(&listing).join(" "), expected, "{line}");
    }
}
