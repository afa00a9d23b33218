//! What the commands print as JSON is what the schema says, field for field.

use super::readers::Readers;
use crate::support::Project;
use serde_json::json;

/// Gives the textbook's report the fields that it would lack.
const MORE: &str = "
pub fn rest(n: u32) -> u32 {
    if n > 9 {
        // cfgmark: justified: none is so large
        return 0;
    }
    let lines = stringify!(if n > 1 { 1 } else { 2 });
    for _ in 0..n { for _ in 0..n {} }
    return 10 / n + lines.len() as u32;
    0
}
#[test]
fn breaks() { rest(0); }
#[test]
fn runs() { rest(1); }
";

#[test]
fn the_schema_has_every_field_that_the_commands_print() {
    let project = Project::fixture("textbook");
    let schema = project.cfgmark(&["schema"]).succeeds();
    assert_eq!(schema.json()["$defs"]["report"]["properties"]["schema"]["const"], 1);
    let Some(readers) = Readers::of(&project) else { return };
    project.write("schema.json", schema.stdout);
    project.commit();
    project.append("src/lib.rs", MORE);
    project.append("cfgmark.toml", "[[justify]]\nfunction = 'gone'\nreason = 'it was here'\n");

    let mistakes = |part| readers.python(&["own", "printed.json", "schema.json", part]);
    for (part, command) in [
        ("report", "test --lib --criterion=all --filter= --fail-under=prime=100"),
        ("report", "report --diff=HEAD"),
        ("who", "who src/coincidence.rs:16"),
        ("trace", "trace breaks --full"),
        ("trace", "trace suite_0"),
        ("slice", "slice breaks --phases"),
        ("slice", "slice checks_the_sum_alone --at=slicing.rs:30 --variable=sum --depth=1"),
        ("slice", "slice --at=slicing.rs:12"),
        ("locate", "locate --lib"),
        ("graph", "graph decode"),
        ("calls", "graph --calls"),
        ("paths", "paths rest --criterion=loop-boundary"),
        ("paths", "paths decode --criterion=mcdc"),
        ("paths", "paths advice --criterion=path --predicates"),
        ("paths", "paths rest --predicates"),
        ("sensitize", "sensitize rest --criterion=mcdc --timeout=1"),
        ("sensitize", "sensitize advice --criterion=all-uses --write --timeout=1"),
        ("report", "test --lib --function=advice --criterion=all-uses"),
        ("accept", "accept --lib --dry-run --runs=1"),
        ("divert", "divert --lib --function=shrink --function=rest"),
    ] {
        let arguments: Vec<&str> = command.split(' ').chain(["--format=json"]).collect();
        project.write("printed.json", project.cfgmark(&arguments).json().to_string());
        assert_eq!(mistakes(part), json!([]), "{command}");
    }
    project.edit("printed.json", r#""schema":1"#, r#""schema":1,"new":1"#);
    assert!(mistakes("divert")[0].as_str().unwrap().contains("'new' was unexpected"));
}
