//! A packet: the files that one worker sees together, with all their lenses.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Task;
use super::ranges::{self, Lines};
use super::risk::{LEADS_TAG, Risk, lead_priority};
use super::view::{self, View};
use crate::contract::{AuditTask, Claim, Lens, LineRange, Priority, Severity};
use crate::source::{ContentHash, SourceFile};
use crate::support::text;

/// The instructions and the tasks, which every prompt holds besides its source.
pub(super) const PROMPT_TOKENS: u64 = 1200;
pub(super) const CLAIM_TOKENS: u64 = 150;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct PacketFile {
    pub source: Arc<SourceFile>,
    /// The lenses that are still to be applied.
    pub lenses: Vec<Lens>,
    #[serde(default, skip_serializing_if = "View::is_whole")]
    pub view: View,
}

impl PacketFile {
    pub fn whole(source: Arc<SourceFile>, lenses: Vec<Lens>) -> Self {
        Self { source, lenses, view: View::Whole }
    }

    pub(super) fn estimated_tokens(&self) -> u64 {
        match self.view {
            View::Whole => ranges::estimate_tokens(self.source.bytes, self.source.lines),
            View::Part { tokens, .. } | View::Slice { tokens, .. } => tokens,
            View::Change(ref edit) => edit.tokens,
        }
    }

    /// The lines that are under review.
    pub fn lines(&self) -> Vec<Lines> {
        match &self.view {
            View::Whole => vec![1..=self.source.lines],
            View::Part { lines, .. } => vec![lines.clone()],
            View::Change(edit) => edit.shown.clone(),
            View::Slice { lines, .. } => lines.clone(),
        }
    }

    pub(super) fn has_line(&self, line: u32) -> bool {
        self.lines().iter().any(|lines| lines.contains(&line))
    }

    /// How many lines count towards the size of a packet.
    pub(super) fn weight_in_lines(&self) -> u32 {
        if let View::Part { .. } = self.view {
            self.source.lines
        } else {
            ranges::line_count(&self.lines())
        }
    }

    /// Whether the claim's place is under review. One past the file's end goes to its last part,
    /// and a change can fix or worsen any.
    fn shows(&self, Claim { location, .. }: &Claim) -> bool {
        let line = location.line_start.unwrap_or(1).min(self.source.lines).max(1);
        location.path == self.source.path
            && (!matches!(self.view, View::Part { .. }) || self.has_line(line))
    }

    pub(super) fn folder(&self) -> &str {
        let path = &self.source.path;
        &path[..memchr::memrchr(b'/', path.as_bytes()).unwrap_or(0)]
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Packet {
    /// The first file's folder and a digest of the paths: safe in a file name and on a terminal.
    pub id: String,
    pub files: Vec<PacketFile>,
    /// Its one file is over the limits.
    #[serde(default)]
    pub(super) large: bool,
    /// The paths of its files that much of the product depends on.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) widely_used: BTreeSet<String>,
    /// Format 1 of `attempt.json` named only a verification's claimant.
    #[serde(default, alias = "claimant")]
    pub task: Task,
    /// Another reviewer's findings, or else the leads of tools.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// What was open in earlier versions of its files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_findings: Vec<Claim>,
    /// For each claim of a verification, the file that keeps its verdict.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) homes: BTreeMap<String, String>,
}

impl Packet {
    pub fn new(files: Vec<PacketFile>) -> Self {
        let mut digest = blake3::Hasher::new();
        for file in &files {
            digest.update(file.source.path.as_bytes()).update(b"\0");
            let part = match &file.view {
                View::Whole => String::new(),
                View::Part { lines, .. } => format!("{lines:?}"),
                View::Change(edit) => format!("{:?}", edit.extent),
                View::Slice { lines, flow, .. } => format!("{lines:?}{flow:?}"),
            };
            digest.update(part.as_bytes());
        }
        let is_change = files.iter().any(|file| file.view.edit().is_some());
        let task = if is_change { Task::Change } else { Task::Review };
        let folder = files.first().map_or("", PacketFile::folder);
        let words =
            folder.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let slug = text::join(words, "-");
        // The end of a long path says more than its start.
        let slug = slug[slug.len().saturating_sub(32)..].trim_start_matches('-');
        let slug = if slug.is_empty() { "root" } else { slug };
        let id = format!("{slug}-{}", &digest.finalize().to_hex()[..10]);
        Self { id, files, task, ..Self::default() }
    }

    /// Whether it asks only for verdicts, and so covers no file.
    pub fn is_verification(&self) -> bool {
        matches!(self.task, Task::Verify(_) | Task::Recheck)
    }

    /// Whether its files need it in order to count as reviewed.
    pub fn is_review(&self) -> bool {
        matches!(self.task, Task::Review | Task::Change)
    }

    /// What its failure counts against: each file's version, or else each flow, at the file where it begins.
    pub fn subjects(&self) -> impl Iterator<Item = (&str, ContentHash)> {
        self.files.iter().filter_map(|file| {
            let hash = match &file.view {
                View::Slice { flow, .. } => Self::flow_key(flow.as_ref()?),
                _ => file.source.hash,
            };
            Some((file.source.path.as_str(), hash))
        })
    }

    /// What the failures of the flow with this `digest` are kept under, in the place of a file's hash.
    pub fn flow_key(digest: &str) -> ContentHash {
        ContentHash::of(digest.as_bytes())
    }

    pub fn holds(&self, path: &str) -> bool {
        self.files.iter().any(|file| file.source.path == path)
    }

    pub fn shows(&self, claim: &Claim) -> bool {
        self.files.iter().any(|file| file.shows(claim))
    }

    /// Packets for its one file, whose content is `text`, each of at most `limit` tokens of source.
    /// Unless it is a change, they hold only `lines`.
    pub fn in_parts(&self, text: &str, lines: Vec<Lines>, limit: u64) -> Vec<Self> {
        let [PacketFile { source, lenses, view }] = &self.files[..] else { return Vec::new() };
        let views: Vec<_> = match view.edit() {
            Some(edit) => edit
                .divided(source, text, limit)
                .into_iter()
                .map(|it| View::Change(it.into()))
                .collect(),
            None => lines.into_iter().flat_map(|it| view::parts(source, text, it, limit)).collect(),
        };
        let file = |view| PacketFile { source: source.clone(), lenses: lenses.clone(), view };
        views.into_iter().map(|view| Self { large: true, ..self.part(vec![file(view)]) }).collect()
    }

    /// Whether it is one file that is over the limits, and so alone.
    pub fn is_large(&self) -> bool {
        self.large
    }

    pub(super) fn risks(&self) -> impl Iterator<Item = Risk> {
        let sources = self.files.iter().map(|file| &file.source);
        sources.map(|file| Risk::of(file, self.widely_used.contains(&file.path)))
    }

    /// The priority of its riskiest file or lead, or of the most severe claim that it checks.
    pub fn priority(&self) -> Priority {
        if self.is_verification() {
            let is_severe = self.claims.iter().any(|claim| claim.severity >= Severity::High);
            return if is_severe { Priority::High } else { Priority::Low };
        }
        let leads = self.claims.iter().map(lead_priority);
        self.risks().map(|risk| risk.priority).chain(leads).max().unwrap_or_default()
    }

    /// Its risk for each token, which orders packets of one priority. A long file collects risk points
    /// by its length alone, so they count for less there.
    pub fn density(&self) -> u64 {
        let weigh = |(file, risk): (&PacketFile, Risk)| {
            let whole =
                ranges::estimate_tokens(file.source.bytes, file.source.lines).max(3000) as f64;
            f64::from(risk.points) * (3000.0 / whole).powf(0.25) * file.estimated_tokens() as f64
        };
        (1000.0 * self.files.iter().zip(self.risks()).map(weigh).sum::<f64>()
            / self.source_tokens().max(1) as f64) as u64
    }

    pub fn tags(&self) -> Vec<String> {
        let tags = [(self.large, "large_file"), (self.has_leads(), LEADS_TAG)];
        let tags = tags.into_iter().filter(|(applies, _)| *applies).map(|(_, tag)| tag);
        tags.chain(self.task.tags().iter().copied()).map(str::to_owned).collect()
    }

    pub fn lines(&self) -> u64 {
        self.files.iter().map(|file| u64::from(file.weight_in_lines())).sum()
    }

    pub fn estimated_tokens(&self) -> u64 {
        let claims = (self.claims.len() + self.open_findings.len()) as u64 * CLAIM_TOKENS;
        PROMPT_TOKENS + claims + self.source_tokens()
    }

    pub fn source_tokens(&self) -> u64 {
        self.files.iter().map(PacketFile::estimated_tokens).sum()
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.iter().map(|file| file.source.path.clone()).collect()
    }

    pub fn lenses(&self) -> BTreeSet<&Lens> {
        // There are few distinct ones, and `collect` would first sort them all.
        let mut lenses = BTreeSet::new();
        lenses.extend(self.files.iter().flat_map(|file| &file.lenses));
        lenses
    }

    /// One task for each lens.
    pub fn tasks(&self) -> Vec<AuditTask> {
        let priority = self.priority();
        self.lenses().into_iter().map(|lens| self.task(lens, priority)).collect()
    }

    pub(super) fn task_id(&self, lens: &Lens) -> String {
        format!("{}:{lens}", self.id)
    }

    pub(super) fn pass_id(lens: &Lens) -> String {
        format!("pass:{lens}")
    }

    fn task(&self, lens: &Lens, priority: Priority) -> AuditTask {
        let files = || self.files.iter().filter(|it| it.lenses.contains(lens)).map(|it| &it.source);
        let own = |claims: &[Claim]| {
            let is_own = |claim: &&Claim| self.is_verification() || claim.lens == *lens;
            claims.iter().filter(is_own).cloned().collect()
        };
        AuditTask {
            task_id: self.task_id(lens),
            unit_id: self.id.clone(),
            pass_id: Self::pass_id(lens),
            lens: lens.clone(),
            file_paths: files().map(|file| file.path.clone()).collect(),
            rationale: match self.task {
                Task::Review => {
                    format!("Review {} for {lens}.", text::count(files().count(), "file"))
                }
                Task::Change => format!(
                    "Review the change to {} for {lens}.",
                    text::count(files().count(), "file")
                ),
                Task::Flows => format!(
                    "Follow the entry points of {} to their sensitive calls.",
                    text::count(files().count(), "file")
                ),
                Task::Verify(_) => {
                    format!("Try to refute {}.", text::count(self.claims.len(), "claim"))
                }
                Task::Recheck => format!("Recheck {}.", text::count(self.claims.len(), "finding")),
            },
            other_paths: (self.files.iter().filter(|it| !it.lenses.contains(lens)))
                .map(|it| it.source.path.clone())
                .collect(),
            file_line_counts: files().map(|file| (file.path.clone(), file.lines)).collect(),
            line_ranges: (self.files.iter().filter(|it| !it.view.is_whole()))
                .flat_map(|it| {
                    it.lines().into_iter().map(|lines| LineRange {
                        path: it.source.path.clone(),
                        start: *lines.start(),
                        end: *lines.end(),
                    })
                })
                .collect(),
            priority,
            tags: self.tags(),
            claims: own(&self.claims),
            open_findings: own(&self.open_findings),
        }
    }

    /// The same packet, with only the work that `keep` accepts.
    pub fn narrowed(&self, keep: impl Fn(&SourceFile, &Lens) -> bool) -> Self {
        let mut files = self.files.clone();
        files.retain_mut(|file| {
            file.lenses.retain(|lens| keep(&file.source, lens));
            !file.lenses.is_empty()
        });
        Self { id: self.id.clone(), large: self.large, ..self.part(files) }
    }

    /// The work under one lens. The other files stay without any, since a finding may lie in them.
    pub fn for_lens(&self, lens: &Lens) -> Self {
        let mut packet = self.narrowed(|_, it| it == lens);
        let others = self.files.iter().filter(|it| !it.lenses.contains(lens));
        packet.files.extend(others.map(|it| PacketFile { lenses: Vec::new(), ..it.clone() }));
        packet
    }

    /// A packet of some of its files, with what is known about those.
    fn part(&self, files: Vec<PacketFile>) -> Self {
        let part = Self::new(files);
        let about =
            |claims: &[Claim]| claims.iter().filter(|claim| part.shows(claim)).cloned().collect();
        Self {
            widely_used: self.widely_used.clone(),
            task: self.task.clone(),
            homes: self.homes.clone(),
            claims: about(&self.claims),
            open_findings: about(&self.open_findings),
            ..part
        }
    }

    /// Two packets of about the same size. A file is never cut.
    pub fn halves(&self) -> Option<[Self; 2]> {
        if self.is_verification() {
            let half = |claims: &[Claim]| self.with_claims(claims.to_vec());
            let (first, second) = self.claims.split_at(self.claims.len() / 2);
            return Some([half(first)?, half(second)?]);
        }
        // Half of a flow shows nothing.
        if self.task == Task::Flows {
            return None;
        }
        let total = self.source_tokens();
        let sizes = self.files.iter().scan(0, |size, file| {
            *size += file.estimated_tokens();
            Some(*size)
        });
        let cuts = (1..self.files.len()).zip(sizes);
        let (cut, _) = cuts.min_by_key(|(_, size)| size.abs_diff(total / 2))?;
        let (first, second) = self.files.split_at(cut);
        Some([first, second].map(|files| self.part(files.to_vec())))
    }
}

#[cfg(test)]
mod tests {
    use crate::contract::Lens;
    use crate::plan::fixtures::packet_of;

    #[test]
    fn halves_balance_size_and_never_cut_a_file() {
        let (long, short) = ("x\n".repeat(90), "x\n".repeat(30));
        let packet = packet_of(&[("a", &long), ("b", &short), ("c", &short), ("d", &short)]);
        let [first, second] = packet.halves().unwrap();
        assert_eq!(first.paths(), ["a"]);
        assert_eq!(second.paths(), ["b", "c", "d"]);
        assert_eq!(first.halves(), None);
    }

    #[test]
    fn narrowing_keeps_the_task_ids() {
        let packet = packet_of(&[("a", "x\n"), ("b", "y\n")]);
        let rest = packet.narrowed(|file, lens| file.path == "b" && *lens == Lens::Correctness);
        let [task] = &rest.tasks()[..] else { panic!("one task is left") };
        assert_eq!(task.task_id, packet.tasks()[1].task_id);
        assert_eq!(task.file_paths, ["b"]);
    }

    #[test]
    fn an_id_is_plain_whatever_the_path() {
        let id = packet_of(&[("-é \n\x1b[2J/../x/a.py", "x\n")]).id;
        assert!(id.starts_with("2J-x-"), "{id}");
    }
}
