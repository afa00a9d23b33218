//! Decides which functions a report measures, and which code it must list as unmeasured.

use super::model::Unmeasured;
use crate::changes::Changes;
use crate::config::Config;
use crate::diagnostic::Text;
use crate::project::{File, Function, Project};
use crate::records::{Gap, Recording, Tracing};
use cfgmark_flow::{Flow, FunctionKind, Marks, Span};

#[derive(Default)]
pub struct Scope<'p> {
    pub measured: Vec<(Function<'p>, &'p Flow)>,
    pub unmeasured: Vec<Unmeasured>,
    /// How many functions were never meant to be traced.
    pub untraced: usize,
    pub excluded: usize,
}

#[derive(Clone, Copy)]
pub struct Scoper<'p> {
    pub project: &'p Project,
    pub config: &'p Config,
    pub recording: &'p Recording,
    /// If there are any, code that they do not touch is left out.
    pub changes: Option<&'p Changes>,
}

impl<'p> Scoper<'p> {
    /// All of the selected packages.
    pub fn packages(self) -> Scope<'p> {
        let Scoper { project, config, recording, .. } = self;
        let mut scope =
            self.functions(project.functions().filter(|it| project.is_selected(it.file)));
        for file in project
            .files
            .rows()
            .iter()
            .filter(|it| project.is_selected(it) && !config.excludes_file(it))
        {
            let is_wanted = |own: Marks| {
                recording.tracing.covers(file.marks(own)) && !file.marks(own).coverage_off
            };
            for code in file.outline.unmeasured.iter().filter(|code| is_wanted(code.marks)) {
                self.list(
                    &mut scope,
                    project.prefix(file) + &code.name,
                    file,
                    code.span,
                    &code.reason,
                );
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
                self.list(&mut scope, project.prefix(file) + "*", file, whole, &reason);
            }
        }
        let is_selected = |gap: &&Gap| {
            project.workspace.packages.rows().iter().any(|it| it.selected && it.name == gap.package)
        };
        for Gap { name, file, lines, reason, .. } in
            recording.gaps.iter().filter(is_selected).cloned()
        {
            let place = Text::new(file, String::new()).place(Span::default());
            scope.unmeasured.push(Unmeasured { name, place, lines, reason });
        }
        scope.unmeasured.sort_by_cached_key(|it| (it.place.text.name.clone(), it.place.span));
        scope
    }

    pub fn functions(self, functions: impl Iterator<Item = Function<'p>>) -> Scope<'p> {
        let mut scope = Scope::default();
        let touched = functions.filter(|it| self.is_touched(it.file, it.code.span));
        touched.for_each(|function| self.add(&mut scope, function));
        scope
    }

    fn add(self, scope: &mut Scope<'p>, function: Function<'p>) {
        let Function { name, file, code, .. } = function;
        let (marks, recording) = (function.marks(), self.recording);
        let is_counted = !marks.test_code && code.kind == FunctionKind::Function;
        if !recording.traces(function) {
            return scope.untraced += usize::from(is_counted);
        } else if self.config.excludes(function) {
            return scope.excluded += usize::from(is_counted);
        }
        // A closure that is missing from a function which is otherwise the same is under `#[cfg]`.
        let (compiled, lead) = (&recording.compiled, self.project.lead_of(function).code);
        let is_built =
            compiled.has(code.name_id) || (compiled.has(lead.name_id) && !compiled.has(lead.id));
        // The attribute may have had to leave a template alone, which looks the same as no use of it.
        let may_be_unused =
            marks.conditional && !(marks.template && recording.tracing == Tracing::Annotated);
        let is_left_out = !is_built && (may_be_unused || compiled.has(lead.id));
        let mut list = |reason: &str| self.list(scope, name.to_owned(), file, code.span, reason);
        match (&code.flow, recording.why_untraced(function)) {
            // Only a function that got its probes can tell the catalog that it was built.
            (Err(reason), _) => list(reason),
            (_, Some(reason)) if !is_left_out || recording.tracing == Tracing::Everything => {
                list(reason)
            }
            (Ok(flow), None) if is_built => {
                scope.measured.push((function, flow));
                for (span, reason) in &code.blind_spots {
                    self.list(scope, name.to_owned(), file, *span, reason);
                }
            }
            _ if is_left_out => {}
            _ => list("no recorded build has traced it"),
        }
    }

    fn is_touched(self, file: &File, span: Span) -> bool {
        self.changes.is_none_or(|changes| changes.touch(file, span))
    }

    fn list(self, scope: &mut Scope, name: String, file: &File, span: Span, reason: &str) {
        if !self.is_touched(file, span) {
            return;
        }
        let lines = file.text.source.line(span.end) - file.text.source.line(span.start) + 1;
        scope.unmeasured.push(Unmeasured {
            name,
            place: file.text.place(span),
            lines,
            reason: reason.to_owned(),
        });
    }
}
