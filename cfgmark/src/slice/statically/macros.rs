//! What the workspace's macros may call, going by the tokens of their rules.

use crate::project::Project;
use cfgmark_flow::{Source, Span};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// By the macro's name.
pub struct Macros<'p>(FxHashMap<&'p str, Vec<Mention<'p>>>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mention<'p> {
    Call(&'p str),
    Macro(&'p str),
}

impl<'p> Macros<'p> {
    pub fn of(project: &'p Project) -> Macros<'p> {
        let sources = project.files.rows().par_iter().map(|it| &it.text.source);
        let each = sources.filter(|it| it.text().contains("macro_rules")).flat_map(definitions);
        let mut all = FxHashMap::<_, Vec<_>>::default();
        for (name, mentions) in each.collect::<Vec<_>>() {
            all.entry(name).or_default().extend(mentions);
        }
        Macros(all)
    }

    /// The names of the functions and methods that a call of a macro may expand to calls of.
    pub fn called_by(&self, call: &'p str) -> Vec<&'p str> {
        let name = call.split('!').next().and_then(|it| it.rsplit(':').next()).unwrap_or_default();
        let (mut open, mut seen, mut called) = (vec![Mention::Macro(name.trim())], vec![], vec![]);
        while let Some(mention) = open.pop() {
            match mention {
                _ if seen.contains(&mention) => continue,
                Mention::Call(name) => called.push(name),
                Mention::Macro(name) => open.extend(self.0.get(name).into_iter().flatten()),
            }
            seen.push(mention);
        }
        called
    }
}

fn definitions(source: &Source) -> Vec<(&str, Vec<Mention<'_>>)> {
    let text = |span: Span| &source.text()[span.range()];
    let tokens: Vec<&str> = source.token_spans().into_iter().map(text).collect();
    let each = (0..tokens.len()).filter_map(|at| {
        let ["macro_rules", "!", name, rest @ ..] = &tokens[at..] else { return None };
        let mut depth = 0;
        let end = rest.iter().position(|&token| {
            depth += i32::from(["(", "[", "{"].contains(&token));
            depth -= i32::from([")", "]", "}"].contains(&token));
            depth == 0
        });
        let mentions = rest[..end?].windows(3).filter_map(|tokens| match *tokens {
            ["$", ..] => None,
            [_, name, "!"] => Some(Mention::Macro(name)),
            [_, name, "("] => Some(Mention::Call(name)),
            _ => None,
        });
        Some((*name, mentions.collect()))
    });
    each.collect()
}
