//! Checks a reviewer's findings against the code, and gives each the file that it is kept under.

use std::path::Path;

use super::WorkTree;
use crate::contract::{Finding, Location};
use crate::findings::{self, Citation, Files, Grounder, Grounding, Sighting};
use crate::plan::PacketFile;
use crate::rules;
use crate::source;
use crate::support::text;

/// A finding is tied to this many lines of its change.
const MAX_CAUSE_LINES: usize = 16;

/// The files that an answer is about, each with its text.
pub(super) struct Sources<'a> {
    tree: &'a WorkTree,
    own: &'a [(&'a PacketFile, String)],
    /// The other readable files that its findings name.
    others: Vec<(String, String)>,
}

impl<'a> Sources<'a> {
    pub fn new<'f>(
        tree: &'a WorkTree,
        own: &'a [(&'a PacketFile, String)],
        findings: impl Iterator<Item = &'f Finding>,
    ) -> Self {
        let named = findings.flat_map(|it| &it.affected_files).map(|it| relative(tree, &it.path));
        let mut named: std::collections::BTreeSet<_> = named.collect();
        named.retain(|path| own.iter().all(|(file, _)| file.source.path != *path));
        named.retain(|path| {
            tree.hash(path).is_some() || tree.inventory.readable().any(|it| it == *path)
        });
        let read = |path: &str| Some((path.to_owned(), source::read(&tree.root, path).ok()?.text));
        Self { tree, own, others: named.into_iter().filter_map(read).collect() }
    }

    fn own_texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.own.iter().map(|(file, text)| (file.source.path.as_str(), text.as_str()))
    }

    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.own_texts()
            .chain(self.others.iter().map(|(path, text)| (path.as_str(), text.as_str())))
    }

    /// Grounds each of `found`, and pairs it with the one of `files` that it lives as long as.
    pub fn ground(
        &self,
        found: Vec<Finding>,
        files: &[&'a PacketFile],
        reviewer: &str,
    ) -> Vec<(&'a str, Sighting)> {
        let tree = self.tree;
        let read_other =
            |path: &str| Some(source::read(&tree.root, relative(tree, path)).ok()?.text);
        let (narrow, wide) =
            (Grounder::new(self.own_texts()).among(&read_other), Grounder::new(self.texts()));
        let is_change = files.iter().any(|file| file.view.edit().is_some());
        let is_own = |place: &Location| {
            self.own_texts().any(|(path, _)| path == relative(tree, &place.path))
        };
        let is_other = |place: &Location| {
            self.others.iter().any(|(path, _)| path == relative(tree, &place.path))
        };
        let sight = |mut finding: Finding| {
            let claim = finding.introduced.take();
            finding.affected_files.iter_mut().for_each(|place| self.restore_quote(place));
            let places = &mut finding.affected_files;
            // Only a change answers for a defect that lies in another file.
            let own_index = places.iter().position(is_own);
            if let Some(index) = own_index.filter(|_| !is_change) {
                places[..=index].rotate_right(1);
            }
            let is_wide = places.iter().any(is_other) && (is_change || own_index.is_some());
            let grounder = if is_wide { &wide } else { &narrow };
            let ground =
                |finding| grounder.ground(finding, reviewer, |path| tree.hash(path).is_some());
            let mut sighting = ground(finding.clone());
            if let Some(moved) = (sighting.grounding == Grounding::Ungrounded)
                .then(|| self.at_removal(&finding))
                .flatten()
            {
                sighting = ground(moved);
                sighting.finding.evidence = finding.evidence;
            }
            let home = self.home(&sighting.finding, files)?;
            if !findings::is_tool(reviewer) {
                sighting.depends_on = findings::cite_finding(&sighting.finding, tree);
            }
            let elsewhere = sighting.finding.affected_files.first().filter(|it| is_other(it));
            if let Some(place) = elsewhere {
                // An anchor is looked for in the home file, so here a citation does its work.
                sighting.anchor = None;
                sighting
                    .depends_on
                    .extend(tree.hash(&place.path).map(|_| Citation::of(place, tree)));
            }
            // A reviewer that does not say is taken to blame a change in the same function, or its user.
            if claim.unwrap_or_else(|| {
                (elsewhere.is_some() && home.view.edit().is_some_and(|it| !it.is_cosmetic()))
                    || self.shares_a_function(home, &sighting.finding)
            }) {
                sighting.cause = self.cause(home, &sighting.finding);
            }
            Some((home.source.path.as_str(), sighting))
        };
        found.into_iter().filter_map(sight).collect()
    }

    /// The first of `files` that the finding names, or that is linked to its place, or else the first.
    fn home(&self, finding: &Finding, files: &[&'a PacketFile]) -> Option<&'a PacketFile> {
        let named = finding.affected_files.iter().map(|it| it.path.as_str());
        let mut paths = named.chain(self.tree.neighbours(findings::path_of(finding)));
        paths
            .find_map(|path| files.iter().find(|it| it.source.path == path))
            .or(files.first())
            .copied()
    }

    fn text_of(&self, file: &PacketFile) -> &str {
        self.own_texts().find(|(path, _)| *path == file.source.path).map_or("", |it| it.1)
    }

    fn shares_a_function(&self, home: &PacketFile, finding: &Finding) -> bool {
        let line = finding.affected_files.first().and_then(|it| it.line_start);
        home.view.edit().zip(line).is_some_and(|(edit, line)| {
            edit.alters_function_at(&home.source, self.text_of(home), line)
        })
    }

    /// The changed lines of `home` that are nearest to the finding.
    fn cause(&self, home: &PacketFile, finding: &Finding) -> Vec<u32> {
        let place = finding.affected_files.iter().find(|it| it.path == home.source.path);
        let line = place.and_then(|it| it.line_start).unwrap_or(1);
        let mut hunks = home.view.edit().map(|edit| edit.hunks.clone()).unwrap_or_default();
        hunks.sort_by_key(|hunk| (hunk.is_cosmetic, hunk.line.abs_diff(line)));
        let mut cause = findings::cause_of(&hunks, self.text_of(home));
        cause.truncate(MAX_CAUSE_LINES);
        cause.extend(
            home.view
                .edit()
                .and_then(|it| it.renamed_from.as_deref())
                .map(findings::cause_of_rename),
        );
        cause
    }

    /// A finding about removed code, placed where that code was.
    fn at_removal(&self, finding: &Finding) -> Option<Finding> {
        let place = finding.affected_files.first()?;
        let (file, _) = self
            .own
            .iter()
            .find(|(file, _)| file.source.path == relative(self.tree, &place.path))?;
        let quoted = place.quote.iter().flat_map(|quote| quote.lines());
        let quoted: Vec<_> = quoted
            .map(|line| text::squeeze(line.trim_start_matches("-|")))
            .filter(|it| it.len() > 3)
            .collect();
        let holds_quote =
            |line: &String| quoted.iter().any(|code| text::squeeze(line).contains(code));
        let hunk = file.view.edit()?.hunks.iter().find(|hunk| {
            hunk.removed.iter().any(holds_quote) || (quoted.is_empty() && file.source.is_deleted())
        })?;
        let line = Some(hunk.line.min(file.source.lines)).filter(|&line| line > 0);
        let mut moved = Finding { evidence: Vec::new(), ..finding.clone() };
        *moved.affected_files.first_mut()? =
            Location { line_start: line, line_end: line, quote: None, ..place.clone() };
        Some(moved)
    }

    fn restore_quote(&self, place: &mut Location) {
        if let Some((_, text)) = self.texts().find(|(path, _)| *path == place.path) {
            place.quote = unmasked_quote(place, text, self.tree).or(place.quote.take());
        }
    }
}

fn relative<'p>(tree: &WorkTree, path: &'p str) -> &'p str {
    Path::new(path).strip_prefix(&tree.root).ok().and_then(Path::to_str).unwrap_or(path)
}

/// The real lines behind a quote of masked source: of those that it fits, the nearest to its place.
fn unmasked_quote(location: &Location, text: &str, tree: &WorkTree) -> Option<String> {
    let quote = location.quote.as_deref().filter(|quote| quote.contains(rules::MASK))?.trim();
    let opening = text::squeeze(quote.lines().next()?);
    let masked = tree.rules.mask_source(&location.path, text);
    let masked = tree.repeated_secrets().mask(&masked);
    let fitting =
        masked.lines().enumerate().filter(|(_, line)| text::squeeze(line).contains(&opening));
    let claimed = location.line_start.unwrap_or(1) as usize;
    let (first, _) = fitting.min_by_key(|(index, _)| (index + 1).abs_diff(claimed))?;
    Some(text::join(text.lines().skip(first).take(quote.lines().count()), "\n"))
}
