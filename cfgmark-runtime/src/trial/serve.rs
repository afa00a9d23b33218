//! Takes inputs from cfgmark, has the harness make each call, and answers with what it did.

use super::*;
use crate::trial_format::{End, Greeting, Reply, Shown, receive, send};
use std::boxed::Box;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::string::{String, ToString};
use std::sync::{Mutex, OnceLock};

/// A longer message of a panic is cut.
const LONGEST_MESSAGE: usize = 300;

static CHANNEL: OnceLock<File> = OnceLock::new();
static LAST_PANIC: Mutex<((String, u32), String)> = Mutex::new(((String::new(), 0), String::new()));

unsafe extern "C" {
    safe fn dup2(from: i32, to: i32) -> i32;
    safe fn _exit(status: i32) -> !;
}

/// One call, as the harness sees it.
pub struct Trial {
    numbers: std::vec::IntoIter<u128>,
    shows: bool,
    reply: Reply,
}

/// `add_one` is compiled in the user's crate, and so shows whether that checks for overflow.
pub fn serve(function: u64, add_one: fn(u8) -> u8, call: impl Fn(&mut Trial)) {
    let own = std::io::stdin().as_fd().try_clone_to_owned().expect("cfgmark gives it a socket");
    let channel = CHANNEL.get_or_init(|| own.into());
    // A function that reads its standard input must not get the requests.
    dup2(File::open("/dev/null").map_or(-1, |it| Box::leak(Box::new(it)).as_raw_fd()), 0);
    std::panic::set_hook(Box::new(|panic| {
        let payload = panic.payload();
        let text = payload
            .downcast_ref::<&str>()
            .copied()
            .or(payload.downcast_ref::<String>().map(|it| &**it));
        let place =
            panic.location().map(|it| (it.file().to_string(), it.line())).unwrap_or_default();
        let message = text.unwrap_or_default().chars().take(LONGEST_MESSAGE).collect();
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = (place, message);
        }
    }));
    let checks_overflow = catch_unwind(|| add_one(std::hint::black_box(u8::MAX))).is_err();
    let _ = send(channel, &Greeting { checks_overflow, pointer_width: usize::BITS }.encode());

    let mut notes = &mut *Box::leak(Box::new(Notes {
        function,
        is_awaited: false,
        steps: 0,
        last_step: 0,
        last_probe: 0,
        probes: Vec::with_capacity(MOST_PROBES),
        counts: std::vec![0; FEATURES],
        touched: Vec::with_capacity(FEATURES),
        comparisons: Vec::with_capacity(MOST_COMPARISONS),
        lefts: Vec::with_capacity(MOST_COMPARISONS),
    }));
    while let Ok(request) = receive(channel) {
        let mut numbers = request.into_iter();
        let shows = numbers.next() == Some(1);
        while let Some(length) = numbers.next() {
            let own = Vec::from_iter(numbers.by_ref().take(length as usize)).into_iter();
            let reply = Reply { end: End::Rejected, ..Reply::default() };
            let mut trial = Trial { numbers: own, shows, reply };
            (notes.is_awaited, notes.steps, notes.last_step, notes.last_probe) =
                (false, 0, MOST_SETUP_STEPS, 0);
            NOTES.set(Some(notes));
            let _ = catch_unwind(AssertUnwindSafe(|| call(&mut trial)));
            notes = NOTES.take().expect("only this takes them away");
            let _ = send(channel, &notes.finish(trial.reply).encode());
        }
    }
    _exit(0)
}

/// The call cannot be unwound through a probe, so the process ends.
pub(super) fn give_up() -> ! {
    let steps = NOTES.take().map_or(0, |it| it.steps);
    let reply = Reply { end: End::TooLong, steps, ..Reply::default() };
    CHANNEL.get().map(|channel| send(channel, &reply.encode()));
    _exit(0)
}

impl Notes {
    fn finish(&mut self, reply: Reply) -> Reply {
        let counts = &mut self.counts;
        let features = self.touched.drain(..).map(|at| {
            let count = std::mem::take(&mut counts[usize::from(at)]);
            u32::from(at) << 3
                | if count < 4 { u32::from(count) - 1 } else { (count.ilog2() + 1).min(7) }
        });
        let features = features.collect();
        let last = LAST_PANIC.lock().ok().filter(|_| reply.end == End::Panicked);
        let (place, message) = last.map(|it| it.clone()).unwrap_or_default();
        self.lefts.clear();
        let (probes, comparisons) =
            (self.probes.drain(..).collect(), self.comparisons.drain(..).collect());
        Reply { steps: self.steps, probes, features, comparisons, place, message, ..reply }
    }
}

impl Trial {
    pub fn number(&mut self) -> u128 {
        self.numbers.next().unwrap_or(0)
    }

    pub fn character(&mut self) -> char {
        char::from_u32(self.number() as u32).unwrap_or_default()
    }

    pub fn text(&mut self) -> &'static str {
        String::from_utf8_lossy(&self.list(|it| it.number() as u8)).into_owned().leak()
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Trial) -> T) -> Vec<T> {
        (0..self.number()).map(|_| item(self)).collect()
    }

    pub fn array<T, const N: usize>(&mut self, mut item: impl FnMut(&mut Trial) -> T) -> [T; N] {
        self.number();
        std::array::from_fn(|_| item(self))
    }

    pub fn keep<'a, T>(&mut self, make: impl FnOnce(&mut Trial) -> T) -> &'a mut T {
        Box::leak(Box::new(make(self)))
    }

    /// The arguments are ready.
    pub fn begin(&mut self) {
        self.reply.end = End::Panicked;
        with_notes(|notes| {
            (notes.is_awaited, notes.last_step) = (true, notes.steps + MOST_STEPS);
            notes.comparisons.clear();
        });
    }

    pub fn end(&mut self) {
        self.reply.end = End::Returned;
        with_notes(|notes| notes.is_awaited = false);
    }

    pub fn shows(&self) -> bool {
        self.shows
    }

    pub fn show_pattern(&mut self, pattern: Option<&str>) {
        self.show(pattern.map_or(Shown::Nothing, |it| Shown::Pattern(it.to_string())));
    }

    pub fn show(&mut self, value: Shown) {
        self.reply.shown.push(value);
    }
}
