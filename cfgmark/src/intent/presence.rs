//! Whether the build that a test ran in had one of its intents, which `cfg` may have removed.

use crate::project::WrittenTest;
use crate::records::Run;

/// `test` is one of `twins`, and `predicate` is the intent's. Gives nothing if the run cannot tell.
pub fn was_compiled(
    run: &Run,
    twins: &[WrittenTest],
    test: &WrittenTest,
    predicate: Option<&str>,
) -> Option<bool> {
    let has_entry = |it: &WrittenTest| run.compiled(it.code.twin_id);
    if twins.len() == 1 && predicate.is_none() {
        return Some(true);
    }
    if !has_entry(test) {
        return (twins.iter().any(has_entry) || run.compiled(test.code.intents_id()))
            .then_some(false);
    }
    let Some(predicate) = predicate else { return Some(true) };
    let [held, failed] =
        [true, false].map(|it| run.compiled(test.code.predicate_id(predicate, it)));
    (held != failed).then_some(held)
}
