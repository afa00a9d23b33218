//! Rewrites one file in each way, and checks what comes out.

use anyhow::{Context, Result};
use cfgmark_flow::rewrite::{Insert, splice};
use cfgmark_flow::{
    Chain, Decoder, Depth, Fingerprint, Function, Macros, Outline, Source, Span, Way,
};
use proc_macro2::{TokenStream, TokenTree};
use std::io::Write;
use std::process::{Command, Stdio};

pub struct File<'a> {
    pub source: &'a Source,
    pub edition: &'a str,
    /// Those of its whole package.
    pub macros: &'a Macros,
}

#[derive(Default)]
pub struct Findings {
    pub functions: usize,
    /// The line of each function that has no graph, and why. Line 1 may stand for the whole file.
    pub refused: Vec<(usize, String)>,
    pub faults: Vec<String>,
    /// The compiler cannot parse it as it is: it is a fragment, or is written to show an error.
    pub is_invalid: bool,
    /// In the order of [`SIZES`].
    pub sizes: [usize; 5],
}

pub const SIZES: [&str; 5] = [
    "Bytes in a file",
    "Nested brackets",
    "Tokens in one chain",
    "Probes in a function",
    "Guards and `#[cfg]`s in a function",
];

pub fn id() -> Fingerprint {
    Fingerprint::of_file("", "")
}

impl File<'_> {
    pub fn check(&self) -> Result<Findings> {
        let source = self.source;
        let read = |depth| Outline::read_among(source, id(), self.macros, depth);
        let (plain, data, deep) = match read(Depth::Control).and_then(|plain| {
            Ok((plain, read(Depth::Data)?, Outline::read_deep(source, id(), self.macros)?))
        }) {
            Ok(outlines) => outlines,
            Err(problem) => {
                let refused = vec![(source.line(problem.span.start), problem.message)];
                return Ok(Findings { refused, ..Findings::default() });
            }
        };
        let largest = |size: &dyn Fn(&Function) -> Option<usize>| {
            plain.functions.iter().filter_map(size).max().unwrap_or(0)
        };
        let chain = largest(&|it| {
            let tokens: TokenStream = source.text()[it.span.range()].parse().ok()?;
            Some(Chain::longest(&Vec::from_iter(tokens)).tokens)
        });
        let probes = largest(&|it| Some(Decoder::new(it.flow.as_ref().ok()?).probes().count()));
        let skipped = largest(&|it| {
            let flow = it.flow.as_ref().ok()?;
            let ways = flow.graph.links.rows().iter().filter_map(|link| link.outcome.as_ref());
            Some(flow.cfgs.len() + ways.filter(|it| it.way == Way::LaterArms).count())
        });
        let nesting = nesting(source.text().parse().unwrap_or_default());
        let mut findings = Findings {
            functions: plain.functions.len(),
            refused: refused(source, &plain),
            sizes: [source.text().len(), nesting, chain, probes, skipped],
            ..Findings::default()
        };
        if [&data, &deep].iter().any(|other| graphs(other) != graphs(&plain)) {
            findings.faults.push("its graphs differ with the depth".to_owned());
        }
        if !plain.units.is_empty() {
            self.check_rewrites(&plain, &deep, &mut findings)?;
        }
        Ok(findings)
    }

    fn check_rewrites(
        &self,
        plain: &Outline,
        deep: &Outline,
        findings: &mut Findings,
    ) -> Result<()> {
        let diverting = plain.units.iter().map(|it| &it.diverting);
        let blanks = diverting.clone().flat_map(|it| &it.blanks).map(|&span| {
            let breaks = self.source.text()[span.range()].matches('\n').count();
            (span, format!(" _ {}", "\n".repeat(breaks)))
        });
        let notes = deep.units.iter().flat_map(|it| it.deep.iter().chain(&it.sights));
        let rewrites = [
            ("ordinary", self.rewrite(plain, [], &[])),
            (
                "divert",
                self.rewrite(plain, diverting.flat_map(|it| &it.inserts), &Vec::from_iter(blanks)),
            ),
            ("deep", self.rewrite(deep, notes, &[])),
        ];
        let Findings { faults, is_invalid, .. } = findings;
        let has_error = self.syntax_error(rewrites.iter().map(|it| &*it.1))?.is_some();
        *is_invalid = has_error && self.syntax_error([self.source.text()])?.is_some();
        let is_suspect = has_error && !*is_invalid;
        for (kind, text) in rewrites {
            if text.lines().count() != self.source.text().lines().count() {
                faults.push(format!("the {kind} rewrite moves a line"));
            }
            if is_suspect && let Some(error) = self.syntax_error([&*text])? {
                faults.push(format!("the {kind} rewrite does not parse: {error}"));
            }
            // The compiler's parser does not look into macros.
            if plain.functions.iter().any(|it| it.marks.template || it.marks.conditional) {
                let lost = self.lost_in(Source::new(text), plain);
                faults.extend(lost.map(|why| format!("the {kind} rewrite does not parse: {why}")));
            }
        }
        Ok(())
    }

    fn rewrite<'o>(
        &self,
        outline: &'o Outline,
        more: impl IntoIterator<Item = &'o Insert>,
        replacements: &[(Span, String)],
    ) -> String {
        let probes = outline.units.iter().flat_map(|it| it.inserts.iter().chain(&it.const_inserts));
        splice(self.source, probes.chain(more).collect(), replacements, "runtime")
    }

    /// Why a function that had a graph has none once it is rewritten.
    fn lost_in(&self, rewritten: Source, plain: &Outline) -> Option<String> {
        let again = match Outline::read_among(&rewritten, id(), self.macros, Depth::Control) {
            Ok(again) => again,
            Err(problem) => return Some(problem.message),
        };
        let before = refused(self.source, plain);
        let mut now = refused(&rewritten, &again).into_iter();
        now.find(|(line, why)| why.contains(" at line ") && before.iter().all(|it| it.0 != *line))
            .map(|it| it.1)
    }

    /// What the compiler's parser says of these texts, each as a module that starts on a new line.
    fn syntax_error<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Result<Option<String>> {
        let mut command = Command::new("rustc");
        command.args(["-", "-Zparse-crate-root-only", "--error-format=short", "--cap-lints=allow"]);
        command.args(["--edition", self.edition]).env("RUSTC_BOOTSTRAP", "1");
        let mut rustc = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut input = rustc.stdin.take().context("it was piped")?;
        for text in texts {
            writeln!(input, "mod m {{ {}\n}}", text.trim_start_matches('\u{feff}'))?;
        }
        drop(input);
        let done = rustc.wait_with_output()?;
        let errors = String::from_utf8_lossy(&done.stderr);
        Ok((!done.status.success()).then(|| errors.lines().next().unwrap_or_default().to_owned()))
    }
}

fn refused(source: &Source, outline: &Outline) -> Vec<(usize, String)> {
    let functions = outline.functions.iter();
    functions
        .filter_map(|it| Some((source.line(it.head.start), it.flow.as_ref().err()?.clone())))
        .collect()
}

fn graphs(outline: &Outline) -> Vec<(Fingerprint, Option<usize>)> {
    let functions = outline.functions.iter();
    functions.map(|it| (it.id, it.flow.as_ref().ok().map(|it| it.graph.links.len()))).collect()
}

fn nesting(tokens: TokenStream) -> usize {
    let depth = |token| if let TokenTree::Group(it) = token { nesting(it.stream()) + 1 } else { 0 };
    tokens.into_iter().map(depth).max().unwrap_or(0)
}
