//! A file's text, and places in it.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A range of bytes in a file as it was saved, byte order mark included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn at(offset: usize) -> Span {
        Span { start: offset, end: offset }
    }

    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.end
    }
}

/// Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
pub struct Source {
    text: String,
    line_starts: Vec<usize>,
    /// Where the tokens begin: after a byte order mark and a shebang line.
    code_start: usize,
    /// For each line, whether its columns are bytes.
    is_ascii: Vec<bool>,
}

impl Source {
    pub fn new(text: String) -> Source {
        let bom = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts: Vec<usize> = std::iter::once(bom).chain(breaks).collect();
        let shebang =
            text[bom..].strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
        let code_start = if shebang { *line_starts.get(1).unwrap_or(&text.len()) } else { bom };
        let is_ascii = text.split('\n').map(str::is_ascii).collect();
        Source { text, line_starts, code_start, is_ascii }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset).max(1)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        let start = self.line_starts[line - 1];
        Position { line, column: self.text[start..offset.max(start)].chars().count() + 1 }
    }

    pub fn offset(&self, position: Position) -> Option<usize> {
        let start = *self.line_starts.get(position.line.checked_sub(1)?)?;
        let (within, _) = self.text[start..].char_indices().nth(position.column.checked_sub(1)?)?;
        Some(start + within)
    }

    /// The first offset from `offset` on that is not in white space or a comment.
    pub fn next_token(&self, offset: usize) -> usize {
        let mut rest = self.text[offset..].trim_start();
        let mut depth = 0_usize;
        loop {
            rest = match rest.as_bytes() {
                [b'/', b'*', ..] => {
                    depth += 1;
                    &rest[2..]
                }
                [b'*', b'/', ..] if depth > 0 => {
                    depth -= 1;
                    &rest[2..]
                }
                [_, ..] if depth > 0 => &rest[rest.chars().next().map_or(0, char::len_utf8)..],
                [b'/', b'/', ..] => rest.trim_start_matches(|character| character != '\n'),
                _ => return self.text.len() - rest.len(),
            }
            .trim_start();
        }
    }

    /// The code in `span` on one line, without its comments.
    pub fn excerpt(&self, span: Span) -> String {
        let text = &self.text[span.range()];
        let untidy = ["\n", "\t", "  ", "//", "/*"].iter().any(|part| text.contains(part));
        let Some(tokens) = untidy.then(|| text.parse().ok()).flatten() else {
            return text.to_owned();
        };
        let mut line = String::new();
        let mut last_end = 0;
        for (range, token) in flatten(tokens) {
            if range.start < last_end {
                continue;
            }
            let hugs = line.ends_with(['(', '[']) || [".", ")", "]", "?"].contains(&&*token);
            if range.start > last_end && !hugs && !line.is_empty() {
                line.push(' ');
            }
            line.push_str(&token.replace('\r', "").replace('\n', "\\n"));
            last_end = range.end;
        }
        line
    }

    /// Where each token is, in order. A bracket is a token, and so is a doc comment.
    pub fn token_spans(&self) -> Vec<Span> {
        let flat = flatten(self.tokens().unwrap_or_default()).into_iter();
        let mut spans: Vec<Span> = flat
            .map(|(it, _)| Span {
                start: it.start + self.code_start,
                end: it.end + self.code_start,
            })
            .collect();
        // A doc comment comes as the several tokens of an attribute.
        spans.dedup_by(|later, first| first.contains(*later));
        spans
    }

    pub fn tokens(&self) -> Result<TokenStream, proc_macro2::LexError> {
        self.text[self.code_start..].parse()
    }

    /// Only valid for spans from [`Source::tokens`], on the thread that made them.
    pub fn span(&self, span: proc_macro2::Span) -> Span {
        // `byte_range` keeps each answer in a tree, which takes a seventh of the time to read a file.
        let ends = [span.start(), span.end()];
        if self.code_start == 0 && ends.iter().all(|it| self.is_ascii[it.line - 1]) {
            let [start, end] = ends.map(|it| self.line_starts[it.line - 1] + it.column);
            return Span { start, end };
        }
        let range = span.byte_range();
        Span { start: range.start + self.code_start, end: range.end + self.code_start }
    }
}

/// A form of `code` that is the same however it is spaced or wrapped. Spaces in literals count.
pub fn spelling(code: &str) -> String {
    let Ok(tokens) = code.parse() else { return code.split_whitespace().collect() };
    let mut spelt = String::new();
    for (_, token) in flatten(tokens) {
        // rustfmt adds and removes trailing commas as it wraps lines.
        if [")", "]", "}"].contains(&&*token) && spelt.ends_with(',') {
            spelt.pop();
        }
        spelt.push_str(&token);
    }
    spelt
}

fn flatten(tokens: TokenStream) -> Vec<(std::ops::Range<usize>, String)> {
    let mut flat = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            flat.push((token.span().byte_range(), token.to_string()));
            continue;
        };
        let (open, close) = match group.delimiter() {
            Delimiter::Parenthesis => ("(", ")"),
            Delimiter::Brace => ("{", "}"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::None => ("", ""),
        };
        flat.push((group.span_open().byte_range(), open.to_owned()));
        flat.extend(flatten(group.stream()));
        flat.push((group.span_close().byte_range(), close.to_owned()));
    }
    flat
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_and_skip_the_byte_order_mark() {
        let source = Source::new("\u{feff}é x\r\ny".into());
        let x = source.text().find('x').unwrap();
        assert_eq!(source.position(x), Position { line: 1, column: 3 });
        assert_eq!(source.offset(Position { line: 1, column: 3 }), Some(x));
        assert_eq!(source.position(x + 3), Position { line: 2, column: 1 });
    }

    #[test]
    fn a_token_has_its_bytes_as_its_span_in_any_text() {
        for start in ["", "\u{feff}", "#!/bin/run\n", "// é\n", "/* é */", "\r\n\t"] {
            let source = Source::new(format!("{start}ab \"c\r\nd\"\n\n  (e\n)"));
            let spans = source.tokens().unwrap().into_iter().map(|it| source.span(it.span()));
            let texts: Vec<&str> = spans.map(|it| &source.text()[it.range()]).collect();
            assert_eq!(texts, ["ab", "\"c\r\nd\"", "(e\n)"], "{start:?}");
        }
    }

    #[test]
    fn an_excerpt_drops_comments_and_line_breaks() {
        let text = "items // all\r\n    .get(\n  \"a  b\") /* c */ == x";
        let excerpt = Source::new(text.into()).excerpt(Span { start: 0, end: text.len() });
        assert_eq!(excerpt, "items.get(\"a  b\") == x");
    }

    #[test]
    fn spelling_ignores_layout_but_not_literals() {
        assert_eq!(spelling("f( a,\n b, ) >  1"), spelling("f(a, b)>1"));
        assert_ne!(spelling("s == \"a b\""), spelling("s == \"ab\""));
    }
}
