//! The tools themselves. They serve only what the catalog lists, follow no link, and mask credentials.

use std::fmt::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, bail, ensure};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::Searcher;
use grep_searcher::sinks::Lossy;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Catalog;
use crate::plan::Lines;
use crate::rules::{RepeatedSecrets, RuleSet};
use crate::source;
use crate::support::text;

const MOST_LINES: usize = 600;
const MOST_BYTES: usize = 32 << 10;
const MOST_MATCHES: usize = 60;
const MOST_ENTRIES: usize = 200;
const LONGEST_LINE: usize = 1000;
const LONGEST_MATCH: usize = 240;
/// A search goes through this many files at once, and stops when its page is full.
const SEARCH_BATCH: usize = 512;

/// Lines that a reviewer has read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileRead {
    pub path: String,
    /// `None` for the whole file.
    pub lines: Option<Lines>,
}

#[derive(Deserialize)]
struct Arguments {
    path: Option<String>,
    pattern: Option<String>,
    #[serde(alias = "start_line")]
    line_start: Option<u32>,
    #[serde(alias = "end_line")]
    line_end: Option<u32>,
    offset: Option<usize>,
}

pub struct SourceTools {
    root: PathBuf,
    catalog: Catalog,
    rules: RuleSet,
    repeated_secrets: OnceLock<RepeatedSecrets>,
}

impl SourceTools {
    pub fn new(root: PathBuf, catalog: Catalog) -> anyhow::Result<Self> {
        Ok(Self {
            root,
            rules: RuleSet::open_with(&catalog.rules, &catalog.overlay)?,
            catalog,
            repeated_secrets: OnceLock::new(),
        })
    }

    fn mask(&self, path: &str, text: &str) -> String {
        let repeated = self.repeated_secrets.get_or_init(|| {
            let Catalog { paths, with_secrets, .. } = &self.catalog;
            let files = with_secrets
                .iter()
                .filter_map(|path| Some((&**path, source::read(&self.root, path).ok()?.text)));
            RepeatedSecrets::found_in(files, paths.iter().map(String::as_str))
        });
        repeated.mask(&self.rules.mask_source(path, text)).into_owned()
    }

    /// The text for the model, and what it has then read. An error is for the model too.
    pub fn call(&self, name: &str, arguments: Value) -> anyhow::Result<(String, Option<FileRead>)> {
        let Arguments { path, pattern, line_start, line_end, offset } =
            serde_json::from_value(arguments)?;
        let given = path.unwrap_or_default();
        let path = self.relative(&given).filter(|path| !self.catalog.under(path).is_empty());
        // The same words for every refusal, so that they do not tell which files exist.
        let path = path.with_context(|| {
            format!("{given:?} is not among the files of the audit; see `list`")
        })?;
        match name {
            "read" => self.read(path, line_start.unwrap_or(1).max(1), line_end),
            "search" => Ok((
                self.search(&pattern.context("give a pattern")?, &path, offset.unwrap_or(0))?,
                None,
            )),
            "list" => Ok((self.list(&path, offset.unwrap_or(0)), None)),
            _ => bail!("there is no tool {name:?}"),
        }
    }

    fn relative(&self, path: &str) -> Option<String> {
        let path = Path::new(path);
        let mut parts = Vec::new();
        for component in path.strip_prefix(&self.root).unwrap_or(path).components() {
            match component {
                Component::Normal(name) => parts.push(name.to_str()?),
                Component::ParentDir => drop(parts.pop()?),
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(parts.join("/"))
    }

    fn read(
        &self,
        path: String,
        first: u32,
        last: Option<u32>,
    ) -> anyhow::Result<(String, Option<FileRead>)> {
        ensure!(self.catalog.under(&path) == [path.as_str()], "{path:?} is a folder; see `list`");
        let text =
            source::read(&self.root, &path).with_context(|| format!("cannot read {path:?}"))?.text;
        let (text, total) = (self.mask(&path, &text), text::line_count(&text));
        let wanted = last.unwrap_or(total).min(total);
        ensure!(first <= wanted, "{path:?} has lines 1 to {total}");
        let (mut shown, mut end) = (String::new(), first);
        for (line, number) in text.lines().zip(1..=wanted).skip(first as usize - 1).take(MOST_LINES)
        {
            writeln!(shown, "{number}|{}", text::clip(line, LONGEST_LINE))?;
            end = number;
            if shown.len() > MOST_BYTES {
                break;
            }
        }
        if end < total {
            write!(shown, "(The file has {total} lines. Go on with line_start {}.)", end + 1)?;
        }
        let lines = (first > 1 || end < total).then_some(first..=end);
        Ok((shown, Some(FileRead { path, lines })))
    }

    fn search(&self, pattern: &str, under: &str, offset: usize) -> anyhow::Result<String> {
        let matcher = RegexMatcherBuilder::new()
            .case_smart(true)
            .multi_line(true)
            .line_terminator(Some(b'\n'))
            .build(pattern)?;
        let wanted = offset.saturating_add(MOST_MATCHES + 1);
        let matches = |path: &str, text: &str, most: usize| {
            let mut found = Vec::new();
            let sink = Lossy(|number, line: &str| {
                found.push(format!("{path}:{number}|{}", text::clip(line.trim(), LONGEST_MATCH)));
                Ok(found.len() < most)
            });
            let _ = Searcher::new().search_slice(&matcher, text.as_bytes(), sink);
            found
        };
        // The masked text decides, or a credential could be guessed letter by letter.
        let in_file = |path: &String| match source::read(&self.root, path) {
            Ok(file) if !file.text.contains('\0') && !matches(path, &file.text, 1).is_empty() => {
                Some((path.clone(), file.text))
            }
            _ => None,
        };
        let mut found = Vec::new();
        for batch in self.catalog.under(under).chunks(SEARCH_BATCH) {
            for (path, text) in batch.par_iter().filter_map(in_file).collect::<Vec<_>>() {
                found.extend(matches(&path, &self.mask(&path, &text), wanted));
                if found.len() >= wanted {
                    return Ok(page(found.into_iter(), offset, MOST_MATCHES));
                }
            }
        }
        Ok(page(found.into_iter(), offset, MOST_MATCHES))
    }

    fn list(&self, folder: &str, offset: usize) -> String {
        let entry = |path: &str| {
            let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
            path.get(start..)?.find('/').map(|end| path[..=start + end].to_owned())
        };
        let groups = self
            .catalog
            .under(folder)
            .chunk_by(|a, b| entry(a).is_some_and(|it| b.starts_with(&it)));
        let entries = groups.map(|files| match entry(&files[0]) {
            Some(folder) => format!("{folder} ({})", text::count(files.len(), "file")),
            None => files[0].clone(),
        });
        page(entries, offset, MOST_ENTRIES)
    }
}

fn page(lines: impl Iterator<Item = String>, offset: usize, size: usize) -> String {
    let mut lines = lines.skip(offset);
    let shown = text::join(lines.by_ref().take(size), "\n");
    match lines.next() {
        Some(_) => format!("{shown}\n(There is more. Go on with offset {}.)", offset + size),
        None if shown.is_empty() => "Nothing was found.".to_owned(),
        None => shown,
    }
}
