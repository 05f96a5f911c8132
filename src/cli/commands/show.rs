//! `show`: one finding in full, with the source around it.

use serde::Serialize;

use crate::audit::{Item, Layout, State, Triage};
use crate::cli::commands::findings;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::output::page::Page;
use crate::contract::Location;
use crate::findings::{Defect, path_of, place_of};
use crate::report::Report;
use crate::rules::RuleSet;
use crate::source;
use crate::support::text;

/// A finding may span a whole file, and a line may be a whole bundle.
const MAX_MARKED_LINES: u32 = 200;
const MAX_LINE_CHARS: usize = 400;
const LABEL_WIDTH: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// A finding's id or a beginning that no other has, or the id of a work block
    id: String,
    /// How many lines of source to show before and after
    #[arg(long, value_name = "N", default_value_t = 5)]
    context: u32,
    /// Print it as a task for a fixing agent or a ticket, as a work block always is
    #[arg(long)]
    task: bool,
}

#[derive(Serialize)]
struct Shown<'a> {
    finding: Item<'a>,
    source: Excerpt,
}

#[derive(Serialize, Default)]
struct Excerpt {
    /// Whether the file differs from the one that was audited.
    file_changed: bool,
    note: Option<String>,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    number: u32,
    text: String,
    /// Whether the finding points at it.
    marked: bool,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let layout = common.layout()?;
    let triage = Triage::load(&layout)?;
    let block = triage.report.work_blocks.iter().find(|it| it.id == args.id);
    if args.task || block.is_some() {
        let (ids, after) = block.map_or((std::slice::from_ref(&args.id), &[][..]), |it| {
            (&it.finding_ids, &it.depends_on)
        });
        let mut findings = Vec::new();
        for id in ids {
            let item = triage.find(id)?;
            let lines = excerpt(&layout, &triage.report, item, args.context).lines;
            let source =
                text::join(lines.iter().map(|it| format!("{}|{}", it.number, it.text)), "\n");
            findings.extend(
                (block.is_none() || item.state == State::Open).then_some((item.defect, source)),
            );
        }
        let task = crate::report::task(&findings, triage.report.commit.as_deref(), after);
        return common.emit_document("task", &task.to_string()).map(|()| Exit::Success);
    }
    let finding = triage.find(&args.id)?;
    let source = excerpt(&layout, &triage.report, finding, args.context);
    common.emit(&Shown { finding, source }, describe)?;
    Ok(Exit::Success)
}

fn excerpt(layout: &Layout, report: &Report, item: Item, context: u32) -> Excerpt {
    let none = |file_changed, note| Excerpt { file_changed, note: Some(note), lines: Vec::new() };
    let (defect, coverage) = (item.defect, &report.coverage);
    let path = path_of(&defect.finding);
    if item.state == State::Resolved {
        return none(true, "It is resolved: its code has changed or is gone.".to_owned());
    }
    // A reviewer can name any file, such as one that holds the user's keys.
    let reviewed = coverage.reviewed.iter().map(|it| &it.path);
    if !reviewed.chain(coverage.not_reviewed.iter().map(|it| &it.path)).any(|it| it == path) {
        return none(false, "The file was not in the audit's scope, and is not shown.".to_owned());
    }
    let source = match source::read(&layout.root, path) {
        Ok(source) => source,
        Err(error) => return none(true, format!("The file can no longer be read: {error}.")),
    };
    let file_changed = defect.file_hash.is_some_and(|hash| hash != source.hash);
    let traced = crate::findings::retrace(path, &source, &[defect], &[]).pop();
    let moved = traced.filter(|it| it.file_hash == Some(source.hash));
    let note = file_changed.then(|| match &moved {
        Some(it) => format!("the same code is now at {}.", place_of(&it.finding)),
        None => "these lines may no longer hold the code that was meant.".to_owned(),
    });
    let note = note.map(|it| format!("The file has changed since the audit; {it}"));
    let lines = lines_around(moved.as_ref().unwrap_or(defect), &source.text, context);
    let missing = || lines.is_empty().then(|| "The file has no such lines.".to_owned());
    Excerpt { file_changed, note: note.or_else(missing), lines }
}

fn lines_around(defect: &Defect, source: &str, context: u32) -> Vec<Line> {
    let location = defect.finding.affected_files.first();
    let marked = location.and_then(|at| {
        let start = at.line_start?;
        let end = at.line_end.unwrap_or(start);
        Some(start..=end.clamp(start, start.saturating_add(MAX_MARKED_LINES)))
    });
    let (start, end) = marked.clone().map_or((1, 1), |lines| lines.into_inner());
    let shown = start.saturating_sub(context)..=end.saturating_add(context);
    // The whole file is searched, since a key may begin above the lines that are shown.
    let secrets = RuleSet::embedded().map(|it| it.secrets_in([(path_of(&defect.finding), source)]));
    let secrets = secrets.unwrap_or_default();
    let line = |(number, line)| Line {
        number,
        text: text::clip(&secrets.mask(line), MAX_LINE_CHARS).into_owned(),
        marked: marked.as_ref().is_some_and(|lines| lines.contains(&number)),
    };
    (1..=u32::MAX).zip(source.lines()).filter(|(it, _)| shown.contains(it)).map(line).collect()
}

fn describe(Shown { finding: item, source }: &Shown) -> String {
    let (defect, finding) = (item.defect, &item.defect.finding);
    let mut page = Page::default();
    page.paragraph("", &finding.title);
    page.paragraph(
        "",
        &format!("{} ({}, {})", finding.id, finding.severity, findings::traits(item)),
    );
    page.gap();
    page.paragraph("", &finding.summary);
    page.gap();
    page.line(&place_of(finding));
    source.note.iter().for_each(|note| page.paragraph("", note));
    let digits = source.lines.last().map_or(0, |line| line.number.to_string().len());
    for Line { number, text, marked } in &source.lines {
        page.line(&format!("{} {number:>digits$} | {text}", if *marked { '>' } else { ' ' }));
    }
    let quote = finding.affected_files.first().and_then(|at| at.quote.as_ref());
    let is_in_doubt = source.note.is_some() || item.state == State::Ungrounded;
    if let Some(quote) = quote.filter(|_| is_in_doubt) {
        page.line("The reviewer quoted:");
        quote.lines().for_each(|line| page.line(&format!("  | {line}")));
    }
    page.gap();

    let kind = std::iter::once(&finding.category).chain(&finding.cwe);
    let by = defect.verified_by.as_ref().map(|it| format!(" by {it}")).unwrap_or_default();
    let verdict = defect.verdict_reason.as_ref().map(|it| format!("{}{by}: {it}", defect.verdict));
    let dismissal = defect.dismissed.as_deref().or(item.unmerged_dismissal);
    let (confidence, grounding) = (finding.confidence, defect.grounding);
    let fields: [(&str, Vec<String>); 13] = [
        ("Dismissal", Vec::from_iter(dismissal.map(str::to_owned))),
        ("Evidence", finding.evidence.clone()),
        ("Impact", Vec::from_iter(finding.impact.clone())),
        ("Likelihood", Vec::from_iter(finding.likelihood.clone())),
        ("Reproduce", finding.reproduction.clone()),
        ("Remedy", Vec::from_iter(finding.remediation.clone())),
        ("Also at", finding.affected_files.iter().skip(1).map(place).collect()),
        ("Owners", defect.owners.clone()),
        ("First seen", Vec::from_iter(defect.first_seen.as_ref().map(ToString::to_string))),
        ("Related", finding.related_findings.clone()),
        ("Category", vec![text::join(kind, ", ")]),
        ("Verdict", Vec::from_iter(verdict)),
        ("Reviewer", vec![format!("{} ({confidence} confidence, {grounding})", defect.reviewer)]),
    ];
    for (label, values) in fields {
        for (label, value) in std::iter::once(label).chain(std::iter::repeat("")).zip(values) {
            page.paragraph(&format!("{label:LABEL_WIDTH$}"), &value);
        }
    }
    page.finish()
}

fn place(Location { path, line_start, .. }: &Location) -> String {
    line_start.map_or_else(|| path.clone(), |line| format!("{path}:{line}"))
}
