//! Learns whether a test with `#[intend]` passed, by the rules of the standard test harness.

use crate::format::Entry;
use core::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{process::ExitCode, string::String};

pub enum Expect {
    Return,
    Panic,
    /// A panic with this text in its message.
    PanicWith(&'static str),
}

pub fn run_test<T>(
    name: &str,
    expect: Expect,
    body: impl FnOnce() -> T,
    judge: fn(&T) -> Option<bool>,
) -> T {
    super::record::note(Entry::BEGAN, name);
    let result = catch_unwind(AssertUnwindSafe(body));
    let passed = match (&result, expect) {
        (Ok(value), Expect::Return) => judge(value),
        (Err(payload), Expect::PanicWith(text)) => {
            Some(message(&**payload).is_some_and(|all| all.contains(text)))
        }
        (Err(_), Expect::Panic) => Some(true),
        (Ok(_), _) | (Err(_), Expect::Return) => Some(false),
    };
    let kind = passed.map_or(Entry::RETURNED, |it| if it { Entry::PASSED } else { Entry::FAILED });
    super::record::note(kind, name);
    result.unwrap_or_else(|payload| resume_unwind(payload))
}

fn message(payload: &(dyn Any + Send)) -> Option<&str> {
    payload
        .downcast_ref::<&str>()
        .copied()
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
}

/// Has a `passed` method for any type. It gives `None` for a `Termination` of the user's own.
pub struct Judge<'a, T>(pub &'a T);

impl<T: Verdict> Judge<'_, T> {
    pub fn passed(&self) -> Option<bool> {
        Some(self.0.passed())
    }
}

pub struct Unknown;

impl Unknown {
    pub fn passed(&self) -> Option<bool> {
        None
    }
}

impl<T> core::ops::Deref for Judge<'_, T> {
    type Target = Unknown;
    fn deref(&self) -> &Unknown {
        &Unknown
    }
}

pub trait Verdict {
    fn passed(&self) -> bool;
}

impl Verdict for () {
    fn passed(&self) -> bool {
        true
    }
}

impl Verdict for ExitCode {
    fn passed(&self) -> bool {
        *self == ExitCode::SUCCESS
    }
}

impl<T: Verdict, E> Verdict for Result<T, E> {
    fn passed(&self) -> bool {
        self.as_ref().is_ok_and(T::passed)
    }
}
