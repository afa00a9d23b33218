//! `cfgmark report`.

mod outputs;
mod page;

use super::{Bounds, Exit, criteria_help, read_records, read_source};
use crate::accepted::Accepted;
use crate::changes::Changes;
use crate::config::{Config, Threshold};
use crate::criteria::{self, Criterion, Needs};
use crate::deep;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::Severity;
use crate::followed::Followed;
use crate::project::naming::unraw;
use crate::project::selection::Selection;
use crate::project::{Function, Project, Workspace};
use crate::records::Recording;
use crate::render::report::Length;
use crate::terminal::say;
use crate::{divert, report};
use anyhow::Result;
use cfgmark_flow::Depth;
use outputs::{Format, Outputs, View};

/// What is measured unless the user names criteria. The page has room for more than a terminal.
const USUAL: &[&str] = &["branch"];
const USUAL_ON_PAGE: &[&str] =
    &["branch", "statement", "mcdc", "prime", "loop-boundary", "all-uses"];

/// Hold each test against its intended path, and show what the tests leave uncovered
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cfgmark report
  cfgmark report --function price --criterion branch,prime
  cfgmark report --criterion mcdc --fail-under mcdc=100
  cfgmark report --open
  cfgmark report --filter bulk_discount
  cfgmark report --format json --output paths.json
  cfgmark report --diff origin/main --fail-under branch=100
  cfgmark report --also lcov=lcov.info --also junit=junit.xml")]
pub struct Report {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
#[group(id = "report")]
pub struct Options {
    /// Count only the tests whose names contain this, and show their paths
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Report only on this function, with more detail; it can be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Count only what touches the lines that changed since this git revision
    #[arg(long, value_name = "REV")]
    diff: Option<String>,
    /// What to measure, or `all` [default: branch, and a few more for HTML]
    #[arg(short, long, value_name = "NAME,…", value_delimiter = ',')]
    #[arg(long_help = criteria_help("What to measure, or `all` [default: branch, and a few more for HTML]"))]
    criterion: Vec<String>,
    /// Exit with 1 if less than this share of a criterion is covered; a bare number is for `branch`
    #[arg(long, value_name = "NAME=PERCENT", value_delimiter = ',')]
    fail_under: Vec<String>,
    #[command(flatten)]
    bounds: Bounds,
    /// List every function and every gap
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    outputs: Outputs,
}

impl Report {
    pub fn run(self) -> Result<Exit> {
        let workspace = Workspace::find(&self.selection)?;
        let depth = self.options.depth(&Config::read(&workspace)?)?;
        let project = read_source(workspace, depth);
        let config = self.options.config(&project)?;
        self.options.report(&project, &config, &read_records(&project), &self.selection)
    }
}

impl Options {
    /// The settings with these flags on top. This finds the mistakes that need no records.
    pub fn config(&self, project: &Project) -> Result<Config> {
        let mut config = self.bounds.config(project)?;
        // The file's totals are for all tests and all functions.
        config.thresholds.retain(|it| {
            self.filter.is_none() && (self.function.is_empty() || !it.filters.is_empty())
        });
        for text in &self.fail_under {
            config.thresholds.push(threshold(text)?);
        }
        self.criteria(&config, USUAL)?;
        self.outputs.check()?;
        self.changes(project)?;
        let names = std::cell::LazyCell::new(|| project.function_names(|_| false));
        self.function.iter().try_for_each(|name| names.check_exists(name))?;
        Ok(config)
    }

    /// How much of the source its criteria need.
    fn depth(&self, config: &Config) -> Result<Depth> {
        let usual = if self.outputs.has(Format::Html) { USUAL_ON_PAGE } else { USUAL };
        let needs_data = self.criteria(config, usual)?.iter().any(|it| it.needs > Needs::Graph);
        Ok(if needs_data { Depth::Data } else { Depth::Control })
    }

    pub fn report(
        &self,
        project: &Project,
        config: &Config,
        recording: &Recording,
        selection: &Selection,
    ) -> Result<Exit> {
        let length = match (self.full, self.function.is_empty()) {
            (true, _) => Length::Full,
            (false, false) => Length::Chosen,
            (false, true) => Length::Short,
        };
        let listing = self.outputs.listing(length);
        let wants_page = self.outputs.has(Format::Html);
        let usual = |is_page| self.criteria(config, if is_page { USUAL_ON_PAGE } else { USUAL });
        let (criteria, on_page) = (usual(self.outputs.has_only(Format::Html))?, usual(wants_page)?);
        let with_data = (project.depth < self.depth(config)?).then(|| project.with_data());
        let project = with_data.as_ref().unwrap_or(project);
        let filter = self.filter.as_deref().map(unraw);
        let changes = self.changes(project)?;
        let is_named = |it: &&Criterion| self.criterion.iter().any(|name| name.trim() == it.name);
        let mcdc = criteria::ALL.iter().filter(is_named).find(|it| it.name.starts_with("mcdc"));
        let mut request = report::Request {
            filter: filter.as_deref(),
            criteria,
            functions: self.functions(project, recording)?,
            list_at_most: listing.per_function(),
            list_long_at_most: (self.outputs.has_only(Format::Html) && length == Length::Short)
                .then_some(crate::page::MOST_LONG),
            finds_nearest: listing != Length::Short,
            accepted: &Accepted::read(&project.workspace)?,
            changes: self.diff.as_deref().zip(changes.as_ref()),
            extras: self.outputs.extras(mcdc),
            followed: None,
            proofs: &crate::sensitize::Proofs::read(project, selection),
        };
        if recording.runs.is_empty() {
            recording.warnings.iter().for_each(|warning| say(warning.render()));
            return Err(why_no_records(project).into());
        }
        if let Some(function) = request.functions.iter().find(|it| !recording.traces(**it)) {
            return Err(not_traced(*function).into());
        }
        let followed = follow(deep::Request::new(project, config, selection), recording, &request)?;
        request.followed = followed.as_ref();
        let report = report::build(project, config, recording, &request)?;
        // Asking for the page too must not change what the other formats say.
        let wider = (request.criteria != on_page).then(|| {
            report::build(
                project,
                config,
                recording,
                &report::Request { criteria: on_page, ..request },
            )
        });
        let wider = wider.transpose()?;
        let diverted = wants_page.then(|| divert::kept(project, config, recording)).flatten();
        let sources = crate::page::Request {
            project,
            recording,
            report: wider.as_ref().unwrap_or(&report),
            diverted: diverted.as_ref(),
            filter: filter.as_deref(),
            is_full: length != Length::Short,
        };
        self.outputs.write(&View {
            report: &report,
            page: wants_page.then(|| crate::page::build(&sources)).as_ref(),
            workspace: &project.workspace,
            length,
            shows_paths: self.filter.is_some(),
        })?;
        Ok(if report.has_errors() {
            Exit::NotDone
        } else if report.tests.iter().any(|test| test.verdict.is_off_path())
            || !report.missed_thresholds.is_empty()
            || followed.is_some_and(|it| !it.findings.is_empty())
        {
            Exit::Findings
        } else {
            Exit::Clean
        })
    }

    fn changes(&self, project: &Project) -> Result<Option<Changes>> {
        self.diff.as_ref().map(|it| Changes::since(it, &project.workspace.root)).transpose()
    }

    fn criteria(
        &self,
        config: &Config,
        usual: &[&str],
    ) -> Result<Vec<&'static Criterion>, Diagnostic> {
        let implied = config
            .thresholds
            .iter()
            .map(|it| it.criterion.name)
            .chain(config.errors_apart.then_some("error-link"));
        let mut chosen = Vec::<&Criterion>::new();
        let usual = usual.iter().copied().filter(|_| self.criterion.is_empty());
        for name in self.criterion.iter().map(String::as_str).chain(usual).chain(implied) {
            let named = if name == "all" {
                criteria::ALL
            } else {
                std::slice::from_ref(criteria::named(name)?)
            };
            let new: Vec<_> = named
                .iter()
                .filter(|it| !chosen.contains(it) && (name != "all" || !it.is_deep()))
                .collect();
            chosen.extend(new);
        }
        Ok(chosen)
    }

    fn functions<'p>(
        &self,
        project: &'p Project,
        recording: &Recording,
    ) -> Result<Vec<Function<'p>>, Diagnostic> {
        let is_unlikely = |it: Function| {
            !recording.compiled.has(it.code.name_id) || !project.is_selected(it.file)
        };
        let names = std::cell::LazyCell::new(|| project.function_names(is_unlikely));
        let functions = self.function.iter().map(|name| Ok(names.pick(name)?[0].value));
        let mut functions = functions.collect::<Result<Vec<_>, Diagnostic>>()?;
        functions.sort_by_key(|function| function.id);
        functions.dedup_by_key(|function| function.id);
        Ok(functions)
    }
}

/// Makes the deeper run, if any criterion needs one.
fn follow<'p>(
    run: deep::Request<'p>,
    recording: &Recording,
    request: &report::Request,
) -> Result<Option<Followed<'p>>> {
    if !request.criteria.iter().any(|it| it.is_deep()) {
        return Ok(None);
    }
    let mut followed =
        Followed::new(run.project, run.config, &request.criteria, |function, flow| {
            // Nothing says whether a function with no attribute was built, so it is taken to have been.
            let is_built = match recording.traces(function) {
                true => recording.compiled.has(function.code.name_id),
                false => !function.marks().conditional,
            };
            (is_built && !run.config.excludes(function)).then(|| recording.reach(function, flow))
        });
    if followed.problems.iter().all(|it| it.severity != Severity::Error) {
        let callers = recording.callers(&request.functions);
        followed.run(run, &request.criteria, |name| {
            request.filter.is_none_or(|it| name.contains(it))
                && callers.as_ref().is_none_or(|it| it.contains(name))
        })?;
    }
    Ok(Some(followed))
}

fn threshold(text: &str) -> Result<Threshold, Diagnostic> {
    let (name, number) = text.split_once('=').unwrap_or(("branch", text));
    let percent =
        number.trim().trim_end_matches('%').parse().ok().filter(|it| (0.0..=100.0).contains(it));
    let percent = percent.ok_or_else(|| {
        Diagnostic::error(format!("`{text}` is no threshold"))
            .help("give a percentage, as in `--fail-under branch=90`")
    })?;
    Ok(Threshold { criterion: criteria::named(name)?, percent, place: None, filters: Vec::new() })
}

fn not_traced(function: Function) -> Diagnostic {
    Diagnostic::error(format!("`{}` is not traced", function.name))
        .at(function.place(), "")
        .help("put `#[cfgmark_runtime::trace_paths]` on it, and run `cargo test`")
}

pub fn why_no_records(project: &Project) -> Diagnostic {
    let error = |why: &str| Diagnostic::error(format!("there are no records: {why}"));
    if !project.workspace.packages.rows().iter().any(|package| package.has_runtime) {
        error("no traced test has run")
            .help("run `cfgmark test`")
            .note("note", "to trace under plain `cargo test`, start with `cfgmark init`")
    } else if !project.functions().any(|function| function.code.marks.annotated) {
        error("no function is traced")
            .help("put `#[cfgmark_runtime::trace_paths]` on one, and run `cargo test`")
    } else if !crate::platform::CAN_RECORD {
        error(crate::platform::CANNOT_RECORD)
    } else {
        error("no traced test has run").help("run `cargo test`").note(
            "note",
            format!("records are looked for under {}", project.workspace.build_dir.display()),
        )
    }
}
