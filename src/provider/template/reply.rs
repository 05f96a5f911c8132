//! Reads the answer and the ending from what a template worker printed and wrote.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::contract::{Ending, Outcome, reported_error};
use crate::process::{Status, Transcript};
use crate::provider::answer::{self, Found};
use crate::provider::ending::{
    Reply, failure_of, fault_in_logs, is_throttle, opens_as_error, with_advice,
};
use crate::store::AttemptDir;
use crate::support::files;

pub const MAX_ANSWER_BYTES: u64 = 16 << 20;

/// The answer in a results file; `Nothing` if there is no such file.
pub fn read_results_file(path: &Path) -> Found {
    match files::read_text(path, MAX_ANSWER_BYTES) {
        Ok(text) if text.trim().is_empty() => Found::Nothing,
        Ok(text) => match answer::find(&text) {
            Found::Nothing => Found::Malformed("the results file holds no AuditResult".to_owned()),
            found => found,
        },
        Err(error) if error.kind() == ErrorKind::NotFound => Found::Nothing,
        Err(error) => Found::Malformed(format!("cannot read the results file: {error}")),
    }
}

fn without<'a>(log: &'a str, echo: &str) -> Cow<'a, str> {
    match echo.trim() {
        echo if echo.is_empty() || log.len() < echo.len() => Cow::Borrowed(log),
        echo => Cow::Owned(log.replace(echo, "")),
    }
}

pub fn read_reply(folder: &AttemptDir, transcript: &Transcript, now: Timestamp) -> Reply {
    // Some wrappers log their prompt, and the source in it may say anything.
    let prompt = files::read_text(&folder.prompt(), MAX_ANSWER_BYTES).unwrap_or_default();
    let [stdout, stderr] =
        [&transcript.stdout, &transcript.stderr].map(|log| without(log, &prompt));
    let printed = answer::find(&stdout);
    let stdout_attempts_answer = !matches!(printed, Found::Nothing);
    let written = files::read_text(&folder.audit_results(), MAX_ANSWER_BYTES).unwrap_or_default();
    let fragments: Vec<_> = [&*stdout, &written].into_iter().flat_map(answer::fragments).collect();
    let found = match (read_results_file(&folder.audit_results()), printed) {
        (Found::Answer(Value::Array(written)), Found::Answer(Value::Array(printed))) => {
            Found::Answer(answer::joined([printed, written]).into())
        }
        // The file may be a placeholder, and the real answer the one that was cut off.
        (Found::Answer(_), Found::Truncated)
            if answer::fragments(&written).is_empty()
                && ["task_id", "<think"].iter().any(|it| stdout.contains(it)) =>
        {
            Found::Truncated
        }
        (written @ Found::Answer(_), _) | (written @ Found::Truncated, _) => written,
        (Found::Nothing, printed) | (_, printed @ Found::Answer(_)) => printed,
        (written, _) => written,
    };
    let failure = failure_of(transcript);
    let last_line = stdout.trim_end().lines().next_back().unwrap_or_default();
    let last_error =
        serde_json::from_str::<Value>(last_line).ok().filter(|it| it.get("task_id").is_none());
    // An empty array answers no task. Scripts print one when their request fails.
    let has_answer = found != Found::Nothing && found != Found::Answer(Value::Array(Vec::new()));
    // A worker that exits 0 with an answer, even a bad one, was served, whatever it logs: a retry
    // loop that succeeds in silence leaves the same stderr as a worker that gave up.
    let served =
        failure.is_none() && has_answer && last_error.as_ref().and_then(reported_error).is_none();
    // A worker that exits 0 prints a model's words, unless they open as an error does.
    let is_prose = stdout_attempts_answer || (failure.is_none() && !opens_as_error(&stdout));
    // A worker that had to be stopped has outlived any error that it mentioned on the way.
    let stopped = transcript.exit.cut_short.is_some();
    let now = now.to_zoned_datetime(TimeZone::system());
    let fault = (!served && !stopped).then(|| fault_in_logs(&stdout, &stderr, is_prose, &now));
    let (login, setup) =
        ("Check the key that the worker sends", "Check the worker's model and address");
    // A linter logs its findings as well, and they may speak of any error.
    let is_quoted = |fault: &Ending| match &found {
        Found::Answer(answer) if !fragments.is_empty() => {
            !is_throttle(fault.outcome) || answer.to_string().contains(&fault.detail)
        }
        _ => false,
    };
    let fault = fault.flatten().filter(|fault| !is_quoted(fault));
    let fault = fault.map(|fault| with_advice(fault, "the worker", login, setup));
    let answer = found.into_answer();
    let ending = fault.or(failure).unwrap_or_else(|| match &answer {
        Ok(_) => Ending::new(Outcome::Success, ""),
        Err(problem) => Ending::new(Outcome::BadOutput, problem),
    });
    // A shell reports a signal, or a command that it could not run, with 126 or more; `timeout` with 124.
    let is_plain_exit = !stopped && matches!(transcript.exit.status, Status::Exited(1..124));
    Reply { answer: answer.ok(), fragments, ending, is_plain_exit, prompt: None, reads: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THROTTLE: &str = "Error: 429 Too Many Requests\n";

    fn outcome_of_exit_0(stdout: &str, stderr: &str) -> Outcome {
        let folder = tempfile::tempdir().unwrap();
        let exit = Status::Exited(0).into();
        let logs = Transcript { exit, stdout: stdout.into(), stderr: stderr.into() };
        let folder = AttemptDir::at(folder.path().to_owned());
        read_reply(&folder, &logs, Timestamp::UNIX_EPOCH).ending.outcome
    }

    #[test]
    fn an_empty_array_does_not_hide_a_throttle() {
        assert_eq!(outcome_of_exit_0("[]\n", THROTTLE), Outcome::RateLimited);
    }

    #[test]
    fn a_clean_result_counts_after_a_logged_throttle_unless_it_ends_with_an_error() {
        let clean = r#"[{"task_id": "a", "findings": []}]"#;
        assert_eq!(outcome_of_exit_0(clean, THROTTLE), Outcome::Success);
        let failed = format!("{clean}\n{{\"error\": \"failed\"}}");
        assert_eq!(outcome_of_exit_0(&failed, THROTTLE), Outcome::RateLimited);
    }
}
