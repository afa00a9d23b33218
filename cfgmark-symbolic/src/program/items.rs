//! Enters the items of each file into their scopes.

use super::*;
use proc_macro2::TokenStream;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// The attributes that are known to leave an item as it is written.
const INERT: [&str; 26] = [
    "allow",
    "cfg",
    "cfgmark_runtime",
    "clippy",
    "cold",
    "coverage",
    "deny",
    "deprecated",
    "derive",
    "doc",
    "expect",
    "forbid",
    "inline",
    "mutants",
    "must_use",
    "no_mangle",
    "no_panic",
    "non_exhaustive",
    "repr",
    "rustfmt",
    "serde",
    "target_feature",
    "trace_paths",
    "track_caller",
    "unsafe",
    "warn",
];

const DECLARING: [&str; 9] =
    ["fn", "const", "static", "struct", "enum", "type", "mod", "trait", "as"];

struct Reader<'p> {
    program: &'p mut Program,
    source: &'static Source,
    scope: ScopeId,
    public: &'static Visibility,
    has_raw_names: bool,
}

impl Program {
    pub(super) fn add_crate(&mut self, source: CrateSource) {
        let CrateSource { is_2015, dependencies, files } = source;
        let krate = CrateId::new(self.crates.len());
        let root = self.add_scope(krate, None, Some("crate".to_owned()));
        self.crates.push(Crate { root, is_2015, dependencies, is_partial: false });
        let public = &*Box::leak(Box::new(Visibility::Public(Default::default())));
        for (module, source) in files {
            let source = &*Box::leak(Box::new(Source::new(source.text().to_owned())));
            let Some(items) = source.tokens().ok().and_then(|it| items.parse2(it).ok()) else {
                self.crates[krate.index()].is_partial = true;
                continue;
            };
            let names = module.split_terminator("::");
            let scope = names.fold(root, |outer, name| self.module_in(outer, name));
            let mut reader = Reader {
                program: self,
                source,
                scope,
                public,
                has_raw_names: source.text().contains("r#"),
            };
            items.leak().iter().for_each(|it| reader.visit_item(it));
        }
    }

    /// A macro that declares what it is given may declare any name in its call.
    pub(super) fn hide_given_names(&mut self) {
        for call in std::mem::take(&mut self.invocations) {
            let mut bodies = self
                .names_in(&call.path)
                .into_iter()
                .filter_map(|it| self.macros.get(&it))
                .flatten();
            if bodies.any(|&it| declares_what_it_is_given(it.clone())) {
                each_name(call.tokens.clone(), &mut |it| {
                    self.hidden.extend((!ty::is_standard(&it)).then_some(it))
                });
            }
        }
    }

    fn add_scope(
        &mut self,
        krate: CrateId,
        parent: Option<ScopeId>,
        name: Option<String>,
    ) -> ScopeId {
        let (close, names, globs) = Default::default();
        self.scopes.push(Scope { krate, parent, name, close, names, globs })
    }

    /// Modules that are `cfg` twins are one, so what both declare is unknown.
    fn module_in(&mut self, outer: ScopeId, name: &str) -> ScopeId {
        let is_it = |it: &Scope| it.parent == Some(outer) && it.name.as_deref() == Some(name);
        let known = self.scopes.ids().rev().find(|&it| is_it(&self.scopes[it]));
        known.unwrap_or_else(|| {
            self.add_scope(self.scopes[outer].krate, Some(outer), Some(name.into()))
        })
    }
}

/// What syn cannot read, such as some syntax of 2015, is kept as tokens and costs no other item.
fn items(input: ParseStream) -> syn::Result<Vec<Item>> {
    let mut items = Vec::new();
    input.call(Attribute::parse_inner)?;
    while !input.is_empty() {
        let attempt = input.fork();
        if let Ok(item) = attempt.parse() {
            input.advance_to(&attempt);
            items.push(item);
            continue;
        }
        let (mut tokens, mut is_last) = (TokenStream::new(), false);
        while !is_last && !input.is_empty() {
            is_last = input.peek(syn::Token![;]) || input.peek(syn::token::Brace);
            tokens.extend([input.parse::<proc_macro2::TokenTree>()?]);
        }
        items.push(Item::Verbatim(tokens));
    }
    Ok(items)
}

/// Whether a keyword that declares something comes before a metavariable.
fn declares_what_it_is_given(body: TokenStream) -> bool {
    let tokens = Vec::from_iter(body);
    tokens.windows(2).any(|it| DECLARING[..8].contains(&&*it[0].to_string()) && it[1].to_string() == "$")
        || tokens.iter().any(|it| matches!(it, proc_macro2::TokenTree::Group(it) if declares_what_it_is_given(it.stream())))
}

/// `r#x` and `x` are one variable, and the machine would take them for two.
fn has_needless_raw_name(body: &syn::Block) -> bool {
    let mut found = false;
    each_name(quote::ToTokens::to_token_stream(body), &mut |name| {
        found |= name.strip_prefix("r#").is_some_and(|it| syn::parse_str::<syn::Ident>(it).is_ok());
    });
    found
}

fn is_as_written(attributes: &[Attribute]) -> bool {
    attributes.iter().all(|it| match it.path().segments[0].ident.to_string() {
        name if name == "cfg_attr" => !applies(it, |name| !INERT.contains(&name)),
        name => INERT.contains(&&*name),
    })
}

fn derives(attributes: &[Attribute]) -> Vec<String> {
    let mut names = Vec::new();
    let lists = attributes.iter().filter_map(|it| it.meta.require_list().ok());
    for list in lists.filter(|it| it.path.is_ident("derive")) {
        each_name(list.tokens.clone(), &mut |it| names.push(it));
    }
    names
}

impl Reader<'_> {
    fn bind(&mut self, name: &syn::Ident, target: Target, of: (&'static Visibility, &[Attribute])) {
        let binding = Binding { target, visibility: of.0, is_conditional: has_cfg(of.1) };
        self.program.scopes[self.scope].names.entry(name.to_string()).or_default().push(binding);
    }

    fn context(&self, owner: Option<Owner>, generics: Option<&'static syn::Generics>) -> Context {
        Context { scope: self.scope, owner, generics }
    }

    fn import(&mut self, item: &'static syn::ItemUse, tree: &UseTree, mut path: Vec<String>) {
        let import = |path| Target::Import(path, item.leading_colon.is_some());
        let (name, rename) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.import(item, &it.tree, path);
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|it| self.import(item, it, path.clone()));
            }
            UseTree::Glob(_) => {
                let (visibility, is_conditional) = (&item.vis, has_cfg(&item.attrs));
                let glob = Binding { target: import(path), visibility, is_conditional };
                return self.program.scopes[self.scope].globs.push(glob);
            }
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(&it.rename)),
        };
        if name != "self" || path.is_empty() {
            path.push(name.to_string());
        }
        let name = rename.map_or_else(|| path[path.len() - 1].clone(), ToString::to_string);
        let (visibility, is_conditional) = (&item.vis, has_cfg(&item.attrs));
        let binding = Binding { target: import(path), visibility, is_conditional };
        self.program.scopes[self.scope].names.entry(name).or_default().push(binding);
    }

    fn function(
        &mut self,
        owner: Option<Owner>,
        attributes: [&[Attribute]; 2],
        visibility: &'static Visibility,
        signature: &'static syn::Signature,
        body: &'static syn::Block,
    ) -> Def {
        let id = self.program.functions.push(Function {
            context: self.context(owner, Some(&signature.generics)),
            source: self.source,
            signature,
            body,
            visibility,
            is_as_written: attributes.into_iter().all(is_as_written)
                && !(self.has_raw_names && has_needless_raw_name(body)),
            is_conditional: attributes.into_iter().any(has_cfg),
        });
        self.visit_block(body);
        Def::Function(id)
    }

    fn constant(
        &mut self,
        owner: Option<Owner>,
        (name, visibility): (&'static syn::Ident, &'static Visibility),
        ty: &'static syn::Type,
        value: &'static syn::Expr,
    ) -> Def {
        self.visit_expr(value);
        let (context, source) = (self.context(owner, None), self.source);
        Def::Constant(self.program.constants.push(Constant {
            context,
            source,
            name,
            visibility,
            ty,
            value,
        }))
    }

    fn adt(
        &mut self,
        (name, generics): (&'static syn::Ident, &'static syn::Generics),
        of: (&'static Visibility, &'static [Attribute]),
        variants: Vec<Variant>,
        is_enum: bool,
    ) -> Def {
        let is_fixed = |it: &Variant| {
            !(is_enum && has_cfg(it.attributes) || it.fields.iter().any(|it| has_cfg(&it.attrs)))
        };
        let is_plain = variants.iter().all(is_fixed);
        let (context, derives) = (self.context(None, Some(generics)), derives(of.1));
        let is_plain =
            is_plain && !derives.iter().any(|it| it.contains("Deref") || it.contains("Drop"));
        let adt = Adt { context, name, is_enum, variants, derives, is_plain };
        let def = Def::Adt(self.program.adts.push(adt));
        self.bind(name, Target::Item(def.clone(), Space::Types), of);
        def
    }

    fn member(&mut self, owner: Owner, name: &syn::Ident, def: Def) {
        self.program.members.entry(name.to_string()).or_default().push((owner, def));
    }

    fn implementation(&mut self, syntax: &'static syn::ItemImpl) {
        let (scope, self_ty, of_trait) = (self.scope, Ty::Any, None);
        let owner = Owner::Impl(self.program.impls.push(Impl { scope, syntax, self_ty, of_trait }));
        let visible = |own| if syntax.trait_.is_some() { self.public } else { own };
        let visibilities = Vec::from_iter(syntax.items.iter().map(|item| match item {
            syn::ImplItem::Fn(it) => visible(&it.vis),
            syn::ImplItem::Const(it) => visible(&it.vis),
            _ => self.public,
        }));
        for (item, visibility) in syntax.items.iter().zip(visibilities) {
            let (name, def) = match item {
                syn::ImplItem::Fn(it) => {
                    let attributes = [&syntax.attrs[..], &it.attrs];
                    (
                        &it.sig.ident,
                        self.function(Some(owner), attributes, visibility, &it.sig, &it.block),
                    )
                }
                syn::ImplItem::Const(it) => (
                    &it.ident,
                    self.constant(Some(owner), (&it.ident, visibility), &it.ty, &it.expr),
                ),
                syn::ImplItem::Macro(it) => {
                    self.program.invocations.push(&it.mac);
                    self.hide(&it.mac.tokens);
                    continue;
                }
                _ => continue,
            };
            self.member(owner, name, def);
        }
    }

    fn declaration(&mut self, syntax: &'static syn::ItemTrait) -> Def {
        let id = self.program.traits.push((self.scope, syntax));
        for item in &syntax.items {
            let (owner, public) = (Owner::Trait(id), self.public);
            match item {
                syn::TraitItem::Fn(it) => {
                    let attributes = [&syntax.attrs[..], &it.attrs];
                    let def = it.default.as_ref().map_or(Def::Unknown, |body| {
                        self.function(Some(owner), attributes, public, &it.sig, body)
                    });
                    self.member(owner, &it.sig.ident, def);
                }
                syn::TraitItem::Const(it) => self.member(owner, &it.ident, Def::Unknown),
                _ => {}
            }
        }
        Def::Trait(id)
    }

    /// Notes the names that a macro's tokens seem to declare.
    fn hide(&mut self, tokens: &proc_macro2::TokenStream) {
        let mut last = String::new();
        each_name(tokens.clone(), &mut |name| {
            if DECLARING.contains(&&*last) && (last == "type" || ty::primitive(&name).is_none()) {
                self.program.hidden.insert(name.clone());
            }
            last = name;
        });
    }

    fn within(&mut self, scope: ScopeId, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        read(self);
        self.scope = outer;
    }
}

impl Visit<'static> for Reader<'_> {
    fn visit_block(&mut self, block: &'static syn::Block) {
        if !block.stmts.iter().any(|it| matches!(it, syn::Stmt::Item(_))) {
            return visit::visit_block(self, block);
        }
        let krate = self.program.scopes[self.scope].krate;
        let scope = self.program.add_scope(krate, Some(self.scope), None);
        self.program.blocks.insert(address(block), scope);
        self.within(scope, |this| visit::visit_block(this, block));
    }

    fn visit_item(&mut self, item: &'static Item) {
        use Space::{Types, Values};
        if !matches!(item, Item::Mod(_)) {
            self.program.items.push((self.scope, item));
        }
        let (name, def, space, visibility, attributes) = match item {
            Item::Use(it) => return self.import(it, &it.tree, Vec::new()),
            Item::Impl(it) => return self.implementation(it),
            Item::ExternCrate(it) => {
                let name = it.rename.as_ref().map_or(&it.ident, |it| &it.1);
                let path = vec![String::new(), it.ident.to_string()];
                return self.bind(name, Target::Import(path, true), (&it.vis, &[]));
            }
            Item::Macro(it) => {
                if let Some(name) = &it.ident {
                    self.program.macros.entry(name.to_string()).or_default().push(&it.mac.tokens);
                }
                self.program.invocations.push(&it.mac);
                return self.hide(&it.mac.tokens);
            }
            Item::ForeignMod(it) => return self.hide(&quote::ToTokens::to_token_stream(it)),
            Item::Verbatim(tokens) => return self.hide(tokens),
            Item::Mod(it) => {
                let name = syn::ext::IdentExt::unraw(&it.ident).to_string();
                let scope = self.program.module_in(self.scope, &name);
                if let Some((braces, items)) = &it.content {
                    let close = self.source.span(braces.span.close()).start;
                    self.program.scopes[scope].close = Some(close);
                    self.within(scope, |this| items.iter().for_each(|it| this.visit_item(it)));
                }
                (&it.ident, Def::Module(scope), Types, &it.vis, &it.attrs)
            }
            Item::Fn(it) => {
                let def = self.function(None, [&it.attrs, &[]], &it.vis, &it.sig, &it.block);
                (&it.sig.ident, def, Values, &it.vis, &it.attrs)
            }
            Item::Const(it) => {
                let def = self.constant(None, (&it.ident, &it.vis), &it.ty, &it.expr);
                (&it.ident, def, Values, &it.vis, &it.attrs)
            }
            Item::Static(it) => {
                let def = match it.mutability {
                    syn::StaticMutability::None if is_as_written(&it.attrs) => {
                        self.constant(None, (&it.ident, &it.vis), &it.ty, &it.expr)
                    }
                    _ => Def::Unknown,
                };
                (&it.ident, def, Values, &it.vis, &it.attrs)
            }
            Item::Struct(it) => {
                let (name, attributes) = (&it.ident, &it.attrs[..]);
                let only = Variant { name, attributes, fields: &it.fields, discriminant: None };
                let def = self.adt((name, &it.generics), (&it.vis, attributes), vec![only], false);
                if matches!(it.fields, syn::Fields::Named(_)) {
                    return;
                }
                (name, def, Values, &it.vis, &it.attrs)
            }
            Item::Enum(it) => {
                let variants = it.variants.iter().map(|it| Variant {
                    name: &it.ident,
                    attributes: &it.attrs,
                    fields: &it.fields,
                    discriminant: it.discriminant.as_ref().map(|it| &it.1),
                });
                self.adt((&it.ident, &it.generics), (&it.vis, &it.attrs), variants.collect(), true);
                return;
            }
            Item::Trait(it) => (&it.ident, self.declaration(it), Types, &it.vis, &it.attrs),
            Item::Type(it) => {
                let def = Def::Alias(self.program.aliases.push((self.scope, it)));
                (&it.ident, def, Types, &it.vis, &it.attrs)
            }
            Item::Union(it) => (&it.ident, Def::Unknown, Types, &it.vis, &it.attrs),
            _ => return,
        };
        self.bind(name, Target::Item(def, space), (visibility, attributes));
    }
}
