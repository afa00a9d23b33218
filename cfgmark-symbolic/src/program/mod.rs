//! The items of a workspace, and what the names in its code stand for.
//!
//! There is no compiler to ask. So wherever a name could mean two things, or something out of
//! sight, the answer is [`Def::Unknown`], and the machine then assumes nothing of it.

mod footprint;
mod items;
mod members;
mod names;
mod ty;

pub(crate) use members::Head;
pub(crate) use names::Space;
pub use ty::IntTy;
pub(crate) use ty::{Context, Ty};

use cfgmark_flow::{Id, Source, Span, Table, ids};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

ids! {
    pub CrateId;
    pub FunctionId;
    /// A module, or a block with items in it.
    pub(crate) ScopeId;
    pub(crate) AdtId;
    pub(crate) ConstId;
    pub(crate) AliasId;
    pub(crate) TraitId;
    pub(crate) ImplId;
}

/// Models of the standard library. They are read as source, and never compiled.
const LIBRARY: [&str; 5] = [
    include_str!("../../library/paths.rs"),
    include_str!("../../library/options.rs"),
    include_str!("../../library/iterators.rs"),
    include_str!("../../library/slices.rs"),
    include_str!("../../library/texts.rs"),
];

pub struct CrateSource<'s> {
    pub is_2015: bool,
    /// The workspace's crates that its code can name.
    pub dependencies: Vec<(String, CrateId)>,
    /// Each with its module's path, which has `::` after each part.
    pub files: Vec<(&'s str, &'s Source)>,
}

/// It holds syntax, so it stays on the thread that read it. The syntax is never freed: every
/// value and cache points into it, and a process reads few programs.
#[derive(Default)]
pub struct Program {
    crates: Vec<Crate>,
    pub(crate) scopes: Table<ScopeId, Scope>,
    pub(crate) functions: Table<FunctionId, Function>,
    pub(crate) adts: Table<AdtId, Adt>,
    pub(crate) constants: Table<ConstId, Constant>,
    aliases: Table<AliasId, (ScopeId, &'static syn::ItemType)>,
    pub(crate) traits: Table<TraitId, (ScopeId, &'static syn::ItemTrait)>,
    pub(crate) impls: Table<ImplId, Impl>,
    /// The scopes of blocks, by their addresses.
    blocks: FxHashMap<usize, ScopeId>,
    /// The functions and constants of impls and traits.
    members: FxHashMap<String, Vec<(Owner, Def)>>,
    /// What macros may declare.
    hidden: FxHashSet<String>,
    /// The calls of macros among items.
    invocations: Vec<&'static syn::Macro>,
    /// The bodies of the workspace's `macro_rules!`.
    pub(crate) macros: FxHashMap<String, Vec<&'static proc_macro2::TokenStream>>,
    /// Every item but modules and impls' members, with the scope that it is in.
    items: Vec<(ScopeId, &'static syn::Item)>,
    resolved: RefCell<FxHashMap<(usize, Space), Def>>,
    patterns: RefCell<FxHashMap<usize, Option<Def>>>,
    types: RefCell<FxHashMap<usize, Ty>>,
    /// The names in each function that has `unsafe` in it.
    unsafe_names: std::cell::OnceCell<Vec<(FunctionId, FxHashSet<String>)>>,
    methods: RefCell<FxHashMap<(Head, String), Def>>,
}

struct Crate {
    root: ScopeId,
    is_2015: bool,
    dependencies: Vec<(String, CrateId)>,
    /// A file of it has a bracket left open, so any name may be declared there.
    is_partial: bool,
}

pub(crate) struct Scope {
    pub krate: CrateId,
    pub parent: Option<ScopeId>,
    /// A block has none.
    pub name: Option<String>,
    /// The `}` of an inline module.
    pub close: Option<usize>,
    names: FxHashMap<String, Vec<Binding>>,
    globs: Vec<Binding>,
}

#[derive(Clone)]
struct Binding {
    target: Target,
    visibility: &'static syn::Visibility,
    is_conditional: bool,
}

#[derive(Clone)]
enum Target {
    Item(Def, Space),
    /// The names of a `use`, and whether `::` comes before them.
    Import(Vec<String>, bool),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Def {
    Unknown,
    Module(ScopeId),
    Adt(AdtId),
    Variant(AdtId, usize),
    Function(FunctionId),
    Constant(ConstId),
    Alias(AliasId),
    Trait(TraitId),
    Primitive(Ty),
    /// A function or constant of a type that the machine itself knows, or may know.
    Native(Ty, String),
    /// One that only the library can name.
    Builtin(String),
}

pub(crate) struct Function {
    pub context: Context,
    pub source: &'static Source,
    pub signature: &'static syn::Signature,
    pub body: &'static syn::Block,
    pub visibility: &'static syn::Visibility,
    /// No attribute can have changed what it does.
    pub is_as_written: bool,
    pub is_conditional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Impl(ImplId),
    Trait(TraitId),
}

pub(crate) struct Impl {
    pub scope: ScopeId,
    pub syntax: &'static syn::ItemImpl,
    pub self_ty: Ty,
    /// The last name of its trait, and what that stands for.
    pub of_trait: Option<(String, Def)>,
}

pub(crate) struct Constant {
    pub context: Context,
    pub source: &'static Source,
    pub name: &'static syn::Ident,
    pub visibility: &'static syn::Visibility,
    pub ty: &'static syn::Type,
    pub value: &'static syn::Expr,
}

/// A struct, which has one variant, or an enum.
pub(crate) struct Adt {
    pub context: Context,
    pub name: &'static syn::Ident,
    pub is_enum: bool,
    pub variants: Vec<Variant>,
    pub derives: Vec<String>,
    /// Its values are only their fields: no `cfg` shapes it, and no code of its own runs when one
    /// is dropped, cloned or dereferenced.
    pub is_plain: bool,
}

pub(crate) struct Variant {
    pub name: &'static syn::Ident,
    pub attributes: &'static [syn::Attribute],
    pub fields: &'static syn::Fields,
    pub discriminant: Option<&'static syn::Expr>,
}

impl Program {
    /// A [`CrateId`] is a position in `crates`.
    pub fn read(crates: Vec<CrateSource>) -> Program {
        let mut program = Program::default();
        let models = LIBRARY.map(|text| Source::new(text.to_owned()));
        let files = models.iter().map(|it| ("", it)).collect();
        let library = CrateSource { is_2015: false, dependencies: Vec::new(), files };
        crates.into_iter().chain([library]).for_each(|it| program.add_crate(it));
        program.hide_given_names();
        program.link_impls();
        program
    }

    /// The function whose name is at `head` in a file with this text.
    pub fn function_at(&self, krate: CrateId, source: &Source, head: Span) -> Option<FunctionId> {
        self.functions.ids().find(|&id| {
            let it = &self.functions[id];
            self.scopes[it.context.scope].krate == krate
                && it.source.span(it.signature.ident.span()) == head
                && it.source.text() == source.text()
        })
    }

    /// The `}` of the inline module that a function is in, if it is in one, and how deep that is.
    pub fn module_end(&self, function: FunctionId) -> Option<(usize, usize)> {
        let module = self.module_of(self.functions[function].context.scope);
        let depth = self.outward(module).take_while(|&it| self.scopes[it].close.is_some()).count();
        self.scopes[module].close.map(|close| (close, depth))
    }

    pub(crate) fn library(&self) -> ScopeId {
        self.crates[self.crates.len() - 1].root
    }

    pub(crate) fn is_library(&self, scope: ScopeId) -> bool {
        self.scopes[scope].krate.index() == self.crates.len() - 1
    }

    /// Whether some file could not be read.
    pub(crate) fn is_partial(&self) -> bool {
        self.crates.iter().any(|it| it.is_partial)
    }

    /// The names in some code, and in the bodies of the workspace's macros that it may call.
    pub(crate) fn names_in(&self, code: &impl quote::ToTokens) -> FxHashSet<String> {
        let (mut names, mut open) = (FxHashSet::default(), vec![code.to_token_stream()]);
        while let Some(tokens) = open.pop() {
            each_name(tokens, &mut |name| {
                let bodies = self.macros.get(&name).filter(|_| !names.contains(&name));
                open.extend(bodies.into_iter().flatten().map(|&it| it.clone()));
                names.insert(name);
            });
        }
        names
    }

    pub(crate) fn scope_of(&self, block: &syn::Block) -> Option<ScopeId> {
        self.blocks.get(&address(block)).copied()
    }

    pub(crate) fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&it| self.scopes[it].parent)
    }

    pub(crate) fn module_of(&self, scope: ScopeId) -> ScopeId {
        self.outward(scope).find(|&it| self.scopes[it].name.is_some()).unwrap_or(scope)
    }
}

impl Variant {
    pub fn field(&self, member: &syn::Member) -> Option<usize> {
        match member {
            syn::Member::Unnamed(index) => Some(index.index as usize),
            syn::Member::Named(name) => {
                self.fields.iter().position(|it| it.ident.as_ref() == Some(name))
            }
        }
    }
}

impl Adt {
    pub fn derives(&self, name: &str) -> bool {
        self.derives.iter().any(|it| it == name)
    }
}

/// Tells one piece of syntax from every other of its kind.
pub(crate) fn address<T>(syntax: &T) -> usize {
    std::ptr::from_ref(syntax).addr()
}

pub(crate) fn has_cfg(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|it| it.path().is_ident("cfg") || applies(it, |name| name == "cfg"))
}

/// Whether this is a `cfg_attr` that may apply an attribute whose first name `is_wanted`.
fn applies(attribute: &syn::Attribute, is_wanted: impl Fn(&str) -> bool) -> bool {
    let is_comma = |it: &proc_macro2::TokenTree| it.to_string() == ",";
    let Some(list) = attribute.meta.require_list().ok().filter(|it| it.path.is_ident("cfg_attr"))
    else {
        return false;
    };
    let tokens = Vec::from_iter(list.tokens.clone());
    tokens.windows(2).any(|it| is_comma(&it[0]) && is_wanted(&it[1].to_string()))
}

/// Each name among `tokens`, however deep.
pub(crate) fn each_name(tokens: proc_macro2::TokenStream, visit: &mut impl FnMut(String)) {
    for token in tokens {
        match token {
            proc_macro2::TokenTree::Group(group) => each_name(group.stream(), visit),
            proc_macro2::TokenTree::Ident(name) => visit(name.to_string()),
            _ => {}
        }
    }
}
