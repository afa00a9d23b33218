//! A value as Rust code over the inputs, with only the parentheses that it needs.

use cfgmark_flow::data::Name;
use cfgmark_flow::phrase::{Head, Pattern};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Value {
    pub text: Rc<str>,
    level: Level,
    /// A `<` after it would be read as the start of type arguments.
    ends_in_type: bool,
    pub shape: Rc<Shape>,
    /// It is made of integer literals alone, so only its surroundings gave it a type.
    is_untyped: bool,
}

/// How tightly an expression holds together, the loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Range,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Tight,
}

/// What is known of a value beyond its text.
#[derive(Debug, Default)]
pub enum Shape {
    #[default]
    Unknown,
    Integer(i128),
    Truth(bool),
    Not(Value),
    /// `is_total` says that `!(a < b)` is `a >= b`, which it is not for floats or sets.
    Comparison {
        left: Value,
        operator: String,
        right: Value,
        is_total: bool,
    },
    /// What it is held against, and the heads that it allows.
    Matches(Value, Vec<Head>),
    Reference(Value),
    /// A tuple has no name.
    Built(Option<Name>, Vec<(Name, Value)>),
    /// Of integers.
    Range {
        start: Value,
        end: Value,
        is_inclusive: bool,
        ty: Option<String>,
    },
    /// An iterator over a slice.
    Elements(Value),
    Enumerated(Value),
}

impl Value {
    /// `text` must need no parentheses anywhere.
    pub fn tight(text: impl Into<Rc<str>>) -> Value {
        Value::at(Level::Tight, text)
    }

    /// `text` gets parentheses wherever it is an operand.
    pub fn loose(text: impl Into<Rc<str>>) -> Value {
        Value::at(Level::Range, text)
    }

    fn at(level: Level, text: impl Into<Rc<str>>) -> Value {
        let (text, shape) = (text.into(), Rc::default());
        Value { text, level, ends_in_type: false, shape, is_untyped: false }
    }

    pub fn literal(text: String, value: i128, has_suffix: bool) -> Value {
        Value { is_untyped: !has_suffix, ..Value::tight(text).shaped(Shape::Integer(value)) }
    }

    pub fn count(count: usize) -> Value {
        Value::literal(count.to_string(), count as i128, false)
    }

    pub fn truth(truth: bool) -> Value {
        Value::tight(truth.to_string()).shaped(Shape::Truth(truth))
    }

    #[must_use]
    pub fn shaped(self, shape: Shape) -> Value {
        Value { shape: Rc::new(shape), ..self }
    }

    /// The same value under a name. Its parts can still be taken out.
    pub fn called(&self, name: Value) -> Value {
        let is_spelt_again =
            matches!(*self.shape, Shape::Not(_) | Shape::Comparison { .. } | Shape::Reference(_));
        if is_spelt_again { name } else { Value { shape: self.shape.clone(), ..name } }
    }

    pub fn integer(&self) -> Option<i128> {
        if let Shape::Integer(value) = *self.shape { Some(value) } else { None }
    }

    fn within(&self, level: Level) -> String {
        if self.level < level { format!("({})", self.text) } else { self.text.to_string() }
    }

    /// As one of several that `&&` joins.
    pub fn conjunct(&self) -> String {
        self.within(Level::And)
    }

    /// Spells out the type that a variable gave to bare literals.
    #[must_use]
    pub fn typed(self, ty: &str) -> Value {
        let first = self.text.find(|it: char| it.is_ascii_digit()).filter(|_| self.is_untyped);
        let Some(first) = first else { return self };
        let rest = self.text[first..].trim_start_matches(is_in_word);
        let text = format!("{}{ty}{rest}", &self.text[..self.text.len() - rest.len()]).into();
        Value { text, is_untyped: false, ..self }
    }

    pub fn binary(&self, operator: &str, right: &Value) -> Value {
        let level = match operator {
            "*" | "/" | "%" => Level::Product,
            "+" | "-" => Level::Sum,
            "<<" | ">>" => Level::Shift,
            "&" => Level::BitAnd,
            "^" => Level::BitXor,
            "|" => Level::BitOr,
            "&&" => Level::And,
            "||" => Level::Or,
            _ => Level::Comparison,
        };
        let closes_left = (self.level == level && level == Level::Comparison)
            || (self.ends_in_type && operator.starts_with('<'));
        let left = self.within(if closes_left { Level::Tight } else { level });
        let closes_right = right.level <= level;
        let text = right.within(if closes_right { Level::Tight } else { level });
        let known = self.integer().zip(right.integer()).and_then(|it| worked_out(operator, it));
        let takes_left_type = right.is_untyped || level == Level::Shift;
        Value {
            ends_in_type: right.ends_in_type && !closes_right,
            is_untyped: self.is_untyped && takes_left_type && level > Level::Comparison,
            ..Value::at(level, format!("{left} {operator} {text}"))
                .shaped(known.unwrap_or_default())
        }
    }

    /// `are_integers` says that the operands are known to be.
    pub fn compared(&self, operator: &str, right: &Value, are_integers: bool) -> Value {
        let value = self.binary(operator, right);
        let is_total = are_integers || self.integer().or(right.integer()).is_some();
        let (left, operator, right) = (self.clone(), operator.to_owned(), right.clone());
        value.shaped(Shape::Comparison { left, operator, right, is_total })
    }

    /// One literal in place of a sum of them, so that a counter reads `3` and not `0 + 1 + 1 + 1`.
    #[must_use]
    pub fn folded(self, old: &Value) -> Value {
        let suffix = old.text.find(['u', 'i']).map_or("", |at| &old.text[at..]);
        let is_literal = old.text.starts_with(|it: char| it.is_ascii_digit())
            && old.text.chars().all(is_in_word);
        match self.integer() {
            Some(value @ 0..) if is_literal => {
                let has_suffix = !suffix.is_empty();
                let is_same_type = has_suffix || self.is_untyped;
                let literal = Value::literal(format!("{value}{suffix}"), value, has_suffix);
                if is_same_type { literal } else { self }
            }
            _ => self,
        }
    }

    fn prefixed(&self, prefix: &str) -> Value {
        Value::at(Level::Prefix, format!("{prefix}{}", self.within(Level::Prefix)))
    }

    pub fn minus(&self) -> Value {
        let known = self.integer().filter(|&it| it >= 0).map(|it| Shape::Integer(-it));
        Value {
            is_untyped: self.is_untyped,
            ..self.prefixed("-").shaped(known.unwrap_or_default())
        }
    }

    pub fn not(&self) -> Value {
        match &*self.shape {
            Shape::Truth(truth) if self.text.parse::<bool>().is_ok() => {
                return Value::truth(!truth);
            }
            Shape::Truth(truth) => return self.prefixed("!").shaped(Shape::Truth(!truth)),
            Shape::Not(inner) => return inner.clone(),
            Shape::Comparison { left, operator, right, is_total } => {
                let pairs = [("==", "!=", true), ("<", ">=", *is_total), (">", "<=", *is_total)];
                let both =
                    pairs.into_iter().filter(|it| it.2).flat_map(|(a, b, _)| [(a, b), (b, a)]);
                if let Some((_, opposite)) = both.into_iter().find(|it| it.0 == operator) {
                    return left.compared(opposite, right, *is_total);
                }
            }
            _ => {}
        }
        Value { is_untyped: self.is_untyped, ..self.prefixed("!").shaped(Shape::Not(self.clone())) }
    }

    pub fn cast(&self, ty: &str) -> Value {
        let text = format!("{} as {ty}", self.within(Level::Cast));
        Value { ends_in_type: true, ..Value::at(Level::Cast, text) }
    }

    pub fn range(start: Option<&Value>, end: Option<&Value>, is_inclusive: bool) -> Value {
        let [start, end] = [start, end].map(|it| it.map(|it| it.within(Level::Or)));
        let dots = if is_inclusive { "..=" } else { ".." };
        Value::loose(format!("{}{dots}{}", start.unwrap_or_default(), end.unwrap_or_default()))
    }

    pub fn borrowed(&self, is_mutable: bool) -> Value {
        let prefix = if is_mutable { "&mut " } else { "&" };
        self.prefixed(prefix).shaped(Shape::Reference(self.clone()))
    }

    pub fn pointee(&self) -> Value {
        if let Shape::Reference(inner) = &*self.shape { inner.clone() } else { self.prefixed("*") }
    }

    /// Without the references that `.` would go through.
    pub fn target(&self) -> &Value {
        if let Shape::Reference(inner) = &*self.shape { inner.target() } else { self }
    }

    /// Followed by a field, a call or an index.
    pub fn then(&self, suffix: impl std::fmt::Display) -> Value {
        Value::tight(format!("{}{suffix}", self.within(Level::Tight)))
    }

    /// A part that it was built with, if it was built as `variant`.
    pub fn part(&self, variant: Option<&str>, name: &str) -> Option<Value> {
        let Shape::Built(own, parts) = &*self.target().shape else { return None };
        let fits = variant.is_none() || variant == own.as_deref();
        parts.iter().find(|it| fits && *it.0 == *name).map(|it| it.1.clone())
    }

    /// The head that it plainly has.
    pub fn head(&self) -> Option<Head> {
        match &*self.target().shape {
            Shape::Integer(value) => Some(Head::Between(*value, *value)),
            Shape::Built(Some(name), _) => Some(Head::Variant(name.to_string())),
            _ => None,
        }
    }

    pub fn matching(&self, pattern: &Pattern) -> Value {
        let value = Value::tight(format!("matches!({}, {})", self.text, pattern.text));
        let Some(heads) = &pattern.heads else { return value };
        let own = self.head().map(|it| [it]);
        value.shaped(match own.map(|it| (Head::are_apart(&it, heads), it)) {
            Some((true, _)) => Shape::Truth(false),
            Some((false, [own]))
                if pattern.is_shallow && heads.iter().any(|it| covers(it, &own)) =>
            {
                Shape::Truth(true)
            }
            _ => Shape::Matches(self.clone(), heads.clone()),
        })
    }
}

fn covers(head: &Head, own: &Head) -> bool {
    match (head, own) {
        (Head::Between(low, high), Head::Between(value, _)) => (low..=high).contains(&value),
        _ => head == own,
    }
}

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn listed(values: &[Value]) -> String {
    values.iter().map(|it| &*it.text).collect::<Vec<_>>().join(", ")
}

/// The result, if it is the same in every integer type that holds the operands.
fn worked_out(operator: &str, (left, right): (i128, i128)) -> Option<Shape> {
    let result = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "%" => left.checked_rem(right),
        _ => None,
    }?;
    let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|bits| (1_i128 << bits) - 1);
    let most = limits.into_iter().find(|&it| it >= left.max(right))?;
    let least = if left.min(right) < 0 { left.min(right).min(-128) } else { 0 };
    (least..=most).contains(&result).then_some(Shape::Integer(result))
}
