fn main() -> std::process::ExitCode {
    // Cargo passes the subcommand's name before the user's arguments.
    let arguments =
        std::env::args_os().enumerate().filter(|(at, word)| *at != 1 || word != "cfgmark");
    cfgmark::main(arguments.map(|(_, word)| word))
}
