//! The HTML report on regex-syntax: its size, and the time to write it and to open it.

#[path = "../../tests/page/browser.rs"]
mod browser;

use crate::Target;
use crate::peers::tools::{self, Setup, Tool};
use crate::table::Table;
use anyhow::{Result, ensure};
use browser::Browser;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// It has the most links.
const LARGEST: &str = "regex_syntax::hir::print::Writer::visit_pre";

#[derive(clap::Args)]
pub struct Options {
    /// The browser to open the page in
    #[arg(long, default_value = "chromium")]
    chromium: PathBuf,
}

pub fn run(options: &Options) -> Result<Vec<Target>> {
    let cfgmark = tools::build_cfgmark()?;
    let source = crate::project::download("regex-syntax", "0.8.12")?;
    let setup = Setup::new(&source, Tool::Cfgmark(&cfgmark))?;
    setup.build_and_test()?;

    let mut table =
        Table::new(&["Criteria", "Size", "Written in", "Responds in", "Largest function"]);
    let mut worst = [0.0_f64; 3];
    for (name, flags) in [("default", &[][..]), ("`all`", &["--criterion=all"])] {
        let written = setup
            .time_command(&[&["report", "--format=html", "-o", "page.html"], flags].concat())?;
        let page = setup.root().join("page.html");
        let size = page.metadata()?.len() as f64 / 1e6;
        let [overview, largest] = [String::new(), format!("#fn={LARGEST}")]
            .map(|fragment| response(&options.chromium, &page, &fragment));
        let (overview, largest) = (overview?, largest?);
        let times = [written, overview, largest].map(|it| format!("{it:.2} s"));
        table.row(name, [format!("{size:.1} MB")].into_iter().chain(times));
        worst = [worst[0].max(size), worst[1].max(written), worst[2].max(overview).max(largest)];
    }
    println!("{table}");
    let claims = [("is", "MB", 10.0), ("is written in", "s", 2.0), ("responds in", "s", 1.0)];
    let targets = claims.into_iter().zip(worst).map(|((verb, unit, most), figure)| Target {
        claim: format!("the page {verb} {figure:.2} {unit} at worst (under {most})"),
        met: figure < most,
    });
    Ok(targets.collect())
}

/// The best time of three, each in a new browser, from asking for the page until the key for the
/// next gap has lit one.
fn response(chromium: &Path, page: &Path, fragment: &str) -> Result<f64> {
    (0..3).try_fold(f64::INFINITY, |best, _| {
        let mut browser = Browser::start(chromium)?;
        browser.eval("0")?;
        let began = Instant::now();
        browser.open(page, fragment)?;
        browser.press("n")?;
        let is_lit = browser.eval("document.querySelector('.link.lit') != null")?;
        ensure!(is_lit == true, "the key lit nothing");
        Ok(best.min(began.elapsed().as_secs_f64()))
    })
}
