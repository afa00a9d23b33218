//! `lcsaj`: every run of code in text order has been followed by each jump that can end it.
//!
//! A link can hold a jump, as at a lone `break`. So the code here is cut into statements and
//! forks, and a move between two of them is a jump unless it is to the next one in the text.

use super::{Coverage, Obligation, Subject, Total};
use crate::words::Words;
use cfgmark_flow::{Event, Id, LinkId, LoopKind, NodeId, NodeKind, Span, StatementId, Table, ids};
use rustc_hash::{FxHashMap, FxHashSet};

ids! {
    /// In text order.
    PieceId;
    MoveId;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Code {
    Statement(StatementId),
    Fork(NodeId),
}

struct Piece {
    span: Span,
    moves: Vec<MoveId>,
    /// The move that goes on to the next piece, if one does.
    falls: Option<MoveId>,
}

struct Move {
    from: PieceId,
    /// Nothing for the exit.
    to: Option<PieceId>,
    /// The links that it begins or goes on along.
    links: Vec<LinkId>,
    is_choice: bool,
}

struct Layout {
    pieces: Table<PieceId, Piece>,
    moves: Table<MoveId, Move>,
    /// The move that each of these events starts.
    started_by: FxHashMap<Event, MoveId>,
    first: Option<PieceId>,
}

/// Where the current run started, and the move that is under way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Progress {
    Entering,
    Moving(Option<PieceId>, MoveId),
    Lost,
}

pub fn measure(subject: &Subject) -> Coverage {
    let layout = Layout::new(subject);
    let (pieces, moves, made) = (&layout.pieces, &layout.moves, layout.made(subject));
    let is_needed =
        |id: MoveId| moves[id].links.iter().all(|&it| subject.reach.excuse(it).is_none());
    let jumps = moves.iter().filter(|(id, it)| pieces[it.from].falls != Some(*id));
    // Each start comes with the links of a jump to it, and is excused only if every such jump is.
    let mut starts: Vec<(PieceId, bool, &[LinkId])> =
        jumps.filter_map(|(id, it)| Some((it.to?, !is_needed(id), &it.links[..]))).collect();
    starts.extend(layout.first.map(|first| (first, false, &[][..])));
    starts.sort_unstable_by_key(|&(start, is_excused, lead)| (start, is_excused, lead.len()));
    starts.dedup_by_key(|start| start.0);

    let mut coverage = Coverage::default();
    let (mut total, mut room) =
        (0, [subject.covered_at_most(), subject.list_at_most, subject.list_at_most]);
    for (start, mut is_excused, lead) in starts {
        let mut run = Vec::new();
        for piece in std::iter::successors(Some(start), |&it| moves[pieces[it].falls?].to)
            .map(|it| &pieces[it])
        {
            for &jump in piece.moves.iter().filter(|&&it| piece.falls != Some(it)) {
                let kind = match made.contains(&(start, jump)) {
                    true => 0,
                    false => 1 + usize::from(is_excused || !is_needed(jump)),
                };
                *[&mut coverage.covered, &mut total, &mut coverage.excused][kind] += 1;
                if let Some(left) = room[kind].checked_sub(1) {
                    room[kind] = left;
                    let run = [&run[..], &[jump]].concat();
                    coverage.listed.push(layout.obligation(subject, kind == 0, lead, &run));
                }
            }
            is_excused |= piece.falls.is_some_and(|it| !is_needed(it));
            run.extend(piece.falls);
        }
    }
    Coverage { total: Total::Exact(total + coverage.covered), ..coverage }
}

impl Layout {
    fn new(subject: &Subject) -> Layout {
        let (flow, built, graph) = (subject.flow, subject.built, &subject.flow.graph);
        // Each link's pieces in order: its statements, and the fork that it ends at.
        let mut on_link = graph.links.with(Vec::new());
        let mut all = Vec::new();
        // A `while` or a `loop` runs nothing before its head, so a jump to either is to one place.
        let bare_loops = flow.loops.rows().iter().filter(|it| it.kind != LoopKind::For);
        let bare_loops: FxHashSet<_> = bare_loops.map(|it| it.span.start).collect();
        for (link, events) in
            flow.events_by_link().iter().filter(|(link, _)| subject.reach.has(*link))
        {
            for &event in events.iter().filter(|&&event| subject.reach.allows(event)) {
                if let Event::Statement(id) = event
                    && !bare_loops.contains(&flow.statements[id].start)
                {
                    on_link[link].push(Code::Statement(id));
                    all.push((flow.statements[id].start, flow.statements[id], Code::Statement(id)));
                }
            }
            let to = graph.links[link].to;
            on_link[link].extend((built.out[to].len() > 1).then_some(Code::Fork(to)));
        }
        for (id, node) in graph.nodes.iter().filter(|(id, _)| built.out[*id].len() > 1) {
            let outcome = graph.links[node.out[0]].outcome.as_ref().map_or(node.span, |it| it.span);
            // A decision is made once all the code in its condition has run.
            let offset = if node.kind == NodeKind::Decision {
                outcome.end - 1
            } else {
                outcome.start.saturating_sub(1)
            };
            all.push((offset, node.span, Code::Fork(id)));
        }
        all.sort_by_key(|it| it.0);
        let pieces: Table<PieceId, Piece> =
            all.iter().map(|it| Piece { span: it.1, moves: Vec::new(), falls: None }).collect();
        let ids: FxHashMap<Code, PieceId> = all.iter().map(|it| it.2).zip(pieces.ids()).collect();

        // The first piece from a position on a link. Nothing in a loop with no code in it.
        let onward = |link: LinkId, position: usize| {
            let (mut links, mut next) = (vec![link], on_link[link].get(position));
            while let (None, [only]) =
                (next, &built.out[graph.links[links[links.len() - 1]].to][..])
            {
                links.push(Some(*only).filter(|_| links.len() <= graph.links.len())?);
                next = on_link[*only].first();
            }
            Some((next.map(|code| ids[code]), links))
        };
        let first = built.out[graph.entry()].first().and_then(|&link| onward(link, 0)?.0);
        let mut layout =
            Layout { pieces, moves: Table::default(), started_by: FxHashMap::default(), first };
        for link in built.links() {
            if built.is_choice(link) {
                layout.add(
                    Event::Begin(link),
                    ids[&Code::Fork(graph.links[link].from)],
                    onward(link, 0),
                );
            }
            for (position, code) in on_link[link].iter().enumerate() {
                if let Code::Statement(id) = code {
                    layout.add(Event::Statement(*id), ids[code], onward(link, position + 1));
                }
            }
        }
        layout
    }

    fn add(&mut self, event: Event, from: PieceId, way: Option<(Option<PieceId>, Vec<LinkId>)>) {
        let Some((to, links)) = way else { return };
        let id =
            self.moves.push(Move { from, to, links, is_choice: matches!(event, Event::Begin(_)) });
        self.started_by.insert(event, id);
        let piece = &mut self.pieces[from];
        piece.moves.push(id);
        // Where two outcomes both lead to the next piece, the later one has jumped an empty block.
        if to.is_some_and(|to| to.index() == from.index() + 1) {
            piece.falls.get_or_insert(id);
        }
    }

    /// The start and the jump of each run that some call made.
    fn made(&self, subject: &Subject) -> FxHashSet<(PieceId, MoveId)> {
        let mut made = FxHashSet::default();
        subject.calls.walk(Progress::Entering, |progress, event, _| {
            let next = match (self.started_by.get(&event), event) {
                (Some(&next), _) => Some(next),
                (None, Event::Exit(_)) => None,
                (None, Event::Broke | Event::Skipped) => return *progress = Progress::Lost,
                (None, Event::Begin(link)) if !subject.reach.has(link) => {
                    return *progress = Progress::Lost;
                }
                (None, _) => return,
            };
            let here = next.map(|next| self.moves[next].from);
            let start = match *progress {
                Progress::Entering => here.filter(|_| here == self.first),
                Progress::Moving(start, last) if self.moves[last].to == here => {
                    if self.pieces[self.moves[last].from].falls == Some(last) {
                        start
                    } else {
                        made.extend(start.map(|start| (start, last)));
                        here
                    }
                }
                Progress::Moving(..) | Progress::Lost => None,
            };
            *progress = next.map_or(Progress::Lost, |next| Progress::Moving(start, next));
        });
        made
    }

    /// A call that falls into the start of `run` is on another run, so the links begin with `lead`.
    fn obligation(
        &self,
        subject: &Subject,
        is_covered: bool,
        lead: &[LinkId],
        run: &[MoveId],
    ) -> Obligation {
        let mut links = lead.to_vec();
        for own in run.iter().map(|&id| &self.moves[id]) {
            // A move from a statement goes on along the link that the last one ended on.
            links.extend(&own.links[usize::from(!own.is_choice && !links.is_empty())..]);
        }
        let (first, jump) = (&self.moves[run[0]], &self.moves[run[run.len() - 1]]);
        let line =
            |piece: PieceId| format!("line {}", subject.source.line(self.pieces[piece].span.start));
        let choices = run.iter().map(|&id| &self.moves[id]).filter(|it| it.is_choice);
        let choices =
            choices.filter_map(|it| Some(subject.steps.words(it.links[0])?.text(", then ")));
        let words = choices
            .fold(Words::new(format!("from {}, ", line(first.from))), |all, it| all.and(&it));
        let words = words.text(format!(
            "{} jumps to {}",
            line(jump.from),
            jump.to.map_or("the exit".to_owned(), line)
        ));
        let status = subject.status(is_covered, &links);
        Obligation::new(status, self.pieces[jump.from].span, words, links)
    }
}
