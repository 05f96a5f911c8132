//! What relates two files that both have findings.

use std::collections::{BTreeSet, HashMap};

use crate::findings::Defect;

/// A file, and the standing defects that are in it.
pub(super) struct AffectedFile<'a> {
    pub path: &'a str,
    pub defects: Vec<&'a Defect>,
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// A finding that names more other files describes a pattern, which is fixed file by file.
const MAX_NAMED: usize = 4;
/// A file with imports to or from more affected files is a hub: they say nothing of what belongs together.
const MAX_NEIGHBOURS: usize = 8;

/// The strongest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum TieKind {
    #[strum(to_string = "a shared finding")]
    Named,
    #[strum(to_string = "imports")]
    Import,
    #[strum(to_string = "their folder")]
    Folder,
}

/// From the file that names or imports, to the other. Both are indices of affected files.
pub struct Tie {
    pub kind: TieKind,
    pub from: usize,
    pub to: usize,
}

/// The ties between `files`, which are sorted by path. The strongest come first.
pub fn between<'a, Paths: IntoIterator<Item = &'a str>>(
    files: &[AffectedFile],
    uses: impl Fn(&str) -> Paths,
) -> Vec<Tie> {
    let index_of = |path: &str| files.binary_search_by(|file| file.path.cmp(path)).ok();
    let mut ties = Vec::new();
    let mut neighbours = vec![BTreeSet::new(); files.len()];
    let mut last_in_folder = HashMap::new();
    for (from, file) in files.iter().enumerate() {
        let mut tie = |kind, to| ties.push(Tie { kind, from, to });
        for defect in &file.defects {
            let paths = defect.finding.affected_files.iter().map(|it| it.path.as_str());
            let named: BTreeSet<_> = paths.filter(|&path| path != file.path).collect();
            if named.len() <= MAX_NAMED {
                named.into_iter().filter_map(index_of).for_each(|to| tie(TieKind::Named, to));
            }
        }
        for to in uses(file.path).into_iter().filter_map(index_of) {
            tie(TieKind::Import, to);
            neighbours[from].insert(to);
            neighbours[to].insert(from);
        }
        if let Some(to) = last_in_folder.insert(folder_of(file.path), from) {
            tie(TieKind::Folder, to);
        }
    }
    let busiest = |tie: &Tie| neighbours[tie.from].len().max(neighbours[tie.to].len());
    ties.retain(|tie| tie.kind != TieKind::Import || busiest(tie) <= MAX_NEIGHBOURS);
    ties.sort_by_key(|tie| {
        let crosses_folders = folder_of(files[tie.from].path) != folder_of(files[tie.to].path);
        (tie.kind, crosses_folders, tie.from, tie.to)
    });
    ties
}
