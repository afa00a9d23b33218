//! Adds tests for the inputs that were found, in a module of their own beside the function.

use super::Request;
use super::model::{Solution, Written};
use super::trial::{self, Build};
use crate::config::FILE_NAME;
use crate::diagnostic::Diagnostic;
use crate::project::{Function, Project};
use crate::words::shorten;
use anyhow::{Context, Result};
use cfgmark_flow::{relative_path, spelling};
use cfgmark_runtime::trial_format::Shown;
use std::io::Write;
use std::process::{Command, Stdio};

/// A value whose text is longer than this would make a test unreadable.
const LONGEST_VALUE: usize = 400;
const LONGEST_NAME: usize = 56;
const CONFIRM: &str = "// CONFIRM:";

struct Test<'s> {
    name: String,
    solution: &'s Solution,
    /// Each statement, and whether it holds a value that was only seen.
    body: Vec<(String, bool)>,
}

/// What a child module needs to see all that the function does, and to use the standard library.
pub fn imports(project: &Project, function: Function) -> Vec<&'static str> {
    let root = &project.workspace.targets[function.file.mounts[0].target].root_file;
    let lacks_std = std::fs::read_to_string(root).is_ok_and(|text| {
        text.lines().any(|it| {
            it.contains("no_std")
                && it.trim_start_matches('\u{feff}').trim_start().starts_with("#![")
        })
    });
    let standard = [
        "extern crate std;",
        "#[allow(unused_imports)] use self::std::{boxed::Box, format, string::String, vec, vec::Vec};",
    ];
    standard.into_iter().filter(|_| lacks_std).chain(["use super::*;"]).collect()
}

/// `end` is where the function's module ends, and how many inline modules are around it.
pub fn write(
    request: &Request,
    build: &Build,
    end: (usize, usize),
    inputs: &[Solution],
    problems: &mut Vec<Diagnostic>,
) -> Result<Option<Written>> {
    let Request { project, function, .. } = *request;
    let (old, (offset, depth)) = (function.file.text.source.text(), end);
    let tests = passing(request, build, tests(old, inputs, request.criterion.has_paths), problems)?;
    if tests.is_empty() {
        return Ok(None);
    }
    let stem = identifier(&format!(
        "{} {}",
        crate::project::naming::last_part(&function.code.name),
        request.criterion.name
    ));
    let is_taken = |name: &str| {
        project.files.rows().iter().any(|it| it.text.source.text().contains(&format!("mod {name}")))
    };
    let module = unique(&stem, is_taken);
    let package = &project.workspace.packages[function.file.package];
    let has_attributes =
        package.has_runtime && function.marks().annotated && !function.code.name.contains('<');

    let code = formatted(request, &module_text(request, &module, &tests, has_attributes), depth);
    let (before, after) = old.split_at(offset);
    let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
    let gap = if before[..offset - indent.len()].ends_with('\n') { "\n" } else { "\n\n" };
    let added = with_line_ends_of(old, &format!("{gap}{code}"));
    let new =
        [&before[..offset - indent.len()], &added, if depth > 0 { indent } else { "" }, after]
            .concat();
    let settings = package.directory.join(FILE_NAME);
    let settings =
        if settings.exists() { settings } else { project.workspace.root.join(FILE_NAME) };
    let intents =
        (!has_attributes).then(|| with_intents(request, &settings, &module, &tests)).transpose()?;

    if std::fs::read_to_string(&function.file.path).ok().as_deref() != Some(old) {
        let message = format!(
            "{} changed while cfgmark was working, so nothing was written",
            function.file.text.name
        );
        return Err(Diagnostic::error(message).help("run it again").into());
    }
    crate::files::replace(&function.file.path, |out| out.write_all(new.as_bytes()))?;
    intents.iter().try_for_each(|text| {
        crate::files::replace(&settings, |out| out.write_all(text.as_bytes()))
    })?;
    Ok(Some(Written {
        file: function.file.text.name.clone(),
        tests: tests.iter().map(|it| format!("{module}::{}", it.name)).collect(),
        intents: intents.map(|_| relative_path(&settings, &project.workspace.root)),
    }))
}

/// Leaves out those that the file has already, as it does after an earlier `--write`.
fn tests<'s>(file: &str, inputs: &'s [Solution], has_paths: bool) -> Vec<Test<'s>> {
    let (known, mut tests) = (spelling(file), Vec::<Test>::new());
    for solution in inputs {
        let (call, mut shown) = (&solution.call, solution.shown.iter());
        let mut body = Vec::from_iter(call.setup.iter().map(|it| (it.clone(), false)));
        let result = call
            .returns_value
            .then(|| shown.next())
            .flatten()
            .and_then(|it| assertion(&call.expression, it));
        let is_asserted = |name| {
            let mut fields =
                call.watched.iter().zip(shown.clone()).filter(|it| it.0.starts_with(name));
            fields.any(|it| assertion(it.0, it.1).is_some())
        };
        let binding = match call.result {
            Some(name) => format!("let {}{name} = ", if is_asserted(name) { "" } else { "_" }),
            None => if call.returns_value { "let _ = " } else { "" }.to_owned(),
        };
        let plain = || (format!("{binding}{};", call.expression), false);
        body.push(result.map_or_else(plain, |it| (it, true)));
        body.extend(
            call.watched
                .iter()
                .zip(shown)
                .filter_map(|(place, it)| Some((assertion(place, it)?, true))),
        );
        let text = spelling(&String::from_iter(body.iter().map(|it| &*it.0)));
        if !known.contains(&format!("(){{{text}}}")) {
            // Where it takes several calls to meet an obligation, a step says more of one of them.
            let is_new = |step: &&String| tests.iter().all(|it| !it.solution.steps.contains(step));
            let step = solution.steps.iter().find(is_new).or(solution.steps.last());
            let words = solution.meets.first().map(|it| it.plain()).filter(|_| has_paths);
            let stem = identifier(words.or(step.map(String::as_str)).unwrap_or_default());
            let name = unique(&stem, |name| {
                tests.iter().any(|it| it.name == name)
                    || spelling(&call.expression).starts_with(&format!("{name}("))
            });
            tests.push(Test { name, solution, body });
        }
    }
    tests
}

fn assertion(expression: &str, shown: &Shown) -> Option<String> {
    Some(match shown {
        Shown::Literal(text) | Shown::Debug(text) if text.len() > LONGEST_VALUE => return None,
        Shown::Literal(text) if text == "true" => format!("assert!({expression});"),
        Shown::Literal(text) if text == "false" => format!("assert!(!{expression});"),
        Shown::Literal(text) => format!("assert_eq!({expression}, {text});"),
        Shown::Debug(text) => format!("assert_eq!(format!(\"{{:?}}\", {expression}), {text:?});"),
        Shown::Test(method) => format!("assert!({expression}.{method}());"),
        Shown::Pattern(pattern) => format!("assert!(matches!({expression}, {pattern}));"),
        Shown::Nothing => return None,
    })
}

/// No test is written that has not been built and has not passed.
fn passing<'s>(
    request: &Request,
    build: &Build,
    tests: Vec<Test<'s>>,
    problems: &mut Vec<Diagnostic>,
) -> Result<Vec<Test<'s>>> {
    if tests.is_empty() {
        return Ok(tests);
    }
    let all = tests.iter().enumerate().map(|(at, test)| {
        let body = String::from_iter(test.body.iter().map(|it| &*it.0));
        format!("#[test] {} fn trial_{at}_() {{ {body} }}", test.should_panic().unwrap_or_default())
    });
    let launch = build.with_tests(&String::from_iter(all))?.map_err(|reason| {
        Diagnostic::error("no test was written").at(request.function.place(), reason)
    })?;
    let mut passing = Vec::new();
    for (at, test) in tests.into_iter().enumerate() {
        match trial::passes(&launch, &format!("trial_{at}_"))? {
            true => passing.push(test),
            false => problems.push(Diagnostic::warning(format!(
                "the test of `{}` did not pass, and was left out",
                test.solution.call.expression
            ))),
        }
    }
    Ok(passing)
}

impl Test<'_> {
    fn should_panic(&self) -> Option<String> {
        let message = self.solution.panic.as_ref()?.lines().next().filter(|it| !it.is_empty());
        Some(message.map_or("#[should_panic]".to_owned(), |it| {
            format!("#[should_panic(expected = {it:?})]")
        }))
    }
}

/// A crate may deny warnings, and the build that tried these tests did not.
fn allowances(request: &Request, tests: &[Test]) -> String {
    let mut files = request.project.files.rows().iter();
    let mut statements = tests.iter().flat_map(|it| &it.body).map(|it| it.0.as_bytes());
    let has_fraction = |text: &[u8]| {
        text.windows(4)
            .any(|it| it[1] == b'.' && it.iter().filter(|it| it.is_ascii_digit()).count() == 3)
    };
    let lints = [
        ("deprecated", files.any(|it| it.text.source.text().contains("#[deprecated"))),
        // A method may need no name from around it.
        ("unused_imports", request.function.code.long_name.contains('<')),
        ("clippy::approx_constant", statements.any(has_fraction)),
    ];
    let lints = Vec::from_iter(lints.into_iter().filter(|it| it.1).map(|it| it.0));
    if lints.is_empty() { String::new() } else { format!("#[allow({})]\n", lints.join(", ")) }
}

fn module_text(request: &Request, module: &str, tests: &[Test], has_attributes: bool) -> String {
    let mut text = "// cfgmark found these inputs. Each assertion holds what the code gave, which may be wrong:\n".to_owned();
    text += &format!(
        "// check it, and then remove its mark.\n#[cfg(test)]\n{}mod {module} {{\n",
        allowances(request, tests)
    );
    text.extend(imports(request.project, request.function).iter().map(|it| format!("    {it}\n")));
    for test in tests {
        let mut lines = vec!["#[test]".to_owned()];
        if has_attributes {
            lines.push(format!(
                "#[cfgmark_runtime::intend({}, takes = {:?})]",
                request.function.name, test.solution.steps
            ));
        }
        lines.extend(test.should_panic().into_iter().chain([format!("fn {}() {{", test.name)]));
        let first_seen = test.body.iter().position(|it| it.1);
        let (marked, question) = match (first_seen, &test.solution.panic) {
            (Some(at), _) => (at, "is this value right?"),
            (None, Some(_)) => (test.body.len() - 1, "should this call panic?"),
            (None, None) => (
                test.body.len() - 1,
                "nothing that this call does could be shown, so assert what it should.",
            ),
        };
        for (at, (statement, _)) in test.body.iter().enumerate() {
            lines.extend((at == marked).then(|| format!("    {CONFIRM} {question}")));
            lines.push(format!("    {statement}"));
        }
        text += "\n";
        text.extend(lines.iter().map(String::as_str).chain(["}"]).map(|it| format!("    {it}\n")));
    }
    text + "}\n"
}

/// The text is tidy as it is, so it stays so where there is no rustfmt.
fn formatted(request: &Request, text: &str, depth: usize) -> String {
    let target = &request.project.workspace.targets[request.function.file.mounts[0].target];
    let mut rustfmt = Command::new("rustfmt");
    rustfmt
        .args(["--edition", target.edition.as_str(), "--config", "newline_style=Unix"])
        .current_dir(request.function.file.path.with_file_name(""));
    let mut run = || {
        let mut child = rustfmt
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        write!(
            child.stdin.take()?,
            "{}{text}{}",
            "mod outer {\n".repeat(depth),
            "}\n".repeat(depth)
        )
        .ok()?;
        let output = String::from_utf8(
            child.wait_with_output().ok().filter(|it| it.status.success())?.stdout,
        )
        .ok()?;
        let lines = Vec::from_iter(output.lines());
        Some(lines.get(depth..lines.len().checked_sub(depth)?)?.join("\n") + "\n")
    };
    run().unwrap_or_else(|| text.to_owned())
}

fn with_intents(
    request: &Request,
    path: &std::path::Path,
    module: &str,
    tests: &[Test],
) -> Result<String> {
    let old = if path.exists() {
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?
    } else {
        "version = 1\n".to_owned()
    };
    let mut added = if old.ends_with('\n') || old.is_empty() { "" } else { "\n" }.to_owned();
    for test in tests {
        let [test_name, function] =
            [format!("{module}::{}", test.name), request.function.name.to_owned()]
                .map(toml::Value::from);
        added += &format!(
            "\n[[intent]]\ntest = {test_name}\nfunction = {function}\ntakes = {}\n",
            toml::Value::from(test.solution.steps.clone())
        );
    }
    let new = old.clone() + &with_line_ends_of(&old, &added);
    match new.parse::<toml::Table>() {
        Ok(_) => Ok(new),
        Err(_) => Err(Diagnostic::error(format!(
            "intents cannot be added to {}, so nothing was written",
            path.display()
        ))
        .help("write its intents as `[[intent]]` tables, and not as one array")
        .into()),
    }
}

fn with_line_ends_of(file: &str, text: &str) -> String {
    if file.contains("\r\n") { text.replace('\n', "\r\n") } else { text.to_owned() }
}

/// `gap > 150 is true` becomes `gap_above_150_is_true`.
fn identifier(words: &str) -> String {
    let signs = [
        ("=>", ""),
        ("==", "equals"),
        ("!=", "differs from"),
        ("<=", "at most"),
        (">=", "at least"),
        (" < ", "below"),
        (" > ", "above"),
        (", then", "then"),
    ];
    let words = signs
        .iter()
        .fold(words.to_lowercase(), |it, (sign, word)| it.replace(sign, &format!(" {word} ")));
    let parts = words.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let whole = Vec::from_iter(parts).join("_");
    let name = match shorten(&whole, LONGEST_NAME).strip_suffix('…') {
        Some(start) => start.rsplit_once('_').map_or(start, |it| it.0).to_owned(),
        None => whole,
    };
    // A lone word could be a keyword.
    if name.contains('_') && !name.starts_with(|it: char| it.is_ascii_digit()) {
        name
    } else {
        format!("takes_{name}").trim_end_matches('_').to_owned()
    }
}

fn unique(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    std::iter::once(stem.to_owned()).chain(numbered).find(|it| !is_taken(it)).unwrap_or_default()
}
