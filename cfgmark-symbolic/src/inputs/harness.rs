//! Writes the code that builds arguments from numbers and makes the call.
//!
//! `TRIAL` below is the `Trial` of `cfgmark-runtime/src/trial`, which hands out those numbers in
//! the order of [`Input::encode`]. Whatever is borrowed is leaked, so that no lifetime is too short.

use super::*;

const TRIAL: &str = "__cfgmark_trial";

impl Plan {
    /// A closure on one line. `runtime` is the path of the recorder's crate.
    pub fn harness(&self, runtime: &str) -> String {
        let Shape::Choice(makers) = &self.arguments else { unreachable!("a plan chooses a call") };
        let names = Vec::from_iter((0..self.parameters.len()).map(|at| format!("__cfgmark_{at}")));
        let (mut body, mut arguments, mut after) =
            (format!("let __cfgmark_way = {TRIAL}.number();"), Vec::new(), String::new());
        let show = |value: &str| {
            format!(
                "if {TRIAL}.shows() {{ {TRIAL}.show((&&&&{runtime}::Showing(&{value})).shown()); }}"
            )
        };
        for ((parameter, shape), name) in self.parameters.iter().zip(&makers[0].parts).zip(&names) {
            body += &format!("let {name} = {};", shape.building());
            arguments.push(if parameter.watched.is_empty() {
                name.clone()
            } else {
                format!("(&mut *{name})")
            });
            after.extend(parameter.watched.iter().map(|part| show(&format!("(*{name}){part}"))));
        }
        let result = match &self.returns {
            Returns::Nothing => String::new(),
            Returns::Value => show("__cfgmark_result"),
            Returns::Fields(all) => {
                all.iter().map(|it| show(&format!("__cfgmark_result{it}"))).collect()
            }
            Returns::Variants(all) => {
                let arms = String::from_iter(all.iter().map(|it| format!("{it} => Some({it:?}),")));
                format!("{TRIAL}.show_pattern(match __cfgmark_result {{ {arms} _ => None }});")
            }
        };
        let calls = makers.iter().map(|it| {
            let call = it.fill(&arguments);
            format!("{{ {TRIAL}.begin(); let __cfgmark_result = {call}; {TRIAL}.end(); {result} }}")
        });
        let calls = choice("__cfgmark_way", calls);
        format!("|{TRIAL}| {{ use {runtime}::showing::*; {body} {calls}; {after} }}")
    }
}

impl Shape {
    fn building(&self) -> String {
        let number = format!("{TRIAL}.number()");
        match self {
            Shape::Bool => format!("({number} == 1)"),
            Shape::Char => format!("{TRIAL}.character()"),
            Shape::Int { ty, .. } => format!("({number} as {ty})"),
            Shape::Float(width) => format!("f{width}::from_bits({number} as u{width})"),
            Shape::Text => format!("{TRIAL}.text()"),
            Shape::List { item, form } => {
                let item = format!("|{TRIAL}| {}", item.building());
                match form {
                    ListForm::Vec => format!("{TRIAL}.list({item})"),
                    ListForm::Slice { is_mutable: true } => format!("{TRIAL}.list({item}).leak()"),
                    ListForm::Slice { .. } => format!("(&*{TRIAL}.list({item}).leak())"),
                    ListForm::Array(len) => format!("{TRIAL}.array::<_, {len}>({item})"),
                }
            }
            Shape::Choice(makers) => {
                format!("({})", choice(&number, makers.iter().map(Maker::building)))
            }
        }
    }
}

impl Maker {
    fn building(&self) -> String {
        let parts = Vec::from_iter(self.parts.iter().map(Shape::building));
        match self.meaning {
            Meaning::Ref { is_mutable: true } => format!("{TRIAL}.keep(|{TRIAL}| {})", parts[0]),
            Meaning::Ref { .. } => format!("&*{TRIAL}.keep(|{TRIAL}| {})", parts[0]),
            Meaning::Closure => {
                format!(
                    "{{ let __cfgmark_value = {}; move {} }}",
                    parts[0],
                    self.fill(&["__cfgmark_value.clone()".to_owned()])
                )
            }
            _ => self.fill(&parts),
        }
    }
}

fn choice(
    number: &str,
    ways: impl DoubleEndedIterator<Item = String> + ExactSizeIterator,
) -> String {
    let last = ways.len() - 1;
    let arms = ways.enumerate().map(|(at, way)| {
        if at == last { format!("_ => {way}") } else { format!("{at} => {way},") }
    });
    format!("match {number} {{ {} }}", String::from_iter(arms))
}
