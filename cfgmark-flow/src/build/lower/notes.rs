//! The notes that a deep build needs for its traces to be replayed.

use super::*;
use crate::Id;
use crate::rewrite::{self, Around, CALL, Insert, Part, RUNTIME};

/// `start` is where the prologue of the function's own body is, if it has one.
pub(super) fn inserts(data: &Data, start: Option<rewrite::Place>) -> Vec<Insert> {
    let indexes = data.indexes.iter().flat_map(|(id, inside)| {
        // Nothing else can stand right inside the brackets, so the note goes round all that is there.
        let open = rewrite::Place { offset: inside.start, turn: 0 };
        let close = rewrite::Place { offset: inside.end, turn: usize::MAX };
        let call = Part::Code(format!("{RUNTIME}::index({CALL},{},(", id.index()));
        Around { open, close }.put([call], [Part::Code("))".to_owned())])
    });
    let lends_self =
        |it: &Signature| it.has_self && matches!(it.parameters[0], Ty::Reference { .. });
    let start = start.filter(|_| data.signature.as_ref().is_some_and(lends_self));
    let address = start.into_iter().flat_map(|start| {
        let note = format!("{RUNTIME}::address({CALL},{},&*self);", data.self_site());
        rewrite::Place { turn: start.turn + 1, ..start }.put([Part::Code(note)])
    });
    indexes.chain(address).collect()
}
