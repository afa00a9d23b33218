//! Names an obligation in a way that lasts as long as its function's tokens do.

use crate::criteria::{Criterion, Obligation};
use crate::project::Function;
use crate::steps::letters;
use cfgmark_flow::{Source, Span};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(String);

/// Where each token of a function starts.
pub struct Keys(Vec<usize>);

impl Keys {
    pub fn new(function: Function) -> Keys {
        let span = function.code.span;
        let text = &function.file.text.source.text()[span.range()];
        // rustfmt adds and removes commas.
        let tokens = Source::new(text.to_owned())
            .token_spans()
            .into_iter()
            .filter(|it| &text[it.range()] != ",");
        Keys(tokens.map(|it| it.start + span.start).collect())
    }

    pub fn of(&self, criterion: &Criterion, obligation: &Obligation) -> Key {
        let token = |span: Span| self.0.partition_point(|&start| start < span.start);
        let defined = obligation.defined.as_ref().map(|it| token(it.place.span));
        // A path is shown at its first new link, and any other obligation with a path to suggest.
        let place = if criterion.has_paths {
            letters(&obligation.links)
        } else {
            token(obligation.span).to_string()
        };
        let words = crate::study::without_layout(obligation.words.plain());
        Key(format!("{place}; {}; {words}", defined.unwrap_or_default()))
    }
}
