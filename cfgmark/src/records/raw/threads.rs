//! Decides which test each thread of a run under `cfgmark test` worked for.
//!
//! A test's thread takes a tag, which every thread and process that it starts inherits. One that
//! ends with that test worked for it. One that lives on, as in a shared pool, may have worked for
//! any test that ran while it lived.

use super::Processes;
use super::file::{Thread, ThreadId};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

/// A scoped thread lets its test go on a moment before it ends. In nanoseconds.
const GRACE: u64 = 10_000_000;

#[derive(Default)]
pub struct Attribution {
    /// When each test that is known to have begun was running.
    pub lives: BTreeMap<String, RangeInclusive<u64>>,
    /// By the position of the process, and the thread.
    pub tests: HashMap<(usize, ThreadId), String>,
    /// The tests that may have made calls which are not in `tests`.
    pub in_doubt: BTreeSet<String>,
}

impl Attribution {
    /// `harness` is the position of the test binary's own process, and `reported` are the tests
    /// that it said it ran.
    pub fn new<'a>(
        processes: &Processes,
        harness: usize,
        reported: impl Iterator<Item = &'a str>,
    ) -> Attribution {
        let mut it = Attribution::default();
        let mut by_tag = HashMap::new();
        for thread in
            processes.sound[harness].file.threads.values().filter(|it| it.birth.is_test != 0)
        {
            it.lives
                .insert(thread.name.clone(), thread.birth.time..=thread.ended.unwrap_or(u64::MAX));
            by_tag.insert(thread.birth.tag, &*thread.name);
        }
        // The recorder sees a test begin only where it is linked in place of part of the C library.
        if it.lives.is_empty() {
            it.lives.extend(reported.map(|name| (name.to_owned(), 0..=u64::MAX)));
        }
        // A harness of another kind may run its one test on the main thread.
        let runs_on_main = by_tag.is_empty() && it.lives.len() == 1;
        for (index, process) in processes.sound.iter().enumerate() {
            for (&id, thread) in &process.file.threads {
                let parent = by_tag.get(&thread.birth.tag).copied();
                let test = if index != harness {
                    let exited = Some(process.file.header.ended).filter(|&time| time != 0);
                    it.judge(thread, parent, thread.ended.or(exited))
                } else if thread.birth.is_test != 0
                    || (by_tag.is_empty() && it.lives.contains_key(&thread.name))
                {
                    Some(thread.name.clone())
                } else if thread.name == "main" && parent.is_none() && !runs_on_main {
                    None
                } else {
                    it.judge(thread, parent, thread.ended.map(|time| time.saturating_sub(GRACE)))
                };
                it.tests.extend(test.map(|test| ((index, id), test)));
            }
        }
        it
    }

    fn judge(
        &mut self,
        thread: &Thread,
        parent: Option<&str>,
        ended: Option<u64>,
    ) -> Option<String> {
        let (began, ended) = (thread.birth.time, ended.unwrap_or(u64::MAX));
        if let Some(parent) = parent.filter(|&it| ended < *self.lives[it].end()) {
            return Some(parent.to_owned());
        }
        let is_beside = |life: &RangeInclusive<u64>| began <= *life.end() && *life.start() <= ended;
        let beside =
            self.lives.iter().filter(|(name, life)| is_beside(life) || parent == Some(name));
        match beside.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            only if only.len() == 1 => only.into_iter().next(),
            several => {
                self.in_doubt.extend(several);
                None
            }
        }
    }
}
