//! Lets a review follow its file to a new name.

use std::collections::BTreeSet;

use rusqlite::{Transaction, params};

use super::{Store, from_json, to_json};
use crate::findings::{self, Sighting};
use crate::source::{Inventory, Language, SourceFile};

impl Store {
    /// Gives each of `files` that has no review those of a file of the same kind whose content it
    /// has, and which no longer does. Says whether any review moved.
    pub fn follow_renames(
        &mut self,
        mut files: Vec<&SourceFile>,
        inventory: &Inventory,
    ) -> anyhow::Result<bool> {
        self.write(|db| {
            let mut query =
                db.prepare("SELECT DISTINCT path FROM reviews WHERE hash = ? AND file_kind = ?")?;
            // Thousands of files can have the same content, which is then looked up once.
            files.sort_by_key(|file| (file.hash, file.kind));
            let mut moved = false;
            for twins in files.chunk_by(|a, b| (a.hash, a.kind) == (b.hash, b.kind)) {
                let (hash, kind) = (twins[0].hash, twins[0].kind);
                let paths =
                    query.query_map([hash.to_string(), kind.to_string()], |it| it.get(0))?;
                let (stayed, left): (BTreeSet<String>, BTreeSet<String>) = paths
                    .collect::<Result<Vec<String>, _>>()?
                    .into_iter()
                    .partition(|path| inventory.file(path).is_some_and(|it| it.hash == hash));
                let mut left: Vec<_> =
                    left.iter().rev().map(|it| (Language::of(it, ""), it)).collect();
                for file in twins.iter().filter(|file| !stayed.contains(&file.path)) {
                    let language = Language::of(&file.path, "");
                    if let Some(place) = left.iter().rposition(|(it, _)| *it == language) {
                        rename(db, left.remove(place).1, file)?;
                        moved = true;
                    }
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
