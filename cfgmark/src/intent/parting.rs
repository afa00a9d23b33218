//! Says where a call left its intended path.

use super::comparison::Split;
use super::goal::Goal;
use super::judge::{Fit, Miss};
use super::plan::SpotId;
use crate::calls::{Calls, breaks};
use crate::diagnostic::{Diagnostic, Place};
use crate::project::Function;
use crate::steps::{Steps, letters};
use crate::words::{Words, count};
use cfgmark_flow::{Event, Flow, LinkId};

/// Longer paths are cut short in messages.
const MOST_SHOWN: usize = 40;
/// How many choices along a path are given in words.
const MOST_TOLD: usize = 6;

pub struct Explainer<'a> {
    pub function: Function<'a>,
    pub flow: &'a Flow,
    pub steps: &'a Steps<'a>,
    pub goal: &'a Goal,
    /// The one call to explain.
    pub calls: &'a Calls<'a>,
}

/// A call's progress through the plan.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Course {
    spots: Vec<SpotId>,
    /// How many steps of `takes` it has taken.
    taken: usize,
    /// The last link that it took where it could have taken the step that was due.
    passed_by: Option<(LinkId, Vec<SpotId>)>,
    /// The link after which no allowed path was left.
    parted: Option<LinkId>,
}

impl Explainer<'_> {
    /// Adds the place where the paths part, the part of the intent that fails, and both paths.
    pub fn explain(&self, fit: &Fit, diagnostic: Diagnostic) -> (Diagnostic, Split) {
        let goal = self.goal;
        let start = Course { spots: goal.plan.start(), taken: 0, passed_by: None, parted: None };
        let end =
            self.calls.walk(start.clone(), |course, event, _| self.follow(course, event)).remove(0);
        let begun = self.calls.events(&fit.call).filter_map(|event| match event {
            Event::Begin(link) => Some(link),
            _ => None,
        });
        let actual: Vec<LinkId> = begun.take(MOST_SHOWN + 1).collect();

        let fork = match (fit.trespass, fit.miss) {
            (None, Some(Miss::Takes)) if end.passed_by.is_some() => end.passed_by,
            (Some(_), _) | (_, Some(Miss::Takes | Miss::Path | Miss::Broken)) => {
                end.parted.map(|link| (link, end.spots))
            }
            _ => None,
        };
        let mut split = Split::default();
        let (place, label, intended) = match (&fork, fit.miss) {
            (Some((link, spots)), _) => self.fork(*link, spots, &actual, start, &mut split),
            (None, Some(Miss::Length(length))) => {
                (self.function.place(), format!("the call took {}", count(length, "link")), None)
            }
            (None, Some(Miss::Count { index, began, ended })) => {
                let step = &goal.counts[index].0;
                let unended =
                    if began == ended { String::new() } else { format!(", and ended {ended}") };
                let label = format!("`{}` began {}{unended}", step.text, count(began, "time"));
                (self.place(step.links[0]), label, None)
            }
            (None, _) => {
                let broke = breaks(self.flow, self.calls).into_iter().next();
                let place = broke
                    .as_ref()
                    .map_or(self.function.place(), |it| self.function.file.text.place(it.span));
                let label = broke.map_or("the call left the graph".to_owned(), |it| {
                    format!("link {} broke here: {}", it.link, it.cause.words())
                });
                split.intended = goal.plan.finish(&goal.plan.start());
                (place, label, Some(self.path_line(&split.intended)))
            }
        };
        let (intent, wish) = match (fit.trespass, fit.miss) {
            (Some(index), _) => (&goal.avoids[index].place, "intended to be avoided".to_owned()),
            (_, Some(Miss::Takes)) => (&goal.takes[fit.taken].place, "intended here".to_owned()),
            (_, Some(Miss::Count { index, .. })) => (
                &goal.counts[index].0.place,
                format!("intended {}", count(goal.counts[index].1, "time")),
            ),
            (_, Some(Miss::Length(_))) => {
                (&goal.place, format!("intended to take {}", goal.length.unwrap_or_default()))
            }
            _ => {
                (goal.path.as_ref().map_or(&goal.place, |path| &path.1), "intended here".to_owned())
            }
        };
        let broken = if self.calls.is_complete(&fit.call) { "" } else { "  (broken)" };
        let diagnostic = diagnostic.at(place, label).at(intent.clone(), wish);
        let diagnostic =
            intended.into_iter().fold(diagnostic, |it, line| it.note("intended", line));
        (diagnostic.note("  actual", self.path_line(&actual) + broken), split)
    }

    fn follow(&self, course: &mut Course, event: Event) {
        let (Event::Begin(link), None) = (event, course.parted) else { return };
        let links = &self.flow.graph.links;
        if let Some(due) = self.goal.takes.get(course.taken) {
            if due.links.contains(&link) {
                (course.taken, course.passed_by) = (course.taken + 1, None);
            } else if due.links.iter().any(|&it| {
                links[it].from == links[link].from
                    && !self.goal.plan.after(&course.spots, it).is_empty()
            }) {
                course.passed_by.get_or_insert_with(|| (link, course.spots.clone()));
            }
        }
        match self.goal.plan.after(&course.spots, link) {
            next if next.is_empty() => course.parted = Some(link),
            next => course.spots = next,
        }
    }

    /// The call took `link` from `spots`, where the intent wanted another.
    fn fork(
        &self,
        link: LinkId,
        spots: &[SpotId],
        actual: &[LinkId],
        mut course: Course,
        split: &mut Split,
    ) -> (Place, String, Option<String>) {
        let plan = &self.goal.plan;
        let node = &self.flow.graph.nodes[self.flow.graph.links[link].from];
        let options = node.out.iter().filter(|&&other| other != link).filter_map(|&other| {
            let next = Some(plan.after(spots, other)).filter(|next| !next.is_empty())?;
            Some([vec![other], plan.finish(&next)].concat())
        });
        let rest = options.min_by_key(Vec::len).unwrap_or_else(|| plan.finish(spots));
        let shared = actual.iter().position(|&taken| {
            let is_fork = taken == link && course.spots == spots;
            self.follow(&mut course, Event::Begin(taken));
            is_fork
        });
        let intended = [&actual[..shared.unwrap_or(0)], &rest].concat();
        *split = Split { intended, parting: Some(link) };
        let start = if shared.is_some() { "" } else { "… " };
        let intended = format!("{start}{}", self.path_line(&split.intended));
        // Passing over the arms before a guard is no step that a reader would recognise.
        let is_step = |link: &LinkId| {
            self.flow.graph.links[*link].outcome.as_ref().is_some_and(|it| it.way.is_branch())
        };
        let after_fork = shared.and_then(|shared| actual[shared..].iter().copied().find(is_step));
        let taken = Some(link).filter(is_step).or(after_fork).unwrap_or(link);
        let tell = |link: LinkId| {
            self.steps.words(link).unwrap_or_else(|| Words::new(format!("link {link}")))
        };
        let wanted = rest.iter().copied().find(is_step).or(rest.first().copied());
        let instead =
            wanted.map(|wanted| format!("; intended: {}", tell(wanted))).unwrap_or_default();
        (
            self.place(taken),
            format!("the paths part here: {}{instead}", tell(taken)),
            Some(intended),
        )
    }

    fn place(&self, link: LinkId) -> Place {
        let link = &self.flow.graph.links[link];
        let span = link.outcome.as_ref().map(|outcome| outcome.span).or(link.code);
        self.function.file.text.place(span.unwrap_or(self.flow.graph.nodes[link.from].span))
    }

    fn path_line(&self, path: &[LinkId]) -> String {
        let shown = &path[..path.len().min(MOST_SHOWN)];
        let chosen = |link: &&LinkId| {
            self.flow.graph.links[**link].outcome.as_ref().is_some_and(|it| it.way.is_branch())
        };
        let choices: Vec<LinkId> = shown.iter().filter(chosen).copied().collect();
        let more = |cut: bool, mark| if cut { mark } else { "" };
        let words = self.steps.path_words(&choices[..choices.len().min(MOST_TOLD)]);
        let letters = letters(shown) + more(path.len() > MOST_SHOWN, " …");
        match words.is_empty() {
            true => letters,
            false => format!("{letters}  ({words}{})", more(choices.len() > MOST_TOLD, ", …")),
        }
    }
}
