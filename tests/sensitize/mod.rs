//! `cfgmark sensitize`: inputs, proofs, and the tests that it writes.

mod brute_force;
mod inputs;
mod proofs;
mod written;

use crate::support::Project;
use serde_json::Value;

/// A debug build on a busy machine is slow, and the budget must end each search before the clock.
const TIMEOUT: &str = "--timeout=60";

#[track_caller]
fn sensitize(project: &Project, function: &str, flags: &[&str]) -> Value {
    project.cfgmark(&[&["sensitize", function, "--format=json", TIMEOUT], flags].concat()).json()
}

fn obligations(found: &Value) -> &[Value] {
    found["obligations"].as_array().unwrap()
}

fn with_result<'a>(found: &'a Value, result: &str) -> Vec<&'a Value> {
    obligations(found).iter().filter(|it| it["result"] == result).collect()
}

#[track_caller]
fn by_text<'a>(found: &'a Value, text: &str) -> &'a Value {
    obligations(found)
        .iter()
        .find(|it| it["text"] == text)
        .unwrap_or_else(|| panic!("no `{text}` in {found:#}"))
}
