//! Walks a body in the order it runs, and lays down its points and probes.
//!
//! Every fork gets a probe on all its sides but one. That is what leaves a single way between any
//! two probes, so that a path word can be decoded.

mod blocks;
mod branches;
mod expr;
mod extent;
mod loops;
mod lower;
mod macros;
mod matching;
mod pattern_marks;
mod results;
mod sights;
mod switches;

pub(crate) use lower::{binds_name, matches_arguments};

use crate::points::{Kind, Point, Risk};
use crate::rewrite::{self, Around, BLAME, Insert, Leaving, Part, Place, Shape};
use crate::*;
use proc_macro2::TokenStream;
use std::collections::HashSet;
use syn::Expr;

pub(crate) use blocks::Block;
pub use blocks::leading_attributes;
pub use branches::{Form, form, is_compound, unwrapped};
pub use expr::is_compound_assignment;
pub use extent::{attributes, expression_span, operator_offset, statement_span};
pub(crate) use macros::{REPETITION, tokens_hold_code};
pub(crate) use sights::Sighting;

/// One function with the closures and async blocks inside it, while they are being built.
pub(crate) struct Context<'a> {
    pub source: &'a Source,
    /// Macros that the file defines, which therefore are not the standard ones of those names.
    pub local_macros: &'a HashSet<String>,
    pub depth: Depth,
    pub bodies: Vec<Body>,
    pub inserts: Vec<Insert>,
    pub const_inserts: Vec<Insert>,
    pub diverting: crate::rewrite::Diverting,
    pub probing: rewrite::Probing,
    /// The notes that a deep build has on top of its probes.
    pub deep: Vec<Insert>,
    pub comparisons: Vec<Insert>,
    pub sighting: Sighting<'a>,
    pub unmeasured: Vec<(Span, String)>,
    /// Items declared inside the bodies, for the outline to read next.
    pub items: Vec<TokenStream>,
    turn: usize,
}

/// Who a body belongs to.
#[derive(Clone)]
pub(crate) struct Identity {
    /// Added to the enclosing function's name: empty, or such as `::{closure#0}`.
    pub suffix: String,
    pub kind: FunctionKind,
    pub is_const: bool,
    pub id: Fingerprint,
    pub name_id: Fingerprint,
    pub head: Span,
    pub span: Span,
}

pub(crate) struct Body {
    pub identity: Identity,
    pub flow: Result<Flow, String>,
    pub walked: Walked,
}

/// What the builder notes at [`Depth::Data`], for the walk that follows it.
#[derive(Default)]
pub(crate) struct Walked {
    /// Each expression, with the point where it has been evaluated if a path leads there.
    ends: Vec<(Span, Option<PointId>)>,
    /// The code that must stay as it is written.
    quoted: Vec<Span>,
    /// Where the prologue goes.
    start: Option<Place>,
}

/// What a body is made of.
pub(crate) enum Code<'a> {
    Block(Block<'a>),
    Expr(&'a Expr),
}

/// Whether the value of a body may pass through a generic function without changing its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Returns {
    Plainly,
    /// A closure whose signature comes from the return type.
    Closure,
    /// `!`, or such a closure from an `async fn`, where a macro could hide an `.await`.
    Delicately,
}

/// The open end of a path through the code built so far.
#[derive(Clone, Copy)]
struct Tail {
    point: PointId,
    /// Since the last probe there was a choice, or code that might not have come back.
    unsure: bool,
    /// Since the last probe there was a macro that might have jumped.
    may_have_left: bool,
}

struct Builder<'a, 'c> {
    context: &'c mut Context<'a>,
    identity: Identity,
    returns: Returns,
    flow: Flow,
    walked: Walked,
    /// None where no path leads.
    tail: Option<Tail>,
    shapes: Vec<(PointId, Shape)>,
    after_awaits: Vec<PointId>,
    targets: Vec<loops::Target>,
    /// Counts nodes and jumps, to tell whether a stretch of code was straight.
    turnings: usize,
    /// Closures and async blocks found so far.
    children: [usize; 2],
    /// The code that marks patterns, and whether it uses [`BLAME`].
    marks: Vec<Insert>,
    blames: bool,
    /// The latest `let` operand whose statement has marked it.
    marked_let: Option<Span>,
    /// A macro can print the text that is being built, so nothing may go into it.
    is_quoted: bool,
    /// How many guards the code that is being built is inside.
    guards: usize,
    /// The next condition stands right under a `!`.
    is_negated: bool,
    /// Where each macro ends whose value is the result, if no probe can follow that.
    result_ends: Vec<usize>,
    sights: sights::Sights,
}

impl<'a> Context<'a> {
    pub fn new(source: &'a Source, local_macros: &'a HashSet<String>, depth: Depth) -> Context<'a> {
        let (bodies, inserts, const_inserts, diverting, unmeasured, items) = Default::default();
        Context {
            source,
            local_macros,
            depth,
            bodies,
            inserts,
            const_inserts,
            diverting,
            probing: Default::default(),
            deep: Vec::new(),
            comparisons: Vec::new(),
            sighting: Sighting::default(),
            unmeasured,
            items,
            turn: 0,
        }
    }

    /// Builds a body that runs at run time, and those inside it.
    pub fn build(&mut self, identity: Identity, code: Code, returns: Returns) {
        let place = self.bodies.len();
        let mut builder = Builder::new(self, identity.clone(), returns);
        let (start, wrap) = builder.body(code);
        builder.walked.start = Some(start);
        let Builder { mut flow, walked, shapes, after_awaits, marks, blames, .. } = builder;
        let flow = probes::place(&mut flow.points, &after_awaits).map(|probes| {
            flow.probes = probes;
            links::derive(&mut flow);
            flow.points.shrink_to_fit();
            flow
        });

        let entry = rewrite::function_entry(identity.id, identity.name_id, flow.as_ref().ok());
        let mut prologue = vec![Part::Code(entry)];
        let blame = Part::Code(if blames { format!("let mut {BLAME}=0;") } else { String::new() });
        if identity.is_const {
            self.const_inserts.extend(start.put([blame]).into_iter().chain(marks));
            self.add_const_probes(identity.id, flow.as_ref().ok(), start, shapes);
        } else if let Ok(flow) = &flow {
            let known = self.inserts.len();
            for (point, shape) in shapes {
                if let Some(probe) = flow.points[point].probe() {
                    self.inserts.extend(shape.inserts(probe, &flow.probes[probe], self.probing));
                }
            }
            let mut parts = self.inserts[known..].iter().flat_map(|insert| &insert.parts);
            prologue.extend(
                parts.any(|part| matches!(part, Part::OpenCall(_))).then_some(Part::Imports),
            );
            prologue.extend([Part::Code(rewrite::enter(identity.id)), blame]);
            self.inserts.extend(marks);
        }
        // The turn after the prologue's is kept for this, and the one after that for the body.
        let [local, body] = [1, 2].map(|later| Place { turn: start.turn + later, ..start });
        if flow
            .as_ref()
            .is_ok_and(|it| it.switches.rows().iter().any(|it| matches!(it, Switch::Arms(_))))
        {
            self.diverting
                .inserts
                .extend(local.put([Part::Code(format!("let mut {}=0;", switches::TO))]));
        }
        if let Some(close) = wrap {
            prologue.insert(0, Part::OpenBrace);
            self.inserts.extend(body.put([Part::OpenParen]));
            self.inserts.extend(close.put([Part::CloseParen, Part::CloseBrace]));
        }
        self.inserts.push(Insert { offset: start.offset, turn: start.turn, parts: prologue });
        self.bodies.insert(place, Body { identity, flow, walked });
    }

    fn add_const_probes(
        &mut self,
        id: Fingerprint,
        flow: Option<&Flow>,
        start: Place,
        shapes: Vec<(PointId, Shape)>,
    ) {
        let Some(flow) = flow else { return self.const_inserts.clear() };
        self.const_inserts.extend(start.put([Part::Code(rewrite::enter_const(id))]));
        for (point, shape) in shapes {
            if let Some(probe) = flow.points[point].probe() {
                self.const_inserts.extend(shape.inserts(probe, &flow.probes[probe], self.probing));
            }
        }
    }

    /// Builds only the closures and async blocks in code that runs at compile time.
    pub fn build_inner(&mut self, identity: Identity, stmts: &[syn::Stmt]) {
        let mut builder = Builder::new(self, identity, Returns::Plainly);
        stmts.iter().for_each(|stmt| syn::visit::Visit::visit_stmt(&mut builder, stmt));
    }
}

impl<'a, 'c> Builder<'a, 'c> {
    fn new(context: &'c mut Context<'a>, identity: Identity, returns: Returns) -> Self {
        let mut flow = Flow::default();
        let entry = flow.points.push(Point::new(Kind::Entry(identity.head)));
        flow.points.push(Point::new(Kind::Exit(Span::at(identity.span.end - 1))));
        let tail = Some(Tail { point: entry, unsure: false, may_have_left: false });
        let (shapes, after_awaits, targets, turnings, children) = Default::default();
        Builder {
            context,
            identity,
            returns,
            flow,
            walked: Walked::default(),
            tail,
            shapes,
            after_awaits,
            targets,
            turnings,
            children,
            marks: Vec::new(),
            blames: false,
            marked_let: None,
            is_quoted: false,
            guards: 0,
            is_negated: false,
            result_ends: Vec::new(),
            sights: Default::default(),
        }
    }

    /// Returns where the prologue goes, and where its braces close if the body has none.
    fn body(&mut self, code: Code) -> (Place, Option<Place>) {
        let (inside, end) = match &code {
            Code::Block(block) => {
                let inside = self.inside(block);
                (inside, Span { start: inside.end, end: inside.end + 1 })
            }
            Code::Expr(expr) => (self.extent(expr), self.extent(expr)),
        };
        let start = self.place(inside.start);
        self.context.turn += 2;
        self.sight_entry(&code, inside, start);
        let outermost = self.place(inside.start);
        let open = self.place(inside.start);
        match &code {
            Code::Block(block) => {
                self.note_last(block.stmts);
                self.block(block)
            }
            Code::Expr(expr) => self.lone_statement(expr),
        }
        let around = Around { open, close: self.place(inside.end) };
        let is_block = matches!(code, Code::Block(_));
        self.settle_value(if is_block {
            Shape::AfterBody(around)
        } else {
            Shape::AfterValue(around)
        });
        self.exit(ExitKind::End, end);
        self.leave_const(outermost, inside.end, Leaving::Body);
        (start, (!is_block).then(|| self.place(inside.end)))
    }

    /// A `const fn` can have no guard, so each way out of it must tell the recorder.
    fn leave_const(&mut self, open: Place, end: usize, leaving: Leaving) {
        if self.identity.is_const {
            let around = Around { open, close: self.place(end) };
            self.context.const_inserts.extend(rewrite::leave_const(around, leaving));
        }
    }

    /// Builds a closure or an async block as a function of its own.
    fn child(&mut self, kind: FunctionKind, head: Span, span: Span, code: Code, returns: Returns) {
        let (word, count) = match kind {
            FunctionKind::AsyncBlock => ("async", &mut self.children[1]),
            _ => ("closure", &mut self.children[0]),
        };
        let part = format!("::{{{word}#{count}}}");
        *count += 1;
        let Identity { suffix, id, name_id, .. } = &self.identity;
        let (id, name_id) = (id.and(&part), name_id.and(&part));
        let identity = Identity {
            suffix: format!("{suffix}{part}"),
            kind,
            is_const: false,
            id,
            name_id,
            head,
            span,
        };
        self.context.build(identity, code, returns);
    }

    fn span(&self, span: proc_macro2::Span) -> Span {
        self.context.source.span(span)
    }

    fn extent(&self, expr: &Expr) -> Span {
        expression_span(self.context.source, expr)
    }

    /// Notes that the code at `span` has been evaluated.
    fn note_end(&mut self, span: impl FnOnce(&Self) -> Span) {
        if self.context.depth == Depth::Data {
            self.walked.ends.push((span(self), self.tail.map(|tail| tail.point)));
        }
    }

    fn text(&self, span: Span) -> String {
        self.context.source.excerpt(span)
    }

    fn next_turn(&mut self) -> usize {
        self.context.turn += 1;
        self.context.turn
    }

    /// Places are taken in source order, so that inserts at one offset nest properly.
    fn place(&mut self, offset: usize) -> Place {
        Place { offset, turn: self.next_turn() }
    }

    /// Adds a point to the current path, if there is one.
    fn push(&mut self, kind: Kind) -> Option<PointId> {
        let tail = self.tail.as_mut()?;
        let point = self.flow.points.push(Point::new(kind));
        self.flow.points[tail.point].next.push(point);
        tail.point = point;
        Some(point)
    }

    fn event(&mut self, event: Event) {
        self.push(Kind::Event(event));
    }

    fn code(&mut self, risk: Risk, span: Span) {
        let Some(tail) = &mut self.tail else { return };
        tail.unsure |= risk != Risk::None;
        // Runs of plain code share a point, which keeps large bodies small.
        match &mut self.flow.points[tail.point].kind {
            Kind::Code(known, extent) if *known == risk || risk == Risk::None => {
                *extent =
                    Span { start: extent.start.min(span.start), end: extent.end.max(span.end) };
            }
            _ => drop(self.push(Kind::Code(risk, span))),
        }
    }

    /// Marks the end of a scope, where a destructor may panic.
    fn drops(&mut self) {
        self.push(Kind::Drops);
        self.tail.iter_mut().for_each(|tail| tail.unsure = true);
    }

    /// Adds a probe to the current path. Its shape is given once the code after it is known.
    fn reserve_probe(&mut self) -> Option<PointId> {
        let point = self.push(Kind::Probe(Some(ProbeId::new(0))))?;
        self.tail = Some(Tail { point, unsure: false, may_have_left: false });
        Some(point)
    }

    fn probe(&mut self, shape: Shape) {
        if let Some(point) = self.reserve_probe() {
            self.shapes.push((point, shape));
        }
    }

    /// Builds what `inside` builds, with a probe before it that wraps `span`.
    fn probe_around<T>(&mut self, span: Span, inside: impl FnOnce(&mut Self) -> T) -> T {
        let probe = self.reserve_probe();
        let (around, result) = self.around(span, inside);
        self.shapes.extend(probe.map(|point| (point, Shape::Block(around))));
        result
    }

    fn around<T>(&mut self, span: Span, inside: impl FnOnce(&mut Self) -> T) -> (Around, T) {
        let open = self.place(span.start);
        let result = inside(self);
        (Around { open, close: self.place(span.end) }, result)
    }

    /// Adds a probe if a macro might have jumped since the last, so that this can be told.
    fn settle(&mut self, shape: Shape) {
        if self.tail.is_some_and(|tail| tail.may_have_left) {
            self.probe(shape);
        }
    }

    /// The same for a returned value. Where it cannot be done, the link's end stays unseen.
    fn settle_value(&mut self, shape: Shape) {
        if self.returns == Returns::Plainly {
            self.settle(shape);
        }
    }

    /// Ends the current path in a fork. [`Builder::side`] starts each way out of it.
    fn fork(&mut self, kind: Option<NodeKind>, span: Span) -> Option<Tail> {
        self.turnings += usize::from(kind.is_some());
        self.push(Kind::Fork(kind, span));
        self.tail.take().map(|tail| Tail { unsure: true, ..tail })
    }

    fn side(&mut self, fork: Tail, outcome: Outcome, events: &[Event]) -> Side {
        self.tail = Some(fork);
        let first = self.push(Kind::Outcome(Box::new(outcome)));
        events.iter().for_each(|&event| self.event(event));
        Side { first, tail: self.tail.take().expect("the fork is on a path") }
    }

    /// Goes on from where all of `sides` meet.
    fn join(&mut self, sides: impl IntoIterator<Item = Side>, at: Span) {
        let sides: Vec<Side> = sides.into_iter().collect();
        for first in sides.iter().filter_map(|side| side.first) {
            self.flow.points[first].turn = self.next_turn();
        }
        self.tail = match sides[..] {
            [] => None,
            [only] => Some(only.tail),
            _ => {
                let turn = self.next_turn();
                let point = self.flow.points.push(Point { turn, ..Point::new(Kind::Join(at)) });
                sides.iter().for_each(|side| self.flow.points[side.tail.point].next.push(point));
                let may_have_left = sides.iter().any(|side| side.tail.may_have_left);
                Some(Tail { point, unsure: true, may_have_left })
            }
        };
    }

    /// Sets the current path aside, to be joined later.
    fn suspend(&mut self) -> Option<Side> {
        self.tail.take().map(|tail| Side { first: None, tail })
    }

    fn jump_to(&mut self, point: PointId) {
        if let Some(tail) = self.tail.take() {
            self.turnings += 1;
            self.flow.points[tail.point].next.push(point);
        }
    }

    fn exit(&mut self, kind: ExitKind, span: Span) {
        if self.tail.is_none() {
            return;
        }
        if matches!(kind, ExitKind::Return | ExitKind::Try) {
            self.leave_loops(0);
        }
        let exit = self.flow.exits.push(Exit { kind, span });
        self.event(Event::Exit(exit));
        self.jump_to(self.flow.points.exit());
    }
}

/// A path that has been set aside.
#[derive(Clone, Copy)]
struct Side {
    /// The outcome that it starts with, if the builder has yet to take it up.
    first: Option<PointId>,
    tail: Tail,
}
