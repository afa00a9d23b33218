//! The straight runs of a function's operations, with every way between them.
//!
//! Links will not do for control dependence: a choice's own operation lies on none, and neither
//! does one between two merged junctions.

use crate::{Event, Flow, Id, LinkId, PointId, Table, ids};

ids! { pub RunId; }

#[derive(Default)]
pub struct Run {
    pub events: Vec<Event>,
    /// The link that it starts.
    pub begins: Option<LinkId>,
    pub next: Vec<RunId>,
}

impl Flow {
    /// The first run starts at the entry, and the second is the exit.
    pub fn runs(&self) -> Table<RunId, Run> {
        let points = &self.points;
        let (mut ways_in, mut follows_fork) = (points.with(0_u32), points.with(false));
        for point in points.rows() {
            for &next in &point.next {
                ways_in[next] += 1;
                follows_fork[next] |= point.next.len() > 1;
            }
        }
        let is_first = |id: PointId| id.index() < 2 || ways_in[id] != 1 || follows_fork[id];
        let firsts: Vec<PointId> = points.ids().filter(|&id| is_first(id)).collect();
        let run_at = |id: &PointId| RunId::new(firsts.partition_point(|it| it < id));
        let runs = firsts.iter().map(|&first| {
            let (mut run, mut at) = (Run { begins: points[first].begins, ..Run::default() }, first);
            loop {
                run.events.extend(points[at].events());
                match points[at].next[..] {
                    [next] if !is_first(next) => at = next,
                    _ => break Run { next: points[at].next.iter().map(run_at).collect(), ..run },
                }
            }
        });
        runs.collect()
    }
}
