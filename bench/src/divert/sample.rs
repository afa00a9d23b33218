//! Makes diversions in the source, and asks plain `cargo test` for their verdicts.

use super::command;
use crate::project::{Project, output};
use anyhow::Result;
use serde::Deserialize;
use std::fs;
use syn::spanned::Spanned;
use syn::visit::Visit;

/// A changed program may loop or eat memory.
const LIMITED: &str = "ulimit -v 4000000; exec timeout --signal=KILL 10 \"$0\" test --tests";
const LENIENT: (&str, &str) = ("RUSTFLAGS", "--cap-lints=allow");

/// True the first time that a thread comes to it, and every other time after. It builds in a
/// `no_std` crate too.
const EVERY_OTHER_TIME: &str = "{ extern crate std as s; \
    s::thread_local!(static ODD: s::cell::Cell<bool> = s::cell::Cell::new(false)); \
    !ODD.replace(!ODD.get()) }";

#[derive(Deserialize)]
pub struct Diversion {
    #[serde(flatten)]
    place: Place,
    to_place: Place,
    step: String,
    to: String,
    #[serde(default)]
    put_off: bool,
    result: String,
}

#[derive(Deserialize, PartialEq)]
struct Place {
    file: String,
    line: usize,
    column: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Condition,
    Arm,
    LoopExit,
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::Condition, Kind::Arm, Kind::LoopExit];
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Kind::Condition => "conditions",
            Kind::Arm => "arms",
            Kind::LoopExit => "loop exits",
        })
    }
}

/// How many agreed, and how many were tried. They are spread evenly over the source.
pub fn check(
    project: &Project,
    diversions: &[Diversion],
    kind: Kind,
    sample: usize,
) -> Result<(usize, usize)> {
    let (mut agreed, mut tried, half) = (0, 0, sample.div_ceil(2));
    for is_unnoticed in [true, false] {
        let alike = diversions
            .iter()
            .filter(|it| it.kind() == kind && (it.result == "unnoticed") == is_unnoticed);
        let changes: Vec<_> =
            alike.filter_map(|it| Some((it, it.changed_source(project)?))).collect();
        for (diversion, changed) in changes.iter().step_by((changes.len() / half).max(1)).take(half)
        {
            let Diversion { place: Place { file, line, .. }, step, to, result, .. } = diversion;
            let path = project.root().join(file);
            let original = fs::read(&path)?;
            fs::write(&path, changed)?;
            output(
                command(project, env!("CARGO"))
                    .args(["test", "--tests", "--no-run"])
                    .envs([LENIENT]),
            )?;
            let tests = command(project, "sh")
                .args(["-c", LIMITED, env!("CARGO")])
                .envs([LENIENT])
                .output()?;
            fs::write(&path, original)?;
            tried += 1;
            if tests.status.success() == is_unnoticed {
                agreed += 1;
            } else {
                eprintln!(
                    "{file}:{line}: `{step}` to `{to}` is {result}, and the changed source disagrees"
                );
            }
        }
    }
    Ok((agreed, tried))
}

impl Diversion {
    fn is_of_an_arm(&self) -> bool {
        self.place != self.to_place
    }

    fn kind(&self) -> Kind {
        match self.put_off {
            true => Kind::LoopExit,
            false if self.is_of_an_arm() => Kind::Arm,
            false => Kind::Condition,
        }
    }

    /// Its file, with the diversion written into it.
    fn changed_source(&self, project: &Project) -> Option<String> {
        let mut text = fs::read_to_string(project.root().join(&self.place.file)).ok()?;
        let start = self.place.offset(&text)?;
        let when = if self.put_off { EVERY_OTHER_TIME } else { "true" };
        let (length, code) = match self.is_of_an_arm() {
            true => (0, self.arm_before(&text, when)?),
            false => self.overruled(&text[start..], when)?,
        };
        text.replace_range(start..start + length, &code);
        Some(text)
    }

    /// The condition's length, and code that evaluates it and then overrules it. Nothing unless it
    /// is on one line.
    fn overruled(&self, text: &str, when: &str) -> Option<(usize, String)> {
        let (condition, value) =
            self.step.rsplit_once(" is ").filter(|it| text.starts_with(it.0))?;
        let code = match value.split(' ').next()?.parse().ok()? {
            true => format!("(({condition}) && !({when}))"),
            false => format!("(({condition}) || ({when}))"),
        };
        Some((condition.len(), code))
    }

    /// An arm with this one's pattern and the other one's body. Nothing if they are in a macro, or
    /// the other one gives its value a name.
    fn arm_before(&self, text: &str, when: &str) -> Option<String> {
        struct Arms<'s>(Vec<&'s syn::Arm>);
        impl<'s> Visit<'s> for Arms<'s> {
            fn visit_arm(&mut self, arm: &'s syn::Arm) {
                self.0.push(arm);
                syn::visit::visit_arm(self, arm);
            }
        }
        let (file, mut arms) = (syn::parse_file(text).ok()?, Arms(Vec::new()));
        arms.visit_file(&file);
        let [own, other] = [&self.place, &self.to_place].map(|place| {
            let start = place.offset(text)?;
            arms.0.iter().find(|it| it.pat.span().byte_range().start == start)
        });
        let names_its_value = |arm: &&&syn::Arm| matches!(&arm.pat, syn::Pat::Ident(it) if it.ident.to_string().starts_with(char::is_lowercase));
        let body = &other.filter(|it| !names_its_value(it))?.body;
        let pattern = match &own?.pat {
            syn::Pat::Guard(guarded) => &*guarded.pat,
            pattern => pattern,
        };
        let [pattern, body] = [pattern.span(), body.span()].map(|it| &text[it.byte_range()]);
        Some(format!("{pattern} if ({when}) => {body}, "))
    }
}

impl Place {
    fn offset(&self, text: &str) -> Option<usize> {
        crate::project::offset(text, self.line, self.column)
    }
}
