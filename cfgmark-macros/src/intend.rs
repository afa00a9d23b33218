//! `#[intend]`: checks the intent's syntax, and has the test record whether it passed.
//!
//! The intent itself is not compiled in. `cfgmark report` reads it from the source, so an edit to
//! it needs no new run.

use crate::file::File;
use crate::item::{self, Error, code};
use crate::output::RUNTIME;
use cfgmark_flow::intent::Intent;
use cfgmark_flow::rewrite;
use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens = item::top_level(item.clone());
    let keyword = item::keyword(&tokens);
    let Some((at, _)) = keyword.clone().filter(|(_, word)| word == "fn") else {
        let span = keyword.map_or(Span::call_site(), |(at, _)| tokens[at].span());
        return Error(span, "`#[intend]` goes on a test function".into()).before(item);
    };
    let nowhere = |_| cfgmark_flow::Span::default();
    if let Err(error) = Intent::parse(arguments.into(), Span::call_site().into(), &nowhere) {
        return Error(error.span().unwrap(), error.to_string()).before(item);
    }
    if !is_async(&tokens[..at]) {
        return record_outcome(item);
    }
    // An attribute such as `#[tokio::test]` must first make an ordinary function of it.
    let after_attributes =
        tokens.iter().position(|token| matches!(token, TokenTree::Ident(_))).unwrap_or(0);
    tokens.splice(after_attributes..after_attributes, code(&format!("#[{RUNTIME}::intend_last]")));
    tokens.into_iter().collect()
}

pub fn record_outcome(item: TokenStream) -> TokenStream {
    let tokens = item::top_level(item.clone());
    let Some((at, _)) = item::keyword(&tokens) else { return item };
    let [_, name, signature @ .., TokenTree::Group(body)] = &tokens[at..] else { return item };
    if is_async(&tokens[..at]) {
        return item;
    }
    let output = signature.iter().skip_while(|token| token.to_string() != "-");
    let output: Vec<TokenTree> =
        output.take_while(|token| token.to_string() != "where").cloned().collect();
    let nameable = !output.iter().any(|token| token.to_string() == "impl");

    let mut arguments = code(&format!("{},", Literal::string(&name.to_string())));
    arguments.extend(expectation(&tokens[..at]));
    arguments.extend(code(", ||"));
    arguments.extend(if output.is_empty() {
        code("-> ()")
    } else {
        output.into_iter().filter(|_| nameable).collect()
    });
    let (attributes, closure) = split_inner_attributes(body);
    arguments.extend([TokenTree::from(closure)]);
    arguments
        .extend(code(&format!(", |__cfgmark_value| {RUNTIME}::Judge(__cfgmark_value).passed()")));
    let mut call =
        code(&format!("{} {RUNTIME}::run_test", catalog_entry(name).unwrap_or_default()));
    call.extend([TokenTree::from(Group::new(Delimiter::Parenthesis, arguments))]);
    let mut wrapped = Group::new(Delimiter::Brace, attributes.into_iter().chain(call).collect());
    wrapped.set_span(Span::call_site().located_at(body.span()));
    tokens[..tokens.len() - 1].iter().cloned().chain([wrapped.into()]).collect()
}

/// A function's body may begin with `#![…]`, but a closure's may not.
fn split_inner_attributes(body: &Group) -> (Vec<TokenTree>, Group) {
    let mut attributes: Vec<TokenTree> = body.stream().into_iter().collect();
    let is_attribute = |tokens: &&[TokenTree]| matches!(tokens, [TokenTree::Punct(hash), TokenTree::Punct(_), _] if *hash == '#');
    let rest = attributes.split_off(3 * attributes.chunks(3).take_while(is_attribute).count());
    let mut block = Group::new(Delimiter::Brace, rest.into_iter().collect());
    block.set_span(body.span());
    (attributes, block)
}

fn is_async(before_fn: &[TokenTree]) -> bool {
    before_fn.iter().any(|token| token.to_string() == "async")
}

/// What the test's `#[should_panic]`, if it has one, asks for.
fn expectation(before_fn: &[TokenTree]) -> TokenStream {
    let should_panic = before_fn.iter().find_map(|token| {
        let TokenTree::Group(attribute) = token else { return None };
        let tokens = item::top_level(attribute.stream());
        (tokens.first()?.to_string() == "should_panic").then_some(tokens)
    });
    let Some(tokens) = should_panic else { return code(&format!("{RUNTIME}::Expect::Return")) };
    let last = match tokens.last() {
        Some(TokenTree::Group(list)) => item::top_level(list.stream()),
        _ => tokens,
    };
    let text = last.iter().find(|token| matches!(token, TokenTree::Literal(_)));
    code(&match text {
        Some(text) => format!("{RUNTIME}::Expect::PanicWith({text})"),
        None => format!("{RUNTIME}::Expect::Panic"),
    })
}

/// Lists the test in the catalog, so that an edit to it can be told from an edit beside it.
fn catalog_entry(name: &TokenTree) -> Option<String> {
    let file = File::around(name.span())?;
    let offset = file.offset(name.span())?;
    let test = file.outline.tests.iter().find(|test| test.head.start == offset)?;
    let ids = [test.id, test.name_id(file.id)].map(|id| id.bits().to_string());
    let entries = rewrite::catalog_entry(&ids) + &rewrite::test_entry(test);
    Some(entries.replace(rewrite::RUNTIME, RUNTIME))
}
