//! The line that a slice starts from, and which of its values are meant.

use super::lines;
use super::model::{self, Line, What};
use crate::data::control;
use crate::diagnostic::Diagnostic;
use crate::project::File;
use crate::replay::{Program, Programs};
use crate::words::likeliest;
use cfgmark_flow::data::*;
use cfgmark_flow::{Event, Position, Span, StatementId};
use rustc_hash::FxHashSet;

pub struct Start<'p> {
    pub program: &'p Program<'p>,
    pub line: usize,
    /// Its operations, sorted.
    pub ops: Vec<OpId>,
    /// If it has none, as with `break`: its statement, and the choices that lead to that.
    pub jump: Option<(StatementId, &'p [OpId])>,
    /// Its first operation, or that statement.
    pub span: Span,
    /// As it was written, and what it names. Its value is the one that the line leaves.
    pub variable: Option<(String, Place)>,
    /// The temporaries whose values leave the line, or are handed to a call that gives nothing.
    pub results: FxHashSet<VariableId>,
}

impl<'p> Start<'p> {
    /// A line that has a closure on it is taken for a line of the function around that.
    pub fn new(
        programs: &'p Programs<'p>,
        file: &File,
        line: usize,
        variable: Option<&str>,
    ) -> Result<Start<'p>, Diagnostic> {
        let (source, name) = (&file.text.source, &file.text.name);
        let has_line = |it: Span| (source.line(it.start)..=source.line(it.end)).contains(&line);
        let around = programs.project.functions().filter(|it| it.file.id == file.id);
        let around: Vec<_> = around.filter(|it| has_line(it.code.span)).collect();
        let all = || around.iter().filter_map(|it| programs.get(it.id));
        let on_line = |it: &Program, op| source.line(it.data.ops[op].span.start) == line;
        let in_statement = |it: &Program, op| lines::of(it, op).contains(&line);
        let tests: [&dyn Fn(&'p Program<'p>, OpId) -> bool; 2] = [&on_line, &in_statement];
        let mut found = tests.iter().flat_map(|test| {
            all().map(move |it| {
                (it, Vec::from_iter(ops_to_start_from(it).filter(|&op| test(it, op))))
            })
        });
        let found = found
            .find(|it| !it.1.is_empty())
            .map(|(program, ops)| (program, program.data.ops[ops[0]].span, ops, None));
        let jump = || {
            all().find_map(|program| {
                let jump = jump_on(program, line)?;
                Some((program, program.flow.statements[jump.0], Vec::new(), Some(jump)))
            })
        };
        let Some((program, span, ops, jump)) = found.or_else(jump) else {
            around.iter().try_for_each(|it| it.flow().map(drop))?;
            let error = Diagnostic::error(format!("nothing is worked out at {name}:{line}"));
            let error = match source.offset(Position { line, column: 1 }) {
                Some(at) => error.at(file.text.place(Span::at(at)), ""),
                None => error.note("note", "the file has no such line"),
            };
            return Err(error.help("give a line that has a statement or a choice on it"));
        };
        let mut start = Start {
            program,
            line,
            results: results(program, &ops),
            ops,
            jump,
            span,
            variable: None,
        };
        if let Some(written) = variable {
            if jump.is_some() {
                let error =
                    Diagnostic::error("this line reads no variable").at(file.text.place(span), "");
                return Err(
                    error.help("leave out `--variable`, or give a line that works something out")
                );
            }
            start.variable = Some((written.to_owned(), start.place(written)?));
        }
        Ok(start)
    }

    pub fn has(&self, op: OpId) -> bool {
        self.ops.binary_search(&op).is_ok()
    }

    pub(super) fn origin(&self) -> model::Origin {
        let place = Line { file: self.program.function.file.text.name.clone(), line: self.line };
        let variable = self.variable.as_ref().map(|it| it.0.clone());
        let named = variable.as_ref().map(|it| format!("`{it}` at ")).unwrap_or_default();
        let text = format!("{named}{}:{}", place.file, place.line);
        model::Origin { variable, ..model::Origin::new(What::Line, text, Some(place)) }
    }

    /// `written` is a variable, with any fields and literal indexes.
    fn place(&self, written: &str) -> Result<Place, Diagnostic> {
        let data = self.program.data;
        let mut names = written.split(['.', '[']).map(|it| it.trim_end_matches(']').trim());
        let name = names.next().unwrap_or_default().trim_start_matches("r#");
        let visible = data.variables.ids().filter(|&it| self.can_see(it));
        let visible: Vec<_> =
            visible.filter_map(|it| Some((it, &**data.variables[it].name.as_ref()?))).collect();
        let span = self.span;
        let error =
            |text| Diagnostic::error(text).at(self.program.function.file.text.place(span), "");
        let Some(&(root, _)) = visible.iter().rfind(|it| it.1 == name) else {
            let error = error(format!("there is no variable `{name}` here"));
            let guess = likeliest(name, visible.iter().map(|it| it.1));
            return Err(error.suggest(guess));
        };
        let indexes = written.split('[').skip(1).filter_map(|it| it.split(']').next());
        if let Some(index) = indexes.map(str::trim).find(|it| it.parse::<u64>().is_err()) {
            return Err(error(format!("the index `{index}` is not a number"))
                .help(format!("give it as in `{name}[0]`, or leave it out")));
        }
        Ok(Place { root, steps: names.map(|it| Step::Field(it.into())).collect() })
    }

    fn can_see(&self, id: VariableId) -> bool {
        let (program, variable) = (self.program, &self.program.data.variables[id]);
        let source = &program.function.file.text.source;
        if variable.body != program.body {
            return program.own().captures.contains(&id);
        }
        let at = self.span.start;
        let around = program.flow.statements.rows().iter().filter(|it| it.contains(variable.span));
        let statement = around.min_by_key(|it| it.end - it.start);
        let Some(statement) = statement.filter(|_| variable.origin == Origin::Local) else {
            return true;
        };
        if source.line(variable.span.start) > self.line || at < statement.end {
            return source.line(variable.span.start) <= self.line;
        }
        // Only a `let` outlives its statement, until its block is closed.
        let before = &source.text()[statement.start..variable.span.start];
        let between = source.token_spans().into_iter();
        let mut between = between.filter(|it| (statement.end..at).contains(&it.start));
        let depth = between.try_fold(0_usize, |depth, it| match &source.text()[it.range()] {
            "{" => Some(depth + 1),
            "}" => depth.checked_sub(1),
            _ => Some(depth),
        });
        before.starts_with("let") && !before.contains(" = ") && depth.is_some()
    }
}

fn jump_on<'p>(program: &'p Program, line: usize) -> Option<(StatementId, &'p [OpId])> {
    let (control, source) = (&program.control, &program.function.file.text.source);
    let mut events =
        control.runs.iter().flat_map(|(id, run)| run.events.iter().map(move |it| (id, it)));
    events.find_map(|(run, event)| match *event {
        Event::Statement(id) if source.line(program.flow.statements[id].start) == line => {
            Some((id, &control.deciders[run][..]))
        }
        _ => None,
    })
}

/// Without those that no call comes to, or that only hand on the value of an `if`, a `match` or a
/// block.
fn ops_to_start_from(program: &Program) -> impl Iterator<Item = OpId> {
    let hands_on = |op: &Op| {
        let source = &program.function.file.text.source;
        matches!(op.action, Action::Write { kind: WriteKind::Yield, .. })
            && source.line(op.span.start) != source.line(op.span.end)
            && !lines::is_plain(program, op.span)
    };
    let live: FxHashSet<OpId> = program.control.runs.rows().iter().flat_map(control::ops).collect();
    program.own_ops().filter(move |it| live.contains(&it.0) && !hands_on(it.1)).map(|it| it.0)
}

fn results(program: &Program, ops: &[OpId]) -> FxHashSet<VariableId> {
    let data = program.data;
    let used_by = |ops: &mut dyn Iterator<Item = OpId>| -> FxHashSet<VariableId> {
        ops.flat_map(|op| data.ops[op].action.operands()).map(|it| it.root).collect()
    };
    let here = used_by(&mut ops.iter().copied());
    let anywhere = used_by(&mut data.ops_within(program.body).map(|it| it.0));
    let mut results = FxHashSet::default();
    for op in ops.iter().map(|&it| &data.ops[it]) {
        let Some(to) = op.action.made() else { continue };
        // The message of an assertion has no bearing on it.
        let is_message = op.is_unseen && matches!(op.action, Action::Compute { .. });
        if !here.contains(&to) && (anywhere.contains(&to) || !is_message) {
            results.insert(to);
        }
        if let (Action::Call(call), false) = (&op.action, anywhere.contains(&to)) {
            results.extend(&call.arguments);
        }
    }
    results
}
