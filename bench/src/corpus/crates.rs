//! The published crates that cfgmark is held against.

/// One workspace.
pub struct Subject {
    pub name: &'static str,
    /// The name and version of each member. Members that depend on each other are joined up.
    pub members: &'static [(&'static str, &'static str)],
    /// Development dependencies that no test uses, and that are slow to build.
    pub unused: &'static [&'static str],
    pub counts: Counts,
}

/// Whether two runs of the tests go the same ways, the same number of times.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counts {
    /// Those that these flags pick do. On stable Rust the compiler cannot count doctests.
    RepeatUnder(&'static [&'static str]),
    Vary,
}

impl Subject {
    /// No name stands for all.
    pub fn is_among(&self, names: &[String]) -> bool {
        names.is_empty() || names.iter().any(|name| name == self.name)
    }
}

pub const fn one(member: &'static [(&'static str, &'static str); 1]) -> Subject {
    Subject {
        name: member[0].0,
        members: member,
        unused: &[],
        counts: Counts::RepeatUnder(&["--tests"]),
    }
}

pub const ALL: &[Subject] = &[
    one(&[("strsim", "0.11.1")]),
    one(&[("csv-core", "0.1.13")]),
    one(&[("roxmltree", "0.21.3")]),
    Subject { unused: &["criterion"], ..one(&[("semver", "1.0.28")]) },
    one(&[("smallvec", "1.16.8")]),
    one(&[("bitflags", "2.13.4")]),
    // One test draws its inputs at random.
    Subject {
        counts: Counts::RepeatUnder(&["--tests", "--", "--skip", "round_trip"]),
        ..one(&[("const-oid", "0.10.3")])
    },
    Subject { counts: Counts::Vary, ..one(&[("async-lock", "3.5.0")]) },
    one(&[("num-bigint", "0.5.1")]),
    one(&[("regex-syntax", "0.8.12")]),
    one(&[("arrayvec", "0.7.6")]),
    one(&[("either", "1.19.0")]),
    // Its other tests call the macro, and the compiler would count its own calls too.
    Subject { counts: Counts::RepeatUnder(&["--lib"]), ..one(&[("document-features", "0.2.11")]) },
    Subject { counts: Counts::Vary, ..one(&[("tokio-stream", "0.1.17")]) },
    Subject {
        name: "num",
        members: &[("num-traits", "0.2.19"), ("num-integer", "0.1.47"), ("num-iter", "0.1.45")],
        unused: &[],
        counts: Counts::RepeatUnder(&["--tests"]),
    },
];
