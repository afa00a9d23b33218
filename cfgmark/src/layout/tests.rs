//! Holds the layouts of random graphs against plain geometry.

use super::*;

fn random_graph(random: &mut fastrand::Rng, kind: Kind) -> Graph {
    let size = random.usize(1..30);
    let nodes = (0..size).map(|_| Node {
        width: random.bool().then(|| random.i32(10..300)),
        is_ordered: random.bool(),
        stub_width: random.bool().then_some(40),
    });
    let nodes = nodes.collect();
    let links = (0..random.usize(..2 * size)).map(|_| {
        let from = random.usize(..size);
        let to = if random.bool() { (from + 1) % size } else { random.usize(..size) };
        Link { from, to, width: random.i32(10..300), is_main: random.bool() }
    });
    Graph { kind, nodes, links: links.collect() }
}

fn overlap(a: Rect, b: Rect) -> bool {
    a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

fn is_on_edge((x, y): Point, rect: Rect) -> bool {
    (rect.x..=rect.right()).contains(&x)
        && (rect.y..=rect.bottom()).contains(&y)
        && ([rect.x, rect.right()].contains(&x) || [rect.y, rect.bottom()].contains(&y))
}

#[test]
fn every_link_joins_its_ends_and_no_line_or_box_lies_on_a_box() {
    let (mut random, mut stubs) = (fastrand::Rng::with_seed(6), 0);
    for kind in [Kind::Flow, Kind::Calls].repeat(200) {
        let graph = random_graph(&mut random, kind);
        let Layout { width, height, nodes, links } = Layout::new(&graph);
        let own = links.iter().flat_map(|it| [it.chip].into_iter().chain(it.stub));
        let boxes: Vec<Rect> = nodes.iter().copied().chain(own).collect();
        for (index, &rect) in boxes.iter().enumerate() {
            assert!(rect.x >= 0 && rect.y >= 0 && rect.right() <= width && rect.bottom() <= height);
            assert!(!boxes[..index].iter().any(|&other| overlap(rect, other)));
        }
        for (link, route) in graph.links.iter().zip(&links) {
            stubs += usize::from(route.stub.is_some());
            let target = route.stub.unwrap_or(nodes[link.to]);
            let legs = [
                (&route.inward, nodes[link.from], route.chip),
                (&route.onward, route.chip, target),
            ];
            for (points, from, to) in legs {
                assert!(is_on_edge(points[0], from) && is_on_edge(points[points.len() - 1], to));
                for (&(x, y), &(x2, y2)) in points.iter().zip(&points[1..]) {
                    assert!((x == x2) != (y == y2) && x.max(x2) <= width);
                    let (width, height) = ((x - x2).abs(), (y - y2).abs());
                    let line = Rect { x: x.min(x2), y: y.min(y2), width, height };
                    assert!(!boxes.iter().any(|&rect| overlap(line, rect)));
                }
            }
        }
    }
    assert!(stubs > 100);
}

#[test]
fn a_long_run_of_early_exits_is_no_wider_than_one() {
    let width = |exits: usize| {
        let node = |_| Node { width: Some(100), is_ordered: false, stub_width: Some(40) };
        let ways =
            |from| [from + 1, exits + 1].map(|to| Link { from, to, width: 80, is_main: false });
        let last = Link { from: exits, to: exits + 1, width: 80, is_main: false };
        let links = (0..exits).flat_map(ways).chain([last]).collect();
        Layout::new(&Graph { kind: Kind::Flow, nodes: (0..exits + 2).map(node).collect(), links })
            .width
    };
    assert_eq!(width(20_000), width(20));
}
