//! The graph of each control-flow form.

use crate::*;

fn outline(code: &str) -> (Source, Outline) {
    let source = Source::new(code.to_owned());
    let outline = Outline::read(&source, Fingerprint::of_file("", "")).unwrap();
    (source, outline)
}

/// `expected` has each link with its two nodes and its step, and `|` between links.
#[track_caller]
fn check(body: &str, expected: &str) {
    let (source, outline) = outline(&format!("fn f() {{ {body} }}"));
    let graph = &outline.functions[0].flow.as_ref().unwrap().graph;
    let links = graph.links.iter().map(|(id, link)| {
        let step = link.outcome.iter().map(|it| format!(" {} {}", it.subject, it.way.words()));
        format!("{id} {}-{}{}", link.from.index(), link.to.index(), step.collect::<String>())
    });
    assert_eq!(links.collect::<Vec<_>>().join(" | "), expected);
    let traced = rewrite::splice(&source, outline.units[0].inserts.iter().collect(), &[], "rt");
    assert!(syn::parse_file(&traced).is_ok(), "{traced}");
}

/// `expected` has the name of each function in the template, with a `?` if it has no graph.
#[track_caller]
fn check_template(template: &str, expected: &[&str]) {
    let matcher = "$name:ident $($t:tt)* $($e:expr),* $($m:meta)*";
    let (_, outline) = outline(&format!("macro_rules! m {{ ({matcher}) => {{ {template} }} }}"));
    let name = |it: &Function| format!("{}{}", it.name, if it.flow.is_ok() { "" } else { "?" });
    assert_eq!(outline.functions.iter().map(name).collect::<Vec<_>>(), expected);
}

#[test]
fn straight_code_is_one_link() {
    check("", "a 0-1");
    check("let x = g(|| if p { 1 } else { 2 }).await; assert!(p && q); m!(x)", "a 0-1");
}

#[test]
fn if_and_else() {
    check("if p { g() } h()", "a 0-1 | b 1-2 p is true | c 1-2 p is false | d 2-3");
    check(
        "if let A = x { 1 } else if !q { 2 } else { 3 }",
        "a 0-1 | b 1-3 let A = x is true | c 1-2 let A = x is false | d 2-3 q is false \
         | e 2-3 q is true | f 3-4",
    );
}

#[test]
fn each_lazy_operand_is_a_decision() {
    check(
        "if let A = x && q { g() }",
        "a 0-1 | b 1-2 let A = x is true | c 2-3 q is true | d 1-3 let A = x is false \
         | e 2-3 q is false | f 3-4",
    );
    check(
        "p || q",
        "a 0-1 | b 1-2 p is false | c 1-3 p is true | d 2-3 q is true | e 2-3 q is false | f 3-4",
    );
}

#[test]
fn eager_operands_share_one_decision() {
    check("(x < 1) | (y < 1)", "a 0-1");
    check(
        "if (x < 1) & (y < 1) { g() }",
        "a 0-1 | b 1-2 (x < 1) & (y < 1) is true | c 1-2 (x < 1) & (y < 1) is false | d 2-3",
    );
}

#[test]
fn let_else_and_question_mark() {
    check(
        "let A = x else { return }; g()",
        "a 0-1 | b 1-2 let A = x is false | c 1-2 let A = x is true",
    );
    check("g()?; h()", "a 0-1 | b 1-2 g()? fails | c 1-2 g()? succeeds");
}

#[test]
fn loops() {
    check("while p { g() }", "a 0-1 | b 1-2 | c 2-1 p is true | d 2-3 p is false");
    check(
        "for x in y { g() }",
        "a 0-1 | b 1-2 | c 2-1 for x in y has an item | d 2-3 for x in y is done",
    );
    check("loop { g() }", "a 0-1 | b 1-1");
    check("loop { if p { break } }", "a 0-1 | b 1-2 | c 2-3 p is true | d 2-1 p is false");
}

#[test]
fn labelled_jumps() {
    check("'a: { if p { break 'a 1 } 2 }", "a 0-1 | b 1-2 p is true | c 1-2 p is false | d 2-3");
    check(
        "'a: loop { g(); while p { continue 'a } return }",
        "a 0-1 | b 1-2 | c 2-1 p is true | d 2-3 p is false",
    );
}

#[test]
fn a_loop_can_be_continued_from_its_own_test() {
    check("'a: while g(continue 'a) {}", "a 0-1 | b 1-1");
}

#[test]
fn a_guard_goes_on_to_the_later_arms() {
    check("match x { A | B => 1, _ => 2 }", "a 0-1 | b 1-2 A | B => | c 1-2 _ => | d 2-3");
    check(
        "match x { A if p => 1, _ => 2 }",
        "a 0-1 | b 1-2 A => | c 2-5 p is true | d 2-3 p is false | e 1-3 A does not match \
         | f 3-4 | g 4-5 _ => | h 5-6",
    );
}

#[test]
fn a_panic_ends_its_link_at_the_exit() {
    check("if p { panic!() } g()", "a 0-1 | b 1-2 p is true | c 1-2 p is false");
}

#[test]
fn only_branching_code_under_cfg_makes_a_node() {
    check("#[cfg(x)] g(); h()", "a 0-1");
    check("#[cfg(x)] return; h()", "a 0-1 | b 1-2 cfg(x) is enabled | c 1-2 cfg(x) is disabled");
}

#[test]
fn code_that_only_a_hidden_break_leads_to_can_still_run() {
    let (_, outline) = outline("fn f() { #[cfg(x)] loop { m!() } g(); }");
    let flow = outline.functions[0].flow.as_ref().unwrap();
    assert!(flow.possible_events(|_, enabled| enabled).contains(&Event::Call(CallId::new(0))));
}

#[test]
fn a_statement_behind_a_destructor_or_a_deref_has_its_own_probe() {
    let has_probe = |before: &str| {
        let (source, outline) = outline(&format!("fn f() {{ {before} next() }}"));
        let gap = source.text().find(" next()").unwrap();
        let is_probe = |it: &rewrite::Insert| matches!(it.parts[0], rewrite::Part::Statements(_));
        outline.units[0].inserts.iter().any(|it| it.offset == gap && is_probe(it))
    };
    assert!(!has_probe("let x = 1;"));
    assert!(has_probe("let x = lazy.field;"));
    assert!(has_probe("{ let x = y; }"));
    assert!(has_probe("loop { let x = y; break }"));
    assert!(has_probe("match y { A(x) => {} _ => return }"));
    assert!(has_probe("if let A(x) = y {} else { return }"));
}

#[test]
fn a_repetition_in_a_signature_is_not_the_body() {
    check_template("impl $($t)* Iterator for $name $($t)* { fn next() {} }", &["m!::$name::next"]);
    check_template("fn f() $(-> $t)? { g() } fn h() $($t)* { g() }", &["m!::f", "m!::h"]);
}

#[test]
fn no_probe_parts_a_repetition_from_the_rest_of_its_statement() {
    check_template("fn f() { $(g($e);)* $(if $e {})* h() }", &["m!::f"]);
    check_template("fn f() { $($e +)* 0 } fn g() { $(#[$m])* h(); }", &["m!::f?", "m!::g?"]);
}

/// Whether a call that leaves after its last probe is shown as having come to the exit.
fn can_end_unbroken(function: &str) -> bool {
    let (_, outline) = outline(function);
    let decoder = Decoder::new(outline.functions[0].flow.as_ref().unwrap());
    let mut events = Vec::<Event>::new();
    let last = decoder.probes().last().unwrap();
    decoder.after(last, Then::Left, |hop| events.extend(&decoder.hops()[hop])).unwrap();
    !events.contains(&Event::Broke)
}

#[test]
fn a_macro_that_gives_the_returned_closure_breaks_no_link() {
    for body in ["m!()", "g(); m! {}", "return m!();", "if p { g() } else { (m!()) }"] {
        assert!(can_end_unbroken(&format!("fn f() -> impl Fn() {{ {body} }}")), "{body}");
    }
    // A `return` in these macros would skip a call, and an `.await` could be the call's end.
    assert!(!can_end_unbroken("fn f() -> impl Fn() { g(m!()) }"));
    assert!(!can_end_unbroken("async fn f() -> impl Fn() { m!() }"));
}

#[test]
fn a_function_past_a_limit_is_refused_and_costs_no_other() {
    let cases = [
        ("!".repeat(MAX_CHAIN) + "x", "runs on for more than 10000 tokens"),
        ("|| ".repeat(MAX_NESTING + 1) + "x", "closures are nested more than 256"),
        ("#[cfg(a)] g();".repeat(1000), "too many guards or `#[cfg]` statements"),
        ("g();".repeat(65_001), "more than 65000 statements"),
    ];
    for (body, reason) in cases {
        let (_, outline) = outline(&format!("fn f() {{ {body} }} fn g() {{}}"));
        assert!(
            outline.functions[0].flow.as_ref().is_err_and(|it| it.contains(reason)),
            "{reason}"
        );
        assert!(outline.functions[1].flow.is_ok());
    }
}

#[test]
fn the_longest_chains_fit_the_stack() {
    let read = || {
        let parts = [("return ", 1), ("!", 1), ("x = ", 2), ("if x {} else ", 4), ("&", 1)];
        for (part, tokens) in parts {
            let body = part.repeat((MAX_CHAIN - 10) / tokens);
            let source = Source::new(format!("fn f() {{ {body} {{}} }}"));
            let outline = Outline::read_deep(&source, Fingerprint::of_text(""), &Macros::default());
            assert!(outline.unwrap().functions[0].flow.is_ok(), "{part}");
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(read).unwrap().join().unwrap();
}
