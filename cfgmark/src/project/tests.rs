//! Source that is half edited.

use crate::mutate::fuzz_text;
use cfgmark_flow::{Decoder, Fingerprint, Macros, Outline, Source, rewrite};

#[test]
fn damaged_source_is_outlined_or_refused() {
    let seeds = [
        include_str!("../../../tests/fixtures/hazards/e2015/src/old_syntax.rs"),
        include_str!("../../../tests/fixtures/hazards/e2021/src/cfg_attributes.rs"),
        include_str!("../../../tests/fixtures/hazards/e2021/src/const_contexts.rs"),
        include_str!("../../../tests/fixtures/hazards/e2021/src/labelled_breaks.rs"),
        include_str!("../../../tests/fixtures/hazards/e2021/src/macro_control_flow.rs"),
        include_str!("../../../tests/fixtures/hazards/e2021/src/match_guards.rs"),
        include_str!("../../../tests/fixtures/hazards/e2021/src/nested_items.rs"),
        include_str!("../../../tests/fixtures/hazards/e2021/src/statement_syntax.rs"),
        include_str!("../../../tests/fixtures/hazards/e2024/src/async_closures.rs"),
        include_str!("../../../tests/fixtures/hazards/e2024/src/let_chains.rs"),
        "macro_rules! m { ($n:ident, $($t:ty),*; $b:block) => { $(impl $t { fn $n(&self) $b \
         const fn k() -> $t { $(g($n);)* if p { $b } else { 1 } } })* } }\n\
         macro_rules! w { ($($i:item)*) => { $(#[cfg(a)] $i)* } }\n\
         w! { #[path = \"a\"] mod b; static S: fn() = || {}; enum E { A(u8) } include!(\"c\"); }",
    ];
    fuzz_text(&seeds, 400, |text| {
        let source = Source::new(text.to_owned());
        let outline =
            match Outline::read_deep(&source, Fingerprint::of_text(""), &Macros::default()) {
                Ok(outline) => outline,
                Err(problem) => return assert!(text.get(problem.span.range()).is_some()),
            };
        outline.functions.iter().flat_map(|it| &it.flow).for_each(|it| drop(Decoder::new(it)));
        let inserts = outline.units.iter().flat_map(|it| {
            [&it.inserts, &it.const_inserts, &it.deep, &it.sights].into_iter().flatten()
        });
        let rewritten = rewrite::splice(&source, inserts.collect(), &[], "runtime");
        assert_eq!(rewritten.lines().count(), text.lines().count());
    });
}
