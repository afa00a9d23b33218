//! Stands in for many laps of a loop, or many ways through a statement, by forgetting what they
//! can change.
//!
//! What that is gets learnt from the runs themselves. Whenever a run shows more, all runs are made
//! again. In the last round each region began with all of it arbitrary and changed nothing else, so
//! by induction no number of laps can.

use super::*;
use crate::IntTy;
use std::collections::BTreeSet;

/// A loop with no fork in it is followed for this many laps.
const MOST_SURE_LAPS: usize = 300;

/// What runs have shown of the code.
#[derive(Default)]
pub struct Facts {
    /// Something has been learnt, so the runs before it may have assumed too much.
    pub are_new: bool,
    pub(super) types: FxHashMap<Literal, Result<IntTy, Literal>>,
    /// For each region, the cells that it changes by their sites, each with the fields to it.
    changes: FxHashMap<usize, BTreeSet<(usize, Vec<Step>)>>,
    /// The statements that more than one way leads through.
    merging: rustc_hash::FxHashSet<usize>,
    pub(super) macros: FxHashMap<usize, Option<&'static super::macros::Arguments>>,
    /// The names in each closure and macro call.
    pub(super) names: FxHashMap<usize, rustc_hash::FxHashSet<String>>,
    /// A call has had to be taken as unknown, within the one that is being made.
    pub(super) has_lost_call: bool,
    pub(super) self_name: Option<&'static syn::Ident>,
    pub has_escape: bool,
    pub has_unsafe: bool,
    /// A raw pointer may lead to a place that is modelled, and be written through at any time.
    pub has_pointer: bool,
    pub has_loose_laps: bool,
    pub assumed_checks: bool,
    pub solver_gave_up: bool,
    pub unmodelled: Vec<String>,
}

/// For the forks before a statement and its step, the forks of the first way through it.
pub type Arrivals = FxHashMap<(Vec<bool>, u64), Vec<bool>>;

pub struct Region {
    site: usize,
    first_cell: usize,
}

/// How far one loop has come.
#[derive(Default)]
pub struct Laps {
    begun: usize,
    forks_before: usize,
    exact: usize,
    loose: usize,
}

impl Facts {
    /// Forgets what held only of the last round of runs.
    pub fn begin_round(&mut self) {
        (self.are_new, self.has_escape, self.has_unsafe, self.has_pointer) = Default::default();
        (self.has_loose_laps, self.assumed_checks, self.solver_gave_up, self.unmodelled) =
            Default::default();
    }
}

impl Machine<'_> {
    pub(super) fn note_change(&mut self, at: &Pointer) -> Outcome<()> {
        if self.cells[at.cell].is_shared {
            return beyond("a closure in it changes what it owns");
        }
        self.note_loss(at)
    }

    /// What is at `at` is about to be forgotten.
    pub(super) fn note_loss(&mut self, at: &Pointer) -> Outcome<()> {
        if at.cell.index() < self.first_changeable {
            return beyond("a closure in it changes what it captures");
        }
        self.note_changed_in(at, at.cell);
        Ok(())
    }

    /// Notes `at` for each region that both it and `holder` are older than.
    fn note_changed_in(&mut self, at: &Pointer, holder: CellId) {
        let newest = at.cell.max(holder).index();
        for region in self.regions.iter().filter(|it| newest < it.first_cell) {
            let fields = at.steps.iter().copied().take_while(|it| matches!(it, Step::Field(_)));
            let mut fields = Vec::from_iter(fields);
            // The items of a list can change while its length does not.
            if at.window.is_some() || matches!(at.steps.get(fields.len()), Some(Step::Slot(_))) {
                fields.push(Step::Slot(0));
            }
            let change = (self.cells[at.cell].site, fields);
            self.facts.are_new |= self.facts.changes.entry(region.site).or_default().insert(change);
        }
    }

    /// A reference that outlives a lap is forgotten with its holder, so what it leads to must be too.
    pub(super) fn note_lent(&mut self, value: &Value, holder: CellId) {
        if !self.regions.is_empty() {
            let mut found = Vec::new();
            self.changeable(value, &mut found);
            found.iter().for_each(|at| self.note_changed_in(at, holder));
        }
    }

    pub(super) fn region<T>(&mut self, site: usize, inside: impl FnOnce(&mut Self) -> T) -> T {
        if matches!(self.mode, Mode::Following(_)) {
            return inside(self);
        }
        self.regions.push(Region { site, first_cell: self.cells.len() });
        let result = inside(self);
        self.regions.pop();
        result
    }

    fn forget_changes(&mut self, site: usize, first_cell: usize) -> Outcome<()> {
        let changes = self.facts.changes.get(&site).cloned().unwrap_or_default();
        self.steps += first_cell as u64 / 32;
        for cell in (0..first_cell).map(CellId::new) {
            let own = self.cells[cell].site;
            for (_, fields) in changes.range((own, Vec::new())..).take_while(|it| it.0 == own) {
                let mut at = Pointer::to(cell);
                for &step in fields {
                    match (self.load(&at)?, step) {
                        (Value::List(list), Step::Slot(_)) => {
                            at.window =
                                Some(Window { start: self.size(0), len: list.len, is_text: false });
                        }
                        (value, _) if value.part(step).is_some() => at.steps.push(step),
                        _ => break,
                    }
                }
                // A reference there is lost, and with it the knowledge of what it leads to.
                let old = self.peek(&at).cloned().unwrap_or(Value::Unknown);
                self.escape(&old)?;
                self.forget(&at);
            }
        }
        Ok(())
    }

    /// Comes before each test of the innermost loop. Returns whether the state has been loosened.
    pub(super) fn begin_lap(&mut self, laps: &mut Laps) -> Outcome<bool> {
        let (Mode::Proving(proving), Some(region)) = (&self.mode, self.regions.last()) else {
            return Ok(false);
        };
        let (level, forks) = (proving.level, proving.forks);
        laps.begun += 1;
        if laps.begun == 1 {
            laps.forks_before = forks;
        }
        if laps.loose == 0 && forks == laps.forks_before && laps.begun <= MOST_SURE_LAPS {
            return Ok(false);
        }
        if laps.exact < level.exact_laps {
            laps.exact += 1;
            return Ok(false);
        }
        let Region { site, first_cell } = *region;
        laps.loose += 1;
        let most = if self.frame.is_target { level.loose_laps } else { 1 };
        match laps.loose.saturating_sub(most) {
            0 => {}
            1 => self.cut()?,
            // Only a loop with no choice in it gets this far.
            _ => return Err(Stop::Cut),
        }
        self.facts.has_loose_laps = true;
        self.forget_changes(site, first_cell).map(|()| true)
    }

    /// Runs a statement. Of several ways through it, only the first goes on, and for all of them.
    pub(super) fn merged(
        &mut self,
        site: usize,
        run: impl FnOnce(&mut Self) -> Outcome<()>,
    ) -> Outcome<()> {
        let (forks, step) = match &self.mode {
            Mode::Proving(it) if it.level.merges && it.last_probes.is_none() => {
                (it.forks, self.steps)
            }
            _ => return run(self),
        };
        let is_merging = self.facts.merging.contains(&site);
        let before = if is_merging { self.cells.rows().to_vec() } else { Vec::new() };
        let (locals, constraints) = (self.frame.locals.len(), self.constraints.len());
        let declared = self.region(site, |this| {
            run(this)?;
            let declared = Vec::from_iter(this.frame.locals[locals..].iter().map(|it| it.1));
            for &cell in &declared {
                this.note_lent(&this.cells[cell].value.clone(), CellId::new(0));
            }
            Ok(declared)
        })?;
        let Mode::Proving(proving) = &mut self.mode else { return Ok(()) };
        if proving.forks == forks || proving.last_probes.is_some() {
            return Ok(());
        }
        let (outside, inside) = proving.sides[..proving.forks].split_at(forks);
        let first =
            proving.arrivals.entry((outside.to_vec(), step)).or_insert_with(|| inside.to_vec());
        if first != inside {
            self.facts.are_new |= self.facts.merging.insert(site);
            return self.cut();
        }
        if is_merging {
            for cell in declared {
                self.forget(&Pointer::to(cell));
            }
            self.cells.rows_mut()[..before.len()].clone_from_slice(&before);
            self.constraints.truncate(constraints);
            self.forget_changes(site, before.len())?;
        }
        Ok(())
    }
}
