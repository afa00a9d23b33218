//! Steps: the words for a link, and the links that a user's words name.

use crate::words::{Words, likeliest};
use cfgmark_flow::{Event, Flow, Id, LinkId, Logic, Span, Table, Way, spelling};
use std::collections::HashMap;

/// The step of a function's first link, which no choice leads to.
pub const CALLED: &str = "it is called";

pub struct Steps<'a> {
    flow: &'a Flow,
    /// For each subject and way, its places in source order, and the links of each place.
    places: HashMap<(String, Way), Vec<Vec<LinkId>>>,
    spans: HashMap<(String, Way), Vec<Span>>,
    /// Which place a link is, counted from 1, where its text has several.
    ordinals: Table<LinkId, Option<usize>>,
}

impl<'a> Steps<'a> {
    pub fn new(flow: &'a Flow) -> Steps<'a> {
        let mut found: Vec<_> = Vec::new();
        for (id, link) in flow.graph.links.iter() {
            found
                .extend(link.outcome.iter().map(|it| (it.span, spelling(&it.subject), it.way, id)));
        }
        let texts: Vec<String> =
            flow.decisions.rows().iter().map(|it| spelling(&it.text)).collect();
        // A whole decision, such as `a && b` or `!ready`, names the links that settle it.
        for (link, events) in flow.events_by_link().iter() {
            for event in events {
                let Event::Decided(id, value) = *event else { continue };
                let decision = &flow.decisions[id];
                let (text, way) = (texts[id.index()].clone(), decision.kind.way(value));
                let own = flow.graph.links[link].outcome.as_ref();
                let same = own.is_some_and(|own| own.way == way && spelling(&own.subject) == text);
                if !same && !matches!(decision.logic, Logic::Jump) {
                    found.push((decision.span, text, way, link));
                }
            }
        }
        found.sort_by_key(|&(span, _, _, link)| (span, link));

        let mut places = HashMap::<_, Vec<Vec<LinkId>>>::new();
        let mut spans = HashMap::<_, Vec<Span>>::new();
        for (span, text, way, link) in found {
            let list = places.entry((text.clone(), way)).or_default();
            let known = spans.entry((text, way)).or_default();
            if known.last() != Some(&span) {
                known.push(span);
                list.push(Vec::new());
            }
            list.last_mut().expect("each place starts with a push").push(link);
        }
        let ordinals = flow.graph.links.iter().map(|(id, link)| {
            let outcome = link.outcome.as_ref()?;
            let list = &places[&(spelling(&outcome.subject), outcome.way)];
            list.iter()
                .position(|links| links.contains(&id))
                .filter(|_| list.len() > 1)
                .map(|at| at + 1)
        });
        Steps { flow, ordinals: ordinals.collect(), places, spans }
    }

    /// What sends a call down `link`, if it leaves a node with a choice.
    pub fn words(&self, link: LinkId) -> Option<Words> {
        let outcome = self.flow.graph.links[link].outcome.as_ref()?;
        let words = said(&outcome.subject, outcome.way);
        Some(match self.ordinals[link] {
            Some(ordinal) => words.text(format!(" #{ordinal}")),
            None => words,
        })
    }

    pub fn flow(&self) -> &'a Flow {
        self.flow
    }

    /// The words for one outcome of the code at `span`, numbered if its text stands elsewhere too.
    pub fn words_at(&self, text: &str, way: Way, span: Span) -> Words {
        let words = said(text, way);
        let spans = self.spans.get(&(spelling(text), way)).filter(|spans| spans.len() > 1);
        match spans.and_then(|spans| spans.iter().position(|it| it.end == span.end)) {
            Some(position) => words.text(format!(" #{}", position + 1)),
            None => words,
        }
    }

    /// The choices that a test makes along a path: "`a` is true, then `b` is false".
    pub fn path_words(&self, path: &[LinkId]) -> Words {
        let chosen = |link: &&LinkId| {
            self.flow.graph.links[**link].outcome.as_ref().is_some_and(|it| it.way.is_branch())
        };
        Words::join(path.iter().filter(chosen).filter_map(|&link| self.words(link)), ", then ")
    }

    /// The links that `step` names. Taking any one of them is taking the step.
    pub fn resolve(&self, step: &str) -> Result<Vec<LinkId>, StepError> {
        let (step, links) = (step.trim(), &self.flow.graph.links);
        let labelled =
            links.iter().filter(|(_, link)| link.labels.iter().any(|label| label == step));
        let labelled: Vec<LinkId> = labelled.map(|(id, _)| id).collect();
        match (links.ids().find(|link| link.to_string() == step), &labelled[..]) {
            (Some(link), []) => return Ok(vec![link]),
            (Some(link), _) if labelled != [link] => {
                let help = "rename the label, so that it is not a letter of this graph".to_owned();
                return Err(StepError {
                    message: format!("`{step}` is both a label and another link's letter"),
                    help,
                });
            }
            (_, [_, ..]) => return Ok(labelled),
            (None, []) if step.split_whitespace().eq(CALLED.split(' ')) => {
                return Ok(vec![LinkId::new(0)]);
            }
            (None, []) => {}
        }

        let picked = step
            .rsplit_once('#')
            .and_then(|(text, number)| Some((text, number.trim().parse::<usize>().ok()?)));
        let (text, ordinal) = picked.map_or((step, None), |(text, number)| (text, Some(number)));
        let Some(places) = readings(text).find_map(|key| self.places.get(&key)) else {
            return Err(self.unknown(step));
        };
        if let Some(links) = ordinal
            .or((places.len() == 1).then_some(1))
            .and_then(|at| places.get(at.checked_sub(1)?))
        {
            return Ok(links.clone());
        }
        let options = places
            .iter()
            .zip(1..)
            .map(|(links, at)| format!("`{} #{at}` (link {})", text.trim(), links[0]));
        Err(StepError {
            message: format!(
                "`{}` stands in {}",
                text.trim(),
                crate::words::count(places.len(), "place")
            ),
            help: format!(
                "pick one, counting in source order: {}",
                options.collect::<Vec<_>>().join(", ")
            ),
        })
    }

    fn unknown(&self, step: &str) -> StepError {
        let links = &self.flow.graph.links;
        let labels = links.rows().iter().flat_map(|link| link.labels.clone());
        let known =
            links.ids().filter_map(|link| Some(self.words(link)?.plain().to_owned())).chain(labels);
        let last = links.ids().next_back().map(|link| link.to_string()).unwrap_or_default();
        let is_letter =
            step.len() <= last.len() && step.bytes().all(|byte| byte.is_ascii_lowercase());
        let help = match likeliest(step, known).filter(|_| !is_letter) {
            Some(other) => format!("did you mean `{other}`?"),
            None => format!("its links are `a` to `{last}`"),
        };
        StepError { message: format!("there is no step `{step}`"), help }
    }
}

/// The name of a path: `a b d`.
pub fn letters(path: &[LinkId]) -> String {
    path.iter().map(LinkId::to_string).collect::<Vec<_>>().join(" ")
}

#[derive(Debug)]
pub struct StepError {
    pub message: String,
    pub help: String,
}

/// The subjects and ways that `text` could mean, the most literal first.
fn readings(text: &str) -> impl Iterator<Item = (String, Way)> {
    fn unquoted(text: &str) -> &str {
        let text = text.trim();
        text.strip_prefix('`').and_then(|inner| inner.strip_suffix('`')).unwrap_or(text)
    }
    let text = unquoted(text);
    Way::ALL.into_iter().flat_map(move |way| {
        let subject =
            way.words().rsplit(' ').try_fold(text, |rest, word| rest.trim_end().strip_suffix(word));
        let ways = match way {
            Way::True => vec![way, Way::Succeeds, Way::HasItem],
            Way::False => vec![way, Way::Fails, Way::Done],
            _ => vec![way],
        };
        let subject = subject.map(|subject| spelling(unquoted(subject)));
        subject.into_iter().flat_map(move |subject| {
            ways.clone().into_iter().map(move |way| (subject.clone(), way))
        })
    })
}

fn said(subject: &str, way: Way) -> Words {
    match way {
        Way::Arm => Words::default().code(format!("{subject} =>")),
        way => Words::default().code(subject).text(" ").text(way.words()),
    }
}
