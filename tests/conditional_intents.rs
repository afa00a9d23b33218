//! An intent applies only to the builds that `cfg` keeps it in.

use crate::support::Project;

const CODE: &str = r#"
use cfgmark_runtime::*;
#[trace_paths] pub fn g(a: u32) -> u32 { if a > 1 { 1 } else { 0 } }

#[cfg(windows)] #[test] #[intend(g, takes = ["a > 1 is false"])] fn twin() { g(5); }
#[cfg(unix)] #[test] #[intend(g, takes = ["a > 1 is true"])] fn twin() { g(5); }
#[cfg(any())] #[test] #[intend(g, takes = ["a > 1 is false"])] fn twin() { g(0); }

#[cfg(unix)] #[test] fn bare_twin() { g(5); }
#[cfg(windows)] #[test] #[intend(g, takes = ["a > 1 is false"])] fn bare_twin() { g(0); }

#[test]
#[cfg_attr(windows, intend(g, takes = ["a > 1 is true"]))]
#[cfg_attr(test, cfg_attr(not(windows), intend(g, takes = ["a > 1 is false"])))]
fn either() { g(0); }

#[test] #[cfg_attr(any(), intend(g, takes = ["a > 1 is true"]))] fn off() { g(0); }
#[test] #[cfg_attr(test, intend(g, takes = ["a > 1 is true"]))] fn on() { g(0); }
"#;

#[test]
fn an_intent_that_cfg_removed_is_not_applied() {
    let project = Project::library("2021", CODE);
    project.init();
    let verdicts = || {
        let report = project.report(&[]);
        ["twin", "bare_twin", "either", "off", "on"].map(|it| report.verdict(it).to_owned())
    };
    let expected = ["confirmed", "unstated", "confirmed", "unstated", "coincidental"];
    project.cargo(&["test", "--lib"]).succeeds();
    assert_eq!(verdicts(), expected);
    project.cfgmark(&["test", "--lib"]).exits_with(1);
    assert_eq!(verdicts(), expected);

    project.edit("src/lib.rs", "cfg_attr(any(),", "cfg_attr(target_os = \"none\",");
    assert_eq!(verdicts()[3], "undecided");
    project.cfgmark(&["report"]).says("whether `cfg` kept its intent");
}
