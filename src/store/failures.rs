//! The files whose reviews have failed, and the runs in which they did.

use std::collections::HashMap;

use rusqlite::{Transaction, params};

use super::RunNumber;
use super::attempt_dir::Attempt;
use super::database::{Store, parsed};
use crate::contract::Outcome;
use crate::plan::{Packet, ReviewerKind};
use crate::source::{ContentHash, SourceFile};

/// Why a file was set aside.
#[derive(Debug, Clone)]
pub struct Failure {
    /// How many of the runs that set the file aside count against it.
    pub runs: u32,
    pub last_run: RunNumber,
    pub reason: String,
}

/// How the reviews of a file have failed so far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TrackRecord {
    /// The runs in which an attempt at the file failed. They only order and size its packets.
    pub failed_runs: u32,
    /// Whether a run that counts against the file has set it aside.
    pub is_suspect: bool,
}

/// The failures of one kind of reviewer, by content and then by path.
#[derive(Debug, Default)]
pub struct Failures {
    set_aside: HashMap<ContentHash, HashMap<String, Failure>>,
    failed_runs: HashMap<ContentHash, HashMap<String, u32>>,
}

impl Failures {
    pub fn of(&self, file: &SourceFile) -> Option<&Failure> {
        self.of_subject(&file.path, file.hash)
    }

    /// The failure of one of [`Packet::subjects`].
    pub fn of_subject(&self, path: &str, hash: ContentHash) -> Option<&Failure> {
        self.set_aside.get(&hash)?.get(path)
    }

    pub fn is_empty(&self) -> bool {
        self.set_aside.is_empty()
    }

    pub fn track_record(&self, file: &SourceFile) -> TrackRecord {
        let failed_runs = self.failed_runs.get(&file.hash).and_then(|runs| runs.get(&file.path));
        TrackRecord {
            failed_runs: failed_runs.copied().unwrap_or(0),
            is_suspect: self.of(file).is_some_and(|failure| failure.runs > 0),
        }
    }
}

/// Records a failed attempt against its files, or clears their failures after a successful one.
pub(super) fn note_outcome(
    db: &Transaction,
    run: RunNumber,
    attempt: &Attempt,
    outcome: Outcome,
) -> rusqlite::Result<()> {
    let statements: &[&str] = match outcome {
        _ if attempt.packet.is_verification() => &[],
        // A host answers lens by lens, so one lens must not undo what this run did about another.
        Outcome::Success => &[
            "DELETE FROM failed_files WHERE (path, hash, reviewer_kind) = (?,?,?) AND run <= ?",
            "DELETE FROM set_aside WHERE (path, hash, reviewer_kind) = (?,?,?) AND run < ?",
        ],
        _ if attempt.packet.is_review() && outcome.may_be_the_packets_fault() => {
            &["INSERT OR IGNORE INTO failed_files VALUES (?,?,?,?)"]
        }
        _ => &[],
    };
    let kind = attempt.lens_versions.kind;
    statements.iter().try_for_each(|sql| for_each_file(db, sql, &attempt.packet, kind, run))
}

/// Runs `sql` with each file's path and hash, and with `kind` and `run`.
fn for_each_file(
    db: &Transaction,
    sql: &str,
    packet: &Packet,
    kind: ReviewerKind,
    run: RunNumber,
) -> rusqlite::Result<()> {
    let mut statement = db.prepare_cached(sql)?;
    packet.subjects().try_for_each(|(path, hash)| {
        let values = params![path, hash.to_string(), kind.to_string(), run.0];
        statement.execute(values).map(drop)
    })
}

pub(super) fn clear(db: &Transaction, kind: ReviewerKind, path: &str) -> rusqlite::Result<()> {
    ["failed_files", "set_aside"].into_iter().try_for_each(|table| {
        let sql = format!("DELETE FROM {table} WHERE path = ? AND reviewer_kind = ?");
        db.prepare_cached(&sql)?.execute([path, &kind.to_string()]).map(drop)
    })
}

impl Store {
    pub fn failures(&self, kind: ReviewerKind) -> anyhow::Result<Failures> {
        self.read(|db| {
            let mut failures = Failures::default();
            // With max(), SQLite takes the bare `reason` from the row that has the maximum.
            let mut query = db.prepare(
                "SELECT path, hash, sum(NOT excused), max(run), reason FROM set_aside
                 WHERE reviewer_kind = ? GROUP BY path, hash",
            )?;
            let mut rows = query.query([kind.to_string()])?;
            while let Some(row) = rows.next()? {
                let (runs, last_run, reason) = (row.get(2)?, RunNumber(row.get(3)?), row.get(4)?);
                let paths = failures.set_aside.entry(parsed(row, 1)?).or_default();
                paths.insert(row.get(0)?, Failure { runs, last_run, reason });
            }
            let mut query = db.prepare(
                "SELECT path, hash, count(*) FROM failed_files
                 WHERE reviewer_kind = ? GROUP BY path, hash",
            )?;
            let mut rows = query.query([kind.to_string()])?;
            while let Some(row) = rows.next()? {
                let paths = failures.failed_runs.entry(parsed(row, 1)?).or_default();
                paths.insert(row.get(0)?, row.get(2)?);
            }
            Ok(failures)
        })
    }

    /// Forgets every failure of the files at `paths`.
    pub fn clear_failures<'a>(
        &mut self,
        kind: ReviewerKind,
        mut paths: impl Iterator<Item = &'a str>,
    ) -> anyhow::Result<()> {
        self.write(|db| paths.try_for_each(|path| clear(db, kind, path)))
    }

    /// Takes the packet's files out of `run`. Later runs are affected only if that `counts`
    /// against them, or is counted later by [`Self::count_failure`].
    pub fn set_aside(
        &mut self,
        run: RunNumber,
        kind: ReviewerKind,
        packet: &Packet,
        reason: &str,
        counts: bool,
    ) -> anyhow::Result<()> {
        self.write(|db| {
            let mut insert = db.prepare("INSERT OR REPLACE INTO set_aside VALUES (?,?,?,?,?,?)")?;
            packet.subjects().try_for_each(|(path, hash)| {
                let (hash, kind) = (hash.to_string(), kind.to_string());
                insert.execute(params![path, hash, kind, run.0, reason, !counts]).map(drop)
            })
        })
    }

    /// Counts it against the packet's files that `run` has set them aside.
    pub fn count_failure(
        &mut self,
        run: RunNumber,
        kind: ReviewerKind,
        packet: &Packet,
    ) -> anyhow::Result<()> {
        let sql =
            "UPDATE set_aside SET excused = 0 WHERE (path, hash, reviewer_kind, run) = (?,?,?,?)";
        self.write(|db| for_each_file(db, sql, packet, kind, run))
    }
}
