//! The phases that have part in a slice, as a tree whose size does not grow with the run.

use super::record::Marks;
use super::{Label, Scope};
use crate::project::FunctionId;
use fixedbitset::FixedBitSet;
use smallvec::SmallVec;
use std::ops::Range;

/// More phases than this in one are folded, down to the second number.
const MOST_CHILDREN: usize = 20;
const FOLDED_CHILDREN: usize = 7;
/// So many at each end are never folded.
const ENDS: usize = 2;
const MOST_CALLEES: usize = 3;

pub struct Tree {
    /// A fold has none, unless all that it stands for are alike.
    pub label: Option<Label>,
    /// The first few functions that it, or the phases that it stands for, are calls of.
    pub callees: SmallVec<[FunctionId; MOST_CALLEES]>,
    /// Its position in the phase around it. They differ only for a fold.
    pub first: u64,
    pub last: u64,
    /// How many phases of the slice it stands for.
    pub count: u64,
    pub nodes: Range<usize>,
    /// Going into it would show no more than it does.
    pub is_whole: bool,
    pub children: Vec<Tree>,
    /// How many phases it had, in the slice or not.
    pub begun: u64,
}

pub fn grow(scope: &Scope, marks: &Marks, members: &FixedBitSet) -> Vec<Tree> {
    let new = |label, number, time: usize| Tree {
        label,
        callees: match label {
            Some(Label::Call(id)) => SmallVec::from_slice(&[id]),
            _ => SmallVec::new(),
        },
        first: number,
        last: number,
        count: 1,
        nodes: time + 1..time + 1,
        is_whole: label == Some(Label::Statements),
        children: Vec::new(),
        begun: 0,
    };
    let mut open = vec![Tree { begun: scope.focus.range.start() - 1, ..new(None, 0, 0) }];
    for (time, label) in marks.read() {
        let top = open.len() - 1;
        if label.is_some() {
            open[top].begun += 1;
            open.push(new(label, open[top].begun, time));
            continue;
        }
        let mut tree = open.pop().expect("it has begun");
        tree.nodes.end = time + 1;
        if members.contains_any_in_range(tree.nodes.clone()) {
            if let [Tree { label: Some(Label::Statements), count: 1, .. }] = tree.children[..] {
                (tree.children, tree.is_whole) = (Vec::new(), true);
            }
            tree.finish(scope.most);
            open[top - 1].children.push(tree);
            if open[top - 1].children.len() > MOST_CHILDREN {
                fold(&mut open[top - 1].children);
            }
        }
    }
    open[0].finish(scope.most);
    open.swap_remove(0).children
}

impl Tree {
    fn finish(&mut self, most: usize) {
        if self.children.iter().any(|it| it.count > 1) {
            fold(&mut self.children);
        }
        while self.size() > most && self.height() > 1 {
            self.cut(self.height() - 1);
        }
    }

    fn size(&self) -> usize {
        self.children.iter().map(|it| 1 + it.size()).sum()
    }

    fn height(&self) -> usize {
        self.children.iter().map(|it| 1 + it.height()).max().unwrap_or(0)
    }

    fn cut(&mut self, height: usize) {
        match height {
            0 => self.children.clear(),
            _ => self.children.iter_mut().for_each(|it| it.cut(height - 1)),
        }
    }
}

/// Joins the smallest neighbours first, so that the folds come out about equal.
fn fold(trees: &mut Vec<Tree>) {
    while trees.len() > FOLDED_CHILDREN {
        let pairs = ENDS..trees.len() - ENDS - 1;
        let at = pairs
            .min_by_key(|&it| trees[it].count + trees[it + 1].count)
            .expect("there are enough");
        let (later, own) = (trees.remove(at + 1), &mut trees[at]);
        own.label = own.label.filter(|_| own.label == later.label);
        (own.last, own.nodes.end, own.is_whole) = (later.last, later.nodes.end, false);
        own.count += later.count;
        for callee in later.callees {
            if own.callees.len() < MOST_CALLEES && !own.callees.contains(&callee) {
                own.callees.push(callee);
            }
        }
        own.children.clear();
    }
}
