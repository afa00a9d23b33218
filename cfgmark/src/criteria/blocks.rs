//! The block view: every link is made a node too, and straight runs are merged.
//!
//! A call has passed a block only once it has taken each of the block's links to its end node.

use super::Subgraph;
use super::order::postorder;
use crate::calls::Calls;
use cfgmark_flow::{Event, Graph, LinkId, NodeId, Table, ids};
use std::hash::Hash;

ids! {
    pub BlockId;
}

pub struct BlockView<'a> {
    graph: &'a Graph,
    pub blocks: Table<BlockId, Block>,
    block_of_link: Table<LinkId, Option<BlockId>>,
    /// The block of each node that merged with no link.
    lone_nodes: Table<NodeId, Option<BlockId>>,
}

#[derive(Default)]
pub struct Block {
    /// In the order that a call takes them. A node that merged with no link has none.
    pub links: Vec<LinkId>,
    pub next: Vec<BlockId>,
    pub previous: Vec<BlockId>,
}

/// How far a call has come, and what a state machine made of its latest unbroken run of blocks.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Cursor<S> {
    /// The latest link of the run, and whether it has ended.
    link: Option<(LinkId, bool)>,
    state: S,
}

impl<'a> BlockView<'a> {
    pub fn new(subgraph: &Subgraph<'a>) -> Self {
        let Subgraph { graph, out, into } = subgraph;
        let only = |links: &[LinkId]| (links.len() == 1).then(|| links[0]);
        let is_straight = |node: NodeId| into[node].len() == 1 && out[node].len() == 1;
        let mut blocks = Table::<BlockId, Block>::default();
        let mut block_of_link = graph.links.with(None);
        // A ring of straight nodes has no first link, so any of its links may start its block.
        let firsts = subgraph.links().filter(|&link| !is_straight(graph.links[link].from));
        for first in firsts.chain(subgraph.links()) {
            if block_of_link[first].is_some() {
                continue;
            }
            let links = std::iter::successors(Some(first), |&link| {
                let to = graph.links[link].to;
                only(&out[to]).filter(|&next| is_straight(to) && next != first)
            });
            let block = blocks.push(Block { links: links.collect(), ..Block::default() });
            blocks[block].links.iter().for_each(|&link| block_of_link[link] = Some(block));
        }

        let mut lone_nodes = graph.nodes.with(None);
        let block_of = |link: LinkId| block_of_link[link].expect("each link is in a block");
        for node in graph.nodes.ids() {
            let (into, out) = (&into[node], &out[node]);
            let is_inside_block = is_straight(node) && blocks[block_of(out[0])].links[0] != out[0];
            if is_inside_block || (into.is_empty() && out.is_empty()) {
                continue;
            }
            let block = only(into)
                .or(only(out))
                .map(block_of)
                .unwrap_or_else(|| *lone_nodes[node].insert(blocks.push(Block::default())));
            let mut join = |from: BlockId, to: BlockId| {
                blocks[from].next.push(to);
                blocks[to].previous.push(from);
            };
            if into.len() > 1 {
                into.iter().for_each(|&link| join(block_of(link), block));
            }
            if out.len() > 1 || is_straight(node) {
                out.iter().for_each(|&link| join(block, block_of(link)));
            }
        }
        BlockView { graph, blocks, block_of_link, lone_nodes }
    }

    /// The links that a call takes along a path of blocks.
    pub fn links(&self, path: &[BlockId]) -> Vec<LinkId> {
        path.iter().flat_map(|&block| &self.blocks[block].links).copied().collect()
    }

    /// The sets of blocks that can all reach each other. A block on no cycle is a set by itself.
    pub fn components(&self) -> Vec<Vec<BlockId>> {
        let blocks = &self.blocks;
        let mut seen = blocks.with(false);
        let order = blocks.ids().flat_map(|id| postorder(id, &mut seen, |id| &blocks[id].next));
        let order: Vec<BlockId> = order.collect();
        let mut seen = blocks.with(false);
        let sets =
            order.iter().rev().map(|&id| postorder(id, &mut seen, |id| &blocks[id].previous));
        sets.filter(|set| !set.is_empty()).collect()
    }

    /// Runs a finite-state machine over the blocks that the calls passed, on the terms of
    /// [`Calls::walk`]. It starts afresh, from the default state, after each break or skip.
    pub fn walk<S: Clone + Default + Eq + Hash>(
        &self,
        calls: &Calls,
        mut step: impl FnMut(&mut S, BlockId),
    ) {
        let ends = calls.walk(Cursor::default(), |at, event, _| self.follow(at, event, &mut step));
        ends.into_iter().for_each(|mut end| self.arrive(&mut end, &mut step));
    }

    /// The same as [`BlockView::walk`], for the events of one call.
    #[cfg(test)]
    pub fn walk_events<S: Default>(
        &self,
        events: impl IntoIterator<Item = Event>,
        mut step: impl FnMut(&mut S, BlockId),
    ) {
        let mut cursor = Cursor::default();
        events.into_iter().for_each(|event| self.follow(&mut cursor, event, &mut step));
        self.arrive(&mut cursor, &mut step);
    }

    fn follow<S: Default>(
        &self,
        cursor: &mut Cursor<S>,
        event: Event,
        step: &mut impl FnMut(&mut S, BlockId),
    ) {
        match event {
            Event::Begin(link) => {
                self.arrive(cursor, step);
                let (from, block) = (self.graph.links[link].from, self.block_of_link[link]);
                let joins = |(last, ended)| ended && self.graph.links[last].to == from;
                if cursor.link.is_some_and(joins) && block.is_some() {
                    cursor.link = Some((link, false));
                    return;
                }
                *cursor = Cursor::default();
                if block.is_some_and(|block| self.blocks[block].links[0] == link) {
                    cursor.link = Some((link, false));
                    self.lone_nodes[from].into_iter().for_each(|it| step(&mut cursor.state, it));
                }
            }
            // A skip also ends a link, short of its end node. So only what follows shows arrival.
            Event::End(link) if cursor.link == Some((link, false)) => {
                cursor.link = Some((link, true));
            }
            Event::Broke => {
                self.arrive(cursor, step);
                *cursor = Cursor::default();
            }
            Event::End(_) | Event::Skipped => *cursor = Cursor::default(),
            _ => {}
        }
    }

    /// Passes the blocks that the latest link completes, if it has ended.
    fn arrive<S>(&self, cursor: &mut Cursor<S>, step: &mut impl FnMut(&mut S, BlockId)) {
        let Some((link, true)) = cursor.link else { return };
        let own =
            self.block_of_link[link].filter(|&it| self.blocks[it].links.last() == Some(&link));
        let after = self.lone_nodes[self.graph.links[link].to];
        own.into_iter().chain(after).for_each(|block| step(&mut cursor.state, block));
    }
}
