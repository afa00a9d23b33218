//! Intents that are damaged, or too large.

use super::Resolver;
use crate::diagnostic::{Diagnostic, Text};
use crate::mutate::fuzz_text;
use crate::steps::Steps;
use cfgmark_flow::{Fingerprint, Outline};

const FUNCTION: &str = "fn f() { for x in y { if x > 0 && p { label!(\"odd\"); } \
                        match x { A | B => g()?, _ if x > 0 => {} _ => {} } } }";

/// What comes of `#[intend(ARGUMENTS)]`, unless that is no attribute at all.
fn resolve(arguments: &str) -> Option<Result<(), Diagnostic>> {
    let text = Text::new("t.rs", format!("{FUNCTION}\n#[test] #[intend({arguments})] fn t() {{}}"));
    let outline = Outline::read(&text.source, Fingerprint::of_text("")).ok()?;
    let flow = outline.functions[0].flow.as_ref().unwrap();
    let resolver = Resolver { function: "f", flow, steps: &Steps::new(flow) };
    Some(match &outline.tests.first()?.intents.first()?.intent {
        Ok(intent) => resolver.goal(intent, &text).map(drop),
        Err(problem) => Err(Diagnostic::error(&problem.message).at(text.place(problem.span), "")),
    })
}

#[test]
fn a_damaged_intent_is_resolved_or_refused_at_its_place() {
    let seeds = [
        r#"f, path = "a (b | c d)* .{2,5} odd? `x > 0 is true #1` .+", each = true"#,
        r#""f", takes = ["odd", "A | B =>", "g()? fails"], avoids = ["x > 0 && p is false"]"#,
        r#"a::<b>::f, length = 12, counts = { odd = 2, "for x in y is done" = 1 }"#,
    ];
    let mut resolved = 0;
    fuzz_text(&seeds, 600, |arguments| match resolve(arguments) {
        Some(Err(error)) => assert!(error.render().contains("t.rs:")),
        other => resolved += usize::from(other.is_some()),
    });
    assert!(resolved > 0);
}

#[test]
fn a_path_that_would_take_long_is_refused() {
    for path in [".{4000000000}", "((.{999}){999}){999}", "(.?){30000}", ".{0,9000} (|){9000}"] {
        let error = resolve(&format!("f, path = {path:?}")).unwrap().unwrap_err();
        assert_eq!(error.message, "an intent is too large to check", "{path}");
    }
}
