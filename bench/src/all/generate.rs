//! Writes the workspaces that are ten times the usual size.

use super::subject::{Names, Subject};
use crate::project::Project;
use anyhow::Result;
use std::fmt::Write;
use std::fs;
use std::path::Path;

/// A module has this many lines without its tests.
pub const MODULE_LINES: usize = 1000;
const FUNCTION_LINES: usize = 25;
const FUNCTIONS: usize = MODULE_LINES / FUNCTION_LINES;
/// Each function calls the one before it, in chains of this length.
const CHAIN: usize = 5;

/// The bodies that functions take in turn. `K` stands for a number of the function's own.
const BODIES: [&str; 4] = [
    "    let mut lap = 0;
    while lap < a % 5 {
        if total % 3 == 0 && b > K {
            total += lap * 2;
        } else if total % 7 == 1 || b == lap {
            total += b % 11;
        } else {
            total ^= K;
        }
        lap += 1;
    }
    if a > b {
        total += a - b;
    } else {
        total += 1;
    }
    let rest = total % 13;
    total += rest * K;",
    "    let kind = match (a + b) % 6 {
        0 => K,
        1 | 2 => a % 17,
        3 if b > 500 => b / 2,
        _ => {
            total += 3;
            total % 19
        }
    };
    if kind == K {
        return kind % 1000;
    }
    let (low, high) = (kind % 16, kind / 16);
    if low > high && total > 10 {
        total -= 10;
    }
    total += low;
    total += high;",
    "    let digits = [a % 10, b % 10, K % 10, total % 10];
    for digit in digits {
        if digit == 0 {
            continue;
        }
        if digit > 8 {
            break;
        }
        total += digit;
    }
    let Some(less) = total.checked_sub(K) else {
        return total % 1000;
    };
    total = less * 3;
    if total % 2 == 1 {
        total += b;
    }
    total += 1;",
    "    let mut text = String::new();
    if a % 2 == 0 {
        text.push('K');
    }
    if b % 3 == 0 {
        text.push_str(\"K\");
    }
    match text.parse::<u32>() {
        Ok(number) if number > 50 => total += number % 100,
        Ok(number) => total += number,
        Err(_) => total += 2,
    }
    let double = |value: u32| value % 500 * 2;
    total = double(total);
    if text.is_empty() || total < a {
        total += 5;
    }
    total += a % 3;",
];

/// A workspace of equal packages. Its tests are named `t0`, `t1` and so on in modules `m0`, `m1`
/// and so on, and those of a module call its functions in turn.
pub fn modules(packages: usize, modules: usize, tests_in_each: usize) -> Result<Subject> {
    let project = Project::empty()?;
    let mut random = fastrand::Rng::with_seed(1);
    let members = Vec::from_iter((0..packages).map(|number| format!("p{number}")));
    let manifest = format!("[workspace]\nresolver = '3'\nmembers = {members:?}\n");
    fs::write(project.root().join("Cargo.toml"), manifest)?;
    for member in &members {
        let list: String = (0..modules).map(|number| format!("pub mod m{number};\n")).collect();
        let source = package(&project.root().join(member), member, &list)?;
        for number in 0..modules {
            fs::write(source.join(format!("m{number}.rs")), module(tests_in_each, &mut random)?)?;
        }
    }
    let names = Names {
        package: "p0",
        file: "p0/src/m0.rs",
        function: "p0::m0::f0",
        plain: "p0::m0::f10",
        test: "p0::m0::t0",
        fault: ["total % 1000\n}", "total % 1000 + 1000\n}"],
    };
    Subject::new(project, names)
}

fn module(tests: usize, random: &mut fastrand::Rng) -> Result<String> {
    let mut text = String::new();
    for number in 0..FUNCTIONS {
        let body = BODIES[number % BODIES.len()].replace("'K'", "'7'");
        let body = body.replace('K', &random.u32(1..200).to_string());
        let start = match number % CHAIN {
            0 => "a + b".to_owned(),
            _ => format!("f{}(b, a + 1)", number - 1),
        };
        writeln!(text, "/// Mixes two numbers into one below 1,000.")?;
        writeln!(text, "pub fn f{number}(a: u32, b: u32) -> u32 {{\n    let mut total = {start};")?;
        writeln!(text, "{body}\n    total += {number};\n    total % 1000\n}}\n")?;
    }
    for number in 0..tests {
        // The ends of the chains come early, so that a few tests reach much of the code.
        let (function, a, b) =
            (number * (2 * CHAIN - 1) % FUNCTIONS, random.u32(..1000), random.u32(..1000));
        writeln!(
            text,
            "#[test]\nfn t{number}() {{\n    assert!(f{function}({a}, {b}) < 1000);\n}}\n"
        )?;
    }
    Ok(text)
}

/// One test of the kernels' loop that branches at random.
pub fn markers(markers: u64) -> Result<Subject> {
    let project = Project::empty()?;
    let kernel = include_str!("../../kernels/src/long_runs.rs");
    let test = format!(
        "\n#[test]\nfn runs() {{\n    let laps = {markers} / MARKERS_PER_LAP;\n    \
         assert!(random(laps) < 3 * laps);\n}}\n"
    );
    package(project.root(), "long", &format!("{kernel}{test}"))?;
    let names = Names {
        package: "long",
        file: "src/lib.rs",
        function: "random",
        plain: "random",
        test: "runs",
        fault: ["state & 1 == 0 { 1 }", "state & 1 == 0 { 4 }"],
    };
    Subject::new(project, names)
}

/// Returns the directory of its source.
fn package(directory: &Path, name: &str, root: &str) -> Result<std::path::PathBuf> {
    let source = directory.join("src");
    fs::create_dir_all(&source)?;
    fs::write(
        directory.join("Cargo.toml"),
        format!("[package]\nname = '{name}'\nedition = '2024'\n"),
    )?;
    fs::write(source.join("lib.rs"), root)?;
    Ok(source)
}
