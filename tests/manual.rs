//! The manual's examples do what it shows.

use crate::support::{Output, Project, checkout};
use std::fs;
use std::path::{Path, PathBuf};

struct Page {
    path: PathBuf,
    text: String,
}

fn pages() -> Vec<Page> {
    let docs = fs::read_dir(checkout().join("docs")).unwrap().map(|it| it.unwrap().path());
    let mut paths: Vec<_> = docs.filter(|it| it.extension().is_some_and(|it| it == "md")).collect();
    paths.push(checkout().join("README.md"));
    paths.sort();
    paths.into_iter().map(|path| Page { text: fs::read_to_string(&path).unwrap(), path }).collect()
}

impl Page {
    /// Each fenced block, after the name of its language.
    fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("```").skip(1).step_by(2).filter_map(|it| it.split_once('\n'))
    }

    fn prose(&self) -> impl Iterator<Item = &str> {
        self.text.split("```").step_by(2)
    }
}

/// Whether `shown` is `printed`, where `…` stands for any text, and for any lines if it is alone.
fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["…", rest @ ..], _) => {
            (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..]))
        }
        ([own, shown @ ..], [line, printed @ ..]) => fits_line(own, line) && fits(shown, printed),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

fn fits_line(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once('…') else { return shown == printed };
    printed.strip_prefix(start).is_some_and(|after| {
        (0..=after.len()).filter_map(|at| after.get(at..)).any(|end| fits_line(rest, end))
    })
}

#[test]
fn only_an_ellipsis_stands_for_other_text() {
    assert!(fits(&["a", "…", "c … e"], &["a", "b", "b", "c d e"]));
    assert!(!fits(&["a", "c"], &["a", "b", "c"]));
    assert!(!fits(&["a"], &["a", "b"]));
    assert!(!fits(&["c … e"], &["c d f"]));
}

/// A `console` block is a session in the textbook crate, once its tests have run.
#[test]
fn each_session_prints_what_the_manual_shows() {
    let project = Project::fixture("textbook");
    project.cfgmark(&["test", "--lib"]).exits_with(1);
    project.commit();
    let program = Path::new(env!("CARGO_BIN_EXE_cfgmark")).parent().unwrap();
    let path = format!("{}:{}", program.display(), std::env::var("PATH").unwrap());
    let shell =
        |line: &str| Output::of(project.command("sh").args(["-c", line]).env("PATH", &path));

    let (mut count, mut wrong) = (0, String::new());
    for page in pages() {
        for (_, session) in page.blocks().filter(|it| it.0 == "console") {
            assert!(
                session.starts_with("$ "),
                "{}: a session starts with `$`",
                page.path.display()
            );
            for step in session[2..].split("\n$ ") {
                let lines: Vec<_> = step.lines().collect();
                let output = shell(lines[0]);
                count += 1;
                if output.status == Some(2)
                    || !fits(&lines[1..], &Vec::from_iter(output.stdout.lines()))
                {
                    wrong += &format!("{} shows\n$ {step}\nbut {output}\n", page.path.display());
                }
            }
            if !shell("git status --porcelain").stdout.is_empty() {
                shell("git checkout -q . && git clean -fdq").succeeds();
                project.cfgmark(&["test", "--lib"]).exits_with(1);
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    assert!(count >= 10, "only {count} commands were found");
}

#[test]
fn the_trace_in_the_manual_is_the_one_that_is_tested() {
    let page = pages().into_iter().find(|it| it.path.ends_with("trace.md")).unwrap();
    assert!(include_str!("trace/sample/overruns.txt").contains(page.blocks().next().unwrap().1));
}

/// The other examples are for the reader's own code, so they are only parsed.
#[test]
fn every_command_in_the_manual_and_the_help_has_such_flags() {
    let project = Project::empty();
    let mut texts = vec![project.cfgmark(&["--help"]).stdout];
    let commands = texts[0].lines().skip_while(|it| *it != "Commands:").skip(1);
    let commands = commands.take_while(|it| !it.is_empty()).filter(|it| !it.starts_with("   "));
    let names = commands.filter_map(|it| it.split_whitespace().next());
    let helps: Vec<_> = names.map(|it| project.cfgmark(&["help", it]).succeeds().stdout).collect();
    texts.extend(helps);
    for page in pages() {
        let scripts = page.blocks().filter(|it| ["sh", "yaml"].contains(&it.0));
        texts
            .extend(scripts.map(|it| it.1.replace("\\\n", "").replace("${{ matrix.shard }}", "1")));
    }
    let lines = texts.iter().flat_map(|it| it.lines()).map(|it| it.trim_start_matches([' ', '-']));
    let mut count = 0;
    for line in lines.flat_map(|it| it.split(" && ")).filter_map(|it| it.strip_prefix("cfgmark ")) {
        let line = line.split("   ").next().unwrap();
        let words = line.split_whitespace().take_while(|it| !["#", "--", ">"].contains(it));
        // A substitution is one word, however many it is written in.
        let words = words.scan(false, |is_inside, word| {
            let is_kept = !*is_inside;
            *is_inside = (*is_inside || word.contains("$(")) && !word.contains(')');
            Some(is_kept.then_some(word))
        });
        project.cfgmark(&words.flatten().chain(["--help"]).collect::<Vec<_>>()).succeeds();
        count += 1;
    }
    assert!(count >= 50, "only {count} commands were found");
}

#[test]
fn every_link_leads_somewhere() {
    let pages = pages();
    let anchor = |heading: &str| -> String {
        let kept = heading.trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for page in &pages {
        let links = page.prose().flat_map(|it| it.split("](").skip(1));
        for link in links.filter_map(|it| it.split(')').next()).filter(|it| !it.contains("://")) {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let path =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            assert!(path.exists(), "{} links to {link}", page.path.display());
            if !part.is_empty() {
                let text = fs::read_to_string(path).unwrap();
                let headings = text.lines().filter(|it| it.starts_with('#'));
                let is_there = headings.map(anchor).any(|it| it.trim_start_matches('-') == part);
                assert!(is_there, "{} links to {link}", page.path.display());
            }
        }
    }
}
