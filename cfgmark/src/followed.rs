//! Runs the tests again in depth, and keeps what the criteria that need that ask of the runs.

use crate::config::Config;
use crate::criteria::{Criterion, Needs, Reach};
use crate::data::Declared;
use crate::deep;
use crate::diagnostic::Diagnostic;
use crate::objects::lifecycle::Lifecycles;
use crate::objects::{Classes, Seen, Watch};
use crate::project::naming::unraw;
use crate::project::{Function, FunctionId, Project};
use crate::replay::{Keep, Programs, replay};
use crate::words::count;
use anyhow::Result;
use cfgmark_flow::data::OpId;
use cfgmark_flow::{Flow, Id};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Followed<'p> {
    pub declared: Declared<'p>,
    pub classes: Classes<'p>,
    pub lifecycles: Lifecycles,
    pub seen: Seen,
    /// The operations that some assertion depends on, sorted.
    pub checked: FxHashMap<FunctionId, Vec<OpId>>,
    /// The functions that the deep build could not trace.
    pub refused: Vec<FunctionId>,
    /// Those that it called, sorted.
    pub called: Vec<FunctionId>,
    pub problems: Vec<Diagnostic>,
    /// Each with the name of its test.
    pub findings: Vec<(String, Diagnostic)>,
}

impl<'p> Followed<'p> {
    /// What is known before any run. `built` is as for [`Classes::new`].
    pub fn new(
        project: &'p Project,
        config: &Config,
        criteria: &[&Criterion],
        built: impl Fn(Function, &Flow) -> Option<Reach> + Sync,
    ) -> Followed<'p> {
        let declared = Declared::of(project);
        if !criteria.iter().any(|it| it.needs == Needs::Objects) {
            return Followed { declared, ..Followed::default() };
        }
        let classes = Classes::new(project, &declared, built);
        let (lifecycles, mut problems) = Lifecycles::new(&classes, &config.lifecycles);
        if config.lifecycles.is_empty() && criteria.iter().any(|it| it.name == "lifecycle") {
            let warning = Diagnostic::warning("`lifecycle` has nothing to measure");
            problems.push(
                warning.help("give a type's graph in a `[[lifecycle]]` table of cfgmark.toml"),
            );
        }
        Followed { declared, classes, lifecycles, problems, ..Followed::default() }
    }

    /// Runs the tests whose names `is_wanted` holds for, apart from those that are ignored.
    pub fn run(
        &mut self,
        request: deep::Request,
        criteria: &[&Criterion],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let (project, progress) = (request.project, request.progress);
        let (mut runs, omissions) =
            request.run(|it| !it.is_ignored && is_wanted(&unraw(&it.name)))?;
        // The longest go first, so that no core is left alone with one at the end.
        runs.sort_by_key(|it| std::cmp::Reverse(it.trace.probes));
        self.refused = project
            .functions()
            .filter(|&it| omissions.refusal(it).is_some())
            .map(|it| it.id)
            .collect();
        let programs = &Programs::new(project, &self.declared);
        let steps: u64 = runs.iter().map(|it| it.trace.probes).sum();
        progress("Replaying", format!("{} of {}", count(steps, "step"), count(runs.len(), "test")));
        let wants = |needs| criteria.iter().any(|it| it.needs == needs);
        let keep = if wants(Needs::Slices) { Keep::Dynamic } else { Keep::Nothing };
        let each = runs.iter().par_bridge().map(|run| -> Result<_> {
            let mut watch = Watch::new(&self.classes, &self.lifecycles, &run.test.name);
            let replayed = match wants(Needs::Objects) {
                true => replay(programs, run, keep, &mut watch)?,
                false => replay(programs, run, keep, &mut ())?,
            };
            let mut sites = FixedBitSet::new();
            replayed.log.sweep(&replayed.oracles, |_, site, _| sites.extend(site.map(Id::index)));
            Ok((watch.seen, sites))
        });
        let (seen, sites) = each
            .try_reduce(Default::default, |all, more| Ok((all.0.and(more.0), &all.1 | &more.1)))?;
        for (program, op) in sites.ones().map(|it| programs.site(Id::new(it))) {
            self.checked.entry(program.function.id).or_default().push(op);
        }
        if criteria.iter().any(|it| it.name == "lifecycle") {
            self.findings = self.lifecycles.findings(&self.classes, &seen);
        }
        self.seen = seen;
        self.called =
            project.functions().map(|it| it.id).filter(|&it| programs.has_met(it)).collect();
        let cut: Vec<&str> =
            runs.iter().filter(|it| it.trace.is_cut_short).map(|it| &*it.test.name).collect();
        if let Some(first) = cut.first() {
            let message = format!(
                "the deeper run has only the start of {}, so coverage may be higher than shown",
                count(cut.len(), "test")
            );
            self.problems
                .push(Diagnostic::warning(message).note("note", format!("`{first}` is one")));
        }
        Ok(())
    }
}
