//! Decides which findings the change under audit has brought about.

use std::collections::{HashMap, HashSet};

use super::Scope;
use super::since::Change;
use crate::contract::{Finding, Location};
use crate::findings::{self, Defect, Files, Tracked};
use crate::source::{self, Hunk};

/// Sets `introduced` in each of `defects`. `known` are the findings that the report is told against.
pub(super) fn mark(scope: &Scope, change: &Change, known: &[Tracked], defects: &mut [Defect]) {
    let known: HashSet<_> = known.iter().map(Tracked::id).collect();
    let hunks = |path: &str| change.files.get(path).map_or(&[][..], |it| &it.hunks);
    let mut base_hits = HashMap::new();
    for defect in defects {
        let Finding { affected_files: places, id, .. } = &defect.finding;
        let path = findings::path_of(&defect.finding);
        let is_in_change = places.iter().any(|place| is_changed(place, hunks(&place.path)));
        // A known finding can start to count because the change took away the guard that excused it.
        let has_lost_its_guard = known.contains(&**id)
            && defect.change != findings::Change::Persisting
            && defect
                .depends_on
                .iter()
                .any(|it| hunks(&it.path).iter().any(|hunk| !hunk.is_cosmetic));
        let is_introduced = if defect.is_from_rules() && !defect.is_import_cycle() {
            let hits = base_hits
                .entry(path.to_owned())
                .or_insert_with(|| BaseHits::of(scope, change, path));
            change.files.contains_key(path) && hits.lacks(&defect.finding, hunks(path))
        } else {
            is_in_change || has_lost_its_guard || change.is_blamed_for(defect)
        };
        defect.finding.introduced = Some(is_introduced);
    }
}

/// Whether the change wrote code at `place`, or removed code right beside it. A place with no lines
/// stands for its whole file.
fn is_changed(place: &Location, hunks: &[Hunk]) -> bool {
    let Some(first) = place.line_start else { return hunks.iter().any(|hunk| !hunk.is_cosmetic) };
    let last = place.line_end.unwrap_or(first);
    hunks.iter().any(|hunk| match hunk.is_cosmetic {
        true => hunk.removed.is_empty() && hunk.adds(first) && hunk.adds(last),
        false => *hunk.span().start() <= last && first <= *hunk.span().end(),
    })
}

/// What the rules find in the old version of a file.
struct BaseHits {
    /// The category and the line of each hit.
    hits: Vec<(String, u32)>,
    old_code: Vec<String>,
    new_code: Vec<String>,
}

impl BaseHits {
    fn of(scope: &Scope, change: &Change, path: &str) -> Self {
        let old = change.old_text(path).unwrap_or_default();
        let review =
            scope.inventory.file(path).and_then(|file| super::rules::apply(scope, file, old));
        let hit = |it: Finding| Some((it.category, it.affected_files.first()?.line_start?));
        Self {
            hits: review.into_iter().flat_map(|it| it.findings).filter_map(hit).collect(),
            old_code: source::code_lines(path, old),
            new_code: source::code_lines(path, &scope.tree.text(path).unwrap_or_default()),
        }
    }

    /// A hit is old if the base has it on the same line, or on the same code in lines that were removed.
    fn lacks(&mut self, finding: &Finding, hunks: &[Hunk]) -> bool {
        let line = finding.affected_files.first().and_then(|it| it.line_start).unwrap_or(1);
        let code = |lines: &[String], line: u32| {
            lines.get((line as usize).wrapping_sub(1)).map(|it| it.trim().to_owned())
        };
        let is_removed = |old: u32| {
            hunks
                .iter()
                .any(|it| (it.old_line..it.old_line + it.removed.len() as u32).contains(&old))
        };
        let is_same = |old: u32| match hunks.iter().rfind(|hunk| hunk.line <= line) {
            Some(hunk) if hunk.adds(line) => {
                is_removed(old) && code(&self.old_code, old) == code(&self.new_code, line)
            }
            Some(hunk) => {
                old + hunk.line + hunk.added == line + hunk.old_line + hunk.removed.len() as u32
            }
            None => old == line,
        };
        let partner = self
            .hits
            .iter()
            .position(|(category, old)| *category == finding.category && is_same(*old));
        partner.map(|index| self.hits.swap_remove(index)).is_none()
    }
}
