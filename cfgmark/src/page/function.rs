//! One function's part of the page.

use super::Context;
use super::diversions::Diversions;
use super::excerpts::{Files, Held};
use super::model::*;
use super::regions::Regions;
use super::visits::Visits;
use crate::criteria::{self, Reach};
use crate::drawing::Drawing;
use crate::picture::{Picture, Standing, Traffic};
use crate::report::model::{
    self as report, Count, CriterionReport, FunctionReport, ObligationReport,
};
use crate::steps::letters;
use crate::words::grouped;
use cfgmark_flow::{Flow, Id, LinkId, Span};

/// How many obligations of one status a function lists. Some criteria have millions of long ones.
pub const MOST_LONG: usize = 30;
const MOST_SHORT: usize = 500;

pub fn build<'a>(context: &Context<'a>, report: &'a FunctionReport, key: String) -> Function<'a> {
    let Context { request, files, .. } = context;
    let (function, held) = (request.project.function(report.id), files.of(&report.place));
    let flow = function.flow().expect("a measured function has a graph");
    let drawing = Drawing::new(function, flow);
    let links = flow.graph.links.ids().map(|id| link(held, flow, &drawing, report, id));
    let links: Vec<Link> = links.collect();

    let mut regions =
        Regions::new(function, flow, &report.reach, &context.spans[&*function.file.text.name]);
    let mut visits = Visits::new(context, function, flow, &mut regions);
    let comparisons = context.comparisons.get(&report.id).map_or(&[][..], Vec::as_slice);
    let judged = visits.add_all(&report.callers, comparisons);
    let intents = comparisons.iter().zip(judged).map(|(&(test, it), path)| Intent {
        test,
        wish: Phrase(it.wish.clone()),
        path,
        intended: letters(&it.split.intended),
        parting: it.split.parting.map(|link| link.to_string()),
        finding: it.finding.as_ref().map(|finding| files.message(finding)),
    });
    let (visits, paths) = visits.finish();

    let broken = report.broken.iter().map(|it| Break {
        link: &it.link,
        line: it.place.line(),
        range: held.range(it.place.span),
        cause: it.cause.words(),
        calls: it.calls,
        tests: &it.tests,
    });
    let criteria = report.criteria.0.iter().map(|(name, it)| {
        let has_paths = criteria::named(name).is_ok_and(|it| it.has_paths);
        let is_long = has_paths && it.missing.iter().any(|gap| gap.path.contains(' '));
        let most = if is_long { MOST_LONG } else { MOST_SHORT };
        coverage(files, it, if request.is_full { usize::MAX } else { most })
    });
    Function {
        key,
        file: held.position,
        line: report.place.line(),
        range: held.range(function.code.span),
        calls: report.calls,
        changed: report.changed,
        picture: Picture::of_flow(&drawing, |id| traffic(&links[id], report, LinkId::new(id))),
        links,
        nodes: drawing.nodes.iter().map(|it| it.line).collect(),
        regions: regions.finish(held, report.changed),
        criteria: criteria.collect(),
        visits,
        paths,
        intents: intents.collect(),
        broken: broken.collect(),
        diversions: context.diverted.get(&report.id).map(|it| Diversions::new(held, it)),
    }
}

fn link(held: &Held, flow: &Flow, drawing: &Drawing, report: &FunctionReport, id: LinkId) -> Link {
    let (own, drawn) = (&flow.graph.links[id], &drawing.links[id.index()]);
    let report::LinkReport { began, ended, .. } = report.links[id.index()];
    let span = own.outcome.as_ref().map(|it| it.span).or(own.code.map(|it| Span::at(it.start)));
    let excuse = excuse(&report.reach, id).filter(|_| began == 0);
    Link {
        name: drawn.name.clone(),
        from: drawn.from,
        to: drawn.to,
        step: drawn.step.clone().map(Phrase),
        range: held.range(span.unwrap_or(Span::at(flow.graph.nodes[own.from].span.start))),
        line: span.map(|it| held.text.source.line(it.start)),
        began,
        ended,
        standing: match began {
            _ if report.changed => Standing::Plain,
            _ if excuse.is_some() => Standing::Aside,
            0 => Standing::Never,
            _ if ended < began => Standing::Broken,
            _ => Standing::Taken,
        },
        excuse: excuse.map(str::to_owned),
    }
}

fn excuse(reach: &Reach, link: LinkId) -> Option<&str> {
    match (reach.has(link), reach.error_links.contains(&link)) {
        (true, _) => reach.excuse(link),
        (false, true) => Some("it is counted apart, under `error-link`"),
        (false, false) => Some("no recorded build has it"),
    }
}

fn traffic(link: &Link, report: &FunctionReport, id: LinkId) -> Traffic {
    let text = match link.standing {
        Standing::Plain => "?".to_owned(),
        Standing::Aside if report.reach.has(id) => "justified".to_owned(),
        Standing::Aside => "left out".to_owned(),
        Standing::Never => "never".to_owned(),
        Standing::Taken => format!("{}×", grouped(link.began)),
        Standing::Broken => {
            format!("{}×, {} broke", grouped(link.began), grouped(link.began - link.ended))
        }
    };
    Traffic { standing: link.standing, text }
}

fn coverage<'a>(files: &Files, report: &'a CriterionReport, most: usize) -> Option<Coverage<'a>> {
    let (limit, excused) = match &report.count {
        Count::Exact { total: 0, excused: 0, .. } if report.detail.is_none() => return None,
        Count::Exact { excused, .. } => (None, *excused),
        Count::Limited { limit } => (Some(&**limit), 0),
    };
    let gaps = |all: &'a [ObligationReport]| {
        let mut gaps: Vec<Gap> = all.iter().take(most).map(|it| gap(files, it)).collect();
        gaps.sort_by_key(|it| it.range[0]);
        gaps
    };
    let (missing, mut justified) = (gaps(&report.missing), gaps(&report.justified));
    justified.extend(gaps(&report.infeasible).into_iter().map(|it| Gap { infeasible: true, ..it }));
    Some(Coverage {
        figures: report::Figures::of(&report.count).into(),
        limit,
        unlisted: unless_zero(report.missing_count().saturating_sub(missing.len() as u128)),
        missing,
        excused: unless_zero(excused.saturating_sub(justified.len() as u128)),
        justified,
        detail: &report.detail,
    })
}

fn gap<'a>(files: &Files, it: &'a ObligationReport) -> Gap<'a> {
    Gap {
        line: it.place.line(),
        range: files.spot(&it.place).range,
        unknown: it.unknown,
        infeasible: false,
        definition: it.pair.as_ref().map(|pair| (files.spot(&pair.definition), pair.may_define)),
        text: Phrase(it.text.clone()),
        path: &it.path,
        other: letters(&it.runs[1]),
        notes: it.notes.iter().cloned().map(Phrase).collect(),
        nearest: it.nearest.as_ref().map(|it| (&*it.test, it.parts_at.clone().map(Phrase))),
        reason: it.reason.as_deref(),
    }
}
