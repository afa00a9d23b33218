//! Definitions that nothing reads, and uses that nothing defines. Where in doubt, there is none.

use super::{Access, Course, DefinitionId, Facts, Kind, Reaching, Usage, Visit};
use crate::criteria::Reach;
use crate::diagnostic::Diagnostic;
use crate::project::Function;
use cfgmark_flow::data::Data;
use cfgmark_flow::{Flow, Id, Span};

#[derive(Debug, PartialEq, Eq)]
pub enum Anomaly {
    Unused(DefinitionId),
    /// With one definition that overwrites it.
    Overwritten(DefinitionId, DefinitionId),
    Undefined(super::UseId),
}

pub fn find(flow: &Flow, data: &Data, usage: &Usage, facts: &Facts) -> Vec<Anomaly> {
    // A use under any `#[cfg]` counts, whether or not that was built.
    let course = &Course::new(flow, &Reach::new(flow, |_, _| true), usage, |_| true);
    let (reaching, definitions) = (Reaching { usage, facts, course }, &usage.definitions);
    let (mut is_read, mut is_made) = (definitions.with(false), definitions.with(false));
    let (mut lasts, mut overwritten_by) = (definitions.with(false), definitions.with(None));
    let (mut is_defined, mut is_met) = (usage.uses.with(false), usage.uses.with(false));
    let (mut escaping, mut has_macro) = (facts.none(), false);
    definitions
        .iter()
        .filter(|it| it.1.escapes)
        .for_each(|it| escaping.insert_range(facts.made_by[it.0].clone()));
    reaching.each(|link, visit, holding| {
        let of = |fact: usize| facts.definition_of[Id::new(fact)];
        let seen = |cell| {
            facts.read_by[cell].iter().map(|it| it.index()).filter(|&it| holding.contains(it))
        };
        match visit.map(|it| it.access) {
            Some(Access::Use(id)) => {
                is_met[id] = true;
                for fact in seen(usage.uses[id].cell) {
                    (is_read[of(fact)], is_defined[id]) = (true, true);
                }
            }
            Some(Access::Glance(cell) | Access::Doubt(cell)) => {
                seen(cell).for_each(|it| is_read[of(it)] = true)
            }
            Some(Access::Through(cell)) => {
                let holders = seen(cell).map(of).filter(|&it| definitions[it].cell != cell);
                holders.for_each(|it| is_read[it] = true);
            }
            Some(Access::Call) => {
                holding.intersection(&escaping).for_each(|it| is_read[of(it)] = true)
            }
            Some(Access::Macro) => {
                has_macro = true;
                holding.ones().for_each(|it| is_read[of(it)] = true);
            }
            Some(access @ Access::Define(id)) => {
                is_made[id] = true;
                for fact in reaching.ended(Visit { access, is_sure: true }) {
                    if holding.contains(fact.index()) && definitions[id].kind == Kind::Assignment {
                        overwritten_by[of(fact.index())].get_or_insert(id);
                    }
                }
            }
            None if flow.graph.links[link].to == flow.graph.exit() => {
                holding.ones().for_each(|it| lasts[of(it)] = true)
            }
            None => {}
        }
    });
    let idle = definitions.iter().filter(|&(id, it)| {
        let name = data.variables[usage.cells[it.cell].root].name.as_deref().unwrap_or_default();
        let is_meant = name.starts_with('_') || (name == "self" && it.kind == Kind::Parameter);
        let is_sure = !matches!(it.kind, Kind::Possible | Kind::Captured);
        is_made[id]
            && !is_read[id]
            && is_sure
            && !is_meant
            && !(it.escapes && (lasts[id] || it.kind == Kind::Element))
    });
    let idle = idle.map(|(id, _)| match overwritten_by[id] {
        Some(later) if !lasts[id] => Anomaly::Overwritten(id, later),
        _ => Anomaly::Unused(id),
    });
    let undefined = usage.uses.ids().filter(|&id| is_met[id] && !is_defined[id] && !has_macro);
    idle.chain(undefined.map(Anomaly::Undefined)).collect()
}

impl Anomaly {
    pub fn diagnostic(&self, function: Function, data: &Data, usage: &Usage) -> Diagnostic {
        let place = |span| function.file.text.place(span);
        let (cell, span) = match *self {
            Anomaly::Unused(id) | Anomaly::Overwritten(id, _) => {
                (usage.definitions[id].cell, usage.definitions[id].span)
            }
            Anomaly::Undefined(id) => (usage.uses[id].cell, usage.uses[id].span),
        };
        let (name, owner) = (usage.cells[cell].name(data), function.name);
        let declared = data.variables[usage.cells[cell].root].span;
        match *self {
            Anomaly::Unused(_) => {
                Diagnostic::warning(format!("this value of `{name}` is never used in `{owner}`"))
                    .code("unused-definition")
                    .at(place(span), "defined here")
                    .at(place(Span::at(function.code.span.end - 1)), "still unused here")
            }
            Anomaly::Overwritten(_, later) => Diagnostic::warning(format!(
                "this value of `{name}` is always overwritten before it is used"
            ))
            .code("overwritten-definition")
            .at(place(span), "defined here")
            .at(place(usage.definitions[later].span), "overwritten here"),
            Anomaly::Undefined(_) => {
                Diagnostic::warning(format!("no definition of `{name}` reaches this use"))
                    .code("undefined-use")
                    .at(place(span), "used here")
                    .at(place(declared), "declared here, with no value")
            }
        }
    }
}
