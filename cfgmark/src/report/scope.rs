//! Decides which functions a report measures, and which code it must list as unmeasured.

use super::model::Unmeasured;
use crate::project::{File, Function, Project};
use crate::records::Recording;
use cfgmark_flow::{Flow, FunctionKind, Marks, Span};

#[derive(Default)]
pub struct Scope<'p> {
    pub measured: Vec<(Function<'p>, &'p Flow)>,
    pub unmeasured: Vec<Unmeasured>,
    /// How many functions were never meant to be traced.
    pub untraced: usize,
}

impl<'p> Scope<'p> {
    pub fn of_packages(project: &'p Project, recording: &Recording) -> Scope<'p> {
        let functions = project.functions().filter(|function| project.is_selected(function.file));
        let mut scope = Scope::of_functions(project, recording, functions);
        for file in project.files.rows().iter().filter(|file| project.is_selected(file)) {
            let is_wanted = |own: Marks| recording.covers(file.marks(own));
            for code in file.outline.unmeasured.iter().filter(|code| is_wanted(code.marks)) {
                scope.list(project.prefix(file) + &code.name, file, code.span, &code.reason);
            }
            if let Some(problem) =
                file.problem.as_ref().filter(|_| !file.marks(Marks::default()).test_code)
            {
                let reason = format!(
                    "at line {}, {}",
                    file.text.source.line(problem.span.start),
                    problem.message
                );
                let whole = Span { start: 0, end: file.text.source.text().len() };
                scope.list(project.prefix(file) + "*", file, whole, &reason);
            }
        }
        scope.unmeasured.sort_by_cached_key(|it| (it.place.text.name.clone(), it.place.span));
        scope
    }

    pub fn of_functions(
        project: &'p Project,
        recording: &Recording,
        functions: impl Iterator<Item = Function<'p>>,
    ) -> Scope<'p> {
        let mut scope = Scope::default();
        functions.for_each(|function| scope.add(project, recording, function));
        scope
    }

    fn add(&mut self, project: &Project, recording: &Recording, function: Function<'p>) {
        let Function { name, file, code, .. } = function;
        let (marks, compiled) = (function.marks(), &recording.compiled);
        if !recording.traces(function) {
            self.untraced += usize::from(!marks.test_code && code.kind == FunctionKind::Function);
            return;
        }
        // A closure that is missing from a function which is otherwise the same is under `#[cfg]`.
        let lead = project.lead_of(function).code;
        let is_built =
            compiled.has(code.name_id) || (compiled.has(lead.name_id) && !compiled.has(lead.id));
        let is_left_out = !is_built && (marks.conditional || compiled.has(lead.id));
        match &code.flow {
            _ if marks.coverage_off => {}
            // Only a body that could be parsed can tell the catalog that it was built.
            Err(reason) if !is_left_out || project.unit_of(function).inserts.is_empty() => {
                self.list(name.to_owned(), file, code.span, reason);
            }
            Ok(flow) if is_built => {
                self.measured.push((function, flow));
                for (span, reason) in &code.blind_spots {
                    self.list(name.to_owned(), file, *span, reason);
                }
            }
            _ if is_left_out => {}
            _ => self.list(
                name.to_owned(),
                file,
                code.span,
                "no recorded build has it; run the tests of its target",
            ),
        }
    }

    fn list(&mut self, name: String, file: &File, span: Span, reason: &str) {
        let lines = file.text.source.line(span.end) - file.text.source.line(span.start) + 1;
        self.unmeasured.push(Unmeasured {
            name,
            place: file.text.place(span),
            lines,
            reason: reason.to_owned(),
        });
    }
}
