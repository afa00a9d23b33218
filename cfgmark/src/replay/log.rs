//! What depended on what in one run, written forward, kept compressed, and read backward.

use super::SiteId;
use cfgmark_flow::Id;
use cfgmark_runtime::deep_format::{put_number, take_number};
use fixedbitset::FixedBitSet;

const NODES_PER_BLOCK: u32 = 1 << 14;

/// One value or choice in a run. It depends only on nodes before it. The default stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

/// The default log keeps nothing, and all its nodes are none.
#[derive(Default)]
pub struct Log {
    /// The latest node, unless the log keeps nothing.
    last: Option<Node>,
    /// Each with its length once unpacked.
    packed: Vec<(Box<[u8]>, usize)>,
    open: Vec<u8>,
}

impl Node {
    pub const NONE: Node = Node(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_some(self) -> bool {
        self != Node::NONE
    }
}

impl Log {
    pub fn keeping() -> Log {
        Log { last: Some(Node::NONE), ..Log::default() }
    }

    pub fn is_kept(&self) -> bool {
        self.last.is_some()
    }

    /// Every later node is greater, so this tells the time.
    pub fn now(&self) -> Node {
        self.last.unwrap_or_default()
    }

    /// Past this, nothing more may be added.
    pub fn is_full(&self) -> bool {
        self.now().0 > u32::MAX - (1 << 26)
    }

    /// A node that only stands for both.
    #[inline]
    pub fn join(&mut self, a: Node, b: Node) -> Node {
        if a == b || !a.is_some() || !b.is_some() { a.max(b) } else { self.add(None, &[a, b]) }
    }

    pub fn join_all(&mut self, nodes: &[Node]) -> Node {
        let latest = nodes.iter().copied().max().unwrap_or_default();
        if nodes.iter().all(|&it| it == latest || !it.is_some()) {
            latest
        } else {
            self.add(None, nodes)
        }
    }

    /// With a site, the node is one time that the operation there was done.
    pub fn add(&mut self, site: Option<SiteId>, sources: &[Node]) -> Node {
        let Some(Node(last)) = self.last else { return Node::NONE };
        let (node, open) = (Node(last + 1), &mut self.open);
        let mut put = |number: u32| match number {
            ..0x80 => open.push(number as u8),
            _ => put_number(number.into(), |byte| open.push(byte)),
        };
        put(site.map_or(0, |it| it.index() as u32 + 1));
        sources.iter().filter(|it| it.is_some()).for_each(|it| put(node.0 - it.0));
        put(0);
        if node.0 % NODES_PER_BLOCK == 0 {
            self.packed.push((lz4_flex::block::compress(&self.open).into(), self.open.len()));
            self.open.clear();
        }
        self.last = Some(node);
        node
    }

    /// Gives `roots` and all that they depend on, the latest first, each with its site and sources.
    pub fn sweep(&self, roots: &[Node], mut visit: impl FnMut(Node, Option<SiteId>, &[Node])) {
        let mut wanted = FixedBitSet::with_capacity(self.now().0 as usize + 1);
        roots.iter().for_each(|root| wanted.insert(root.0 as usize));
        let (mut starts, mut sources) = (Vec::new(), Vec::new());
        for number in (0..=self.packed.len()).rev() {
            let first = number * NODES_PER_BLOCK as usize + 1;
            if !wanted
                .contains_any_in_range(first..wanted.len().min(first + NODES_PER_BLOCK as usize))
            {
                continue;
            }
            let unpacked = self
                .packed
                .get(number)
                .map(|it| lz4_flex::block::decompress(&it.0, it.1).expect("it was packed here"));
            let block = unpacked.as_deref().unwrap_or(&self.open);
            let mut rest = block;
            let take = |rest: &mut &[u8]| take_number(rest).expect("it was written here") as u32;
            starts.clear();
            while !rest.is_empty() {
                starts.push(block.len() - rest.len());
                take(&mut rest);
                while take(&mut rest) != 0 {}
            }
            for (node, &start) in (first..first + starts.len()).zip(&starts).rev() {
                if !wanted.contains(node) {
                    continue;
                }
                let mut rest = &block[start..];
                let site = take(&mut rest).checked_sub(1).map(|it| SiteId::new(it as usize));
                let distances =
                    std::iter::repeat_with(|| take(&mut rest)).take_while(|&it| it != 0);
                sources.clear();
                sources.extend(distances.map(|distance| Node(node as u32 - distance)));
                sources.iter().for_each(|source| wanted.insert(source.0 as usize));
                visit(Node(node as u32), site, &sources);
            }
        }
    }
}

#[test]
fn a_sweep_finds_what_a_search_of_the_whole_graph_does() {
    let (mut rng, mut log) = (fastrand::Rng::with_seed(1), Log::keeping());
    let mut graph = vec![Vec::new()];
    for last in 0..3 * NODES_PER_BLOCK + 7 {
        let reach = if rng.bool() { 4 } else { 40_000 };
        let sources = (0..rng.usize(..3)).map(|_| Node(last.saturating_sub(rng.u32(..reach))));
        graph.push(sources.filter(|it| it.is_some()).collect());
        log.add(Some(SiteId::new(last as usize % 300)), &graph[graph.len() - 1]);
    }
    let roots: Vec<Node> = (0..50).map(|it| Node(log.now().0 - it)).collect();
    let (mut expected, mut open) = (std::collections::BTreeSet::new(), roots.clone());
    while let Some(node) = open.pop() {
        open.extend(expected.insert(node).then(|| &graph[node.0 as usize]).into_iter().flatten());
    }
    let mut found = Vec::new();
    log.sweep(&roots, |node, site, sources| {
        assert_eq!(
            (site, sources),
            (Some(SiteId::new((node.0 as usize - 1) % 300)), &graph[node.0 as usize][..])
        );
        found.push(node);
    });
    assert!(found.len() > 100 && found.iter().rev().eq(&expected));
}
