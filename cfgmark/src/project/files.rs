//! Finds the source files of each target by following `mod` and `include!`, and outlines them.

use super::workspace::{PackageId, TargetId, Workspace};
use crate::diagnostic::Text;
use cfgmark_flow::{
    Depth, Fingerprint, Macros, Marks, Module, Outline, Problem, Span, Table, ids, relative_path,
};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

ids! { pub FileId; }

/// A file that two packages share is two of these, since each builds its own copy.
pub struct File {
    pub package: PackageId,
    /// With no symbolic link in it.
    pub path: PathBuf,
    pub id: Fingerprint,
    pub text: Arc<Text>,
    pub modified: SystemTime,
    /// A hash of its text, whatever its line endings.
    pub digest: u64,
    pub outline: Outline,
    /// Why the outline is empty, if the file could not be read as Rust.
    pub problem: Option<Problem>,
    /// In the order of the targets. One target may have it under several names.
    pub mounts: Vec<Mount>,
}

/// A file's place in the module tree of one target.
#[derive(Clone)]
pub struct Mount {
    pub target: TargetId,
    pub is_root: bool,
    /// Its module's path within the crate, with `::` after each part.
    pub prefix: String,
    /// From the `mod` items that lead to it.
    pub marks: Marks,
}

/// A file that some `mod` or `include!` asks for.
struct Wanted {
    /// As the compiler would spell it.
    path: PathBuf,
    /// For `name.rs`, the directory beside it that holds its modules.
    subdirectory: Option<String>,
    mount: Mount,
    /// The files that lead to it. Under `#[cfg]`, one may well name itself.
    above: Vec<FileId>,
}

/// A macro can hide a `mod`, and that module can define more macros. So this goes round until no
/// file's calls would be read in another way.
pub fn read_all(workspace: &Workspace, depth: Depth) -> Table<FileId, File> {
    let mut macros = workspace.packages.with(Macros::default());
    let mut read = HashMap::new();
    loop {
        let files = follow_modules(workspace, &macros, depth, read);
        let known = macros.clone();
        files.rows().iter().for_each(|file| macros[file.package].extend(&file.outline.macros));
        let is_settled = |file: &File| {
            if file.outline.called_macros.is_empty() {
                return true;
            }
            let mut before = known[file.package].clone();
            before.extend(&file.outline.macros);
            let mut names = file.outline.called_macros.iter();
            names.all(|name| macros[file.package].agrees_with(&before, name))
        };
        if files.rows().iter().all(is_settled) {
            return files;
        }
        let settled = files.into_rows().into_iter().filter(is_settled);
        read = settled
            .map(|file| ((file.package, file.path.clone()), File { mounts: Vec::new(), ..file }))
            .collect();
    }
}

/// Outlines the files again, with their data.
pub fn with_data(workspace: &Workspace, files: &[File]) -> Table<FileId, File> {
    let mut macros = workspace.packages.with(Macros::default());
    files.iter().for_each(|file| macros[file.package].extend(&file.outline.macros));
    let files = files.par_iter().map(|file| {
        let read =
            || Outline::read_among(&file.text.source, file.id, &macros[file.package], Depth::Data);
        let outline = file.problem.is_none().then(read).and_then(Result::ok).unwrap_or_default();
        let (path, text) = (file.path.clone(), file.text.clone());
        File {
            path,
            text,
            outline,
            problem: file.problem.clone(),
            mounts: file.mounts.clone(),
            ..*file
        }
    });
    files.collect::<Vec<_>>().into_iter().collect()
}

/// Takes files from `read` where it has them.
fn follow_modules(
    workspace: &Workspace,
    macros: &Table<PackageId, Macros>,
    depth: Depth,
    mut read: HashMap<(PackageId, PathBuf), File>,
) -> Table<FileId, File> {
    let roots = workspace.targets.iter().map(|(id, target)| {
        let marks = Marks { test_code: target.is_test_code(), ..Marks::default() };
        let mount = Mount { target: id, is_root: true, prefix: String::new(), marks };
        Wanted { path: target.root_file.clone(), subdirectory: None, mount, above: Vec::new() }
    });
    let mut wave: Vec<Wanted> = roots.collect();
    let mut files = Table::<FileId, File>::default();
    let (mut known, mut asked) = (HashMap::new(), HashSet::new());
    while !wave.is_empty() {
        // A module for another platform may be missing from a published package.
        let found = wave.drain(..).filter_map(|wanted| {
            let package = workspace.targets[wanted.mount.target].package;
            Some(((package, wanted.path.canonicalize().ok()?), wanted))
        });
        let found: Vec<_> = found.collect();
        let new = found.iter().map(|it| &it.0).filter(|&key| asked.insert(key.clone()));
        let new: Vec<_> = new.map(|key| (key, read.remove(key))).collect();
        let new = new.into_par_iter().map(|((package, path), file)| {
            file.unwrap_or_else(|| File::read(workspace, *package, path, &macros[*package], depth))
        });
        for file in new.collect::<Vec<_>>() {
            known.insert((file.package, file.path.clone()), files.push(file));
        }
        for (key, mut wanted) in found {
            let id = known[&key];
            if !wanted.above.contains(&id) && files[id].mount(&wanted.mount) {
                wanted.above.push(id);
                wave.extend(files[id].outline.modules.iter().flat_map(|it| wanted.children(it)));
            }
        }
    }
    files.rows_mut().iter_mut().for_each(|file| file.mounts.sort_by_key(|mount| mount.target));
    files.rows_mut().sort_by(|a, b| (a.package, &a.text.name).cmp(&(b.package, &b.text.name)));
    files
}

impl File {
    /// Its outline for a deep build. `macros` are those of its package.
    pub fn read_deep(&self, macros: &Macros) -> Option<Outline> {
        Outline::read_deep(&self.text.source, self.id, macros).ok()
    }

    /// It stays the same when only indentation, blank lines or lines of comment change.
    pub fn code_digest(&self) -> Fingerprint {
        let lines = self.text.source.text().lines().map(str::trim);
        lines
            .filter(|line| !line.is_empty() && !line.starts_with("//"))
            .fold(self.id, Fingerprint::and)
    }

    fn read(
        workspace: &Workspace,
        package: PackageId,
        path: &Path,
        macros: &Macros,
        depth: Depth,
    ) -> File {
        let owner = &workspace.packages[package];
        let id = Fingerprint::of_file(&owner.name, &relative_path(path, &owner.directory));
        let modified = path.metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::now());
        let (contents, failure) = match std::fs::read_to_string(path) {
            Ok(contents) => (contents, None),
            Err(error) => (String::new(), Some(format!("the file cannot be read: {error}"))),
        };
        let text = Text::new(relative_path(path, &workspace.root), contents);
        let code = text.source.text().trim_start_matches('\u{feff}');
        let digest = Fingerprint::of_text(code).bits();
        let (outline, problem) =
            match (Outline::read_among(&text.source, id, macros, depth), failure) {
                (Ok(outline), None) => (outline, None),
                (Err(problem), _) => (Outline::default(), Some(problem)),
                (_, Some(message)) => {
                    (Outline::default(), Some(Problem { span: Span::at(0), message }))
                }
            };
        File {
            package,
            path: path.to_owned(),
            id,
            text,
            modified,
            digest,
            outline,
            problem,
            mounts: Vec::new(),
        }
    }

    /// Returns whether that tells anything new. `#[cfg]` twins that name one file are one mount.
    fn mount(&mut self, new: &Mount) -> bool {
        let is_twin = |it: &&mut Mount| it.target == new.target && it.prefix == new.prefix;
        let Some(Mount { marks, .. }) = self.mounts.iter_mut().find(is_twin) else {
            self.mounts.push(new.clone());
            return true;
        };
        let before = *marks;
        marks.test_code &= new.marks.test_code;
        marks.coverage_off &= new.marks.coverage_off;
        marks.conditional &= new.marks.conditional;
        *marks != before
    }

    /// The marks of an item in this file, with those of the `mod` items that lead to it.
    pub fn marks(&self, own: Marks) -> Marks {
        let everywhere = |mark: fn(&Marks) -> bool| self.mounts.iter().all(|it| mark(&it.marks));
        Marks {
            test_code: own.test_code || everywhere(|it| it.test_code),
            coverage_off: own.coverage_off || everywhere(|it| it.coverage_off),
            conditional: own.conditional || everywhere(|it| it.conditional),
            ..own
        }
    }
}

impl Wanted {
    /// The files that `module` may stand for, by the rules of the Rust Reference.
    fn children(&self, module: &Module) -> Vec<Wanted> {
        let outer = self.mount.marks;
        let marks = Marks {
            test_code: outer.test_code || module.marks.test_code,
            coverage_off: outer.coverage_off || module.marks.coverage_off,
            conditional: outer.conditional || module.marks.conditional,
            ..Marks::default()
        };
        let names = module.path.iter().map(|it| format!("{}::", it.name));
        let mount = Mount {
            prefix: self.mount.prefix.clone() + &names.collect::<String>(),
            marks,
            is_root: false,
            ..self.mount
        };
        let file = |path, subdirectory| Wanted {
            path,
            subdirectory,
            mount: mount.clone(),
            above: self.above.clone(),
        };
        let beside = self.path.with_file_name("");
        let (last, inline) = match (&module.included, module.path.split_last()) {
            (Some(included), _) => return vec![file(beside.join(included), None)],
            (None, Some(parts)) => parts,
            (None, None) => return Vec::new(),
        };

        // Each pair is where a `#[path]` starts from, and where a plain name is looked for.
        let below = beside.join(self.subdirectory.as_deref().unwrap_or_default());
        let mut directories = vec![(beside, below)];
        for inline in inline {
            let within = directories.iter().flat_map(|(beside, below)| {
                inline.locations.iter().map(|location| match location {
                    Some(location) => beside.join(location),
                    None => below.join(&inline.name),
                })
            });
            directories = within.filter(|it| it.is_dir()).map(|it| (it.clone(), it)).collect();
        }
        let mut files = Vec::new();
        for (beside, below) in directories {
            for location in &last.locations {
                let name = &last.name;
                match location {
                    Some(location) => files.push(file(beside.join(location), None)),
                    None => files.extend([
                        file(below.join(format!("{name}.rs")), Some(name.clone())),
                        file(below.join(name).join("mod.rs"), None),
                    ]),
                }
            }
        }
        files.retain(|wanted| wanted.path.is_file());
        let alternatives = files.len() > 1;
        files.iter_mut().for_each(|wanted| wanted.mount.marks.conditional |= alternatives);
        files
    }
}
