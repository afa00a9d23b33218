//! Writes inputs as Rust.

use super::*;
use crate::solver::signed;

/// One call, as a test would make it.
pub struct Call {
    /// Each parameter's name, with its value.
    pub inputs: Vec<(String, String)>,
    /// The `let` statements that come first.
    pub setup: Vec<String>,
    pub expression: String,
    /// The harness shows its result first.
    pub returns_value: bool,
    /// The variable for its result, where the first of `watched` are fields of that.
    pub result: Option<&'static str>,
    /// Expressions for what it may have changed, in the order in which the harness shows them.
    pub watched: Vec<String>,
}

impl Plan {
    pub fn call(&self, input: &Input) -> Call {
        let Shape::Choice(makers) = &self.arguments else { unreachable!("a plan chooses a call") };
        let (maker, (mut inputs, mut setup, mut watched)) =
            (&makers[input.number() as usize], <(Vec<_>, Vec<_>, Vec<_>)>::default());
        let arguments = self.parameters.iter().zip(&maker.parts).zip(input.parts()).map(
            |((parameter, shape), input)| {
                let text = shape.spell(input);
                inputs.extend(
                    (!parameter.name.is_empty()).then(|| (parameter.name.clone(), text.clone())),
                );
                let Some((variable, prefix)) = &parameter.variable else { return text };
                let value = match (shape, shape.borrows()) {
                    (_, None) => text,
                    (Shape::List { item, .. }, _) => {
                        item.clone().spelt().items(input, ListForm::Array(0))
                    }
                    _ => shape.part(input, 0).clone().spelt().spell(&input.parts()[0]),
                };
                let binding = if shape.borrows() == Some(true) { "mut " } else { "" };
                setup.push(format!("let {binding}{variable} = {value};"));
                watched.extend(parameter.watched.iter().map(|it| format!("{variable}{it}")));
                format!("{prefix}{variable}")
            },
        );
        let expression = maker.fill(&Vec::from_iter(arguments));
        let mut result = None;
        if let Returns::Fields(all) = &self.returns {
            let name = result.insert(if self.parameters.iter().any(|it| it.name == "result") {
                "returned"
            } else {
                "result"
            });
            watched.splice(..0, all.iter().map(|it| format!("{name}{it}")));
        }
        let returns_value = matches!(self.returns, Returns::Value | Returns::Variants(_));
        Call { inputs, setup, expression, returns_value, result, watched }
    }
}

impl Shape {
    pub fn spell(&self, input: &Input) -> String {
        let bits = input.number();
        match self {
            Shape::Bool => (bits == 1).to_string(),
            Shape::Char => format!("{:?}", char::from_u32(bits as u32).unwrap_or_default()),
            Shape::Int { ty, is_spelt } => integer(bits, *ty, *is_spelt),
            Shape::Float(32) => float(format!("{:?}", f32::from_bits(bits as u32)), 32),
            Shape::Float(_) => float(format!("{:?}", f64::from_bits(bits as u64)), 64),
            Shape::Text => format!("{:?}", String::from_utf8_lossy(&input.bytes())),
            Shape::List { item, form } => item.items(input, *form),
            Shape::Choice(makers) => {
                let maker = &makers[bits as usize];
                maker.fill(&Vec::from_iter(
                    maker.parts.iter().zip(input.parts()).map(|(shape, it)| shape.spell(it)),
                ))
            }
        }
    }

    /// A list of items of this shape.
    fn items(&self, list: &Input, form: ListForm) -> String {
        let items = Vec::from_iter(list.parts().iter().map(|it| self.spell(it)));
        let is_text = |bytes: Vec<u8>| {
            bytes.iter().all(|it| it.is_ascii_graphic() || it.is_ascii_whitespace())
        };
        let inside = match (self, &items[..]) {
            (Shape::Int { ty: IntTy::U8, .. }, _)
                if form == (ListForm::Slice { is_mutable: false }) && is_text(list.bytes()) =>
            {
                return format!("b\"{}\"", list.bytes().escape_ascii()).replace("\\'", "'");
            }
            (Shape::Int { ty, is_spelt: true }, []) => format!("0_{ty}; 0"),
            (
                Shape::Bool | Shape::Char | Shape::Int { .. } | Shape::Float(_),
                [first, _, _, _, ..],
            ) if items.iter().all(|it| it == first) => {
                format!("{first}; {}", items.len())
            }
            _ => items.join(", "),
        };
        match form {
            ListForm::Vec => format!("vec![{inside}]"),
            ListForm::Slice { is_mutable: true } => format!("&mut [{inside}]"),
            ListForm::Slice { .. } => format!("&[{inside}]"),
            ListForm::Array(_) => format!("[{inside}]"),
        }
    }
}

fn integer(bits: u128, ty: IntTy, is_spelt: bool) -> String {
    let suffix = if is_spelt { format!("_{ty}") } else { String::new() };
    match bits {
        _ if bits == ty.most() && ty.width > 8 => format!("{ty}::MAX"),
        _ if bits == ty.least() && ty.width > 8 && ty.is_signed => format!("{ty}::MIN"),
        _ if ty.is_signed => format!("{}{suffix}", signed(bits, ty.width)),
        _ => format!("{bits}{suffix}"),
    }
}

fn float(shown: String, width: u32) -> String {
    match &*shown {
        "NaN" => format!("f{width}::NAN"),
        "inf" => format!("f{width}::INFINITY"),
        "-inf" => format!("f{width}::NEG_INFINITY"),
        _ => shown,
    }
}
