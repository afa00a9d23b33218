//! Which function or constant of a type a name means.

use super::*;

/// Methods that a type can have without naming them in any `impl`.
const OF_STANDARD_TRAITS: [&str; 21] = [
    "as_mut",
    "as_ref",
    "borrow",
    "borrow_mut",
    "clamp",
    "clone",
    "cmp",
    "eq",
    "ge",
    "gt",
    "hash",
    "into",
    "into_iter",
    "le",
    "lt",
    "max",
    "min",
    "ne",
    "partial_cmp",
    "to_owned",
    "to_string",
];
/// The same for an iterator, apart from those that the library has.
const OF_ITERATORS: [&str; 16] = [
    "cycle",
    "find_map",
    "flat_map",
    "flatten",
    "fuse",
    "inspect",
    "is_sorted",
    "max_by",
    "min_by",
    "partition",
    "product",
    "reduce",
    "scan",
    "size_hint",
    "skip_while",
    "unzip",
];

/// A type without its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Adt(AdtId),
    Bool,
    Char,
    Int,
    Str,
    String,
    Slice,
    Vec,
    Boxed,
    /// Tuples, floats, and what is not modelled.
    Other,
    /// An impl for it may apply to any type.
    Any,
}

impl Head {
    pub fn of(ty: &Ty) -> Head {
        match ty {
            Ty::Adt(id, _) => Head::Adt(*id),
            Ty::Bool => Head::Bool,
            Ty::Char => Head::Char,
            Ty::Int(_) => Head::Int,
            Ty::Str => Head::Str,
            Ty::String => Head::String,
            Ty::Slice(_) | Ty::Array(..) => Head::Slice,
            Ty::Vec(_) => Head::Vec,
            Ty::Boxed(_) => Head::Boxed,
            Ty::Ref { to, .. } => Head::of(to),
            Ty::Tuple(_) | Ty::Float(_) | Ty::Dyn | Ty::Foreign(..) => Head::Other,
            Ty::Any | Ty::Parameter(_) | Ty::Impl(_) => Head::Any,
        }
    }

    /// What it dereferences to.
    pub fn inner(self) -> Option<Head> {
        match self {
            Head::Vec => Some(Head::Slice),
            Head::String => Some(Head::Str),
            _ => None,
        }
    }
}

impl Program {
    pub(crate) fn may_be_hidden(&self, name: &str) -> bool {
        self.hidden.contains(name)
    }

    pub(super) fn link_impls(&mut self) {
        for id in self.impls.ids() {
            let Impl { scope, syntax, .. } = self.impls[id];
            let context = Context { scope, owner: Some(Owner::Impl(id)), generics: None };
            let self_ty = self.ty(context, &syntax.self_ty);
            let of_trait = syntax.trait_.as_ref().map(|(path, _)| {
                let name = path.segments[path.segments.len() - 1].ident.to_string();
                (name, self.resolve(context, path, Space::Types))
            });
            let runs_unasked = syntax.items.iter().any(|it| {
                matches!(it, syn::ImplItem::Fn(it) if ["drop", "deref", "clone"].iter().any(|name| it.sig.ident == name))
            });
            if let (Ty::Adt(adt, _), Some(_), true) = (&self_ty, &of_trait, runs_unasked) {
                self.adts[*adt].is_plain = false;
            }
            (self.impls[id].self_ty, self.impls[id].of_trait) = (self_ty, of_trait);
        }
        // A macro's impl of one of these could be for any type that it is given.
        if ["drop", "deref", "clone"].iter().any(|it| self.hidden.contains(*it)) {
            let mut named = FxHashSet::default();
            for (_, item) in &self.items {
                if let syn::Item::Macro(_) | syn::Item::Verbatim(_) = item {
                    named.extend(self.names_in(item));
                }
            }
            for id in self.adts.ids() {
                let adt = &self.adts[id];
                let is_named =
                    named.contains(&adt.name.to_string()) && !self.is_library(adt.context.scope);
                self.adts[id].is_plain &= !is_named;
            }
        }
        // What was looked up before the impls were known may have missed them.
        self.methods.take();
        self.resolved.take();
        self.types.take();
    }

    /// What `TYPE::name` means.
    pub(super) fn associated(&self, ty: &Ty, name: &str, space: Space) -> Def {
        let variant = if let Ty::Adt(id, _) = ty { self.variant(*id, name) } else { None };
        match (variant, Head::of(ty)) {
            (Some(variant), _) => variant,
            (None, head) if space == Space::Types || head == Head::Any => Def::Unknown,
            _ if matches!(ty, Ty::Foreign(..)) => Def::Unknown,
            // The workspace can convert only its own types to a standard one, and the machine leaves those alone.
            (None, Head::Int | Head::Char | Head::String)
                if name == "from" || name == "try_from" =>
            {
                Def::Native(ty.clone(), name.to_owned())
            }
            (None, head) => match self.member(head, name) {
                Def::Native(..) => Def::Native(ty.clone(), name.to_owned()),
                def => def,
            },
        }
    }

    /// [`Def::Native`] if no code in sight defines it.
    pub(crate) fn member(&self, head: Head, name: &str) -> Def {
        let key = (head, name.to_owned());
        if let Some(known) = self.methods.borrow().get(&key) {
            return known.clone();
        }
        let def = self.find_member(head, name);
        self.methods.borrow_mut().insert(key, def.clone());
        def
    }

    fn find_member(&self, head: Head, name: &str) -> Def {
        let applies = |it: &Impl| {
            let own = Head::of(&it.self_ty);
            own == head || Some(own) == head.inner() || own == Head::Any
        };
        let all = self.members.get(name).map_or(&[][..], Vec::as_slice);
        let mut found = Vec::<(&Impl, &Def)>::new();
        for (owner, def) in all {
            match *owner {
                Owner::Impl(id) => {
                    found.extend(Some((&self.impls[id], def)).filter(|it| applies(it.0)))
                }
                Owner::Trait(declaring) => {
                    let inherits = |(id, it): &(ImplId, &Impl)| {
                        it.of_trait.as_ref().is_some_and(|it| it.1 == Def::Trait(declaring))
                            && applies(it)
                            && !all.iter().any(|it| it.0 == Owner::Impl(*id))
                    };
                    found.extend(self.impls.iter().filter(inherits).map(|it| (it.1, def)));
                    // A macro may implement it for a type that has such a method already.
                    if self.hidden.contains(name) && !self.is_library(self.traits[declaring].0) {
                        return Def::Unknown;
                    }
                }
            }
        }
        let is_own = matches!(head, Head::Adt(id) if !self.is_library(self.adts[id].context.scope));
        if !is_own {
            // Which of the workspace's traits and the standard methods wins is not known here.
            found.sort_by_key(|it| Head::of(&it.0.self_ty) != head);
            return match found.first() {
                _ if found.iter().any(|it| !self.is_library(it.0.scope)) => Def::Unknown,
                Some((_, def)) => (*def).clone(),
                None => Def::Native(Ty::Any, name.to_owned()),
            };
        }
        let is_hidden = self.hidden.contains(name);
        match found[..] {
            // A type that a macro may give a `clone` is not modelled at all.
            [] if !is_hidden || name == "clone" => Def::Native(Ty::Any, name.to_owned()),
            [(of, def)] if matches!(of.self_ty, Ty::Adt(..)) => {
                let is_model = matches!(def, Def::Function(it) if self.is_library(self.functions[*it].context.scope));
                // The standard adaptors may call any method that an iterator overrides.
                let overrides = of.syntax.items.iter().any(|it| {
                    matches!(it, syn::ImplItem::Fn(it) if it.sig.ident != "next" && it.sig.ident != "size_hint")
                });
                // Without it, a derived or a default method may apply.
                let is_conditional =
                    matches!(def, Def::Function(it) if self.functions[*it].is_conditional);
                // A method of a standard trait can come before an inherent one.
                let is_standard = OF_STANDARD_TRAITS.contains(&name)
                    || (OF_ITERATORS.contains(&name)
                        && matches!(head, Head::Adt(id) if self.impls_of(id, "Iterator").next().is_some()));
                let is_doubtful =
                    if of.of_trait.is_some() { is_hidden || is_conditional } else { is_standard };
                if is_doubtful || (is_model && overrides) { Def::Unknown } else { def.clone() }
            }
            _ => Def::Unknown,
        }
    }

    /// Whether `unsafe` code may count on a type's private fields, so that a wrong value in one could
    /// be undefined behaviour.
    pub(crate) fn keeps_promise(&self, id: AdtId) -> bool {
        let all = self.unsafe_names.get_or_init(|| {
            let names = self.functions.iter().map(|(id, it)| {
                let (signature, body) = (it.signature, it.body);
                (id, self.names_in(&quote::quote!(#signature #body)))
            });
            names.filter(|it| it.1.contains("unsafe")).collect()
        });
        let adt = &self.adts[id];
        let private = adt
            .variants
            .iter()
            .flat_map(|it| it.fields)
            .filter(|it| !matches!(it.vis, syn::Visibility::Public(_)));
        let private =
            Vec::from_iter(private.map(|it| it.ident.as_ref().unwrap_or(adt.name).to_string()));
        all.iter().any(|(function, names)| {
            Head::of(&self.self_ty(self.functions[*function].context)) == Head::Adt(id)
                || private.iter().any(|it| names.contains(it))
        })
    }

    /// The impls of the trait with this last name for a struct or an enum.
    pub(crate) fn impls_of<'a>(
        &'a self,
        adt: AdtId,
        name: &'a str,
    ) -> impl Iterator<Item = &'a Impl> {
        self.impls.rows().iter().filter(move |it| {
            Head::of(&it.self_ty) == Head::Adt(adt)
                && it.of_trait.as_ref().is_some_and(|it| it.0 == name)
        })
    }

    /// Whether the only meaning that the trait's operators can have is the derived one.
    pub(crate) fn only_derives(&self, adt: AdtId, name: &str) -> bool {
        self.adts[adt].derives(name) && self.impls_of(adt, name).next().is_none()
    }
}
