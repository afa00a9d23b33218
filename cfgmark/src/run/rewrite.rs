//! Rewrites the files of each package into a mirror.

use super::faults::{Notes, Refusals};
use super::mirror::Mirror;
use super::plan::BuildDir;
use super::{Purpose, recorder};
use crate::config::Config;
use crate::project::{File, Function, PackageId, Project};
use cfgmark_flow::rewrite::{self, Insert, Part};
use cfgmark_flow::{Fingerprint, Observer, Outline, Span, Table, Unit};
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub struct Rewriter<'p> {
    pub project: &'p Project,
    pub config: &'p Config,
    pub refusals: &'p Refusals,
    pub build: &'p BuildDir,
    pub purpose: Purpose,
    pub addition: Option<&'p Addition>,
}

/// The name of the recorder's crate.
pub const RUNTIME: &str = recorder::CRATE;

/// A module of cfgmark's own, on one line, for the mirror of one file.
pub struct Addition {
    pub file: Fingerprint,
    pub offset: usize,
    pub code: String,
}

impl Addition {
    /// The module's name, which also tells the compiler's errors about it from others.
    pub const NAME: &str = "__cfgmark_added";
}

impl Rewriter<'_> {
    /// One for each package, since a file that two of them share has other ids in each.
    pub fn mirrors(&self) -> Table<PackageId, Mirror> {
        let Project { workspace, files, .. } = self.project;
        let mut leads = HashMap::<_, Vec<Function>>::new();
        for function in self.project.functions().filter(|it| self.is_traced(*it)) {
            leads.entry(function.file.id).or_default().push(function);
        }
        let test_entries = self.test_entries();
        let by_package: Vec<&[File]> =
            files.rows().chunk_by(|a, b| a.package == b.package).collect();
        let mirrors = workspace.packages.iter().map(|(id, package)| {
            let files =
                by_package.iter().find(|files| files[0].package == id).copied().unwrap_or_default();
            let roots = workspace.targets.rows().iter().filter(|target| target.package == id);
            let mut entered: Vec<PathBuf> =
                roots.filter_map(|it| it.root_file.parent()?.canonicalize().ok()).collect();
            entered.push(workspace.root.clone());
            let holds_all = |base: &&Path| {
                files.iter().map(|it| &it.path).chain(&entered).all(|it| it.starts_with(base))
            };
            let base =
                workspace.root.ancestors().find(holds_all).unwrap_or(Path::new("/")).to_owned();
            let macros = self.purpose.is_deep().then(|| self.project.macros(id));
            let readable = files
                .par_iter()
                .filter(|file| !file.text.source.text().is_empty() || file.problem.is_none());
            let texts = readable.map(|file| {
                let leads = leads.get(&file.id).map_or(&[][..], Vec::as_slice);
                let entries = test_entries.get(&file.id).map_or(&[][..], Vec::as_slice);
                // The usual outline has no deep inserts, so that no other command pays for them.
                let deep =
                    macros.as_ref().filter(|_| !leads.is_empty()).and_then(|it| file.read_deep(it));
                let units = self.units(leads, deep.as_ref());
                (file.path.clone(), self.rewrite(file, &units, entries, files, &base))
            });
            Mirror {
                directory: self.build.mirrors().join(&package.name),
                files: texts.collect(),
                base,
                entered,
            }
        });
        mirrors.collect()
    }

    /// Catalog entries for the tests whose intents depend on `cfg`. Other tests are left as they are.
    fn test_entries(&self) -> HashMap<Fingerprint, Vec<Insert>> {
        let mut entries = HashMap::<_, Vec<Insert>>::new();
        for twins in self.project.twin_tests().values() {
            let mut intents = twins.iter().flat_map(|twin| &twin.code.intents);
            if !intents.any(|it| twins.len() > 1 || it.predicate.is_some()) {
                continue;
            }
            for twin in twins {
                let (own, offset) =
                    (entries.entry(twin.file.id).or_default(), twin.code.body.start);
                // Several targets may share the file.
                if own.iter().all(|it| it.offset != offset) {
                    let parts = vec![Part::Code(rewrite::test_entry(twin.code))];
                    own.push(Insert { offset, turn: 0, parts });
                }
            }
        }
        entries
    }

    /// Whether this is the first function of a unit that is to get probes.
    fn is_traced(&self, function: Function) -> bool {
        let marks = function.marks();
        self.project.starts_unit(function)
            && self.purpose.covers(marks)
            // Test code is often left out of the coverage, and a deeper run is no use without it.
            && (!self.config.excludes(function) || (marks.test_code && self.purpose == Purpose::Deep) || self.purpose == Purpose::Trial)
            && !self.refusals.functions.contains_key(&function.code.id.bits())
    }

    /// The units that `leads` start, as `deep` has them if it is given.
    fn units<'a>(
        &self,
        leads: &[Function<'a>],
        deep: Option<&'a Outline>,
    ) -> Vec<(&'a Unit, Notes)> {
        let Some(deep) = deep else {
            return leads.iter().map(|&it| (self.project.unit_of(it), Notes::None)).collect();
        };
        let notes = leads.iter().map(|&it| (it.code.id, self.refusals.notes(it)));
        let notes: HashMap<Fingerprint, Notes> = notes.collect();
        let lead = |unit: &Unit| deep.functions[unit.functions.start].id;
        deep.units.iter().filter_map(|unit| Some((unit, *notes.get(&lead(unit))?))).collect()
    }

    fn rewrite(
        &self,
        file: &File,
        units: &[(&Unit, Notes)],
        entries: &[Insert],
        package: &[File],
        base: &Path,
    ) -> String {
        let (source, targets) = (&file.text.source, &self.project.workspace.targets);
        let notes = units.iter().filter(|it| it.1 >= Notes::Needed).flat_map(|it| &it.0.deep);
        let sights = units.iter().filter(|it| it.1 == Notes::All).flat_map(|it| &it.0.sights);
        let addition = self.addition.filter(|it| it.file == file.id);
        let is_compared = |it: &&(&Unit, Notes)| it.1 == Notes::All && addition.is_some();
        let comparisons = units.iter().filter(is_compared).flat_map(|it| &it.0.comparisons);
        let notes =
            notes.chain(sights).filter(|_| self.purpose != Purpose::Trial).chain(comparisons);
        let units = units.iter().map(|it| it.0);
        let diverting =
            units.clone().map(|unit| &unit.diverting).filter(|_| self.purpose == Purpose::Divert);
        let inserts = units.flat_map(|unit| unit.inserts.iter().chain(&unit.const_inserts));
        let inserts: Vec<&Insert> = inserts
            .chain(entries)
            .chain(notes)
            .chain(diverting.clone().flat_map(|it| &it.inserts))
            .collect();
        let replacements = file.outline.observers.iter().filter_map(|(span, observer)| {
            let text = match observer {
                Observer::Column => {
                    let line = source.line(span.start);
                    let is_moved = inserts
                        .iter()
                        .any(|it| it.offset <= span.start && source.line(it.offset) == line);
                    is_moved.then(|| format!("{}u32", source.position(span.start).column))?
                }
                // The mirror would give it a rewritten file, or would not reach as far.
                Observer::File(path) => {
                    let real = file.path.with_file_name(path).canonicalize().ok()?;
                    let is_rewritten = package.iter().any(|file| file.path == real);
                    let climbs =
                        Path::new(path).components().filter(|it| it.as_os_str() == "..").count();
                    let escapes = !file.path.ancestors().nth(climbs + 1)?.starts_with(base);
                    (is_rewritten || escapes || real.starts_with(&self.project.workspace.build_dir))
                        .then(|| format!("{:?}", real.to_str().unwrap_or(path)))?
                }
            };
            Some((*span, text))
        });
        let blanks = diverting.flat_map(|it| &it.blanks).map(|&span| (span, " _ ".to_owned()));
        let breaks = |span: Span| "\n".repeat(source.text()[span.range()].matches('\n').count());
        let replacements =
            replacements.chain(blanks).map(|(span, text)| (span, text + &breaks(span)));
        // The file may end in a comment.
        let added = addition.map(|it| {
            let gap = if it.offset == source.text().len() { "\n" } else { "" };
            (Span::at(it.offset), format!("{gap}{}", it.code))
        });
        let replacements: Vec<(Span, String)> = replacements.chain(added).collect();

        // In the 2015 edition a leading `::` means the crate's own root.
        let is_2015 = file.mounts.iter().any(|mount| targets[mount.target].is_2015());
        let runtime = format!("{}{}", if is_2015 { "" } else { "::" }, recorder::CRATE);
        let mut text = rewrite::splice(source, inserts, &replacements, &runtime);
        if file.mounts.iter().any(|mount| mount.is_root) {
            // A test binary needs the recorder to tell its tests apart, even if it calls nothing.
            text += &format!("\nextern crate {} as _;\n", recorder::CRATE);
        }
        text
    }
}
