//! Rewrites the files of each package into a mirror.

use super::faults::Refusals;
use super::mirror::Mirror;
use super::plan::BuildDir;
use super::{Purpose, recorder};
use crate::config::Config;
use crate::project::{File, Function, PackageId, Project};
use crate::records::Tracing;
use cfgmark_flow::rewrite::{self, Insert, Part};
use cfgmark_flow::{Fingerprint, Observer, Span, Table};
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub struct Rewriter<'p> {
    pub project: &'p Project,
    pub config: &'p Config,
    pub refusals: &'p Refusals,
    pub build: &'p BuildDir,
    pub purpose: Purpose,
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
            let readable = files
                .par_iter()
                .filter(|file| !file.text.source.text().is_empty() || file.problem.is_none());
            let texts = readable.map(|file| {
                let leads = leads.get(&file.id).map_or(&[][..], Vec::as_slice);
                let entries = test_entries.get(&file.id).map_or(&[][..], Vec::as_slice);
                (file.path.clone(), self.rewrite(file, leads, entries, files, &base))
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
            && Tracing::Everything.covers(marks)
            && !self.config.excludes(function)
            && !self.refusals.functions.contains_key(&function.code.id.bits())
    }

    fn rewrite(
        &self,
        file: &File,
        leads: &[Function],
        entries: &[Insert],
        package: &[File],
        base: &Path,
    ) -> String {
        let (source, targets) = (&file.text.source, &self.project.workspace.targets);
        let units = leads.iter().map(|&function| self.project.unit_of(function));
        let diverting =
            units.clone().map(|unit| &unit.diverting).filter(|_| self.purpose == Purpose::Divert);
        let inserts = units.flat_map(|unit| unit.inserts.iter().chain(&unit.const_inserts));
        let inserts: Vec<&Insert> =
            inserts.chain(entries).chain(diverting.clone().flat_map(|it| &it.inserts)).collect();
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
        let replacements: Vec<(Span, String)> = replacements.collect();

        // In the 2015 edition a leading `::` means the crate's own root.
        let is_2015 = file.mounts.iter().any(|mount| targets[mount.target].is_2015);
        let runtime = format!("{}{}", if is_2015 { "" } else { "::" }, recorder::CRATE);
        let mut text = rewrite::splice(source, inserts, &replacements, &runtime);
        if file.mounts.iter().any(|mount| mount.is_root) {
            // A test binary needs the recorder to tell its tests apart, even if it calls nothing.
            text += &format!("\nextern crate {} as _;\n", recorder::CRATE);
        }
        text
    }
}
