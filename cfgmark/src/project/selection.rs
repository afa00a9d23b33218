//! Cargo's flags for choosing packages, targets and builds.

use clap::Args;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Args, Clone, Debug, Default)]
pub struct Selection {
    #[command(flatten)]
    pub packages: Packages,
    #[command(flatten)]
    pub targets: Targets,
    #[command(flatten)]
    pub build: Build,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Packages, as in cargo")]
pub struct Packages {
    /// Only this package
    #[arg(short, long, value_name = "SPEC")]
    pub package: Vec<String>,
    /// Every member of the workspace
    #[arg(long, alias = "all")]
    pub workspace: bool,
    /// Leave out this package
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    pub exclude: Vec<String>,
    /// The Cargo.toml to start from
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Where builds and records are kept
    #[arg(long, value_name = "DIR")]
    pub target_dir: Option<PathBuf>,
    /// Override a cargo setting
    #[arg(long, value_name = "KEY=VALUE|PATH", hide_short_help = true)]
    pub config: Vec<String>,
    /// Fail if Cargo.lock would change
    #[arg(long, hide_short_help = true)]
    pub locked: bool,
    /// Use no network
    #[arg(long, hide_short_help = true)]
    pub offline: bool,
    /// Both --locked and --offline
    #[arg(long, hide_short_help = true)]
    pub frozen: bool,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Tests, as in cargo")]
pub struct Targets {
    /// The library's unit tests
    #[arg(long, hide_short_help = true)]
    pub lib: bool,
    /// This binary's unit tests
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub bin: Vec<String>,
    /// Every binary's unit tests
    #[arg(long, hide_short_help = true)]
    pub bins: bool,
    /// This integration test
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub test: Vec<String>,
    /// Unit and integration tests
    #[arg(long, hide_short_help = true)]
    pub tests: bool,
    /// This example's tests
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub example: Vec<String>,
    /// Every example's tests
    #[arg(long, hide_short_help = true)]
    pub examples: bool,
    /// This benchmark, run as a test
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub bench: Vec<String>,
    /// Every benchmark, run as a test
    #[arg(long, hide_short_help = true)]
    pub benches: bool,
    /// Everything but doctests
    #[arg(long, hide_short_help = true)]
    pub all_targets: bool,
    /// Doctests
    #[arg(long, hide_short_help = true)]
    pub doc: bool,
}

/// Records tell what each build held, so these matter only to commands that build.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Builds, as in cargo")]
pub struct Build {
    /// Turn on these features
    #[arg(short = 'F', long, hide_short_help = true)]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long, hide_short_help = true)]
    pub all_features: bool,
    /// Leave off the default features
    #[arg(long, hide_short_help = true)]
    pub no_default_features: bool,
    /// Build with the release profile
    #[arg(short, long, hide_short_help = true)]
    pub release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub profile: Option<String>,
    /// Build for this platform
    #[arg(long, value_name = "TRIPLE", hide_short_help = true)]
    pub target: Vec<String>,
}

/// A command line in the making.
#[derive(Default)]
pub struct Flags(pub Vec<OsString>);

impl Flags {
    pub fn switch(mut self, name: &str, on: bool) -> Flags {
        self.0.extend(on.then(|| name.into()));
        self
    }

    pub fn values<T: Into<OsString>>(
        mut self,
        name: &str,
        all: impl IntoIterator<Item = T>,
    ) -> Flags {
        self.0.extend(all.into_iter().flat_map(|value| [name.into(), value.into()]));
        self
    }
}

impl Selection {
    /// All but `--profile`, which nextest spells in its own way, and `--target-dir`.
    pub fn flags(&self) -> Flags {
        let Selection { packages, targets, build } = self;
        Flags([packages.common_flags().0, targets.flags().0].concat())
            .values("--package", &packages.package)
            .switch("--workspace", packages.workspace)
            .values("--exclude", &packages.exclude)
            .values("--features", &build.features)
            .switch("--all-features", build.all_features)
            .switch("--no-default-features", build.no_default_features)
            .switch("--release", build.release)
            .values("--target", &build.target)
    }
}

impl Packages {
    /// The flags that every cargo command takes.
    pub fn common_flags(&self) -> Flags {
        Flags::default()
            .values("--manifest-path", &self.manifest_path)
            .values("--config", &self.config)
            .switch("--locked", self.locked)
            .switch("--offline", self.offline)
            .switch("--frozen", self.frozen)
    }
}

impl Targets {
    pub fn flags(&self) -> Flags {
        Flags::default()
            .switch("--lib", self.lib)
            .values("--bin", &self.bin)
            .switch("--bins", self.bins)
            .values("--test", &self.test)
            .switch("--tests", self.tests)
            .values("--example", &self.example)
            .switch("--examples", self.examples)
            .values("--bench", &self.bench)
            .switch("--benches", self.benches)
            .switch("--all-targets", self.all_targets)
            .switch("--doc", self.doc)
    }

    pub fn is_default(&self) -> bool {
        self.flags().0.is_empty()
    }

    pub fn has_doctests(&self) -> bool {
        self.doc || self.is_default()
    }
}
