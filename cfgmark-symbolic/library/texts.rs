// `str`, `String` and `char`. The machine itself gives `len`, `as_bytes`, slicing and ASCII tests.
// A proof may meet bytes that no text has, and then goes no further that way.

impl<P, U> str {
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn as_str(&self) -> U {
        &self[..]
    }

    pub fn bytes(&self) -> U {
        self.as_bytes().iter().copied()
    }

    pub fn chars(&self) -> U {
        Chars { text: self, start: 0, end: self.len() }
    }

    pub fn char_indices(&self) -> U {
        CharIndices { chars: self.chars() }
    }

    pub fn is_ascii(&self) -> bool {
        self.bytes().all(|it| it.is_ascii())
    }

    pub fn is_char_boundary(&self, at: usize) -> bool {
        at == 0 || at == self.len() || (at < self.len() && self.as_bytes()[at] & 0xc0 != 0x80)
    }

    pub fn split_at(&self, at: usize) -> U {
        (&self[..at], &self[at..])
    }

    pub fn starts_with(&self, pattern: P) -> bool {
        leading(self, &pattern).is_some()
    }

    pub fn ends_with(&self, pattern: P) -> bool {
        trailing(self, &pattern).is_some()
    }

    pub fn strip_prefix(&self, pattern: P) -> Option<U> {
        Some(&self[leading(self, &pattern)?..])
    }

    pub fn strip_suffix(&self, pattern: P) -> Option<U> {
        Some(&self[..self.len() - trailing(self, &pattern)?])
    }

    pub fn contains(&self, pattern: P) -> bool {
        search(self, &pattern).is_some()
    }

    pub fn find(&self, pattern: P) -> Option<usize> {
        Some(search(self, &pattern)?.0)
    }

    pub fn split_once(&self, pattern: P) -> Option<U> {
        let (at, length) = search(self, &pattern)?;
        Some((&self[..at], &self[at + length..]))
    }

    pub fn split(&self, pattern: P) -> U {
        Split { rest: Some(self), pattern }
    }

    pub fn trim(&self) -> U {
        self.trim_start().trim_end()
    }

    pub fn trim_start(&self) -> U {
        self.trim_start_matches(char::is_whitespace)
    }

    pub fn trim_end(&self) -> U {
        self.trim_end_matches(char::is_whitespace)
    }

    pub fn trim_start_matches(&self, pattern: P) -> U {
        let mut rest = self;
        while let Some(length @ 1..) = leading(rest, &pattern) {
            rest = &rest[length..];
        }
        rest
    }

    pub fn trim_end_matches(&self, pattern: P) -> U {
        let mut rest = self;
        while let Some(length @ 1..) = trailing(rest, &pattern) {
            rest = &rest[..rest.len() - length];
        }
        rest
    }

    pub fn to_string(&self) -> U {
        let mut text = String::new();
        text.push_str(self);
        text
    }
}

impl String {
    pub fn push_str(&mut self, more: &str) {
        for at in 0..more.len() {
            push_byte(self, more.as_bytes()[at]);
        }
    }

    pub fn push(&mut self, character: char) {
        let (code, length) = (character as u32, character.len_utf8());
        if length == 1 {
            return push_byte(self, code as u8);
        }
        push_byte(self, (0xf00_u32 >> length | code >> (6 * length - 6)) as u8);
        for left in (0..length - 1).rev() {
            push_byte(self, (code >> (6 * left) & 0x3f | 0x80) as u8);
        }
    }

    pub fn clear(&mut self) {
        builtin_set_len(self, 0_usize);
    }
}

impl char {
    pub fn len_utf8(self) -> usize {
        1 + (self > '\x7f') as usize + (self > '\u{7ff}') as usize + (self > '\u{ffff}') as usize
    }

    pub fn is_whitespace(self) -> bool {
        matches!(self, '\t'..='\r' | ' ' | '\u{85}' | '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}')
            | matches!(self, '\u{2028}' | '\u{2029}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
    }

    pub fn is_alphabetic(self) -> bool {
        if self.is_ascii() { self.is_ascii_alphabetic() } else { builtin_unknown() }
    }

    pub fn is_alphanumeric(self) -> bool {
        if self.is_ascii() { self.is_ascii_alphanumeric() } else { builtin_unknown() }
    }

    pub fn is_numeric(self) -> bool {
        if self.is_ascii() { self.is_ascii_digit() } else { builtin_unknown() }
    }

    pub fn is_lowercase(self) -> bool {
        if self.is_ascii() { self.is_ascii_lowercase() } else { builtin_unknown() }
    }

    pub fn is_uppercase(self) -> bool {
        if self.is_ascii() { self.is_ascii_uppercase() } else { builtin_unknown() }
    }

    pub fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    pub fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(radix <= 36);
        let letter = builtin_select(self.is_ascii_alphabetic(), (self as u32 | 0x20) - 87, 36_u32);
        let digit = builtin_select(self.is_ascii_digit(), self as u32 - 48, letter);
        (digit < radix).then_some(digit)
    }

    pub fn from_u32(code: u32) -> Option<char> {
        matches!(code, 0..0xd800 | 0xe000..0x110000).then_some(builtin_char(code))
    }
}

fn push_byte<T>(text: T, byte: u8) {
    let end = text.len();
    builtin_set_len(text, end + 1);
    text[end] = byte;
}

fn is_wanted<P>(character: char, pattern: &P) -> bool {
    if builtin_is_char(pattern) {
        character == *pattern
    } else if builtin_is_list(pattern) {
        pattern.contains(&character)
    } else {
        builtin_purely(pattern, character)
    }
}

/// How many bytes at the start match.
fn leading<P>(text: &str, pattern: &P) -> Option<usize> {
    if builtin_is_text(pattern) {
        return text.as_bytes().starts_with(pattern.as_bytes()).then_some(pattern.len());
    }
    if builtin_is_char(pattern) && pattern.is_ascii() {
        return (*text.as_bytes().first()? == *pattern as u8).then_some(1_usize);
    }
    let mut chars = text.chars();
    is_wanted(chars.next()?, pattern).then_some(chars.start)
}

fn trailing<P>(text: &str, pattern: &P) -> Option<usize> {
    if builtin_is_text(pattern) {
        return text.as_bytes().ends_with(pattern.as_bytes()).then_some(pattern.len());
    }
    let mut chars = text.chars();
    is_wanted(chars.next_back()?, pattern).then_some(text.len() - chars.end)
}

/// Where the first match is, and its length.
fn search<P>(text: &str, pattern: &P) -> Option<(usize, usize)> {
    let mut chars = text.chars();
    loop {
        if let Some(length) = leading(chars.as_str(), pattern) {
            return Some((chars.start, length));
        }
        chars.next()?;
    }
}

/// The character that starts at `at`, and its length.
fn decode(bytes: &[u8], at: usize) -> (char, usize) {
    let lead = bytes[at] as u32;
    if lead < 0x80 {
        return (builtin_char(lead), 1);
    }
    let tail = |number: usize| {
        assert!(bytes[at + number] & 0xc0 == 0x80);
        bytes[at + number] as u32 & 0x3f
    };
    let (code, least, length) = if lead < 0xe0 {
        ((lead - 0xc0) << 6 | tail(1), 0x80_u32, 2_usize)
    } else if lead < 0xf0 {
        ((lead - 0xe0) << 12 | tail(1) << 6 | tail(2), 0x800_u32, 3_usize)
    } else {
        ((lead - 0xf0) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), 0x10000_u32, 4_usize)
    };
    assert!((code >= least) & matches!(code, 0..0xd800 | 0xe000..0x110000));
    (builtin_char(code), length)
}

pub struct Chars<T> {
    text: T,
    start: usize,
    end: usize,
}

impl<T> Iterator for Chars<T> {
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        let (character, length) = decode(self.text.as_bytes(), self.start);
        self.start += length;
        Some(character)
    }

    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end -= 1;
        while !self.text.is_char_boundary(self.end) {
            self.end -= 1;
        }
        Some(decode(self.text.as_bytes(), self.end).0)
    }
}

impl<T> Chars<T> {
    pub fn as_str(&self) -> T {
        &self.text[self.start..self.end]
    }
}

pub struct CharIndices<T> {
    chars: T,
}

impl<T> Iterator for CharIndices<T> {
    fn next(&mut self) -> Option<T> {
        Some((self.chars.start, self.chars.next()?))
    }
}

pub struct Split<T> {
    rest: T,
    pattern: T,
}

impl<T> Iterator for Split<T> {
    fn next(&mut self) -> Option<T> {
        let rest = self.rest.take()?;
        let Some((at, length)) = search(rest, &self.pattern) else { return Some(rest) };
        if length == 0 {
            return builtin_give_up();
        }
        self.rest = Some(&rest[at + length..]);
        Some(&rest[..at])
    }
}
