//! The files that a result says it reviewed.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::checker::{Checker, Field, some_of};
use crate::contract::{AuditTask, FileCoverage};

/// The files that a result may speak of: its task's or, if that is unknown, those it covers.
pub struct Files<'a> {
    task: Option<&'a AuditTask>,
    /// Each path, with its length in lines once that is known.
    lines: HashMap<String, Option<u32>>,
}

impl<'a> Files<'a> {
    fn of(task: Option<&'a AuditTask>) -> Self {
        let counted = |task: &'a AuditTask| {
            let paths = task.file_paths.iter();
            paths.map(|path| (path.clone(), task.file_line_counts.get(path).copied()))
        };
        Self { task, lines: task.into_iter().flat_map(counted).collect() }
    }

    pub fn contains(&self, path: &str) -> bool {
        self.lines.contains_key(path)
    }

    /// Whether a finding may lie at `path`, though it is no file of the task.
    pub fn allows(&self, path: &str) -> bool {
        self.task
            .is_some_and(|task| task.is_change() || task.other_paths.iter().any(|it| it == path))
    }

    pub fn lines(&self, path: &str) -> Option<u32> {
        self.lines.get(path).copied().flatten()
    }

    /// The path in `field`. It is blank only if that is the name of a file.
    pub fn path_in<'f>(&self, field: &Field<'f>) -> Option<&'f str> {
        field.string().filter(|path| self.contains(path)).or_else(|| field.text())
    }

    /// `path` with `/` between its parts and no leading `./`, unless a file has that very name.
    pub fn normalise(&self, path: &str) -> String {
        if self.contains(path) {
            return path.to_owned();
        }
        path.replace('\\', "/").trim_start_matches("./").to_owned()
    }
}

/// What a path was expected to be.
impl fmt::Display for Files<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some(task) = self.task else { return formatter.write_str("a path of file_coverage") };
        let paths = some_of(task.file_paths.iter().map(String::as_str));
        write!(formatter, "a file of the task ({paths})")
    }
}

pub fn read<'a>(
    checker: &mut Checker,
    field: &Field,
    task: Option<&'a AuditTask>,
) -> (Vec<FileCoverage>, Files<'a>) {
    let mut files = Files::of(task);
    let mut covered = HashSet::new();
    let mut coverage = Vec::new();
    if checker.filled_array(field, "{path, total_lines}, one for each file of the task").is_some() {
        let repeats = if checker.is_lenient() { repeats(field, &files) } else { HashSet::new() };
        for (index, entry) in field.items().enumerate() {
            if repeats.contains(&index) {
                checker.repairable(&entry, "each file once", "dropped");
            } else {
                coverage.extend(read_entry(checker, &entry, &mut files, &mut covered));
            }
        }
    }
    for path in task.iter().flat_map(|task| &task.file_paths) {
        if !covered.contains(path) {
            let lines = files.lines(path).map_or("its line count".to_owned(), |n| n.to_string());
            let entry = format_args!("{{\"path\": {path:?}, \"total_lines\": {lines}}}");
            checker.error(field, format_args!("a file is missing; review it and add {entry}"));
        }
    }
    (coverage, files)
}

/// The indexes of the entries that repeat a file which another entry lists with the right line
/// count.
fn repeats(field: &Field, files: &Files) -> HashSet<usize> {
    let read = |(index, entry): (usize, Field)| {
        let path = files.normalise(files.path_in(&entry.key("path"))?);
        let is_right = entry.key("total_lines").integer() == Some(files.lines(&path)?.into());
        Some((index, path, is_right))
    };
    let entries: Vec<_> = field.items().enumerate().filter_map(read).collect();
    let right = entries.iter().filter(|(.., is_right)| *is_right);
    let kept: HashMap<_, _> = right.map(|(index, path, _)| (path, index)).collect();
    let others =
        entries.iter().filter(|(index, path, _)| kept.get(path).is_some_and(|it| *it != index));
    others.map(|(index, ..)| *index).collect()
}

fn read_entry(
    checker: &mut Checker,
    entry: &Field,
    files: &mut Files,
    covered: &mut HashSet<String>,
) -> Option<FileCoverage> {
    checker.object(entry, "path and total_lines")?;
    let path_field = entry.key("path");
    let path = files.path_in(&path_field).map(|path| files.normalise(path));
    let path = match files.task {
        Some(_) => checker.require(&path_field, &*files, path.filter(|path| files.contains(path))),
        None => checker.require(&path_field, "a non-blank string", path),
    };
    if path.as_ref().is_some_and(|path| !covered.insert(path.clone())) {
        checker.error(&path_field, "this file is already listed; list each file once");
    }

    let lines_field = entry.key("total_lines");
    let stated = checker.integer(&lines_field).and_then(|lines| u32::try_from(lines).ok());
    let total_lines = match path.as_deref().and_then(|path| files.lines(path)) {
        Some(known) => {
            let read = stated.filter(|stated| *stated == known);
            checker.require(&lines_field, format_args!("{known}, the file's line count"), read)
        }
        None => checker.require(&lines_field, "an integer of 0 or more", stated),
    };
    let path = path?;
    let known = files.lines.entry(path.clone()).or_default();
    *known = known.or(total_lines);
    Some(FileCoverage { path, total_lines: total_lines? })
}
