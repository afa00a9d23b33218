//! Tells the recorder where cargo's build directory is, so that tests need no set-up.

use std::path::PathBuf;

fn main() {
    let variable = |name| std::env::var_os(name).expect("cargo sets this for build scripts");
    // OUT_DIR is ROOT/[TRIPLE/]PROFILE/build/…
    let out = PathBuf::from(variable("OUT_DIR"));
    let out = out.canonicalize().unwrap_or(out);
    let mut above = out.ancestors().skip_while(|dir| !dir.ends_with("build")).skip(2);
    let root = above.find(|dir| !dir.ends_with(variable("TARGET"))).unwrap_or(&out);
    println!("cargo::rustc-env=CFGMARK_BUILD_ROOT={}", root.display());
    println!(
        "cargo::rustc-check-cfg=cfg(cfgmark_driven, cfgmark_diverting, cfgmark_deep, cfgmark_trial)"
    );
    println!("cargo::rerun-if-changed=build.rs");
}
