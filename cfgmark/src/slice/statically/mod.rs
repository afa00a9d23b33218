//! Static slices: all that may bear on a value in any run, from the source alone.

mod calls;
mod code;
mod effects;
mod macros;
mod parts;
mod resolve;
mod search;
mod steps;

use super::Sites;
use super::model::{Kind, Origin, Slice, What};
use super::start::Start;
use super::view::{self, Found};
use crate::diagnostic::Diagnostic;
use crate::project::Function;
use crate::replay::Programs;
use calls::Calls;
use cfgmark_flow::data::{Action, Place};
use parts::{MOST_KEYS, Portion};
use search::{Goal, Search};

/// With a `test`, no other test counts as a caller. With no `start`, it starts from all the
/// assertions that are written in that test.
pub fn of_source<'p>(
    programs: &'p Programs<'p>,
    start: Option<&Start<'p>>,
    test: Option<Function<'p>>,
) -> Result<Slice, Diagnostic> {
    let project = programs.project;
    let is_wanted = |function| {
        let lead = project.lead_of(function);
        let is_test = || lead.file.outline.tests.iter().any(|it| it.head == lead.code.head);
        test.is_none_or(|it| it.id == lead.id || !is_test())
    };
    let calls = Calls::new(programs, is_wanted);
    let (mut depth, mut starts) = (MOST_KEYS, Sites::default());
    let (search, from) = loop {
        let mut search = Search::new(programs, &calls, depth);
        let from = match (start, test) {
            (Some(start), _) => from_line(&mut search, start),
            (None, Some(test)) => from_assertions(&mut search, test, &mut starts)?,
            (None, None) => {
                return Err(Diagnostic::error("a static slice needs somewhere to start")
                    .help("give a line with `--at FILE:LINE`, or name a test"));
            }
        };
        if search.run() {
            break (search, from);
        }
        depth /= 2;
    };
    let Search { sites, untraced, .. } = search;
    let mut slice =
        view::slice(programs, Found { kind: Kind::Static, from, sites, starts, untraced });
    slice.test = test.map(|it| it.name.split_once("::").map_or(it.name, |it| it.1).to_owned());
    let unread =
        project.functions().filter(|it| it.code.flow.is_err() && project.is_selected(it.file));
    slice.notes.extend(
        view::listed(unread.map(|it| it.name.to_owned()))
            .map(|names| format!("These have no graph, so they count as untraced code: {names}.")),
    );
    slice.notes.extend((depth < MOST_KEYS).then(|| {
        let merged = if depth == 0 { "a value's fields" } else { "the fields within a field" };
        format!("It reaches so much code that {merged} count as one, which may make it larger.")
    }));
    Ok(slice)
}

fn from_line(search: &mut Search, start: &Start) -> Origin {
    let at = search.inquire(start.program.function.id, Goal::Open);
    let code = search.code(at);
    search.need_call(at);
    start.jump.iter().flat_map(|it| it.1).for_each(|&it| search.use_all(at, it));
    for &op in &start.ops {
        let Some(&(run, before)) = code.before.get(&op) else { continue };
        let (action, after) = (&start.program.data.ops[op].action, (run, before + 1));
        // A variable matters only where the line is left.
        let is_last = !code.ops[run][after.1..].iter().any(|&it| start.has(it));
        match (&start.variable, action.made()) {
            (Some((_, place)), _) if is_last => search.want_at(at, after, place, &Portion::whole()),
            (None, Some(to)) if start.results.contains(&to) => {
                search.want_at(at, after, &Place::of(to), &Portion::whole())
            }
            (None, None) if !matches!(action, Action::Inspect(_)) || start.ops.len() == 1 => {
                search.use_all(at, op)
            }
            _ => continue,
        }
        search.mark(at, op);
    }
    start.origin()
}

fn from_assertions(
    search: &mut Search,
    test: Function,
    starts: &mut Sites,
) -> Result<Origin, Diagnostic> {
    let programs = search.programs;
    let own = programs.project.functions().filter(|&it| programs.project.lead_of(it).id == test.id);
    for program in own.filter_map(|it| programs.get(it.id)) {
        for (op, _) in program.own_ops().filter(|it| program.facts(it.0).is_oracle) {
            let at = search.inquire(program.function.id, Goal::Open);
            search.use_all(at, op);
            starts.add(program.site(op));
        }
    }
    if starts.all.is_empty() {
        let error = Diagnostic::error(format!("`{}` has no assertion of its own", test.name));
        return Err(error.at(test.place(), "").help("give a line with `--at FILE:LINE`"));
    }
    Ok(Origin::new(What::Assertions, "all the assertions in it", None))
}
