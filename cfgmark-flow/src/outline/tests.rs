//! Which code in and around macros is measured, and which is listed.

use crate::*;

fn read_among(definitions: &str, code: &str) -> Outline {
    let file = Fingerprint::of_file("", "");
    let macros = Outline::read(&Source::new(definitions.to_owned()), file).unwrap().macros;
    Outline::read_among(&Source::new(code.to_owned()), file, &macros, Depth::Control).unwrap()
}

/// `expected` has each function, and then each unmeasured piece with a `?` before it.
#[track_caller]
fn check(definitions: &str, code: &str, expected: &[&str]) {
    let outline = read_among(definitions, code);
    let functions = outline.functions.iter().map(|it| it.name.clone());
    let blind = outline.functions.iter().filter(|it| !it.blind_spots.is_empty());
    let listed = outline.unmeasured.iter().map(|it| &it.name).chain(blind.map(|it| &it.name));
    let found: Vec<String> = functions.chain(listed.map(|name| format!("?{name}"))).collect();
    assert_eq!(found, expected, "{definitions}");
}

#[test]
fn a_macro_that_only_wraps_items_is_looked_into() {
    for rule in [
        "($($i:item)*) => { $(#[cfg(unix)] $i)* }",
        "($(#![$m:meta])? $($i:item)*) => { $(#[cfg($m)] #[doc = stringify!($m)] $i)* }",
        "($($any:tt)+) => { #[cfg(any(unix))] $($any)+ }",
        "($i:item) => { plain!($i); }",
        "($i:item) => { cfg_if! { if #[cfg(unix)] { $i } } }",
        "() => {}; ($i:item $($more:item)*) => { $i m! { $($more)* } }",
    ] {
        let plain = "macro_rules! plain { ($i:item) => { $i } }";
        check(&format!("{plain} macro_rules! m {{ {rule} }}"), "m! { fn f() {} }", &["f"]);
    }
}

#[test]
fn a_macro_that_could_show_or_change_its_items_is_not() {
    for rule in [
        "($i:item) => { $i const TEXT: &str = stringify!($i); }",
        "($i:item) => { other::unknown! { $i } }",
        "($i:item) => { quoting!($i); }",
        "($($t:tt)*) => { const $($t)* }",
        "($($t:tt)*) => { #[attribute($($t)*)] struct S; }",
        "($i:item) => { mod inner { $i } }",
        "($first:tt $($t:tt)*) => { $($t)* }",
        "(fn f() {}) => {}; ($i:item) => { $i }",
        "($i:item) => { $i } } macro_rules! m { ($i:item) => { quoting!($i); }",
    ] {
        let quoting = "macro_rules! quoting { ($i:item) => { const T: &str = stringify!($i); } }";
        check(&format!("{quoting} macro_rules! m {{ {rule} }}"), "m! { fn f() {} }", &["?m!"]);
    }
    check("macro_rules! m { ($i:item) => { $i } }", "other::m! { fn f() {} }", &["?m!"]);
}

#[test]
fn a_macro_can_make_test_code_of_its_items() {
    let is_test_code = |predicate: &str| {
        let definition = format!("macro_rules! m {{ ($i:item) => {{ #[cfg({predicate})] $i }} }}");
        read_among(&definition, "m! { fn f() {} }").functions[0].marks.test_code
    };
    assert!(is_test_code("test"));
    assert!(!is_test_code("any(test, unix)"));
}

#[test]
fn ids_do_not_depend_on_which_macros_are_known() {
    let code = "m! { fn f() {} } n! { #[trace_paths] fn f() {} } #[cfg(x)] fn f() {}";
    let ids = |outline: Outline| Vec::from_iter(outline.functions.iter().map(|it| it.id));
    let alone = Outline::read(&Source::new(code.to_owned()), Fingerprint::of_file("", ""));
    let both = "macro_rules! m { ($i:item) => { $i } } macro_rules! n { ($i:item) => { $i } }";
    assert_eq!(ids(alone.unwrap()), ids(read_among(both, code))[1..]);
}

#[test]
fn a_block_that_becomes_a_body_is_measured_where_it_is_written() {
    let with = |template: &str| {
        format!("macro_rules! m {{ ($t:ty {{ fn f() $b:block }}) => {{ {template} }} }}")
    };
    let (definition, call) =
        (with("impl $t { pub const fn g() -> u8 $b }"), "m!(S { fn f() { 1 } });");
    check(&definition, call, &["f"]);
    check("", &definition, &[]);
    assert!(read_among(&definition, call).functions[0].is_const);
    check(&with("const C: u8 = $b;"), call, &["?m!"]);
    check(&with("fn g() -> u8 $b const T: &str = stringify!($b);"), call, &["?m!"]);
}

#[test]
fn a_macro_may_choose_whether_a_function_is_const() {
    let with = |template: &str| {
        format!("macro_rules! m {{ ($c:meta; $(const)? fn $($t:tt)*) => {{ {template} }} }}")
    };
    let twins = with("#[cfg($c)] const fn $($t)* #[cfg(not($c))] fn $($t)*");
    check(&twins, "m! { unix; const fn f() {} }", &["f"]);
    check(&twins, "m! { unix; fn f() {} }", &["?m!"]);
    check(&with("fn $($t)* other!($($t)*);"), "m! { unix; fn f() {} }", &["?m!"]);
}

#[test]
fn a_function_in_a_template_is_found_within_a_block() {
    check("", "macro_rules! m { () => {{ fn f() {} f() }} }", &["m!::f"]);
    check("", "macro_rules! m { () => {{ fn f() {} if p { f() } }} }", &["m!::f", "?m!"]);
}

#[test]
fn a_body_from_the_caller_is_not_taken_from_the_next_function() {
    check("", "macro_rules! m { ($b:block) => { fn f() $b fn g() {} } }", &["m!::g", "?m!::f"]);
}

#[test]
fn functions_and_closures_that_get_no_probes_are_listed() {
    check("", "macro_rules! m { () => { v.map(|x| x) } }", &["?m!"]);
    check("", "fn f() { m! { fn g() {} } }", &["f", "?f"]);
    check("", "fn f() { m!(x => |y| y) }", &["f", "?f"]);
    check("", "static S: F = m!(|x| x);", &["?S"]);
    check("", "m! { fn f() {} #[cfg(test)] mod tests { #[test] fn t() {} } }", &["?m!"]);
    check("", "m! { #[test] fn t() {} } n!(A | B);", &[]);
}
