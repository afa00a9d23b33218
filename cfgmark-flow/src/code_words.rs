//! Reads code word by word, where parsing it would be more than is needed.

/// Whether it can be part of a name, a keyword or a number.
pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The names, keywords and numbers in `code`, with those in its strings and comments.
pub fn words_in(code: &str) -> impl DoubleEndedIterator<Item = &str> {
    code.split(|it| !is_in_word(it)).filter(|it| !it.is_empty())
}
