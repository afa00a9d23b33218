//! The tree as it grows, and the folding of laps and calls as they come.

use crate::deep::{Ending, ThreadNumber};
use crate::project::FunctionId;
use cfgmark_flow::{ArmId, ConditionId, LoopId, SightId, StatementId};

/// Of a run of laps or calls, this many are kept at the start, and after the focus. So is the last.
const FIRST: usize = 2;
/// How many more are kept because each is the first of its kind.
const MOST_NOVEL: usize = 8;

pub struct Part {
    pub kind: Kind,
    pub at: u64,
    /// How many steps it holds or stands for, with itself if it is one.
    pub steps: u64,
    /// How many parts are kept in it, with itself.
    pub weight: usize,
    /// The focus is here, or within.
    pub has_focus: bool,
    pub values: Vec<(SightId, Box<[u8]>)>,
    pub parts: Vec<Part>,
}

pub enum Kind {
    Test,
    Thread(ThreadNumber),
    Call {
        function: FunctionId,
        ending: Ending,
        markers: Option<Box<str>>,
    },
    /// With what its test came to, if it is an `if`.
    Statement(StatementId, Option<bool>),
    Condition(ConditionId, bool),
    Arm(ArmId),
    Loop(LoopId, u64),
    /// With its number, and whether it had an outcome that no lap before it had.
    Lap(LoopId, u64, bool),
    Wait,
    Jump,
    Failure,
    /// Stands for so many parts that are left out.
    Gap(Stuff, u64),
    /// Stands for so many calls, each inside the one before, and holds the next.
    Levels(u64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stuff {
    Laps,
    /// With their function, if they all have the same.
    Calls(Option<FunctionId>),
    Mixed,
}

/// Decides which of the parts that are added to one list are kept.
#[derive(Default)]
pub struct Folder {
    /// How many have been added since the start or the focus.
    count: usize,
    novel: usize,
    /// The last so many, at most two, are kept only until later ones come.
    loose: usize,
}

impl Part {
    pub fn new(kind: Kind, at: u64) -> Part {
        let is_step = matches!(
            kind,
            Kind::Call { .. } | Kind::Statement(..) | Kind::Condition(..) | Kind::Arm(_)
        );
        let (values, parts) = Default::default();
        Part { kind, at, steps: is_step.into(), weight: 1, has_focus: false, values, parts }
    }

    /// Counts its parts in, once they are all there.
    pub fn seal(&mut self) {
        self.steps += self.parts.iter().map(|it| it.steps).sum::<u64>();
        self.has_focus |= self.parts.iter().any(|it| it.has_focus);
        self.weigh();
    }

    pub fn weigh(&mut self) {
        self.weight = 1 + self.parts.iter().map(|it| it.weight).sum::<usize>();
    }

    /// A lap keeps the values that its own steps left.
    pub fn close(&mut self) {
        if matches!(self.kind, Kind::Lap(..)) {
            let steps = self.parts.iter_mut().filter(|it| matches!(it.kind, Kind::Statement(..)));
            self.values.extend(steps.flat_map(|it| it.values.drain(..)));
        }
        (self.parts, self.weight) = (Vec::new(), 1);
    }

    pub fn is_call(&self) -> bool {
        matches!(self.kind, Kind::Call { .. })
    }

    /// The position of the part that leads to the focus.
    pub fn lead(&self) -> Option<usize> {
        self.parts.iter().rposition(|it| it.has_focus)
    }

    /// Leaves this out, at the end of `parts`.
    pub fn fold_into(self, parts: &mut Vec<Part>) {
        let (stuff, count) = match self.kind {
            Kind::Gap(stuff, count) => (stuff, count),
            Kind::Lap(..) => (Stuff::Laps, 1),
            Kind::Call { function, .. } => (Stuff::Calls(Some(function)), 1),
            _ => (Stuff::Mixed, 1),
        };
        let Some(Part { kind: Kind::Gap(known, total), steps, .. }) = parts.last_mut() else {
            return parts
                .push(Part { steps: self.steps, ..Part::new(Kind::Gap(stuff, count), self.at) });
        };
        *known = match (*known, stuff) {
            _ if *known == stuff => stuff,
            (Stuff::Calls(_), Stuff::Calls(_)) => Stuff::Calls(None),
            _ => Stuff::Mixed,
        };
        (*total, *steps) = (*total + count, *steps + self.steps);
    }
}

impl Folder {
    pub fn add(&mut self, parts: &mut Vec<Part>, part: Part, is_novel: bool) {
        self.count = if part.has_focus { 0 } else { self.count + 1 };
        let is_novel = is_novel && self.count > FIRST && self.novel < MOST_NOVEL;
        self.novel += usize::from(is_novel);
        if self.count <= FIRST || is_novel {
            self.loose = 0;
            return parts.push(part);
        }
        let before = parts[..parts.len() - self.loose].last();
        // A gap for one part would save nothing.
        if self.loose > 1 || before.is_some_and(|it| matches!(it.kind, Kind::Gap(..))) {
            let loose = [0, 1].map(|nth| parts.pop_if(|_| nth < self.loose));
            loose.into_iter().rev().flatten().for_each(|it| it.fold_into(parts));
            self.loose = 0;
        }
        self.loose += 1;
        parts.push(part);
    }

    /// Adds calls, among which the first of each function is novel.
    pub fn add_call(&mut self, parts: &mut Vec<Part>, part: Part) {
        let function = |it: &Part| match it.kind {
            Kind::Call { function, .. } => Some(function),
            _ => None,
        };
        let is_novel = parts.iter().rev().all(|it| function(it) != function(&part));
        self.add(parts, part, is_novel);
    }
}
