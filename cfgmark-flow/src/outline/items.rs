//! Finds the items in a run of tokens.

use super::attrs::{Attributes, group, is_punct, is_word};
use super::functions::Signature;
use super::*;
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use std::collections::{HashMap, HashSet};

pub(super) const LOOSE_CODE: &str = "branches or closures in a macro, outside any function";

pub(super) struct Scanner<'a> {
    pub source: &'a Source,
    pub file: Fingerprint,
    pub depth: Depth,
    pub outline: Outline,
    pub local_macros: HashSet<String>,
    /// The macros of the whole package, unless the file is read alone.
    pub package: Option<Macros>,
    /// How many functions have had each long name, as `#[cfg]` twins do.
    pub seen_names: HashMap<String, usize>,
    pub probing: Probing,
}

/// The items around the one being read.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub name: String,
    pub long_name: String,
    pub modules: Vec<ModuleName>,
    /// The macros in whose arguments it lies, each with its `!`.
    pub calls: String,
    /// The type or trait whose braces it is right inside, and whether a trait has a say there.
    pub owner: Option<(crate::data::Name, bool)>,
    pub marks: Marks,
}

impl Scope {
    pub fn within(&self, name: &str, long_name: &str, marks: Marks) -> Scope {
        let join = |outer: &str, inner: &str| match outer {
            "" => inner.to_owned(),
            _ => format!("{outer}::{inner}"),
        };
        let (name, long_name) = (join(&self.name, name), join(&self.long_name, long_name));
        let (modules, calls) = (self.modules.clone(), self.calls.clone());
        Scope { name, long_name, modules, calls, owner: None, marks }
    }
}

/// One item's tokens, from its keyword on.
pub(super) struct Item<'t> {
    pub attrs: Attributes,
    /// The words before the keyword, such as `pub` and `const`.
    pub qualifiers: &'t [TokenTree],
    pub tokens: &'t [TokenTree],
}

impl<'a> Scanner<'a> {
    pub fn new(
        source: &'a Source,
        file: Fingerprint,
        tokens: TokenStream,
        depth: Depth,
    ) -> Result<Self, Problem> {
        let (outline, local_macros, package, seen_names, probing) = Default::default();
        let mut scanner =
            Scanner { source, file, depth, outline, local_macros, package, seen_names, probing };
        scanner.survey(tokens, 0)?;
        Ok(scanner)
    }

    /// Checks the nesting, and notes the names of the file's own macros.
    fn survey(&mut self, tokens: TokenStream, depth: usize) -> Result<(), Problem> {
        let mut defining = None;
        let mut tokens = tokens.into_iter();
        while let Some(token) = tokens.next() {
            match token {
                TokenTree::Ident(word) if word == "macro_rules" => defining = tokens.nth(1),
                TokenTree::Group(inner) if depth == MAX_NESTING => {
                    let message = format!("brackets are nested more than {MAX_NESTING} deep");
                    return Err(Problem { span: self.source.span(inner.span_open()), message });
                }
                TokenTree::Group(inner) => {
                    if let Some(name) = defining.take() {
                        self.outline.macros.define(&name.to_string(), inner.stream());
                        self.local_macros.insert(name.to_string());
                    }
                    self.survey(inner.stream(), depth + 1)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn span(&self, tokens: &[TokenTree]) -> Span {
        let ends = tokens.first().zip(tokens.last());
        ends.map_or(Span::default(), |(first, last)| {
            self.source.span(first.span()).to(self.source.span(last.span()))
        })
    }

    pub fn items(&mut self, tokens: TokenStream, scope: &Scope) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let (mut rest, mut scope) = (&tokens[..], scope.clone());
        let mut attrs = Attributes::default();
        while !rest.is_empty() {
            match rest {
                [hash, bang, TokenTree::Group(list), after @ ..]
                    if is_punct(hash, '#') && is_punct(bang, '!') =>
                {
                    let mut inner = Attributes::default();
                    inner.add(list.stream().into_iter().collect());
                    scope.marks = inner.marks(scope.marks);
                    rest = after;
                }
                [hash, TokenTree::Group(list), after @ ..] if is_punct(hash, '#') => {
                    attrs.add(list.stream().into_iter().collect());
                    rest = after;
                }
                [name, _, TokenTree::Group(repeated), after @ ..]
                    if is_word(name, crate::build::REPETITION) =>
                {
                    self.items(repeated.stream(), &scope);
                    rest = after;
                }
                _ => {
                    let (qualifiers, tokens) = rest.split_at(count_qualifiers(rest));
                    let (tokens, after) = tokens.split_at(item_length(tokens));
                    self.item(
                        Item { attrs: std::mem::take(&mut attrs), qualifiers, tokens },
                        &scope,
                    );
                    rest = after;
                }
            }
        }
    }

    fn item(&mut self, item: Item, scope: &Scope) {
        let marks = item.attrs.marks(scope.marks);
        let [keyword, header @ .., last] = item.tokens else {
            // A template that stands for an expression has its items in a block.
            let block = item.tokens.first().and_then(|only| group(only, Delimiter::Brace));
            return match block {
                Some(block) => self.items(block.stream(), scope),
                None => self.loose_code(item.tokens, scope),
            };
        };
        let body = group(last, Delimiter::Brace);
        match (&*keyword.to_string(), header, body) {
            ("fn", ..) => self.function(&item, Signature::of(item.qualifiers, item.tokens), scope),
            ("const" | "static", _, None) => self.constant(&item, scope),
            ("impl", _, Some(body)) => {
                let (name, long_name) = names::of_impl(self, header);
                if long_name.ends_with(" Copy>") {
                    self.outline.declarations.copied.push(name.as_str().into());
                }
                let owner = Some((name.as_str().into(), long_name.contains(" as ")));
                self.items(
                    body.stream(),
                    &Scope { owner, ..scope.within(&name, &long_name, marks) },
                );
            }
            ("trait", [TokenTree::Ident(name), ..], Some(body)) => {
                let name = names::of_ident(name);
                let owner = Some((name.as_str().into(), true));
                self.items(body.stream(), &Scope { owner, ..scope.within(&name, &name, marks) });
            }
            ("mod", [TokenTree::Ident(name)], _) => {
                let name = names::of_ident(name);
                let mut inner = scope.within(&name, &name, marks);
                inner.modules.push(ModuleName { name, locations: item.attrs.module_locations() });
                match body {
                    Some(body) => self.items(body.stream(), &inner),
                    None => self.outline.modules.push(Module {
                        path: inner.modules,
                        included: None,
                        marks,
                    }),
                }
            }
            ("type", ..) if scope.owner.is_some() => {}
            ("struct" | "enum" | "type", ..) => self.declare_type(&item),
            ("union" | "use" | "extern", ..) => {}
            _ => {
                let marks = Marks { conditional: true, ..marks };
                self.macro_item(&item, &Scope { marks, ..scope.clone() });
            }
        }
    }

    fn macro_item(&mut self, item: &Item, scope: &Scope) {
        let tokens = match item.tokens {
            [call @ .., semicolon] if is_punct(semicolon, ';') => call,
            call => call,
        };
        let is_in_path = |it: &TokenTree| matches!(it, TokenTree::Ident(_)) || is_punct(it, ':');
        match tokens {
            [keyword, _, name, TokenTree::Group(rules)] if is_word(keyword, "macro_rules") => {
                self.macro_definition(name, rules, scope);
            }
            [path @ .., bang, TokenTree::Group(arguments)]
                if is_punct(bang, '!') && path.iter().all(is_in_path) =>
            {
                self.macro_call(path, arguments, scope);
            }
            _ => self.loose_code(tokens, scope),
        }
    }

    /// Statements or an expression, which belong to whichever function calls the macro.
    fn loose_code(&mut self, tokens: &[TokenTree], scope: &Scope) {
        if crate::build::tokens_hold_code(tokens.iter().cloned().collect()) {
            self.list(scope, self.span(tokens), LOOSE_CODE);
        }
    }

    pub fn list(&mut self, scope: &Scope, span: Span, reason: &str) {
        let (name, marks, reason) = (scope.name.clone(), scope.marks, reason.to_owned());
        self.outline.unmeasured.push(Unmeasured { name, span, marks, reason });
    }
}

pub(super) fn count_qualifiers(tokens: &[TokenTree]) -> usize {
    let mut count = 0;
    while let [token, next, ..] = &tokens[count..] {
        let begins_item = |token: &TokenTree| {
            let words = [
                "fn", "impl", "trait", "mod", "const", "static", "unsafe", "async", "extern",
                "auto",
            ];
            words.iter().any(|word| is_word(token, word))
        };
        count += match &*token.to_string() {
            "pub" if group(next, Delimiter::Parenthesis).is_some() => 2,
            "extern" if matches!(next, TokenTree::Literal(_)) => 2,
            "pub" => 1,
            "default" | "const" | "async" | "unsafe" | "safe" | "auto" | "extern"
                if begins_item(next) =>
            {
                1
            }
            _ if matches!(token, TokenTree::Ident(name) if is_metavariable(name))
                && begins_item(next) =>
            {
                1
            }
            _ => break,
        };
    }
    count
}

/// An item ends at a semicolon, or at braces that are not part of a type or a value.
fn item_length(tokens: &[TokenTree]) -> usize {
    let ends_in_semicolon = ["const", "static", "use", "type", "let"]
        .iter()
        .any(|word| tokens.first().is_some_and(|first| is_word(first, word)));
    let mut angles = Angles::default();
    let end = tokens.iter().position(|token| {
        let is_block =
            group(token, Delimiter::Brace).is_some() || templates::is_block_metavariable(token);
        let braces = angles.depth_after(token) == 0 && is_block;
        is_punct(token, ';') || (braces && !ends_in_semicolon)
    });
    end.map_or(tokens.len(), |index| index + 1)
}

/// Follows `<` and `>` through a signature.
#[derive(Default)]
pub(super) struct Angles {
    depth: usize,
    after_minus: bool,
}

impl Angles {
    pub fn depth_after(&mut self, token: &TokenTree) -> usize {
        let in_arrow = std::mem::take(&mut self.after_minus);
        if let TokenTree::Punct(punct) = token {
            match punct.as_char() {
                '<' => self.depth += 1,
                '>' if !in_arrow => self.depth = self.depth.saturating_sub(1),
                '-' => self.after_minus = punct.spacing() == Spacing::Joint,
                _ => {}
            }
        }
        self.depth
    }
}
