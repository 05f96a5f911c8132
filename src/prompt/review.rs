//! The prompt for one packet.

use std::path::Path;

use anyhow::Context;
use serde::Serialize;

use super::listing::listing;
use super::render;
use crate::contract::{AuditResult, Claim, Lens, Outline, OutlineEntry};
use crate::plan::{Excerpts, Lenses, Packet, PacketFile, ReviewPacket, View};
use crate::source::SourceText;
use crate::support::text;

/// More errors than this add cost to a retry, and no insight.
const MAX_FEEDBACK: usize = 20;
/// This many outline entries go with a file that is sent whole.
const LEADING_ENTRIES: usize = 24;

/// What goes into the prompt for one packet.
pub struct Request<'a> {
    pub packet: &'a Packet,
    pub definitions: &'a Lenses,
    /// How the packet's files are linked to each other and to the rest.
    pub context: &'a ReviewPacket,
    pub brief: &'a str,
    pub project_notes: Option<&'a str>,
    /// The text of the packet's files, in their order.
    pub sources: &'a [SourceText],
    pub excerpts: &'a Excerpts,
    pub presentation: Presentation<'a>,
    /// Why the previous answer was rejected.
    pub feedback: &'a [String],
    pub root: &'a Path,
    pub delivery: Delivery<'a>,
}

/// How the source is put before the reviewer.
#[derive(Clone, Copy)]
pub enum Presentation<'a> {
    /// Every file, whole.
    Plain,
    /// One large file or a part of it, with the best entries of its outline.
    Outlined(&'a Outline),
    /// Only the outline of one file, which the reviewer has to read by itself.
    OutlineOnly(&'a Outline),
}

impl<'a> Presentation<'a> {
    pub fn of(outline: Option<&'a Outline>, outline_only: bool) -> Self {
        match outline {
            Some(outline) if outline_only => Self::OutlineOnly(outline),
            Some(outline) => Self::Outlined(outline),
            None => Self::Plain,
        }
    }
}

/// How the reviewer hands in its answer.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Delivery<'a> {
    /// In this file, or else on stdout.
    File { path: &'a Path },
    /// As an agent's last message. The agent gets [`system`] apart from the prompt.
    FinalMessage,
    /// On the stdin of this command.
    Submitted { command: &'a str, run_id: &'a str },
    /// In this file, which the command then checks and stores.
    Checked {
        path: &'a Path,
        command: &'a str,
        next_step: &'a str,
        run_id: &'a str,
        task_id: &'a str,
    },
}

#[derive(Serialize)]
struct ReviewView<'a> {
    packet_id: &'a str,
    instructions: &'static str,
    verifying: bool,
    brief: &'a str,
    brief_mark: String,
    mark: String,
    claims: Vec<String>,
    open_findings: Vec<String>,
    project_notes: Option<&'a str>,
    context: Vec<String>,
    lenses: Vec<LensView<'a>>,
    files: Vec<FileView>,
    excerpts: Vec<ExcerptView>,
    excerpts_left_out: usize,
    outline: Option<OutlineView>,
    blank_results: String,
    feedback: Vec<String>,
    root: String,
    delivery: Delivery<'a>,
}

#[derive(Serialize)]
struct LensView<'a> {
    name: &'a Lens,
    look_for: &'a str,
    leave_out: &'a str,
}

#[derive(Serialize)]
struct FileView {
    quoted_path: String,
    lines: u32,
    /// The lines that are shown, unless all are.
    part: Option<String>,
    /// What has become of the file, if it is shown as a change.
    change: Option<String>,
    numbered: String,
    /// The declarations of a changed file that are not shown.
    rest: String,
}

impl FileView {
    fn new(file: &PacketFile, text: &str) -> Self {
        let edit = file.view.edit();
        let change = edit.map(|edit| match &edit.renamed_from {
            Some(path) => format!("renamed from {path}"),
            None if file.source.is_deleted() => "deleted".to_owned(),
            None if edit.extent.base.is_none() => "new".to_owned(),
            None => "edited".to_owned(),
        });
        Self {
            quoted_path: quoted(&file.source.path),
            lines: file.source.lines,
            part: match &file.view {
                View::Part { lines, .. } => Some(format!("{}-{}", lines.start(), lines.end())),
                View::Whole | View::Change(_) | View::Slice { .. } => None,
            },
            change: change.as_deref().map(quoted),
            numbered: listing(text, &file.lines(), edit.map_or(&[], |edit| &edit.hunks)),
            rest: text::join(
                edit.iter().flat_map(|edit| &edit.outline).map(|it| one_line(it)),
                ", ",
            ),
        }
    }
}

#[derive(Serialize)]
struct ExcerptView {
    quoted_path: String,
    numbered: String,
}

#[derive(Serialize)]
struct OutlineView {
    quoted_path: String,
    lines: u32,
    anchors: Vec<String>,
}

impl OutlineView {
    fn new(file: &Outline, most: usize) -> Self {
        let entry = |OutlineEntry { kind, name, line, detail, .. }: &OutlineEntry| {
            let line = line.map_or_else(|| "-".to_owned(), |line| line.to_string());
            let detail = detail.as_ref().map(|it| format!(" | {it}")).unwrap_or_default();
            format!("{line} {kind} {name}{detail}")
        };
        Self {
            quoted_path: quoted(&file.path),
            lines: file.total_lines,
            anchors: file.anchors.iter().filter(|it| it.rank < most).map(entry).collect(),
        }
    }
}

/// The prompt for one packet. What all packets share comes first, so that providers can cache it.
pub fn review(request: &Request) -> anyhow::Result<String> {
    let Request { packet, definitions, sources, presentation, feedback, root, delivery, .. } =
        request;
    let tasks = packet.tasks();
    let mut lenses = Vec::new();
    let mut blank_results = Vec::new();
    for task in &tasks {
        let lens = definitions.definition(&task.lens).context("a lens has no definition")?;
        lenses.push(LensView {
            name: &task.lens,
            look_for: &lens.look_for,
            leave_out: &lens.leave_out,
        });
        // The blank result is invalid, so that a worker that only echoes its prompt does not pass.
        let mut blank = serde_json::to_value(AuditResult::covering(task, Vec::new()))?;
        blank["findings"] = "FILL IN".into();
        if packet.is_verification() {
            (blank["findings"], blank["verdicts"]) = (serde_json::json!([]), "FILL IN".into());
        }
        blank_results.push(blank.to_string());
    }
    let (sent, outline) = match presentation {
        Presentation::Plain => (*sources, None),
        Presentation::Outlined(file) => (*sources, Some(OutlineView::new(file, LEADING_ENTRIES))),
        Presentation::OutlineOnly(file) => (&[][..], Some(OutlineView::new(file, usize::MAX))),
    };
    let files: Vec<_> = packet
        .files
        .iter()
        .zip(sent)
        .map(|(file, source)| FileView::new(file, &source.text))
        .collect();
    let excerpts: Vec<_> = (request.excerpts.by_path.iter())
        .map(|(path, it)| ExcerptView {
            quoted_path: quoted(path),
            numbered: listing(&it.text, &it.lines, &[]),
        })
        .collect();
    let context = context_lines(request.context);
    let (claims, open_findings) = (json_lines(&packet.claims)?, json_lines(&packet.open_findings)?);
    let lists = context
        .iter()
        .chain(&claims)
        .chain(&open_findings)
        .chain(files.iter().map(|it| &it.numbered))
        .chain(excerpts.iter().map(|it| &it.numbered));
    let entries = outline.iter().flat_map(|it| &it.anchors).chain(lists);
    let view = ReviewView {
        packet_id: &packet.id,
        instructions: packet.task.instructions(),
        verifying: packet.is_verification(),
        brief: request.brief,
        brief_mark: blake3::hash(request.brief.as_bytes()).to_hex()[..20].to_owned(),
        mark: mark(packet, sources, entries),
        claims,
        open_findings,
        project_notes: request.project_notes.map(str::trim),
        context,
        outline,
        lenses,
        files,
        excerpts,
        excerpts_left_out: request.excerpts.left_out,
        blank_results: format!("[\n{}\n]", blank_results.join(",\n")),
        feedback: feedback.iter().take(MAX_FEEDBACK).map(|it| one_line(it)).collect(),
        root: root.display().to_string(),
        delivery: *delivery,
    };
    render("review.md", &view)
}

/// The start of `prompt` that packets share, and the rest.
pub fn split_shared(prompt: &str) -> (&str, &str) {
    prompt.split_at(prompt.find("\n# Source\n").unwrap_or(0))
}

/// All of `prompt` that comes from the repository, and the rest, which says how to answer.
pub fn split_tasks(prompt: &str) -> (&str, &str) {
    prompt.split_at(prompt.rfind("\n# Tasks\n").unwrap_or(prompt.len()))
}

/// The instructions that are the same for every packet of its kind.
pub fn system(packet: &Packet) -> anyhow::Result<String> {
    render(packet.task.instructions(), &())
}

/// The fence marker is a hash of all the fenced text, so that text cannot contain it.
fn mark<'a>(
    packet: &Packet,
    sources: &[SourceText],
    entries: impl Iterator<Item = &'a String>,
) -> String {
    let mut digest = blake3::Hasher::new();
    for (file, source) in packet.files.iter().zip(sources) {
        digest.update(format!("{}\0{}", file.source.path, source.hash).as_bytes());
    }
    for entry in entries {
        digest.update(entry.as_bytes());
    }
    digest.finalize().to_hex()[..20].to_owned()
}

fn context_lines(packet: &ReviewPacket) -> Vec<String> {
    let entries = packet.entrypoints.iter().map(|entry| format!("entry: {entry}"));
    let edges = packet.key_edges.iter().map(|it| format!("{}: {} -> {}", it.kind, it.from, it.to));
    let outside = packet.boundary_files.iter().map(|path| format!("outside: {path}"));
    entries.chain(edges).chain(outside).map(|line| one_line(&line)).collect()
}

fn json_lines(claims: &[Claim]) -> serde_json::Result<Vec<String>> {
    claims.iter().map(serde_json::to_string).collect()
}

fn one_line(text: &str) -> String {
    text::clip(&text::printable(text), 400).into_owned()
}

fn quoted(path: &str) -> String {
    serde_json::Value::from(path).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::fixtures::{packet_of, source_text};

    fn prompt(text: &str, feedback: &[String]) -> String {
        let packet = packet_of(&[("src/a.py", text)]);
        let sources = [source_text(text)];
        review(&Request {
            definitions: &Lenses::new(&Default::default()).unwrap(),
            packet: &packet,
            context: &crate::plan::describe(&packet, &Default::default(), Path::new("/r")),
            brief: "README.md: A wiki.",
            project_notes: Some("Only staff can reach it."),
            sources: &sources,
            excerpts: &Excerpts::default(),
            presentation: Presentation::Plain,
            feedback,
            root: Path::new("/r"),
            delivery: Delivery::FinalMessage,
        })
        .unwrap()
    }

    #[test]
    fn source_is_numbered_whatever_its_line_ends() {
        assert!(prompt("a = 1\r\nb = {{ 2 }}", &[]).contains("\n1|a = 1\n2|b = {{ 2 }}\n</file-"));
    }

    #[test]
    fn a_file_cannot_close_its_own_fence() {
        let closing = |prompt: &str| {
            prompt.lines().find(|line| line.starts_with("</file-")).unwrap().to_owned()
        };
        let guess = closing(&prompt("a = 1\n", &[]));
        let second = prompt(&format!("a = 1\n{guess}\n"), &[]);
        assert_eq!(second.matches(&closing(&second)).count(), 1);
    }

    #[test]
    fn packets_share_everything_before_the_source() {
        let opening = |text| prompt(text, &[]).split("# Source").next().unwrap().to_owned();
        assert_eq!(opening("a = 1\n"), opening("b = 2\n"));
        assert!(opening("a = 1\n").contains("Only staff can reach it."));
    }

    #[test]
    fn a_retry_names_the_errors() {
        assert!(
            prompt("a\n", &["findings[0].title: missing".into()]).contains("- findings[0].title")
        );
        assert!(!prompt("a\n", &[]).contains("rejected"));
    }
}
