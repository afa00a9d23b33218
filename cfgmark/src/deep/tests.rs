//! Files as processes leave them when they die, fork or run out of room.

use super::pack::{Functions, begin, pack};
use super::trace::Shelf;
use super::{MOST_BYTES, Moment};
use crate::platform::FileExt;
use crate::project::FunctionId;
use cfgmark_flow::Id;
use cfgmark_runtime::deep_format::{HEADER_CELLS, Head, Header};
use std::io::Write;
use std::mem::offset_of;

const PLAIN: u64 = 0;
const CONST: u64 = 1;

/// The cells after the header.
#[derive(Default)]
struct Cells(Vec<u64>);

impl Cells {
    fn next(&self) -> u32 {
        HEADER_CELLS as u32 + self.0.len() as u32
    }

    fn put(&mut self, kind: u8, thread: u16, call: u32, small: u16) {
        self.0.push(Head { kind, call, thread, small }.pack());
    }

    fn put_with(&mut self, kind: u8, thread: u16, payload: u64) -> u32 {
        let place = self.next();
        self.put(kind, thread, 0, 8);
        self.0.push(payload);
        place
    }

    /// Each moment in a few words, and whether the trace is cut short.
    fn read(&self, cut: Option<u32>) -> (Vec<String>, bool) {
        let mut file = tempfile::tempfile().unwrap();
        begin(&mut file, MOST_BYTES, false).unwrap();
        file.write_all(&Vec::from_iter(self.0.iter().flat_map(|it| it.to_ne_bytes()))).unwrap();
        let ends = [offset_of!(Header, next), offset_of!(Header, room)].map(|it| (it, self.next()));
        for (offset, value) in ends.into_iter().chain(cut.map(|it| (offset_of!(Header, cut), it))) {
            file.write_all_at(&u64::from(value).to_ne_bytes(), offset as u64).unwrap();
        }
        let functions = [PLAIN, CONST].map(|id| (id, (FunctionId::new(0), id == CONST)));
        let shelf = Shelf::new(&std::env::temp_dir()).unwrap();
        let trace = pack(&file, 1, &Functions::from_iter(functions), shelf).unwrap();
        let under = |caller: Option<super::CallNumber>| match caller {
            Some(caller) => format!("in {}", caller.index()),
            None => "alone".to_owned(),
        };
        let mut moments = Vec::new();
        let read = trace.read(|moment| {
            moments.push(match moment {
                Moment::Enter { call, caller, .. } => format!("{} {}", call.index(), under(caller)),
                Moment::Probe { call, probe } => format!("{} at {}", call.index(), probe.index()),
                Moment::Note { call, site, .. } => format!("{} notes {site}", call.index()),
                Moment::Suspend { call } => format!("{} waits", call.index()),
                Moment::Resume { call, caller, .. } => {
                    format!("{} on {}", call.index(), under(caller))
                }
                Moment::Leave { call, how } => format!("{} {how:?}", call.index()),
            })
        });
        read.map(|()| (moments, trace.is_cut_short)).unwrap()
    }
}

fn one_thread() -> (Cells, u32) {
    let mut cells = Cells::default();
    cells.put_with(Head::THREAD, 1, 1);
    let call = cells.put_with(Head::ENTER, 1, PLAIN);
    (cells, call)
}

#[test]
fn a_record_that_was_never_finished_costs_no_other() {
    let (mut cells, call) = one_thread();
    cells.0.extend([0; 3]);
    // Its payload would pass for a probe.
    cells.put_with(
        Head::UNFINISHED,
        1,
        Head { kind: Head::PROBE, call, thread: 1, small: 9 }.pack(),
    );
    cells.put(Head::PROBE, 1, call, 60_000);
    cells.put(Head::NOTE, 1, call, 16);
    assert_eq!(cells.read(None).0, ["0 alone", "0 at 60000", "0 Unfinished"]);
}

#[test]
fn nothing_after_a_lost_record_counts() {
    let (mut cells, call) = one_thread();
    cells.put(Head::PROBE, 1, call, 1);
    let cut = cells.next();
    cells.0.push(0);
    cells.put(Head::LEAVE, 1, call, 0);
    assert_eq!(
        cells.read(Some(cut)),
        (["0 alone", "0 at 1", "0 Unfinished"].map(String::from).into(), true)
    );
}

#[test]
fn a_forked_child_has_only_the_calls_that_it_begins() {
    let (mut cells, call) = one_thread();
    cells.put_with(Head::THREAD, 2, 2);
    cells.put(Head::PROBE, 2, call, 1);
    let own = cells.put_with(Head::ENTER, 2, PLAIN);
    cells.put(Head::PROBE, 1, call, 2);
    [(2, own), (2, call), (1, call)].iter().for_each(|it| cells.put(Head::LEAVE, it.0, it.1, 0));
    assert_eq!(cells.read(None).0, ["0 alone", "1 alone", "0 at 2", "1 Left", "0 Left"]);
}

#[test]
fn a_call_that_stopped_unseen_is_nobodys_caller_once_that_shows() {
    let (mut cells, outer) = one_thread();
    let future = cells.put_with(Head::ENTER, 1, PLAIN);
    cells.put_with(Head::ENTER, 1, CONST);
    let cleanup = cells.put_with(Head::ENTER_IN_PANIC, 1, PLAIN);
    cells.put(Head::LEAVE_IN_PANIC, 1, cleanup, 0);
    cells.put_with(Head::THREAD, 2, 1);
    cells.put(Head::PROBE, 2, future, 1);
    cells.put(Head::SUSPEND, 2, future, 0);
    cells.put(Head::LEAVE_IN_PANIC, 1, future, 0);
    cells.put(Head::LEAVE_IN_PANIC, 1, outer, 0);
    assert_eq!(
        cells.read(None).0.join(", "),
        "0 alone, 1 in 0, 2 in 1, 2 Lost, 3 in 1, 3 Left, 1 waits, 1 on alone, 1 at 1, 1 waits, 1 Dropped, 0 Panicked"
    );
}

#[test]
fn a_trace_of_many_blocks_is_read_whole() {
    let (mut cells, call) = one_thread();
    let probes = (0..400_000u32).map(|lap| (lap % 300) as u16);
    probes.clone().for_each(|probe| cells.put(Head::PROBE, 1, call, probe));
    let (moments, _) = cells.read(None);
    assert!(
        moments[1..moments.len() - 1].iter().cloned().eq(probes.map(|it| format!("0 at {it}")))
    );
}
