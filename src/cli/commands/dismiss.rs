//! `dismiss`: records that findings do not count, or takes that back.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde::Serialize;

use crate::audit::{DismissalsEditor, Layout, State, Triage, complete_id};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::output::page::Page;
use crate::findings::{Dismissal, path_of};
use crate::support::files;

#[derive(clap::Args)]
pub struct Args {
    /// The findings' ids, or beginnings that no other has
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why they do not count, for whoever reads the file
    #[arg(long, value_name = "TEXT", required_unless_present = "undo", value_parser = parse_reason)]
    reason: Option<String>,
    /// Make them count again
    #[arg(long, conflicts_with = "reason")]
    undo: bool,
    /// Take the findings from this audit-findings.json, such as one from a build server
    #[arg(long, value_name = "FILE", conflicts_with = "undo")]
    report: Option<PathBuf>,
}

fn parse_reason(text: &str) -> Result<String, &'static str> {
    let reason = Some(text.trim().to_owned()).filter(|it| !it.is_empty());
    reason.ok_or("a reason cannot be blank; say why the finding does not count")
}

#[derive(Serialize)]
struct Outcome {
    file: PathBuf,
    dismissed: Vec<Dismissal>,
    restored: Vec<Dismissal>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let layout = common.layout()?;
    let mut editor = DismissalsEditor::open(layout.dismissals())?;
    let mut outcome = Outcome { file: layout.dismissals(), dismissed: vec![], restored: vec![] };
    match &args.reason {
        Some(reason) => outcome.dismissed = to_add(&layout, args, reason)?,
        None => outcome.restored = to_remove(&layout, editor.entries(), &args.ids)?,
    }
    outcome.dismissed.iter().try_for_each(|it| editor.put(it.clone()))?;
    outcome.restored.iter().for_each(|it| editor.remove(&it.id));
    editor.save()?;
    common.emit(&outcome, describe)?;
    Ok(Exit::Success)
}

fn to_add(
    layout: &Layout,
    Args { ids, report, .. }: &Args,
    reason: &str,
) -> anyhow::Result<Vec<Dismissal>> {
    let triage = match report {
        Some(path) => Triage::of(
            layout,
            files::read_json(path).context("--report takes the audit-findings.json of a run")?,
        )?,
        None => {
            Triage::load(layout).context("to use a downloaded report, name it with --report")?
        }
    };
    each_once(ids, |prefix| {
        let item = triage.find(prefix)?;
        let finding = &item.defect.finding;
        ensure!(
            item.state != State::Resolved,
            "{} is resolved, and needs no dismissal",
            finding.id
        );
        Ok(Dismissal {
            id: triage.dismissals.get(&finding.id).map_or(&finding.id, |it| &it.id).clone(),
            reason: reason.to_owned(),
            path: path_of(finding).to_owned(),
            title: finding.title.clone(),
            category: finding.category.clone(),
            lens: Some(finding.lens.clone()),
            severity: Some(finding.severity),
            cwe: finding.cwe.clone(),
            anchor: item.defect.anchor,
        })
    })
}

fn to_remove(
    layout: &Layout,
    present: &[Dismissal],
    ids: &[String],
) -> anyhow::Result<Vec<Dismissal>> {
    // A report only adds the ids that this store has for the same findings.
    let aliases = Triage::load(layout).map(|it| it.dismissals).unwrap_or_default();
    each_once(ids, |prefix| {
        let known = present.iter().map(|it| &it.id).chain(aliases.keys());
        let id = complete_id(prefix, known.map(String::as_str))?;
        let id = id.map(|id| aliases.get(id).map_or(id, |it| it.id.as_str()));
        present.iter().find(|it| Some(it.id.as_str()) == id).cloned().with_context(|| {
            format!("{} has no dismissal {prefix:?}", layout.dismissals().display())
        })
    })
}

fn each_once(
    ids: &[String],
    look_up: impl Fn(&str) -> anyhow::Result<Dismissal>,
) -> anyhow::Result<Vec<Dismissal>> {
    let mut found = ids.iter().map(|id| look_up(id)).collect::<anyhow::Result<Vec<_>>>()?;
    found.sort_by(|a, b| a.id.cmp(&b.id));
    found.dedup_by(|a, b| a.id == b.id);
    Ok(found)
}

fn describe(Outcome { file, dismissed, restored }: &Outcome) -> String {
    let mut page = Page::default();
    for (verb, list) in [("Dismissed", dismissed), ("Restored", restored)] {
        list.iter().for_each(|it| page.paragraph(&format!("{verb} {}  ", it.id), &it.title));
    }
    page.line(&format!("Saved in {}", file.display()));
    page.line("Commit it to share this. The reports follow with the next run.");
    if !dismissed.is_empty() {
        page.line("A run with --since REF honours a dismissal once REF has it.");
    }
    page.finish()
}
