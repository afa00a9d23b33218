//! A first reading of the trace, which finds the test's own call and the one that it failed in.

use crate::deep::{CallNumber, Ending, Moment, TestRun, ThreadNumber};
use crate::harness::Outcome;
use crate::project::Project;
use crate::project::naming::{last_part, unraw};
use anyhow::Result;
use cfgmark_flow::Id;
use rustc_hash::FxHashMap;

pub struct Survey {
    /// The last position. Each entry and each probe has one, from 1.
    pub length: u64,
    pub home: ThreadNumber,
    /// That of the test's function, if it is traced.
    pub own: Option<CallNumber>,
    /// The innermost call that was running when the test failed, or when its trace was full.
    pub failed: Option<CallNumber>,
}

#[derive(Clone, Default)]
struct Thread {
    /// The call that the latest panic came from, or that was running when the process ended.
    broken: Option<CallNumber>,
    /// No call has gone on normally since.
    is_unwinding: bool,
}

impl Survey {
    pub fn of(project: &Project, run: &TestRun) -> Result<Survey> {
        let name = unraw(&run.test.name);
        let name = last_part(&name);
        let (mut length, mut own, mut first_of_tests) = (0, None, None);
        let mut threads = run.trace.threads.with(Thread::default());
        let mut running = FxHashMap::default();
        run.trace.read(|moment| match moment {
            Moment::Enter { call, function, thread, caller, in_panic } => {
                length += 1;
                running.insert(call, (thread, in_panic));
                let function =
                    (caller.is_none() && own.is_none()).then(|| project.function(function));
                if let Some(function) = function.filter(|it| it.marks().test_code) {
                    first_of_tests.get_or_insert(thread);
                    own = (last_part(&function.code.name) == name).then_some((call, thread));
                }
            }
            Moment::Probe { call, .. } => {
                length += 1;
                let (thread, in_panic) = running[&call];
                threads[thread].is_unwinding &= in_panic;
            }
            Moment::Resume { call, thread, .. } => {
                running.entry(call).and_modify(|it| it.0 = thread);
            }
            Moment::Leave { call, how } => {
                let Some((thread, _)) = running.remove(&call) else { return };
                let is_broken = matches!(how, Ending::Panicked | Ending::Lost | Ending::Unfinished);
                if is_broken && !threads[thread].is_unwinding {
                    threads[thread] = Thread { broken: Some(call), is_unwinding: true };
                }
            }
            _ => {}
        })?;

        let home = own.map(|it| it.1).or(first_of_tests).unwrap_or(ThreadNumber::new(0));
        let broken = threads.rows().get(home.index()).filter(|it| it.is_unwinding);
        let own = own.map(|it| it.0);
        let has_failed = run.outcome != Outcome::Passed;
        let failed = broken.and_then(|it| it.broken).or(own).filter(|_| has_failed);
        Ok(Survey { length, home, own, failed })
    }
}
