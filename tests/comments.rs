//! Where a justification may stand, and what the report then sums up.

use crate::support::Project;

const CODE: &str = r#"
pub fn quoted(a: bool) -> &'static str {
    if a { "
        // cfgmark: justified: only text
    " } else { "" }
}
pub fn after_quote(a: bool) {
    if a {
        print!("{}", '"'); // cfgmark: justified: never
    }
}
pub fn empty(a: bool) {
    if a {
        // cfgmark: justified: never
    } else { println!(); }
}
pub fn empty_else(a: bool) {
    if !a { println!(); } else {
        // cfgmark: justified: never
    }
}
pub fn empty_arm(a: bool) {
    match a {
        false => println!(),
        true => {
            // cfgmark: justified: never
        }
    }
}
pub fn last(a: bool) {
    if a {
        println!();
        // cfgmark: justified: never
    }
}
pub fn jumps(a: bool) {
    if a {
        return;
        // cfgmark: justified: never
    }
}
pub fn after_choice(a: bool) {
    if a {
        if a { println!(); } else { print!(""); }
        // cfgmark: justified: never
    }
}
pub fn after_guard(a: bool, b: bool) {
    if a {
        if b { return; }
        // cfgmark: justified: `b` goes with `a`
    }
}
#[test]
fn t() {
    after_guard(true, true);
    jumps(false);
    after_choice(false);
    quoted(false);
    for function in [after_quote, empty, empty_else, empty_arm, last] { function(false) }
}
"#;

#[test]
fn a_justification_may_end_a_block_but_not_stand_in_a_string() {
    let project = Project::library("2021", CODE);
    project.cfgmark(&["test", "--lib", "--timings"]).succeeds();
    let report = project.report(&[]);
    assert_eq!(report.0["problems"], serde_json::json!([]));
    assert_eq!(report.figures("quoted", "branch"), [1, 2]);
    for function in
        ["after_quote", "empty", "empty_else", "empty_arm", "last", "jumps", "after_choice"]
    {
        assert_eq!(report.figures(function, "branch"), [1, 1], "{function}");
    }
    assert_eq!(report.figures("after_guard", "branch"), [2, 3]);
    let many = "mcdc,call,prime,path,basis,statement";
    project.cfgmark(&["report", "-c", many]).says("9 functions: mcdc ");
}
