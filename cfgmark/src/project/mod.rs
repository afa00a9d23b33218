//! A workspace's source as it is now: its files, functions and tests, with their full names.

mod files;
pub mod naming;
pub mod selection;
mod suite;
#[cfg(test)]
mod tests;
mod workspace;

pub use files::{File, FileId, Mount};
pub use suite::{Suite, SuiteName};
pub use workspace::{Package, PackageId, Target, TargetId, TargetKind, Workspace, cargo};

use crate::diagnostic::{Diagnostic, Place};
use cfgmark_flow::{Depth, Flow, Id, Macros, Marks, Table, Unit, ids};
use naming::{Candidate, Names};
use std::collections::{BTreeMap, HashMap};

ids! { pub FunctionId; }

pub struct Project {
    pub workspace: Workspace,
    pub files: Table<FileId, File>,
    /// By package, file and position.
    functions: Table<FunctionId, Entry>,
    pub depth: Depth,
}

#[derive(Clone)]
struct Entry {
    file: FileId,
    index: usize,
    name: String,
}

#[derive(Clone, Copy)]
pub struct Function<'p> {
    pub id: FunctionId,
    /// From the crate's name on, with traits and type arguments only where it needs them.
    pub name: &'p str,
    pub file: &'p File,
    pub code: &'p cfgmark_flow::Function,
}

/// A test function as one target has it.
#[derive(Clone, Copy)]
pub struct WrittenTest<'p> {
    pub file: &'p File,
    pub mount: &'p Mount,
    pub code: &'p cfgmark_flow::Test,
}

impl Project {
    /// Call this in a thread pool with [`cfgmark_flow::STACK_BYTES`] of stack.
    pub fn read(workspace: Workspace, depth: Depth) -> Project {
        let files = files::read_all(&workspace, depth);
        let mut project = Project { workspace, files, functions: Table::default(), depth };
        let mut entries = Vec::new();
        let mut uses = HashMap::<String, usize>::new();
        for (id, file) in project.files.iter() {
            let prefix = project.prefix(file);
            for (index, function) in file.outline.functions.iter().enumerate() {
                let name = format!("{prefix}{}", function.name);
                *uses.entry(name.clone()).or_default() += 1;
                entries.push(Entry { file: id, index, name });
            }
        }
        for entry in entries.iter_mut().filter(|entry| uses[&entry.name] > 1) {
            let file = &project.files[entry.file];
            entry.name = project.prefix(file) + &file.outline.functions[entry.index].long_name;
        }
        project.functions = entries.into_iter().collect();
        project
    }

    /// The same project with data in its flows, which takes as long as reading it did.
    pub fn with_data(&self) -> Project {
        let files = files::with_data(&self.workspace, self.files.rows());
        let (workspace, functions) = (self.workspace.clone(), self.functions.clone());
        Project { workspace, files, functions, depth: Depth::Data }
    }

    pub fn macros(&self, package: PackageId) -> Macros {
        let mut macros = Macros::default();
        let files = self.files.rows().iter().filter(|file| file.package == package);
        files.for_each(|file| macros.extend(&file.outline.macros));
        macros
    }

    /// What comes before the names of a file's items.
    pub fn prefix(&self, file: &File) -> String {
        self.prefix_at(&file.mounts[0])
    }

    fn prefix_at(&self, mount: &Mount) -> String {
        format!("{}::{}", self.workspace.targets[mount.target].crate_name(), mount.prefix)
    }

    pub fn function(&self, id: FunctionId) -> Function<'_> {
        let Entry { file, index, name } = &self.functions[id];
        let file = &self.files[*file];
        Function { id, name, file, code: &file.outline.functions[*index] }
    }

    /// The function that a closure is written in. Any other leads itself.
    pub fn lead_of<'p>(&'p self, function: Function<'p>) -> Function<'p> {
        let back = self.functions[function.id].index - self.unit_of(function).functions.start;
        let first = self.function(FunctionId::new(function.id.index() - back));
        if first.code.span.contains(function.code.span) { first } else { function }
    }

    pub fn starts_unit(&self, function: Function) -> bool {
        self.functions[function.id].index == self.unit_of(function).functions.start
    }

    pub fn unit_of<'p>(&self, function: Function<'p>) -> &'p Unit {
        let (units, index) = (&function.file.outline.units, self.functions[function.id].index);
        &units[units.partition_point(|unit| unit.functions.end <= index)]
    }

    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> + Clone {
        self.functions.ids().map(|id| self.function(id))
    }

    pub fn tests(&self) -> impl Iterator<Item = WrittenTest<'_>> {
        self.files.rows().iter().flat_map(|file| {
            let tests = &file.outline.tests;
            file.mounts.iter().flat_map(move |mount| {
                tests.iter().map(move |code| WrittenTest { file, mount, code })
            })
        })
    }

    /// The tests outside templates, by target and name. Those that share both are `#[cfg]` twins.
    pub fn twin_tests(&self) -> BTreeMap<(TargetId, String), Vec<WrittenTest<'_>>> {
        let mut twins = BTreeMap::<_, Vec<_>>::new();
        for test in self.tests().filter(|test| !test.code.template) {
            twins.entry((test.mount.target, test.name())).or_default().push(test);
        }
        twins
    }

    pub fn is_selected(&self, file: &File) -> bool {
        self.workspace.packages[file.package].selected
    }

    /// Where several functions fit a name, those that `is_unlikely` holds for give way to the rest,
    /// and so does test code.
    pub fn function_names(
        &self,
        is_unlikely: impl Fn(Function) -> bool,
    ) -> Names<Function<'_>, [bool; 2]> {
        let candidates = self.functions().map(|function| {
            let names = function.file.mounts.iter().flat_map(|mount| {
                let prefix = self.prefix_at(mount);
                [&function.code.name, &function.code.long_name].map(|it| format!("{prefix}{it}"))
            });
            let place = Some(function.file.text.place(function.code.span));
            let rank = [is_unlikely(function), function.marks().test_code];
            Candidate {
                value: function,
                shown: function.name.to_owned(),
                names: names.collect(),
                place,
                rank,
            }
        });
        Names::new("function", candidates)
    }

    /// The function that a command line names.
    pub fn pick_function(&self, name: &str) -> Result<Function<'_>, Diagnostic> {
        let names = self.function_names(|function| !self.is_selected(function.file));
        names.pick(name).map(|found| found[0].value)
    }
}

impl<'p> Function<'p> {
    pub fn marks(&self) -> Marks {
        self.file.marks(self.code.marks)
    }

    pub fn place(&self) -> Place {
        self.file.text.place(self.code.head)
    }

    pub fn flow(&self) -> Result<&'p Flow, Diagnostic> {
        self.code.flow.as_ref().map_err(|reason| {
            Diagnostic::error(format!("`{}` has no graph", self.name)).at(self.place(), reason)
        })
    }
}

impl WrittenTest<'_> {
    /// As the test harness gives it, but with no `r#`.
    pub fn name(&self) -> String {
        format!("{}{}", self.mount.prefix, self.code.name)
    }

    pub fn place(&self) -> Place {
        self.file.text.place(self.code.head)
    }

    /// From its name to the end of its body.
    pub fn whole(&self) -> Place {
        self.file.text.place(self.code.head.to(self.code.body))
    }
}
