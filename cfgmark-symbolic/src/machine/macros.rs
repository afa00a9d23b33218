//! Macro calls. The standard ones are known by name, and no other is expanded.

use super::*;
use crate::program::address;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Pat, Token};

/// Macros of the usual logging crates, which only read their arguments.
const LOGGING: [&str; 5] = ["trace", "debug", "info", "warn", "error"];

pub struct Arguments {
    values: Vec<Expr>,
    /// It is `value; count`.
    repeats: bool,
    /// That of `matches!`.
    pattern: Option<Pat>,
}

fn parse(name: &str, input: ParseStream) -> syn::Result<Arguments> {
    let mut arguments = Arguments { values: Vec::new(), repeats: false, pattern: None };
    while !input.is_empty() {
        if name == "matches" && arguments.values.len() == 1 {
            let pat = Pat::parse_multi_with_leading_vert(input)?;
            arguments.pattern = Some(match input.parse::<Option<Token![if]>>()? {
                Some(if_token) => Pat::Guard(syn::PatGuard {
                    attrs: Vec::new(),
                    pat: pat.into(),
                    if_token,
                    guard: input.parse()?,
                }),
                None => pat,
            });
        } else {
            arguments.values.push(input.parse()?);
        }
        arguments.repeats |= input.parse::<Option<Token![;]>>()?.is_some();
        input.parse::<Option<Token![,]>>()?;
    }
    Ok(arguments)
}

impl Machine<'_> {
    pub(super) fn macro_call(&mut self, call: &'static syn::Macro) -> Outcome {
        let segments = &call.path.segments;
        let (home, name) =
            (segments[0].ident.to_string(), segments[segments.len() - 1].ident.to_string());
        let is_standard = match segments.len() {
            1 => !self.program.shadows_macro(self.frame.context.scope, &name),
            _ => ["std", "core", "alloc", "cfgmark_runtime"].contains(&&*home),
        };
        let parsed = *self.facts.macros.entry(address(call)).or_insert_with(|| {
            let parsed = (|input: ParseStream| parse(&name, input)).parse2(call.tokens.clone());
            parsed.ok().map(|it| &*Box::leak(Box::new(it)))
        });
        let is_logging = LOGGING.contains(&&*name) && !self.program.macros.contains_key(&name);
        if is_logging && parsed.is_some_and(|it| it.values.iter().all(places::is_inert)) {
            return Ok(Value::Unknown);
        }
        let Some(arguments) = parsed.filter(|_| is_standard) else {
            return self.unknown_macro(call, &name);
        };
        match (name.strip_prefix("debug_").unwrap_or(&name), &arguments.values[..]) {
            ("panic" | "todo" | "unimplemented" | "unreachable", _) => Err(Stop::Panic),
            ("label", [Expr::Lit(_)]) => Ok(Value::unit()),
            ("assert" | "assert_eq" | "assert_ne", values) => self.assertion(&name, values),
            ("matches", [value]) => self.matches_macro(value, arguments.pattern.as_ref()),
            ("vec", [item, len]) if arguments.repeats => self.repeated(ListKind::Vec, item, len),
            ("vec", items) => self.listed(ListKind::Vec, items),
            ("dbg", [value]) => self.expression(value),
            ("cfg", _) if call.tokens.to_string() == "debug_assertions" => {
                Ok(Value::Bool(self.has_debug_assertions()))
            }
            ("cfg", _) => Ok(Value::Bool(self.variable(1, true))),
            (
                "column" | "concat" | "env" | "file" | "include_bytes" | "include_str" | "line"
                | "stringify",
                _,
            ) => Ok(Value::Unknown),
            ("format" | "format_args" | "print" | "println" | "eprint" | "eprintln", values) => {
                self.formatted(values).map(|()| {
                    if name == "format" { self.arbitrary(&Ty::String) } else { Value::Unknown }
                })
            }
            ("write" | "writeln", [out, values @ ..]) => {
                let out = self.place(out)?;
                self.formatted(values)?;
                let out = if out.is_mutable { out.borrowed(true) } else { self.read(&out)? };
                self.unknown_call(&[out], &Ty::Any)
            }

            _ => self.unknown_macro(call, &name),
        }
    }

    fn formatted(&mut self, values: &'static [Expr]) -> Outcome<()> {
        let values =
            values.iter().map(|it| if let Expr::Assign(named) = it { &*named.right } else { it });
        values.into_iter().try_for_each(|it| self.place(it).map(drop))
    }

    /// A proof holds whichever way the profile has it, and tests run with them on.
    fn has_debug_assertions(&mut self) -> Term {
        let known = match self.mode {
            Mode::Following(_) => self.truth(true),
            Mode::Proving(_) => self.debug_assertions.unwrap_or_else(|| self.variable(1, true)),
        };
        *self.debug_assertions.insert(known)
    }

    fn assertion(&mut self, name: &str, values: &'static [Expr]) -> Outcome {
        if name.starts_with("debug_") {
            let is_on = self.has_debug_assertions();
            if !self.branch(is_on)? {
                return Ok(Value::unit());
            }
        }
        let holds = match values {
            [a, b, ..] if !name.ends_with("assert") => {
                let (a, b) = (self.operand(a)?, self.operand(b)?);
                let same = self.equal(&a, &b)?.unwrap_or_else(|| self.variable(1, true));
                self.terms().is(same, name.ends_with("eq"))
            }
            [test, ..] => {
                let value = self.expression(test)?;
                self.as_test(&value)?
            }
            [] => return Ok(Value::Unknown),
        };
        self.check(holds, Cause::Check).map(|()| Value::unit())
    }

    fn matches_macro(&mut self, value: &'static Expr, pattern: Option<&'static Pat>) -> Outcome {
        let Some(pattern) = pattern else { return Ok(Value::Unknown) };
        let (place, (pattern, guard)) = (self.place(value)?, patterns::guarded(pattern)?);
        let matches = self.matches(pattern, &place)?;
        let Some(guard) = guard else { return Ok(Value::Bool(matches)) };
        let holds = self.branch(matches)?
            && self.scoped(|this| this.bind(pattern, place).and_then(|()| this.decide(guard)))?;
        Ok(Value::Bool(self.truth(holds)))
    }

    /// A `return` in it only cuts the function under study short. Anywhere else it gives a value.
    fn unknown_macro(&mut self, call: &'static syn::Macro, name: &str) -> Outcome {
        let (names, is_own) = (self.program.names_in(call), self.program.macros.contains_key(name));
        let may_jump = !is_own || names.iter().any(|it| it == "break" || it == "continue");
        if !self.frame.is_target || (may_jump && self.frame.jump_targets > 0) {
            return Err(Stop::Beyond(format!("`{name}!` may jump out of sight")));
        }
        self.note_unmodelled(|| format!("{name}!"));
        self.facts.has_unsafe |= names.contains("unsafe");
        self.facts.has_pointer |=
            names.iter().any(|it| it.starts_with("addr_of") || it.contains("ptr"));
        self.lose_sight_of(call)
    }
}
