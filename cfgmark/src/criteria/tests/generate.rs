//! Random function bodies with every form of control flow. They parse, and need not compile.

use fastrand::Rng;

/// The most conditions in one decision.
pub const MOST_CONDITIONS: usize = 4;

pub fn body(rng: &mut Rng) -> String {
    let fuel = rng.usize(1..5);
    Writer { rng, fuel, names: 0, targets: Vec::new() }.block()
}

struct Writer<'a> {
    rng: &'a mut Rng,
    /// How many more statements may branch.
    fuel: usize,
    names: usize,
    /// The labels in scope, each with whether it names a loop.
    targets: Vec<(String, bool)>,
}

impl Writer<'_> {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn block(&mut self) -> String {
        let count = self.rng.usize(usize::from(self.names == 0)..3);
        let mut lines: Vec<String> = (0..count).map(|_| self.statement()).collect();
        if self.rng.u8(..4) == 0 {
            lines.push(self.jump() + ";");
        }
        format!("\n{}\n", lines.join("\n"))
    }

    fn jump(&mut self) -> String {
        match (self.rng.u8(..8), self.rng.choice(&self.targets)) {
            (0, _) => "unreachable!()".to_owned(),
            (1, _) => "panic!()".to_owned(),
            (2, _) | (_, None) => "return".to_owned(),
            (3 | 4, Some((label, true))) => format!("continue {label}"),
            (_, Some((label, _))) => format!("break {label}"),
        }
    }

    fn statement(&mut self) -> String {
        if self.fuel == 0 || self.rng.u8(..6) == 0 {
            return self.name("f") + "();";
        }
        self.fuel -= 1;
        match self.rng.u8(..14) {
            0 | 1 => format!("if {} {{{}}}", self.test(), self.block()),
            2 | 3 => format!("if {} {{{}}} else {{{}}}", self.test(), self.block(), self.block()),
            4 => format!("if let Some(v) = o && {} {{{}}}", self.logic(2), self.block()),
            5 => format!("let Some(v) = {} else {{ {} }};", self.name("o"), self.jump()),
            6 => format!("{}()?;", self.name("r")),
            7 => format!("let ok = {};", self.test()),
            8 => self.case(),
            9 => self.labelled(""),
            10 => self.labelled("loop"),
            11 => {
                let items = ["items", "0..2", "0..6"][self.rng.usize(..3)];
                self.labelled(&format!("for i in {items}"))
            }
            _ => {
                let test = self.test();
                self.labelled(&format!("while {test}"))
            }
        }
    }

    fn labelled(&mut self, head: &str) -> String {
        let label = self.name("'l");
        self.targets.push((label.clone(), !head.is_empty()));
        let mut body = self.block();
        if head == "loop" && self.rng.u8(..4) > 0 {
            body = format!("{body} if {} {{ break; }}\n", self.name("c"));
        }
        self.targets.pop();
        format!("{label}: {head} {{{body}}}")
    }

    fn case(&mut self) -> String {
        let mut arms = String::new();
        for _ in 0..self.rng.usize(1..3) {
            let pattern = match self.rng.u8(..5) {
                0 => format!("A | B if {}", self.logic(1)),
                1 => format!("C if {}", self.logic(2)),
                2 => format!("v if {}", self.logic(1)),
                _ => self.name("P"),
            };
            arms += &format!("{pattern} => {{{}}}\n", self.block());
        }
        format!("match m {{\n{arms}_ => {{{}}}\n}}", self.block())
    }

    fn test(&mut self) -> String {
        let conditions = self.rng.usize(..=MOST_CONDITIONS).max(1);
        self.logic(conditions)
    }

    fn logic(&mut self, conditions: usize) -> String {
        let not = if self.rng.u8(..5) == 0 { "!" } else { "" };
        if conditions == 1 {
            return match self.rng.u8(..24) {
                0 => format!("{not}{}()?", self.name("r")),
                1 => format!("{not}({} || return)", self.name("c")),
                _ => format!("{not}{}", self.name("c")),
            };
        }
        if self.rng.u8(..5) == 0 {
            return self.eager(conditions);
        }
        let (left, operator) = (self.rng.usize(1..conditions), ["&&", "||"][self.rng.usize(..2)]);
        format!("{not}({} {operator} {})", self.logic(left), self.logic(conditions - left))
    }

    fn eager(&mut self, conditions: usize) -> String {
        let not = if self.rng.u8(..5) == 0 { "!" } else { "" };
        if conditions == 1 {
            return format!("{not}({} < 1)", self.name("n"));
        }
        let (left, operator) = (self.rng.usize(1..conditions), ["&", "|"][self.rng.usize(..2)]);
        format!("{not}({} {operator} {})", self.eager(left), self.eager(conditions - left))
    }
}
