//! Hands a function's crate, and the workspace's crates that it uses, to the symbolic machine.

use crate::project::{Function, Project, TargetId, TargetKind};
use cfgmark_flow::{Fingerprint, FunctionKind, Id};
use cfgmark_symbolic::{CrateId, CrateSource, FunctionId, Program};

/// The function's own target comes first.
pub struct Crates<'p> {
    project: &'p Project,
    targets: Vec<TargetId>,
}

impl<'p> Crates<'p> {
    pub fn of(project: &'p Project, function: Function) -> Crates<'p> {
        let mut crates = Crates { project, targets: vec![function.file.mounts[0].target] };
        let mut next = 0;
        while let Some(&target) = crates.targets.get(next) {
            let new = Vec::from_iter(
                crates
                    .dependencies(target)
                    .map(|it| it.1)
                    .filter(|it| !crates.targets.contains(it)),
            );
            crates.targets.extend(new);
            next += 1;
        }
        crates
    }

    pub fn own(&self) -> TargetId {
        self.targets[0]
    }

    /// The libraries of the workspace that a target's code can name.
    fn dependencies(&self, id: TargetId) -> impl Iterator<Item = (String, TargetId)> + use<'p> {
        let workspace = &self.project.workspace;
        let (own, package) =
            (workspace.targets[id].package, &workspace.packages[workspace.targets[id].package]);
        let libraries = workspace
            .targets
            .iter()
            .filter(move |it| it.0 != id && it.1.kind == TargetKind::Lib && !it.1.is_proc_macro);
        libraries.filter_map(move |(id, library)| {
            let directory = &workspace.packages[library.package].directory;
            let linked = package.path_dependencies.iter().find(|it| it.0 == *directory);
            let name =
                linked.map(|it| it.1.as_ref()).or((library.package == own).then_some(None))?;
            Some((name.map_or_else(|| library.crate_name(), |it| it.replace('-', "_")), id))
        })
    }

    fn files(
        &self,
        target: TargetId,
    ) -> impl Iterator<Item = (&'p str, &'p crate::project::File)> + use<'p> {
        self.project.files.rows().iter().flat_map(move |file| {
            file.mounts
                .iter()
                .filter(move |it| it.target == target)
                .map(move |it| (&*it.prefix, file))
        })
    }

    /// It changes with any byte of their source, and is quick to work out.
    pub fn digest(&self) -> u64 {
        let files = self.targets.iter().flat_map(|&it| self.files(it));
        files
            .fold(Fingerprint::of_text(""), |hash, (module, file)| {
                hash.and(module).and(file.digest)
            })
            .bits()
    }

    pub fn bytes(&self) -> usize {
        self.targets
            .iter()
            .flat_map(|&it| self.files(it))
            .map(|it| it.1.text.source.text().len())
            .sum()
    }

    pub fn read(&self) -> Program {
        let crates = self.targets.iter().map(|&target| {
            let position =
                |id| CrateId::new(self.targets.iter().position(|&it| it == id).unwrap_or_default());
            CrateSource {
                is_2015: self.project.workspace.targets[target].is_2015(),
                dependencies: self
                    .dependencies(target)
                    .map(|(name, id)| (name, position(id)))
                    .collect(),
                files: self
                    .files(target)
                    .map(|(module, file)| (module, &file.text.source))
                    .collect(),
            }
        });
        Program::read(crates.collect())
    }
}

/// The error says why the machine has no such function.
pub fn find(program: &Program, function: Function) -> Result<FunctionId, &'static str> {
    program.function_at(CrateId::new(0), &function.file.text.source, function.code.head).ok_or(
        match function.code.kind {
            FunctionKind::Function => {
                "it is in a macro, or in an item with syntax that only the 2015 edition has"
            }
            _ => "only the function around it can be called",
        },
    )
}
