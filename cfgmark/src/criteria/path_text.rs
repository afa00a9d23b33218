//! How a run of links reads as an obligation, and where a reader should look.

use super::{Obligation, Status, Subgraph, Subject};
use crate::words::Words;
use cfgmark_flow::{Event, LinkId, Way};

pub struct PathText<'a> {
    pub subject: &'a Subject<'a>,
    pub built: &'a Subgraph<'a>,
}

impl PathText<'_> {
    /// Some call has taken the first `known` of the links, so what is new lies after them.
    pub fn obligation(&self, status: Status, links: Vec<LinkId>, known: usize) -> Obligation {
        let choices = self.choices(&links);
        let look_at = (choices.iter().find(|(_, link)| !self.subject.saw(Event::Begin(*link))))
            .or_else(|| choices.iter().find(|(at, _)| *at >= known))
            .or(choices.last());
        let outcome = look_at.and_then(|(_, link)| self.built.graph.links[*link].outcome.as_ref());
        let span = outcome.map_or(self.subject.head, |outcome| outcome.span);
        Obligation::new(status, span, self.words(&links, &choices), links)
    }

    /// Whether `link` is worth naming wherever it is taken. Passing over arms is not, since the
    /// arm that matches in the end implies it.
    pub fn is_named(&self, link: LinkId) -> bool {
        self.built.graph.links[link].outcome.as_ref().is_some_and(|outcome| {
            outcome.way.is_branch() || (outcome.way != Way::LaterArms && self.built.is_choice(link))
        })
    }

    /// The links that tell the path from others, each with its position.
    fn choices(&self, links: &[LinkId]) -> Vec<(usize, LinkId)> {
        let last = links.iter().rposition(|&link| self.built.graph.links[link].outcome.is_some());
        let tells = |&(at, link): &(usize, LinkId)| {
            self.is_named(link) || (Some(at) == last && self.built.is_choice(link))
        };
        links.iter().copied().enumerate().filter(tells).collect()
    }

    /// The start and the choices settle a path, so two paths never read the same.
    fn words(&self, links: &[LinkId], choices: &[(usize, LinkId)]) -> Words {
        let graph = self.built.graph;
        let (first, last) = (links[0], links[links.len() - 1]);
        let from_entry = graph.links[first].from == graph.entry();
        let to_exit = graph.links[last].to == graph.exit();
        let steps = choices.iter().filter_map(|&(_, link)| self.subject.steps.words(link));
        let steps = Words::join(steps, ", then ");
        let start = match (from_entry, to_exit) {
            (true, false) if !steps.is_empty() => "from the start, ".to_owned(),
            (false, _) if !self.is_named(first) => format!("from {}, ", self.place(first)),
            _ => String::new(),
        };
        let comes_round = first == last && links.len() > 1 && !self.is_named(first);
        let end = match (steps.is_empty(), comes_round) {
            (true, true) => "it goes round once".to_owned(),
            (false, true) => ", and it comes round again".to_owned(),
            (true, false) if to_exit => "it runs to its end".to_owned(),
            (true, false) => format!("it runs on through {}", self.place(last)),
            (false, false) => String::new(),
        };
        Words::new(start).and(&steps).text(end)
    }

    /// The letter is there because several links can start on one line.
    fn place(&self, link: LinkId) -> String {
        let graph = self.built.graph;
        let span = graph.links[link].code.unwrap_or(graph.nodes[graph.links[link].from].span);
        format!("line {} (link {link})", self.subject.source.line(span.start))
    }
}
