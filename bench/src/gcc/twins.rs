//! Seeded functions, each written in Rust and in C with the same graph and the same line numbers.

use super::logic::Logic;
use std::collections::BTreeMap;

/// Both languages draw their conditions and cases from this generator, so they take the same paths.
const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

#[derive(Default)]
pub struct Twins {
    pub rust: String,
    pub c: String,
    pub functions: Vec<Function>,
    /// By their lines.
    pub decisions: BTreeMap<u64, Logic>,
}

pub struct Function {
    pub name: String,
    /// C can put no code on the link of a short circuit. GCC then has no block for it, which
    /// changes the prime paths only if there is a loop.
    pub has_equal_paths: bool,
    /// The seed of each call.
    pub inputs: Vec<u64>,
}

struct Writer {
    twins: Twins,
    lines: u64,
    state: u64,
    /// How many more statements of this function may branch.
    fuel: u64,
    may_loop: bool,
    most_conditions: u64,
    loops: Vec<Loop>,
}

#[derive(Clone)]
struct Loop {
    /// The link by which a `while` ends has code of its own only if no other way out joins it.
    may_break: bool,
    /// How C goes on to the next lap.
    again: String,
}

impl Twins {
    pub fn random(seed: u64, count: usize) -> Twins {
        let mut writer = Writer::new(seed);
        for number in 0..count {
            (writer.may_loop, writer.most_conditions) =
                [(true, 1), (false, 6), (true, 4)][number % 3];
            writer.fuel = 2 + writer.below(6);
            let (calls, has_equal_paths) = (1 + writer.below(24), number % 3 < 2);
            writer.function(&format!("f{number}"), calls, has_equal_paths, |writer| {
                while writer.fuel > 0 {
                    writer.statement();
                }
            });
        }
        writer.twins
    }

    /// One function of that many `if`s in a row.
    pub fn ifs(count: usize) -> Twins {
        let mut writer = Writer::new(1);
        writer.function("ifs", 100, true, |writer| (0..count).for_each(|_| writer.choice()));
        writer.twins
    }

    /// An integration test of the package `twins` that makes all the calls.
    pub fn rust_driver(&self) -> String {
        let calls = self.calls(|name, input| format!("twins::{name}(&mut {input}, &mut 0);\n"));
        format!("#[test]\nfn calls() {{\n{calls}}}\n")
    }

    pub fn c_driver(&self) -> String {
        let calls = self.calls(|name, input| format!("s = {input}ull; {name}();\n"));
        format!("int main(void) {{\n{calls}}}\n")
    }

    fn calls(&self, call: impl Fn(&str, u64) -> String) -> String {
        let all =
            self.functions.iter().flat_map(|it| it.inputs.iter().map(|&seed| (&it.name, seed)));
        all.map(|(name, seed)| call(name, seed)).collect()
    }
}

impl Writer {
    fn new(state: u64) -> Writer {
        let mut writer = Writer {
            twins: Twins::default(),
            lines: 0,
            state,
            fuel: 0,
            may_loop: false,
            most_conditions: 1,
            loops: Vec::new(),
        };
        // GCC ends a block at each call, so in C this is a macro.
        writer.line(
            &format!("fn draw(s: &mut u64) -> u64 {{ *s = s.wrapping_mul({MULTIPLIER}).wrapping_add(1); *s >> 62 }}"),
            &format!("#define draw(s) ((s = s * {MULTIPLIER}ull + 1) >> 62)"),
        );
        writer.line("", "unsigned long long s, n;");
        writer
    }

    fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(1);
        self.state ^ self.state >> 29
    }

    fn below(&mut self, bound: u64) -> u64 {
        (self.next() >> 33) % bound
    }

    fn line(&mut self, rust: &str, c: &str) {
        self.lines += 1;
        self.twins.rust.extend([rust, "\n"]);
        self.twins.c.extend([c, "\n"]);
    }

    fn both(&mut self, text: &str) {
        self.line(text, text);
    }

    fn work(&mut self) {
        self.line("*n += 1;", "n += 1;");
    }

    fn function(
        &mut self,
        name: &str,
        calls: u64,
        has_equal_paths: bool,
        body: impl Fn(&mut Self),
    ) {
        self.line(
            &format!("pub fn {name}(s: &mut u64, n: &mut u64) {{"),
            &format!("void {name}(void) {{"),
        );
        self.work();
        body(self);
        self.both("}");
        let inputs = (0..calls).map(|_| self.next()).collect();
        self.twins.functions.push(Function { name: name.to_owned(), has_equal_paths, inputs });
    }

    fn block(&mut self) {
        self.work();
        for _ in 0..self.below(3) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        let Some(left) = self.fuel.checked_sub(1) else { return };
        self.fuel = left;
        match self.below(if self.may_loop { 9 } else { 6 }) {
            0..=2 => self.choice(),
            3 | 4 => {
                let (rust, c) = match (self.below(4), self.loops.last()) {
                    (0, _) | (_, None) => ("return;", "return;".to_owned()),
                    (1 | 2, Some(own)) if own.may_break => ("break;", "break;".to_owned()),
                    (_, Some(own)) => ("continue;", own.again.clone()),
                };
                self.jump_if(rust, &c);
            }
            5 => self.case(),
            kind => self.repeat(kind == 6),
        }
    }

    fn head(&mut self, keyword: &str) {
        let conditions = 1 + self.below(self.most_conditions);
        let test = self.logic(conditions);
        self.line(&format!("{keyword} {test} {{"), &format!("{keyword} ({test}) {{"));
        self.twins.decisions.insert(self.lines, test);
    }

    fn logic(&mut self, conditions: u64) -> Logic {
        let (is_negated, mut logic) = (self.below(5) == 0, Logic::Condition);
        if conditions > 1 {
            let left = 1 + self.below(conditions - 1);
            let join = [Logic::And, Logic::Or][self.below(2) as usize];
            logic = join(Box::new([self.logic(left), self.logic(conditions - left)]));
        }
        if is_negated { Logic::Not(Box::new(logic)) } else { logic }
    }

    fn choice(&mut self) {
        self.head("if");
        self.block();
        self.both("} else {");
        self.block();
        self.both("}");
        self.work();
    }

    fn jump_if(&mut self, rust: &str, c: &str) {
        self.head("if");
        self.block();
        self.line(rust, c);
        self.both("}");
        self.work();
    }

    fn case(&mut self) {
        // In C, a `break` here would leave the `switch`.
        let around = self.loops.clone();
        self.loops.iter_mut().for_each(|it| it.may_break = false);
        self.line("match draw(s) {", "switch (draw(s)) {");
        for (rust, c) in [("0 => {", "case 0:"), ("1 => {", "case 1:"), ("_ => {", "default:")] {
            self.line(rust, c);
            self.block();
            self.line("}", "break;");
        }
        self.both("}");
        self.work();
        self.loops = around;
    }

    fn repeat(&mut self, may_break: bool) {
        // With no test to go to, GCC gives `continue` an empty block of its own.
        let label = format!("lap{}", self.lines);
        let again = if may_break { format!("goto {label};") } else { "continue;".to_owned() };
        self.loops.push(Loop { may_break, again });
        if may_break {
            self.line("loop {", &format!("for (;;) {{ {label}:"));
            self.work();
            // After a lone `break`, GCC starts a new block where the graph has no node.
            (0..2).for_each(|_| self.jump_if("break;", "break;"));
        } else {
            self.head("while");
        }
        self.block();
        self.both("}");
        self.loops.pop();
        self.work();
    }
}
