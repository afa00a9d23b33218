//! The compiler, wrapper and runners that the user's cargo would use.

use super::settings::Settings;
use super::shims::RUNNER;
use crate::project::selection::Selection;
use anyhow::{Context, Result, ensure};
use cargo_config2::{PathAndArgs, ResolveOptions};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

pub struct Toolchain {
    pub rustc: PathBuf,
    pub rustdoc: PathBuf,
    pub wrapper: Option<PathBuf>,
    /// What `rustc -vV` prints.
    pub version: String,
    pub host: String,
    /// The command that runs programs on each platform that is built for. It may be empty.
    pub runners: BTreeMap<String, Vec<OsString>>,
    /// Values for `--config` that put the shim in place of a runner that was given in that way.
    pub overrides: Vec<String>,
    pub moves_build_dir: bool,
}

impl Toolchain {
    pub fn find(selection: &Selection) -> Result<Toolchain> {
        const CANNOT_READ: &str = "cannot read cargo's configuration";
        let settings = Settings::read(&std::env::current_dir()?, &selection.packages.config);
        let settings = settings.context(CANNOT_READ)?;
        let (load, real) = (|it| settings.resolve(it).context(CANNOT_READ), |it| settings.real(it));
        let build = load(ResolveOptions::default())?.build;
        let rustc = build.rustc.map_or("rustc".into(), real);
        let output = Command::new(&rustc).arg("-vV").output().context("cannot run rustc")?;
        ensure!(
            output.status.success(),
            "rustc failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let version = String::from_utf8(output.stdout)?;
        let host = version
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .context("rustc names no host")?
            .to_owned();

        let config =
            load(ResolveOptions::default().host_triple(&host).rustc(PathAndArgs::new(&rustc)))?;
        let mut runners = BTreeMap::new();
        for target in config.build_target_for_config(&selection.build.target)? {
            let runner =
                config.runner(&target)?.map(|it| [vec![real(it.path).into()], it.args].concat());
            runners.insert(target.triple().to_owned(), runner.unwrap_or_default());
        }
        let overrides = runners.keys().filter_map(|it| settings.runner_override(it, [RUNNER, it]));
        Ok(Toolchain {
            overrides: overrides.collect(),
            rustc,
            rustdoc: build.rustdoc.map_or("rustdoc".into(), real),
            wrapper: build.rustc_wrapper.filter(|it| !it.as_os_str().is_empty()).map(real),
            version,
            host,
            runners,
            moves_build_dir: build.build_dir.is_some(),
        })
    }
}
