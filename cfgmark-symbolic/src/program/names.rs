//! What a path stands for in a scope, and what a scope can call an item.

use super::*;
use syn::Visibility;

/// How many imports may lead to an item.
const MOST_IMPORTS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Types,
    Values,
}

/// The names that are being looked up, since globs can go round in a circle.
type Trail = Vec<(ScopeId, String)>;

impl Program {
    pub(crate) fn resolve(&self, context: Context, path: &'static syn::Path, space: Space) -> Def {
        let key = (address(path), space);
        if let Some(known) = self.resolved.borrow().get(&key) {
            return known.clone();
        }
        let names = Vec::from_iter(path.segments.iter().map(|it| it.ident.to_string()));
        let is_rooted = path.leading_colon.is_some();
        let def = match &names[..] {
            [first, ..] if !is_rooted && context.declares(self, first) => Def::Unknown,
            [own] if own == "Self" => match self.self_ty(context) {
                Ty::Adt(id, _) => Def::Adt(id),
                other => Def::Primitive(other),
            },
            [own, name] if own == "Self" => self.associated(&self.self_ty(context), name, space),
            _ => self
                .follow(context.scope, &names, (is_rooted, false), space, &mut Trail::new())
                .unwrap_or(Def::Unknown),
        };
        self.resolved.borrow_mut().insert(key, def.clone());
        def
    }

    /// Nothing if the last name is surely not there.
    fn follow(
        &self,
        scope: ScopeId,
        names: &[String],
        (is_rooted, is_import): (bool, bool),
        space: Space,
        trail: &mut Trail,
    ) -> Option<Def> {
        let krate = &self.crates[self.scopes[scope].krate.index()];
        let space_at = |at: usize| if at + 1 == names.len() { space } else { Space::Types };
        let (module, first) = (self.module_of(scope), names.first()?);
        let mut def = match &**first {
            // An `extern crate`.
            "" => return (space == Space::Types).then(|| self.external(scope, &names[1]))?,
            "crate" => Def::Module(krate.root),
            "self" => Def::Module(module),
            "super" => self.step(Def::Module(module), first, Space::Types, trail)?,
            _ if krate.is_2015 && (is_rooted || is_import) => {
                let found = self.in_scope(krate.root, first, space_at(0), None, trail);
                found.or_else(|| self.external(scope, first))?
            }
            _ if is_rooted => self.external(scope, first)?,
            _ => self.in_sight(scope, first, space_at(0), trail)?,
        };
        for (at, name) in names.iter().enumerate().skip(1) {
            def = self.step(def, name, space_at(at), trail)?;
        }
        Some(def)
    }

    fn external(&self, scope: ScopeId, name: &str) -> Option<Def> {
        let own = &self.crates[self.scopes[scope].krate.index()];
        Some(match own.dependencies.iter().find(|it| it.0 == name) {
            Some((_, krate)) => Def::Module(self.crates[krate.index()].root),
            None if ["std", "core", "alloc"].contains(&name) => Def::Module(self.library()),
            None if name == "self" => Def::Module(own.root),
            None => Def::Unknown,
        })
    }

    fn step(&self, outer: Def, name: &str, space: Space, trail: &mut Trail) -> Option<Def> {
        match outer {
            Def::Module(module) if name == "super" => {
                Some(Def::Module(self.module_of(self.scopes[module].parent?)))
            }
            Def::Module(module) if self.is_library(module) => {
                let is_root = module == self.library() && space == Space::Types;
                let built_in =
                    ty::primitive(name).or_else(|| ty::standard(name)).map(Def::Primitive);
                let built_in = built_in.filter(|_| space == Space::Types);
                let own = self.in_scope(module, name, space, None, trail);
                Some(if is_root { own.or(built_in) } else { own }.unwrap_or(Def::Unknown))
            }
            Def::Module(module) => {
                let hidden = || self.hidden.contains(name).then_some(Def::Unknown);
                self.in_scope(module, name, space, None, trail).or_else(hidden)
            }
            other => Some(self.associated(&self.ty_of(other, Vec::new()), name, space)),
        }
    }

    /// A name on its own: in the blocks around, the module, and then the preludes.
    fn in_sight(&self, scope: ScopeId, name: &str, space: Space, trail: &mut Trail) -> Option<Def> {
        let module = self.module_of(scope);
        let blocks = self.outward(scope).take_while(|&it| it != module);
        let mut scopes = blocks.chain([module]);
        if let Some(def) = scopes.find_map(|it| self.in_scope(it, name, space, None, trail)) {
            return Some(def);
        }
        let library = self.library();
        if self.is_library(scope) {
            if space == Space::Values && name.starts_with("builtin_") {
                return Some(Def::Builtin(name["builtin_".len()..].to_owned()));
            }
            if name == "Integer" {
                return Some(Def::Primitive(Ty::Int(IntTy::USIZE)));
            }
        } else if self.hidden.contains(name) {
            return Some(Def::Unknown);
        }
        let prelude = self.in_scope(library, "prelude", Space::Types, None, &mut Trail::new());
        let Some(Def::Module(prelude)) = prelude else { return None };
        self.in_scope(prelude, name, space, None, trail).or_else(|| match space {
            Space::Types => {
                let built_in = ty::primitive(name).or_else(|| ty::standard(name));
                built_in.map(Def::Primitive).or_else(|| self.external(scope, name))
            }
            Space::Values => None,
        })
    }

    /// With a `viewer`, only what that scope can see counts.
    fn in_scope(
        &self,
        scope: ScopeId,
        name: &str,
        space: Space,
        viewer: Option<ScopeId>,
        trail: &mut Trail,
    ) -> Option<Def> {
        if trail.iter().any(|it| it.0 == scope && it.1 == name) {
            return None;
        }
        if trail.len() > MOST_IMPORTS {
            return Some(Def::Unknown);
        }
        trail.push((scope, name.to_owned()));
        let is_seen =
            |it: &&Binding| viewer.is_none_or(|from| self.can_see(from, scope, it.visibility));
        let (mut found, mut is_sure) = (Vec::new(), false);
        for binding in self.scopes[scope].names.get(name).into_iter().flatten() {
            let def = match &binding.target {
                Target::Item(def, own) => (*own == space).then(|| def.clone()),
                Target::Import(path, is_rooted) => {
                    self.follow(scope, path, (*is_rooted, true), space, trail)
                }
            };
            // A name that the viewer cannot see still hides what a glob would bring.
            is_sure |= def.is_some() && !binding.is_conditional;
            found.extend(def.filter(|_| is_seen(&binding)));
        }
        let named = found.len();
        for glob in self.scopes[scope].globs.iter().filter(|_| !is_sure).filter(is_seen) {
            let Target::Import(path, is_rooted) = &glob.target else { continue };
            found.extend(match self.follow(scope, path, (*is_rooted, true), Space::Types, trail) {
                Some(Def::Module(module)) => self.in_scope(module, name, space, Some(scope), trail),
                Some(Def::Adt(id)) => self.variant(id, name),
                // Only in a block can a glob of unknown names hide one of the workspace's.
                _ => (self.scopes[scope].name.is_none() && !ty::is_standard(name))
                    .then_some(Def::Unknown),
            });
        }
        trail.pop();
        let is_block = self.scopes[scope].name.is_none();
        let may_be_hidden = named == 0 && self.hidden.contains(name) && !self.is_library(scope);
        let may_be_absent = named > 0 && !is_sure && (is_block || ty::is_standard(name));
        let first = found.first()?;
        let is_one = found.iter().all(|it| it == first) && !may_be_hidden && !may_be_absent;
        Some(if is_one { first.clone() } else { Def::Unknown })
    }

    pub(super) fn variant(&self, id: AdtId, name: &str) -> Option<Def> {
        let adt = Some(&self.adts[id]).filter(|it| it.is_enum)?;
        adt.variants.iter().position(|it| it.name == name).map(|at| Def::Variant(id, at))
    }

    /// What a lone name in a pattern stands for, unless it is a new variable.
    pub(crate) fn pattern_name(&self, context: Context, name: &'static syn::Ident) -> Option<Def> {
        let key = address(name);
        let known = self.patterns.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let name = name.to_string();
            let def = match self.in_sight(context.scope, &name, Space::Values, &mut Trail::new()) {
                Some(def @ (Def::Constant(_) | Def::Variant(..) | Def::Adt(_))) => Some(def),
                _ => name.starts_with(char::is_uppercase).then_some(Def::Unknown),
            };
            self.patterns.borrow_mut().insert(key, def.clone());
            def
        })
    }

    pub(crate) fn declares_value(&self, scope: ScopeId, name: &syn::Ident) -> bool {
        self.scopes[scope].names.contains_key(&name.to_string())
    }

    /// An item of the library, by its name there.
    pub(crate) fn standard(&self, name: &str, space: Space) -> Def {
        self.in_scope(self.library(), name, space, None, &mut Trail::new()).unwrap_or(Def::Unknown)
    }

    /// Whether a macro of this name may be other than the standard one.
    pub(crate) fn shadows_macro(&self, scope: ScopeId, name: &str) -> bool {
        let is_foreign = |it: &Binding| match &it.target {
            Target::Import(path, _) => !path.iter().any(|it| {
                ["std", "core", "alloc", "pretty_assertions", "cfgmark_runtime"].contains(&&**it)
            }),
            Target::Item(..) => false,
        };
        let mut bindings =
            self.outward(scope).flat_map(|it| self.scopes[it].names.get(name)).flatten();
        !self.is_library(scope) && (self.macros.contains_key(name) || bindings.any(is_foreign))
    }

    pub(crate) fn can_see(&self, from: ScopeId, home: ScopeId, visibility: &Visibility) -> bool {
        let home = self.module_of(home);
        let region = match visibility {
            Visibility::Public(_) => return true,
            Visibility::Inherited => Some(Def::Module(home)),
            Visibility::Restricted(it) => {
                let names = Vec::from_iter(it.path.segments.iter().map(|it| it.ident.to_string()));
                self.follow(home, &names, (false, true), Space::Types, &mut Trail::new())
            }
        };
        self.outward(from).any(|it| region == Some(Def::Module(it)))
    }

    /// A shortest path by which a child module of `from` that imports all of it can name a type.
    pub(crate) fn path_to(&self, from: ScopeId, name: &str, wanted: &Def) -> Option<String> {
        let is_there = |module| {
            let found = self.in_scope(module, name, Space::Types, Some(from), &mut Trail::new());
            found.as_ref() == Some(wanted)
        };
        let own = &self.crates[self.scopes[from].krate.index()];
        let others = own
            .dependencies
            .iter()
            .map(|(name, id)| (self.crates[id.index()].root, format!("{name}::")));
        let starts = [(from, String::new()), (own.root, "crate::".to_owned())];
        let mut open = Vec::from_iter(starts.into_iter().chain(others));
        let mut next = 0;
        while let Some((module, path)) = open.get(next).cloned() {
            if is_there(module) {
                return Some(path + name);
            }
            next += 1;
            let mut inner = Vec::new();
            for (name, bindings) in &self.scopes[module].names {
                inner.extend(bindings.iter().find_map(|it| match it.target {
                    Target::Item(Def::Module(child), _)
                        if self.can_see(from, module, it.visibility) =>
                    {
                        Some((child, format!("{path}{name}::")))
                    }
                    _ => None,
                }));
            }
            inner.sort();
            open.extend(inner);
        }
        None
    }
}
