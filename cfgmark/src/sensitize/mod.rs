//! Finds an input for each missing obligation of one function, or proves that there is none.
//!
//! The solver and the search only propose inputs. An obligation is solved once an input has run in
//! a process of its own and the criterion has counted its markers.

mod judge;
mod key;
pub mod model;
mod program;
mod proofs;
mod prove;
mod results;
mod search;
mod trial;
mod written;

pub use proofs::Proofs;

use crate::config::Config;
use crate::criteria::{Criterion, Total};
use crate::diagnostic::Diagnostic;
use crate::project::selection::Selection;
use crate::project::{Function, Project};
use crate::records::Recording;
use crate::study::Rules;
use crate::words::Words;
use anyhow::{Context, Result};
use cfgmark_flow::{Flow, LinkId, Then};
use cfgmark_symbolic::{Effort, Engine, Level, Plan, Solver};
use judge::{Judge, MOST_OBLIGATIONS, Path};
use model::Sensitized;
use program::Crates;
use prove::Prover;
use search::Search;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// The work that is allowed for each second that the user allows. It takes well under that, so
/// that it is the budget and not the clock that ends a search, and results repeat.
const EFFORT_PER_SECOND: f64 = 40_000.0;
const ROUNDS: u64 = 8;
/// What `paths` spends on finding which paths have no conflict.
const QUICK_EFFORT: Effort = 5_000;
/// It reads no more source than this for that.
const QUICK_BYTES: usize = 2 << 20;

pub struct Request<'p> {
    pub project: &'p Project,
    pub config: &'p Config,
    pub selection: &'p Selection,
    pub recording: &'p Recording,
    pub function: Function<'p>,
    pub criterion: &'static Criterion,
    pub method: Method,
    pub time: Duration,
    pub writes: bool,
    pub progress: &'p (dyn Fn(&str, String) + Sync),
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// The solver that cfgmark carries
    Embedded,
    /// The `z3` on the path
    Z3,
    /// Only random inputs, to compare with
    None,
}

pub struct Clock {
    end: Instant,
    has_struck: Cell<bool>,
}

impl Clock {
    fn is_late(&self) -> bool {
        self.has_struck.set(Instant::now() > self.end);
        self.has_struck.get()
    }
}

pub fn run(request: &Request) -> Result<(Sensitized, Vec<Diagnostic>)> {
    let Request { project, config, function, .. } = *request;
    let (flow, rules) =
        (function.flow()?, Rules::new(project, config, None, |it| !project.is_selected(it.file)));
    let judge = Judge::new(request, &rules, flow);
    check_size(request, &judge)?;
    let solver = match request.method {
        Method::Z3 => Solver::z3().map_err(|error| {
            Diagnostic::error(format!("cannot start z3: {error}"))
                .help("install z3, or leave out `--solver z3`")
        })?,
        _ => Solver::default(),
    };
    let mut prover = Prover::new(&judge, &function.file.text.source, config.laps);
    if judge.missing([]).is_empty() {
        return Ok(results::gather(request, &judge, &prover, Err(""), false));
    }
    let program = Crates::of(project, function).read();
    let id = match program::find(&program, function) {
        Ok(id) => id,
        Err(reason) => {
            prover.doubt = Words::default();
            return Ok(results::gather(request, &judge, &prover, Err(reason), false));
        }
    };

    let end = program.module_end(id).unwrap_or((function.file.text.source.text().len(), 0));
    let (plan, build) = (Plan::new(&program, id), trial::Build::new(request, end.0)?);
    let child = match &plan {
        Ok(plan) => build.harness(plan)?.map(|child| (plan, child)),
        Err(reason) => Err(reason.clone()),
    };
    (request.progress)("Sensitizing", function.name.to_owned());
    let clock = Clock { end: Instant::now() + request.time, has_struck: Cell::new(false) };
    let mut search = child
        .map(|(plan, child)| Search::new(plan, &judge, &clock, child, program.constants_near(id)));
    let mut engine = Engine::new(&program, id, flow, solver);
    let budget = (request.time.as_secs_f64() * EFFORT_PER_SECOND) as Effort;
    let mut work =
        Work { judge: &judge, engine: &mut engine, prover: &mut prover, clock: &clock, budget };
    match &mut search {
        Ok(search) if request.method == Method::None => work.guess(search)?,
        Ok(search) => work.search(search)?,
        Err(_) => while work.prove(&[], false) {},
    }
    engine.solver_failure().map_or(Ok(()), Err).context("z3 stopped answering")?;

    let harvest = match search {
        Ok(search) => Ok(search.settle(budget / 6)?),
        Err(reason) => Err(reason),
    };
    prover.check_against(harvest.iter().flat_map(|it| &it.covering).map(|it| &it.1));
    let found = harvest
        .as_ref()
        .map_err(String::as_str)
        .and_then(|it| Ok((plan.as_ref().map_err(String::as_str)?, it)));
    let (mut sensitized, mut problems) =
        results::gather(request, &judge, &prover, found, clock.has_struck.get());
    if request.method != Method::None {
        Proofs::keep(request, &program, prover.proofs)?;
    }
    if request.writes {
        sensitized.written =
            written::write(request, &build, end, &sensitized.inputs, &mut problems)?;
    }
    Ok((sensitized, problems))
}

fn check_size(request: &Request, judge: &Judge) -> Result<(), Diagnostic> {
    let (name, criterion) = (request.function.name, request.criterion.name);
    let error = match judge.coverage([], 0).0.total {
        Total::Exact(total) if total <= MOST_OBLIGATIONS as u128 => return Ok(()),
        Total::Exact(total) => format!(
            "`{name}` has {total} obligations for {criterion}, and `sensitize` takes on at most {MOST_OBLIGATIONS}"
        ),
        Total::Limited(reason) => format!("{criterion} cannot be measured for `{name}`: {reason}"),
    };
    Err(Diagnostic::error(error)
        .at(request.function.place(), "")
        .help("use a criterion that asks for less, such as `basis` or `mcdc`"))
}

/// Shares the budget among the ways of settling an obligation.
struct Work<'w, 'a> {
    judge: &'a Judge<'a>,
    engine: &'w mut Engine<'a>,
    prover: &'w mut Prover<'a>,
    clock: &'a Clock,
    budget: Effort,
}

impl Work<'_, '_> {
    /// With `breaks_count`, a path that some call has begun every link of is not open.
    fn is_open(&self, real: &[Path], breaks_count: bool) -> bool {
        let judge = self.judge;
        let begun = Vec::from_iter(
            real.iter()
                .filter(|_| breaks_count && judge.criterion.has_paths)
                .map(|it| judge.links(it).0),
        );
        judge.missing(real).iter().any(|it| {
            !self.prover.proofs.contains_key(&judge.key(it))
                && !begun.iter().any(|links| search::contains(links, &it.links))
        })
    }

    /// Returns whether there was a level left to try.
    fn prove(&mut self, real: &[Path], checks_overflow: bool) -> bool {
        let is_wanted =
            !self.prover.is_done() && self.is_open(real, false) && !self.clock.is_late();
        if is_wanted {
            self.prover.advance(self.engine, real, checks_overflow, self.budget / 12, &|| {
                self.clock.is_late()
            });
        }
        is_wanted
    }

    fn search(&mut self, search: &mut Search) -> Result<()> {
        let (share, checks_overflow) = (self.budget / ROUNDS, search.child.checks_overflow);
        // The first rounds are short, since most functions need no more.
        let shares = [share / 8, share / 4, share / 2].into_iter().chain(std::iter::repeat(share));
        for (round, share) in shares.enumerate() {
            search.solve(self.engine, share / 2)?;
            // A call that panics settles an obligation only once others have had their turn.
            let is_open = |this: &Self, search: &mut Search| {
                this.is_open(&search.paths(round > 1), round > 1)
            };
            if !search.has_more_to_solve() || round > 1 {
                self.prove(&search.paths(true), checks_overflow);
            }
            if is_open(self, search) {
                search.explore(share / 2)?;
            }
            let is_spent = self.engine.spent() + search.child.spent > self.budget;
            if !is_open(self, search) || is_spent || self.clock.is_late() {
                break;
            }
        }
        Ok(())
    }

    fn guess(&mut self, search: &mut Search) -> Result<()> {
        while !self.clock.is_late() && self.is_open(&search.paths(true), true) {
            search.guess()?;
        }
        Ok(())
    }
}

/// Entry-to-exit paths whose conditions the solver finds no conflict in, if that is quickly done.
pub fn unconflicted_paths(project: &Project, function: Function, flow: &Flow) -> Vec<Vec<LinkId>> {
    let crates = Crates::of(project, function);
    if flow.conditions.len() + flow.arms.len() < 2 || crates.bytes() > QUICK_BYTES {
        return Vec::new();
    }
    let program = crates.read();
    let Ok(id) = program::find(&program, function) else { return Vec::new() };
    let level = Level { exact_laps: 2, loose_laps: 0, follows_calls: true, merges: false };
    let exploration = Engine::new(&program, id, flow, Solver::default()).explore(
        level,
        true,
        QUICK_EFFORT,
        &|| false,
    );
    let runs = exploration.into_iter().flat_map(|it| it.runs).filter(|it| it.ending == Then::Left);
    let mut paths = Vec::from_iter(runs.map(|it| it.links));
    paths.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    paths.dedup();
    paths
}
