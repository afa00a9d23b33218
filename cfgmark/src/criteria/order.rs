//! Depth-first order, with no recursion, since a graph can be deeper than the stack.

use cfgmark_flow::{Id, Table};

/// Marks all that `start` leads to and that was not `seen`, and lists each after what it leads to.
pub fn postorder<'a, I: Id + 'a>(
    start: I,
    seen: &mut Table<I, bool>,
    next: impl Fn(I) -> &'a [I],
) -> Vec<I> {
    let mut order = Vec::new();
    let mut enter = |id| (!std::mem::replace(&mut seen[id], true)).then(|| (id, next(id).iter()));
    let mut stack = Vec::from_iter(enter(start));
    while let Some((id, rest)) = stack.last_mut() {
        match rest.next() {
            Some(&onward) => stack.extend(enter(onward)),
            None => {
                order.push(*id);
                stack.pop();
            }
        }
    }
    order
}
