//! `audit-report.sarif`, as GitHub code scanning reads it.

mod message;
#[cfg(test)]
mod tests;
mod wire;

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use self::wire::{
    Alert, AlertProperties, ArtifactLocation, BaselineState, Configuration, Driver, Fingerprints,
    GitHubSeverity, Invocation, Level, Location, Log, Notification, PhysicalLocation, Region, Rule,
    RuleProperties, Run, Snippet, Suppression, Tool,
};
use super::{Gate, Report, Since, Status};
use crate::contract::{self, Lens, Severity};
use crate::findings::{Change, Defect};
use crate::support::json::{self, Lazy};
use crate::support::text;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";

/// GitHub takes 10 MB after compression. Staying below that before it is always safe, and also
/// keeps a file far from GitHub's limit of 25,000 results or rules.
const MAX_BYTES: usize = 9_900_000;
/// Of more results than this, GitHub keeps the most severe and silently drops the rest.
const KEPT_RESULTS: usize = 5000;
/// GitHub shows no more tags of a rule, and no more locations of a result.
const MAX_TAGS: usize = 10;
const MAX_LOCATIONS: usize = 100;
const MAX_SNIPPET_BYTES: usize = 4096;
/// The most notifications of each kind. The JSON report has them all.
const MAX_NOTIFICATIONS: usize = 200;

const ESCAPED_IN_URIS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// `folder` leads from the top of the checkout to the audited root.
pub fn sarif(report: &Report, folder: &Path, out: &mut impl Write) -> io::Result<()> {
    let mut invocation = invocation(report, folder);
    let dismissed = report.findings.iter().filter(|it| it.is_credible() && !it.stands());
    let defects = report.active_findings().chain(dismissed);

    let (mut fitting, mut bytes) = (0, json::size(&invocation)?);
    for defect in defects.clone() {
        bytes += json::size(&(rule(defect), alert(defect, fitting, folder)))?;
        if bytes > MAX_BYTES {
            break;
        }
        fitting += 1;
    }
    let left_out = defects.clone().count() - fitting;
    if left_out > 0 {
        let notice = format!(
            "To fit GitHub's size limit, this file leaves out {}, dismissed or mildest. \
             audit-findings.json has them all.",
            text::count(left_out, "finding")
        );
        invocation.tool_execution_notifications.push(notification(Level::Warning, &notice));
    }
    if fitting > KEPT_RESULTS {
        let notice = format!(
            "This file has {fitting} results, and GitHub keeps only the {KEPT_RESULTS} most severe."
        );
        invocation.tool_execution_notifications.push(notification(Level::Warning, &notice));
    }

    let listed = || defects.clone().take(fitting);
    let rules = Lazy(|| listed().map(rule));
    let results = Lazy(|| listed().enumerate().map(|(index, it)| alert(it, index, folder)));
    let version = env!("CARGO_PKG_VERSION");
    let driver = Driver { name: env!("CARGO_PKG_NAME"), version, semantic_version: version, rules };
    let run = Run { tool: Tool { driver }, invocations: [invocation], results };
    serde_json::to_writer(&mut *out, &Log { schema: SCHEMA, version: "2.1.0", runs: [run] })?;
    out.write_all(b"\n")
}

/// Each finding is its own rule. GitHub takes an alert's title and severity from the rule, and
/// opens a new alert when the rule's id changes, as a lens or a CWE may in any review.
fn rule(defect: &Defect) -> Rule {
    let finding = &defect.finding;
    let (level, problem, score) = github_levels(finding.severity);
    let is_security = finding.lens == Lens::Security;
    let mut tags = vec![finding.lens.to_string()];
    for number in finding.cwe.iter().filter_map(|it| it.strip_prefix("CWE-")?.parse::<u32>().ok()) {
        let tag = format!("external/cwe/cwe-{number:03}");
        if tags.len() < MAX_TAGS && !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    let notes = [
        ("Fix", &finding.remediation),
        ("Impact", &finding.impact),
        ("Verification", &defect.verdict_reason),
    ];
    let notes = notes.into_iter().filter_map(|(label, note)| Some((label, note.as_ref()?)));
    let evidence = finding.evidence.iter().map(|item| ("Evidence", item));
    Rule {
        id: finding.id.clone(),
        short_description: message::plain(&finding.title),
        full_description: message::plain(&finding.summary),
        help: message::paragraphs(
            [("Reviewer", &defect.reviewer)].into_iter().chain(notes).chain(evidence),
        ),
        default_configuration: Configuration { level },
        properties: RuleProperties {
            tags,
            precision: finding.confidence,
            severity: if is_security {
                GitHubSeverity::Security(score)
            } else {
                GitHubSeverity::Problem(problem)
            },
        },
    }
}

/// The level, GitHub's name for it, and a score within GitHub's band for the severity.
fn github_levels(severity: Severity) -> (Level, &'static str, &'static str) {
    match severity {
        Severity::Critical => (Level::Error, "error", "9.5"),
        Severity::High => (Level::Error, "error", "8.0"),
        Severity::Medium => (Level::Warning, "warning", "5.5"),
        Severity::Low => (Level::Note, "recommendation", "3.0"),
        Severity::Info => (Level::Note, "recommendation", "1.0"),
    }
}

fn alert<'a>(defect: &'a Defect, rule_index: usize, folder: &Path) -> Alert<'a> {
    let finding = &defect.finding;
    let places = finding.affected_files.iter().take(MAX_LOCATIONS).enumerate();
    let mut places = places.map(|(index, place)| Location {
        id: (index > 0).then_some(index),
        physical_location: in_file(folder, &place.path, Some(region(place))),
    });
    let suppression = |reason: &String| Suppression {
        kind: "external",
        status: "accepted",
        justification: text::printable(reason).into_owned(),
    };
    let title = finding.title.trim_end().trim_end_matches('.');
    Alert {
        rule_id: &finding.id,
        rule_index,
        level: github_levels(finding.severity).0,
        message: message::plain(&format!("{title}. {}", finding.summary)),
        locations: places.next().into_iter().collect(),
        related_locations: places.collect(),
        partial_fingerprints: Fingerprints { line_hash: &finding.id, id: &finding.id },
        baseline_state: match defect.change {
            Change::New | Change::Regressed => BaselineState::New,
            Change::Persisting => BaselineState::Unchanged,
        },
        suppressions: defect.dismissed.iter().map(suppression).collect(),
        properties: AlertProperties {
            severity: finding.severity,
            lens: &finding.lens,
            reviewer: &defect.reviewer,
            grounding: defect.grounding,
            verdict: defect.verdict,
            change: defect.change,
        },
    }
}

/// GitHub needs a line, so a finding about a whole file is shown at its first.
fn region(place: &contract::Location) -> Region<'_> {
    let start_line = place.line_start.unwrap_or(1).max(1);
    let end_line = place.line_start.and(place.line_end).unwrap_or(0).max(start_line);
    // A snippet is all of its region, but the quote of a long region is only its start.
    let fits = |quote: &&str| {
        quote.len() <= MAX_SNIPPET_BYTES && text::line_count(quote) > end_line - start_line
    };
    let quote = place.line_start.and(place.quote.as_deref()).filter(fits);
    Region { start_line, end_line, snippet: quote.map(|text| Snippet { text }) }
}

fn in_file<'a>(folder: &Path, path: &str, region: Option<Region<'a>>) -> PhysicalLocation<'a> {
    let path = folder.join(path.trim_start_matches('/'));
    let uri = percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_URIS).to_string();
    PhysicalLocation {
        artifact_location: ArtifactLocation { uri, uri_base_id: "%SRCROOT%" },
        region,
    }
}

fn invocation(report: &Report, folder: &Path) -> Invocation {
    let is_complete = report.status == Status::Complete;
    // GitHub may refuse the file of a failed run, which would lose a partial audit's findings.
    let has_failed = !is_complete
        && report.coverage.reviewed.is_empty()
        && report.active_findings().next().is_none();
    let level = if has_failed { Level::Error } else { Level::Warning };
    let headline = (!is_complete || !report.narrowed_to.is_empty()).then(|| {
        notification(
            if is_complete { Level::Note } else { level },
            &report.headline(Gate::default()),
        )
    });
    let notices = report.since.iter().map(Since::notice).chain(report.review.notice.clone());
    let notices = notices.map(|it| notification(Level::Note, &it));
    let warnings = report.warnings.iter().map(|it| notification(Level::Warning, it));
    let unreviewed = report.coverage.not_reviewed.iter().map(|file| Notification {
        locations: vec![Location {
            id: None,
            physical_location: in_file(folder, &file.path, None),
        }],
        ..notification(Level::Warning, &format!("{} was not reviewed: {}", file.path, file.reason))
    });
    let details = warnings.take(MAX_NOTIFICATIONS).chain(unreviewed.take(MAX_NOTIFICATIONS));
    Invocation {
        execution_successful: !has_failed,
        tool_execution_notifications: headline.into_iter().chain(notices).chain(details).collect(),
    }
}

fn notification(level: Level, untrusted: &str) -> Notification {
    Notification { level, message: message::plain(untrusted), locations: Vec::new() }
}
