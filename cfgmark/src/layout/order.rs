//! Puts the nodes and links in rows, and says how far each is indented.

use super::{Graph, Kind};
use std::cmp::Reverse;

pub struct Row {
    pub item: Item,
    /// How many nodes above it still have a line that runs down past it.
    pub depth: usize,
}

#[derive(Clone, Copy)]
pub enum Item {
    Node(usize),
    Link(usize),
}

pub fn rows(graph: &Graph) -> Vec<Row> {
    // Each node's links, the first last.
    let mut ways = vec![Vec::new(); graph.nodes.len()];
    graph.links.iter().enumerate().rev().for_each(|(id, link)| ways[link.from].push(id));
    match graph.kind {
        Kind::Flow => flow(graph, ways),
        Kind::Calls => calls(graph, ways),
    }
}

/// Nodes keep their order, and each comes as soon as all the links down to it have come. A node's
/// last way is not indented, so `else if` and `?` make no staircase.
fn flow(graph: &Graph, mut ways: Vec<Vec<usize>>) -> Vec<Row> {
    let Graph { nodes, links, .. } = graph;
    let mut awaited = vec![0_usize; nodes.len()];
    links.iter().filter(|it| it.from < it.to).for_each(|it| awaited[it.to] += 1);
    for (node, own) in ways.iter_mut().enumerate().filter(|it| !nodes[it.0].is_ordered) {
        // The way that the code goes on by is best drawn straight down.
        let goes_on = |link: usize| {
            (node + 1..nodes.len() - 1).contains(&links[link].to) || link + 1 == links.len()
        };
        own.sort_by_key(|&link| Reverse((links[link].is_main, goes_on(link))));
    }

    let (mut rows, mut open, mut next) = (Vec::new(), Vec::<usize>::new(), 0);
    loop {
        // The code after a `match` waits for the later arms, even if none of them leads to it.
        let is_after_arms = |case: usize| {
            let first = ways[next].last();
            nodes[case].is_ordered && first.is_none_or(|first| ways[case].last() < Some(first))
        };
        if awaited.get(next) == Some(&0) && !open.last().is_some_and(|&it| is_after_arms(it)) {
            rows.push(Row { item: Item::Node(next), depth: open.len() });
            open.extend((!ways[next].is_empty()).then_some(next));
            next += 1;
        }
        let Some(&node) = open.last() else {
            if next == nodes.len() {
                return rows;
            }
            continue;
        };
        let link = ways[node].pop().expect("a node is open only while it has a way left");
        open.pop_if(|_| ways[node].is_empty());
        rows.push(Row { item: Item::Link(link), depth: open.len() });
        awaited[links[link].to] -= usize::from(node < links[link].to);
    }
}

/// A tree from each node that nothing leads to, and then from those that are left.
fn calls(graph: &Graph, mut ways: Vec<Vec<usize>>) -> Vec<Row> {
    let mut is_called = vec![false; graph.nodes.len()];
    graph.links.iter().filter(|it| it.from != it.to).for_each(|it| is_called[it.to] = true);
    let mut roots: Vec<usize> = (0..graph.nodes.len()).collect();
    roots.sort_by_key(|&node| is_called[node]);

    let (mut rows, mut is_placed) = (Vec::new(), vec![false; graph.nodes.len()]);
    for root in roots {
        let (mut open, mut reached) = (Vec::new(), Some(root));
        loop {
            if let Some(node) = reached.filter(|&it| !std::mem::replace(&mut is_placed[it], true)) {
                rows.push(Row { item: Item::Node(node), depth: open.len() });
                open.push(node);
            }
            let Some(&node) = open.last() else { break };
            let link = ways[node].pop();
            match link {
                Some(link) => rows.push(Row { item: Item::Link(link), depth: open.len() }),
                None => open.truncate(open.len() - 1),
            }
            reached = link.map(|link| graph.links[link].to);
        }
    }
    rows
}
