//! The findings of a result, with their places and evidence.

use serde_json::Value;

use super::checker::{Checker, Field};
use super::coverage::Files;
use super::{Issue, fallbacks, optional};
use crate::contract::{Confidence, Finding, Lens, Location};
use crate::support::text::join;

const KEYS: &str =
    "id, title, category, severity, confidence, lens, summary, affected_files and evidence";

/// The lens and the files that a result's findings must keep to.
pub struct Expected<'a> {
    pub lens: Option<Lens>,
    pub files: Files<'a>,
}

pub fn read_all(checker: &mut Checker, field: &Field, expected: &Expected) -> Option<Vec<Finding>> {
    checker.array(field, "findings, empty if there are none")?;
    let findings = || field.items().enumerate();
    // If no finding is valid, a retry loses nothing and is worth its price.
    let keeps_malformed = checker.is_lenient()
        && findings().any(|(index, finding)| {
            let mut scratch = checker.scratch();
            read(&mut scratch, &finding, index, expected);
            !scratch.has_errors()
        });
    let read = if keeps_malformed { salvage } else { read };
    Some(findings().filter_map(|(index, it)| read(checker, &it, index, expected)).collect())
}

/// Keeps a malformed finding with fallback values, and says in its evidence what was wrong.
fn salvage(
    checker: &mut Checker,
    field: &Field,
    index: usize,
    expected: &Expected,
) -> Option<Finding> {
    if !fallbacks::has_content(field) {
        checker.repairable(field, format_args!("an object with {KEYS}"), "dropped");
        return None;
    }
    let mut scratch = checker.scratch();
    let mut finding = read(&mut scratch, field, index, expected)?;
    if !scratch.has_errors() {
        return read(checker, field, index, expected);
    }
    let errors = scratch.into_issues().into_iter().filter(Issue::is_error);
    let faults = join(errors.map(|it| format!("{}: {}", it.field, it.message)), "; ");
    checker.warn(field, format_args!("kept with stand-ins: {faults}"));
    // Text in backticks would be taken for quoted code.
    let faults = faults.replace('`', "'");
    finding.evidence.push(format!("Malformed in the answer, and kept with stand-ins: {faults}"));
    Some(finding)
}

/// Reads one finding. A field with an error gets a fallback value.
fn read(
    checker: &mut Checker,
    finding: &Field,
    index: usize,
    expected: &Expected,
) -> Option<Finding> {
    // A value that is not an object gets one error, and not one for each missing key.
    let mut discarded = checker.scratch();
    let checker = if checker.object(finding, KEYS).is_some() { checker } else { &mut discarded };
    let id = read_id(checker, &finding.key("id"), index);
    let title = checker.text(&finding.key("title"));
    let category = checker.text(&finding.key("category"));
    let severity = checker.choice(&finding.key("severity"));
    let confidence = checker.choice(&finding.key("confidence"));
    let lens = read_lens(checker, &finding.key("lens"), expected);
    let summary = checker.text(&finding.key("summary"));
    let places = read_locations(checker, &finding.key("affected_files"), &expected.files);
    let evidence = read_evidence(checker, &finding.key("evidence"));

    let summary = summary.unwrap_or_else(|| match (finding.text(), finding.value) {
        (Some(text), _) => text.to_owned(),
        (None, given) => given.map(Value::to_string).unwrap_or_default(),
    });
    let places = places.filter(|places| !places.is_empty());
    Some(Finding {
        id,
        title: title.unwrap_or_else(|| "Untitled finding".to_owned()),
        category: category.unwrap_or_else(|| "uncategorised".to_owned()),
        severity: severity.unwrap_or_else(|| fallbacks::severity(finding)),
        confidence: confidence.unwrap_or(Confidence::Low),
        lens: lens?,
        summary,
        affected_files: places.unwrap_or_else(|| vec![fallbacks::place(finding, &expected.files)]),
        evidence: evidence.unwrap_or_default(),
        cwe: optional::weaknesses(&finding.key("cwe")),
        remediation: optional::text(&finding.key("remediation")),
        impact: optional::text(&finding.key("impact")),
        likelihood: optional::text(&finding.key("likelihood")),
        reproduction: optional::texts(&finding.key("reproduction")),
        introduced: optional::flag(&finding.key("introduced")),
        systemic: optional::flag(&finding.key("systemic")),
        related_findings: optional::texts(&finding.key("related_findings")),
    })
}

/// An id says nothing about the defect, so one can be made up.
fn read_id(checker: &mut Checker, field: &Field, index: usize) -> String {
    if field.text().is_none() {
        checker.repairable(field, "a non-blank string", "numbered instead");
    }
    optional::text(field).unwrap_or_else(|| format!("finding-{}", index + 1))
}

fn read_lens(checker: &mut Checker, field: &Field, expected: &Expected) -> Option<Lens> {
    let Some(lens) = &expected.lens else { return checker.choice(field) };
    if field.text().and_then(|name| name.parse().ok()).as_ref() != Some(lens) {
        checker.repairable(field, format_args!("\"{lens}\", the lens of the task"), "corrected");
    }
    Some(lens.clone())
}

/// A list in which at least one item must be `usable`. When lenient, a lone item is a list of one.
fn check_list(
    checker: &mut Checker,
    field: &Field,
    of: &str,
    usable: impl Fn(&Field) -> bool,
) -> Option<()> {
    if !field.is(Value::is_array) && checker.is_lenient() && usable(field) {
        checker.repairable(field, format_args!("an array of {of}"), "read as an array of one");
        return Some(());
    }
    checker.filled_array(field, of)?;
    if !field.items().any(|item| usable(&item)) {
        checker.error(field, format_args!("no item is usable; expected {of}"));
    }
    Some(())
}

fn read_evidence(checker: &mut Checker, field: &Field) -> Option<Vec<String>> {
    check_list(checker, field, "non-blank strings", |item| item.text().is_some())?;
    for item in field.items().filter(|item| !item.is(Value::is_string)) {
        checker.repairable(&item, "a string", "dropped");
    }
    Some(field.items().filter_map(|item| item.text().map(str::to_owned)).collect())
}

fn read_locations(checker: &mut Checker, field: &Field, files: &Files) -> Option<Vec<Location>> {
    let names_a_path =
        |item: &Field| files.path_in(item).or(files.path_in(&item.key("path"))).is_some();
    check_list(checker, field, "objects with a path", names_a_path)?;
    // Once one place is the task's, the others may be in any file.
    let path = |item: &Field| files.path_in(&item.key("path")).map(|path| files.normalise(path));
    let is_open = field
        .items()
        .filter_map(|item| path(&item))
        .any(|it| files.contains(&it) || files.allows(&it));
    Some(field.items().filter_map(|item| read_location(checker, &item, files, is_open)).collect())
}

fn read_location(
    checker: &mut Checker,
    item: &Field,
    files: &Files,
    is_open: bool,
) -> Option<Location> {
    let path = if item.is(Value::is_object) {
        read_path(checker, &item.key("path"), files, is_open)
    } else {
        let fix = if item.text().is_some() { "read as the path" } else { "dropped" };
        checker.repairable(item, "an object with path, line_start and line_end", fix);
        item.text().and_then(|_| read_path(checker, item, files, is_open))
    };
    let total_lines = path.as_deref().and_then(|path| files.lines(path));
    let (line_start, line_end) = read_range(checker, item, total_lines);
    Some(Location {
        path: path?,
        line_start,
        line_end,
        symbol: optional::text(&item.key("symbol")),
        quote: optional::text(&item.key("quote")),
    })
}

fn read_path(checker: &mut Checker, field: &Field, files: &Files, is_open: bool) -> Option<String> {
    let Some(given) = files.path_in(field) else {
        checker.repairable(field, files, "this place was dropped");
        return None;
    };
    let path = files.normalise(given);
    if !files.contains(&path) && !is_open {
        checker.repairable(field, files, "kept");
    } else if path != given {
        checker.repairable(field, format_args!("exactly {path:?}"), "corrected");
    }
    Some(path)
}

fn read_range(
    checker: &mut Checker,
    location: &Field,
    total_lines: Option<u32>,
) -> (Option<u32>, Option<u32>) {
    let (start_field, end_field) = (location.key("line_start"), location.key("line_end"));
    let mut start = read_line(checker, &start_field);
    let mut end = read_line(checker, &end_field);
    // A lone `line_end` is not held to any range.
    if let Some(first) = start {
        let last_line = i64::from(total_lines.unwrap_or(u32::MAX));
        for (field, line) in [(&start_field, start), (&end_field, end)] {
            let Some(line) = line.filter(|line| !(1..=last_line).contains(line)) else { continue };
            let fix = if line_number(line).is_some() { "kept" } else { "dropped" };
            match total_lines {
                Some(0) => checker.repairable(field, "no line, as the file is empty", fix),
                Some(last) => {
                    checker.repairable(field, format_args!("a line from 1 to {last}"), fix)
                }
                None => checker.repairable(field, "a line, counting from 1", fix),
            }
        }
        if end.is_some_and(|last| (1..first).contains(&last)) {
            checker.repairable(&end_field, format_args!("line_start ({first}) or more"), "swapped");
            std::mem::swap(&mut start, &mut end);
        }
    }
    (start.and_then(line_number), end.and_then(line_number))
}

fn read_line(checker: &mut Checker, field: &Field) -> Option<i64> {
    let line = checker.integer(field);
    if line.is_none() && field.value.is_some() {
        checker.repairable(field, "an integer, or the key left out", "dropped");
    }
    line
}

fn line_number(line: i64) -> Option<u32> {
    u32::try_from(line).ok().filter(|line| *line > 0)
}
