//! The machine against rustc: all that compiled code does, the machine must allow.

mod generate;
mod paths;
mod values;

use cfgmark_flow::{Decoder, Event, Fingerprint, Flow, Id, Outline, Source};
use cfgmark_symbolic::{
    CrateId, CrateSource, Engine, Exploration, Level, Obstacle, Program, Run, Solver,
};
use std::process::Command;

/// A file as the machine and the graph builder read it.
struct Subject {
    source: Source,
    outline: Outline,
    program: Program,
}

impl Subject {
    fn new(text: String) -> Subject {
        let source = Source::new(text);
        let outline = Outline::read(&source, Fingerprint::of_file("sample", "lib.rs")).unwrap();
        let files = vec![("", &source)];
        let program =
            Program::read(vec![CrateSource { is_2015: false, dependencies: Vec::new(), files }]);
        Subject { source, outline, program }
    }

    fn function(&self, name: &str) -> &cfgmark_flow::Function {
        self.outline.functions.iter().find(|it| it.name == name).unwrap()
    }

    fn flow(&self, name: &str) -> &Flow {
        self.function(name).flow.as_ref().unwrap()
    }

    fn explore(
        &self,
        name: &str,
        level: Level,
        checks_overflow: bool,
    ) -> Result<Exploration, Obstacle> {
        let id = self
            .program
            .function_at(CrateId::new(0), &self.source, self.function(name).head)
            .unwrap();
        Engine::new(&self.program, id, self.flow(name), Solver::default()).explore(
            level,
            checks_overflow,
            10_000,
            &|| false,
        )
    }
}

/// What a report would take a run to have passed.
fn events(flow: &Flow, decoder: &Decoder, run: &Run) -> Vec<Event> {
    let mut events = Vec::new();
    for stretch in flow.stretches(&run.probes, run.ending) {
        decoder.decode(stretch, |hop| events.extend(&decoder.hops()[hop])).unwrap();
    }
    events
}

/// What a program prints.
fn output_of(code: &str, checks_overflow: bool) -> String {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("main.rs"), code).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args([
        "main.rs",
        "--edition=2024",
        "--cap-lints=allow",
        &format!("-Coverflow-checks={checks_overflow}"),
    ]);
    let built = rustc.current_dir(&directory).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    String::from_utf8(Command::new(directory.path().join("main")).output().unwrap().stdout).unwrap()
}

/// The machine recurses as deep as the code and its calls do.
fn with_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .stack_size(cfgmark_flow::STACK_BYTES)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}
