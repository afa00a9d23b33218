//! The literals in a crate, which make good guesses at inputs.

use crate::program::{FunctionId, Program};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::Lit;

/// How many are taken from the rest of the crate.
const MOST_OTHERS: usize = 400;
/// A longer text is a message or a table, and no word of a language.
const LONGEST_TEXT: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Integer(u128),
    Float(f64),
    /// A text, a character or a byte.
    Bytes(Vec<u8>),
}

impl Program {
    /// Those of the function itself, and then others, those of its own module first.
    pub fn constants_near(&self, id: FunctionId) -> [Vec<Constant>; 2] {
        let (function, mut own, mut others) = (&self.functions[id], Vec::new(), Vec::new());
        gather(function.body.to_token_stream(), &mut own);
        let home = function.context.scope;
        let functions =
            self.functions.rows().iter().map(|it| (it.context.scope, it.body as &dyn ToTokens));
        let constants =
            self.constants.rows().iter().map(|it| (it.context.scope, it.value as &dyn ToTokens));
        let mut all = Vec::from_iter(
            constants
                .chain(functions)
                .filter(|it| self.scopes[it.0].krate == self.scopes[home].krate),
        );
        all.sort_by_key(|it| it.0 != home);
        for (_, code) in all {
            if others.len() < MOST_OTHERS {
                gather(code.to_token_stream(), &mut others);
            }
        }
        [own, others]
    }
}

fn gather(tokens: TokenStream, found: &mut Vec<Constant>) {
    for token in tokens {
        let constant = match token {
            TokenTree::Group(group) => {
                gather(group.stream(), found);
                None
            }
            TokenTree::Literal(literal) => match Lit::new(literal) {
                Lit::Int(it) => it.base10_parse().ok().map(Constant::Integer),
                Lit::Float(it) => it.base10_parse().ok().map(Constant::Float),
                Lit::Str(it) => Some(Constant::Bytes(it.value().into())),
                Lit::ByteStr(it) => Some(Constant::Bytes(it.value())),
                Lit::Char(it) => Some(Constant::Bytes(it.value().to_string().into())),
                Lit::Byte(it) => Some(Constant::Bytes(vec![it.value()])),
                _ => None,
            },
            _ => None,
        };
        let is_short =
            |it: &Constant| !matches!(it, Constant::Bytes(bytes) if bytes.len() > LONGEST_TEXT);
        if let Some(constant) =
            constant.filter(|it| found.len() < MOST_OTHERS && is_short(it) && !found.contains(it))
        {
            found.push(constant);
        }
    }
}
