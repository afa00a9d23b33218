//! The code that probes add to a function, and how it is spliced into source text.
//!
//! The rewrite only ever inserts. Each shape below leaves types, moves, temporaries and lints as
//! they were; `docs/architecture.md` gives the reasons.

use crate::probes::{Probe, WORD_LIMIT};
use crate::{Fingerprint, Flow, Id, ProbeId, Source, Span};
use std::fmt::Write;

/// The local that holds a call's frame. Code that already names it is already traced.
pub const FRAME: &str = "__cfgmark";
/// In a deep build, what the runtime's `index`, `show` and `address` take first. It is `Copy`.
pub const CALL: &str = "__cfgmark.s";
/// The local that holds the mark of the part of a pattern that has failed.
pub(crate) const BLAME: &str = "__cfgmark_blame";
/// Stands for the path of the runtime's hidden module in [`Part::Code`].
pub const RUNTIME: &str = "__CFGMARK_RUNTIME";

/// Code to put at one place. Inserts at the same place go in the order of `turn`.
#[derive(Clone, Debug)]
pub struct Insert {
    pub offset: usize,
    pub turn: usize,
    pub parts: Vec<Part>,
}

/// What a build for diversions has on top of the probes.
#[derive(Debug, Default)]
pub struct Diverting {
    pub inserts: Vec<Insert>,
    /// Patterns to replace with `_`.
    pub blanks: Vec<Span>,
}

/// Which recorder the probes are written for. They stand in the same places for both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Probing {
    #[default]
    Words,
    /// Each probe calls the recorder, which keeps the order of all steps. [`CALL`] names the call.
    Deep,
}

/// An expression takes its edition, its lints and its panic location from its first and last
/// tokens. So the tokens at the two ends of a wrapper must pass for the user's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// Tokens whose delimiters are balanced.
    Code(String),
    /// Whole statements. If they cannot be reached, the compiler warns of them in place of the
    /// user's next statement, so they should seem to stand where that does.
    Statements(String),
    /// The place to bring [`HELPERS`] into scope, for a splicer that calls them by a short name.
    Imports,
    /// One of [`HELPERS`] and its opening parenthesis, both as the user's.
    OpenCall(&'static str),
    /// [`FRAME`] as a label, and as the user's, since a block takes its edition from its label.
    Label,
    /// A brace, as the user's.
    OpenBrace,
    /// A parenthesis that is not the user's, so that no lint finds it needless.
    OpenParen,
    CloseParen,
    CloseBrace,
}

/// The runtime's functions that wrap an expression.
pub const HELPERS: [&str; 2] = ["pass", "watch"];

/// A place in the source, and when the builder came to it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub offset: usize,
    pub turn: usize,
}

/// The two ends of a wrapped expression or body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Around {
    pub open: Place,
    pub close: Place,
}

/// How a probe, `M` below, sits in the code.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// `M` between two statements.
    Statement(Place),
    /// `#[cfg(p)] { M }`
    CfgStatement(Place, String),
    /// `{ M (expr) }`, where the expression already drops its own temporaries.
    Block(Around),
    /// `else { M }`
    Else(Place),
    /// `({ M true } || loop {}) &&`, before a `let` operand.
    BeforeLet(Place),
    /// `pass(if (expr) { M true }`
    IfTrue(Around),
    /// `else { M false }, ())`
    IfFalse(Place),
    /// `pass(match (expr) { true => { M true }`, which keeps the temporaries of `expr` alive.
    MatchTrue(Around),
    /// `false => { M false } }, ())`
    MatchFalse(Place),
    /// `({ M }, (expr)).1`
    Before(Around),
    /// `pass((expr), { M })`
    After(Around),
    /// `watch((future), || { M })`
    Ready(Around),
    /// `if true || loop {} { statements } M`, which is not unreachable if the statements diverge.
    AfterStatements(Around),
    /// `pass(if true || loop {} { body } else { never() }, { M })`
    AfterBody(Around),
    /// The same, around an expression.
    AfterValue(Around),
    /// `pass('l: { if true || loop {} {} else { break 'l never() }; body }, { M })`. Unlike an
    /// `if`, a block lets the temporaries of its tail live as long as they did.
    AfterLabelled(Around),
}

/// The path word's update, with the checks that come before it.
fn mark(id: ProbeId, probe: &Probe) -> String {
    let (slot, number) = (format!("{FRAME}.s"), id.index());
    let mut reasons = Vec::new();
    if probe.checks_room {
        reasons.push(format!("{slot}.w>={WORD_LIMIT}"));
    }
    match probe.expects.as_deref() {
        Some([]) => reasons.push("true".to_owned()),
        Some(expected) => {
            let each = expected.iter().map(|before| format!("{slot}.at!={}", before.index()));
            reasons.push(each.collect::<Vec<_>>().join("&&"));
        }
        None => {}
    }
    let mut code = String::new();
    if !reasons.is_empty() {
        let _ = write!(code, "if {}{{{slot}.spill({number})}}", reasons.join("||"));
    }
    let _ = match (probe.width, probe.code) {
        (0, _) => Ok(()),
        (width, 0) => write!(code, "{slot}.w<<={width};"),
        (width, bits) => write!(code, "{slot}.w={slot}.w<<{width}|{bits};"),
    };
    code + &format!("{slot}.at={number};")
}

impl Shape {
    pub(crate) fn inserts(&self, id: ProbeId, probe: &Probe, probing: Probing) -> Vec<Insert> {
        use Part::*;
        let m = match probing {
            Probing::Words => mark(id, probe),
            Probing::Deep => format!("{CALL}.probe({});", id.index()),
        };
        let code = |text: &str| Code(text.to_owned());
        let [pass, watch] = HELPERS.map(OpenCall);
        let surely = || code("if true||loop{}");
        let otherwise = || Code(format!("else{{{RUNTIME}::never()}},{{{m}}}"));
        match self {
            Shape::Statement(at) => at.put([Statements(m)]),
            Shape::CfgStatement(at, predicate) => {
                at.put([Statements(format!("#[cfg({predicate})]{{{m}}}"))])
            }
            Shape::Block(it) => it.put([OpenBrace, Code(m), OpenParen], [CloseParen, CloseBrace]),
            Shape::Else(at) => at.put([code("else"), OpenBrace, Code(m), CloseBrace]),
            Shape::BeforeLet(at) => at.put([Code(format!("({{{m}true}}||loop{{}})&&"))]),
            Shape::IfTrue(it) => {
                it.put([pass, code("if"), OpenParen], [CloseParen, Code(format!("{{{m}true}}"))])
            }
            Shape::IfFalse(at) => at.put([Code(format!("else{{{m}false}},()")), CloseParen]),
            Shape::MatchTrue(it) => it.put(
                [pass, code("match"), OpenParen],
                [CloseParen, OpenBrace, Code(format!("true=>{{{m}true}}"))],
            ),
            Shape::MatchFalse(at) => {
                at.put([Code(format!("false=>{{{m}false}}")), CloseBrace, code(",()"), CloseParen])
            }
            Shape::Before(it) => it.put(
                [OpenParen, Code(format!("{{{m}}},")), OpenParen],
                [CloseParen, CloseParen, code(".1 ")],
            ),
            Shape::After(it) => {
                it.put([pass, OpenParen], [CloseParen, Code(format!(",{{{m}}}")), CloseParen])
            }
            Shape::Ready(it) => {
                it.put([watch, OpenParen], [CloseParen, Code(format!(",||{{{m}}}")), CloseParen])
            }
            Shape::AfterStatements(it) => it.put([surely(), OpenBrace], [CloseBrace, Code(m)]),
            Shape::AfterBody(it) => {
                it.put([pass, surely(), OpenBrace], [CloseBrace, otherwise(), CloseParen])
            }
            Shape::AfterLabelled(it) => {
                let never = Code(format!("{RUNTIME}::never()"));
                let mut open =
                    vec![pass, Label, code(":"), OpenBrace, code("if true||loop{}{}else")];
                open.extend([OpenBrace, code("break "), Label, never, CloseBrace, code(";")]);
                it.put(open, [CloseBrace, Code(format!(",{{{m}}}")), CloseParen])
            }
            Shape::AfterValue(it) => it.put(
                [pass, surely(), OpenBrace, OpenParen],
                [CloseParen, CloseBrace, otherwise(), CloseParen],
            ),
        }
    }
}

impl Place {
    pub(crate) fn put(self, parts: impl Into<Vec<Part>>) -> Vec<Insert> {
        vec![Insert { offset: self.offset, turn: self.turn, parts: parts.into() }]
    }
}

impl Around {
    pub(crate) fn put(
        self,
        open: impl Into<Vec<Part>>,
        close: impl Into<Vec<Part>>,
    ) -> Vec<Insert> {
        [self.open.put(open), self.close.put(close)].concat()
    }
}

/// An item that puts `ids` in the binary's catalog, which tells a report what was compiled.
pub fn catalog_entry(ids: &[String]) -> String {
    format!("{RUNTIME}::compiled!{{{};{}}}", ids.len(), ids.join(","))
}

/// The catalog entry of a function, with the side of each `#[cfg]` in it that this build has.
pub(crate) fn function_entry(id: Fingerprint, name: Fingerprint, flow: Option<&Flow>) -> String {
    let mut ids = vec![id.bits().to_string(), name.bits().to_string()];
    for (cfg, predicate) in flow.iter().flat_map(|flow| flow.cfgs.iter()) {
        let [on, off] =
            [true, false].map(|enabled| crate::cfg_fingerprint(id, cfg, enabled).bits());
        ids.push(format!("if {RUNTIME}::cfg!({predicate}){{{on}}}else{{{off}}}"));
    }
    catalog_entry(&ids)
}

/// The catalog entry for a test's body: that this twin was compiled, and with which intents.
pub fn test_entry(test: &crate::Test) -> String {
    let mut ids = vec![test.twin_id.bits().to_string()];
    for predicate in test.intents.iter().filter_map(|it| it.predicate.as_ref()) {
        let [on, off] = [true, false].map(|holds| test.predicate_id(predicate, holds).bits());
        ids.push(format!("if {RUNTIME}::cfg!({predicate}){{{on}}}else{{{off}}}"));
    }
    catalog_entry(&ids)
}

pub(crate) fn enter(id: Fingerprint) -> String {
    format!("let mut {FRAME}={RUNTIME}::enter({});", id.bits())
}

/// Has a deep build note when the call waits for the future `around`, and when it goes on.
pub(crate) fn awaited(around: Around) -> Vec<Insert> {
    use Part::*;
    around.put([OpenCall("awaited"), Code(format!("{CALL},")), OpenParen], [CloseParen, CloseParen])
}

/// Notes one operand of a comparison, which is borrowed there anyway.
pub(crate) fn compared(around: Around, site: usize) -> Vec<Insert> {
    use Part::*;
    let open =
        [Code("*".to_owned()), OpenCall("compared"), Code(format!("{CALL},{site},&")), OpenParen];
    around.put(open, [CloseParen, CloseParen])
}

/// An arm that runs `action` if `pattern` matches, and is never taken.
pub(crate) fn marking_arm(pattern: &str, action: &str) -> String {
    format!(" {pattern} if{{{action} false}}=>loop{{}},")
}

pub(crate) fn leave_mark(
    function: Fingerprint,
    is_const: bool,
    number: impl std::fmt::Display,
) -> String {
    let name = if is_const { "__cfgmark_mark_const" } else { "mark" };
    format!("{RUNTIME}::{name}({},{number});", crate::marks_fingerprint(function).bits())
}

/// At compile time the call writes to a spare slot of its own.
pub(crate) fn enter_const(id: Fingerprint) -> String {
    let slot = format!("{RUNTIME}::{FRAME}_enter_const({},&mut {FRAME}_spare)", id.bits());
    format!(
        "let mut {FRAME}_spare={RUNTIME}::ConstSlot::SPARE;let {FRAME}={RUNTIME}::ConstFrame{{s: {slot}}};"
    )
}

/// What a `const fn` gives back at one of its ways out.
#[derive(Clone, Copy)]
pub(crate) enum Leaving {
    Body,
    Value,
    Nothing,
}

pub(crate) fn leave_const(around: Around, leaving: Leaving) -> Vec<Insert> {
    use Part::*;
    let leave = format!("{RUNTIME}::{FRAME}_leave_const({FRAME}.s)");
    let (pass, then) = (OpenCall(HELPERS[0]), Code(format!(",{leave}")));
    match leaving {
        Leaving::Body => around.put([pass, OpenBrace], [CloseBrace, then, CloseParen]),
        Leaving::Value => around.put([pass, OpenParen], [CloseParen, then, CloseParen]),
        Leaving::Nothing => around.close.put([Code(leave)]),
    }
}

/// Returns the text with the inserts in it and the `replacements` made. No line moves.
pub fn splice(
    source: &Source,
    mut inserts: Vec<&Insert>,
    replacements: &[(Span, String)],
    runtime: &str,
) -> String {
    inserts.sort_by_key(|insert| (insert.offset, insert.turn));
    let mut edits = Vec::new();
    for insert in inserts {
        // The space keeps the insert from joining the token before it, as in `return(`.
        let mut code = String::from(" ");
        for part in &insert.parts {
            match part {
                Part::Code(text) | Part::Statements(text) => {
                    code.push_str(&text.replace(RUNTIME, runtime))
                }
                Part::OpenParen => code.push('('),
                Part::CloseParen => code.push(')'),
                Part::OpenBrace => code.push('{'),
                Part::Label => code.push_str(&format!("'{FRAME} ")),
                Part::Imports => {}
                Part::OpenCall(helper) => code.push_str(&format!("{runtime}::{helper}(")),
                Part::CloseBrace => code.push('}'),
            }
        }
        edits.push((Span::at(insert.offset), code));
    }
    edits.extend(replacements.iter().cloned());
    edits.sort_by_key(|(span, _)| *span);
    let (text, mut spliced, mut done) = (source.text(), String::new(), 0);
    for (span, code) in edits {
        spliced.push_str(&text[done..span.start]);
        spliced.push_str(&code);
        done = span.end;
    }
    spliced + &text[done..]
}
