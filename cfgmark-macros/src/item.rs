//! A first look at the item under an attribute, and errors on its tokens.

use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

pub struct Error(pub Span, pub String);

impl Error {
    /// Keeps the item, so that its users raise no further errors.
    pub fn before(self, item: TokenStream) -> TokenStream {
        let message =
            Group::new(Delimiter::Brace, TokenTree::from(Literal::string(&self.1)).into());
        let mut tokens: Vec<TokenTree> =
            code("compile_error!").into_iter().chain([message.into()]).collect();
        tokens.iter_mut().for_each(|token| token.set_span(self.0));
        tokens.into_iter().chain(item).collect()
    }
}

pub fn code(text: &str) -> TokenStream {
    text.parse().expect("generated code is well formed")
}

/// The tokens of an item, with those that a `macro_rules!` passed on as a whole laid bare.
pub fn top_level(tokens: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            top_level(group.stream())
        }
        other => vec![other],
    };
    tokens.into_iter().flat_map(open).collect()
}

/// The position and text of the word that says what kind of item this is.
pub fn keyword(tokens: &[TokenTree]) -> Option<(usize, String)> {
    let words = tokens.iter().enumerate().filter(|(_, token)| matches!(token, TokenTree::Ident(_)));
    let mut words = words.map(|(at, word)| (at, word.to_string()));
    let qualifiers = ["pub", "default", "const", "async", "unsafe", "safe", "extern", "auto"];
    let constant = words.clone().find(|(_, word)| word == "const");
    let first = words.find(|(_, word)| !qualifiers.contains(&&**word))?;
    // `const` only qualifies a function. Before anything else it is the keyword.
    constant.filter(|(at, _)| *at < first.0 && first.1 != "fn").or(Some(first))
}

pub fn check_traceable(arguments: TokenStream, item: TokenStream) -> Result<(), Error> {
    if let Some(first) = arguments.into_iter().next() {
        return Err(Error(first.span(), "`#[trace_paths]` takes no arguments".into()));
    }
    let tokens = top_level(item);
    let has_body = matches!(tokens.last(), Some(TokenTree::Group(last)) if last.delimiter() == Delimiter::Brace);
    let (span, word) = keyword(&tokens)
        .map_or((Span::call_site(), String::new()), |(at, word)| (tokens[at].span(), word));
    let message = match &*word {
        "fn" | "impl" | "trait" | "mod" if has_body => return Ok(()),
        "fn" => {
            "this function has no body to trace; put `#[trace_paths]` on those that implement it"
        }
        _ => "`#[trace_paths]` goes on a function, an `impl`, a trait or an inline module",
    };
    Err(Error(span, message.into()))
}
