//! The list in `schemas/README.md` of the JSON files that the program writes.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use super::{assert_valid, read, read_json, read_json_lines};

pub struct Entry {
    /// The end of a path, in which `*` stands for a part of a name.
    pub pattern: String,
    matcher: Regex,
    /// `None` if the format is not ours.
    schema: Option<String>,
}

pub fn entries() -> Vec<Entry> {
    let page = read(concat!(env!("CARGO_MANIFEST_DIR"), "/schemas/README.md"));
    let mut entries = Vec::new();
    for row in page.lines().filter(|row| row.starts_with("| `")) {
        let schema = row.split_once("](").and_then(|(_, link)| link.split_once(".schema.json"));
        for pattern in row.split('`').skip(1).step_by(2) {
            let ending = regex::escape(pattern).replace(r"\*", "[^/]*");
            entries.push(Entry {
                pattern: pattern.to_owned(),
                matcher: Regex::new(&format!("/{ending}$")).unwrap(),
                schema: schema.map(|(name, _)| name.to_owned()),
            });
        }
    }
    entries
}

/// Holds each JSON file below `folder` to its schema, and gives the patterns that it met.
#[track_caller]
pub fn assert_all_listed_and_valid(folder: &Path) -> BTreeSet<String> {
    let (entries, mut met) = (entries(), BTreeSet::new());
    for file in ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten() {
        let path = file.path();
        let is_lines = path.extension().is_some_and(|it| it == "jsonl");
        if !is_lines && path.extension().is_none_or(|it| it != "json" && it != "sarif") {
            continue;
        }
        let entry = entries.iter().find(|it| it.matcher.is_match(&path.to_string_lossy()));
        let Some(entry) = entry else { panic!("{} is not in schemas/README.md", path.display()) };
        let values = if is_lines { read_json_lines(path) } else { vec![read_json(path)] };
        entry.schema.iter().for_each(|schema| assert_valid(schema, &values));
        met.insert(entry.pattern.clone());
    }
    met
}
