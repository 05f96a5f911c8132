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
    let sightings = [
        ("findings", "review IN (SELECT id FROM reviews WHERE path = ? AND hash = ?)"),
        ("leads", "path = ? AND hash = ?"),
    ];
    for (table, of_file) in sightings {
        let mut query =
            db.prepare_cached(&format!("SELECT id, sighting FROM {table} WHERE {of_file}"))?;
        let rows = query.query_map([old, &hash], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
        for (id, mut sighting) in rows.collect::<Result<Vec<(i64, Sighting)>, _>>()? {
            findings::rename_in(&mut sighting.finding, old, &file.path);
            let update = format!("UPDATE {table} SET sighting = ? WHERE id = ?");
            db.execute(&update, params![to_json(&sighting)?, id])?;
        }
    }
    ["reviews", "leads", "verdicts"].into_iter().try_for_each(|table| {
        let update = format!("UPDATE OR REPLACE {table} SET path = ? WHERE path = ? AND hash = ?");
        db.prepare_cached(&update)?.execute([&file.path, old, &hash]).map(drop)
    })
}
