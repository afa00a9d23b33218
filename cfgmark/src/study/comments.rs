//! Justifications that are written beside the code.
//!
//! ```text
//! // cfgmark: justified: REASON
//! // cfgmark: justified(STEP): REASON
//! // cfgmark: justified(CRITERION: OBLIGATION): REASON
//! ```

use super::{Justification, Target};
use crate::diagnostic::{Diagnostic, Place};
use crate::project::{File, Function};
use cfgmark_flow::Span;

const MARK: &str = "cfgmark:";

/// Each with the function that it is in or above. `functions` are those of `file`.
pub fn find<'p>(
    file: &File,
    functions: &[Function<'p>],
) -> Vec<Result<(Function<'p>, Justification), Diagnostic>> {
    let (source, text) = (&file.text.source, file.text.source.text());
    let tokens = std::cell::LazyCell::new(|| source.token_spans());
    let comments = text.match_indices(MARK).filter_map(|(at, _)| {
        let before = text[..at]
            .trim_end_matches([' ', '\t'])
            .strip_suffix("//")
            .filter(|it| !it.ends_with('/'))?;
        let rest = text[at + MARK.len()..].lines().next().unwrap_or_default();
        let span = Span { start: before.len(), end: at + MARK.len() + rest.len() };
        let in_string = || tokens.iter().any(|token| token.range().contains(&at));
        (!rest.starts_with(':') && !in_string()).then_some((span, rest.trim()))
    });
    let found = comments.map(|(span, rest)| {
        let place = file.text.place(span);
        let (target, reason) = parse(rest, &place)?;
        // Attributes and more comments may stand between it and its function.
        let next = source.next_token(span.end);
        let is_below = |it: &&Function| {
            span.end < it.code.span.start
                && (it.code.span.start == next || text[next..].starts_with("#["))
        };
        let around = functions.iter().rfind(|function| function.code.span.contains(span));
        let below = functions
            .iter()
            .find(is_below)
            .filter(|it| around.is_none() && it.code.span.start >= next);
        let Some(&function) = around.or(below) else {
            return Err(Diagnostic::warning("this justification is in no function").at(place, ""));
        };
        let target =
            target.unwrap_or(if around.is_some() { Target::Here } else { Target::Function });
        Ok((
            function,
            Justification { place, target, reason: reason.to_owned(), beside_code: true },
        ))
    });
    found.collect()
}

fn parse<'t>(text: &'t str, place: &Place) -> Result<(Option<Target>, &'t str), Diagnostic> {
    let wrong = || {
        Diagnostic::error("this justification cannot be read")
            .at(place.clone(), "")
            .help("write `// cfgmark: justified: REASON`, or `// cfgmark: justified(STEP): REASON`")
    };
    let rest = text.strip_prefix("justified").ok_or_else(wrong)?.trim_start();
    let (target, reason) = match rest.strip_prefix('(') {
        None => (None, rest.strip_prefix(':').ok_or_else(wrong)?),
        Some(rest) => {
            let is_balanced = |&(at, _): &(usize, _)| {
                rest[..at].matches('(').count() == rest[..at].matches(')').count()
            };
            let ends = || rest.match_indices("):");
            let (end, _) = ends().find(is_balanced).or_else(|| ends().next()).ok_or_else(wrong)?;
            let what = rest[..end].trim();
            let (name, obligation) = what
                .split_once(": ")
                .map_or((what, None), |(name, it)| (name, Some(it.to_owned())));
            let target =
                Target::of_kind(name, obligation).unwrap_or_else(|_| Target::Step(what.to_owned()));
            (Some(target), &rest[end + 2..])
        }
    };
    Ok((target, Some(reason.trim()).filter(|it| !it.is_empty()).ok_or_else(wrong)?))
}

#[test]
fn a_justification_has_a_target_and_a_reason_or_is_refused() {
    let place = crate::diagnostic::Text::new("t.rs", String::new()).place(Span::default());
    let read = |text| {
        let (target, reason) = parse(text, &place).ok()?;
        Some(match target {
            Some(Target::Step(step)) => format!("step {step} | {reason}"),
            Some(Target::Obligations(it, which)) => format!("{} {which:?} | {reason}", it.name),
            Some(Target::Diversions(which)) => format!("divert {which:?} | {reason}"),
            _ => reason.to_owned(),
        })
    };
    for (text, expected) in [
        ("justified : see f(): it checks ", "see f(): it checks"),
        ("justified(f(x) is true): g(): no", "step f(x) is true | g(): no"),
        ("justified(c == '(' is true): no", "step c == '(' is true | no"),
        ("justified(S { a: 1 } =>): no", "step S { a: 1 } => | no"),
        ("justified(mcdc): no", "mcdc None | no"),
        ("justified(divert: p is true): no", "divert Some(\"p is true\") | no"),
    ] {
        assert_eq!(read(text).as_deref(), Some(expected));
    }
    for text in ["justified", "justified: ", "justified(p is true)", "justified(p: no", "fine: no"]
    {
        assert_eq!(read(text), None, "{text}");
    }
}
