//! Applies what the user has said of a function to its criteria.

mod block_end;
mod comments;
mod justify;

pub use justify::{Justification, Target, without_layout};

use crate::calls::Calls;
use crate::config::{Config, Rule, Says};
use crate::criteria::{
    Coverage, Criterion, DEFAULT_LAPS, LapRange, Needs, Reach, Settings, Shared, Subgraph, Subject,
    TestNames,
};
use crate::data::Declared;
use crate::diagnostic::{Diagnostic, Severity};
use crate::followed::Followed;
use crate::intent::Resolver;
use crate::project::{Function, FunctionId, Project};
use crate::sensitize::Proofs;
use crate::steps::Steps;
use crate::words::Words;
use cfgmark_flow::intent::{Intent, Written};
use cfgmark_flow::{Depth, Event, Flow, LoopId, spelling};
use std::collections::HashMap;

/// How many obligations of each status a justification can be found among.
const MOST_SEARCHED: usize = 10_000;

/// The rules and justifications of every function.
pub struct Rules<'a> {
    config: &'a Config,
    configured: HashMap<FunctionId, Vec<&'a Rule>>,
    commented: HashMap<FunctionId, Vec<Justification>>,
    /// Nothing if `followed` has them.
    declared: Option<Declared<'a>>,
    followed: Option<&'a Followed<'a>>,
    pub proofs: Option<&'a Proofs>,
    /// Those that name no function.
    pub problems: Vec<Diagnostic>,
}

/// One function and its calls, ready to be measured.
pub struct Study<'a> {
    function: Function<'a>,
    flow: &'a Flow,
    declared: Option<&'a Declared<'a>>,
    followed: Option<&'a Followed<'a>>,
    proofs: Option<&'a Proofs>,
    steps: &'a Steps<'a>,
    calls: &'a Calls<'a>,
    reach: Reach,
    built: Subgraph<'a>,
    settings: Settings,
    justifications: Vec<&'a Justification>,
    pub problems: Vec<Diagnostic>,
}

impl<'a> Rules<'a> {
    /// Where several functions fit a name, those that `is_unlikely` holds for give way.
    pub fn new(
        project: &'a Project,
        config: &'a Config,
        followed: Option<&'a Followed<'a>>,
        is_unlikely: impl Fn(Function) -> bool,
    ) -> Rules<'a> {
        let (configured, commented, problems) = Default::default();
        let declared =
            (project.depth == Depth::Data && followed.is_none()).then(|| Declared::of(project));
        let mut rules =
            Rules { config, declared, followed, proofs: None, configured, commented, problems };
        let names = std::cell::LazyCell::new(|| project.function_names(is_unlikely));
        for rule in &config.rules {
            let home = project.workspace.package_beside(&rule.text.name);
            match names.pick_preferring(&rule.function.text, |it| Some(it.file.package) == home) {
                Ok(found) => found
                    .iter()
                    .for_each(|it| rules.configured.entry(it.value.id).or_default().push(rule)),
                Err(error) => {
                    // One that has outlived its function does no harm to the figures.
                    let severity = if matches!(rule.says, Says::Justified(_)) {
                        Severity::Warning
                    } else {
                        Severity::Error
                    };
                    rules.problems.push(Diagnostic {
                        severity,
                        ..error.at(rule.text.place(rule.function.span), "")
                    });
                }
            }
        }
        let functions: Vec<Function> =
            project.functions().filter(|it| project.is_selected(it.file)).collect();
        for own in functions
            .chunk_by(|a, b| a.file.id == b.file.id)
            .filter(|own| !own.iter().all(|it| it.marks().test_code))
        {
            for found in comments::find(own[0].file, own) {
                match found {
                    Ok((function, it)) => rules.commented.entry(function.id).or_default().push(it),
                    Err(problem) => rules.problems.push(problem),
                }
            }
        }
        rules
    }

    /// Each with the step that it is about, if it names one.
    pub fn for_diversions(
        &self,
        function: Function,
    ) -> impl Iterator<Item = (&Justification, Option<&str>)> {
        let configured = self.configured.get(&function.id).into_iter().flatten();
        let configured = configured
            .filter_map(|rule| if let Says::Justified(it) = &rule.says { Some(it) } else { None });
        configured.chain(self.commented.get(&function.id).into_iter().flatten()).filter_map(|it| {
            match &it.target {
                Target::Diversions(step) => Some((it, step.as_deref())),
                _ => None,
            }
        })
    }
}

impl<'a> Study<'a> {
    pub fn new(
        rules: &'a Rules,
        function: Function<'a>,
        steps: &'a Steps,
        calls: &'a Calls,
        mut reach: Reach,
    ) -> Study<'a> {
        if rules.config.errors_apart {
            reach.set_errors_apart();
        }
        let settings =
            Settings { laps: rules.config.laps.unwrap_or(DEFAULT_LAPS), ..Settings::default() };
        let (flow, problems) = (steps.flow(), Vec::new());
        let justifications = rules.commented.get(&function.id).into_iter().flatten().collect();
        let built = Subgraph::new(&flow.graph, |link| reach.has(link));
        let mut study = Study {
            function,
            flow,
            declared: rules.followed.map(|it| &it.declared).or(rules.declared.as_ref()),
            followed: rules.followed,
            proofs: rules.proofs,
            steps,
            calls,
            reach,
            built,
            settings,
            justifications,
            problems,
        };
        for rule in rules.configured.get(&function.id).into_iter().flatten() {
            let added = match &rule.says {
                Says::Path { name, intent } => study.add_path(rule, name.as_deref(), intent),
                Says::Loop { head, range } => study.add_range(rule, head.as_ref(), range),
                Says::Justified(justification) => {
                    study.justifications.push(justification);
                    Ok(())
                }
            };
            study.problems.extend(added.err());
        }
        study
    }

    fn add_path(
        &mut self,
        rule: &Rule,
        name: Option<&str>,
        intent: &Intent,
    ) -> Result<(), Diagnostic> {
        let resolver =
            Resolver { function: self.function.name, flow: self.flow, steps: self.steps };
        let goal = resolver.goal(intent, &rule.text)?;
        self.settings.specified.push((name.map_or_else(|| goal.words(intent), Words::new), goal));
        Ok(())
    }

    fn add_range(
        &mut self,
        rule: &Rule,
        head: Option<&Written>,
        range: &LapRange,
    ) -> Result<(), Diagnostic> {
        let loops = &self.flow.loops;
        let alike =
            |id: LoopId| loops.ids().filter(move |&other| loops[other].head == loops[id].head);
        let name = |id: LoopId| match (
            alike(id).count(),
            alike(id).take_while(|&other| other != id).count(),
        ) {
            (1, _) => loops[id].head.clone(),
            (_, before) => format!("{} #{}", loops[id].head, before + 1),
        };
        let found = match head {
            Some(head) => loops.ids().find(|&id| spelling(&name(id)) == spelling(&head.text)),
            None => loops.ids().next().filter(|_| loops.len() == 1),
        };
        let id = found.ok_or_else(|| {
            let place = rule.text.place(head.unwrap_or(&rule.function).span);
            let error =
                Diagnostic::error(format!("this names no one loop of `{}`", self.function.name))
                    .at(place, "");
            let heads: String = loops.ids().map(|id| format!("\nhead = {:?}", name(id))).collect();
            error.help(if loops.is_empty() {
                "it has none".to_owned()
            } else {
                format!("pick one:{heads}")
            })
        })?;
        self.settings.ranges.push((id, range.clone()));
        Ok(())
    }

    /// Excuses the links that are justified, unless a call has shown the reason to be false.
    pub fn justify_links(&mut self, tests: &TestNames) {
        for justification in &self.justifications {
            let links = justification.links(self.flow, self.steps).unwrap_or_else(|problem| {
                self.problems.push(problem);
                Vec::new()
            });
            let mut taker = None;
            self.calls.walk((), |(), event, owner| {
                taker = taker
                    .or(matches!(event, Event::Begin(link) if links.contains(&link))
                        .then_some(owner));
            });
            match taker {
                Some(owner) => self.problems.push(justification.needless(tests[owner])),
                None => self.reach.justify(&self.flow.graph, &links, &justification.reason),
            }
        }
    }

    pub fn subject(
        &'a self,
        tests: &'a TestNames,
        shared: &'a Shared,
        list_at_most: usize,
    ) -> Subject<'a> {
        let Study { function, flow, steps, calls, reach, built, settings, .. } = self;
        let (source, head) = (&function.file.text.source, function.code.head);
        Subject {
            text: &function.file.text,
            declared: self.declared,
            followed: self.followed.map(|it| (it, function.id)),
            source,
            head,
            flow,
            reach,
            built,
            steps,
            settings,
            calls,
            marks: &[],
            tests,
            shared,
            list_at_most,
            lists_covered: false,
        }
    }

    /// The data-flow anomalies, if any of `criteria` is about data.
    pub fn anomalies(&self, subject: &Subject, criteria: &[&Criterion]) -> Vec<Diagnostic> {
        // What the `$name`s of a template stand for may use any variable.
        let is_wanted =
            criteria.iter().any(|it| it.needs == Needs::Data) && !self.function.marks().template;
        let Some(analysis) = is_wanted.then(|| subject.data().ok()).flatten() else {
            return Vec::new();
        };
        let found = analysis.anomalies(subject).into_iter();
        found
            .map(|it| it.diagnostic(self.function, subject.operations(), &analysis.usage))
            .collect()
    }

    /// Measures `criterion` with its justifications and proofs, and adds what is wrong to `problems`.
    pub fn measure(
        &self,
        subject: &Subject,
        criterion: &Criterion,
        problems: &mut Vec<Diagnostic>,
    ) -> Coverage {
        let own =
            self.justifications.iter().filter_map(|justification| match &justification.target {
                Target::Obligations(named, text) if *named == criterion => {
                    Some((justification, text.as_deref()))
                }
                _ => None,
            });
        let proofs = self.proofs.filter(|it| it.has(self.function, criterion));
        let mut coverage = match own.clone().next().is_some() || proofs.is_some() {
            true => (criterion.measure)(&Subject {
                list_at_most: subject.list_at_most.max(MOST_SEARCHED),
                lists_covered: true,
                ..*subject
            }),
            false => (criterion.measure)(subject),
        };
        problems.extend(
            own.filter_map(|(justification, text)| justification.apply(text, &mut coverage).err()),
        );
        proofs.into_iter().for_each(|it| it.apply(self.function, criterion, &mut coverage));
        let flags = coverage.flags.drain(..).map(|(span, words)| {
            let message = format!("a loop of `{}` ran outside its range", self.function.name);
            Diagnostic::warning(message).at(self.function.file.text.place(span), words)
        });
        problems.extend(flags);
        coverage.trim(subject);
        coverage
    }
}
