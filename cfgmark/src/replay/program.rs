//! What a replay needs of each function, worked out when the function is first called.

use super::models::Model;
use crate::data::control::{self, Control};
use crate::data::{Declared, Kind, Touches, Types};
use crate::project::{Function, FunctionId, Project};
use cfgmark_flow::data::*;
use cfgmark_flow::{Decoder, Event, ExitKind, Flow, HopId, Id, LinkId, ProbeId, RunId, Table, ids};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

ids! {
    /// An operation of any function.
    pub SiteId;
}

/// Macros of these names are taken to make no jump.
const LOGGING: [&str; 8] = ["trace", "debug", "info", "warn", "error", "log", "event", "span"];
/// In a test, a macro with one of these in its name is taken for an assertion.
const ASSERTING: [&str; 5] = ["assert", "check", "ensure", "expect", "verify"];

pub struct Programs<'p> {
    pub project: &'p Project,
    pub declared: &'p Declared<'p>,
    all: Table<FunctionId, OnceLock<Option<Program<'p>>>>,
    first_sites: Vec<usize>,
}

pub struct Program<'p> {
    pub function: Function<'p>,
    pub flow: &'p Flow,
    pub data: &'p Data,
    pub body: BodyId,
    pub decoder: Decoder<'p>,
    pub control: Control,
    /// After each probe, the way on which a call can make calls before it passes another.
    pub open_ways: Table<ProbeId, HopId>,
    pub is_test_code: bool,
    /// How many choices it has.
    pub tests: usize,
    /// Those of its variables whose type is known to have a destructor.
    pub variables_of_types: Vec<(VariableId, Name)>,
    first_site: usize,
    facts: Vec<Facts>,
    sides: OnceLock<Sides>,
}

/// What only a relevant slice asks for.
struct Sides {
    writes: FxHashMap<OpId, Vec<(Place, Kind)>>,
    /// For each link that starts with an outcome, its fork and its own run.
    by_link: FxHashMap<LinkId, (RunId, RunId, OnceLock<Vec<Written>>)>,
}

/// A place, and whether the write is to what it points to.
type Written = (Place, bool);

/// What is known of one operation before any run.
#[derive(Default)]
pub struct Facts {
    /// The choices that decide whether it is done, and its own number if it is one.
    pub deciders: Box<[u32]>,
    pub test: Option<u32>,
    /// In a test, it fails the test if its inputs are wrong.
    pub is_oracle: bool,
    pub may_jump: bool,
    pub changes_receiver: bool,
    pub changes_lent_receiver: bool,
    pub model: Model,
    /// Its result holds no pointer.
    pub gives_plain: bool,
    /// The type of what it is called on, or under, if that is a type of the workspace or of std.
    pub owner: Option<Name>,
    pub is_async: bool,
    /// The function that its closure is.
    pub closure: Option<FunctionId>,
    /// The captured variables that its closure may change.
    pub changed: Vec<VariableId>,
}

impl<'p> Programs<'p> {
    /// `project` must have data.
    pub fn new(project: &'p Project, declared: &'p Declared<'p>) -> Programs<'p> {
        let mut sites = 0;
        let first_sites = project.functions().map(|function| {
            let own = function
                .code
                .flow
                .iter()
                .flat_map(|it| &it.data)
                .map(|it| it.0.bodies[it.1].ops.len());
            let first = sites;
            sites += own.sum::<usize>();
            first
        });
        let all = project.functions().map(|_| OnceLock::new()).collect();
        Programs { project, declared, all, first_sites: first_sites.collect() }
    }

    /// Nothing if the function has no data.
    pub fn get(&self, id: FunctionId) -> Option<&Program<'p>> {
        self.all[id].get_or_init(|| Program::new(self, self.project.function(id))).as_ref()
    }

    /// Whether any replay has come to the function.
    pub fn has_met(&self, id: FunctionId) -> bool {
        self.all[id].get().is_some()
    }

    /// Only for a site that a replay gave.
    pub fn site(&self, site: SiteId) -> (&Program<'p>, OpId) {
        let function = self.first_sites.partition_point(|&first| first <= site.index()) - 1;
        let program = self.get(FunctionId::new(function)).expect("it has run");
        (program, OpId::new(site.index() - program.first_site + program.own().ops.start))
    }
}

impl<'p> Program<'p> {
    fn new(programs: &Programs<'p>, function: Function<'p>) -> Option<Program<'p>> {
        let flow = function.code.flow.as_ref().ok()?;
        let (data, body) = flow.data.as_ref().map(|it| (&*it.0, it.1))?;
        let (decoder, control) = (Decoder::new(flow), Control::new(flow, data));
        let calls_on = |hop: &HopId| {
            let events = decoder.hops()[*hop].iter();
            (
                events
                    .filter(|it| matches!(it, Event::Op(op) if can_call(&data.ops[*op].action)))
                    .count(),
                decoder.hops()[*hop].len(),
            )
        };
        let open_ways = decoder
            .probes()
            .map(|at| decoder.ways(at).max_by_key(calls_on).expect("one way is certain"));
        let mut program = Program {
            function,
            flow,
            data,
            body,
            open_ways: open_ways.collect(),
            sides: OnceLock::new(),
            is_test_code: function.marks().test_code,
            tests: 0,
            variables_of_types: Vec::new(),
            first_site: programs.first_sites[function.id.index()],
            facts: Vec::new(),
            decoder,
            control,
        };
        let types = Types::new(data, programs.declared);
        program.facts =
            data.ops_within(body).map(|(op, _)| program.learn(programs, &types, op)).collect();
        program.learn_control();
        let defined = program.own_ops().filter_map(|(_, op)| match &op.action {
            Action::Write { to, kind: WriteKind::Bind, .. } => {
                Some((to.root, types.of(to.root).name()?.clone()))
            }
            _ => None,
        });
        program.variables_of_types =
            defined.filter(|it| programs.declared.has_destructor(&it.1)).collect();
        Some(program)
    }

    fn learn(&self, programs: &Programs, types: &Types, op: OpId) -> Facts {
        let mut facts = Facts::default();
        match &self.data.ops[op].action {
            Action::Call(call) => {
                let (changes, name) =
                    (types.changes(call), call.callee.name().map_or("", |it| &**it));
                (facts.changes_receiver, facts.changes_lent_receiver) =
                    (changes.receiver, changes.lent_receiver);
                facts.owner = match &call.callee {
                    Callee::Function { owner, .. } => owner.clone(),
                    Callee::Method { receiver, .. } => {
                        types.target(types.place(receiver)).ty.name().cloned()
                    }
                    _ => None,
                };
                facts.model = Model::of(call, facts.owner.as_deref());
                facts.gives_plain = is_plain(types.of(call.to)) || name.starts_with("is_");
                facts.is_async = types.callees(call).0.iter().any(|it| it.is_async);
                facts.is_oracle = ["unwrap", "expect", "unwrap_err", "expect_err"].contains(&name);
            }
            Action::Compute { to, method, .. } => {
                facts.gives_plain = method.is_some() || is_plain(types.of(*to))
            }
            Action::Check(_) => facts.is_oracle = true,
            Action::Opaque { .. } => {
                let name = self.macro_name(op).unwrap_or_default();
                facts.is_oracle = ASSERTING.iter().any(|it| name.contains(it));
                facts.may_jump = !LOGGING.contains(&name) && !name.contains("assert");
            }
            Action::Closure { body, .. } => {
                let lead = programs.project.lead_of(self.function).id.index();
                let mut later = programs.project.functions().skip(lead);
                facts.closure =
                    later.find(|it| Some(it.code.id) == self.data.bodies[*body].id).map(|it| it.id);
                facts.changed = crate::data::changed_captures(types, *body);
            }
            _ => {}
        }
        facts.is_oracle &= self.is_test_code;
        facts
    }

    fn learn_control(&mut self) {
        let (control, first) = (&self.control, self.own().ops.start);
        let tests = control.tests.iter().filter_map(|(run, test)| Some((run, (*test)?)));
        let fails = |event: &Event| {
            let Event::Exit(exit) = *event else { return false };
            let kind = &self.flow.exits[exit].kind;
            matches!(kind, ExitKind::Panic | ExitKind::Unreachable | ExitKind::Try)
        };
        for (number, (run, test)) in tests.enumerate() {
            let mut sides = control.runs[run].next.iter().map(|&side| &control.runs[side]);
            let facts = &mut self.facts[test.index() - first];
            facts.is_oracle = self.is_test_code && sides.any(|side| side.events.iter().any(fails));
            (facts.test, self.tests) = (Some(number as u32), number + 1);
        }
        for (id, run) in control.runs.iter() {
            let deciders: Box<[u32]> = control.deciders[id]
                .iter()
                .filter_map(|it| self.facts[it.index() - first].test)
                .collect();
            control::ops(run)
                .for_each(|op| self.facts[op.index() - first].deciders = deciders.clone());
        }
    }

    pub fn own(&self) -> &'p Body {
        &self.data.bodies[self.body]
    }

    /// Without those of the closures in it.
    pub fn own_ops(&self) -> impl Iterator<Item = (OpId, &'p Op)> + use<'p> {
        let body = self.body;
        self.data.ops_within(body).filter(move |it| it.1.body == body)
    }

    /// The last name of the macro that an operation is a call of. A template's `$expected` is
    /// opaque as such a call is, and has none.
    pub fn macro_name(&self, op: OpId) -> Option<&'p str> {
        let text = &self.function.file.text.source.text()[self.data.ops[op].span.range()];
        let path = text.split_once('!')?.0;
        let name = path.rsplit(':').next()?.trim();
        name.chars().all(cfgmark_flow::is_in_word).then_some(name)
    }

    /// That of the function itself, and not of a closure.
    pub fn signature(&self) -> Option<&'p Signature> {
        self.data
            .signature
            .as_ref()
            .filter(|_| self.function.code.kind == cfgmark_flow::FunctionKind::Function)
    }

    #[inline]
    pub fn facts(&self, op: OpId) -> &Facts {
        &self.facts[op.index() - self.own().ops.start]
    }

    #[inline]
    pub fn site(&self, op: OpId) -> SiteId {
        SiteId::new(self.first_site + op.index() - self.own().ops.start)
    }

    /// The place that an operation writes to, or lends to be written to.
    pub fn written(&self, op: OpId) -> Option<&'p Place> {
        match &self.data.ops[op].action {
            Action::Write { to: place, .. }
            | Action::Borrow { of: place, is_mutable: true, .. } => Some(place),
            Action::Call(call) if self.facts(op).changes_receiver => call.callee.place(),
            _ => None,
        }
    }

    /// The choice that `link` is an outcome of, and the places that its other outcomes could have
    /// written to.
    pub fn passed_over(&self, link: LinkId, declared: &Declared) -> Option<(OpId, &[Written])> {
        let sides = self.sides.get_or_init(|| {
            let (control, types) = (&self.control, Types::new(self.data, declared));
            let touches = Touches::new(&types, self.body);
            let writes = self.own_ops().map(|(id, op)| (id, touches.writes(op)));
            let forks = control.tests.iter().filter(|it| it.1.is_some());
            let links = forks.flat_map(|(fork, _)| {
                control.runs[fork].next.iter().filter_map(move |&side| {
                    Some((control.runs[side].begins?, (fork, side, OnceLock::new())))
                })
            });
            Sides { writes: writes.collect(), by_link: links.collect() }
        });
        let (fork, side, places) = sides.by_link.get(&link)?;
        let find = || self.written_in(sides, &self.control.passed_over(*fork, *side));
        Some((self.control.tests[*fork]?, places.get_or_init(find)))
    }

    /// Without the variables that are bound in those runs, which no other code can see.
    fn written_in(&self, sides: &Sides, runs: &[RunId]) -> Vec<Written> {
        let ops = runs.iter().flat_map(|&run| control::ops(&self.control.runs[run]));
        let writes = Vec::from_iter(ops.filter_map(|it| sides.writes.get(&it)).flatten());
        let bound = writes.iter().filter(|it| matches!(it.1, Kind::Binding | Kind::Parameter));
        let (inner, mut seen) =
            (FxHashSet::from_iter(bound.map(|it| it.0.root)), FxHashSet::default());
        let outer = writes.into_iter().filter(|it| {
            self.data.variables[it.0.root].name.is_some() && !inner.contains(&it.0.root)
        });
        let written = outer.map(|(place, kind)| {
            let index = place.steps.iter().position(|it| matches!(it, Step::Index(Some(_), _)));
            let steps = place.steps[..index.unwrap_or(place.steps.len())].to_vec();
            (Place { root: place.root, steps }, index.is_some() || *kind == Kind::Possible)
        });
        written.filter(|it| seen.insert(format!("{it:?}"))).collect()
    }
}

/// Whether traced code can run while it is being done.
pub fn can_call(action: &Action) -> bool {
    matches!(
        action,
        Action::Call(_) | Action::Compute { .. } | Action::Check(_) | Action::Opaque { .. }
    )
}

fn is_plain(ty: &Ty) -> bool {
    crate::data::is_number(ty) || ty.name().is_some_and(|it| &**it == "String")
}
