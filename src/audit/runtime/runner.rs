//! How test runners let on that they ran no test, which is neither a pass nor a failure.

use regex::Regex;

use super::command::TestCommand;
use crate::process::Status;

/// What a shell exits with when it cannot run, or cannot find, a program.
const NOT_RUNNABLE: [i32; 2] = [126, 127];
/// A failure to collect the tests, an error within pytest, a wrong use of it, and no tests found.
const PYTEST_DID_NOT_TEST: [i32; 4] = [2, 3, 4, 5];

/// A runner whose exit code does not tell. Flags can silence it, so silence is no evidence.
struct Runner {
    programs: &'static [&'static str],
    /// What it prints when some part of the project has no tests, or cannot be built.
    idle: &'static str,
    /// What it prints when a test has run.
    busy: &'static str,
}

const RUNNERS: [Runner; 3] = [
    Runner {
        programs: &["go"],
        idle: r"(?m)\[(no test files|no tests to run|build failed|setup failed)\]|^go: |^no packages",
        busy: r#"(?m)^(ok|FAIL)\s+\S+\s+(\(cached\)|[0-9.]+s)[^\[\n]*$|^\s*--- (PASS|FAIL)|"Test":"#,
    },
    Runner {
        programs: &["cargo"],
        idle: r"(?m)^running 0 tests|^error",
        busy: r"(?m)^running [1-9]|^error: (doc)?test failed|^\s*Starting [1-9]",
    },
    Runner {
        programs: &["mvn", "mvnw"],
        idle: r"(?m)BUILD (SUCCESS|FAILURE)|^\[ERROR\]",
        busy: r"[Tt]ests run: [1-9]|There (are|were) test failures",
    },
];

pub fn tested_nothing(command: &TestCommand, status: &Status, streams: [&str; 2]) -> bool {
    let Status::Exited(code) = status else { return false };
    let is = |word: &str, name: &str| word.rsplit('/').next() == Some(name);
    let prints = |pattern| {
        let pattern = Regex::new(pattern).expect("the pattern is a valid constant");
        streams.iter().any(|stream| pattern.is_match(stream))
    };
    if NOT_RUNNABLE.contains(code) {
        return true;
    }
    if command.words().any(|word| is(word, "pytest")) {
        return PYTEST_DID_NOT_TEST.contains(code) || prints(r"No module named pytest\s*$");
    }
    let runner =
        RUNNERS.iter().find(|it| it.programs.iter().any(|name| is(&command.program, name)));
    runner.is_some_and(|runner| prints(runner.idle) && !prints(runner.busy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suite_that_ran_no_test_is_told_from_one_that_passed_or_failed() {
        for (program, code, output, expected) in [
            ("bin/pytest", 0, "", false),
            ("bin/pytest", 1, "", false),
            ("bin/pytest", 1, "python: No module named pytest\n", true),
            ("bin/pytest", 5, "", true),
            ("mocha", 5, "", false),
            ("npm", 127, "", true),
            ("go", 0, "?   \tm\t[no test files]\n", true),
            ("go", 0, "ok  \tm\t0.002s [no tests to run]\n", true),
            ("go", 1, "FAIL\tm [build failed]\nFAIL\n", true),
            ("go", 0, "?   \tm\t[no test files]\nok  \tm/a\t(cached)\n", false),
            ("go", 1, "go: downloading a v1\nFAIL\tm\t0.002s\nFAIL\n", false),
            ("cargo", 0, "running 0 tests\n", true),
            ("cargo", 101, "error: could not compile `m`\n", true),
            ("cargo", 0, "running 1 test\nrunning 0 tests\n", false),
            ("cargo", 101, "error: test failed, to rerun pass `--lib`\n", false),
            ("mvn", 1, "[INFO] BUILD FAILURE\n[ERROR] Could not resolve dependencies\n", true),
            ("./mvnw", 0, "[INFO] No tests to run.\n[INFO] BUILD SUCCESS\n", true),
            ("mvn", 1, "[ERROR] Tests run: 1, Failures: 1\n[INFO] BUILD FAILURE\n", false),
            ("mvn", 0, "", false),
        ] {
            let command = TestCommand { program: program.into(), args: Vec::new(), manifest: None };
            let found = tested_nothing(&command, &Status::Exited(code), ["", output]);
            assert_eq!(found, expected, "{program} {code} {output}");
        }
    }
}
