//! Puts the nodes and links in rows, and says how far each is indented.

use super::{Graph, Kind};
use std::cmp::Reverse;
use std::collections::VecDeque;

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

/// Trees of main links, in which each node lies as near the root as it can.
fn calls(graph: &Graph, mut ways: Vec<Vec<usize>>) -> Vec<Row> {
    let Graph { nodes, links, .. } = graph;
    let mut is_called = vec![false; nodes.len()];
    links.iter().filter(|it| it.is_main && it.from != it.to).for_each(|it| is_called[it.to] = true);
    let mut roots: Vec<usize> = (0..nodes.len()).collect();
    let is_lone = |node: usize| !ways[node].iter().any(|&it| links[it].is_main);
    roots.sort_by_key(|&node| (is_lone(node), is_called[node]));

    let (mut is_placed, mut is_in_tree) = (vec![false; nodes.len()], vec![false; links.len()]);
    let mut rows = Vec::new();
    for root in roots {
        if std::mem::replace(&mut is_placed[root], true) {
            continue;
        }
        let mut queue = VecDeque::from([root]);
        while let Some(node) = queue.pop_front() {
            for &link in ways[node].iter().rev().filter(|&&it| links[it].is_main) {
                is_in_tree[link] = !std::mem::replace(&mut is_placed[links[link].to], true);
                queue.extend(is_in_tree[link].then_some(links[link].to));
            }
        }
        rows.push(Row { item: Item::Node(root), depth: 0 });
        let mut open = vec![root];
        while let Some(&node) = open.last() {
            let Some(link) = ways[node].pop() else {
                open.pop();
                continue;
            };
            rows.push(Row { item: Item::Link(link), depth: open.len() });
            if is_in_tree[link] {
                rows.push(Row { item: Item::Node(links[link].to), depth: open.len() });
                open.push(links[link].to);
            }
        }
    }
    rows
}
