//! `edge-pair`: every path of two edges in the block view has been toured.

use super::path_text::PathText;
use super::{BlockId, BlockView, Coverage, Status, Subject, Total};
use rustc_hash::FxHashSet;

pub fn measure(subject: &Subject) -> Coverage {
    let view = BlockView::new(subject.built);
    let blocks = &view.blocks;
    let is_needed =
        |block: BlockId| blocks[block].links.iter().all(|&it| subject.reach.excuse(it).is_none());
    // A graph with no path of three blocks has its longest paths.
    let length = (1..=3).rev().find(|&length| count(&view, length, &|_| true) > 0).unwrap_or(1);
    let mut toured = FxHashSet::<Vec<BlockId>>::default();
    view.walk(subject.calls, |latest: &mut Vec<BlockId>, block| {
        latest.push(block);
        if latest.len() == length {
            toured.insert(latest.clone());
            latest.remove(0);
        }
    });
    let is_excused = |path: &Vec<BlockId>| !path.iter().all(|&block| is_needed(block));
    let total = count(&view, length, &is_needed)
        + toured.iter().filter(|it| is_excused(it)).count() as u128;
    let excused = count(&view, length, &|_| true) - total;
    let mut coverage = Coverage {
        covered: toured.len() as u128,
        total: Total::Exact(total),
        excused,
        ..Coverage::default()
    };

    let (text, most) = (PathText { subject, built: subject.built }, subject.list_at_most);
    let untoured = || paths(&view, length).filter(|path| !toured.contains(path));
    let missing = untoured()
        .filter(|path| !is_excused(path))
        .take(most.min(usize::try_from(total).unwrap_or(most)));
    let justified = untoured().filter(is_excused).take(if excused > 0 { most } else { 0 });
    for links in missing.chain(justified).map(|path| view.links(&path)) {
        coverage.listed.push(text.obligation(subject.status(false, &links), links, 0));
    }
    let mut covered: Vec<_> = toured.iter().collect();
    covered.sort_unstable();
    let covered = covered.into_iter().take(subject.covered_at_most());
    coverage
        .listed
        .extend(covered.map(|path| text.obligation(Status::Covered, view.links(path), 0)));
    coverage
}

fn count(view: &BlockView, length: usize, allows: &dyn Fn(BlockId) -> bool) -> u128 {
    let among = |blocks: &[BlockId]| blocks.iter().filter(|&&block| allows(block)).count() as u128;
    let allowed = view.blocks.iter().filter(|(id, _)| allows(*id));
    allowed
        .map(|(_, it)| [1, among(&it.next), among(&it.previous)][..length].iter().product::<u128>())
        .sum()
}

fn paths<'a>(view: &'a BlockView, length: usize) -> Box<dyn Iterator<Item = Vec<BlockId>> + 'a> {
    if length == 1 {
        return Box::new(view.blocks.ids().map(|block| vec![block]));
    }
    Box::new(paths(view, length - 1).flat_map(|start| {
        let next = view.blocks[start[start.len() - 1]].next.iter();
        next.map(move |&block| [&start[..], &[block]].concat())
    }))
}
