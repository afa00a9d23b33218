//! Walks a function a second time, once its graphs are built, and lays its [`Data`] on them.

mod anchors;
mod calls;
mod choices;
mod macros;
mod notes;
mod patterns;
mod scopes;
mod values;

pub(crate) use macros::matches_arguments;
pub(crate) use patterns::binds as binds_name;

use super::{Block, Code, Context, extent};
use crate::data::*;
use crate::{Event, PointId, Source, Span, StatementId, Table};
use anchors::Anchors;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Stmt};

struct Lowerer<'a> {
    source: &'a Source,
    local_macros: &'a HashSet<String>,
    built: &'a [super::Body],
    /// The position in `built` of the body with each span.
    positions: HashMap<Span, usize>,
    /// What `Self` stands for.
    owner: Option<Name>,
    data: Data,
    /// The variables of each name, the innermost last, and the order that they came into scope in.
    visible: HashMap<Name, Vec<VariableId>>,
    declared: Vec<Name>,
    /// Where the innermost scope starts in `declared`.
    scope: usize,
    /// What the `macro_rules!` in the function name. Any call of a macro may reach these.
    named_by_macros: Vec<VariableId>,
    now: Open,
    outer: Vec<BodyId>,
    captured: HashSet<(BodyId, VariableId)>,
    /// The statement in hand is a `let` under `#[cfg]`.
    is_optional: bool,
    placed: Vec<(usize, PointId, OpId)>,
}

/// The body that is being walked.
struct Open {
    id: BodyId,
    /// Its position among the built bodies.
    position: usize,
    anchors: Anchors,
    /// None where no path leads.
    at: Option<PointId>,
    statement: Option<StatementId>,
    predicate: Option<Predicate>,
    sight: Sight,
    targets: Vec<Target>,
    globals: HashMap<Name, VariableId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sight {
    /// The builder walked this code, or else it is unseen.
    Built,
    /// The builder passed over it, but it surely runs.
    Sure,
    Unseen,
}

/// A loop or a labelled block, with where a `break` puts its value.
struct Target {
    label: Option<Name>,
    is_loop: bool,
    value: VariableId,
}

/// A parameter, whose pattern is missing if it is `self`.
struct Parameter<'e> {
    pattern: Result<&'e Pat, &'e syn::Receiver>,
    ty: Ty,
}

impl Context<'_> {
    /// Gives data to the function that has just been built, and to the bodies inside it.
    pub fn lower_function(&mut self, syntax: &syn::Signature, signature: Signature, body: Block) {
        let span = self.bodies[0].identity.span;
        self.lower(signature.owner.clone(), |this| {
            let parameters = syntax.inputs.iter().zip(&signature.parameters).map(|(input, ty)| {
                let pattern = match input {
                    syn::FnArg::Typed(it) => Ok(&*it.pat),
                    syn::FnArg::Receiver(it) => Err(it),
                };
                Parameter { pattern, ty: ty.clone() }
            });
            this.body(span, parameters.collect(), signature.returns.clone(), Code::Block(body));
            this.data.signature = Some(signature);
        });
    }

    /// The same for the closures in the value of a constant.
    pub fn lower_constant(&mut self, stmts: &[Stmt]) {
        self.lower(None, |this| {
            stmts.iter().for_each(|stmt| {
                this.statement(stmt);
            })
        });
    }

    fn lower(&mut self, owner: Option<Name>, walk: impl FnOnce(&mut Lowerer)) {
        let spans = self.bodies.iter().map(|body| body.identity.span);
        let mut data = Data::default();
        // Code outside any graph goes into this one.
        let outside = data.bodies.push(Body::default());
        let mut lowerer = Lowerer {
            source: self.source,
            local_macros: self.local_macros,
            built: &self.bodies,
            positions: spans.zip(0..).collect(),
            owner,
            data,
            visible: HashMap::new(),
            declared: Vec::new(),
            scope: 0,
            named_by_macros: Vec::new(),
            now: Open { sight: Sight::Unseen, ..Open::new(outside, 0, Anchors::default()) },
            outer: Vec::new(),
            captured: HashSet::new(),
            is_optional: false,
            placed: Vec::new(),
        };
        walk(&mut lowerer);
        let Lowerer { data, placed, .. } = lowerer;
        for (position, point, op) in placed {
            if let Ok(flow) = &mut self.bodies[position].flow {
                flow.points[point].ops.push(op);
            }
        }
        if self.probing == crate::rewrite::Probing::Deep {
            let own = self.bodies.first().filter(|it| it.flow.is_ok());
            self.deep.extend(notes::inserts(&data, own.and_then(|it| it.walked.start)));
        }
        let data = Arc::new(data);
        let ids: HashMap<_, _> = data.bodies.iter().map(|(id, body)| (body.id, id)).collect();
        for built in &mut self.bodies {
            if let (Ok(flow), Some(&id)) = (&mut built.flow, ids.get(&Some(built.identity.id))) {
                flow.data = Some((data.clone(), id));
            }
        }
    }
}

impl Open {
    fn new(id: BodyId, position: usize, anchors: Anchors) -> Open {
        let (at, sight) = (anchors.entry, Sight::Built);
        let (statement, predicate, targets, globals) = Default::default();
        Open { id, position, anchors, at, statement, predicate, sight, targets, globals }
    }
}

impl Lowerer<'_> {
    /// Returns nothing, and does nothing, if no graph was built for the code at `span`.
    fn body(
        &mut self,
        span: Span,
        parameters: Vec<Parameter>,
        returns: Ty,
        code: Code,
    ) -> Option<BodyId> {
        let position = *self.positions.get(&span)?;
        let (built, first) = (&self.built[position], self.data.ops.len());
        let (id, head) = (Some(built.identity.id), built.identity.head);
        let id = self.data.bodies.push(Body { id, head, returns, ..Body::default() });
        let outer = std::mem::replace(&mut self.now, Open::new(id, position, Anchors::of(built)));
        self.outer.push(outer.id);
        self.scoped(|this| {
            for parameter in parameters {
                let argument = this.typed_temporary(head, parameter.ty.clone());
                this.data.bodies[id].arguments.push(argument);
                this.parameter(parameter, argument);
            }
            let result = this.temporary(span);
            match code {
                Code::Block(block) => this.statements_into(result, block.stmts),
                code => this.code_into(result, code),
            }
            this.emit(Action::Return(result), Span::at(span.end - 1));
        });
        self.data.bodies[id].ops = first..self.data.ops.len();
        self.outer.pop();
        self.now = outer;
        Some(id)
    }

    fn parameter(&mut self, parameter: Parameter, argument: VariableId) {
        let first = self.data.variables.len();
        match parameter.pattern {
            Ok(pattern) => self.bind_value(pattern, argument),
            Err(receiver) => {
                let span = self.span(receiver.self_token.span);
                let own = self.declare("self".into(), span, receiver.mutability.is_some());
                self.write(Place::of(own), argument, WriteKind::Bind, span);
            }
        }
        let new = self.data.variables.rows_mut()[first..].iter_mut();
        new.filter(|it| it.origin == Origin::Local).for_each(|it| it.origin = Origin::Parameter);
    }

    /// Puts the value of a body or an arm into the temporary `result`.
    fn code_into(&mut self, result: VariableId, code: Code) {
        match code {
            Code::Block(block) => self.block_into(result, block.stmts),
            Code::Expr(expr) => self.in_statement(self.extent(expr), |this| {
                let value = this.value(expr);
                this.write(Place::of(result), value, WriteKind::Yield, this.extent(expr));
            }),
        }
    }

    fn block_into(&mut self, result: VariableId, stmts: &[Stmt]) {
        self.scoped(|this| this.statements_into(result, stmts));
    }

    fn statements_into(&mut self, result: VariableId, stmts: &[Stmt]) {
        for (index, stmt) in stmts.iter().enumerate() {
            let (first, last) = extent::of_statement(stmt);
            let span = self.span(first).to(self.span(last));
            let is_tail = index + 1 == stmts.len()
                && match stmt {
                    Stmt::Expr(_, semicolon) => semicolon.is_none(),
                    Stmt::Macro(call) => call.semi_token.is_none(),
                    _ => false,
                };
            let predicate = self.now.predicate.filter(|_| is_tail);
            self.in_statement(span, |this| {
                let value = this.deciding(predicate, |this| this.statement(stmt));
                if let Some(value) = value.filter(|_| is_tail) {
                    this.write(Place::of(result), value, WriteKind::Yield, span);
                }
            });
        }
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<VariableId> {
        match stmt {
            Stmt::Local(local) => {
                self.is_optional = local.attrs.iter().any(|it| it.path().is_ident("cfg"));
                self.local(local);
                self.is_optional = false;
            }
            Stmt::Expr(expr, _) => return Some(self.value(expr)),
            Stmt::Macro(call) => return Some(self.macro_call(&call.mac)),
            Stmt::Item(syn::Item::Macro(definition)) => {
                let named = self.named_in(definition.mac.tokens.clone());
                self.named_by_macros.extend(named);
                self.named_by_macros.sort_unstable();
                self.named_by_macros.dedup();
            }
            Stmt::Item(_) => {}
        }
        None
    }

    fn in_statement(&mut self, span: Span, inside: impl FnOnce(&mut Self)) {
        let Some(&(statement, point)) = self.now.anchors.statements.get(&span) else {
            return inside(self);
        };
        let outer = self.now.statement.replace(statement);
        self.now.at = Some(point);
        inside(self);
        self.now.statement = outer;
        // What follows a statement under `#[cfg]` happens in every build.
        if let Some(&after) = self.now.anchors.joins.get(&span) {
            self.now.at = after;
        }
    }

    fn deciding<T>(
        &mut self,
        predicate: Option<Predicate>,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.now.predicate, predicate);
        let result = inside(self);
        self.now.predicate = outer;
        result
    }

    fn seen_as<T>(&mut self, sight: Sight, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.now.sight;
        self.now.sight = if outer == Sight::Unseen { outer } else { sight };
        let result = inside(self);
        self.now.sight = outer;
        result
    }

    fn emit(&mut self, action: Action, span: Span) {
        let Open { id: body, position, at, statement, predicate, sight, .. } = self.now;
        let is_unseen = sight == Sight::Unseen;
        let op = self.data.ops.push(Op { action, span, body, statement, predicate, is_unseen });
        self.placed.extend(at.map(|point| (position, point, op)));
    }

    /// Emits an action whose result goes into a new temporary, and returns that.
    fn make(&mut self, span: Span, action: impl FnOnce(VariableId) -> Action) -> VariableId {
        let to = self.temporary(span);
        self.emit(action(to), span);
        to
    }

    fn write(&mut self, to: Place, from: VariableId, kind: WriteKind, span: Span) {
        self.emit(Action::Write { to, from, kind }, span);
    }

    /// Goes on from where the builder was when it had built the expression at `span`.
    fn finish(&mut self, span: Span) {
        if let Some(&end) = self.now.anchors.ends.get(&span) {
            self.now.at = end;
        }
    }

    fn go_to(&mut self, event: Event) {
        self.now.at = self.now.anchors.events.get(&event).copied();
    }

    fn span(&self, span: proc_macro2::Span) -> Span {
        self.source.span(span)
    }

    fn extent(&self, expr: &Expr) -> Span {
        self.span(extent::first(expr)).to(self.span(extent::last(expr)))
    }

    fn ty(&self, ty: &syn::Type) -> Ty {
        Ty::read(ty, self.owner.as_ref())
    }

    /// The last name of a path, with `Self` resolved.
    fn last_name(&self, path: &syn::Path) -> Name {
        self.type_name(&path.segments[path.segments.len() - 1].ident)
    }

    fn type_name(&self, ident: &syn::Ident) -> Name {
        self.owner.clone().filter(|_| ident == "Self").unwrap_or_else(|| Ty::name_of(ident))
    }

    fn member(&self, member: &syn::Member) -> Name {
        match member {
            syn::Member::Named(ident) => Ty::name_of(ident),
            syn::Member::Unnamed(index) => index.index.to_string().into(),
        }
    }
}

fn numbered(position: usize) -> Name {
    position.to_string().into()
}

/// Whether this is how constants and statics are named.
fn is_in_capitals(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}
