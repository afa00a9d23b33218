//! Definitions that nothing reads, and uses that nothing defines. Where in doubt, there is none.

use super::{Access, Course, DefinitionId, Facts, Kind, Reaching, Usage, Visit};
use crate::criteria::Reach;
use crate::diagnostic::Diagnostic;
use crate::project::Function;
use cfgmark_flow::data::Data;
use cfgmark_flow::{Flow, Id, Span};
use fixedbitset::FixedBitSet;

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
    let (mut is_made, mut overwritten_by) = (definitions.with(false), definitions.with(None));
    let (mut is_defined, mut is_met) = (usage.uses.with(false), usage.uses.with(false));
    let [mut read, mut at_call, mut at_exit] = [(); 3].map(|()| facts.none());
    let mut has_macro = false;
    let of = |fact: usize| facts.definition_of[Id::new(fact)];
    reaching.each(|link, visit, holding| {
        let seen = |cell| {
            facts.read_by[cell].iter().map(|it| it.index()).filter(|&it| holding.contains(it))
        };
        match visit.map(|it| it.access) {
            Some(Access::Use(id)) => {
                is_met[id] = true;
                read.extend(seen(usage.uses[id].cell).inspect(|_| is_defined[id] = true));
            }
            Some(Access::Glance(cell) | Access::Doubt(cell)) => read.extend(seen(cell)),
            Some(Access::Through(cell)) => {
                read.extend(seen(cell).filter(|&it| definitions[of(it)].cell != cell))
            }
            Some(Access::Call) => at_call.union_with(holding),
            Some(Access::Macro) => {
                has_macro = true;
                read.union_with(holding);
            }
            Some(access @ Access::Define(id)) => {
                is_made[id] = true;
                let ended = reaching.ended(Visit { access, is_sure: true }).iter();
                for fact in ended.map(|it| it.index()).filter(|&it| holding.contains(it)) {
                    let (earlier, later) = (&definitions[of(fact)], &definitions[id]);
                    // The later one may only turn a pointer away from what the earlier one wrote.
                    if earlier.escapes && !(later.escapes && later.cell == earlier.cell) {
                        read.insert(fact);
                    } else if later.kind == Kind::Assignment {
                        overwritten_by[of(fact)].get_or_insert(id);
                    }
                }
            }
            None if flow.graph.links[link].to == flow.graph.exit() => at_exit.union_with(holding),
            None => {}
        }
    });
    let has = |set: &FixedBitSet, id| set.contains_any_in_range(facts.made_by[id].clone());
    let lasts = |id| has(&at_exit, id);
    let idle = definitions.iter().filter(|&(id, it)| {
        let name = data.variables[usage.cells[it.cell].root].name.as_deref().unwrap_or_default();
        // A name with a capital may be a unit struct, which binds nothing.
        let is_meant = name.starts_with(|it: char| it == '_' || it.is_uppercase())
            || (name == "self" && it.kind == Kind::Parameter);
        let is_sure = !matches!(it.kind, Kind::Possible | Kind::Captured);
        let is_seen_outside = it.escapes
            && (it.kind == Kind::Element
                || lasts(id)
                || has(&at_call, id)
                || overwritten_by[id].is_none());
        is_made[id] && !has(&read, id) && is_sure && !is_meant && !is_seen_outside
    });
    let idle = idle.map(|(id, _)| match overwritten_by[id] {
        Some(later) if !lasts(id) => Anomaly::Overwritten(id, later),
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
