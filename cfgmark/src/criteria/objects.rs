//! `method-pairs`, `class-pairs` and `lifecycle`. Each obligation belongs to its later method.

use super::{Coverage, Defined, Obligation, Status, Subject};
use crate::data::{Kind, wording};
use crate::objects::{Proof, Span};
use crate::words::Words;
use cfgmark_flow::Event;

pub fn method_pairs(subject: &Subject) -> Coverage {
    pairs(subject, Span::OneCall)
}

pub fn class_pairs(subject: &Subject) -> Coverage {
    pairs(subject, Span::TwoCalls)
}

fn pairs(subject: &Subject, span: Span) -> Coverage {
    subject.with_followed(|followed, function| {
        let Some((id, method)) = followed.classes.home(function) else {
            return Coverage::default();
        };
        let class = &followed.classes.all[id];
        let all = match &class.flow {
            Ok((_, all)) => all,
            Err(limit) => return Coverage::from(*limit),
        };
        let [start, end] = [false, true].map(|or_equal| {
            all.partition_point(|it| {
                class.users[it.2] < method || (or_equal && class.users[it.2] == method)
            })
        });
        let own = all[start..end].iter().filter(|it| {
            it.0 == span && subject.reach.allows(Event::Op(class.usage.uses[it.2].op))
        });
        let mut own: Vec<_> =
            own.map(|&pair| (pair, followed.seen.pairs.get(&(id, pair)).copied())).collect();
        own.sort_by_key(|it| it.1);
        let statuses = own.into_iter().map(|((_, definition, used), proof)| {
            let definer = &class.methods[class.definers[definition]];
            let excuse = class.usage.definitions[definition]
                .op
                .and_then(|it| definer.reach.excuse_for(Event::Op(it)));
            let excuse = subject.reach.excuse_for(Event::Op(class.usage.uses[used].op)).or(excuse);
            (Status::new(proof == Some(Proof::Callers), excuse), (definer, definition, used, proof))
        });
        subject.tally_with(statuses, |status, (definer, definition, used, proof)| {
            let (definition, used) =
                (&class.usage.definitions[definition], &class.usage.uses[used]);
            let cells = [definition.cell, used.cell].map(|it| &class.usage.cells[it]);
            let name = format!(
                "self.{}",
                cells[usize::from(cells[0].contains(cells[1]))].fields.join(".")
            );
            let (text, op) = (&definer.function.file.text, &subject.operations().ops[used.op]);
            let words = wording::definition(definer.flow, &text.source, &name, definition)
                .text(" in ")
                .code(&definer.signature.name)
                .text(" reaches ")
                .code(wording::code(subject.flow, subject.source, op, used.span))
                .text(if span == Span::TwoCalls { " in the next call" } else { "" });
            let defined = Defined {
                place: text.place(definition.span),
                is_possible: definition.kind == Kind::Possible,
            };
            let links =
                subject.reach.links_of(Event::Op(used.op)).iter().take(1).copied().collect();
            doubted(
                Obligation {
                    defined: Some(defined),
                    ..Obligation::new(status, used.span, words, links)
                },
                proof,
            )
        })
    })
}

pub fn lifecycle(subject: &Subject) -> Coverage {
    subject.with_followed(|followed, function| {
        let Some((id, method)) = followed.classes.home(function) else {
            return Coverage::default();
        };
        let class = &followed.classes.all[id];
        let own = followed.lifecycles.edges.keys().filter(|it| (it.0, it.2) == (id, method)).map(
            |edge| {
                let proof = followed.seen.successions.get(edge).map(|it| it.0);
                (Status::new(proof == Some(Proof::Callers), None), (edge.1, proof))
            },
        );
        subject.tally_with(own, |status, (first, proof)| {
            let [first, second] = [first, method].map(|it| &class.methods[it].signature.name);
            let words = Words::default().code(second).text(" follows ").code(first);
            doubted(Obligation::new(status, subject.head, words, Vec::new()), proof)
        })
    })
}

fn doubted(mut obligation: Obligation, proof: Option<Proof>) -> Obligation {
    if proof == Some(Proof::None) {
        obligation.is_unknown = true;
        obligation.notes.push(Words::new("unknown: a test made both calls, but its traced code does not show whether on one object"));
    }
    obligation
}
