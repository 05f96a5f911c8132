//! The verdicts on a task's claims. None is required, since not every worker knows of them.

use std::collections::{HashMap, HashSet};

use super::checker::{Checker, Field, some_of};
use super::optional;
use crate::contract::{AuditResult, AuditTask, Ruling};

/// A verdict may be on a claim of any of the `siblings`, the tasks of the same packet. A lenient
/// check drops one that it cannot read, and keeps the result.
pub fn read(
    checker: &mut Checker,
    field: &Field,
    task: Option<&AuditTask>,
    siblings: &[&AuditTask],
) -> Vec<Ruling> {
    let claims = siblings.iter().flat_map(|task| &task.claims).map(|claim| claim.id.as_str());
    let claims = task.map(|_| claims.collect::<Vec<_>>());
    let mut ruled = HashSet::new();
    let read = |item: Field| {
        let ruling = read_one(checker, &item, claims.as_deref())?;
        let is_first = ruled.insert(ruling.id.clone());
        if !is_first {
            checker.repairable(&item.key("id"), "a claim that has no verdict yet", "dropped");
        }
        is_first.then_some(ruling)
    };
    field.items().filter_map(read).collect()
}

/// Moves each verdict to the result of the task that holds its claim, so that each result is whole.
pub fn move_to_own_results(results: &mut [AuditResult], tasks: &HashMap<&str, &AuditTask>) {
    let mut given = HashMap::new();
    for result in results.iter_mut().filter(|it| tasks.contains_key(it.task_id.as_str())) {
        for ruling in result.verdicts.drain(..) {
            given.entry((result.unit_id.clone(), ruling.id.clone())).or_insert(ruling);
        }
    }
    for result in results {
        let claims = tasks.get(result.task_id.as_str()).into_iter().flat_map(|task| &task.claims);
        let own =
            claims.filter_map(|claim| given.remove(&(result.unit_id.clone(), claim.id.clone())));
        result.verdicts.extend(own);
    }
}

/// `claims` is `None` if the task is unknown, and then any id is accepted.
fn read_one(checker: &mut Checker, item: &Field, claims: Option<&[&str]>) -> Option<Ruling> {
    let is_claim = |id: &String| claims.is_none_or(|claims| claims.contains(&id.as_str()));
    let id = optional::text(&item.key("id")).filter(is_claim);
    if id.is_none() {
        let ids = some_of(claims.unwrap_or_default().iter().copied());
        let what = format!("the id of a claim of this packet ({ids})");
        checker.repairable(&item.key("id"), what, "dropped");
    }
    let verdict = checker.name(&item.key("verdict"));
    if verdict.is_none() {
        checker.repairable(&item.key("verdict"), "confirmed, refuted or uncertain", "dropped");
    }
    // Nobody could check a verdict that gives no reason.
    let reason = optional::text(&item.key("reason"));
    if reason.is_none() {
        checker.repairable(&item.key("reason"), "a non-blank string", "dropped");
    }
    let given = item.key("severity");
    let severity = checker.name(&given);
    if severity.is_none() && !given.is_absent() {
        checker.repairable(&given, "critical, high, medium, low or info", "ignored");
    }
    let cites = item.key("cites");
    let cites = cites.items().filter_map(|it| serde_json::from_value(it.value?.clone()).ok());
    Some(Ruling {
        id: id?,
        verdict: verdict?,
        reason: reason?,
        cites: cites.collect(),
        severity,
        title: optional::text(&item.key("title")),
        same_as: optional::text(&item.key("same_as")),
    })
}
