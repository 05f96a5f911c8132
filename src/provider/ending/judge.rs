//! The one function that decides how an attempt ended, and which of its results count.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::Fault;
use crate::contract::{
    AuditResult, AuditTask, Completeness, Ending, Outcome, Strictness, Validated, reported_error,
    validate,
};
use crate::provider::answer;
use crate::tools::FileRead;

/// No model has a smaller context, so a lower count says nothing about the size of one.
const SMALLEST_CONTEXT: u64 = 2000;

/// What a backend saw of an attempt.
#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    /// The array of results, not yet validated.
    pub answer: Option<Value>,
    /// Results outside the answer: drafts, and what is left of an answer that was cut off.
    pub fragments: Vec<Value>,
    /// How the worker stopped. `Success` means that it reported its completion.
    pub ending: Ending,
    /// Whether the worker exited by itself, with an error of no known kind.
    pub is_plain_exit: bool,
    pub prompt: Option<PromptCheck>,
    pub reads: Vec<FileRead>,
}

impl From<Ending> for Reply {
    fn from(ending: Ending) -> Self {
        Self {
            answer: None,
            fragments: Vec::new(),
            ending,
            is_plain_exit: false,
            prompt: None,
            reads: Vec::new(),
        }
    }
}

/// How much of its prompt a model was given.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PromptCheck {
    /// The fewest tokens that any tokenizer makes of the prompt. Most make twice as many.
    least: u64,
    /// The input of one request, as the provider reported it.
    reported: u64,
}

impl PromptCheck {
    pub fn new(prompt: &str, reported: Option<u64>) -> Option<Self> {
        let words = prompt.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        let least = (words.count() + prompt.lines().count()) as u64;
        reported.filter(|&tokens| tokens > 0).map(|reported| Self { least, reported })
    }

    fn overflow(self) -> Option<Ending> {
        let Self { least, reported } = self;
        (reported.max(SMALLEST_CONTEXT) < least).then(|| {
            let detail =
                format!("the model read {reported} tokens of a prompt of more than {least}");
            let context_tokens = (reported >= SMALLEST_CONTEXT).then_some(reported);
            Ending { context_tokens, ..Ending::new(Outcome::ContextTooLong, detail) }
        })
    }
}

#[derive(Debug)]
pub struct Judgement {
    pub ending: Ending,
    /// The results that count as reviews.
    pub results: Vec<AuditResult>,
    /// The findings outside those results, which are kept but cover no file.
    pub unfinished: Vec<AuditResult>,
    /// The errors in the answer, for the next prompt.
    pub feedback: Vec<String>,
    pub reads: Vec<FileRead>,
}

pub fn judge(reply: Reply, tasks: &[AuditTask], now: Timestamp) -> Judgement {
    let Reply { answer, fragments, ending: stopped, is_plain_exit, prompt, reads } = reply;
    let usage = stopped.usage;
    let given = answer.as_ref().and_then(Value::as_array).into_iter().flatten();
    let Validated { mut results, issues } =
        answer.as_ref().map(|it| check(it, tasks)).unwrap_or_default();

    // Linters exit with an error because they found something.
    let has_content = results.iter().any(|it| !it.findings.is_empty() || !it.verdicts.is_empty());
    let is_plain_exit =
        is_plain_exit && matches!(stopped.outcome, Outcome::Crash | Outcome::Killed);
    let has_finished = stopped.outcome == Outcome::Success || (is_plain_exit && has_content);
    let overflow = prompt.and_then(PromptCheck::overflow).filter(|_| has_finished);
    if !has_finished || overflow.is_some() {
        results.clear();
    }

    let is_open = |id: &str| results.iter().all(|result| result.task_id != id);
    let errors = || issues.iter().filter(|issue| issue.is_error());
    let unanswered = tasks.iter().map(|task| &task.task_id).filter(|id| is_open(id));
    let unexplained = unanswered.clone().filter(|&id| errors().all(|issue| issue.task_id != *id));
    let unexplained = unexplained.map(|id| format!("task {id} got no result"));
    let mut feedback: Vec<_> = errors().map(ToString::to_string).collect();
    feedback.extend(unexplained.filter(|_| has_finished && overflow.is_none()));

    let now = now.to_zoned_datetime(TimeZone::system());
    let carried = given.clone().find_map(reported_error).map(|it| Fault::saying(&it).ending(&now));
    let ending = match (overflow, carried.filter(|it| it.outcome != Outcome::Crash)) {
        (Some(overflow), _) => overflow,
        _ if unanswered.count() == 0 => Ending::new(Outcome::Success, ""),
        (_, Some(carried)) if has_finished || is_plain_exit => carried,
        _ if has_finished || (is_plain_exit && !feedback.is_empty()) => {
            Ending::new(Outcome::BadOutput, feedback.first().cloned().unwrap_or_default())
        }
        _ => stopped,
    };
    match ending.outcome {
        Outcome::Success => feedback.clear(),
        Outcome::BadOutput if feedback.is_empty() => feedback.push(ending.detail.clone()),
        _ => {}
    }

    // Only the findings matter here, so the rest of each result is taken from its task.
    let bare = given.chain(&fragments).filter_map(|result| {
        let named = tasks.iter().find(|task| result["task_id"] == task.task_id);
        let task = named.or(tasks.first().filter(|_| result["task_id"].is_null()))?;
        let mut bare = serde_json::json!({"task_id": task.task_id, "findings": result["findings"].as_array()?});
        answer::restore_task_fields(&mut bare, tasks);
        Some(bare)
    });
    let mut unfinished = check(&bare.collect(), tasks).results;
    let counted: HashSet<_> =
        results.iter().flat_map(|it| &it.findings).map(|it| &it.title).collect();
    for result in unfinished.iter_mut().filter(|it| !is_open(&it.task_id)) {
        result.findings.retain(|finding| !counted.contains(&finding.title));
    }
    unfinished.retain(|result| !result.findings.is_empty());
    Judgement { ending: Ending { usage, ..ending }, results, unfinished, feedback, reads }
}

fn check(answer: &Value, tasks: &[AuditTask]) -> Validated {
    validate(answer, tasks, Strictness::Lenient, Completeness::Subset)
}
