//! Sentences with code in them, and the small things that wording takes.

use serde::{Serialize, Serializer};

/// People read it with the code in backticks. In JSON it has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words {
    plain: String,
    marked: String,
}

impl Words {
    pub fn new(text: impl AsRef<str>) -> Words {
        Words::default().text(text)
    }

    #[must_use]
    pub fn text(mut self, text: impl AsRef<str>) -> Words {
        self.plain.push_str(text.as_ref());
        self.marked.push_str(text.as_ref());
        self
    }

    #[must_use]
    pub fn code(mut self, code: impl AsRef<str>) -> Words {
        self.plain.push_str(code.as_ref());
        self.marked.extend(["`", code.as_ref(), "`"]);
        self
    }

    #[must_use]
    pub fn and(mut self, more: &Words) -> Words {
        self.plain.push_str(&more.plain);
        self.marked.push_str(&more.marked);
        self
    }

    pub fn join(parts: impl IntoIterator<Item = Words>, separator: &str) -> Words {
        parts.into_iter().reduce(|all, part| all.text(separator).and(&part)).unwrap_or_default()
    }

    pub fn plain(&self) -> &str {
        &self.plain
    }

    /// Its text and its code by turns, starting with text.
    pub fn parts(&self) -> Vec<&str> {
        let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
        for byte in self.marked.bytes() {
            if self.plain.as_bytes().get(at) == Some(&byte) {
                at += 1;
            } else {
                parts.push(&self.plain[std::mem::replace(&mut start, at)..at]);
            }
        }
        parts.extend((start < at).then(|| &self.plain[start..]));
        parts
    }

    /// What follows `start`, which has no code in it.
    pub fn after(&self, start: &str) -> Option<Words> {
        let [plain, marked] = [&self.plain, &self.marked].map(|it| it.strip_prefix(start));
        Some(Words { plain: plain?.to_owned(), marked: marked?.to_owned() })
    }

    pub fn is_empty(&self) -> bool {
        self.plain.is_empty()
    }
}

impl std::fmt::Display for Words {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.marked)
    }
}

impl Serialize for Words {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.plain)
    }
}

/// `1 test`, `2 tests`.
pub fn count(number: impl std::fmt::Display, noun: &str) -> String {
    let number = number.to_string();
    let ending = match noun {
        _ if number == "1" => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// `word` as one argument of a shell command.
pub fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|it| it.is_alphanumeric() || "_-:./=,".contains(it));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The candidate that `wrong` is most likely a slip for: at least half of it is right, or else it
/// is a part of the candidate.
pub fn likeliest<T: AsRef<str>>(wrong: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let scored = candidates.into_iter().map(|candidate| {
        (strsim::normalized_damerau_levenshtein(wrong, candidate.as_ref()), candidate)
    });
    let is_part = |name: &str| wrong.len() > 2 && name.contains(wrong);
    scored
        .filter(|(likeness, candidate)| *likeness >= 0.5 || is_part(candidate.as_ref()))
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate)
}

/// With one space for each run of white space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text`, cut to at most `width` characters.
pub fn shorten(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some(_) => text.chars().take(width - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

#[test]
fn only_a_like_name_is_offered() {
    let guess = |wrong| likeliest(wrong, ["price", "bulk_discount_at_the_limit", "sign"]);
    assert_eq!(guess("pirce"), Some("price"));
    assert_eq!(guess("discount"), Some("bulk_discount_at_the_limit"));
    assert_eq!([guess("total"), guess("t"), guess("")], [None; 3]);
}
