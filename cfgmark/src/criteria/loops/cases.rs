//! The lap counts that are worth a test.

use crate::words::count;
use cfgmark_flow::{Loop, LoopKind};
use std::collections::BTreeSet;

/// The laps that a loop is meant to be able to make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LapRange {
    pub min: u64,
    pub max: Option<u64>,
    pub excluded: BTreeSet<u64>,
}

/// Any count from `least` to `most` meets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    pub least: u64,
    pub most: u64,
}

impl Case {
    fn exactly(laps: u64) -> Case {
        Case { least: laps, most: laps }
    }

    /// Zero, one and many. A `loop` always begins its first lap.
    pub fn boundary(own: &Loop) -> Vec<Case> {
        let cases = [Case::exactly(0), Case::exactly(1), Case { least: 2, most: u64::MAX }];
        cases[usize::from(own.kind == LoopKind::Loop)..].to_vec()
    }

    pub fn words(self) -> String {
        match self {
            Case { least, most } if least == most => count(least, "lap"),
            Case { least, most: u64::MAX } => format!("{least} or more laps"),
            Case { least, most } => format!("{least} to {most} laps"),
        }
    }
}

impl LapRange {
    /// A loop over a literal can end early only by a way out of its own.
    pub fn of_literal(own: &Loop) -> Option<LapRange> {
        let items = own.literal_laps?;
        let min = if own.early_exits > 0 { items.min(1) } else { items };
        Some(LapRange { min, max: Some(items), excluded: BTreeSet::new() })
    }

    pub fn has(&self, laps: u64) -> bool {
        self.min <= laps && self.max.is_none_or(|max| laps <= max) && !self.excluded.contains(&laps)
    }

    /// The runs of counts between the excluded ones.
    fn parts(&self) -> Vec<(u64, Option<u64>)> {
        let (mut parts, mut from) = (Vec::new(), self.min);
        for &gap in
            self.excluded.range(self.min..).filter(|&&gap| self.max.is_none_or(|max| gap <= max))
        {
            parts.extend((from < gap).then(|| (from, Some(gap - 1))));
            from = gap.saturating_add(1);
        }
        parts.extend(self.has(from).then_some((from, self.max)));
        parts
    }

    pub fn cases(&self) -> Vec<Case> {
        let mut cases: BTreeSet<Case> =
            (0..=2).filter(|&it| self.has(it)).map(Case::exactly).collect();
        for (min, max) in self.parts() {
            let edges = [Some(min), min.checked_add(1), max.and_then(|it| it.checked_sub(1)), max];
            let within = edges
                .into_iter()
                .flatten()
                .filter(|&it| min <= it && max.is_none_or(|max| it <= max));
            cases.extend(within.map(Case::exactly));
            // A typical count is any that is not asked for by name.
            let typical = Case {
                least: min.saturating_add(2).max(3),
                most: max.map_or(u64::MAX, |it| it.saturating_sub(2)),
            };
            cases.extend(Some(typical).filter(|it| it.least <= it.most));
        }
        cases.into_iter().collect()
    }

    /// The counts just outside each part.
    pub fn attempts(&self) -> Vec<u64> {
        let beside = self
            .parts()
            .into_iter()
            .flat_map(|(min, max)| [min.checked_sub(1), max.and_then(|it| it.checked_add(1))]);
        beside.flatten().collect::<BTreeSet<u64>>().into_iter().collect()
    }
}
