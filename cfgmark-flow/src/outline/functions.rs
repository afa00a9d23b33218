//! Parses the bodies that the scanner finds, and has them built.

use super::attrs::{group, is_punct, is_word};
use super::items::{Item, Scanner, Scope};
use super::*;
use crate::build::{
    Block, Code, Context, Identity, REPETITION, Returns, Sighting, tokens_hold_code,
};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Stmt};

pub(super) const BORROWED_BODY: &str = "its body is an argument of the macro";

type Parsed = (Vec<Attribute>, Vec<Stmt>);

/// What the rewrite needs to know of a function's head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Signature {
    is_const: bool,
    returns: Returns,
}

impl Signature {
    pub fn of(qualifiers: &[TokenTree], from_keyword: &[TokenTree]) -> Signature {
        let [is_const, is_async] =
            ["const", "async"].map(|word| qualifiers.iter().any(|token| is_word(token, word)));
        Signature { is_const, returns: returns(from_keyword, is_async) }
    }
}

/// Whose code is being built.
struct Owner {
    scope: Scope,
    identity: Identity,
    body: Span,
}

impl Scanner<'_> {
    pub(super) fn function(&mut self, item: &Item, signature: Signature, scope: &Scope) {
        let Some(TokenTree::Ident(name)) = item.tokens.get(1) else { return };
        self.outline.has_panic_handler |= item.attrs.has("panic_handler");
        let mut owner = self.owner(item, name, scope);
        let too_long = self.too_deep(item.tokens);
        let declared = too_long.is_none().then(|| self.declare_function(item, scope)).flatten();
        let Some(body) = item.tokens.last().and_then(|last| group(last, Delimiter::Brace)) else {
            if item.tokens.last().is_some_and(templates::is_block_metavariable) {
                self.list(&owner.scope, owner.body, BORROWED_BODY);
            }
            return;
        };
        if matches!(item.tokens, [.., name, _, _] if is_word(name, REPETITION)) {
            return;
        }
        let parsed = if too_long.is_none() { parse(body.stream()) } else { Ok(Parsed::default()) };
        let braces = body.delim_span();
        let (attrs, stmts) =
            parsed.as_ref().map_or((&[][..], &[][..]), |(attrs, stmts)| (attrs, stmts));
        let block = Block { braces: &braces, attrs, stmts };
        owner.body = block.inside(self.source);
        if item.attrs.make_a_test() || item.attrs.has("intend") {
            self.test(item, body, &owner);
        }

        let mut context = self.context();
        owner.identity.is_const = signature.is_const;
        let refusal = match &parsed {
            Err(error) => {
                // An error at the end of the body has no place of its own.
                let at = Some(self.source.span(error.span())).filter(|at| owner.body.contains(*at));
                let line = self.source.line(at.map_or(owner.body.end, |at| at.start));
                let what = if scope.marks.template {
                    "its template is not plain Rust"
                } else {
                    "cfgmark cannot parse it"
                };
                Some(format!("{what} at line {line}: {error}"))
            }
            Ok(_) if item.attrs.has("naked") => {
                Some("a naked function has no room for probes".to_owned())
            }
            Ok(_) => too_long,
        };
        let Some(reason) = refusal else {
            if let Some((syntax, declared)) = &declared {
                let text = &self.source.text()[owner.identity.span.range()];
                context.sight_function(syntax, declared, text);
            }
            context.build(owner.identity.clone(), Code::Block(block), signature.returns);
            if let Some((syntax, declared)) = declared {
                context.lower_function(&syntax, declared, block);
            }
            return self.finish(context.into(), &owner);
        };
        context.bodies.push(crate::build::Body {
            identity: owner.identity.clone(),
            flow: Err(reason),
            walked: Default::default(),
        });
        context.build_inner(owner.identity.clone(), stmts);
        self.finish(context.into(), &owner);
    }

    /// The value of a `const` or `static` runs at compile time, but the closures in it do not.
    pub(super) fn constant(&mut self, item: &Item, scope: &Scope) {
        let name = item.tokens[1..].iter().find_map(|token| match token {
            TokenTree::Ident(name) if name != "mut" => Some(name),
            _ => None,
        });
        let mut angles = items::Angles::default();
        let equals = item
            .tokens
            .iter()
            .position(|token| angles.depth_after(token) == 0 && is_punct(token, '='));
        let (Some(name), Some(equals)) = (name, equals) else { return };
        let value = &item.tokens[equals + 1..];
        let text = &self.source.text()[self.span(value).range()];
        if !["|", "async", "fn "].iter().any(|sign| text.contains(sign)) {
            return;
        }
        let owner = Owner { body: self.span(value), ..self.owner(item, name, scope) };
        if let Some(reason) = self.too_deep(value) {
            return self.list(&owner.scope, owner.body, &reason);
        }
        let Ok((_, stmts)) = parse(value.iter().cloned().collect()) else {
            if let Some(block) = group(&value[0], Delimiter::Brace) {
                self.items(block.stream(), &owner.scope);
            } else if tokens_hold_code(value.iter().cloned().collect()) {
                self.list(&owner.scope, owner.body, "its value is not plain Rust");
            }
            return;
        };
        let mut context = self.context();
        context.build_inner(owner.identity.clone(), &stmts);
        if self.depth == Depth::Data {
            context.lower_constant(&stmts);
        }
        self.finish(context.into(), &owner);
    }

    fn context(&self) -> Context<'_> {
        let mut context = Context::new(self.source, &self.local_macros, self.depth);
        context.probing = self.probing;
        if self.probing == Probing::Deep {
            context.sighting = Sighting::new(self.source, &self.outline.declarations.shapes);
        }
        context
    }

    fn owner(&mut self, item: &Item, name: &Ident, outer: &Scope) -> Owner {
        let own_name = names::of_ident(name);
        let scope = outer.within(&own_name, &own_name, item.attrs.marks(outer.marks));
        // Twins are counted apart in each macro, since not every reader looks into the same ones.
        let spelling = crate::spelling(&scope.long_name) + &scope.calls;
        let twins = self.seen_names.entry(spelling.clone()).or_default();
        *twins += 1;
        let name_id = self.file.and(spelling).and(*twins);
        let id = name_id.and_tokens(item.qualifiers.iter().chain(item.tokens).cloned());
        let span = self.span(item.tokens);
        let span =
            if item.qualifiers.is_empty() { span } else { self.span(item.qualifiers).to(span) };
        let head = self.source.span(name.span());
        let identity = Identity {
            suffix: String::new(),
            kind: FunctionKind::Function,
            is_const: false,
            id,
            name_id,
            head,
            span,
        };
        Owner { scope, identity, body: span }
    }

    fn test(&mut self, item: &Item, body: &Group, owner: &Owner) {
        let locate = |span| self.source.span(span);
        let intents = item.attrs.named("intend").filter_map(|attribute| {
            let list = attribute.list()?;
            let intent = Intent::parse(list.stream(), list.span(), &locate).map_err(|error| {
                Problem { span: locate(error.span()), message: error.to_string() }
            });
            Some(TestIntent { intent, predicate: attribute.predicate_in_tests() })
        });
        let id = self.file.and(&owner.scope.name).and_tokens(body.stream());
        let cfgs = item.attrs.named("cfg").flat_map(|cfg| cfg.rest.iter().cloned());
        self.outline.tests.push(Test {
            name: owner.scope.name.clone(),
            head: owner.identity.head,
            body: owner.body,
            id,
            twin_id: id.and(owner.identity.name_id.bits()).and_tokens(cfgs),
            template: owner.scope.marks.template,
            intents: intents.collect(),
        });
    }

    fn finish(&mut self, built: Built, owner: &Owner) {
        let Scope { name, long_name, marks, .. } = &owner.scope;
        let first = self.outline.functions.len();
        for body in built.bodies {
            let Identity { suffix, kind, is_const, id, name_id, head, span } = body.identity;
            let (name, long_name) = (format!("{name}{suffix}"), format!("{long_name}{suffix}"));
            let (marks, flow, blind_spots) = (*marks, body.flow, Vec::new());
            let function = Function {
                name,
                long_name,
                kind,
                is_const,
                id,
                name_id,
                head,
                span,
                marks,
                flow,
                blind_spots,
            };
            self.outline.functions.push(function);
        }
        let functions = &mut self.outline.functions[first..];
        for (span, reason) in built.unmeasured {
            match functions.iter_mut().rfind(|function| function.span.contains(span)) {
                Some(innermost) => innermost.blind_spots.push((span, reason)),
                None => {
                    let (name, marks) = (name.clone(), *marks);
                    self.outline.unmeasured.push(Unmeasured { name, span, marks, reason });
                }
            }
        }
        if !functions.is_empty() {
            let (anchor, functions) = (owner.identity.head, first..first + functions.len());
            self.outline.units.push(Unit {
                anchor,
                body: owner.body,
                marks: *marks,
                functions,
                inserts: built.inserts,
                const_inserts: built.const_inserts,
                diverting: built.diverting,
                deep: built.deep,
                sights: built.sights,
                comparisons: built.comparisons,
            });
        }
        // An item in a body may lie in a block that `#[cfg]` removes.
        let mut scope = owner.scope.clone();
        let text = &self.source.text()[owner.body.range()];
        scope.marks.conditional |= !built.items.is_empty() && text.contains("#[cfg(");
        built.items.into_iter().for_each(|item| self.items(item, &scope));
    }
}

/// A finished [`Context`], which no longer borrows the scanner.
struct Built {
    bodies: Vec<crate::build::Body>,
    inserts: Vec<Insert>,
    const_inserts: Vec<Insert>,
    diverting: crate::rewrite::Diverting,
    deep: Vec<Insert>,
    sights: Vec<Insert>,
    comparisons: Vec<Insert>,
    unmeasured: Vec<(Span, String)>,
    items: Vec<TokenStream>,
}

impl From<Context<'_>> for Built {
    fn from(
        Context {
            bodies,
            inserts,
            const_inserts,
            diverting,
            deep,
            sighting,
            comparisons,
            unmeasured,
            items,
            ..
        }: Context,
    ) -> Built {
        let sights = sighting.inserts;
        Built {
            bodies,
            inserts,
            const_inserts,
            diverting,
            deep,
            sights,
            comparisons,
            unmeasured,
            items,
        }
    }
}

fn returns(signature: &[TokenTree], is_async: bool) -> Returns {
    let after_arrow = signature.iter().skip_while(|token| !is_punct(token, '-')).skip(2);
    let output = after_arrow
        .take_while(|token| !is_word(token, "where") && group(token, Delimiter::Brace).is_none());
    let output = output.cloned().collect::<TokenStream>().to_string();
    let opaque_closure = output.contains("impl ") && output.contains("Fn");
    match (opaque_closure, is_async) {
        (true, false) => Returns::Closure,
        _ if opaque_closure || output == "!" => Returns::Delicately,
        _ => Returns::Plainly,
    }
}

fn parse(tokens: TokenStream) -> syn::Result<Parsed> {
    let body =
        |input: ParseStream| Ok((Attribute::parse_inner(input)?, syn::Block::parse_within(input)?));
    body.parse2(tokens.clone()).or_else(|error| body.parse2(as_modern(tokens)).map_err(|_| error))
}

/// Respells what only the 2015 edition allows, keeping each token's place.
pub(super) fn as_modern(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut modern = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &tokens[before]);
        let names_a_type = matches!(tokens.get(index + 1), Some(TokenTree::Ident(_)));
        modern.extend(match token {
            TokenTree::Group(old) => {
                let mut new = Group::new(old.delimiter(), as_modern(old.stream()));
                new.set_span(old.span());
                vec![TokenTree::from(new)]
            }
            TokenTree::Ident(word)
                if word == "async"
                    || word == "await"
                    || word == "try"
                    || (word == "dyn" && !names_a_type) =>
            {
                vec![Ident::new_raw(&word.to_string(), word.span()).into()]
            }
            // `&Fn(u8)` and `Box<Fn()>` are trait objects with no `dyn`.
            TokenTree::Ident(word)
                if ["Fn", "FnMut", "FnOnce"].iter().any(|name| word == name)
                    && before.is_some_and(|before| {
                        is_punct(before, '&') || is_punct(before, '<') || is_word(before, "mut")
                    }) =>
            {
                vec![Ident::new("dyn", word.span()).into(), token.clone()]
            }
            _ => vec![token.clone()],
        });
    }
    modern
}
