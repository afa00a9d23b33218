//! The methods of each type, and what they do to the fields of `self`.

use super::Pair;
use crate::criteria::{Limit, Reach};
use crate::data::{
    Access, Cell, CellId, Declared, Definition, DefinitionId, Facts, Kind, Types, Usage, Use, UseId,
};
use crate::project::{Function, FunctionId, Project};
use cfgmark_flow::data::{Action, Callee, Data, Name, OpId, Signature, Step, VariableId};
use cfgmark_flow::{Flow, FunctionKind, Id, Table, ids};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

ids! {
    pub ClassId;
    pub MethodId;
}

#[derive(Default)]
pub struct Classes<'p> {
    pub all: Table<ClassId, Class<'p>>,
    homes: FxHashMap<FunctionId, (ClassId, MethodId)>,
}

pub struct Class<'p> {
    pub name: Name,
    /// From its crate's name on, without any inline module.
    pub path: String,
    pub is_copied: bool,
    /// With its functions that take no `self`.
    pub methods: Table<MethodId, Method<'p>>,
    /// That of all its methods together, as if they had one `self`.
    pub usage: Usage,
    pub definers: Table<DefinitionId, MethodId>,
    pub users: Table<UseId, MethodId>,
    /// With the pairs that some run could make, sorted by their uses.
    pub flow: Result<(Facts, Vec<Pair>), Limit>,
}

pub struct Method<'p> {
    pub function: Function<'p>,
    pub flow: &'p Flow,
    pub signature: &'p Signature,
    pub reach: Reach,
    acts: FxHashMap<OpId, Vec<Act>>,
}

pub enum Act {
    Use(UseId),
    Define(DefinitionId),
    /// A write that makes no pair: to all of `self`, or out of sight.
    End(CellId),
    /// A call on `self` of one of these, and whether it surely happens here.
    Call(Vec<MethodId>, bool),
    /// A literal of the type, with its fields. It is a new object.
    Construct(Vec<DefinitionId>),
}

impl<'p> Classes<'p> {
    /// `built` gives what was compiled of a function, if any of it was.
    pub fn new(
        project: &'p Project,
        declared: &Declared,
        built: impl Fn(Function, &Flow) -> Option<Reach> + Sync,
    ) -> Classes<'p> {
        let mut definitions = FxHashMap::<_, Vec<String>>::default();
        for file in project.files.rows() {
            let mut names: Vec<_> =
                file.outline.declarations.shapes.iter().map(|it| &it.ty).collect();
            names.dedup();
            names.into_iter().for_each(|name| {
                definitions.entry((file.package, name)).or_default().push(project.prefix(file))
            });
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for function in project
            .functions()
            .filter(|it| it.code.kind == FunctionKind::Function && !it.marks().test_code)
        {
            let Ok(flow) = &function.code.flow else { continue };
            let Some(signature @ Signature { owner: Some(owner), .. }) =
                flow.data.as_ref().and_then(|it| it.0.signature.as_ref())
            else {
                continue;
            };
            // Of several types with one name, it is that of the nearest module.
            let own = project.prefix(function.file);
            let nearness = |prefix: &&String| {
                let shared =
                    prefix.split("::").zip(own.split("::")).take_while(|(a, b)| a == b).count();
                (shared, std::cmp::Reverse(prefix.len()))
            };
            let homes = definitions.get(&(function.file.package, owner)).into_iter().flatten();
            if let Some(home) = homes.max_by_key(nearness) {
                groups.entry((home, owner)).or_default().push((function, flow, signature));
            }
        }
        let all = Vec::from_iter(groups).into_par_iter().map(|((home, name), functions)| {
            let methods = functions.into_iter().filter_map(|(function, flow, signature)| {
                Some(Method {
                    function,
                    flow,
                    signature,
                    reach: built(function, flow)?,
                    acts: FxHashMap::default(),
                })
            });
            Class::new(home, name.clone(), methods.collect(), declared)
        });
        let all: Table<ClassId, Class> = all.collect::<Vec<_>>().into_iter().collect();
        let homes = all.iter().flat_map(|(class, it)| {
            it.methods.iter().map(move |(id, it)| (it.function.id, (class, id)))
        });
        Classes { homes: homes.collect(), all }
    }

    pub fn home(&self, function: FunctionId) -> Option<(ClassId, MethodId)> {
        self.homes.get(&function).copied()
    }
}

impl<'p> Class<'p> {
    fn new(
        module: &str,
        name: Name,
        methods: Table<MethodId, Method<'p>>,
        declared: &Declared,
    ) -> Class<'p> {
        let (usage, definers, users) = Default::default();
        let is_copied = declared.is_copied(&name);
        let path = format!("{module}{name}");
        let mut class =
            Class { name, path, is_copied, methods, usage, definers, users, flow: Err(Limit("")) };
        let mut cells = FxHashMap::default();
        for id in class.methods.ids() {
            class.methods[id].acts = class.acts_of(id, declared, &mut cells);
        }
        let links =
            class.methods.rows().iter().map(|it| it.flow.graph.links.len()).max().unwrap_or(0);
        class.flow = Facts::new(&class.usage, 2 * links).and_then(|facts| {
            let pairs = super::pairs::find(&class, &facts)?;
            Ok((facts, pairs))
        });
        class
    }

    fn acts_of(
        &mut self,
        method: MethodId,
        declared: &Declared,
        cells: &mut FxHashMap<Vec<Name>, CellId>,
    ) -> FxHashMap<OpId, Vec<Act>> {
        let Some((data, body)) = &self.methods[method].flow.data else {
            return FxHashMap::default();
        };
        let own = Usage::new(&Types::new(data, declared), *body);
        let mut all = FxHashMap::default();
        for (id, op) in data.ops_within(*body).filter(|it| it.1.body == *body) {
            let mut cell = |usage: &mut Usage, fields: &[Name]| {
                let root = VariableId::new(0);
                *cells
                    .entry(fields.to_vec())
                    .or_insert_with_key(|it| usage.cells.push(Cell { root, fields: it.clone() }))
            };
            let mut acts = Vec::new();
            for &access in own.of(id) {
                let touched = &own.cells[match access {
                    Access::Use(id) => own.uses[id].cell,
                    Access::Define(id) => own.definitions[id].cell,
                    Access::Doubt(cell) => cell,
                    _ => continue,
                }];
                if !is_self(data, touched.root) {
                    continue;
                }
                let (is_field, cell) =
                    (!touched.fields.is_empty(), cell(&mut self.usage, &touched.fields));
                acts.extend(match access {
                    Access::Use(id) if is_field => {
                        self.users.push(method);
                        Some(Act::Use(self.usage.uses.push(Use { cell, ..own.uses[id].clone() })))
                    }
                    Access::Define(id) if is_field => Some(Act::Define(
                        self.define(method, Definition { cell, ..own.definitions[id].clone() }),
                    )),
                    Access::Define(id) => {
                        (own.definitions[id].kind == Kind::Assignment).then_some(Act::End(cell))
                    }
                    Access::Doubt(_) => Some(Act::End(cell)),
                    _ => None,
                });
            }
            match &op.action {
                Action::Build { name: Some(name), parts, .. }
                    if *name == self.name && !op.is_unseen =>
                {
                    let fields = parts.iter().map(|part| {
                        let cell = cell(&mut self.usage, std::slice::from_ref(&part.name));
                        self.define(
                            method,
                            Definition {
                                cell,
                                kind: Kind::Binding,
                                span: part.span,
                                op: Some(id),
                                escapes: true,
                            },
                        )
                    });
                    acts.push(Act::Construct(fields.collect()));
                }
                Action::Closure { body, .. } => {
                    let calls =
                        data.ops_within(*body).filter_map(|it| self.called(data, &it.1.action));
                    acts.extend(calls.map(|methods| Act::Call(methods, false)));
                }
                action => acts.extend(
                    self.called(data, action).map(|methods| Act::Call(methods, !op.is_unseen)),
                ),
            }
            all.extend((!acts.is_empty()).then_some((id, acts)));
        }
        all
    }

    fn define(&mut self, method: MethodId, definition: Definition) -> DefinitionId {
        self.definers.push(method);
        self.usage.definitions.push(definition)
    }

    /// The methods of this type that an action may call on `self`.
    fn called(&self, data: &Data, action: &Action) -> Option<Vec<MethodId>> {
        let Action::Call(call) = action else { return None };
        let Callee::Method { receiver, name } = &call.callee else { return None };
        let is_on_self = is_self(data, receiver.root)
            && receiver.steps.iter().all(|it| matches!(it, Step::Deref));
        let fits = |it: &Signature| {
            is_on_self
                && it.has_self
                && it.name == *name
                && it.parameters.len() == call.arguments.len() + 1
        };
        let methods: Vec<_> =
            self.methods.iter().filter(|it| fits(it.1.signature)).map(|it| it.0).collect();
        (!methods.is_empty()).then_some(methods)
    }
}

impl Method<'_> {
    pub fn acts(&self, op: OpId) -> &[Act] {
        self.acts.get(&op).map_or(&[], Vec::as_slice)
    }

    pub fn all_acts(&self) -> impl Iterator<Item = &Act> {
        let built = self.acts.iter().filter(|it| self.reach.allows(cfgmark_flow::Event::Op(*it.0)));
        built.flat_map(|it| it.1)
    }
}

fn is_self(data: &Data, variable: VariableId) -> bool {
    data.variables[variable].name.as_deref() == Some("self")
}
