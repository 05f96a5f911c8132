//! Removes the drafts that a killed process left of its atomic writes.

use std::fs::{self, DirEntry};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::support::files::DRAFT_PREFIX;

const RANDOM_CHARS: usize = 6;
/// A live process puts its draft in place well within this time.
const GRACE: Duration = Duration::from_millis(500);

/// For a folder in which no other process writes. A draft that stays only takes space.
pub fn remove_drafts(folder: &Path) {
    drafts_in(folder).for_each(|draft| drop(fs::remove_file(draft.path())));
}

/// For folders that other runs may be writing in. It waits only if it finds a draft.
pub fn remove_abandoned_drafts<'a>(folders: impl IntoIterator<Item = &'a Path>) {
    let mut drafts: Vec<_> = folders.into_iter().flat_map(drafts_in).map(|it| it.path()).collect();
    let began = Instant::now();
    while !drafts.is_empty() && began.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(5));
        drafts.retain(|draft| draft.exists());
    }
    drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
}

fn drafts_in(folder: &Path) -> impl Iterator<Item = DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| {
        let name = entry.file_name();
        let random = name.to_str().and_then(|name| name.strip_prefix(DRAFT_PREFIX));
        random.is_some_and(|it| {
            it.len() == RANDOM_CHARS && it.bytes().all(|b| b.is_ascii_alphanumeric())
        }) && entry.file_type().is_ok_and(|kind| kind.is_file())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Serialises as the number of drafts that exist while it is being written.
    struct DraftCount<'a>(&'a Path);

    impl serde::Serialize for DraftCount<'_> {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            drafts_in(self.0).count().serialize(serializer)
        }
    }

    #[test]
    fn knows_a_real_draft_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(format!("{DRAFT_PREFIX}notes.txt")), "").unwrap();
        let path = folder.path().join("count.json");
        crate::support::files::write_json(&path, &DraftCount(folder.path())).unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "1\n");
    }
}
