//! Control dependence, from post-dominators.

use super::fixpoint;
use cfgmark_flow::data::{Action, Data, OpId};
use cfgmark_flow::{Event, Flow, Id, Run, RunId, Table};
use fixedbitset::FixedBitSet;

pub struct Control {
    pub runs: Table<RunId, Run>,
    /// The choices that decide whether each run happens, by their tests.
    pub deciders: Table<RunId, Vec<OpId>>,
    /// The test that each run ends in, if it ends in a choice.
    pub tests: Table<RunId, Option<OpId>>,
    /// For each run, those that some way from its start to the exit does not pass.
    avoidable: Table<RunId, FixedBitSet>,
}

impl Control {
    pub fn new(flow: &Flow, data: &Data) -> Control {
        let runs = flow.runs();
        let avoidable = avoidable(&runs);
        let test_of = |run: &Run| {
            let tests = ops(run).filter(|&op| matches!(data.ops[op].action, Action::Test(_)));
            tests.filter(|&op| run.next.len() > 1 && !data.ops[op].is_unseen).last()
        };
        let tests: Table<RunId, _> = runs.rows().iter().map(test_of).collect();
        let mut deciders = runs.with(Vec::new());
        for (fork, test) in tests.iter().filter_map(|(id, test)| Some((id, (*test)?))) {
            for &side in &runs[fork].next {
                let decided = avoidable[fork].difference(&avoidable[side]);
                let again = (!avoidable[side].contains(fork.index())).then_some(fork.index());
                decided.chain(again).for_each(|it| deciders[RunId::new(it)].push(test));
            }
        }
        deciders.rows_mut().iter_mut().for_each(Vec::dedup);
        Control { runs, deciders, tests, avoidable }
    }

    /// The runs that can happen after `fork` goes another way than to `taken`, before all its ways
    /// have met again.
    pub fn passed_over(&self, fork: RunId, taken: RunId) -> Vec<RunId> {
        let mut open: Vec<RunId> =
            self.runs[fork].next.iter().copied().filter(|&it| it != taken).collect();
        let (mut found, mut seen) = (Vec::new(), FixedBitSet::with_capacity(self.runs.len()));
        while let Some(run) = open.pop() {
            let is_open = run == fork || self.avoidable[fork].contains(run.index());
            if is_open && !seen.put(run.index()) {
                found.push(run);
                open.extend(&self.runs[run].next);
            }
        }
        found
    }
}

pub fn ops(run: &Run) -> impl Iterator<Item = OpId> {
    run.events.iter().filter_map(|event| if let Event::Op(op) = event { Some(*op) } else { None })
}

fn avoidable(runs: &Table<RunId, Run>) -> Table<RunId, FixedBitSet> {
    let mut previous = runs.with(Vec::new());
    runs.iter().for_each(|(id, run)| run.next.iter().for_each(|&next| previous[next].push(id)));
    let (mut sets, mut can_end) =
        (runs.with(FixedBitSet::with_capacity(runs.len())), runs.with(false));
    // A loop that only a macro or a panic can leave is taken to end at its head.
    let heads =
        runs.iter().flat_map(|(id, run)| run.next.iter().copied().filter(move |&it| it <= id));
    let mut heads: Vec<RunId> = heads.collect();
    heads.sort_by_key(|&it| std::cmp::Reverse(it));
    for end in runs.ids().filter(|&id| runs[id].next.is_empty()).chain(heads) {
        if !can_end[end] {
            sets[end].insert_range(..);
        }
        let mut open = vec![end];
        while let Some(run) = open.pop() {
            if !std::mem::replace(&mut can_end[run], true) {
                open.extend(&previous[run]);
            }
        }
    }
    let pass = |run: RunId, set: &mut FixedBitSet| set.remove(run.index());
    let mut sets = fixpoint::solve(
        sets,
        runs.ids(),
        fixpoint::backward,
        |run| previous[run].iter().copied(),
        pass,
    );
    runs.ids().for_each(|run| pass(run, &mut sets[run]));
    sets
}

#[test]
fn a_run_can_be_avoided_if_some_way_to_the_end_misses_it() {
    let avoided = |next: &[&[usize]], from: usize| {
        let run = |next: &&[usize]| Run {
            next: next.iter().map(|&it| RunId::new(it)).collect(),
            ..Run::default()
        };
        Vec::from_iter(avoidable(&next.iter().map(run).collect())[RunId::new(from)].ones())
    };
    let diamond: &[&[usize]] = &[&[2, 3], &[], &[4], &[4], &[1]];
    assert_eq!(avoided(diamond, 0), [2, 3]);
    assert_eq!(avoided(diamond, 2), [0, 3]);
    // A loop with no way out ends at its head, so both sides of its choice still lead to run 5.
    let endless: &[&[usize]] = &[&[2], &[], &[3], &[4, 5], &[5], &[2]];
    assert_eq!(avoided(endless, 3), [0, 1, 4]);
}
