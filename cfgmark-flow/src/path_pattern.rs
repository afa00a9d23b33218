//! The syntax of `path = "a (b | c d)* e"`: a regular expression over links and labels.

use std::iter::Peekable;
use std::str::Chars;

/// Parentheses and repeats nested deeper than this are refused.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// A letter, a label, or any step in backticks.
    Step(String),
    AnyLink,
    Sequence(Vec<Pattern>),
    Choice(Vec<Pattern>),
    Repeat {
        inner: Box<Pattern>,
        min: u32,
        max: Option<u32>,
    },
}

type Input<'a> = Peekable<Chars<'a>>;

pub fn parse(text: &str) -> Result<Pattern, String> {
    let mut input = text.chars().peekable();
    let pattern = choice(&mut input, 0)?;
    match input.next() {
        Some(_) => Err("this path has a `)` with no `(` before it".to_owned()),
        None if pattern == Pattern::Sequence(Vec::new()) => Err("this path is empty".to_owned()),
        None => Ok(pattern),
    }
}

fn choice(input: &mut Input, depth: usize) -> Result<Pattern, String> {
    let mut options = vec![sequence(input, depth)?];
    while input.next_if_eq(&'|').is_some() {
        options.push(sequence(input, depth)?);
    }
    Ok(if options.len() == 1 { options.remove(0) } else { Pattern::Choice(options) })
}

fn sequence(input: &mut Input, depth: usize) -> Result<Pattern, String> {
    let mut parts = Vec::new();
    let mut repeats = 0;
    while let Some(next) = input.next_if(|&next| next != '|' && next != ')') {
        if depth + repeats > MAX_DEPTH {
            return Err(format!("this path is nested more than {MAX_DEPTH} deep"));
        }
        let (min, max) = match next {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            '{' => bounds(&until(input, '}')?)?,
            _ if next.is_whitespace() => continue,
            _ => {
                parts.push(atom(next, input, depth)?);
                repeats = 0;
                continue;
            }
        };
        let inner =
            parts.pop().ok_or(format!("in this path, `{next}` has nothing before it to repeat"))?;
        parts.push(Pattern::Repeat { inner: Box::new(inner), min, max });
        repeats += 1;
    }
    Ok(Pattern::Sequence(parts))
}

fn atom(first: char, input: &mut Input, depth: usize) -> Result<Pattern, String> {
    let in_word = |next: &char| next.is_alphanumeric() || "_-".contains(*next);
    match first {
        '.' => Ok(Pattern::AnyLink),
        '`' => until(input, '`').map(Pattern::Step),
        '(' => {
            let inner = choice(input, depth + 1)?;
            input.next().map(|_| inner).ok_or("this path has a `(` that is never closed".to_owned())
        }
        _ if in_word(&first) => {
            let word: String = std::iter::once(first)
                .chain(std::iter::from_fn(|| input.next_if(in_word)))
                .collect();
            // An end marker adds nothing to its begin marker, so a marker string can be pasted.
            Ok(if input.next_if_eq(&'\'').is_some() {
                Pattern::Sequence(Vec::new())
            } else {
                Pattern::Step(word)
            })
        }
        _ => Err(format!(
            "`{first}` means nothing in a path; put a step with such text in backticks"
        )),
    }
}

fn until(input: &mut Input, close: char) -> Result<String, String> {
    let text = std::iter::from_fn(|| input.next_if(|&next| next != close)).collect();
    input.next().map(|_| text).ok_or(format!("this path lacks a closing `{close}`"))
}

fn bounds(text: &str) -> Result<(u32, Option<u32>), String> {
    let wrong = || format!("`{{{text}}}` is not a count; write `{{3}}`, `{{2,5}}` or `{{2,}}`");
    let number = |digits: &str| digits.trim().parse::<u32>().map_err(|_| wrong());
    let (min, max) = match text.split_once(',') {
        None => (number(text)?, Some(number(text)?)),
        Some((min, max)) if max.trim().is_empty() => (number(min)?, None),
        Some((min, max)) => (number(min)?, Some(number(max)?)),
    };
    if max.is_some_and(|max| max < min) { Err(wrong()) } else { Ok((min, max)) }
}

#[cfg(test)]
mod tests {
    use super::{Pattern::*, *};

    #[test]
    fn repeats_bind_tighter_than_sequences_and_choices() {
        let step = |name: &str| Step(name.into());
        let twice = Repeat { inner: Box::new(step("x > 0 is true")), min: 2, max: None };
        let expected = Choice(vec![Sequence(vec![step("a")]), Sequence(vec![AnyLink, twice])]);
        assert_eq!(parse("a | . `x > 0 is true`{2,}"), Ok(expected));
    }

    #[test]
    fn each_mistake_is_named() {
        let mistakes = [
            ("(a", "never closed"),
            ("a)", "no `(`"),
            ("*", "nothing before"),
            ("a{3,1}", "not a count"),
            (" ", "empty"),
            ("a > b", "backticks"),
        ];
        for (text, words) in mistakes {
            assert!(parse(text).unwrap_err().contains(words), "{text}");
        }
        assert!(parse(&"(".repeat(100_000)).unwrap_err().contains("nested"));
    }
}
