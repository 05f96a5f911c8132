//! The check of a whole answer, and of each result in it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::checker::{Checker, Field, Strictness, describe, some_of};
use super::finding::Expected;
use super::{Issue, coverage, duplicates, finding, optional, rulings};
use crate::contract::{AuditResult, AuditTask};
use crate::support::text::clip;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    /// Any of the tasks may be answered. A lenient check joins the results for one task, and a
    /// strict one keeps the first that is valid.
    Subset,
    /// Any of the tasks may be answered, once.
    Distinct,
    /// Every task must be answered, once.
    Exact,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Validated {
    /// The results that have no error, at most one a task, with paths spelled as the task does.
    pub results: Vec<AuditResult>,
    pub issues: Vec<Issue>,
}

impl Validated {
    pub fn has_errors(&self) -> bool {
        self.issues.iter().any(Issue::is_error)
    }

    /// One line for each error.
    pub fn errors(&self) -> Vec<String> {
        self.issues.iter().filter(|issue| issue.is_error()).map(Issue::to_string).collect()
    }

    /// The results if there is no error at all, or else the errors.
    pub fn all_or_nothing(self) -> Result<Vec<AuditResult>, Vec<String>> {
        if self.has_errors() { Err(self.errors()) } else { Ok(self.results) }
    }
}

/// Checks every result in `payload`. With no `tasks`, each is only checked against itself.
pub fn validate(
    payload: &Value,
    tasks: &[AuditTask],
    strictness: Strictness,
    completeness: Completeness,
) -> Validated {
    let mut validated = Validated::default();
    let Some(elements) = payload.as_array() else {
        let message = format!("expected an array of results, got {}", describe(Some(payload)));
        validated.issues.push(Issue::of_payload("results", message));
        return validated;
    };
    let by_id: HashMap<&str, &AuditTask> =
        tasks.iter().map(|task| (task.task_id.as_str(), task)).collect();
    let mut with_claims: HashMap<&String, Vec<&AuditTask>> = HashMap::new();
    for task in tasks.iter().filter(|task| !task.claims.is_empty()) {
        with_claims.entry(&task.unit_id).or_default().push(task);
    }
    let mut answered = HashSet::new();
    let mut accepted = HashSet::new();

    let elements = match (strictness, completeness) {
        (Strictness::Lenient, Completeness::Subset) => duplicates::joined(elements),
        _ => elements.iter().map(Cow::Borrowed).enumerate().collect(),
    };
    for &(index, ref element) in &elements {
        let result = Field::root(element);
        let id_field = result.key("task_id");
        let id = element["task_id"].as_str().filter(|_| id_field.text().is_some());
        let task = id.and_then(|id| by_id.get(id).copied());
        let label = match (task, id) {
            (Some(task), _) => task.task_id.clone(),
            (None, Some(id)) => clip(id, 200).into_owned(),
            (None, None) => format!("result[{index}]"),
        };
        let mut checker = Checker::new(index, label, strictness);
        if id.is_some() && task.is_none() && !tasks.is_empty() {
            let ids = some_of(tasks.iter().map(|task| task.task_id.as_str()));
            checker.expected(&id_field, format_args!("the id of an assigned task ({ids})"));
        }
        if id.is_some_and(|id| !answered.insert(id)) && completeness != Completeness::Subset {
            checker.error(&id_field, "this task already has a result; give exactly one a task");
        }
        let siblings =
            task.and_then(|task| with_claims.get(&task.unit_id)).map_or(&[][..], Vec::as_slice);
        let result =
            read_result(&mut checker, &result, task, siblings).filter(|_| !checker.has_errors());
        validated.results.extend(result.filter(|_| accepted.insert(id)));
        validated.issues.extend(checker.into_issues());
    }

    rulings::move_to_own_results(&mut validated.results, &by_id);

    if completeness == Completeness::Exact {
        let missing = tasks.iter().filter(|task| answered.insert(&task.task_id));
        let message = "this task has no result; give one, with empty findings if there are none";
        validated.issues.extend(missing.map(|task| Issue::of_payload(&task.task_id, message)));
    }
    validated
}

// Every reader looks at all of its fields before it gives up, so that no issue hides another.
fn read_result(
    checker: &mut Checker,
    result: &Field,
    task: Option<&AuditTask>,
    siblings: &[&AuditTask],
) -> Option<AuditResult> {
    checker.object(result, "task_id, unit_id, pass_id, lens, file_coverage and findings")?;
    if let Some(error) = result.value.and_then(reported_error) {
        let message =
            format_args!("the result reports an error, so it is no review: {}", clip(&error, 200));
        checker.error(&result.key("error"), message);
    }
    let task_id = checker.text(&result.key("task_id"));
    let unit_id =
        checker.same_as_task(&result.key("unit_id"), task.map(|task| task.unit_id.as_str()));
    let pass_id =
        checker.same_as_task(&result.key("pass_id"), task.map(|task| task.pass_id.as_str()));
    let lens = checker.lens(&result.key("lens"), task.map(|task| &task.lens));
    let (file_coverage, files) = coverage::read(checker, &result.key("file_coverage"), task);

    let expected = Expected { lens: task.map(|task| task.lens.clone()).or(lens.clone()), files };
    let findings = finding::read_all(checker, &result.key("findings"), &expected);
    let verdicts = rulings::read(checker, &result.key("verdicts"), task, siblings);
    Some(AuditResult {
        task_id: task_id?,
        unit_id: unit_id?,
        pass_id: pass_id?,
        lens: lens?,
        file_coverage,
        findings: findings?,
        resolved_findings: optional::texts(&result.key("resolved_findings")),
        verdicts,
        notes: optional::texts(&result.key("notes")),
    })
}

/// The error that a result, or the object around the results, says it had.
pub fn reported_error(result: &Value) -> Option<String> {
    let is_set = |value: &&Value| match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => **value != 0,
    };
    let status = result
        .get("status")
        .filter(|it| matches!(it.as_str(), Some("error" | "failed" | "incomplete")));
    let error =
        ["error", "errors", "is_error"].iter().find_map(|key| result.get(key).filter(is_set));
    error.or(status).map(|error| error.as_str().map_or_else(|| error.to_string(), str::to_owned))
}
