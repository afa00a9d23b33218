//! Reads the attributes that matter to cfgmark, looking through `cfg_attr`.

use super::Marks;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// Attributes that make a function a test or a benchmark, in std and in the common test crates.
const TEST_ATTRIBUTES: [&str; 8] = [
    "test",
    "bench",
    "rstest",
    "test_case",
    "test_matrix",
    "quickcheck",
    "proptest",
    "wasm_bindgen_test",
];

pub(super) struct Attribute {
    /// The last segment of its path.
    pub name: String,
    /// The tokens after its path.
    pub rest: Vec<TokenTree>,
    /// The predicates of the `cfg_attr`s that it is inside.
    pub predicates: Vec<String>,
}

#[derive(Default)]
pub(super) struct Attributes(pub Vec<Attribute>);

impl Attributes {
    /// Adds what is between the brackets of `#[…]`.
    pub fn add(&mut self, tokens: Vec<TokenTree>) {
        self.add_under(tokens, &[]);
    }

    fn add_under(&mut self, tokens: Vec<TokenTree>, predicates: &[String]) {
        let path = tokens
            .iter()
            .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':'));
        let length = path.count();
        let Some(name) = tokens[..length].last().map(TokenTree::to_string) else { return };
        match (&*name, &tokens[length..]) {
            ("doc", _) => {}
            ("unsafe", [TokenTree::Group(inner)]) => {
                self.add_under(inner.stream().into_iter().collect(), predicates)
            }
            ("cfg_attr", [TokenTree::Group(list)]) => {
                let mut parts = split_at_commas(list.stream()).into_iter();
                let own = TokenStream::from_iter(parts.next().unwrap_or_default()).to_string();
                let predicates = [predicates, &[own]].concat();
                parts.for_each(|inner| self.add_under(inner, &predicates));
            }
            (_, rest) => self.0.push(Attribute {
                name,
                rest: rest.to_vec(),
                predicates: predicates.to_vec(),
            }),
        }
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Attribute> {
        self.0.iter().filter(move |attribute| attribute.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    pub fn make_a_test(&self) -> bool {
        TEST_ATTRIBUTES.iter().any(|name| self.has(name))
    }

    /// The marks of an item with these attributes, inside one with the marks `outer`.
    pub fn marks(&self, outer: Marks) -> Marks {
        let only_in_tests =
            |cfg: &Attribute| cfg.predicates.is_empty() && cfg.list().is_some_and(needs_test);
        let is_test = self.make_a_test() || self.named("cfg").any(only_in_tests);
        let coverage = self.named("coverage").filter_map(Attribute::list).last();
        Marks {
            // An attribute on a module does not reach the tests inside it.
            annotated: self.has("trace_paths") || (outer.annotated && !is_test),
            test_code: outer.test_code || is_test,
            coverage_off: coverage
                .map_or(outer.coverage_off, |list| list.stream().to_string() == "off"),
            template: outer.template,
            conditional: outer.conditional || self.has("cfg"),
        }
    }

    pub fn module_locations(&self) -> Vec<Option<String>> {
        let mut locations = Vec::new();
        for attribute in self.named("path") {
            let literal = attribute.rest.get(1).cloned().map(TokenStream::from);
            locations.extend(literal.and_then(string_value).map(Some));
            if attribute.predicates.is_empty() {
                return locations;
            }
        }
        locations.push(None);
        locations
    }
}

impl Attribute {
    /// What must hold for a test to have it. `test` holds wherever there is a test.
    pub fn predicate_in_tests(&self) -> Option<String> {
        let parts: Vec<&str> =
            self.predicates.iter().map(String::as_str).filter(|it| *it != "test").collect();
        (!parts.is_empty()).then(|| format!("all({})", parts.join(",")))
    }

    pub fn list(&self) -> Option<&Group> {
        match &self.rest[..] {
            [TokenTree::Group(list)] if list.delimiter() == Delimiter::Parenthesis => Some(list),
            _ => None,
        }
    }
}

/// Whether the predicate in `list` is false outside test builds.
fn needs_test(list: &Group) -> bool {
    fn holds_only_in_tests(predicate: &[TokenTree]) -> bool {
        let parts = |list: &Group| {
            split_at_commas(list.stream()).into_iter().map(|part| holds_only_in_tests(&part))
        };
        match predicate {
            [TokenTree::Ident(name)] => name == "test" || name == "doctest",
            [TokenTree::Ident(name), TokenTree::Group(list)] if name == "all" => {
                parts(list).any(|part| part)
            }
            [TokenTree::Ident(name), TokenTree::Group(list)] if name == "any" => {
                !list.stream().is_empty() && parts(list).all(|part| part)
            }
            _ => false,
        }
    }
    split_at_commas(list.stream()).iter().any(|predicate| holds_only_in_tests(predicate))
}

pub(super) fn split_at_commas(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let parts = tokens.split(|token| is_punct(token, ','));
    parts.filter(|part| !part.is_empty()).map(<[TokenTree]>::to_vec).collect()
}

pub(super) fn string_value(tokens: TokenStream) -> Option<String> {
    syn::parse2::<syn::LitStr>(tokens).ok().map(|literal| literal.value())
}

pub(super) fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

pub(super) fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub(super) fn group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}
