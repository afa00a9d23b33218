//! Reads the command line, with what the commands have in common.

use super::Cli;
use clap::parser::ValueSource;
use clap::{CommandFactory, Parser};
use std::ffi::OsString;
use std::path::PathBuf;

/// `arguments` start with the program's name. Bad usage ends the process.
pub(super) fn parse(mut arguments: Vec<OsString>) -> Cli {
    if let Some(format) = format_of_file(&arguments) {
        arguments.insert(2, format!("--format={format}").into());
    }
    Cli::parse_from(arguments)
}

/// The format that the output's extension names, if no flag chooses one.
fn format_of_file(arguments: &[OsString]) -> Option<String> {
    let mut cli = Cli::command();
    let matches = cli.try_get_matches_from_mut(arguments).ok()?;
    let (name, given) = matches.subcommand()?;
    let flag =
        |long| cli.find_subcommand(name)?.get_arguments().find(|it| it.get_long() == Some(long));
    let (format, output) = (flag("format")?, flag("output")?);
    let extension = given.get_one::<PathBuf>(output.get_id().as_str())?.extension()?.to_str()?;
    let id = format.get_id().as_str();
    let is_open = given.value_source(id) == Some(ValueSource::DefaultValue)
        && given.get_raw(id)?.all(|it| it == "text");
    let is_format = format.get_possible_values().iter().any(|it| it.get_name() == extension);
    (is_open && is_format).then(|| extension.to_owned())
}

#[test]
fn a_file_names_its_format_unless_a_flag_does() {
    let format =
        |line: &str| format_of_file(&line.split(' ').map(OsString::from).collect::<Vec<_>>());
    assert_eq!(format("cfgmark graph f -o f.svg").as_deref(), Some("svg"));
    assert_eq!(format("cfgmark test --output=out/r.html -- x").as_deref(), Some("html"));
    assert_eq!(format("cfgmark graph f -o f.svg --format text"), None);
    assert_eq!(format("cfgmark report --open -o r.json"), None);
    assert_eq!(format("cfgmark paths f -o f.svg"), None);
    assert_eq!(format("cfgmark export f.json"), None);
}
