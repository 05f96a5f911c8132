//! Lets a review follow its file to a new name.

use rusqlite::{Transaction, params};

use super::{Store, from_json, to_json};
use crate::findings::{self, Sighting};
use crate::source::{Inventory, Language, SourceFile};

impl Store {
    /// Gives each of `files` that has no review those of a file of the same kind whose content it
    /// has, and which no longer does. Says whether any review moved.
    pub fn follow_renames<'a>(
        &mut self,
        files: impl Iterator<Item = &'a SourceFile>,
        inventory: &Inventory,
    ) -> anyhow::Result<bool> {
        self.write(|db| {
            let mut query =
                db.prepare("SELECT DISTINCT path FROM reviews WHERE hash = ? AND file_kind = ?")?;
            let mut moved = false;
            for file in files {
                let key = [file.hash.to_string(), file.kind.to_string()];
                let paths: Vec<String> =
                    query.query_map(key, |row| row.get(0))?.collect::<Result<_, _>>()?;
                let has_left = |old: &&String| {
                    inventory.file(old).is_none_or(|there| there.hash != file.hash)
                        && Language::of(old, "") == Language::of(&file.path, "")
                };
                if let Some(old) =
                    paths.iter().find(has_left).filter(|_| !paths.contains(&file.path))
                {
                    rename(db, old, file)?;
                    moved = true;
                }
            }
            Ok(moved)
        })
    }
}

fn rename(db: &Transaction, old: &str, file: &SourceFile) -> rusqlite::Result<()> {
    let hash = file.hash.to_string();
    let mut query = db.prepare_cached(
        "SELECT findings.id, sighting FROM findings JOIN reviews ON reviews.id = findings.review
         WHERE path = ? AND hash = ?",
    )?;
    let rows = query.query_map([old, &hash], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
    for (id, mut sighting) in rows.collect::<Result<Vec<(i64, Sighting)>, _>>()? {
        findings::rename_in(&mut sighting.finding, old, &file.path);
        db.execute(
            "UPDATE findings SET sighting = ? WHERE id = ?",
            params![to_json(&sighting)?, id],
        )?;
    }
    db.prepare_cached("UPDATE OR REPLACE verdicts SET path = ? WHERE path = ? AND hash = ?")?
        .execute([&file.path, old, &hash])?;
    let mut update =
        db.prepare_cached("UPDATE OR REPLACE reviews SET path = ? WHERE path = ? AND hash = ?")?;
    update.execute([&file.path, old, &hash]).map(drop)
}
