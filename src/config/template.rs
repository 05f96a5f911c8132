//! Worker commands with placeholders.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use strum::VariantNames;

use super::problem::nearest;
use crate::support::text;

/// The schema pattern for text that must not be blank.
pub const NOT_BLANK: &str = r"\S";

section! {
    /// A worker command.
    pub struct Template {
        /// The program and its arguments, with placeholders such as `{promptPath}`.
        /// No shell reads them.
        #[serde(deserialize_with = "arguments", skip_serializing_if = "Vec::is_empty")]
        #[schemars(length(min = 1), inner(pattern(NOT_BLANK)))]
        pub command_template: Vec<String> = Vec::new(),

        /// Environment variables that the worker gets, beside those it inherits.
        #[serde(deserialize_with = "variables")]
        pub env: BTreeMap<String, String> = BTreeMap::new(),
    }
}

/// What `{name}` can stand for in a template.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames, strum::EnumMessage)]
#[strum(serialize_all = "camelCase")]
pub enum Placeholder {
    /// The audited repository.
    RepoRoot,
    /// The attempt's id, as in `task.json`.
    RunId,
    /// The `obligation_id` in `task.json`.
    ObligationId,
    /// The prompt, which is also on stdin.
    PromptPath,
    /// The attempt's `task.json`.
    TaskPath,
    /// The `result.json` that `worker-run` writes.
    ResultPath,
    /// Where the worker writes its answer, unless it prints it.
    AuditResultsPath,
    /// Where the worker's stdout is kept.
    StdoutPath,
    /// Where the worker's stderr is kept.
    StderrPath,
    /// The setting `ui_mode`.
    UiMode,
    /// The setting `timeout_ms`.
    TimeoutMs,
    /// The model. If none is set, it is empty and the run warns.
    Model,
    /// The `worker-run` command, as a JSON array.
    WorkerCommandJson,
    /// The `worker-run` command, quoted for a POSIX shell.
    WorkerCommandShell,
}

/// Captures the word of `{word}`. A shell's `${word}` matches with no capture, and so is left alone.
static BRACED_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\$\{\w+\}|\{([A-Za-z_]\w*)\}").expect("the pattern is a valid constant")
});

impl Template {
    /// The argument list. A value is never searched for further placeholders.
    pub fn expand(&self, value: impl Fn(Placeholder) -> String) -> Vec<String> {
        let fill = |found: &Captures| {
            let placeholder = found.get(1).and_then(|word| word.as_str().parse().ok());
            placeholder.map_or_else(|| found[0].to_owned(), &value)
        };
        let expand = |argument: &String| BRACED_WORD.replace_all(argument, &fill).into_owned();
        self.command_template.iter().map(expand).collect()
    }

    pub fn uses(&self, placeholder: Placeholder) -> bool {
        let mut words = self.command_template.iter().flat_map(|argument| braced_words(argument));
        words.any(|word| word.parse() == Ok(placeholder))
    }
}

fn braced_words(argument: &str) -> impl Iterator<Item = &str> {
    BRACED_WORD.captures_iter(argument).filter_map(|found| Some(found.get(1)?.as_str()))
}

pub(super) fn arguments<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let arguments = Vec::<String>::deserialize(input)?;
    let faults: Vec<String> = arguments
        .iter()
        .flat_map(|argument| braced_words(argument))
        .filter(|word| word.parse::<Placeholder>().is_err())
        .map(unknown_placeholder)
        .collect();
    if faults.is_empty() { Ok(arguments) } else { Err(D::Error::custom(faults.join(" Also: "))) }
}

pub(super) fn launcher<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let arguments = Vec::<String>::deserialize(input)?;
    let is_known =
        |word: &str| matches!(word.parse(), Ok(Placeholder::RepoRoot | Placeholder::RunId));
    if let Some(word) = arguments.iter().flat_map(|it| braced_words(it)).find(|it| !is_known(it)) {
        return Err(D::Error::custom(format!(
            "unknown placeholder {{{word}}}; a launcher takes {{repoRoot}} and {{runId}}"
        )));
    }
    Ok(arguments)
}

fn unknown_placeholder(word: &str) -> String {
    let fix = match nearest(word, Placeholder::VARIANTS.iter().copied()) {
        Some(known) => format!("did you mean {{{known}}}?"),
        None => format!(
            "use one of {}, or put a space inside braces that belong to a script.",
            text::join(Placeholder::VARIANTS.iter().map(|known| format!("{{{known}}}")), ", ")
        ),
    };
    format!("unknown placeholder {{{word}}}; {fix}")
}

pub(super) fn variables<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    let variables = BTreeMap::<String, String>::deserialize(input)?;
    if variables.keys().any(|name| name.is_empty() || name.contains(['=', '\0'])) {
        return Err(D::Error::custom("not a variable's name; write \"NAME\": \"value\""));
    }
    Ok(variables)
}
