//! What a criterion requires of one function, and a few whole paths that between them meet it.

use crate::calls::{CallTree, Calls};
use crate::cover::{Leads, covering_paths};
use crate::criteria::detail::Detail;
use crate::criteria::{Criterion, Reach, Shared, Status, TestNames, Total};
use crate::diagnostic::{Diagnostic, Place};
use crate::predicates::{Code, Correlation, Expression, Predicates, Reading};
use crate::project::Function;
use crate::report::model::PairReport;
use crate::steps::{Steps, letters};
use crate::study::{Rules, Study};
use crate::words::Words;
use cfgmark_flow::{Decoder, Flow, Graph, LinkId, Node, Way};
use serde::Serialize;

/// How many required paths are listed and covered. The total is exact whatever this is.
const MOST_LISTED: usize = 10_000;

pub struct Asked<'a> {
    pub criterion: &'a Criterion,
    pub shows_predicates: bool,
    /// Entry-to-exit paths that the cover is chosen from first.
    pub preferred: &'a [Vec<LinkId>],
    /// The text of each file of the workspace.
    pub files: &'a [&'a str],
}

#[derive(Serialize)]
pub struct Required {
    pub function: String,
    pub criterion: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u128>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<String>,
    #[serde(skip_serializing_if = "Detail::is_none")]
    pub detail: Detail,
    pub required: Vec<RequiredPath>,
    /// The columns of each covering path's `choices`.
    pub decisions: Vec<Decision>,
    /// The columns of each covering path's `counts`.
    pub links: Vec<String>,
    /// It covers those in `required`, which may be fewer than `total`.
    pub cover: Vec<CoveringPath>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correlated: Option<Vec<Correlation>>,
}

#[derive(Serialize)]
pub struct RequiredPath {
    #[serde(flatten)]
    pub place: Place,
    pub path: String,
    pub text: Words,
    #[serde(flatten)]
    pub pair: Option<PairReport>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Words>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicate: Option<Expression>,
}

#[derive(Serialize)]
pub struct Decision {
    pub line: usize,
    pub text: String,
    #[serde(flatten)]
    pub reading: Option<Reading>,
}

#[derive(Serialize)]
pub struct CoveringPath {
    pub path: String,
    pub text: Words,
    /// `T` or `F` each time that it passes a decision, or the number of the arm at a case.
    pub choices: Vec<Vec<String>>,
    pub counts: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicate: Option<Expression>,
}

impl Required {
    /// Also returns what is wrong in the rules for this function.
    pub fn new(
        rules: &Rules,
        function: Function,
        flow: &Flow,
        asked: &Asked,
    ) -> (Required, Vec<Diagnostic>) {
        let (text, graph, criterion) = (&function.file.text, &flow.graph, asked.criterion);
        let (reach, steps) = (Reach::new(flow, |_, _| true), Steps::new(flow));
        let (decoder, tree) = (Decoder::new(flow), CallTree::default());
        let calls = Calls::new(flow, &decoder, &tree, []);
        let mut study = Study::new(rules, function, &steps, &calls, reach);
        let tests = TestNames::default();
        study.justify_links(&tests);
        let (mut problems, shared) = (std::mem::take(&mut study.problems), Shared::default());
        let subject = study.subject(&tests, &shared, MOST_LISTED);
        let coverage = study.measure(&subject, criterion, &mut problems);
        problems.extend(study.anomalies(&subject, &[criterion]));
        let (total, limit) = match coverage.total {
            Total::Exact(total) => (Some(total), None),
            Total::Limited(reason) => (None, Some(reason)),
        };
        let needed: Vec<_> =
            coverage.listed.into_iter().filter(|it| it.status == Status::Missing).collect();
        let runs: Vec<Vec<LinkId>> = needed
            .iter()
            .flat_map(|it| [it.links.clone(), it.other_links.clone()])
            .filter(|it| !it.is_empty())
            .collect();

        let code = subject
            .declared
            .and_then(|it| Code::new(&text.source, flow, subject.reach, it, asked.files));
        let predicates = code.as_ref().map(Predicates::new);
        let shown = predicates.as_ref().filter(|_| asked.shows_predicates);
        if asked.shows_predicates && shown.is_none() {
            let message = format!("the predicates of `{}` cannot be shown", function.name);
            problems.push(
                Diagnostic::error(message)
                    .at(function.place(), "cfgmark cannot read its signature"),
            );
        }
        let leads = Leads { preferred: asked.preferred, predicates: predicates.as_ref() };

        let forks: Vec<_> = graph.nodes.ids().filter(|&it| graph.nodes[it].out.len() > 1).collect();
        let cover = covering_paths(flow, subject.reach, &runs, leads).into_iter().map(|path| {
            let choices = forks.iter().map(|&node| {
                path.iter().filter_map(|&link| choice(graph, &graph.nodes[node], link)).collect()
            });
            let counts =
                graph.links.ids().map(|link| path.iter().filter(|&&it| it == link).count());
            CoveringPath {
                path: letters(&path),
                text: steps.path_words(&path),
                choices: choices.collect(),
                counts: counts.collect(),
                predicate: shown.and_then(|it| it.expression(&path)),
            }
        });
        let decisions = forks.iter().map(|&node| Decision {
            line: text.source.line(graph.nodes[node].span.start),
            text: text.source.excerpt(graph.nodes[node].span),
            reading: shown.map(|it| it.reading(node)),
        });
        let required = needed.into_iter().map(|it| RequiredPath {
            pair: it.defined.map(|defined| PairReport::new(defined, &text.place(it.span))),
            place: text.place(it.span),
            path: letters(&it.links),
            text: it.words,
            // Those of a deeper run say what the tests did, and no records are read here.
            notes: if criterion.is_deep() { Vec::new() } else { it.notes },
            predicate: shown.and_then(|shown| shown.expression(&it.links)),
        });
        let required = Required {
            detail: coverage.detail,
            function: function.name.to_owned(),
            criterion: criterion.name,
            total,
            limit,
            required: required.collect(),
            decisions: decisions.collect(),
            links: graph.links.ids().map(|link| link.to_string()).collect(),
            cover: cover.collect(),
            correlated: shown.map(|it| it.correlations(&forks)),
        };
        (required, problems)
    }
}

fn choice(graph: &Graph, node: &Node, link: LinkId) -> Option<String> {
    let position = node.out.iter().position(|&out| out == link)?;
    Some(match graph.links[link].outcome.as_ref()?.way {
        Way::True | Way::Succeeds | Way::HasItem | Way::Enabled => "T".to_owned(),
        Way::False | Way::Fails | Way::Done | Way::Disabled => "F".to_owned(),
        Way::Arm | Way::LaterArms => (position + 1).to_string(),
    })
}
