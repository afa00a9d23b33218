//! Finds a function or a test by any unique suffix of its path, or by `FILE:LINE`.

use crate::diagnostic::{Diagnostic, Place};
use crate::words::likeliest;
use std::collections::HashMap;

/// How many candidates an error lists.
const MOST_SHOWN: usize = 20;

pub struct Candidate<T, R> {
    pub value: T,
    /// The name that messages give it.
    pub shown: String,
    /// Its paths, from the crate's name on.
    pub names: Vec<String>,
    /// All of its text. Candidates in the same place are builds of the same code.
    pub place: Option<Place>,
    /// Among the candidates that fit a name, only those of the lowest rank count.
    pub rank: R,
}

pub struct Names<T, R> {
    noun: &'static str,
    candidates: Vec<Candidate<T, R>>,
    by_last_part: HashMap<String, Vec<usize>>,
}

impl<T, R: Ord> Names<T, R> {
    pub fn new(noun: &'static str, all: impl IntoIterator<Item = Candidate<T, R>>) -> Self {
        let mut candidates: Vec<_> = all.into_iter().collect();
        let mut by_last_part = HashMap::<_, Vec<_>>::new();
        for (index, candidate) in candidates.iter_mut().enumerate() {
            candidate.names.iter_mut().for_each(|name| *name = tidy(name));
            by_last_part.entry(last_part(&candidate.names[0]).to_owned()).or_default().push(index);
        }
        Names { noun, candidates, by_last_part }
    }

    /// At least one candidate. If there are several, they are the same code.
    pub fn pick(&self, written: &str) -> Result<Vec<&Candidate<T, R>>, Diagnostic> {
        self.pick_preferring(written, |_| false)
    }

    /// The same, but if the name fits any candidate that `is_near`, the rest give way.
    pub fn pick_preferring(
        &self,
        written: &str,
        is_near: impl Fn(&T) -> bool,
    ) -> Result<Vec<&Candidate<T, R>>, Diagnostic> {
        let mut found = self.fitting(written);
        if found.iter().any(|it| is_near(&it.value)) {
            found.retain(|it| is_near(&it.value));
        }
        let best = found.iter().map(|it| &it.rank).min().ok_or_else(|| self.unknown(written))?;
        found.retain(|candidate| candidate.rank == *best);
        let spot =
            |it: &Candidate<T, R>| it.place.as_ref().map(|it| (it.text.name.clone(), it.span));
        if found[1..].iter().all(|other| other.place.is_some() && spot(other) == spot(found[0])) {
            return Ok(found);
        }
        let lines = found.iter().take(MOST_SHOWN).map(|candidate| match &candidate.place {
            Some(place) => format!("\n{}  ({place})", candidate.shown),
            None => format!("\n{}", candidate.shown),
        });
        let more = if found.len() > MOST_SHOWN { "\n…" } else { "" };
        let message = format!("`{written}` could be any of {} {}s", found.len(), self.noun);
        Err(Diagnostic::error(message).help(format!(
            "pick one by more of its path, or by its FILE:LINE:{}{more}",
            lines.collect::<String>()
        )))
    }

    /// Unlike [`Names::pick`], this lets a name fit several.
    pub fn check_exists(&self, written: &str) -> Result<(), Diagnostic> {
        if self.fitting(written).is_empty() { Err(self.unknown(written)) } else { Ok(()) }
    }

    fn fitting(&self, written: &str) -> Vec<&Candidate<T, R>> {
        self.at_line(written).unwrap_or_else(|| self.named(&tidy(written)))
    }

    fn named(&self, name: &str) -> Vec<&Candidate<T, R>> {
        let from_root = name.strip_prefix("crate::");
        let suffix = name
            .trim_start_matches("::")
            .trim_start_matches("self::")
            .trim_start_matches("super::");
        let fits = |full: &String| match from_root {
            Some(rest) => full.split_once("::").is_some_and(|(_, path)| path == rest),
            None => full.strip_suffix(suffix).is_some_and(|it| it.is_empty() || it.ends_with("::")),
        };
        let alike = self.by_last_part.get(last_part(name)).into_iter().flatten();
        let alike = alike.map(|&index| &self.candidates[index]);
        // A whole path must be able to pick, even if it is also the end of a longer one.
        let whole: Vec<_> =
            alike.clone().filter(|it| it.names.iter().any(|full| full == name)).collect();
        if whole.is_empty() {
            alike.filter(|it| it.names.iter().any(fits)).collect()
        } else {
            whole
        }
    }

    /// The outermost candidates that start on the line, or else the innermost around it.
    fn at_line(&self, written: &str) -> Option<Vec<&Candidate<T, R>>> {
        let (file, line) = written.trim().rsplit_once(':')?;
        let line: usize = line.parse().ok()?;
        let around = self.candidates.iter().filter_map(|candidate| {
            let place = candidate.place.as_ref()?;
            let lines = place.line()..=place.text.source.line(place.span.end);
            let in_file =
                std::path::Path::new(&place.text.name).ends_with(file.trim_start_matches("./"));
            (in_file && lines.contains(&line)).then_some((candidate, place))
        });
        let around: Vec<_> = around.collect();
        let nearness = |place: &Place| (place.line(), place.span.end);
        let is_best = |own: &Place| {
            let mut rivals = around.iter().filter(|(_, other)| other.text.name == own.text.name);
            rivals.all(|(_, other)| nearness(other) <= nearness(own))
        };
        Some(around.iter().filter(|(_, place)| is_best(place)).map(|it| it.0).collect())
    }

    fn unknown(&self, written: &str) -> Diagnostic {
        let (name, error) =
            (tidy(written), Diagnostic::error(format!("there is no {} `{written}`", self.noun)));
        let parts = name.split("::").count();
        let mut candidates: Vec<_> = self.candidates.iter().collect();
        candidates.sort_by_key(|candidate| &candidate.rank);
        error.suggest(likeliest(&name, candidates.iter().map(|it| last_parts(&it.names[0], parts))))
    }
}

/// Spacing and the `r#` of raw names do not matter.
fn tidy(name: &str) -> String {
    unraw(&name.split_whitespace().collect::<String>())
}

/// A path with no `r#`. The harness writes one only before a keyword of the crate's edition, and
/// the source may have one anywhere.
pub fn unraw(name: &str) -> String {
    name.trim_start_matches("r#").replace("::r#", "::")
}

/// `pop`, of `stack::Stack::pop`.
pub fn last_part(name: &str) -> &str {
    last_parts(name, 1)
}

fn last_parts(name: &str, parts: usize) -> &str {
    name.rmatch_indices("::").nth(parts - 1).map_or(name, |(at, _)| &name[at + 2..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pick(written: &str) -> Result<&'static str, String> {
        let all = ["app::price", "app::cart::price", "app::cart::total", "cart::total"];
        let candidates = all.map(|name| Candidate {
            value: name,
            shown: name.into(),
            names: vec![name.into()],
            place: None,
            rank: (),
        });
        let names = Names::new("function", candidates);
        names.pick(written).map(|found| found[0].value).map_err(|error| error.notes[0].text.clone())
    }

    #[test]
    fn any_unique_suffix_picks() {
        assert_eq!(pick("cart :: price"), Ok("app::cart::price"));
        assert_eq!(pick("crate::price"), Ok("app::price"));
        assert_eq!(pick("cart::total"), Ok("cart::total"));
    }

    #[test]
    fn a_suffix_is_made_of_whole_parts() {
        assert_eq!(pick("art::price"), Err("did you mean `cart::price`?".into()));
    }

    #[test]
    fn an_ambiguous_name_lists_its_candidates() {
        assert!(pick("price").unwrap_err().ends_with("\napp::price\napp::cart::price"));
    }
}
