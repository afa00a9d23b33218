fn main() -> std::process::ExitCode {
    cfgmark::main(std::env::args_os())
}
