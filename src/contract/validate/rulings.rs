//! The verdicts on a task's claims. None is required, since not every worker knows of them.

use std::collections::HashSet;

use super::checker::{Checker, Field, some_of};
use super::optional;
use crate::contract::{AuditTask, Ruling};

/// A lenient check drops a verdict that it cannot read, and keeps the result.
pub fn read(checker: &mut Checker, field: &Field, task: Option<&AuditTask>) -> Vec<Ruling> {
    let mut ruled = HashSet::new();
    let read = |item: Field| {
        let ruling = read_one(checker, &item, task)?;
        let is_first = ruled.insert(ruling.id.clone());
        if !is_first {
            checker.slip(&item.key("id"), "a claim that has no verdict yet", "dropped");
        }
        is_first.then_some(ruling)
    };
    field.items().filter_map(read).collect()
}

fn read_one(checker: &mut Checker, item: &Field, task: Option<&AuditTask>) -> Option<Ruling> {
    let claims = || task.map_or(&[][..], |task| &task.claims).iter().map(|it| it.id.as_str());
    let is_claim = |id: &String| task.is_none() || claims().any(|claim| claim == id);
    let id = optional::text(&item.key("id")).filter(is_claim);
    if id.is_none() {
        let what = format!("the id of a claim of this task ({})", some_of(claims()));
        checker.slip(&item.key("id"), what, "dropped");
    }
    let verdict = checker.name(&item.key("verdict"));
    if verdict.is_none() {
        checker.slip(&item.key("verdict"), "confirmed, refuted or uncertain", "dropped");
    }
    // Nobody could check a verdict that gives no reason.
    let reason = optional::text(&item.key("reason"));
    if reason.is_none() {
        checker.slip(&item.key("reason"), "a non-blank string", "dropped");
    }
    let given = item.key("severity");
    let severity = checker.name(&given);
    if severity.is_none() && !given.is_absent() {
        checker.slip(&given, "critical, high, medium, low or info", "ignored");
    }
    Some(Ruling { id: id?, verdict: verdict?, reason: reason?, severity })
}
