//! The signatures and types of the whole workspace, by name.

use cfgmark_flow::data::{Data, Declarations, Name, Shape, Signature, Ty, VariableId};
use cfgmark_flow::{Fingerprint, Table};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Mutex, OnceLock};

pub type Inferred = Arc<Table<VariableId, Ty>>;

#[derive(Default)]
pub struct Declared<'p> {
    functions: FxHashMap<&'p str, Vec<&'p Signature>>,
    /// The same by owner and name.
    owned: FxHashMap<(&'p str, &'p str), Vec<&'p Signature>>,
    inferred: Mutex<FxHashMap<Fingerprint, Arc<OnceLock<Inferred>>>>,
    shapes: FxHashMap<&'p str, Vec<&'p Shape>>,
    /// The same by the type that they are, or are a variant of.
    types: FxHashMap<&'p str, Vec<&'p Shape>>,
    aliases: FxHashMap<&'p str, Vec<&'p Ty>>,
    copied: FxHashSet<&'p str>,
}

impl<'p> Declared<'p> {
    pub fn of(project: &'p crate::project::Project) -> Declared<'p> {
        Declared::new(project.files.rows().iter().map(|file| &file.outline.declarations))
    }

    pub fn new(files: impl IntoIterator<Item = &'p Declarations>) -> Declared<'p> {
        let mut all = Declared::default();
        for file in files {
            for it in &file.functions {
                all.functions.entry(&it.name).or_default().push(it);
                if let Some(owner) = &it.owner {
                    all.owned.entry((owner, &it.name)).or_default().push(it);
                }
            }
            file.shapes.iter().for_each(|it| all.shapes.entry(&it.name).or_default().push(it));
            file.aliases.iter().for_each(|it| all.aliases.entry(&it.0).or_default().push(&it.1));
            file.shapes.iter().for_each(|it| all.types.entry(&it.ty).or_default().push(it));
            all.copied.extend(file.copied.iter().map(|it| &**it));
        }
        all
    }

    /// Those with this name that take this many arguments, `self` among them.
    pub fn functions(
        &self,
        name: &str,
        count: usize,
    ) -> impl Iterator<Item = &'p Signature> + Clone {
        let all = self.functions.get(name).into_iter().flatten().copied();
        all.filter(move |it| it.parameters.len() == count)
    }

    pub fn has_type(&self, name: &str) -> bool {
        self.types.contains_key(name)
    }

    /// The types of the fields of a struct, or of all an enum's variants.
    pub fn fields_of(&self, ty: &str) -> impl Iterator<Item = &'p Ty> {
        self.types.get(ty).into_iter().flatten().flat_map(|it| &it.fields).map(|it| &it.1)
    }

    pub fn is_copied(&self, name: &str) -> bool {
        self.copied.contains(name)
    }

    pub fn has_destructor(&self, name: &Name) -> bool {
        self.implements(name, "drop")
    }

    /// Whether it is a type of the workspace's whose parts only the code that holds it can see.
    pub fn is_plain(&self, name: &str) -> bool {
        let hooks = ["drop", "deref_mut", "index_mut"];
        self.has_type(name) && !hooks.iter().any(|method| self.implements(name, method))
    }

    /// Whether the workspace writes out a trait's method of this name for the type.
    pub fn implements(&self, ty: &str, method: &str) -> bool {
        self.owned.get(&(ty, method)).is_some_and(|all| all.iter().any(|it| it.is_of_trait))
    }

    /// The functions of one type or trait that have this name.
    pub fn functions_of(&self, owner: &str, name: &str, count: usize) -> Vec<&'p Signature> {
        let all = self.owned.get(&(owner, name)).into_iter().flatten().copied();
        all.filter(|it| it.parameters.len() == count).collect()
    }

    /// What `infer` gives for `data`. The closures of a function all ask for the same.
    pub fn inferred(&self, data: &Data, infer: impl FnOnce() -> Inferred) -> Inferred {
        let mut bodies = data.bodies.rows().iter().filter_map(|it| it.id);
        let (Some(id), Some(_)) = (bodies.next(), bodies.next()) else { return infer() };
        let known = self.inferred.lock().expect("no holder panics").entry(id).or_default().clone();
        known.get_or_init(infer).clone()
    }

    pub fn has_deref(&self, name: &Name) -> bool {
        self.functions("deref", 1).any(|it| it.owner.as_ref() == Some(name))
    }

    /// The structs and variants of this name, in the type `ty` if that is known.
    pub fn shapes(&self, name: &str, ty: Option<&Name>) -> impl Iterator<Item = &'p Shape> {
        let all = self.shapes.get(name).into_iter().flatten().copied();
        all.filter(move |it| ty.is_none_or(|ty| it.ty == *ty))
    }

    pub fn field(&self, shape: &str, ty: Option<&Name>, field: &str) -> Ty {
        let fields = self.shapes(shape, ty).flat_map(|it| &it.fields);
        agreed(fields.filter(|it| *it.0 == *field).map(|it| it.1.clone()))
    }

    /// What an alias stands for. A generic one keeps its own name, as `Result<T>` may.
    pub fn unalias(&self, ty: Ty) -> Ty {
        match &ty {
            Ty::Named(name, arguments) if arguments.is_empty() && !self.has_type(name) => {
                let meanings = self.aliases.get(&**name);
                meanings.map_or(ty.clone(), |all| agreed(all.iter().map(|&it| it.clone())))
            }
            _ => ty,
        }
    }
}

/// The type that all of them are, if there is one.
pub fn agreed(mut types: impl Iterator<Item = Ty>) -> Ty {
    types.next().filter(|first| types.all(|it| it == *first)).unwrap_or_default()
}
