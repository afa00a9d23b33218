//! The notes that show people the values of variables, in a deep build.
//!
//! Each takes a shared borrow that ends at once, right after the variable got its value. There it
//! cannot have been moved or lent, and nothing is evaluated again, so no code of the user's runs.

mod variables;

use super::*;
use crate::data::{Shape as Fields, Signature, Ty};
use crate::rewrite::{CALL, HELPERS, Probing, RUNTIME};
use std::collections::HashMap;
use syn::{Pat, Stmt};
use variables::{Variable, can_be_shown, is_plain, is_scalar, name_of, variables};

/// As a statement, a method of one of these names is taken to change its receiver and keep it.
const CHANGERS: [&str; 18] = [
    "push",
    "push_str",
    "pop",
    "insert",
    "remove",
    "clear",
    "truncate",
    "resize",
    "retain",
    "swap",
    "reverse",
    "sort",
    "sort_unstable",
    "sort_by",
    "dedup",
    "fill",
    "extend",
    "extend_from_slice",
];
/// How many fields of `self` are shown as a method begins.
const MOST_FIELDS: usize = 4;

/// What holds for a function and the closures in it.
#[derive(Default)]
pub(crate) struct Sighting<'a> {
    pub inserts: Vec<Insert>,
    /// The structs that the file has defined so far.
    structs: &'a [Fields],
    has_packed: bool,
    own_type: Ty,
    /// Its pointers may lead to memory that is not yet filled, so none is followed.
    has_unsafe: bool,
    /// The same goes for its arguments.
    is_unsafe: bool,
    /// For the next body that is built.
    next: Sights,
}

/// What is to be shown in one body.
#[derive(Default)]
pub(super) struct Sights {
    is_async: bool,
    shows_result: bool,
    arguments: Vec<Variable>,
    /// By the offset of the block or the arm's body that they are bound for.
    bound: HashMap<usize, Vec<Variable>>,
    /// The expressions whose values are returned.
    results: HashSet<*const Expr>,
    /// The names that this body binds, each with whether all its variables may be borrowed.
    own: HashMap<String, bool>,
    can_suspend: bool,
}

/// What closes the notes around one expression.
pub(super) type Closers = Vec<Vec<Part>>;

impl Context<'_> {
    /// Call this before a function is built. `text` is all of it.
    pub fn sight_function(&mut self, syntax: &syn::Signature, declared: &Signature, text: &str) {
        if self.probing != Probing::Deep {
            return;
        }
        let mut arguments = Vec::new();
        if declared.has_self {
            self.sighting.own_type = match &declared.parameters[0] {
                Ty::Reference { to, .. } => Ty::clone(to),
                own => own.clone(),
            };
        }
        for (input, ty) in syntax.inputs.iter().zip(&declared.parameters) {
            match input {
                syn::FnArg::Typed(it) if it.attrs.is_empty() => {
                    arguments.extend(variables(self.source, &it.pat, is_plain(ty)));
                }
                syn::FnArg::Receiver(it) if !declared.is_async => {
                    let span = self.source.span(it.self_token.span);
                    let mut seen = HashSet::new();
                    // What a `#[cfg]` hides may name a field that this build lacks.
                    let uses = text.split("self.").skip(1).filter(|_| !text.contains("cfg"));
                    let named = uses.filter_map(|it| {
                        it.split(|it| !is_in_word(it))
                            .next()
                            .filter(|name| !it[name.len()..].starts_with('('))
                    });
                    let fields = named.filter(|&name| {
                        seen.insert(name)
                            && self.field(&self.sighting.own_type, name).is_some_and(is_scalar)
                    });
                    let fields = fields.take(MOST_FIELDS).map(|name| format!("self.{name}"));
                    let own = is_plain(ty).then(|| "self".to_owned());
                    arguments.extend(fields.chain(own).map(|name| Variable {
                        name,
                        span,
                        is_plain: true,
                    }));
                }
                _ => {}
            }
        }
        let (is_async, shows_result) = (declared.is_async, can_be_shown(&declared.returns));
        self.sighting.has_unsafe = words_in(text).any(|word| word == "unsafe");
        self.sighting.is_unsafe =
            words_in(text).take_while(|&it| it != "fn").any(|it| it == "unsafe");
        self.sighting.next = Sights { is_async, shows_result, arguments, ..Sights::default() };
    }

    /// The type of a field that is surely the struct's own, and is aligned. Any other could be
    /// reached through a `Deref` of the user's.
    fn field(&self, owner: &Ty, name: &str) -> Option<&Ty> {
        let Ty::Named(owner, _) = owner else { return None };
        let mut alike = self.sighting.structs.iter().filter(|it| it.ty == *owner);
        let only = alike.next().filter(|it| alike.next().is_none() && it.name == it.ty)?;
        let field = only.fields.iter().find(|it| *it.0 == *name)?;
        (!self.sighting.has_packed).then_some(&field.1)
    }
}

impl<'a> Sighting<'a> {
    pub fn new(source: &Source, structs: &'a [Fields]) -> Sighting<'a> {
        let mut reprs = source.text().split("repr").skip(1).filter_map(|it| it.split(']').next());
        let has_packed = !structs.is_empty() && reprs.any(|it| it.contains("packed"));
        Sighting { structs, has_packed, ..Sighting::default() }
    }
}

impl Builder<'_, '_> {
    fn is_sighting(&self) -> bool {
        self.context.probing == Probing::Deep && !self.is_quoted && self.tail.is_some()
    }

    /// Call this before a closure is built.
    pub(super) fn sight_closure(&mut self, closure: &syn::ExprClosure) {
        if self.context.probing == Probing::Deep {
            let inputs = closure.inputs.iter();
            let arguments =
                inputs.flat_map(|it| variables(self.context.source, it, false)).collect();
            // Other bodies could be places, which would be moved and no longer reborrowed.
            let shows_result =
                matches!(*closure.body, Expr::Binary(_) | Expr::Cast(_) | Expr::MethodCall(_));
            let is_async = closure.asyncness.is_some();
            self.context.sighting.next =
                Sights { is_async, shows_result, arguments, ..Sights::default() };
        }
    }

    pub(super) fn sight_entry(&mut self, code: &Code, inside: Span, prologue: Place) {
        if !self.is_sighting() {
            return;
        }
        self.sights = std::mem::take(&mut self.context.sighting.next);
        self.sights.is_async |= self.identity.kind == FunctionKind::AsyncBlock;
        self.sights.can_suspend = self.can_suspend_in(inside);
        match code {
            Code::Block(Block { stmts: [.., Stmt::Expr(tail, None)], .. }) => {
                self.expect_result(tail)
            }
            Code::Expr(body) => self.expect_result(body),
            Code::Block(_) => {}
        }
        let arguments = std::mem::take(&mut self.sights.arguments);
        let notes = self.bind(arguments, inside, SightKind::Argument);
        self.put_sights(Place { turn: prologue.turn + 1, ..prologue }, notes);
    }

    pub(super) fn sight_block(&mut self, inside: Span, block: &Block) {
        if self.is_sighting()
            && let Some(bound) = self.sights.bound.remove(&self.span(block.braces.open()).start)
        {
            let (notes, start) =
                (self.bind(bound, inside, SightKind::Variable), self.place(inside.start));
            self.put_sights(start, notes);
        }
    }

    /// `rest` is what follows the statement in its block.
    pub(super) fn sight_statement(&mut self, stmt: &Stmt, rest: Span) {
        if !self.is_sighting() {
            return;
        }
        let notes = match stmt {
            Stmt::Local(local) => {
                let is_plain = local.init.as_ref().is_some_and(|it| self.makes_plain(&it.expr));
                let bound = variables(self.context.source, &local.pat, is_plain);
                if local.init.is_none() {
                    return bound.iter().for_each(|it| _ = self.declare(it, rest));
                }
                self.bind(bound, rest, SightKind::Variable)
            }
            Stmt::Expr(Expr::MethodCall(call), Some(_))
                if CHANGERS.iter().any(|it| call.method == it) =>
            {
                self.changed(&call.receiver, false).map(|note| note + ";").unwrap_or_default()
            }
            _ => return,
        };
        let end = self.place(rest.start);
        self.put_sights(end, notes);
    }

    /// Call this before `expr` is built, and [`Builder::close_sights`] after.
    pub(super) fn open_sights(&mut self, expr: &Expr) -> Closers {
        if !self.is_sighting() {
            return Vec::new();
        }
        self.expect_bindings(expr);
        if !blocks::leading_attributes(expr).is_empty() {
            return Vec::new();
        }
        use Part::*;
        let (span, mut wrappers) = (self.extent(expr), Vec::new());
        if Block::plain(expr).is_none()
            && let Some(bound) = self.sights.bound.remove(&span.start)
        {
            let notes = self.bind(bound, span, SightKind::Variable);
            wrappers.push((vec![OpenBrace, Code(notes), OpenParen], vec![CloseParen, CloseBrace]));
        }
        if self.sights.results.remove(&(&raw const *expr)) {
            let arguments = self.arguments(String::new(), span, SightKind::Result);
            wrappers.push((
                vec![OpenCall("shown"), Code(arguments), OpenParen],
                vec![CloseParen, CloseParen],
            ));
        }
        let target = match expr {
            Expr::Assign(it) => Some(&it.left),
            Expr::Binary(it) if expr::is_compound_assignment(&it.op) => Some(&it.left),
            _ => None,
        };
        if let Some(note) = target.and_then(|it| self.changed(it, true)) {
            let close = vec![CloseParen, Code(format!(",{note}")), CloseParen];
            wrappers.push((vec![OpenCall(HELPERS[0]), OpenParen], close));
        }
        let opened = wrappers.into_iter().map(|(open, close)| {
            let start = self.place(span.start);
            self.context.sighting.inserts.extend(start.put(open));
            close
        });
        opened.collect()
    }

    pub(super) fn close_sights(&mut self, expr: &Expr, closers: Closers) {
        for close in closers.into_iter().rev() {
            let end = self.place(self.extent(expr).end);
            self.context.sighting.inserts.extend(end.put(close));
        }
    }

    fn expect_result(&mut self, value: &Expr) {
        if self.sights.shows_result {
            self.sights.results.insert(value);
        }
    }

    /// Notes what `expr` binds for the code within it.
    fn expect_bindings(&mut self, expr: &Expr) {
        let source = self.context.source;
        let start = |block: &syn::Block| source.span(block.brace_token.span.open()).start;
        let bound = match expr {
            Expr::If(it) => vec![(start(&it.then_branch), self.bound_by(None, Some(&it.cond)))],
            Expr::While(it) => vec![(start(&it.body), self.bound_by(None, Some(&it.cond)))],
            Expr::ForLoop(it) => vec![(start(&it.body), self.bound_by(Some(&it.pat), None))],
            Expr::Match(it) => Vec::from_iter(it.arms.iter().map(|arm| {
                let bound = match &arm.pat {
                    Pat::Guard(it) => self.bound_by(Some(&it.pat), Some(&it.guard)),
                    pattern => self.bound_by(Some(pattern), None),
                };
                (self.extent(&arm.body).start, bound)
            })),
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => {
                return self.expect_result(value);
            }
            _ => return,
        };
        self.sights.bound.extend(bound.into_iter().filter(|it| !it.1.is_empty()));
    }

    /// In a chain of `let`s, a later operand may move or lend what an earlier one has bound.
    fn bound_by(&self, pattern: Option<&Pat>, test: Option<&Expr>) -> Vec<Variable> {
        let source = self.context.source;
        let mut bound = pattern.map(|it| variables(source, it, false)).unwrap_or_default();
        let mut operands = Vec::from_iter(test.filter(|it| branches::binds(it)));
        while let Some(operand) = operands.pop() {
            if let branches::Form::Binary(_, left, right) = branches::form(operand) {
                operands.extend([right, left]);
                continue;
            }
            let text = &source.text()[self.extent(operand).range()];
            bound.retain(|it| words_in(text).all(|word| word != it.name.trim_start_matches("r#")));
            if let Expr::Let(it) = operand {
                bound.extend(variables(source, &it.pat, false));
            }
        }
        bound
    }

    /// The statements that show new variables, which live through `scope`.
    fn bind(&mut self, bound: Vec<Variable>, scope: Span, kind: SightKind) -> String {
        let notes = bound.into_iter().filter_map(|it| {
            self.declare(&it, scope).then(|| self.note(it.name, it.span, kind) + ";")
        });
        notes.collect()
    }

    /// Returns whether it may be borrowed. Once it has been, the compiler no longer sees that it is
    /// moved or dead: a future would hold it across an `.await`, and a `const fn` would drop it.
    fn declare(&mut self, variable: &Variable, scope: Span) -> bool {
        let is_free = variable.is_plain || !(self.identity.is_const || self.can_suspend_in(scope));
        *self.sights.own.entry(variable.name.clone()).or_insert(true) &= is_free;
        is_free
    }

    fn can_suspend_in(&self, code: Span) -> bool {
        let text = &self.context.source.text()[code.range()];
        let is_unknown = |(at, _): (usize, &str)| {
            let name = text[..at].rsplit(|it| !is_in_word(it)).next().unwrap_or_default();
            macros::known(name).is_none() || self.context.local_macros.contains(name)
        };
        self.sights.is_async
            && (text.contains("await")
                || text.contains('$')
                || text.match_indices('!').any(is_unknown))
    }

    fn makes_plain(&self, value: &Expr) -> bool {
        match value {
            Expr::Lit(_) => true,
            // A `const fn` can use no operator of the user's.
            Expr::Binary(_) | Expr::Cast(_) | Expr::Index(_) | Expr::Reference(_) => {
                self.identity.is_const
            }
            Expr::MethodCall(it) => self.identity.is_const && it.method == "len",
            _ => false,
        }
    }

    /// The note for the variable that `place` is, or is a part of. `is_whole` says that `place` is
    /// itself assigned to, so that a closure has captured just that.
    fn changed(&mut self, place: &Expr, is_whole: bool) -> Option<String> {
        let is_free = !self.identity.is_const && !self.sights.can_suspend;
        let name = match place {
            Expr::Index(it) => return self.changed(&it.expr, false),
            Expr::Unary(it) if matches!(it.op, syn::UnOp::Deref(_)) => {
                return self.changed(&it.expr, false);
            }
            Expr::Path(it) => {
                let name = name_of(it.path.get_ident()?)?;
                self.sights
                    .own
                    .get(&name)
                    .copied()
                    .unwrap_or(is_whole && is_free)
                    .then_some(name)?
            }
            Expr::Field(_)
                if is_free && (is_whole || self.identity.kind == FunctionKind::Function) =>
            {
                self.field_of_self(place)?.0
            }
            _ => return None,
        };
        Some(self.note(name, self.extent(place), SightKind::Variable))
    }

    fn field_of_self(&self, place: &Expr) -> Option<(String, &Ty)> {
        match place {
            Expr::Path(it) if it.path.is_ident("self") => {
                Some(("self".to_owned(), &self.context.sighting.own_type))
            }
            Expr::Field(it) => {
                let (base, owner) = self.field_of_self(&it.base)?;
                let name = quote::ToTokens::to_token_stream(&it.member).to_string();
                Some((format!("{base}.{name}"), self.context.field(owner, &name)?))
            }
            _ => None,
        }
    }

    fn note(&mut self, name: String, span: Span, kind: SightKind) -> String {
        let borrow = format!("&{name}");
        format!("{RUNTIME}::show({}{borrow})", self.arguments(name, span, kind))
    }

    /// What comes before the value, in a call of the runtime's `show` or `shown`.
    fn arguments(&mut self, name: String, span: Span, kind: SightKind) -> String {
        let Sighting { has_unsafe, is_unsafe, .. } = self.context.sighting;
        let follows = !if kind == SightKind::Argument { is_unsafe } else { has_unsafe };
        format!("{CALL},{},{follows},", self.flow.sights.push(Sight { name, span, kind }).site())
    }

    fn put_sights(&mut self, place: Place, notes: String) {
        if !notes.is_empty() {
            self.context.sighting.inserts.extend(place.put([Part::Code(notes)]));
        }
    }
}
