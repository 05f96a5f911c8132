//! The verdict of a task that checks other reviews, and the tasks that it proposes.

use super::Scope;
use super::checker::{Checker, Field};
use super::coverage::Files;
use crate::contract::result::Verification;
use crate::contract::{AuditTask, Priority};

const TAG: &str = AuditTask::VERIFICATION_TAG;

pub fn read(
    checker: &mut Checker,
    field: &Field,
    task: Option<&AuditTask>,
    scope: &Scope,
) -> Option<Verification> {
    if field.is_absent() {
        return None;
    }
    if task.is_some_and(|task| !task.is_verification()) {
        checker.warn(field, format_args!("only a task tagged {TAG} needs this; leave it out"));
        // Nobody asked for it, so it is not worth another review.
        if checker.is_lenient() {
            return None;
        }
    }
    checker.object(field, "verified and needs_followup")?;
    let verified = checker.flag(&field.key("verified"));
    let needs_followup = checker.flag(&field.key("needs_followup"));
    let concerns = checker.strings(&field.key("concerns"));
    let coverage_concerns = checker.strings(&field.key("coverage_concerns"));
    let confidence_concerns = checker.strings(&field.key("confidence_concerns"));
    let proposed = field.key("followup_tasks");
    let mut followup_tasks = Vec::new();
    if !proposed.is_absent() && checker.array(&proposed, "tasks").is_some() {
        followup_tasks.extend(proposed.items().filter_map(|task| read_task(checker, &task, scope)));
    }
    Some(Verification {
        verified: verified?,
        needs_followup: needs_followup?,
        concerns,
        coverage_concerns,
        confidence_concerns,
        followup_tasks,
    })
}

fn read_task(checker: &mut Checker, task: &Field, scope: &Scope) -> Option<AuditTask> {
    checker.object(task, "task_id, unit_id, pass_id, lens, file_paths and rationale")?;
    let task_id = checker.text(&task.key("task_id"));
    let unit_id = checker.text(&task.key("unit_id"));
    let pass_id = checker.text(&task.key("pass_id"));
    let lens = checker.lens(&task.key("lens"), scope.lens.as_ref());
    let rationale = checker.text(&task.key("rationale"));
    let priority = task.key("priority");
    let priority =
        if priority.is_absent() { Some(Priority::default()) } else { checker.choice(&priority) };
    let file_paths = read_paths(checker, &task.key("file_paths"), &scope.files);
    let tags = checker.strings(&task.key("tags"));

    let counted = |path: &String| Some((path.clone(), scope.files.lines(path)?));
    Some(AuditTask {
        task_id: task_id?,
        unit_id: unit_id?,
        pass_id: pass_id?,
        lens: lens?,
        file_line_counts: file_paths.iter().flatten().filter_map(counted).collect(),
        file_paths: file_paths?,
        rationale: rationale?,
        priority: priority?,
        tags,
        claims: Vec::new(),
        open_findings: Vec::new(),
    })
}

fn read_paths(checker: &mut Checker, field: &Field, files: &Files) -> Option<Vec<String>> {
    checker.filled_array(field, "paths")?;
    let read = |item: Field| {
        let path = item.text().map(|path| files.normalise(path));
        checker.require(&item, files, path.filter(|path| files.contains(path)))
    };
    Some(field.items().filter_map(read).collect())
}
