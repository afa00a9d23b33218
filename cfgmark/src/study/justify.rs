//! Takes what the user has given a reason for out of the totals.

use crate::criteria::{self, Coverage, Criterion, Obligation, Status, Total};
use crate::diagnostic::{Diagnostic, Place};
use crate::steps::{StepError, Steps};
use crate::words::likeliest;
use cfgmark_flow::{Event, Flow, Id, LinkId, Source, Span};

#[derive(Clone)]
pub struct Justification {
    pub place: Place,
    pub target: Target,
    pub reason: String,
    /// So its place tells which of several equal texts it means.
    pub beside_code: bool,
}

#[derive(Clone)]
pub enum Target {
    Function,
    /// The link of the code that the comment stands at.
    Here,
    Step(String),
    /// The one with this text, or all that are missing.
    Obligations(&'static Criterion, Option<String>),
    /// The diversions from this step, or all that go unnoticed.
    Diversions(Option<String>),
}

impl Target {
    /// `name` is a criterion's, or `divert`.
    pub fn of_kind(name: &str, text: Option<String>) -> Result<Target, Diagnostic> {
        Ok(if name.trim() == "divert" {
            Target::Diversions(text)
        } else {
            Target::Obligations(criteria::named(name)?, text)
        })
    }
}

impl Justification {
    /// The links that no test need take. There are none if it is about one criterion.
    pub fn links(&self, flow: &Flow, steps: &Steps) -> Result<Vec<LinkId>, Diagnostic> {
        match &self.target {
            Target::Obligations(..) | Target::Diversions(_) => Ok(Vec::new()),
            Target::Function => Ok(vec![LinkId::new(0)]),
            Target::Here => self.links_here(flow).ok_or_else(|| {
                self.gone().help("name the step, as in `justified(x > 0 is false)`")
            }),
            Target::Step(step) => steps.resolve(step).or_else(|StepError { message, help }| {
                let places =
                    (1..).map_while(|ordinal| steps.resolve(&format!("{step} #{ordinal}")).ok());
                let start = |links: &Vec<LinkId>| {
                    flow.graph.links[links[0]].outcome.as_ref().map_or(0, |it| it.span.start)
                };
                let nearest = places
                    .filter(|_| self.beside_code)
                    .min_by_key(|links| self.distance(start(links)));
                nearest.ok_or_else(|| self.gone().note("note", message).help(help))
            }),
        }
    }

    /// A comment speaks of its own line if code is on it, and otherwise of what follows. If
    /// nothing follows in its block, it speaks of the block's end.
    fn links_here(&self, flow: &Flow) -> Option<Vec<LinkId>> {
        let (source, comment) = (self.source(), self.place.span);
        let before = source.text()[..comment.start].rsplit('\n').next().unwrap_or_default().trim();
        let next = source.next_token(comment.end);
        let stands_alone = before.is_empty() || before.ends_with('{');
        if stands_alone && source.text()[next..].starts_with('}') {
            return super::block_end::links(source, flow, next);
        }
        let is_meant = |start: usize| match stands_alone {
            true => start == next,
            false => source.line(start) == source.line(comment.start),
        };
        let events = flow.events_by_link();
        let all =
            events.iter().flat_map(|(link, events)| events.iter().map(move |event| (link, *event)));
        let starts = all.filter_map(|(link, event)| match event {
            Event::Statement(id) => Some((flow.statements[id].start, link)),
            Event::Arm(id) => Some((flow.arms[id].span.start, link)),
            _ => None,
        });
        starts.filter(|(start, _)| is_meant(*start)).max().map(|(_, link)| vec![link])
    }

    fn source(&self) -> &Source {
        &self.place.text.source
    }

    /// Code on the comment's line or after it is nearer than any before.
    fn distance(&self, offset: usize) -> (bool, usize) {
        let (own, other) = (self.place.line(), self.source().line(offset));
        (other < own, own.abs_diff(other))
    }

    fn gone(&self) -> Diagnostic {
        self.warning("this justifies nothing")
    }

    pub fn warning(&self, message: &str) -> Diagnostic {
        Diagnostic::warning(message).at(self.place.clone(), "")
    }

    /// Keeps the items that `step` means. A comment need not number a step among equal ones.
    pub fn keep_meant<T>(&self, step: &str, items: &mut Vec<T>, of: impl Fn(&T) -> (&str, Span)) {
        let wanted = without_layout(step);
        let is_numbered = |text: &str| {
            self.beside_code
                && text.rsplit_once(" #").is_some_and(|it| without_layout(it.0) == wanted)
        };
        items.retain(|item| without_layout(of(item).0) == wanted || is_numbered(of(item).0));
        let nearest =
            items.iter().map(|item| of(item).1).min_by_key(|span| self.distance(span.start));
        items.retain(|item| !self.beside_code || Some(of(item).1) == nearest);
    }

    pub fn needless(&self, test: Option<&str>) -> Diagnostic {
        let label = test.map_or("a call did it".to_owned(), |test| format!("`{test}` did it"));
        Diagnostic::warning("this justifies something that ran").at(self.place.clone(), label)
    }

    /// `coverage` must list all that it can, the covered obligations too.
    pub fn apply(&self, text: Option<&str>, coverage: &mut Coverage) -> Result<(), Diagnostic> {
        let Total::Exact(total) = coverage.total else { return Ok(()) };
        let justified = Status::Justified(self.reason.clone());
        let number = match text {
            Some(text) => {
                let obligation = self.pick(text, &mut coverage.listed)?;
                match obligation.status {
                    Status::Covered => return Err(self.needless(None)),
                    Status::Justified(_) | Status::Infeasible(_) => return Ok(()),
                    Status::Missing => obligation.status = justified,
                }
                1
            }
            None if total == coverage.covered => return Err(self.needless(None)),
            None => {
                let missing = coverage.listed.iter_mut().filter(|it| it.status == Status::Missing);
                missing.for_each(|obligation| obligation.status = justified.clone());
                total - coverage.covered
            }
        };
        (coverage.total, coverage.excused) =
            (Total::Exact(total - number), coverage.excused.saturating_add(number));
        Ok(())
    }

    fn pick<'o>(
        &self,
        text: &str,
        listed: &'o mut [Obligation],
    ) -> Result<&'o mut Obligation, Diagnostic> {
        let numbered = text
            .rsplit_once('@')
            .and_then(|(text, number)| Some((text, number.trim().parse::<usize>().ok()?)));
        let wanted = without_layout(numbered.map_or(text, |it| it.0));
        if !listed.iter().any(|it| without_layout(it.words.plain()) == wanted) {
            let guess = likeliest(text, listed.iter().map(|it| it.words.plain()));
            return Err(guess
                .into_iter()
                .fold(self.gone(), |it, guess| it.help(format!("did you mean \"{guess}\"?"))));
        }
        let mut alike: Vec<_> =
            listed.iter_mut().filter(|it| without_layout(it.words.plain()) == wanted).collect();
        alike.sort_by(|a, b| (a.span, &a.links).cmp(&(b.span, &b.links)));
        let (places, mut alike) = (alike.len(), alike.into_iter());
        let picked = match numbered {
            Some((_, ordinal)) => ordinal.checked_sub(1).and_then(|it| alike.nth(it)),
            None if self.beside_code => alike.min_by_key(|it| self.distance(it.span.start)),
            None => alike.next().filter(|_| places == 1),
        };
        picked.ok_or_else(|| {
            self.gone().help(format!(
                "{places} obligations read so; end it with `@1` to `@{places}`, in source order"
            ))
        })
    }
}

/// An obligation's text without what an edit elsewhere would change: its spacing and its lines.
pub fn without_layout(text: &str) -> String {
    let mut parts = text.split("line ");
    let first = parts.next().into_iter();
    let parts =
        first.chain(parts.map(|part| part.trim_start_matches(|it: char| it.is_ascii_digit())));
    parts.flat_map(str::chars).filter(|it| !it.is_whitespace() && *it != '`').collect()
}
