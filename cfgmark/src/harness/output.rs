//! Reads the outcomes of tests from what the harness printed.

use super::Outcome;

#[derive(Debug, Default)]
pub struct Transcript {
    /// Each `test NAME ... RESULT`, in order. The name ends as printed, as in `x - should panic`.
    pub results: Vec<(String, Outcome)>,
    /// The tests that failed, if the harness got as far as saying so. Unlike the lines above,
    /// this cannot be garbled by what tests print, and is there in every format.
    pub failures: Option<Vec<String>>,
}

impl Transcript {
    pub fn parse(output: &str) -> Transcript {
        let mut transcript = Transcript::default();
        let mut running = None;
        // The last list of names since the harness began to sum up, and whether it is of failures.
        let mut summary: Option<(Vec<String>, bool)> = None;
        for line in output.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            if let Some(counts) = line.strip_prefix("test result: ") {
                let listed = summary.take().filter(|it| it.1).map(|it| it.0).unwrap_or_default();
                let agrees = counts.contains(&format!("; {} failed;", listed.len()));
                transcript.failures = agrees.then_some(listed);
            } else if line == "failures:" || line == "successes:" {
                summary = Some((Vec::new(), line == "failures:"));
            } else if let Some((names, _)) = &mut summary {
                names.extend(line.strip_prefix("    ").map(str::to_owned));
            } else {
                let (before, result) = line.rsplit_once(" ... ").unwrap_or(("", line));
                running = before.split_once("test ").map(|(_, name)| name).or(running);
                let outcome = match result {
                    "ok" => Outcome::Passed,
                    "FAILED" => Outcome::Failed,
                    _ if result.starts_with("ignored") && !before.is_empty() => Outcome::Ignored,
                    _ => continue,
                };
                if let Some(name) = running.take() {
                    transcript.results.push((name.to_owned(), outcome));
                    // So the summary that came before was of another harness, in a child process.
                    transcript.failures = None;
                }
            }
        }
        transcript
    }

    /// The doctests that had a program to run.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        let ran = self.results.iter().filter(|(name, outcome)| {
            *outcome != Outcome::Ignored
                && !name.ends_with(" - compile")
                && !name.ends_with(" - compile fail")
        });
        ran.map(|(name, _)| Transcript::bare(name))
    }

    /// A name without the words that the harness adds when it prints a result.
    pub fn bare(name: &str) -> &str {
        let modes = [" - should panic", " - compile", " - compile fail"];
        modes.iter().find_map(|mode| name.strip_suffix(mode)).unwrap_or(name)
    }
}

#[cfg(test)]
mod tests {
    use super::{Outcome::*, *};

    fn results(transcript: &Transcript) -> Vec<(&str, Outcome)> {
        transcript
            .results
            .iter()
            .map(|(name, outcome)| (Transcript::bare(name), *outcome))
            .collect()
    }

    #[test]
    fn what_a_failed_test_printed_is_not_taken_for_a_result() {
        let transcript = Transcript::parse(
            "running 3 tests\ntest a - should panic ... ok\ntest b ... FAILED\ntest c ... ignored, slow\n\n\
             failures:\n\n---- b stdout ----\ntest a ... FAILED\n    a\n\nfailures:\n    b\n\n\
             test result: FAILED. 1 passed; 1 failed; 1 ignored\n",
        );
        assert_eq!(results(&transcript), [("a", Passed), ("b", Failed), ("c", Ignored)]);
        assert_eq!(transcript.failures.unwrap(), ["b"]);
    }

    #[test]
    fn damaged_output_gives_only_what_it_holds() {
        let seeds = [
            "running 2 tests\ntest a - should panic ... ok\ntest src/é.rs - b (line 3) ... FAILED\n\n\
             failures:\n    b\n\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n",
            "test c ... ignored, slow\nthread 'c' (7) panicked at src/a.rs:3:9:\nwhy\nok\n",
        ];
        crate::mutate::fuzz_text(&seeds, 2000, |output| {
            let Transcript { results, failures } = Transcript::parse(output);
            let passed = results.iter().filter(|it| it.1 == Passed).count();
            assert!(passed <= output.matches("ok\n").count());
            let names = results.iter().map(|it| &it.0).chain(failures.iter().flatten());
            let panics = crate::harness::Panic::all_in(output);
            assert!(names.chain(panics.iter().map(|it| &it.file)).all(|it| output.contains(it)));
        });
    }

    #[test]
    fn a_run_that_was_cut_off_keeps_the_results_before_the_cut() {
        let transcript = Transcript::parse("test a ... hello\nok\ntest b ... ");
        assert_eq!(results(&transcript), [("a", Passed)]);
        assert_eq!(transcript.failures, None);
    }
}
