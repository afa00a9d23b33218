//! Whatever the source, the labels and the names hold stays text.

use super::readers::Readers;
use super::{figures, in_every_format, in_github_actions, json, list, records};
use crate::support::Project;

const ODD: &str =
    "</script><b>'&amp; ]]> | ``` {0} [a](1) %0A ##[error] ::error::x \u{1b}[31m\u{1}\u{7f}";
/// As a format that cannot hold control characters shows it.
const SHOWN: &str =
    r"</script><b>'&amp; ]]> | ``` {0} [a](1) %0A ##[error] ::error::x \u{1b}[31m\u{1}\u{7f}";
const FILE: &str = "src/a|b, <c> `d`%.rs";

#[test]
fn markup_and_commands_stay_text_in_every_format() {
    // A doctest is named after its file.
    let code = format!(
        "/// ```\n/// sample::odd::is_odd(\"\");\n/// ```\n\
         pub fn is_odd(text: &str) -> u8 {{\n    \
             if text == \"{ODD}\" || text == \"\nend_of_record\n::error::y\" {{ \
                 cfgmark_runtime::label!({ODD:?}); 1 }} else {{ 2 }}\n\
         }}\n\
         pub struct Pair<A, B>(A, B);\n\
         impl Pair<u8, u8> {{ pub fn get() {{}} }}\n\
         impl Pair<u8, i8> {{ pub fn get() {{}} }}\n\
         #[test]\nfn astray() {{ is_odd(\"\"); }}\n"
    );
    let project = Project::library("2021", &format!("#[path = \"../{FILE}\"]\npub mod odd;\n"));
    project.write(FILE, code);
    project.init();
    let label = toml::Value::from(ODD);
    let lines = toml::Value::from(format!("{ODD}\n::error::z\r::error::z\n</details>"));
    project.write(
        "cfgmark.toml",
        format!(
            "[[intent]]\ntest = 'astray'\nfunction = 'is_odd'\ntakes = [{label}]\n\
             [[path]]\nname = {lines}\nfunction = 'is_odd'\ntakes = [{label}]\n\
             [[justify]]\nfunction = 'is_odd'\ncriterion = 'condition'\nreason = {lines}\n\
             [[justify]]\nfunction = 'is_odd'\nstep = {lines}\nreason = 'none'\n"
        ),
    );
    project.commit();
    let flags = ["--criterion=all,mcdc", "--full"];
    in_every_format(&project, &[&["test"], &flags[..]].concat()).exits_with(1);

    let report = json(&project, "out/json");
    assert_eq!(report["functions"][0]["conditions"][0]["text"], format!("text == \"{ODD}\""));
    let doctest = list(&report["tests"]).iter().find(|it| it["target"] == "doc").unwrap();
    let doctest = doctest["name"].as_str().unwrap();
    assert!(doctest.contains("a|b, <c> `d`%.rs"), "{doctest}");
    for format in ["lcov", "cobertura", "sarif", "junit", "markdown"] {
        let text = project.read(format!("out/{format}"));
        assert!(!text.contains(|it: char| it.is_control() && it != '\n'), "{format}");
    }

    let lcov = project.read("out/lcov");
    assert_eq!(lcov.lines().filter(|&it| it == "end_of_record").count(), 1);
    assert!(records(&lcov, "MCDC")[0].contains(SHOWN));
    assert!(records(&lcov, "FN").iter().all(|it| it.matches(',').count() == 1));
    let [cobertura, junit] = ["out/cobertura", "out/junit"].map(|it| project.read(it));
    let [cobertura, junit] = [&cobertura, &junit].map(|it| roxmltree::Document::parse(it).unwrap());
    assert!(cobertura.descendants().any(|it| it.attribute("filename") == Some(FILE)));
    assert!(junit.descendants().any(|it| it.attribute("name") == Some(doctest)));
    let failure = junit.descendants().find(|it| it.has_tag_name("failure")).unwrap();
    assert!(failure.text().unwrap().contains("</script><b>'&amp; ]]> |"));
    let sarif = json(&project, "out/sarif");
    let results = list(&sarif["runs"][0]["results"]);
    let gap = results.iter().find(|it| it["ruleId"] == "missing/branch").unwrap();
    assert!(gap["message"]["text"].as_str().unwrap().contains(r"{{0}} \[a\](1)"), "{gap}");
    let uri = &gap["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    assert_eq!(uri, "src/a%7Cb%2C%20%3Cc%3E%20%60d%60%25.rs");

    for format in ["--format=text", "--format=markdown"] {
        let output = in_github_actions(&project, &[&["report", format], &flags[..]].concat());
        let lines = output.stdout.split(['\n', '\r']).chain(output.stderr.split(['\n', '\r']));
        let is_command = |it: &&str| it.trim_start().starts_with("::error") || it.contains("##[");
        let commands: Vec<&str> = lines.filter(is_command).collect();
        let starts = [
            "::error file=src/a|b%2C <c> `d`%25.rs,line=5,col=94,title=cfgmark%3A coincidental::",
            "::warning file=cfgmark.toml,",
        ];
        assert!(
            commands.iter().all(|it| starts.iter().any(|start| it.starts_with(start))),
            "{output}"
        );
        assert!(commands[0].contains("[a](1) %250A"), "{output}");
    }
    let machine = in_github_actions(&project, &[&["report", "--format=json"], &flags[..]].concat());
    assert_eq!(machine.json(), report);
    for format in ["json", "sarif", "junit", "lcov", "html"] {
        let output =
            in_github_actions(&project, &["report", "--criterion=mcdc", "--format", format]);
        assert!(!output.stdout.contains("##["), "{format}");
    }
    let junit = in_github_actions(&project, &[&["report", "--format=junit"], &flags[..]].concat());
    let junit = roxmltree::Document::parse(&junit.stdout).unwrap();
    assert!(junit.descendants().any(|it| it.text() == failure.text()));
    for format in ["svg", "dot", "mermaid"] {
        let output = in_github_actions(&project, &["graph", "is_odd", "--format", format]);
        assert!(!output.succeeds().stdout.contains("##["), "{format}");
    }
    assert_eq!(in_github_actions(&project, &["report", "--no-annotations"]).stderr, "");

    let Some(readers) = Readers::of(&project) else { return };
    assert_eq!(readers.genhtml("out/lcov")[1..], [[1, 3], figures(&report, "branch")]);
    assert_eq!(readers.python(&["cobertura", "out/cobertura"])["files"][0], FILE);
    assert_eq!(readers.python(&["junit", "out/junit"])[doctest], "");
    readers.check_sarif("out/sarif");
    let html = readers.markdown("out/markdown");
    let own = "h2 h3 p strong pre code table thead tbody tr th td ul li details summary";
    for tag in html.split('<').skip(1).map(|it| it.split(['>', ' ']).next().unwrap()) {
        assert!(own.split(' ').any(|it| it == tag.trim_start_matches('/')), "{tag} in {html}");
    }
    assert_eq!(html.matches("<details>").count(), html.matches("</details>").count());
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    assert!(html.contains(&format!("<td><code>{}</code></td>", escaped(FILE))), "{html}");
    assert!(html.contains(&format!("{}&quot; is true</code></li>", escaped(SHOWN))), "{html}");
}
