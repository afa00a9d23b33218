//! How a definition and its use read as an obligation.

use super::{Analysis, Pair};
use crate::criteria::{Defined, Obligation, Status, Subject};
use crate::data::{Kind, wording};
use crate::steps::letters;
use crate::words::Words;
use cfgmark_flow::data::Action;
use cfgmark_flow::{Event, LinkId};

impl Analysis {
    pub(super) fn has_run(&self, subject: &Subject, pair: Pair) -> bool {
        let ops = self.usage.definitions[pair.definition]
            .op
            .into_iter()
            .chain([self.usage.uses[pair.used].op]);
        ops.map(Event::Op).chain(pair.outcome).all(|it| subject.saw(it))
    }

    /// If it `is_any`, another use of the definition would do as well.
    pub(super) fn obligation(
        &self,
        subject: &Subject,
        status: Status,
        pair: Pair,
        path: Vec<LinkId>,
        is_any: bool,
    ) -> Obligation {
        let mut obligation = self.bare(subject, status, pair, path);
        if is_any {
            let line = subject.source.line(obligation.span.start);
            obligation.words = self.source(subject, pair).text(" reaches any use");
            obligation.notes.push(Words::new(format!("one is at line {line}")));
        }
        let way = way(subject, &obligation.links);
        let note = Words::new(format!("a clear path: {}", letters(&obligation.links)));
        obligation.notes.push(if way.is_empty() {
            note
        } else {
            note.text(" (").and(&way).text(")")
        });
        obligation
    }

    pub(super) fn path_obligation(
        &self,
        subject: &Subject,
        status: Status,
        pair: Pair,
        path: Vec<LinkId>,
    ) -> Obligation {
        // The definition's own link goes without saying.
        let way = way(subject, &path[1..]);
        let mut obligation = self.bare(subject, status, pair, path);
        if !way.is_empty() {
            obligation.words = obligation.words.text(", after ").and(&way);
        }
        obligation
    }

    fn bare(
        &self,
        subject: &Subject,
        status: Status,
        pair: Pair,
        mut links: Vec<LinkId>,
    ) -> Obligation {
        let (definition, used) =
            (&self.usage.definitions[pair.definition], &self.usage.uses[pair.used]);
        let words = match pair.outcome {
            Some(outcome) => {
                let verb =
                    if let Event::Arm(_) = outcome { " decides on " } else { " decides that " };
                self.source(subject, pair).text(verb).and(&wording::outcome(subject.steps, outcome))
            }
            None => {
                let op = &subject.operations().ops[used.op];
                let is_capture = matches!(op.action, Action::Closure { .. });
                let code = wording::code(subject.flow, subject.source, op, used.span);
                let verb = if is_capture { " is captured by " } else { " reaches " };
                self.source(subject, pair).text(verb).code(code)
            }
        };
        let taken = pair.outcome.and_then(|it| subject.reach.links_of(it).first().copied());
        if let Some((&last, taken)) = links.last().zip(taken).filter(|(last, taken)| *last != taken)
        {
            links.extend(subject.connect(&[last, taken]).into_iter().skip(1));
        }
        let (place, is_possible) =
            (subject.text.place(definition.span), definition.kind == Kind::Possible);
        let defined = Some(Defined { place, is_possible });
        Obligation { defined, ..Obligation::new(status, used.span, words, links) }
    }

    fn source(&self, subject: &Subject, pair: Pair) -> Words {
        let (usage, data) = (&self.usage, subject.operations());
        let cells = [usage.definitions[pair.definition].cell, usage.uses[pair.used].cell]
            .map(|it| &usage.cells[it]);
        let name = cells[usize::from(cells[0].contains(cells[1]))].name(data);
        wording::definition(
            subject.flow,
            subject.source,
            &name,
            &usage.definitions[pair.definition],
        )
    }
}

/// The choices on a path.
fn way(subject: &Subject, path: &[LinkId]) -> Words {
    let choices = path.iter().filter(|&&it| subject.built.is_choice(it));
    Words::join(choices.filter_map(|&it| subject.steps.words(it)), ", then ")
}
