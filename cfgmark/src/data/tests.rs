//! Each sample is one function on several lines. A pair reads as its variable and its two lines.

use super::anomalies::{self, Anomaly};
use super::*;
use crate::criteria::Reach;
use cfgmark_flow::data::Data;
use cfgmark_flow::{Depth, Fingerprint, Flow, Macros, Outline, Source};

fn with_usage<T>(code: &str, look: impl Fn(&Source, &Flow, &Data, &Usage, &Facts) -> T) -> T {
    let (source, file) = (Source::new(code.to_owned()), Fingerprint::of_file("p", "f"));
    let outline = Outline::read_among(&source, file, &Macros::default(), Depth::Data).unwrap();
    let flow = outline.functions[0].flow.as_ref().unwrap();
    let ((data, body), declared) =
        (flow.data.as_ref().unwrap(), Declared::new([&outline.declarations]));
    let usage = Usage::new(&Types::new(data, &declared), *body);
    look(&source, flow, data, &usage, &Facts::new(&usage, 1).unwrap())
}

/// A `?` marks a definition that only may happen.
#[track_caller]
fn check(code: &str, expected: &str) {
    let mut pairs = with_usage(code, |source, flow, data, usage, facts| {
        let course = &Course::new(flow, &Reach::new(flow, |_, _| true), usage, |_| true);
        let pairs = Reaching { usage, facts, course }.pairs().unwrap().into_iter().map(
            |(definition, used)| {
                let (definition, used) = (&usage.definitions[definition], &usage.uses[used]);
                let doubt = if definition.kind == Kind::Possible { "?" } else { "" };
                let [from, to] = [definition.span, used.span].map(|it| source.line(it.start));
                format!("{}:{from}{doubt}-{to}", usage.cells[used.cell].name(data))
            },
        );
        pairs.collect::<Vec<_>>()
    });
    let mut expected: Vec<_> = expected.split_whitespace().collect();
    pairs.sort();
    pairs.dedup();
    expected.sort();
    assert_eq!(pairs, expected);
}

fn anomalies(code: &str) -> Vec<String> {
    with_usage(code, |source, flow, data, usage, facts| {
        let line = |id| source.line(usage.definitions[id].span.start);
        let found = anomalies::find(flow, data, usage, facts).into_iter().map(|it| match it {
            Anomaly::Unused(id) => format!("unused {}", line(id)),
            Anomaly::Overwritten(id, later) => {
                format!("{} overwritten at {}", line(id), line(later))
            }
            Anomaly::Undefined(id) => {
                format!("undefined {}", source.line(usage.uses[id].span.start))
            }
        });
        found.collect()
    })
}

#[test]
fn a_shadowing_name_is_a_new_variable() {
    check("fn f(x: u8) {\nlet x = x + 1;\n{ let x = 0;\ng(x); }\ng(x); }", "x:1-2 x:3-4 x:2-5");
    check("fn f(x: u8) {\nif let Some(x) = g(x) {\ng(x) } else {\ng(x) } }", "x:1-2 x:2-3 x:1-4");
    check("fn f(x: u8) {\nlet Some(x) = g() else {\nreturn g(x) };\ng(x) }", "x:1-3 x:2-4");
    check(
        "fn f(x: u8) { match g() {\nA(x) | B(x) if x > 0 =>\ng(x),\nNone => g(x) } }",
        "x:2-2 x:2-3 x:1-4",
    );
}

#[test]
fn a_loop_carries_definitions_round() {
    check(
        "fn f() { let mut n = 0;\nfor i in 0..3 {\nn += i; }\nn }",
        "n:1-3 n:3-3 n:1-4 n:3-4 i:2-3",
    );
}

#[test]
fn a_write_to_a_field_ends_only_that_field() {
    let code = "fn f(&mut self) {\nself.a.b = 1;\ng(self.a.b);\ng(self.a.c);\ng(&self.a);\nself.a = h();\ng(self.a.b) }";
    check(code, "self.a.b:2-3 self.a.c:1-4 self.a:1-5 self.a:2-5 self.a.b:6-7");
    check("fn f(mut a: [u8; 2]) {\na[0] = 1;\na[1] }", "a:1-3 a:2-3");
}

#[test]
fn destructuring_defines_each_place() {
    check(
        "fn f(mut a: u8, mut b: u8) {\n(a, b) = (b, a);\n[a, _] = g(a);\na + b }",
        "a:1-2 b:1-2 a:2-3 a:3-4 b:2-4",
    );
    check("fn f(mut p: P) {\np.y = 1;\nlet P { x, .. } = p;\nx }", "p.x:1-3 x:3-4");
}

#[test]
fn format_strings_use_the_names_in_them() {
    let code = "fn f(a: u8, w: usize, b: u8, out: &mut W) {\nprintln!(\"{a:w$} {b}\", b = 1);\nwrite!(out, \"{}\", b);\npanic!(\"{out:?}\") }";
    check(code, "a:1-2 w:1-2 b:1-3 out:1-3 out:1-4 out:3?-4");
}

#[test]
fn declarations_say_which_calls_may_define() {
    check("fn f(mut v: Vec<u8>) {\nv.len();\nv.push(1);\nv }", "v:1-2 v:1-3 v:1-4 v:3?-4");
    check(
        "fn f(v: &V, mut w: V) {\nv.odd(); w.odd();\ng(v, w) }",
        "v:1-2 v:1-3 w:1-2 w:1-3 w:2?-3",
    );
    let methods = "struct S; impl S { fn push(&self) {} fn len(&mut self) {} } fn look(_: &S) {}";
    check(
        &format!("fn f(s: &mut S) {{\ns.push(); look(s);\ns.len();\ns }} {methods}"),
        "s:1-2 s:1-3 s:1-4 s:3?-4",
    );
    check(
        "fn f(s: &mut S, mut n: u8) {\ng(s, &mut n);\nh(s, n) }",
        "s:1-2 n:1-2 s:1-3 n:1-3 s:2?-3 n:2?-3",
    );
    check("fn f(c: &Cell<u8>) {\nc.set(1);\nc.get() }", "c:1-2 c:1-3 c:2?-3");
    check("fn f(o: &mut Option<u8>) {\nif let Some(n) = o { *n = 1 }\no }", "o:1-2 o:1-3 o:2?-3");
}

#[test]
fn a_closure_acts_where_it_is_made() {
    let code = "fn f(a: u8, mut n: u8, mut m: u8) {\ng(|| n += a);\ng(move || m = 1);\nn + m }";
    check(code, "a:1-2 n:1-2 n:1-4 n:2?-4 m:1-4");
}

#[test]
fn a_statement_under_cfg_may_be_left_out() {
    check("fn f() { let mut x = 0;\n#[cfg(a)] { x = 1; }\nx }", "x:1-3 x:2-3");
}

#[test]
fn a_let_under_cfg_shadows_only_where_it_is_built() {
    check("fn f() {\n#[cfg(a)] let x = 1;\n#[cfg(not(a))] let x = 2;\nx }", "x:2-4 x:3-4");
    check("fn f(x: u8) {\n#[cfg(a)] let x = { let x = g(x);\nx };\nx }", "x:1-2 x:2-3 x:1-4 x:2-4");
    check("fn f(x: u8) { {\n#[cfg(a)] let x = 1;\ng(x); }\nx }", "x:2-3 x:1-4");
}

#[test]
fn a_write_through_a_pointer_that_moves_uses_it_and_leaves_it_be() {
    check("fn f(mut p: *mut u8) {\n*p = 1;\np = g(p);\n*p = 2; }", "p:1-2 p:1-3 p:2-3 p:3-4");
    check("fn f(p: &mut u8) {\n*p = 1;\n*p = 2;\n*p }", "p:3-4");
}

#[test]
fn a_loop_over_a_mutable_reference_may_define_it() {
    check("fn f(v: &mut [u8]) {\nfor x in v { *x = 0 }\ng(v) }", "v:1-2 v:1-3 v:2?-3");
}

#[test]
fn a_receiver_is_not_paired_with_an_assignment_in_its_arguments() {
    check("fn f(mut x: u8) { x.max({\nx = 1; 2 });\nx }", "x:2-3");
}

#[test]
fn a_template_has_pairs_even_where_its_signature_is_not_plain_rust() {
    check(
        "macro_rules! m { ($a:ident) => { fn f(b, $a: Map<u8, u8>) {\ng(b, $a) } } }",
        "b:1-2 $a:1-2",
    );
}

#[test]
fn what_no_probe_sees_makes_no_pair() {
    check("fn f(a: u8, b: u8) {\nlog!(a);\nassert!(a > 0, \"{b}\"); }", "a:1-3");
}

#[test]
fn anomalies_are_found() {
    assert_eq!(
        anomalies("fn f(a: u8) {\nlet mut x = 1;\nx = 2;\ng(x);\nx = 3; }"),
        ["unused 1", "2 overwritten at 3", "unused 5"]
    );
    assert_eq!(anomalies("fn f(&mut self) {\nself.a = 1;\nself.a = 2; }"), ["2 overwritten at 3"]);
    assert_eq!(anomalies("fn f() { let x;\ng(x); }"), ["undefined 2"]);
}

#[test]
fn what_may_be_seen_is_no_anomaly() {
    for code in [
        "fn f(_a: u8, b: u8, out: &mut u8) { let _ = b; *out = 1; }",
        "fn f(&mut self) { self.busy = true; g(); self.busy = false; }",
        "fn f(a: u8) { let mut x; loop { x = 1; hidden_break!(); x = 2; } g(x); g(a) }",
        "fn f(a: u8, b: u8) { debug_assert!(a > 0); #[cfg(never)] g(b); }",
        "fn f(a: u8) { macro_rules! m { () => { a } } m!() }",
        "fn f() { let mut g = G::new(); g.done = true; } impl Drop for G { fn drop(&mut self) {} }",
        "fn f(v: &mut [u8]) { for x in v { *x = 0; } }",
        "fn f(mut at: &mut Node, next: &mut Node) { at.seen = true; at = next; g(at) }",
        "fn f(&mut self, next: &mut Node) { self.at.seen = true; self.at = next; }",
        "fn f(mut guard: Guard<State>) { guard.done = true; }",
        "fn f(a: u8) { macro_rules! m { () => { a } } g(|| m!()) }",
        "fn f(a: u8) { g(try { a }) }",
        "fn f(S { #[cfg(a)] a: x, #[cfg(not(a))] b: x }: S) { g(x) }",
        "fn f(mut total: Counter) { total += 1; }",
        "fn f(Filled: Filled) { let Done = g(); }",
    ] {
        let expected: &[&str] = &[];
        assert_eq!(anomalies(code), expected, "{code}");
    }
}
