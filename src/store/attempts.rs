//! Runs and their attempts.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use serde::{Deserialize, Serialize};

use super::review_run::HOST_LANE;
use super::{Attempt, Judged, Review, Store, failures, parsed, reviews, verdicts};
use crate::contract::{Ending, Outcome, Spending, Usage, WorkerStatus};
use crate::plan::ReviewerKind;
use crate::support::time::{self, IsoTime};

/// Counts the invocations on one store.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunNumber(pub(super) i64);

/// Who supplies the reviewers of a run.
#[derive(Debug, Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Driver {
    Rules,
    Models,
    Host,
}

impl From<ReviewerKind> for Driver {
    fn from(launched: ReviewerKind) -> Self {
        match launched {
            ReviewerKind::Rules => Self::Rules,
            ReviewerKind::Model => Self::Models,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct RunSummary {
    pub number: RunNumber,
    pub driver: Driver,
    pub accepted: bool,
}

#[derive(Debug, Clone)]
pub struct AttemptSummary {
    pub run_id: String,
    /// Of a result that was handed in.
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

/// What one answer adds to the store.
#[derive(Debug, Default)]
pub struct Facts {
    pub reviews: Vec<Review>,
    /// A later one on the same claim takes the place of an earlier one.
    pub verdicts: Vec<Judged>,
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
    pub fn latest_run(&self) -> anyhow::Result<Option<RunSummary>> {
        let query = "SELECT number, driver, accepted FROM runs ORDER BY number DESC LIMIT 1";
        let summary = |row: &rusqlite::Row| {
            Ok(RunSummary {
                number: RunNumber(row.get(0)?),
                driver: parsed(row, 1)?,
                accepted: row.get(2)?,
            })
        };
        self.read(|db| db.query_row(query, [], summary).optional())
    }

    pub fn begin_run(&mut self, driver: Driver, now: Timestamp) -> anyhow::Result<RunNumber> {
        self.write(|db| {
            let values = [time::iso(now), driver.to_string()];
            db.execute("INSERT INTO runs (started_at, driver) VALUES (?, ?)", values)?;
            Ok(RunNumber(db.last_insert_rowid()))
        })
    }

    /// Stores how an attempt ended together with what it gave, or neither.
    pub fn commit(
        &mut self,
        run: RunNumber,
        attempt: &Attempt,
        ending: &Ending,
        harvest: &Facts,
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
            reviews::insert(db, attempt, &harvest.reviews)?;
            harvest.verdicts.iter().try_for_each(|judged| verdicts::insert(db, judged))
        })
    }

    /// Stores reviews that took no launch.
    pub fn add_reviews(&mut self, harvests: &[(Facts, Attempt)]) -> anyhow::Result<()> {
        self.write(|db| {
            harvests
                .iter()
                .try_for_each(|(harvest, attempt)| reviews::insert(db, attempt, &harvest.reviews))
        })
    }

    /// How an attempt ended, if it has been stored.
    pub fn outcome_of(&self, run_id: &str) -> anyhow::Result<Option<Outcome>> {
        self.read(|db| {
            let mut query = db.prepare_cached("SELECT outcome FROM attempts WHERE id = ?")?;
            query.query_row([run_id], |row| parsed(row, 0)).optional()
        })
    }

    pub fn attempt_count(&self) -> anyhow::Result<u64> {
        let count = |db: &rusqlite::Connection| {
            db.query_row("SELECT count(*) FROM attempts", [], |row| row.get::<_, i64>(0))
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
                };
                spending.add(parsed(row, 0)?, usage);
            }
            Ok(spending)
        })
    }
}
