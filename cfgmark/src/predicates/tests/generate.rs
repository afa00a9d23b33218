//! Random functions of a `u8` and a `bool`. Code between `«` and `»` logs the choices that they make.

use fastrand::Rng;

struct Generator {
    rng: Rng,
    /// The `u8` places in scope, with whether each can be assigned.
    places: Vec<(String, bool)>,
}

pub fn function(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed), places: vec![("a".into(), true)] };
    format!("(mut a: u8, c: bool) -> Option<u8> {{\n{}None\n}}", generator.statements(4, 2))
}

impl Generator {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.rng.usize(..options.len())]
    }

    fn small(&mut self) -> &'static str {
        self.pick(&["0", "1", "2", "7", "100", "200"])
    }

    fn declare(&mut self, name: &str) {
        self.places.retain(|it| it.0 != name);
        self.places.push((name.to_owned(), true));
    }

    fn within(&mut self, bound: Option<&str>, inside: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.places.clone();
        self.places.extend(bound.map(|it| (it.to_owned(), false)));
        let text = inside(self);
        self.places = outer;
        text
    }

    fn number(&mut self, depth: usize) -> String {
        let place = self.places[self.rng.usize(..self.places.len())].0.clone();
        let Some(depth) = depth.checked_sub(1) else { return place };
        let left = self.number(depth);
        match self.rng.u8(..12) {
            0..=3 => format!(
                "({left} {} {})",
                self.pick(&["+", "-", "*", "&", "|", "^"]),
                self.number(depth)
            ),
            4 => format!("({left} {})", self.pick(&["<< 1", ">> 2", "/ 3", "% 5", "+ 1", "- 100"])),
            5 => format!("(({left} as i8 >> 1) as u8)"),
            6 => format!("(!{left})"),
            7 => format!("{left}.min({})", self.number(depth)),
            8 => format!("(if {} {{ {left} }} else {{ {}u8 }})", self.test(0), self.small()),
            9 => format!("[{left}, {place}][(a % 2) as usize]"),
            _ => left,
        }
    }

    fn comparison(&mut self) -> String {
        let right = if self.rng.u8(..4) > 0 { self.small().to_owned() } else { self.number(0) };
        format!("{} {} {right}", self.number(1), self.pick(&["<", "<=", ">", ">=", "==", "!="]))
    }

    fn test(&mut self, depth: usize) -> String {
        match self.rng.u8(if depth == 0 { 2 } else { 0 }..9) {
            0 => format!("({} && {})", self.test(depth - 1), self.test(depth - 1)),
            1 => format!("!({} || {})", self.test(depth - 1), self.test(depth - 1)),
            2 => "«t»(c)".to_owned(),
            3 => format!(
                "«t»(({}) {} !({}))",
                self.comparison(),
                self.pick(&["&", "|"]),
                self.comparison()
            ),
            4 => format!("«t»(matches!({}, 0 | 90..=200))", self.number(0)),
            _ => format!("«t»({})", self.comparison()),
        }
    }

    fn block(&mut self, bound: Option<&str>, depth: usize) -> String {
        self.within(bound, |this| this.statements(1, depth))
    }

    fn statements(&mut self, count: usize, depth: usize) -> String {
        (0..count + self.rng.usize(..2)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let open: Vec<_> = self.places.iter().filter(|it| it.1).map(|it| it.0.clone()).collect();
        let (place, name) = (&open[self.rng.usize(..open.len())], self.pick(&["a", "x", "y"]));
        let (value, other) = (self.number(2), self.number(0));
        let (text, declared): (_, &[&str]) = match self.rng.u8(..if depth == 0 { 8 } else { 16 }) {
            0 => (format!("let mut k: u8 = {};", self.small()), &["k"]),
            1 => (format!("let (_, mut {name}) = ({other}, {value});"), &[name]),
            2 => (format!("let mut p = ({value}, {other});"), &["p.0", "p.1"]),
            3 => (format!("{place} = {value} + a;"), &[]),
            4 => (format!("{place} {} {value};", self.pick(&["+=", "-=", "^=", "*="])), &[]),
            5 => (format!("{place} += {};", self.small()), &[]),
            6 => (format!("let mut {name} = «q»({value}.checked_sub({other}))?;"), &[name]),
            7 => (format!("let c = {} && {};", self.test(0), self.test(0)), &[]),
            8 => (format!("if {} {{ return None; }}", self.test(1)), &[]),
            9 => {
                let body = self.block(Some("n"), depth - 1);
                (format!("if let Some(n) = «q»({value}.checked_add({other})) {{ {body} }}"), &[])
            }
            10 => {
                let guard = self.within(Some("n"), |this| this.test(0));
                let arms = format!(
                    "0 | 7 => {{ «m(\"0 | 7\");» 1u8 }} n @ 5..=99 if «m(\"n @ 5..=99\") &&» {guard} => n, \
                     ..50 => {{ «m(\"..50\");» {other} }} n => {{ «m(\"n\");» n / 2 }}"
                );
                (format!("let mut {name} = match {value} {{ {arms} }};"), &[name])
            }
            11 => {
                let range = self.pick(&["0..a % 3", "a..=a | 1", "(254..a).rev()"]);
                (
                    format!(
                        "for n in {range} {{ «t(true);» {} }} «t(false);»",
                        self.block(Some("n"), 0)
                    ),
                    &[],
                )
            }
            12 => (format!("while «t»({place} > 150) {{ {place} -= 100; }}"), &[]),
            _ => {
                let (test, yes, no) =
                    (self.test(1), self.block(None, depth - 1), self.block(None, depth - 1));
                (format!("if {test} {{ {yes} }} else {{ {no} }}"), &[])
            }
        };
        declared.iter().for_each(|it| self.declare(it));
        text
    }
}
