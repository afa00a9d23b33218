//! Random functions of two 8-bit inputs.

use fastrand::Rng;

pub struct Generator {
    rng: Rng,
    has_loops: bool,
    /// How many loops are open.
    depth: usize,
}

/// What the functions call.
pub const ITEMS: &str = "
fn bump(it: &mut u8, by: u8) -> bool { *it = it.wrapping_add(by); *it > 100 }
fn part(it: u8) -> Option<u8> { if it % 4 == 3 { None } else { Some(it / 4) } }
";

impl Generator {
    pub fn function(seed: u64, has_loops: bool) -> String {
        let mut this = Generator { rng: Rng::with_seed(seed), has_loops, depth: 0 };
        let body = String::from_iter((0..this.rng.usize(2..4)).map(|_| this.statement(2)));
        format!(
            "fn f{seed}(mut a: u8, b: i8) -> Option<u8> {{ let mut x = 0; let mut y = b; let mut t = [1_u8, 2, 3]; {body} Some(x) }}\n"
        )
    }

    fn pick(&mut self, options: &[&str]) -> String {
        options[self.rng.usize(..options.len())].to_owned()
    }

    fn number(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self.pick(&[
                "a",
                "a",
                "(x as u8)",
                "(y as u8)",
                "(b as u8)",
                "t[1]",
                "1_u8",
                "3_u8",
                "100_u8",
            ]);
        }
        let (left, right) = (self.number(depth - 1), self.number(0));
        match self.rng.u8(..8) {
            0..3 => format!("({left} {} {right})", self.pick(&["+", "-", "/", "%", "&", "^", "|"])),
            3 | 4 => format!(
                "{left}.{}({right})",
                self.pick(&["wrapping_add", "wrapping_mul", "saturating_sub", "min"])
            ),
            5 => format!("t[{left} as usize % {}]", self.rng.u8(3..5)),
            _ => left,
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        match if depth == 0 { self.rng.u8(..6) } else { self.rng.u8(..10) } {
            0 => format!("y {} {}", self.pick(&["<", ">", "=="]), self.rng.i8(-3..3)),
            1 => format!("bump(&mut a, {})", self.rng.u8(..60)),
            2..6 => format!(
                "{} {} {}",
                self.number(1),
                self.pick(&["<", ">=", "==", "!="]),
                self.number(0)
            ),
            6 => format!("!({})", self.condition(depth - 1)),
            7 => format!("(a > {}) | (y < 0)", self.rng.u8(..)),
            _ => format!(
                "({} {} {})",
                self.condition(depth - 1),
                self.pick(&["&&", "||"]),
                self.condition(0)
            ),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        format!(
            "{{ {} }}",
            String::from_iter((0..self.rng.usize(1..3)).map(|_| self.statement(depth - 1)))
        )
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.rng.u8(if depth == 0 { 0..7 } else { 4..14 }) {
            0 | 4 => format!(
                "{} = {};",
                self.pick(&["x", "a", "t[1]", "t[a as usize % 3]"]),
                self.number(1)
            ),
            1 => format!("y = y.wrapping_sub({} as i8);", self.number(0)),
            2 => format!("x = part({})?;", self.number(0)),
            3 => format!("x += {};", self.rng.u8(1..90)),
            5 | 6 => {
                let jumps = ["return None", "break", "continue"];
                format!(
                    "if {} {{ {}; }}",
                    self.condition(0),
                    self.pick(&jumps[..if self.depth > 0 { 3 } else { 1 }])
                )
            }
            7 => format!(
                "if let Some(x @ 1..) = part({}) {{ a = x; }} else {}",
                self.number(0),
                self.block(depth)
            ),
            8 => {
                let (value, guard) =
                    (self.number(1), self.condition(0).replace("bump(&mut a, ", "(a > "));
                format!(
                    "match {value} {{ 0 | 9 => {} 1..=60 if {guard} => {{ x = 1; }} _ => {} }}",
                    self.block(depth),
                    self.block(depth)
                )
            }
            9..12 if self.has_loops => {
                let head = self.pick(&[
                    "for _ in 0..a % 5 {",
                    "for _ in 0..2 {",
                    "let mut n = a; while n > 0 { n /= 4;",
                    "let mut n = 0_u8; loop { n += 1; if n > a % 4 { break; }",
                ]);
                self.depth += 1;
                let body = self.block(depth);
                self.depth -= 1;
                format!("{head} {body} }}")
            }
            _ => {
                format!("if {} {} else {}", self.condition(1), self.block(depth), self.block(depth))
            }
        }
    }
}
