//! What each variable holds at one point of a path.
//!
//! A reference holds its own copy of what it points to. That is right for as long as the borrow
//! lasts, and what was lent by `&mut` counts as changed.

use super::code::Code;
use super::value::{Shape, Value, is_in_word};
use crate::data::Cell;
use crate::words::Words;
use cfgmark_flow::Span;
use cfgmark_flow::data::{Name, Origin, Place, Position, Step, VariableId};
use rpds::{RedBlackTreeMap, Vector};
use serde::Serialize;

#[derive(Clone, Default)]
pub struct Memory {
    variables: RedBlackTreeMap<VariableId, Held>,
    pub names: Vector<StandIn>,
    /// How many names have been made from each label and line.
    uses: RedBlackTreeMap<String, usize>,
    /// Something may have been written through a raw pointer.
    pub is_stirred: bool,
}

/// A name for a value that an expression does not spell out.
#[derive(Clone, Debug, Serialize)]
pub struct StandIn {
    pub name: String,
    pub line: usize,
    pub text: Words,
    /// The code that it is short for, if it is only too long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

#[derive(Clone, Default)]
struct Held {
    entries: Vec<Entry>,
    /// What a write through it may change.
    loans: Vec<Cell>,
    /// The latest write to any of it.
    written: Option<Span>,
}

#[derive(Clone)]
struct Entry {
    fields: Vec<Name>,
    content: Content,
    /// It stands only for the whole. Some field has been written, and the others are as they were.
    is_whole_only: bool,
}

#[derive(Clone)]
enum Content {
    Known(Value),
    /// It gets a name when it is first read.
    Changed(Span),
}

impl Memory {
    /// Makes up a name that the file does not use, such as `total_12`.
    pub fn name(&mut self, code: &Code, label: &str, span: Span, text: Words) -> Value {
        self.stand_in(code, label, span, text, None)
    }

    pub fn abbreviate(&mut self, code: &Code, label: &str, span: Span, value: &Value) -> Value {
        let text = Words::new("short for ").code(&value.text);
        value.called(self.stand_in(code, label, span, text, Some(value.text.to_string())))
    }

    fn stand_in(
        &mut self,
        code: &Code,
        label: &str,
        span: Span,
        text: Words,
        value: Option<String>,
    ) -> Value {
        let line = code.source.line(span.start);
        let stem = format!("{}_{line}", label.replace(|it| !is_in_word(it), ""));
        let (mut name, mut count) = (stem.clone(), self.uses.get(&stem).copied().unwrap_or(0));
        loop {
            count += 1;
            if count > 1 {
                name = format!("{stem}_{count}");
            }
            if !code.has_word(&name) && (count == 1 || !self.uses.contains_key(&name)) {
                break;
            }
        }
        self.uses.insert_mut(name.clone(), 1);
        self.uses.insert_mut(stem, count);
        self.names.push_back_mut(StandIn { name: name.clone(), line, text, value });
        Value::tight(name)
    }

    fn edit(&mut self, variable: VariableId, change: impl FnOnce(&mut Held)) {
        let mut held = self.variables.get(&variable).cloned().unwrap_or_default();
        change(&mut held);
        self.variables.insert_mut(variable, held);
    }

    fn store(&mut self, cell: &Cell, content: Content, span: Span) {
        self.edit(cell.root, |held| {
            held.entries.retain(|it| {
                let is_around = it.is_whole_only && cell.fields.starts_with(&it.fields);
                !is_around && !it.fields.starts_with(&cell.fields)
            });
            held.entries.extend((0..cell.fields.len()).map(|depth| Entry {
                fields: cell.fields[..depth].into(),
                content: Content::Changed(span),
                is_whole_only: true,
            }));
            held.entries.push(Entry { fields: cell.fields.clone(), content, is_whole_only: false });
            held.written = Some(span);
        });
    }

    /// Gives a whole variable a value, which is all that it then lends.
    pub fn set(&mut self, variable: VariableId, value: Value, loans: Vec<Cell>, span: Span) {
        let entry =
            Entry { fields: Vec::new(), content: Content::Known(value), is_whole_only: false };
        self.variables
            .insert_mut(variable, Held { entries: vec![entry], loans, written: Some(span) });
    }

    pub fn write(&mut self, place: &Place, mut value: Value, loans: Vec<Cell>, span: Span) {
        if place.steps.is_empty() {
            return self.set(place.root, value, loans, span);
        }
        let (cell, is_exact) = Cell::of(place);
        self.change_lent(place.root, span);
        for _ in place.steps.iter().rev().take_while(|it| matches!(it, Step::Deref)) {
            value = value.borrowed(true);
        }
        let content = if is_exact { Content::Known(value) } else { Content::Changed(span) };
        self.store(&cell, content, span);
        self.lend(place.root, loans);
    }

    /// Forgets what is in `cell`, and in all that its variable was lent.
    pub fn change(&mut self, cell: &Cell, span: Span) {
        self.change_lent(cell.root, span);
        self.forget(cell, span);
    }

    pub fn forget(&mut self, cell: &Cell, span: Span) {
        self.is_stirred = true;
        self.store(cell, Content::Changed(span), span);
    }

    pub fn change_lent(&mut self, variable: VariableId, span: Span) {
        self.is_stirred = true;
        self.loans(variable).iter().for_each(|it| self.forget(it, span));
    }

    pub fn loans(&self, variable: VariableId) -> Vec<Cell> {
        self.variables.get(&variable).map(|it| it.loans.clone()).unwrap_or_default()
    }

    pub fn lend(&mut self, variable: VariableId, loans: Vec<Cell>) {
        self.edit(variable, |held| {
            for loan in loans {
                if !held.loans.contains(&loan) {
                    held.loans.push(loan);
                }
            }
        });
    }

    pub fn was_written_within(&self, variable: VariableId, span: Span) -> bool {
        let written = self.variables.get(&variable).and_then(|it| it.written);
        written.is_some_and(|it| it != span && span.contains(it))
    }

    pub fn value(&mut self, code: &Code, variable: VariableId, span: Span) -> Value {
        let whole = self.read(code, &Place::of(variable), span);
        whole.expect("only a part can be out of reach")
    }

    /// Nothing if no expression reaches the place, as none does into most variants.
    pub fn read(&mut self, code: &Code, place: &Place, span: Span) -> Option<Value> {
        let (mut value, depth) = self.nearest(code, &Cell::of(place).0, span);
        let mut fields = place.steps.iter().enumerate().filter(|it| !matches!(it.1, Step::Deref));
        let done = depth.checked_sub(1).and_then(|last| fields.nth(last)).map_or(0, |it| it.0 + 1);
        for step in &place.steps[done..] {
            if matches!(step, Step::Deref) && self.is_stirred && code.is_unsafe {
                let text = Words::new("what a pointer leads to, which unsafe code may change");
                return Some(self.name(code, "value", span, text));
            }
            value = self.step(code, &value, step, span)?;
        }
        Some(value)
    }

    /// The value of the innermost known place around `cell`, and how many fields lead to that.
    fn nearest(&mut self, code: &Code, cell: &Cell, span: Span) -> (Value, usize) {
        let entries = self.variables.get(&cell.root).map_or(&[][..], |it| &it.entries);
        let fitting = entries.iter().enumerate().filter(|(_, it)| match it.is_whole_only {
            true => it.fields == cell.fields,
            false => cell.fields.starts_with(&it.fields),
        });
        let Some((at, entry)) = fitting.max_by_key(|(_, it)| (it.fields.len(), it.is_whole_only))
        else {
            return (self.initial(code, cell.root, span), 0);
        };
        let depth = entry.fields.len();
        let changed = match &entry.content {
            Content::Known(value) => return (value.clone(), depth),
            Content::Changed(span) => *span,
        };
        let own = Cell { root: cell.root, fields: entry.fields.clone() };
        let (label, text) = match &code.data.variables[cell.root].name {
            Some(root) => {
                let mut worded = own.fields.iter().filter(|it| it.parse::<usize>().is_err());
                let text = Words::default().code(own.name(code.data));
                (
                    worded.next_back().unwrap_or(root),
                    text.text(", after this line may have changed it"),
                )
            }
            None => (&"value".into(), Words::new("a value that this line makes out of sight")),
        };
        let value = self.name(code, label, changed, text);
        self.edit(cell.root, |held| held.entries[at].content = Content::Known(value.clone()));
        (value, depth)
    }

    /// What a variable holds if nothing on the path has written to it.
    fn initial(&mut self, code: &Code, id: VariableId, span: Span) -> Value {
        let variable = &code.data.variables[id];
        match (variable.origin, &variable.name) {
            (Origin::Global, Some(name)) => code.global(name, span, variable.span),
            (_, Some(_)) if code.is_given(id) => Value::tight(code.source.excerpt(variable.span)),
            (_, name) => {
                code.constant(variable.span).filter(|_| name.is_none()).unwrap_or_else(|| {
                    let (label, text) =
                        (name.as_deref().unwrap_or("value"), code.quote(variable.span));
                    let value = self.name(code, label, variable.span, text);
                    self.set(id, value.clone(), Vec::new(), variable.span);
                    value
                })
            }
        }
    }

    fn step(&mut self, code: &Code, value: &Value, step: &Step, span: Span) -> Option<Value> {
        let target = value.target();
        Some(match step {
            Step::Deref => value.pointee(),
            Step::Field(name) => value.part(None, name).unwrap_or_else(|| field(target, name)),
            Step::Variant(variant, name) => value.part(Some(variant), name).or_else(|| {
                Some(match &**variant {
                    "Some" | "Ok" => target.then(".unwrap()"),
                    "Err" => target.then(".unwrap_err()"),
                    _ if code.is_struct(variant) => field(target, name),
                    _ => return None,
                })
            })?,
            Step::Index(Some(index), _) => element(target, &self.value(code, *index, span)),
            Step::Index(None, Position::Literal(at)) => {
                element(target, &Value::count(*at as usize))
            }
            Step::Index(None, _) => return None,
        })
    }
}

fn field(value: &Value, name: &str) -> Value {
    value.then(format_args!(".{name}"))
}

pub fn element(list: &Value, index: &Value) -> Value {
    let is_list =
        matches!(&*list.shape, Shape::Built(Some(it), _) if ["[]", "Vec"].contains(&&**it));
    let part = index.integer().filter(|_| is_list).and_then(|at| list.part(None, &at.to_string()));
    part.unwrap_or_else(|| list.then(format_args!("[{}]", index.text)))
}
