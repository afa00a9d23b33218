//! What a story needs to know of each function, worked out when it is first called.

use crate::project::naming::last_part;
use crate::project::{Function, FunctionId, Project};
use cfgmark_flow::{
    DecisionId, Decoder, Fingerprint, Flow, LoopId, Sight, SightId, Span, StatementId, Table,
};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

pub struct Codes<'p> {
    project: &'p Project,
    codes: Table<FunctionId, OnceCell<Option<Box<Code<'p>>>>>,
    /// Those of the files that have been read, until a function takes its own.
    sights: RefCell<HashMap<Fingerprint, Table<SightId, Sight>>>,
}

pub struct Code<'p> {
    pub function: Function<'p>,
    pub flow: &'p Flow,
    pub decoder: Decoder<'p>,
    pub roles: Table<StatementId, Role>,
    pub sights: Table<SightId, Sight>,
    /// The last part of its name.
    pub short_name: &'p str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    If(DecisionId),
    Loop(LoopId),
    /// It only holds what is told.
    Block,
}

impl<'p> Codes<'p> {
    pub fn new(project: &'p Project) -> Codes<'p> {
        let codes = project.functions().map(|_| OnceCell::new()).collect();
        Codes { project, codes, sights: RefCell::default() }
    }

    /// Nothing if it has no graph, and so no probes.
    pub fn get(&self, id: FunctionId) -> Option<&Code<'p>> {
        self.codes[id].get_or_init(|| self.make(self.project.function(id)).map(Box::new)).as_deref()
    }

    fn make(&self, function: Function<'p>) -> Option<Code<'p>> {
        let (flow, mut sights) = (function.code.flow.as_ref().ok()?, self.sights.borrow_mut());
        if !sights.contains_key(&function.code.id) {
            let macros = self.project.macros(function.file.package);
            let all = function.file.read_deep(&macros)?.functions.into_iter();
            sights.extend(all.filter_map(|it| Some((it.id, it.flow.ok()?.sights))));
        }
        let source = &function.file.text.source;
        let decisions = flow.decisions.iter().map(|(id, it)| (it.span.start, id));
        let decisions: HashMap<usize, DecisionId> = decisions.collect();
        let loops: HashMap<_, _> = flow.loops.iter().map(|(id, it)| (it.span.start, id)).collect();
        let role = |span: &Span| {
            let text = &source.text()[span.range()];
            let word = text.split(|it| !cfgmark_flow::is_in_word(it)).next();
            let test = || decisions.get(&source.next_token(span.start + "if".len()));
            match (word.unwrap_or_default(), loops.get(&span.start)) {
                (_, Some(&id)) => Role::Loop(id),
                ("if", _) => test().map_or(Role::Plain, |&it| Role::If(it)),
                ("unsafe", _) => Role::Block,
                _ if text.starts_with('{') => Role::Block,
                _ => Role::Plain,
            }
        };
        Some(Code {
            function,
            flow,
            decoder: Decoder::new(flow),
            roles: flow.statements.rows().iter().map(role).collect(),
            sights: sights.remove(&function.code.id)?,
            short_name: last_part(&function.code.name),
        })
    }
}

impl Code<'_> {
    /// A statement on one line, as far as the first statement or arm inside it.
    pub fn statement(&self, id: StatementId) -> String {
        let (source, span) = (&self.function.file.text.source, self.flow.statements[id]);
        if let Role::If(decision) = self.roles[id] {
            return format!("if {}", self.flow.decisions[decision].text);
        }
        let arms = self.flow.arms.rows().iter().map(|arm| &arm.span);
        let inner = self.flow.statements.rows().iter().chain(arms);
        let inner = inner.filter(|it| span.contains(**it) && it.start > span.start);
        let before = inner.map(|it| &source.text()[span.start..it.start]).min_by_key(|it| it.len());
        let Some(brace) = before.and_then(|it| it.rfind('{')) else { return source.excerpt(span) };
        let head = source.excerpt(Span { start: span.start, end: span.start + brace });
        Vec::from_iter(head.lines().map(str::trim)).join(" ").trim_end().to_owned() + " {…}"
    }
}
