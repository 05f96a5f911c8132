//! Joins the stores of shards.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rusqlite::{Transaction, named_params};

use super::RunNumber;
use super::database::{Store, explain, to_json};
use crate::support::files;

/// Each statement may use `:run`, `:name`, `:offset` and `:paths`. A shard answers only for its own paths,
/// since for the rest it holds whatever cache it began with.
const ABSORB: &[&str] = &[
    "INSERT OR REPLACE INTO main.attempts
     SELECT id || '@' || :name, :run, packet_id, lane, outcome, detail, started_at, ended_at,
            input_tokens, output_tokens, cost_usd, estimated_tokens
     FROM shard.attempts WHERE run = (SELECT max(number) FROM shard.runs)",
    "INSERT INTO main.reviews
     SELECT id + :offset, iif(run = (SELECT max(number) FROM shard.runs), :run, NULL), path, hash,
            file_kind, lens, lens_version, reviewer_kind, reviewer, superseded, asked, fixed, extent
     FROM shard.reviews AS new WHERE path IN (SELECT value FROM json_each(:paths))
     AND (run = (SELECT max(number) FROM shard.runs) OR NOT EXISTS (
         SELECT 1 FROM main.reviews WHERE hash = new.hash AND extent IS new.extent AND NOT superseded
         AND (path, lens, lens_version, reviewer_kind)
             = (new.path, new.lens, new.lens_version, new.reviewer_kind)))",
    "INSERT INTO main.sightings (review, sighting)
     SELECT review + :offset, sighting FROM shard.sightings
     WHERE review + :offset IN (SELECT id FROM main.reviews) ORDER BY id",
    "INSERT INTO main.verdicts
     SELECT NULL, path, hash, claim, lens,
            min(after_review + :offset, (SELECT max(id) FROM main.reviews)), judgement
     FROM shard.verdicts AS new WHERE path IN (SELECT value FROM json_each(:paths))
     AND (EXISTS (SELECT 1 FROM main.reviews WHERE hash = new.hash AND id > :offset) OR NOT EXISTS (
         SELECT 1 FROM main.verdicts WHERE hash = new.hash AND judgement = new.judgement)) ORDER BY id",
    "DELETE FROM main.leads WHERE path IN (SELECT value FROM json_each(:paths))",
    "INSERT INTO main.leads (tool, path, hash, sighting)
     SELECT tool, path, hash, sighting FROM shard.leads
     WHERE path IN (SELECT value FROM json_each(:paths)) ORDER BY id",
    "INSERT OR REPLACE INTO main.set_aside
     SELECT path, hash, reviewer_kind, :run, reason, excused FROM shard.set_aside
     WHERE run = (SELECT max(number) FROM shard.runs)",
    "INSERT OR REPLACE INTO main.failed_files
     SELECT path, hash, reviewer_kind, :run FROM shard.failed_files
     WHERE run = (SELECT max(number) FROM shard.runs)",
];

impl Store {
    /// If there is no store at `path`, makes one with the history that the shards began with: ids,
    /// the accepted state and older reviews. A shard changes none of that.
    pub fn seed_from_shards(path: &Path, shards: &[PathBuf]) -> anyhow::Result<()> {
        if path.symlink_metadata().is_ok() {
            return Ok(());
        }
        let history = |shard| {
            let store = Self::open(shard)?;
            let query = "SELECT count(*) FROM runs WHERE accepted";
            Ok((store.read(|db| db.query_row(query, [], |row| row.get::<_, i64>(0)))?, store))
        };
        let stores: Vec<_> =
            shards.iter().map(PathBuf::as_path).map(history).collect::<anyhow::Result<_>>()?;
        let Some((_, longest)) = stores.iter().max_by_key(|(runs, _)| *runs) else { return Ok(()) };
        let draft = path.with_file_name(format!("{}seed", files::DRAFT_PREFIX));
        files::remove(&draft)?;
        longest.read(|db| db.execute("VACUUM INTO ?", [draft.to_string_lossy()]))?;
        // The last run of this shard is absorbed later, with those of the other shards.
        Self::open(&draft)?.write(|db| {
            db.execute_batch(
                "DELETE FROM attempts WHERE run = (SELECT max(number) FROM runs);
                 DELETE FROM failed_files WHERE run = (SELECT max(number) FROM runs);
                 DELETE FROM set_aside WHERE run = (SELECT max(number) FROM runs)",
            )
        })?;
        // SQLite empties its journal, but does not remove it.
        files::remove(Path::new(&format!("{}-journal", draft.display())))?;
        std::fs::rename(&draft, path).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Copies what the store at `shard` knows of `paths`, and counts its latest run as part of `run`.
    pub fn absorb_shard(
        &mut self,
        run: RunNumber,
        shard: &Path,
        name: &str,
        paths: &BTreeSet<String>,
    ) -> anyhow::Result<()> {
        let attached = self.connection.execute("ATTACH ? AS shard", [shard.to_string_lossy()]);
        attached.map_err(|error| explain(error, shard))?;
        let absorbed = self.write(|db| absorb(db, run, name, &to_json(paths)?));
        self.read(|db| db.execute("DETACH shard", [])).and(absorbed)
    }
}

fn absorb(db: &Transaction, run: RunNumber, name: &str, paths: &str) -> rusqlite::Result<()> {
    let offset: i64 = db.query_row(
        "SELECT coalesce(max(seq), 0) FROM main.sqlite_sequence WHERE name = 'reviews'",
        [],
        |row| row.get(0),
    )?;
    let values = named_params! {":run": run.0, ":name": name, ":offset": offset, ":paths": paths};
    ABSORB.iter().try_for_each(|statement| {
        let used: Vec<_> =
            values.iter().copied().filter(|(key, _)| statement.contains(key)).collect();
        db.execute(statement, &used[..]).map(drop)
    })
}
