//! Finds the dependences between phases, in one sweep of the log.
//!
//! Each is shown at the one level where its two ends lie in neighbouring phases.

use super::tree::Tree;
use super::{Focus, Label};
use crate::replay::{Log, Node, Programs, SiteId};
use crate::slice::model::{Dependence, Line, Phase, PhaseKind};
use crate::slice::{Sites, lines};
use crate::words::{count, grouped};
use cfgmark_flow::data::{Action, Binding, Place, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// The phases in order, each before those within it.
struct Flat<'t> {
    tree: &'t Tree,
    /// The positions of those around it, and last its own.
    path: Vec<usize>,
    sites: Vec<SiteId>,
    steps: u64,
    /// A source of none is earlier than all the phases.
    sources: FxHashSet<(Option<usize>, Option<SiteId>)>,
}

pub fn describe(
    programs: &Programs,
    trees: &[Tree],
    focus: &Focus,
    log: &Log,
    roots: &[Node],
) -> Vec<Phase> {
    let (mut all, is_whole_run) = (Vec::new(), focus.written.is_empty());
    flatten(trees, &[], &mut all);
    let mut leaves: Vec<usize> =
        (0..all.len()).filter(|&it| all[it].tree.children.is_empty()).collect();
    // For each node that the sweep has yet to come to, the leaves elsewhere that depend on it.
    let mut waiting = FxHashMap::<Node, SmallVec<[u32; 4]>>::default();
    let mut seen = Sites::default();
    log.sweep(roots, |node, site, sources| {
        while let Some(leaf) = leaves.pop_if(|it| all[*it].tree.nodes.start > node.index()) {
            all[leaf].sites = std::mem::take(&mut seen).all;
        }
        let mut users = waiting.remove(&node).unwrap_or_default();
        let owner = leaves.last().copied().filter(|&it| all[it].tree.nodes.contains(&node.index()));
        let mut start = usize::MAX;
        let is_earlier = trees.first().is_some_and(|it| node.index() < it.nodes.start);
        if is_earlier && is_whole_run {
            return;
        }
        if owner.is_some() || is_earlier {
            users.drain(..).for_each(|user| link(&mut all, user as usize, owner, site));
        }
        if let Some(owner) = owner {
            site.into_iter().for_each(|it| seen.add(it));
            all[owner].steps += u64::from(site.is_some());
            users.push(owner as u32);
            start = all[owner].tree.nodes.start;
        }
        // What lies between phases, such as the binding of a parameter, only hands values on.
        for source in sources.iter().filter(|it| it.index() < start && !users.is_empty()) {
            let known = waiting.entry(*source).or_default();
            for &user in &users {
                if !known.contains(&user) {
                    known.push(user);
                }
            }
        }
    });
    leaves.last().into_iter().for_each(|&it| all[it].sites = std::mem::take(&mut seen).all);
    let prefix: String = focus.path.iter().map(|it| format!("{it}.")).collect();
    Describer { programs, all: &all, next: 0 }.phases(trees, &prefix)
}

fn flatten<'t>(trees: &'t [Tree], outer: &[usize], all: &mut Vec<Flat<'t>>) {
    for tree in trees {
        let (path, (sites, steps, sources)) = ([outer, &[all.len()]].concat(), Default::default());
        all.push(Flat { tree, path: path.clone(), sites, steps, sources });
        flatten(&tree.children, &path, all);
    }
}

fn link(all: &mut [Flat], user: usize, source: Option<usize>, site: Option<SiteId>) {
    let theirs = source.map_or(&[][..], |it| &all[it].path);
    let shared = all[user].path.iter().zip(theirs).take_while(|it| it.0 == it.1).count();
    let (user, source) = (all[user].path[shared], theirs.get(shared).copied());
    all[user].sources.insert((source, site));
}

struct Describer<'a, 'p> {
    programs: &'a Programs<'p>,
    all: &'a [Flat<'a>],
    next: usize,
}

impl Describer<'_, '_> {
    fn phases(&mut self, trees: &[Tree], prefix: &str) -> Vec<Phase> {
        trees.iter().map(|tree| self.phase(tree, prefix)).collect()
    }

    fn phase(&mut self, tree: &Tree, prefix: &str) -> Phase {
        let (flat, id) = (&self.all[self.next], id(tree, prefix));
        self.next += 1;
        let phases = self.phases(&tree.children, &format!("{id}."));
        let lines =
            flat.sites.iter().map(|&it| self.programs.site(it)).flat_map(|(program, op)| {
                let file = &program.function.file.text.name;
                lines::of(program, op).into_iter().map(|line| Line { file: file.clone(), line })
            });
        let lines = Vec::from_iter(BTreeSet::from_iter(lines));
        let mut sources = BTreeMap::<_, BTreeSet<_>>::new();
        for &(source, site) in &flat.sources {
            sources.entry(source).or_default().extend(site.and_then(|it| self.carrier(it)));
        }
        let depends_on = sources.into_iter().map(|(source, through)| Dependence {
            phase: source.map(|it| self::id(self.all[it].tree, prefix)),
            through: through.into_iter().collect(),
        });
        let (kind, text, place) = self.title(tree, &lines);
        let code = place.as_ref().filter(|_| kind == PhaseKind::Statements).and_then(|place| {
            let mut texts =
                flat.sites.iter().map(|&it| &self.programs.site(it).0.function.file.text);
            Some(
                lines::text(&texts.find(|it| it.name == place.file)?.source, place.line)
                    .trim_start()
                    .to_owned(),
            )
        });
        Phase {
            kind,
            code,
            text,
            place,
            steps: flat.steps + phases.iter().map(|it| it.steps).sum::<u64>(),
            folded: phases.is_empty() && !tree.is_whole,
            depends_on: depends_on.collect(),
            id,
            lines,
            phases,
        }
    }

    fn title(&self, tree: &Tree, lines: &[Line]) -> (PhaseKind, String, Option<Line>) {
        let project = self.programs.project;
        let line = |it: crate::diagnostic::Place| {
            Some(Line { file: it.text.name.clone(), line: it.line() })
        };
        let short = |id| &project.function(id).code.name;
        match tree.label {
            Some(Label::Call(id)) if tree.count > 1 => {
                (PhaseKind::Fold, format!("{} of {}", count(tree.count, "call"), short(id)), None)
            }
            Some(Label::Lap) if tree.count > 1 => (PhaseKind::Fold, count(tree.count, "lap"), None),
            Some(Label::Call(id)) => {
                (PhaseKind::Call, short(id).clone(), line(project.function(id).place()))
            }
            Some(Label::Lap) => (PhaseKind::Lap, "lap".to_owned(), None),
            Some(Label::Loop(function, id)) if tree.count == 1 => {
                let program = self.programs.get(function).expect("it has run");
                let own = &program.flow.loops[id];
                (
                    PhaseKind::Loop,
                    own.head.clone(),
                    line(program.function.file.text.place(own.head_span)),
                )
            }
            Some(Label::Statements) if tree.count == 1 => {
                let text = match lines {
                    [] => "statements".to_owned(),
                    [only] => format!("line {}", only.line),
                    [first, .., last] => format!("lines {} to {}", first.line, last.line),
                };
                (PhaseKind::Statements, text, lines.first().cloned())
            }
            _ => {
                let callees =
                    Vec::from_iter(tree.callees.iter().map(|&it| short(it).as_str())).join(", ");
                let among = if callees.is_empty() { "" } else { ", among them " };
                (PhaseKind::Fold, format!("{} phases{among}{callees}", grouped(tree.count)), None)
            }
        }
    }

    /// What people would call the way that an operation bears on later ones.
    fn carrier(&self, site: SiteId) -> Option<String> {
        let (program, op) = self.programs.site(site);
        let named = |place: &Place| {
            let root = program.data.variables[place.root].name.as_ref()?;
            Some(match place.steps.first() {
                Some(Step::Field(field)) => format!("{root}.{field}"),
                _ => root.to_string(),
            })
        };
        match &program.data.ops[op].action {
            Action::Write { to, .. } => named(to),
            Action::Bind(Binding { to, .. }) => named(&Place::of(*to)),
            Action::Call(call) if program.facts(op).changes_receiver => named(call.callee.place()?),
            Action::Test(_) => Some("a choice".to_owned()),
            Action::Return(_) => Some("its result".to_owned()),
            _ => None,
        }
    }
}

fn id(tree: &Tree, prefix: &str) -> String {
    match tree.count {
        1 => format!("{prefix}{}", tree.first),
        _ => format!("{prefix}{}-{}", tree.first, tree.last),
    }
}
