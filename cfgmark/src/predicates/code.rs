//! What interpretation asks of a function's text and declarations, whatever the path.

use super::value::{Shape, Value, is_in_word};
use crate::criteria::Reach;
use crate::data::{Declared, Types, is_number};
use crate::words::{Words, shorten};
use cfgmark_flow::data::{BodyId, Data, Name, OpId, Origin, Ty, VariableId};
use cfgmark_flow::phrase::{Pattern, Phrase};
use cfgmark_flow::{DecisionId, DecisionKind, Flow, LinkId, LoopKind, Source, Span, Table};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::rc::Rc;

#[rustfmt::skip]
const PLAIN: &[&str] = &[
    Ty::SLICE, "BTreeMap", "BTreeSet", "BinaryHeap", "Cow", "Duration", "HashMap", "HashSet",
    "Iterator", "Option", "Ordering", "Range", "Result", "String", "Vec", "VecDeque", "str",
];

/// What follows `is_` in the methods of such types.
#[rustfmt::skip]
const PLAIN_TESTS: &[&str] = &[
    "alpha", "ascii", "digit", "empty", "err", "nan", "none", "numeric", "ok", "some", "whitespace",
];

pub struct Code<'a> {
    pub source: &'a Source,
    pub flow: &'a Flow,
    pub reach: &'a Reach,
    pub data: &'a Data,
    pub body: BodyId,
    pub types: Types<'a>,
    /// It has `unsafe` in it, so its pointers may be raw ones that share a target.
    pub is_unsafe: bool,
    /// The statics that it names, with whether each is `mut`.
    pub statics: FxHashMap<VariableId, bool>,
    pub decisions: FxHashMap<Span, DecisionId>,
    pub for_heads: FxHashSet<Span>,
    pub ops_before: Table<LinkId, Vec<OpId>>,
    words: FxHashSet<&'a str>,
    phrases: RefCell<FxHashMap<Span, Rc<Phrase>>>,
    patterns: RefCell<FxHashMap<Span, Option<Rc<Pattern>>>>,
}

impl<'a> Code<'a> {
    /// `files` are the texts in which its statics may be declared.
    pub fn new(
        source: &'a Source,
        flow: &'a Flow,
        reach: &'a Reach,
        declared: &'a Declared<'a>,
        files: &[&str],
    ) -> Option<Code<'a>> {
        let (data, body) = flow.data.as_ref()?;
        let nodes = &flow.graph.nodes;
        // A closure can lie in an `unsafe` block of the function around it.
        let bodies = data.bodies.rows().iter().filter(|it| it.id.is_some());
        let start = bodies.map(|it| it.head.start).min()?;
        let text = &source.text()[start..nodes[flow.graph.exit()].span.end.max(start)];
        let declared_statics: FxHashMap<_, _> = files.iter().flat_map(|it| statics(it)).collect();
        let globals = data.variables.iter().filter(|it| it.1.origin == Origin::Global);
        let statics =
            globals.filter_map(|(id, it)| Some((id, *declared_statics.get(it.name.as_deref()?)?)));
        let decisions = flow.decisions.iter().filter(|it| it.1.kind == DecisionKind::Boolean);
        let loops = flow.loops.rows().iter().filter(|it| it.kind == LoopKind::For);
        Some(Code {
            source,
            flow,
            reach,
            data,
            body: *body,
            types: Types::new(data, declared),
            is_unsafe: words(text).any(|it| it == "unsafe")
                || words(&source.text()[..start]).rev().take(4).any(|it| it == "unsafe"),
            statics: statics.collect(),
            decisions: decisions.map(|(id, it)| (it.span, id)).collect(),
            for_heads: loops.map(|it| it.head_span).collect(),
            ops_before: flow.ops_before_link(),
            words: words(source.text()).collect(),
            phrases: RefCell::default(),
            patterns: RefCell::default(),
        })
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn phrase(&self, span: Span) -> Rc<Phrase> {
        let read = || Rc::new(Phrase::read(self.source, span));
        self.phrases.borrow_mut().entry(span).or_insert_with(read).clone()
    }

    pub fn pattern(
        &self,
        span: Span,
        read: fn(&Source, Span) -> Option<Pattern>,
    ) -> Option<Rc<Pattern>> {
        let read = || read(self.source, span).map(Rc::new);
        self.patterns.borrow_mut().entry(span).or_insert_with(read).clone()
    }

    /// Says what a name stands for by quoting the code.
    pub fn quote(&self, span: Span) -> Words {
        Words::new("what ").code(shorten(&self.source.excerpt(span), 60)).text(" gives")
    }

    /// Whether the caller gives it its value, or the function around a closure does.
    pub fn is_given(&self, variable: VariableId) -> bool {
        let own = &self.data.variables[variable];
        own.name.is_some()
            && own.origin != Origin::Global
            && (own.origin == Origin::Parameter || own.body != self.body)
    }

    /// The literal, the path or the macro such as `cfg!` at `span`.
    pub fn constant(&self, span: Span) -> Option<Value> {
        let phrase = self.phrase(span);
        let text = || self.source.excerpt(span);
        Some(match *phrase {
            Phrase::Integer { value, has_suffix } => Value::literal(text(), value, has_suffix),
            Phrase::Atom | Phrase::Macro => match &*text() {
                "true" => Value::truth(true),
                "false" => Value::truth(false),
                text if text.ends_with('.') => Value::loose(text),
                text => {
                    let last = text.rsplit("::").next().unwrap_or(text);
                    let is_variant =
                        last.starts_with(char::is_uppercase) && last.chars().all(is_in_word);
                    let built = is_variant.then(|| Shape::Built(Some(last.into()), Vec::new()));
                    Value::tight(text).shaped(built.unwrap_or_default())
                }
            },
            _ => return None,
        })
    }

    /// A constant or a static by its whole path, since `u8::MAX` and `i8::MAX` are one variable.
    pub fn global(&self, name: &str, within: Span, first: Span) -> Value {
        let text = self.source.excerpt(within);
        let is_whole = |&(at, _): &(usize, &str)| {
            !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word)
        };
        let Some((at, _)) = text.match_indices(name).find(is_whole) else {
            return Value::tight(self.source.excerpt(first));
        };
        let mut depth = 0_usize;
        let before = text[..at].trim_end_matches(|it| {
            let is_inside = depth > 0;
            depth = (depth + usize::from(it == '>')).saturating_sub(usize::from(it == '<'));
            is_inside || is_in_word(it) || ":$>".contains(it)
        });
        let start = if text[..at].ends_with("::") { before.len() } else { at };
        Value::tight(&text[start..at + name.len()])
    }

    pub fn is_struct(&self, name: &Name) -> bool {
        self.types.declared.shapes(name, Some(name)).next().is_some()
    }

    /// Whether a method that only reads gives the same each time. That of a thread's handle, a
    /// channel or a path asks the world.
    pub fn is_steady(&self, ty: &Ty, method: &str) -> bool {
        match ty.name() {
            Some(name) => {
                is_number(ty) || PLAIN.contains(&&**name) || self.types.declared.has_type(name)
            }
            None => method
                .strip_prefix("is_")
                .is_none_or(|test| PLAIN_TESTS.iter().any(|it| test.starts_with(it))),
        }
    }

    /// Whether a shared reference to it is enough to change it.
    pub fn holds_cell(&self, ty: &Ty) -> bool {
        let (mut open, mut seen) = (vec![ty.clone()], FxHashSet::default());
        while let Some(ty) = open.pop() {
            match &self.types.declared.unalias(ty) {
                Ty::Unknown => {}
                Ty::Reference { to, .. } => open.push((**to).clone()),
                Ty::Tuple(parts) => open.extend(parts.iter().cloned()),
                Ty::Named(name, _) if crate::data::changes_inside("set", 1, Some(name)) => {
                    return true;
                }
                Ty::Named(name, arguments) => {
                    open.extend(arguments.iter().cloned());
                    if seen.insert(name.clone()) {
                        let shapes = self.types.declared.shapes(name, Some(name));
                        open.extend(shapes.flat_map(|it| &it.fields).map(|it| it.1.clone()));
                    }
                }
            }
        }
        false
    }
}

/// The name of an integer type that is spelt out.
pub fn integer_type(ty: &Ty) -> Option<&str> {
    ty.name().map(|it| &**it).filter(|it| is_number(ty) && it.starts_with(['u', 'i']))
}

/// Whether a value of this type could have a `&mut` in it.
pub fn may_lend(ty: &Ty) -> bool {
    match ty {
        Ty::Unknown => true,
        Ty::Reference { is_mutable, .. } => *is_mutable,
        Ty::Tuple(parts) => parts.iter().any(may_lend),
        Ty::Named(name, arguments)
            if ["Option", "Vec"].contains(&&**name) && arguments.len() == 1 =>
        {
            may_lend(&arguments[0])
        }
        Ty::Named(name, _) => !is_number(ty) && &**name != "String",
    }
}

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|it| !is_in_word(it)).filter(|it| !it.is_empty())
}

/// The name after each `static` in a file, with whether it is `mut`.
fn statics(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let keywords = text.match_indices("static").filter(|it| !text[..it.0].ends_with('\''));
    keywords.filter_map(|(at, _)| {
        let mut after = words(&text[at..]).skip(1);
        match after.next()? {
            modifier @ ("mut" | "ref") => Some((after.next()?, modifier == "mut")),
            name => Some((name, false)),
        }
    })
}
