//! The compiler, wrapper and runners that the user's cargo would use.

use anyhow::{Context, Result, ensure};
use cargo_config2::{Config, ResolveOptions};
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
    pub moves_build_dir: bool,
}

impl Toolchain {
    /// `targets` are from `--target`.
    pub fn find(targets: &[String]) -> Result<Toolchain> {
        let load = |options| {
            Config::load_with_options(std::env::current_dir()?, options)
                .context("cannot read cargo's configuration")
        };
        let build = load(ResolveOptions::default())?.build;
        let rustc = build.rustc.unwrap_or("rustc".into());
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

        let config = load(ResolveOptions::default().host_triple(&host))?;
        let mut runners = BTreeMap::new();
        for target in config.build_target_for_config(targets)? {
            let runner = config.runner(&target)?.map(|it| [vec![it.path.into()], it.args].concat());
            runners.insert(target.triple().to_owned(), runner.unwrap_or_default());
        }
        Ok(Toolchain {
            rustc,
            rustdoc: build.rustdoc.unwrap_or("rustdoc".into()),
            wrapper: build.rustc_wrapper.filter(|it| !it.as_os_str().is_empty()),
            version,
            host,
            runners,
            moves_build_dir: build.build_dir.is_some(),
        })
    }
}
