//! Tells which `macro_rules!` only wrap the items given to them, as `cfg_unix! { fn f() {} }` does.

use super::Marks;
use super::attrs::{Attributes, group, is_punct, is_word};
use proc_macro2::{Delimiter, Group, TokenTree};
use std::collections::BTreeSet;

/// Where the rules of a macro that takes only items put them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Uses {
    pub in_tests: bool,
    pub outside_tests: bool,
    /// The macros that it hands them on to.
    pub handed_to: BTreeSet<String>,
}

/// The place in a template that is being looked at.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    marks: Marks,
    /// The macros in whose arguments it lies.
    callees: &'a [String],
}

impl Uses {
    pub fn of(rules: &[TokenTree]) -> Option<Uses> {
        let mut uses = Uses::default();
        for rule in rules.split(|token| is_punct(token, ';')).filter(|rule| !rule.is_empty()) {
            let [TokenTree::Group(matcher), _, _, TokenTree::Group(template)] = rule else {
                return None;
            };
            let (matcher, mut names) = (tokens_of(matcher), Vec::new());
            if let Some((inner, [])) = repetition(&matcher)
                && let Some((name, [])) = fragment(&inner, "tt")
            {
                names.push(name);
            } else {
                collect_items(&matcher, &mut names)?;
            }
            uses.search(&tokens_of(template), &names, Place::default())?;
        }
        Some(uses)
    }

    pub fn and(self, other: Uses) -> Uses {
        Uses {
            in_tests: self.in_tests || other.in_tests,
            outside_tests: self.outside_tests || other.outside_tests,
            handed_to: &self.handed_to | &other.handed_to,
        }
    }

    /// Gives up if one of `names` is anywhere but where an item starts.
    fn search(&mut self, mut rest: &[TokenTree], names: &[String], place: Place) -> Option<()> {
        let (mut attrs, mut at_start) = (Attributes::default(), true);
        while let [token, after @ ..] = rest {
            let marks = attrs.marks(place.marks);
            let ends_item;
            (rest, ends_item) = match (token, after) {
                (hash, [TokenTree::Group(list), after @ ..]) if is_punct(hash, '#') => {
                    (!mentions(&tokens_of(list), names)).then_some(())?;
                    attrs.add(tokens_of(list));
                    rest = after;
                    continue;
                }
                (dollar, [TokenTree::Ident(name), after @ ..])
                    if is_punct(dollar, '$') && names.iter().any(|it| name == it) =>
                {
                    at_start.then_some(())?;
                    self.in_tests |= marks.test_code;
                    self.outside_tests |= !marks.test_code;
                    self.handed_to.extend(place.callees.iter().cloned());
                    (after, true)
                }
                (dollar, [TokenTree::Group(_), ..]) if is_punct(dollar, '$') => {
                    let (inner, after) = repetition(rest)?;
                    if !mentions(&inner, names) {
                        rest = after;
                        continue;
                    }
                    at_start.then_some(())?;
                    self.search(&inner, names, Place { marks, ..place })?;
                    (after, true)
                }
                // In a module they would have other names, and their own modules other files.
                (keyword, _) if is_word(keyword, "mod") => {
                    let is_end = |it: &&TokenTree| {
                        is_punct(it, ';') || group(it, Delimiter::Brace).is_some()
                    };
                    let end = std::slice::from_ref(after.iter().find(is_end)?);
                    (!mentions(end, names)).then_some((after, false))?
                }
                (TokenTree::Ident(callee), [bang, TokenTree::Group(arguments), after @ ..])
                    if is_punct(bang, '!') =>
                {
                    let callees = &[place.callees, &[callee.to_string()]].concat();
                    self.search(&tokens_of(arguments), names, Place { marks, callees })?;
                    (after, true)
                }
                (TokenTree::Group(inner), _) => {
                    self.search(&tokens_of(inner), names, Place { marks, ..place })?;
                    (after, inner.delimiter() == Delimiter::Brace)
                }
                _ => (after, is_punct(token, ';')),
            };
            at_start = ends_item;
            if ends_item {
                attrs = Attributes::default();
            }
        }
        Some(())
    }
}

/// Notes the name of each `$name:item`. Gives up if the matcher takes more than those and attributes.
fn collect_items(matcher: &[TokenTree], names: &mut Vec<String>) -> Option<()> {
    let rest = match matcher {
        [] => return Some(()),
        [hash, list, rest @ ..] | [hash, _, list, rest @ ..]
            if is_punct(hash, '#') && group(list, Delimiter::Bracket).is_some() =>
        {
            rest
        }
        _ => match repetition(matcher) {
            Some((inner, rest)) => collect_items(&inner, names).map(|()| rest)?,
            None => {
                let (name, rest) = fragment(matcher, "item")?;
                names.push(name);
                rest
            }
        },
    };
    collect_items(rest, names)
}

/// The name in a leading `$name:kind`, and what follows.
pub(super) fn fragment<'t>(
    tokens: &'t [TokenTree],
    kind: &str,
) -> Option<(String, &'t [TokenTree])> {
    match tokens {
        [dollar, name, colon, TokenTree::Ident(found), rest @ ..]
            if is_punct(dollar, '$') && is_punct(colon, ':') && found == kind =>
        {
            Some((name.to_string(), rest))
        }
        _ => None,
    }
}

/// The inside of a leading `$(…)*` that has no separator, and what follows.
pub(super) fn repetition(tokens: &[TokenTree]) -> Option<(Vec<TokenTree>, &[TokenTree])> {
    match tokens {
        [dollar, TokenTree::Group(inner), operator, rest @ ..]
            if is_punct(dollar, '$') && "*+?".chars().any(|it| is_punct(operator, it)) =>
        {
            Some((tokens_of(inner), rest))
        }
        _ => None,
    }
}

/// Whether `$name` is among the tokens, for any of `names`.
pub(super) fn mentions(tokens: &[TokenTree], names: &[String]) -> bool {
    tokens.iter().enumerate().any(|(index, token)| match (&tokens[..index], token) {
        (_, TokenTree::Group(inner)) => mentions(&tokens_of(inner), names),
        ([.., before], TokenTree::Ident(word)) => {
            is_punct(before, '$') && names.iter().any(|name| word == name)
        }
        _ => false,
    })
}

pub(super) fn tokens_of(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}
