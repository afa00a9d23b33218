//! An intent with its steps resolved against one graph, and checked to be possible there.

use super::matcher::{MAX_STATES, Matcher, Refusal};
use super::plan::{Demands, Plan, nearest_path};
use crate::diagnostic::{Diagnostic, Place, Text};
use crate::steps::{StepError, Steps, letters};
use crate::words::{Words, count};
use cfgmark_flow::intent::{Intent, Written};
use cfgmark_flow::{Flow, LinkId, path_pattern};
use std::sync::Arc;

pub struct Goal {
    pub place: Place,
    pub path: Option<(Matcher, Place)>,
    pub takes: Vec<Step>,
    pub avoids: Vec<Step>,
    pub length: Option<u64>,
    pub counts: Vec<(Step, u64)>,
    pub each: bool,
    /// The paths that `path`, `takes` and `avoids` allow.
    pub plan: Plan,
}

pub struct Step {
    pub text: String,
    pub place: Place,
    /// Taking any one of them is taking the step.
    pub links: Vec<LinkId>,
}

/// Resolves the intents about one function.
pub struct Resolver<'a> {
    pub function: &'a str,
    pub flow: &'a Flow,
    pub steps: &'a Steps<'a>,
}

impl Goal {
    /// What it asks for, in the words of `intent`, which it was made from.
    pub fn words(&self, intent: &Intent) -> Words {
        let list = |start: &str, steps: &[Step], joint| {
            let steps =
                Words::join(steps.iter().map(|step| Words::default().code(&step.text)), joint);
            (!steps.is_empty()).then(|| Words::new(start).and(&steps))
        };
        let path = intent.path.as_ref().map(|path| Words::new("follows ").code(&path.text));
        let length = self.length.map(|length| Words::new(format!("has {}", count(length, "link"))));
        let counts = self.counts.iter().map(|(step, times)| {
            Words::new("takes ").code(&step.text).text(format!(" {}", count(times, "time")))
        });
        let parts = [
            path,
            list("takes ", &self.takes, ", then "),
            list("avoids ", &self.avoids, " and "),
            length,
        ];
        let parts = Words::join(parts.into_iter().flatten().chain(counts), ", and ");
        if parts.is_empty() {
            Words::new(crate::steps::CALLED)
        } else {
            Words::new("a call ").and(&parts)
        }
    }
}

impl Resolver<'_> {
    /// `text` is the file that the intent is written in.
    pub fn goal(&self, intent: &Intent, text: &Arc<Text>) -> Result<Goal, Diagnostic> {
        let step = |written: &Written| {
            let place = text.place(written.span);
            let links =
                self.steps.resolve(&written.text).map_err(|it| self.bad_step(it, &place))?;
            Ok::<_, Diagnostic>(Step { text: written.text.trim().to_owned(), place, links })
        };
        let path = intent.path.as_ref().map(|path| self.matcher(&path.text, text.place(path.span)));
        let (path, place) = (path.transpose()?, text.place(intent.span));
        let takes: Vec<Step> = intent.takes.iter().map(step).collect::<Result<_, _>>()?;
        let avoids: Vec<Step> = intent.avoids.iter().map(step).collect::<Result<_, _>>()?;
        let counts = intent.counts.iter().map(|(written, times)| Ok((step(written)?, *times)));
        let counts = counts.collect::<Result<Vec<_>, Diagnostic>>()?;

        let taken: Vec<&[LinkId]> = takes.iter().map(|step| &*step.links).collect();
        let avoided: Vec<LinkId> = avoids.iter().flat_map(|step| step.links.clone()).collect();
        let (graph, matcher) = (&self.flow.graph, path.as_ref().map(|path| &path.0));
        let demands = Demands { graph, path: matcher, takes: &taken, avoids: &avoided };
        let plan = Plan::new(demands).ok_or_else(|| too_large(&place))?;
        if plan.start().is_empty() {
            return Err(self.why_impossible(demands, path.as_ref(), &takes, &place));
        }
        for (step, times) in &counts {
            let takes = vec![&*step.links; (*times).min(2) as usize];
            if !is_possible(Demands { takes: &takes, ..demands }) {
                let how_often = if *times == 1 { "at all" } else { "more than once" };
                return Err(self.impossible(
                    &step.place,
                    format!("no path that the intent allows takes this {how_often}"),
                ));
            }
        }
        if let Some(length) = intent.length
            && let Some(nearest) = plan.lengths_around(length).filter(|it| it[1] != Some(length))
        {
            let nearest: Vec<_> =
                nearest.iter().flatten().map(|it| format!("`length = {it}`")).collect();
            let error = self
                .impossible(&place, format!("no path that the intent allows has {length} links"));
            return Err(error.help(format!("did you mean {}?", nearest.join(" or "))));
        }
        Ok(Goal {
            place,
            path,
            takes,
            avoids,
            length: intent.length,
            counts,
            each: intent.each,
            plan,
        })
    }

    fn matcher(&self, path: &str, place: Place) -> Result<(Matcher, Place), Diagnostic> {
        let pattern = path_pattern::parse(path).map_err(|why| {
            Diagnostic::error("an intent's path cannot be read").at(place.clone(), why)
        })?;
        match Matcher::new(&pattern, &|step| self.steps.resolve(step)) {
            Ok(matcher) => Ok((matcher, place)),
            Err(Refusal::Step(error)) => Err(self.bad_step(error, &place)),
            Err(Refusal::TooLarge) => Err(too_large(&place)),
        }
    }

    fn bad_step(&self, StepError { message, help }: StepError, place: &Place) -> Diagnostic {
        let error = Diagnostic::error(format!("in `{}`, {message}", self.function));
        error.at(place.clone(), "").help(help).note("note", self.see_graph())
    }

    /// Finds the first part of the intent that no path can meet.
    fn why_impossible(
        &self,
        all: Demands,
        path: Option<&(Matcher, Place)>,
        takes: &[Step],
        whole: &Place,
    ) -> Diagnostic {
        if let Some((matcher, place)) =
            path.filter(|_| !is_possible(Demands { takes: &[], avoids: &[], ..all }))
        {
            let error = self.impossible(place, "no path from the entry to the exit matches this");
            let guess = nearest_path(all.graph, matcher)
                .map(|path| format!("did you mean `{}`?", letters(&path)));
            return guess.into_iter().fold(error, Diagnostic::help);
        }
        let allows = |takes: &[&[LinkId]]| is_possible(Demands { takes, avoids: &[], ..all });
        let Some(at) = (0..takes.len()).find(|&at| !allows(&all.takes[..=at])) else {
            return self.impossible(whole, "every path that it allows takes a step that it avoids");
        };
        let error = self.impossible(&takes[at].place, "no path goes on to this step");
        let moved = (0..at).rev().find(|&to| {
            let mut order = all.takes[..=at].to_vec();
            order[to..].rotate_right(1);
            allows(&order)
        });
        match (moved, at.checked_sub(1)) {
            (Some(to), _) => {
                error.help(format!("steps go in order: put it before `{}`", takes[to].text))
            }
            (None, Some(before)) => error.help(format!(
                "it cannot follow `{}` in one call; give it an intent of its own",
                takes[before].text
            )),
            (None, None) => error,
        }
    }

    fn impossible(&self, place: &Place, why: impl Into<String>) -> Diagnostic {
        let error =
            Diagnostic::error(format!("`{}` has no path that meets this intent", self.function));
        error.at(place.clone(), why).note("note", self.see_graph())
    }

    fn see_graph(&self) -> String {
        format!("`cfgmark graph {}` shows its links and steps", crate::words::quoted(self.function))
    }
}

fn is_possible(demands: Demands) -> bool {
    Plan::new(demands).is_none_or(|plan| !plan.start().is_empty())
}

fn too_large(place: &Place) -> Diagnostic {
    Diagnostic::error("an intent is too large to check")
        .at(place.clone(), format!("its repeats come to more than {MAX_STATES} links, or to too many ways through the graph"))
        .help("use `*` in the path, and give the number of laps with `counts`")
}
