//! Each sample is one function. Its paths are named by their choices: `T`, `F` or an arm's pattern.

mod compiled;
mod generate;

use super::*;
use crate::cover::{Leads, covering_paths};
use crate::criteria::Reach;
use crate::data::Declared;
use cfgmark_flow::{Depth, Fingerprint, Flow, Macros, Outline, Source, Way};

fn with_predicates<T>(text: &str, look: impl FnOnce(&Flow, &Predicates) -> T) -> T {
    let (source, file) = (Source::new(text.to_owned()), Fingerprint::of_file("p", "f"));
    let outline = Outline::read_among(&source, file, &Macros::default(), Depth::Data).unwrap();
    let flow = outline.functions[0].flow.as_ref().unwrap();
    let (reach, declared) = (Reach::new(flow, |_, _| true), Declared::new([&outline.declarations]));
    let code = Code::new(&source, flow, &reach, &declared, &[text]).unwrap();
    look(flow, &Predicates::new(&code))
}

/// The entry-to-exit paths that take no link more than three times.
fn whole_paths(flow: &Flow) -> impl Iterator<Item = Vec<LinkId>> {
    let graph = &flow.graph;
    let mut open = vec![(graph.entry(), Vec::new())];
    std::iter::from_fn(move || {
        loop {
            let (at, path) = open.pop()?;
            if at == graph.exit() {
                return Some(path);
            }
            for &link in graph.nodes[at].out.iter().rev() {
                if path.iter().filter(|&&it| it == link).count() < 3 {
                    open.push((graph.links[link].to, [&path[..], &[link]].concat()));
                }
            }
        }
    })
}

fn choices(flow: &Flow, path: &[LinkId]) -> String {
    let outcomes = path.iter().filter_map(|&it| flow.graph.links[it].outcome.as_ref());
    let words = outcomes.map(|it| match it.way {
        Way::True | Way::Succeeds | Way::HasItem | Way::Enabled => "T",
        Way::False | Way::Fails | Way::Done | Way::Disabled => "F",
        Way::Arm => &it.subject,
        Way::LaterArms => "",
    });
    words.collect()
}

fn expression(text: &str, wanted: &str) -> Expression {
    with_predicates(text, |flow, predicates| {
        let path =
            whole_paths(flow).find(|it| choices(flow, it) == wanted).expect("it has the path");
        predicates.expression(&path).unwrap()
    })
}

/// Reports all the cases that fail, and not just the first.
#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|&(text, path, expected)| {
        let found = expression(text, path).expression;
        (found != expected).then(|| format!("{text}\n  expected {expected}\n     found {found}\n"))
    });
    assert_eq!("", wrong.collect::<String>().replace('\n', " ⏎ "));
}

const ADVICE: &str = "fn advice(climbing: bool, gap: i32) -> u8 {
    let margin = if climbing { gap } else { gap + 100 };
    let upward = if margin > 150 { 1 } else { 0 };
    if upward > 0 { 1 } else { 2 }
}";

#[test]
fn values_are_put_in_with_the_parentheses_that_they_need() {
    check(&[
        (ADVICE, "FTT", "!climbing && gap + 100 > 150 && 1 > 0"),
        (
            "fn f(a: u8) { let b = a + 1; let b = b * 2; if 9 - b < b {} }",
            "F",
            "9 - (a + 1) * 2 >= (a + 1) * 2",
        ),
        ("fn f(a: u8, b: u16) { let c = b + a as u16; if c < b {} }", "T", "(b + a as u16) < b"),
        ("fn f(a: f32, b: f32) { if a < b {} }", "F", "!(a < b)"),
        (
            "fn f(a: u8) { let mut n: u8 = 0; n += 1; n += 1; if n.pow(2) == a {} }",
            "T",
            "2u8.pow(2) == a",
        ),
        (
            "fn f(s: &str) { let n = s.trim()\n.parse::<u8>(); if n.is_ok() {} }",
            "T",
            "s.trim().parse::<u8>().is_ok()",
        ),
        (
            "fn f(a: i16) { if a > i8::MAX.into() && a < u8::MAX as i16 {} }",
            "TT",
            "a > i8::MAX.into() && a < u8::MAX as i16",
        ),
        (
            "fn f(v: &[u8], a: u8) { let k = a / 2; if v.iter().any(|x| *x > k) {} }",
            "T",
            "v.iter().any({ let k = a / 2; |x| *x > k })",
        ),
        ("fn f(a: u8) { #[cfg(unix)] if a > 1 {} }", "TF", "cfg!(unix) && a <= 1"),
    ]);
}

#[test]
fn fields_and_patterns_lead_back_to_the_inputs() {
    let method =
        |body| format!("struct S {{ a: u8, b: u8 }} impl S {{ fn f(&mut self) {{ {body} }} }}");
    check(&[
        (&method("self.a += self.b; if self.a > self.b {}"), "T", "self.a + self.b > self.b"),
        (&method("let S { a, .. } = self; if *a > 1 {}"), "T", "self.a > 1"),
        ("fn f(p: &mut u8) { *p *= 2; if *p > 1 {} }", "T", "*p * 2 > 1"),
        (
            "fn f(o: Option<u8>) { let Some(n @ 1..) = o else { return }; if n > 5 {} }",
            "TT",
            "matches!(o, Some(1..)) && o.unwrap() > 5",
        ),
        (
            "fn f(e: E) { match e { E::One => {} E::Two { n } if n > 1 => {} _ => {} } }",
            "E::Two { n }T",
            "matches!(e, E::Two { n: _ }) && n_1 > 1",
        ),
        ("fn f(a: u8) { match a { 0 => {} 1 | 2 => {} _ => {} } }", "_", "!matches!(a, 0 | 1 | 2)"),
        ("fn f(r: Result<u8, u8>) { let (Ok(n) | Err(n)) = r; if n > 1 {} }", "T", "n_1 > 1"),
        (
            "fn f(s: &str) -> R<u8> { let r: Result<u8, E> = g(s); if r? > 1 {} h() }",
            "TT",
            "g(s).is_ok() && g(s).unwrap() > 1",
        ),
        (
            "fn f(v: &[u8]) { for (i, x) in v.iter().enumerate() { if *x > 1 {} } }",
            "TTTFF",
            "v.len() > 0 && v[0] > 1 && v.len() > 1 && v[1] <= 1 && v.len() <= 2",
        ),
        (
            "fn f(s: &str) { for c in s.chars() { if c == 'x' { return } } }",
            "TT",
            "s.chars().nth(0).is_some() && s.chars().nth(0).unwrap() == 'x'",
        ),
        (
            "fn f(o: O, k: u8) { if matches!(o, Some(n) if n > k) {} }",
            "T",
            "matches!(o, Some(n) if n > k)",
        ),
    ]);
}

#[test]
fn what_may_have_changed_is_never_shown_as_it_was() {
    let method =
        |body| format!("struct S {{ a: u8, b: u8 }} impl S {{ fn f(&mut self) {{ {body} }} }}");
    check(&[
        (
            "fn f(mut v: Vec<u8>) { let n = v.len();\nv.push(1);\nif v.len() > n {} }",
            "T",
            "v_2.len() > v.len()",
        ),
        ("fn f(mut a: u8) { let r = &mut a; *r = 1; if a > 0 {} }", "T", "a_1 > 0"),
        ("fn f(p: &mut u8) { g(p); if *p > 0 {} }", "T", "*p_1 > 0"),
        ("fn f(p: &mut u8) { let q: &mut u8 = p; *q = 1; if *p > 0 {} }", "T", "*p_1 > 0"),
        ("fn f(mut v: [u8; 2], i: usize) { v[i] = 1; if v[0] > 0 {} }", "T", "v_1[0] > 0"),
        ("fn f(mut a: u8) { let mut g = || a += 1; g(); if a > 0 {} }", "T", "a_1 > 0"),
        ("fn f(mut a: u8) { bump!(a); if a > 0 {} }", "T", "a_1 > 0"),
        ("fn f(mut a: u8) { #[cfg(unix)] { a = 1; } if a > 0 {} }", "T", "a_1 > 0"),
        ("fn f(mut a: u8) { assert!({ a = 1; true }); if a > 0 {} }", "T", "a_1 > 0"),
        ("fn f(mut a: u8) { if a.max({ a = 1; 2 }) > 0 {} }", "T", "max_1 > 0"),
        (
            "fn f(mut o: Option<u8>) { if let Some(n) = &mut o { *n = 1; } if o == Some(1) {} }",
            "TT",
            "matches!(&mut o, Some(_)) && o_1 == Some(1)",
        ),
        (
            "fn f(o: &mut Option<u8>) { if let Some(n) = o { *n = 1; } if o.is_some() {} }",
            "TT",
            "matches!(o, Some(_)) && o_1.is_some()",
        ),
        (
            "fn f(v: &mut [u8]) { for x in v.iter_mut() { g(x); if *x > 0 { return } } }",
            "TT",
            "v.len() > 0 && *x_1 > 0",
        ),
        ("fn f(c: &Cell<u8>) { let d = c; d.set(1); if c.get() > 0 {} }", "T", "get_1 > 0"),
        ("fn f() { if now() > 1 && now() > 1 {} }", "TF", "now() > 1 && now_1 <= 1"),
        (
            "fn f(mut i: I) { while i.next().is_some() {} }",
            "TTF",
            "i.next().is_some() && i_1.next().is_some() && !i_1_2.next().is_some()",
        ),
        ("static mut N: u8 = 0; fn f() { unsafe { N = 1; g(); if N > 0 {} } }", "T", "N_1 > 0"),
        (
            "unsafe fn f(p: *mut u8, q: *mut u8) { *p = 1; *q = 2; if *p > 1 {} }",
            "T",
            "value_1 > 1",
        ),
        ("fn f(a_1: u8, mut a: u8) { g(&mut a); if a > a_1 {} }", "T", "a_1_2 > a_1"),
        (
            &method("self.a = 1; if self.step() && self.a > self.b {}"),
            "TT",
            "self_1.step() && self_1_2.a > self_1_2.b",
        ),
        (
            &method("self.a = 1; if self.is_ok() && self.a > self.b {}"),
            "TT",
            "self_1.is_ok() && 1u8 > self.b",
        ),
    ]);
}

#[test]
fn a_value_that_doubles_is_cut_short_by_names() {
    let text = format!("fn f(mut a: u8) {{\n{} if a > 0 {{}} }}", "a = a ^ a >> 1;\n".repeat(100));
    let Expression { expression, names, .. } = expression(&text, "T");
    assert!(expression.len() < 100 && names.len() < 100);
    assert!(names.iter().all(|it| it.value.as_ref().is_some_and(|it| it.len() < 200)));
}

#[test]
fn plain_conflicts_are_seen_and_no_others() {
    let conflict = |body: &str, path| {
        expression(&format!("fn f(a: u8, b: u8, x: f32, y: f32, e: E) {{ {body} }}"), path).conflict
    };
    assert_eq!(conflict("if a < b {} if b <= a {}", "TT").as_deref(), Some("b <= a"));
    assert_eq!(conflict("if a > 5 {} if a == 3 {}", "TT").as_deref(), Some("a == 3"));
    assert!(conflict("if let E::One = e {} if let E::Two = e {}", "TT").is_some());
    assert!(conflict("if let Some(_) = Some(a) {}", "F").is_some());
    assert_eq!(
        conflict("let h = spawn(); if h.is_finished() {} if h.is_finished() {}", "FT"),
        None
    );
    assert_eq!(conflict("let r: Receiver = e; if r.is_empty() {} if r.is_empty() {}", "TF"), None);
    assert!(conflict("let o = g(); if o.is_some() {} if o.is_some() {}", "TF").is_some());
    assert_eq!(conflict("if x < y {} if x >= y {}", "FF"), None);
    assert_eq!(conflict("if let ONE = e {} if let TWO = e {}", "TT"), None);
    assert_eq!(conflict("let n: u8 = 200; if n + 100 < 50 {}", "T"), None);
}

#[test]
fn predicates_are_marked_and_correlated_by_their_inputs() {
    let marks = |text: &str| {
        with_predicates(text, |flow, predicates| {
            let nodes = &flow.graph.nodes;
            let forks: Vec<_> = nodes.ids().filter(|&it| nodes[it].out.len() > 1).collect();
            let each = forks.iter().map(|&it| predicates.reading(it)).map(|it| {
                format!("{}{}", if it.process_dependent { "~" } else { "" }, it.inputs.join("+"))
            });
            let shared = predicates.correlations(&forks).into_iter();
            each.chain(shared.map(|it| format!("{}{:?}", it.input, it.decisions)))
                .collect::<Vec<_>>()
                .join(" ")
        })
    };
    assert_eq!(marks(ADVICE), "climbing ~climbing+gap ~climbing+gap climbing[1, 2, 3] gap[2, 3]");
    assert_eq!(marks("fn f(a: u8, b: u8) { if a > 1 { let c = b + MOST; if c > 1 {} } }"), "a b");
    assert_eq!(marks("static N: u8 = 1; fn f(n: u8) { for i in 0..n { if N > 1 {} } }"), "~n N");
    assert_eq!(
        marks(
            "impl S { fn f(&mut self) { self.a += 1; if self.a > 1 || self.b || self.is_ok() {} } }"
        ),
        "~self.a self.b ~self+self.a self.a[1, 3] self.b[2, 3]"
    );
}

fn branch_cover(flow: &Flow, predicates: &Predicates) -> Vec<Vec<LinkId>> {
    let required: Vec<_> = flow.graph.links.ids().map(|link| vec![link]).collect();
    let leads = Leads { preferred: &[], predicates: Some(predicates) };
    covering_paths(flow, predicates.code.reach, &required, leads)
}

#[test]
fn a_cover_keeps_clear_of_conflicts_where_it_can() {
    let cover = |text: &str| -> Vec<String> {
        with_predicates(text, |flow, it| {
            branch_cover(flow, it).iter().map(|it| choices(flow, it)).collect()
        })
    };
    assert_eq!(cover("fn f(a: u8) { if a > 1 { x() } if a <= 1 { y() } }"), ["TF", "FT"]);
    assert_eq!(cover("fn f() { for i in 0..4 { x() } }"), ["TTTTF"]);
    assert_eq!(cover("fn f(a: bool) { if a { if !a { x() } } }"), ["F", "TT", "TF"]);
    assert_eq!(cover("fn f() { for i in 0..400 { x() } }"), ["TF"]);
}

#[test]
fn a_cover_goes_by_independent_predicates_where_it_has_the_choice() {
    let text = "fn f(a: u8, mut b: u8, c: u8) { b += 1; if a > 1 { if b > 1 { return } } else if c > 1 { return } x() }";
    with_predicates(text, |flow, predicates| {
        let last = flow.graph.links.ids().next_back().unwrap();
        let leads = Leads { preferred: &[], predicates: Some(predicates) };
        let cover = covering_paths(flow, predicates.code.reach, &[vec![last]], leads);
        assert_eq!(choices(flow, &cover[0]), "FF");
    });
}
