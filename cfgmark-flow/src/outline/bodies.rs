//! Macros that match `fn name(…) $body:block`, and give the block a signature of their own.

use super::attrs::{group, is_punct, is_word};
use super::functions::Signature;
use super::items::count_qualifiers;
use super::wrappers::{fragment, mentions, tokens_of};
use proc_macro2::{Delimiter, TokenTree};
use std::collections::BTreeMap;

/// What each block becomes the body of, by the name that stands before it in a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Bodies(BTreeMap<String, Signature>);

/// The arguments of one call.
#[derive(Default)]
pub(super) struct Call {
    /// Each has the tokens from `fn` to the block.
    pub functions: Vec<(Vec<TokenTree>, Signature)>,
    pub rest: Vec<TokenTree>,
}

impl Bodies {
    pub fn of(matcher: &[TokenTree], template: &[TokenTree]) -> Option<Bodies> {
        let (mut blocks, mut bodies) = (Vec::new(), BTreeMap::new());
        find_blocks(matcher, &mut blocks);
        for (name, block) in blocks {
            let mut signatures = Vec::new();
            find_signatures(template, &block, &mut signatures)?;
            let [signature] = signatures[..] else { return None };
            bodies.insert(name, signature).is_none().then_some(())?;
        }
        (!bodies.is_empty()).then_some(Bodies(bodies))
    }

    /// The matcher demands each name. So one that comes exactly once is the one that it matches.
    pub fn split(&self, arguments: &[TokenTree]) -> Option<Call> {
        let mut call = Call::default();
        self.collect(arguments, &mut call);
        let mut names: Vec<String> = call.functions.iter().map(|it| it.0[1].to_string()).collect();
        names.sort();
        names.iter().eq(self.0.keys()).then_some(call)
    }

    fn collect(&self, mut rest: &[TokenTree], call: &mut Call) {
        while let [token, after @ ..] = rest {
            if let Some((head @ [keyword, name, _, body], after)) = rest.split_first_chunk()
                && is_word(keyword, "fn")
                && group(body, Delimiter::Brace).is_some()
                && let Some(&signature) = self.0.get(&name.to_string())
            {
                call.functions.push((head.to_vec(), signature));
                rest = after;
                continue;
            }
            match token {
                TokenTree::Group(inner) => self.collect(&tokens_of(inner), call),
                _ => call.rest.push(token.clone()),
            }
            rest = after;
        }
    }
}

/// Notes the names of the function and the block in each `fn name(…) $body:block`.
fn find_blocks(matcher: &[TokenTree], blocks: &mut Vec<(String, String)>) {
    for index in 0..matcher.len() {
        let is_repeated = index > 0 && is_punct(&matcher[index - 1], '$');
        match &matcher[index..] {
            [keyword, TokenTree::Ident(name), TokenTree::Group(_), rest @ ..]
                if is_word(keyword, "fn") =>
            {
                blocks.extend(fragment(rest, "block").map(|(block, _)| (name.to_string(), block)));
            }
            [TokenTree::Group(inner), ..] if !is_repeated => find_blocks(&tokens_of(inner), blocks),
            _ => {}
        }
    }
}

/// Gives up if `$block` is anywhere but at the end of a signature.
fn find_signatures(template: &[TokenTree], block: &str, found: &mut Vec<Signature>) -> Option<()> {
    let mut keyword = None;
    for (index, token) in template.iter().enumerate() {
        let follows = |sign| index > 0 && is_punct(&template[index - 1], sign);
        match token {
            TokenTree::Group(inner) if mentions(&tokens_of(inner), &[block.to_owned()]) => {
                (!follows('!') && inner.delimiter() == Delimiter::Brace).then_some(())?;
                find_signatures(&tokens_of(inner), block, found)?;
            }
            _ if is_word(token, block) && follows('$') => {
                let keyword = keyword?;
                let leads_there = |&at: &usize| at + count_qualifiers(&template[at..]) == keyword;
                let start = (keyword.saturating_sub(6)..=keyword).find(leads_there)?;
                let (qualifiers, rest) = template[start..index - 1].split_at(keyword - start);
                found.push(Signature::of(qualifiers, rest));
            }
            _ => {}
        }
        let starts_name =
            template.get(index + 1).is_some_and(|it| !matches!(it, TokenTree::Group(_)));
        if is_word(token, "fn") && starts_name {
            keyword = Some(index);
        } else if is_punct(token, ';') || group(token, Delimiter::Brace).is_some() {
            keyword = None;
        }
    }
    Some(())
}
