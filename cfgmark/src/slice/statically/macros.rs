//! What the workspace's macros may call, going by the tokens of their rules and of their uses.

use crate::project::Project;
use cfgmark_flow::{Fingerprint, Source, Span};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Macros<'p> {
    leads_to: FxHashMap<Mention<'p>, Vec<Mention<'p>>>,
    /// The name and the rules of each macro, by file.
    rules: FxHashMap<Fingerprint, Vec<(&'p str, Span)>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mention<'p> {
    Function(&'p str),
    Macro(&'p str),
    /// Whatever any use of this macro gives it.
    Given(&'p str),
}

struct Tokens<'p> {
    texts: Vec<&'p str>,
    spans: Vec<Span>,
}

impl<'p> Macros<'p> {
    pub fn of(project: &'p Project) -> Macros<'p> {
        let files = project.files.rows().par_iter();
        let definers = files.clone().filter(|it| it.text.source.text().contains("macro_rules"));
        let rules = definers.map(|it| (it.id, Tokens::of(&it.text.source).definitions()));
        let mut macros = Macros { rules: rules.collect(), ..Macros::default() };
        let names = FxHashSet::from_iter(macros.rules.values().flatten().map(|it| it.0));
        let users =
            files.filter(|it| names.iter().any(|name| it.text.source.text().contains(name)));
        let steps = users.flat_map_iter(|file| {
            Tokens::of(&file.text.source).steps(&names, |at| macros.around(file.id, at))
        });
        for (from, to) in steps.collect::<Vec<_>>() {
            macros.leads_to.entry(from).or_default().push(to);
        }
        macros
    }

    /// The names of the functions and methods that a call of a macro may expand to calls of.
    pub fn called_by(&self, name: &'p str) -> Vec<&'p str> {
        self.functions(Some(Mention::Macro(name)))
    }

    /// The same for a metavariable at this offset of a file.
    pub fn given_at(&self, file: Fingerprint, offset: usize) -> Vec<&'p str> {
        self.functions(self.around(file, offset).map(Mention::Given))
    }

    /// The innermost macro whose rules hold an offset.
    fn around(&self, file: Fingerprint, offset: usize) -> Option<&'p str> {
        self.rules.get(&file)?.iter().rfind(|it| it.1.range().contains(&offset)).map(|it| it.0)
    }

    fn functions(&self, start: Option<Mention<'p>>) -> Vec<&'p str> {
        let (mut open, mut seen, mut called) =
            (Vec::from_iter(start), FxHashSet::default(), vec![]);
        while let Some(mention) = open.pop() {
            match mention {
                _ if !seen.insert(mention) => {}
                Mention::Function(name) => called.push(name),
                _ => open.extend(self.leads_to.get(&mention).into_iter().flatten()),
            }
        }
        called
    }
}

impl<'p> Tokens<'p> {
    fn of(source: &'p Source) -> Tokens<'p> {
        let spans = source.token_spans();
        Tokens { texts: spans.iter().map(|it| &source.text()[it.range()]).collect(), spans }
    }

    fn definitions(&self) -> Vec<(&'p str, Span)> {
        let each = (0..self.texts.len()).filter_map(|at| {
            let ["macro_rules", "!", name, ..] = self.texts[at..] else { return None };
            Some((name, self.spans[at].to(self.spans[self.end_of_group(at + 3)?])))
        });
        each.collect()
    }

    /// What each mention leads to. `names` are those of the workspace's macros.
    fn steps(
        &self,
        names: &FxHashSet<&str>,
        around: impl Fn(usize) -> Option<&'p str>,
    ) -> Vec<(Mention<'p>, Mention<'p>)> {
        let mut steps = Vec::new();
        for (at, tokens) in self.texts.windows(3).enumerate() {
            let outer = || around(self.spans[at].start);
            let called = match *tokens {
                [_, word, _] if !is_word(word) => continue,
                ["$", _, "("] => outer().map(Mention::Given),
                [_, name, "("] => Some(Mention::Function(name)),
                [_, name, "!"] => Some(Mention::Macro(name)),
                _ => continue,
            };
            steps.extend(outer().map(Mention::Macro).zip(called));
            let Some(Mention::Macro(name)) = called.filter(|_| names.contains(tokens[1])) else {
                continue;
            };
            let end = self.end_of_group(at + 3).unwrap_or(at);
            // Any name may end up in a call, as `$method` does in `it.$method()`.
            let given = self.texts[at..=end].windows(2).skip(3).filter_map(|pair| match *pair {
                ["$", _] => outer().map(Mention::Given),
                [name, "!"] => Some(Mention::Macro(name)),
                [name, _] => is_word(name).then_some(Mention::Function(name)),
                _ => None,
            });
            steps.extend(given.map(|it| (Mention::Given(name), it)));
        }
        steps
    }

    /// The position of the bracket that closes the one at `start`.
    fn end_of_group(&self, start: usize) -> Option<usize> {
        let mut depth = 0;
        let length = self.texts.get(start..)?.iter().position(|token| {
            depth += i32::from(["(", "[", "{"].contains(token));
            depth -= i32::from([")", "]", "}"].contains(token));
            depth == 0
        });
        Some(start + length?)
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(|it: char| it.is_alphabetic() || it == '_')
}
