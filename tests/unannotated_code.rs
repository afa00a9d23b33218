//! What `cfgmark test` measures of code that macros wrap or write.

use crate::support::{Project, Report};

#[track_caller]
fn traced(project: &Project) -> Report {
    Report(project.cfgmark(&["test", "--lib", "--format=json"]).succeeds().json())
}

const WRAPPERS: &str = "
macro_rules! on { ($($item:item)*) => { $(#[cfg(all())] $item)* } }
macro_rules! off { ($($item:item)*) => { $(#[cfg(any())] $item)* } }
macro_rules! quoted { ($item:item) => { $item pub const TEXT: &str = stringify!($item); } }
";

#[test]
fn modules_and_functions_in_another_files_macros_are_measured() {
    let project = Project::library(
        "2021",
        "#[macro_use] mod wrappers;
        on! { #[macro_use] mod inner; }
        off! { pub fn side(_: bool) -> i32 { 0 } }
        twice_hidden! { pub fn side(left: bool) -> i32 { if left { inner::one() } else { 2 } } }
        quoted! { pub fn shown() {} }
        #[test] fn left() { assert_eq!((side(true), TEXT), (1, \"pub fn shown() {}\")) }",
    );
    project.write("src/wrappers.rs", WRAPPERS);
    project.write(
        "src/inner.rs",
        "macro_rules! twice_hidden { ($($all:tt)*) => { on! { $($all)* } } }
        pub fn one() -> i32 { 1 }",
    );
    let report = traced(&project);
    assert_eq!(report.names("functions"), ["sample::inner::one", "sample::side"]);
    assert_eq!((report.calls("one"), report.figures("side", "branch")), (1, [1, 2]));
    assert_eq!(report.names("unmeasured"), ["sample::quoted!"]);
}

#[test]
fn the_attribute_works_in_another_files_macro() {
    let project = Project::library(
        "2021",
        "#[macro_use] mod wrappers;
        off! { pub fn one() -> i32 { 0 } }
        on! { #[cfgmark_runtime::trace_paths] pub fn one() -> i32 { 1 } }
        #[test] fn calls() { assert_eq!(one(), 1) }",
    );
    project.write("src/wrappers.rs", WRAPPERS);
    project.init();
    project.cargo(&["test", "--lib"]).succeeds();
    assert_eq!(project.report(&[]).calls("one"), 1);
}

#[test]
fn a_block_that_a_macro_makes_a_const_fn_of_is_measured() {
    let project = Project::library(
        "2021",
        "macro_rules! methods {
            ($on:ident, $flag:ident { fn side() $side:block }) => {
                impl $on { pub const fn side($flag: bool) -> i32 $side }
            };
        }
        pub struct Scale;
        methods!(Scale, left { fn side() { if left { return -1 } 1 } });
        const RIGHT: i32 = Scale::side(false);
        #[test] fn left() { assert_eq!(Scale::side(true), -RIGHT) }",
    );
    let report = traced(&project);
    assert_eq!((report.calls("side"), report.figures("side", "branch")), (1, [1, 2]));
    assert!(report.names("unmeasured").is_empty());
}

#[test]
fn a_function_in_a_templates_block_is_measured() {
    let project = Project::library(
        "2021",
        "macro_rules! default { ($t:ty) => {{ fn make() -> $t { Default::default() } make() }} }
        #[test] fn zeros() { assert_eq!((default!(u8), default!(i64)), (0, 0)) }",
    );
    assert_eq!(traced(&project).calls("make"), 2);
}

#[test]
fn a_function_in_a_block_that_is_not_built_is_not_listed() {
    let project = Project::library(
        "2021",
        "pub fn outer() { #[cfg(any())] { fn inner() {} } }\n#[test] fn t() {}",
    );
    let report = traced(&project);
    assert_eq!(report.names("functions"), ["sample::outer"]);
    assert!(report.names("unmeasured").is_empty());
}

#[test]
fn a_template_may_repeat_arguments_with_their_commas() {
    let project = Project::library(
        "2021",
        "macro_rules! forward {
            ($name:ident($($arg:ident),*)) => {
                pub fn $name(x: i32 $(, $arg: i32)*) -> i32 { i32::$name(x $(, $arg)* $(, $arg)*) }
            };
        }
        forward!(abs());
        forward!(clamp(to));
        #[test] fn both() { assert_eq!((abs(-1), clamp(1, 2)), (1, 2)) }",
    );
    let report = traced(&project);
    assert_eq!(report.calls("$name"), 2);
    assert_eq!(report.function("$name")["broken"], serde_json::json!([]));
}
