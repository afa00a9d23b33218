//! What a test says it will do, as written in `#[intend(…)]`.

use crate::Span;
use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Error, Ident, LitBool, LitInt, LitStr, Token};

pub const KEYS: &str = "`path`, `takes`, `avoids`, `length`, `counts` and `each`";

/// Text, and where it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Written {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Intent {
    pub span: Span,
    pub function: Written,
    pub path: Option<Written>,
    pub takes: Vec<Written>,
    pub avoids: Vec<Written>,
    pub length: Option<u64>,
    pub counts: Vec<(Written, u64)>,
    pub each: bool,
}

type Locate<'a> = &'a dyn Fn(proc_macro2::Span) -> Span;

impl Intent {
    /// Parses what is between the attribute's parentheses, which are at `whole`.
    pub fn parse(
        tokens: TokenStream,
        whole: proc_macro2::Span,
        locate: Locate,
    ) -> syn::Result<Intent> {
        let parser = |input: ParseStream| {
            let function = function_name(input, whole, locate)?;
            let mut intent = Intent { span: locate(whole), function, ..Intent::default() };
            let mut seen = Vec::new();
            while !input.is_empty() {
                input.parse::<Token![,]>()?;
                if input.is_empty() {
                    break;
                }
                let key: Ident = input.parse()?;
                if seen.contains(&key) {
                    return Err(Error::new(key.span(), format!("`{key}` is given twice")));
                }
                intent.set(&key, input, locate)?;
                seen.push(key);
            }
            Ok(intent)
        };
        parser.parse2(tokens)
    }

    fn set(&mut self, key: &Ident, input: ParseStream, locate: Locate) -> syn::Result<()> {
        let written = |text: LitStr| Written { text: text.value(), span: locate(text.span()) };
        let steps = |input: ParseStream| -> syn::Result<Vec<Written>> {
            if !input.peek(syn::token::Bracket) {
                return Err(input.error(format!(
                    "`{key}` is a list of steps, as in `{key} = [\"x > 0 is true\"]`"
                )));
            }
            let list;
            syn::bracketed!(list in input);
            Ok(Punctuated::<LitStr, Token![,]>::parse_terminated(&list)?
                .into_iter()
                .map(written)
                .collect())
        };
        let name = key.to_string();
        if !KEYS.contains(&format!("`{name}`")) {
            return Err(Error::new(
                key.span(),
                format!("an intent has no key `{key}`; it has {KEYS}"),
            ));
        }
        input.parse::<Token![=]>()?;
        match &*name {
            "path" => {
                let text: LitStr = input.parse()?;
                crate::path_pattern::parse(&text.value())
                    .map_err(|why| Error::new(text.span(), why))?;
                self.path = Some(written(text));
            }
            "takes" => self.takes = steps(input)?,
            "avoids" => self.avoids = steps(input)?,
            "length" => self.length = Some(count(input)?),
            "each" => self.each = input.parse::<LitBool>()?.value,
            _ => {
                let table;
                syn::braced!(table in input);
                let counts = Punctuated::<Count, Token![,]>::parse_terminated(&table)?;
                self.counts =
                    counts.into_iter().map(|Count(step, count)| (written(step), count)).collect();
            }
        }
        Ok(())
    }
}

/// A path, or a string for a name that is not one, such as `"main::{closure#0}"`.
fn function_name(
    input: ParseStream,
    whole: proc_macro2::Span,
    locate: Locate,
) -> syn::Result<Written> {
    if let Some(name) = input.parse::<Option<LitStr>>()? {
        return Ok(Written { text: name.value(), span: locate(name.span()) });
    }
    let usage = "name the function first, as in `#[intend(price, takes = [\"bulk\"])]`";
    if input.is_empty() || input.peek2(Token![=]) {
        return Err(Error::new(if input.is_empty() { whole } else { input.span() }, usage));
    }
    let path: syn::TypePath = input.parse().map_err(|error| Error::new(error.span(), usage))?;
    let tokens = quote::ToTokens::into_token_stream(path);
    Ok(Written { text: tokens.to_string(), span: locate(syn::spanned::Spanned::span(&tokens)) })
}

fn count(input: ParseStream) -> syn::Result<u64> {
    let number: LitInt = input.parse()?;
    number.base10_parse().map_err(|_| Error::new(number.span(), "a count is from 0 to 2^64 - 1"))
}

/// `step = 3`, where a letter or a label needs no quotes.
struct Count(LitStr, u64);

impl Parse for Count {
    fn parse(input: ParseStream) -> syn::Result<Count> {
        let step = match input.parse::<Option<LitStr>>()? {
            Some(step) => step,
            None => {
                let word = <Ident as syn::ext::IdentExt>::parse_any(input)?;
                LitStr::new(&word.to_string(), word.span())
            }
        };
        input.parse::<Token![=]>()?;
        Ok(Count(step, count(input)?))
    }
}
