//! Holds the recorded calls against the accepted ones.

use super::align::{Alignment, align};
use super::course::Reader;
use super::{Accepted, Course, Shape, TestKey, full_name};
use crate::calls::{CallTree, OwnerId};
use crate::diagnostic::Place;
use crate::harness::Outcome;
use crate::intent::Split;
use crate::project::{Function, FunctionId, Project};
use crate::records::Recording;
use crate::steps::Steps;
use crate::words::count;
use cfgmark_flow::{Event, Flow, LinkId};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};

/// The worse kinds come last.
pub enum Standing {
    On,
    Unsure(String),
    Off(Departure),
}

pub struct Departure {
    pub function: String,
    pub id: FunctionId,
    /// The steps that were accepted, and one that was taken otherwise.
    pub split: Split,
    pub place: Place,
    pub label: String,
    /// In how many more functions the test left its path.
    pub others: usize,
    /// The lowest is the likeliest cause of the rest.
    rank: (Clue, bool),
}

/// The better kinds come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    EditedStep,
    /// The test came to a choice as often as before, and chose otherwise.
    OtherChoice,
    NewStep,
    MoreOften,
    LessOften,
    Order,
    Calls,
}

/// The standing of each current test that has an accepted path through a function in `scope`.
pub fn compare(
    project: &Project,
    recording: &Recording,
    accepted: &Accepted,
    scope: &[Function],
) -> HashMap<OwnerId, Standing> {
    let mut standings = HashMap::<OwnerId, Standing>::new();
    if accepted.0.is_empty() {
        return standings;
    }
    let mut owners = HashMap::<TestKey, Vec<OwnerId>>::new();
    for (id, owner) in recording.owners.iter().filter(|it| it.1.is_current()) {
        if let Some(name) = &owner.test {
            owners.entry(TestKey::new(project, owner.suite, name)).or_default().push(id);
        }
    }
    let mut families = HashMap::<String, Vec<Function>>::new();
    for function in project.functions() {
        families
            .entry(family(&full_name(project, function)).to_owned())
            .or_default()
            .push(function);
    }
    let found = accepted.0.par_iter().map(|(shape, tests)| {
        let tests = tests.iter().flat_map(|(test, course)| {
            owners.get(test).into_iter().flatten().map(move |&it| (it, course))
        });
        let kin = families.get(family(&shape.function)).map_or(&[][..], Vec::as_slice);
        match Subject::find(project, recording, shape, kin) {
            Some(it)
                if scope.is_empty() || scope.iter().any(|chosen| chosen.id == it.function.id) =>
            {
                it.standings(tests)
            }
            None if scope.is_empty() => {
                let why = format!("`{}` is gone, or has no choices left", shape.function);
                tests.map(|(owner, _)| (owner, Standing::Unsure(why.clone()))).collect()
            }
            _ => Vec::new(),
        }
    });
    for (owner, standing) in found.collect::<Vec<_>>().into_iter().flatten() {
        let known = standings.remove(&owner).unwrap_or(Standing::On);
        standings.insert(owner, known.and(standing));
    }
    standings
}

/// A closure's number changes when another is written before it, so it is sought among them all.
fn family(name: &str) -> &str {
    name.find("::{").map_or(name, |at| &name[..at + 3])
}

impl Standing {
    /// The worse of the two.
    #[must_use]
    pub fn and(self, other: Standing) -> Standing {
        match (self, other) {
            (Standing::Off(a), Standing::Off(b)) => {
                let others = a.others + b.others + 1;
                Standing::Off(Departure { others, ..std::cmp::min_by_key(a, b, |it| it.rank) })
            }
            (_, worse @ Standing::Off(_)) | (Standing::On, worse) | (worse, _) => worse,
        }
    }
}

/// An accepted function, found in the source.
struct Subject<'a> {
    recording: &'a Recording,
    function: Function<'a>,
    flow: &'a Flow,
    shape: &'a Shape,
    /// The link of each present step.
    links: Vec<LinkId>,
    alignment: Alignment,
}

impl<'a> Subject<'a> {
    fn find(
        project: &Project,
        recording: &'a Recording,
        shape: &'a Shape,
        kin: &[Function<'a>],
    ) -> Option<Self> {
        let candidates = kin.iter().filter_map(|&function| {
            let flow = function.code.flow.as_ref().ok()?;
            let (now, links) = Shape::of(project, function, flow)?;
            let alignment = align(&shape.steps, &now.steps);
            let same = alignment
                .accepted
                .iter()
                .zip(&alignment.edited)
                .filter(|(at, edited)| at.is_some() && !**edited);
            let (same, has_its_name) = (same.count(), now.function == shape.function);
            let fit = (same, recording.compiled.has(function.code.id), has_its_name);
            (same > 0 || has_its_name)
                .then_some((fit, Subject { recording, function, flow, shape, links, alignment }))
        });
        candidates.max_by_key(|it| it.0).map(|it| it.1)
    }

    fn standings(
        &self,
        tests: impl Iterator<Item = (OwnerId, &'a Course)>,
    ) -> Vec<(OwnerId, Standing)> {
        let Subject { recording, function, flow, .. } = *self;
        if !recording.traces(function) {
            return Vec::new();
        }
        let no_calls = CallTree::default();
        let tree = recording.tree(function.code.id).unwrap_or(&no_calls);
        let found = self.links.iter().zip(&self.alignment.accepted);
        let reader =
            Reader::new(flow, tree, found.filter_map(|(&link, &step)| Some((link, step?))));
        tests.map(|(owner, accepted)| (owner, self.standing(&reader, owner, accepted))).collect()
    }

    fn standing(&self, reader: &Reader, owner: OwnerId, accepted: &Course) -> Standing {
        let (name, run) = (self.function.name, self.recording.run_of(owner));
        if !run.compiled(self.function.code.id) {
            return Standing::Unsure(format!(
                "`{name}` has changed since the test ran, or was not traced"
            ));
        }
        let Some((now, events)) = reader.course(owner) else {
            return Standing::Unsure(format!("some calls of `{name}` cannot be read"));
        };
        if now == *accepted {
            return Standing::On;
        }
        if self.recording.owners[owner].outcome == Outcome::Unfinished {
            return Standing::Unsure("it did not finish".to_owned());
        }
        if run.incomplete || !reader.tree.calls_of(run.stray).is_empty() {
            return Standing::Unsure(format!(
                "some calls of `{name}` were lost, or are credited to no test"
            ));
        }
        let (kept, gone): (BTreeMap<usize, u64>, BTreeMap<_, _>) = accepted
            .counts
            .iter()
            .partition(|(step, _)| self.alignment.accepted.contains(&Some(**step)));
        if let Some(step) =
            gone.keys().next().filter(|_| kept == now.counts && now.calls == accepted.calls)
        {
            let step = &self.shape.steps[*step];
            return Standing::Unsure(format!(
                "its step `{} {}` is no longer in `{name}`",
                step.subject, step.way
            ));
        }
        let taken = |link: LinkId| events.get(&Event::Begin(link)).copied().unwrap_or(0);
        Standing::Off(self.departure(reader, accepted, &now, taken))
    }

    fn departure(
        &self,
        reader: &Reader,
        accepted: &Course,
        now: &Course,
        taken: impl Fn(LinkId) -> u64,
    ) -> Departure {
        let (graph, function) = (&self.flow.graph, self.function);
        let before = |link: LinkId| {
            reader.steps[link].and_then(|it| accepted.counts.get(&it)).copied().unwrap_or(0)
        };
        let clues = self.links.iter().zip(&self.alignment.edited).filter_map(|(&link, &edited)| {
            let ways = || {
                graph.nodes[graph.links[link].from]
                    .out
                    .iter()
                    .copied()
                    .filter(|it| self.links.contains(it))
            };
            let clue = match taken(link).cmp(&before(link)) {
                std::cmp::Ordering::Equal => return None,
                std::cmp::Ordering::Less => Clue::LessOften,
                _ if reader.steps[link].is_none() => Clue::NewStep,
                _ if edited => Clue::EditedStep,
                _ if ways().map(&taken).sum::<u64>() == ways().map(before).sum::<u64>() => {
                    Clue::OtherChoice
                }
                _ => Clue::MoreOften,
            };
            Some((clue, link))
        });
        let best = clues.min().filter(|_| now.calls > 0);
        let intended = self.links.iter().copied().filter(|&link| before(link) > 0).collect();
        let split = Split { intended, parting: best.map(|it| it.1) };
        let (clue, place, label) = match best {
            Some((clue, link)) => {
                let words = Steps::new(self.flow).words(link).unwrap_or_default();
                let span =
                    graph.links[link].outcome.as_ref().map_or(function.code.head, |it| it.span);
                let was = match reader.steps[link].map(|it| &self.shape.steps[it]) {
                    None => "this step is new".to_owned(),
                    Some(step) if clue == Clue::EditedStep => {
                        format!("accepted: {}, as `{}`", count(before(link), "time"), step.subject)
                    }
                    Some(_) => format!("accepted: {}", count(before(link), "time")),
                };
                (
                    clue,
                    function.file.text.place(span),
                    format!("{words} {}; {was}", count(taken(link), "time")),
                )
            }
            None if now.calls == accepted.calls => {
                (Clue::Order, function.place(), "the same steps, in another order".to_owned())
            }
            None => (
                Clue::Calls,
                function.place(),
                format!("{}; accepted: {}", count(now.calls, "call"), accepted.calls),
            ),
        };
        let rank = (clue, now.calls != accepted.calls);
        Departure {
            function: function.name.to_owned(),
            id: function.id,
            split,
            place,
            label,
            others: 0,
            rank,
        }
    }
}
