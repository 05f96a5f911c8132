//! The attempts of each run, and what they cost.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::database::{Store, parsed};
use super::review_run::HOST_LANE;
use super::{Attempt, NewFacts, RunNumber, facts, failures, reads};
use crate::contract::{Ending, Outcome, Spending, Usage, WorkerStatus};
use crate::support::time::{self, IsoTime};

#[derive(Debug, Clone)]
pub struct AttemptSummary {
    pub run_id: String,
    /// Only a result that was handed in has a task id.
    pub task_id: Option<String>,
    pub packet_id: String,
    pub lane: String,
    pub outcome: Outcome,
    pub started_at: IsoTime,
    pub ended_at: IsoTime,
}

impl AttemptSummary {
    pub fn status(&self) -> WorkerStatus {
        if self.outcome == Outcome::Success {
            WorkerStatus::Completed
        } else {
            WorkerStatus::Failed
        }
    }
}

/// What a lane's latest successful attempts took.
#[derive(Debug, Clone, Copy, Default)]
pub struct History {
    /// Dollars for each token that the prompts were estimated at.
    pub cost_per_token: Option<f64>,
    pub seconds_per_packet: Option<f64>,
}

impl Store {
    /// No attempt counts as larger than `room`: of a file beyond that, only parts are read.
    pub fn history(&self, lane: &str, room: u64) -> anyhow::Result<History> {
        self.read(|db| {
            db.query_row(
                "SELECT sum(cost_usd) / sum(min(estimated_tokens, ?)) FILTER (WHERE cost_usd IS NOT NULL),
                        avg(unixepoch(ended_at, 'subsec') - unixepoch(started_at, 'subsec'))
                 FROM (SELECT * FROM attempts WHERE lane = ? AND outcome = 'success'
                       ORDER BY rowid DESC LIMIT 200)",
                params![i64::try_from(room).unwrap_or(i64::MAX), lane],
                |row| Ok(History { cost_per_token: row.get(0)?, seconds_per_packet: row.get(1)? }),
            )
        })
    }
    /// Stores how an attempt ended together with what it gave, or neither.
    pub fn commit(
        &mut self,
        run: RunNumber,
        attempt: &Attempt,
        ending: &Ending,
        facts: &NewFacts,
        now: Timestamp,
    ) -> anyhow::Result<()> {
        // Capped so that no sum of them overflows, whatever a worker claims.
        let tokens =
            |count: Option<u64>| count.map(|count| u32::try_from(count).unwrap_or(u32::MAX));
        self.write(|db| {
            db.prepare_cached("INSERT OR IGNORE INTO attempts VALUES (?,?,?,?,?,?,?,?,?,?,?,?)")?
                .execute(params![
                attempt.attempt_id,
                run.0,
                attempt.packet.id,
                attempt.lane,
                ending.outcome.to_string(),
                ending.detail,
                time::iso(attempt.started_at),
                time::iso(now),
                tokens(ending.usage.input_tokens),
                tokens(ending.usage.output_tokens),
                ending.usage.cost_usd,
                tokens(Some(attempt.packet.estimated_tokens())),
            ])?;
            failures::note_outcome(db, run, attempt, ending.outcome)?;
            reads::record(db, &attempt.packet, &facts.reads)?;
            facts::insert(db, run, &attempt.lens_versions, facts)
        })
    }

    /// How an attempt ended, if it has been stored.
    pub fn outcome_of(&self, attempt_id: &str) -> anyhow::Result<Option<Outcome>> {
        self.read(|db| {
            let mut query = db.prepare_cached("SELECT outcome FROM attempts WHERE id = ?")?;
            query.query_row([attempt_id], |row| parsed(row, 0)).optional()
        })
    }

    pub fn attempt_count(&self) -> anyhow::Result<u64> {
        let count = |db: &rusqlite::Connection| {
            db.query_row("SELECT coalesce(max(rowid), 0) FROM attempts", [], |row| {
                row.get::<_, i64>(0)
            })
        };
        self.read(count).map(i64::unsigned_abs)
    }

    /// The latest attempts, newest first.
    pub fn recent_attempts(&self, limit: u32) -> anyhow::Result<Vec<AttemptSummary>> {
        self.read(|db| {
            db.prepare(
                "SELECT id, packet_id, outcome, started_at, ended_at, lane FROM attempts
                 ORDER BY rowid DESC LIMIT ?",
            )?
            .query_map([limit], |row| {
                let mut id = row.get_ref(0)?.as_str()?.splitn(2, '/').map(str::to_owned);
                Ok(AttemptSummary {
                    run_id: id.next().unwrap_or_default(),
                    task_id: id.next(),
                    packet_id: row.get(1)?,
                    lane: row.get(5)?,
                    outcome: parsed(row, 2)?,
                    started_at: IsoTime(parsed(row, 3)?),
                    ended_at: IsoTime(parsed(row, 4)?),
                })
            })?
            .collect()
        })
    }

    pub fn spending(&self, run: RunNumber) -> anyhow::Result<Spending> {
        self.read(|db| {
            let mut spending = Spending::default();
            let mut query = db.prepare(
                "SELECT outcome, input_tokens, output_tokens, cost_usd FROM attempts
                 WHERE run = ? AND lane != ?",
            )?;
            let mut rows = query.query(params![run.0, HOST_LANE])?;
            while let Some(row) = rows.next()? {
                let count = |column| row.get::<_, Option<u32>>(column).map(|it| it.map(u64::from));
                let usage = Usage {
                    input_tokens: count(1)?,
                    output_tokens: count(2)?,
                    cost_usd: row.get(3)?,
                    ..Usage::default()
                };
                spending.add(parsed(row, 0)?, usage);
            }
            Ok(spending)
        })
    }
}
