//! What second reviewers made of findings.

use std::collections::HashMap;
use std::sync::Arc;

use rusqlite::{Transaction, params};

use super::{Store, from_json, to_json};
use crate::contract::Lens;
use crate::findings::Judgement;
use crate::source::{ContentHash, SourceFile};

/// A judgement on a claim about one version of a file.
#[derive(Debug, Clone)]
pub struct Judged {
    pub file: Arc<SourceFile>,
    pub lens: Lens,
    pub judgement: Judgement,
}

pub(super) fn insert(db: &Transaction, judged: &Judged) -> rusqlite::Result<()> {
    let Judged { file, lens, judgement } = judged;
    let (hash, lens) = (file.hash.to_string(), lens.to_string());
    db.prepare_cached("INSERT OR REPLACE INTO verdicts VALUES (?,?,?,?,?)")?
        .execute(params![file.path, hash, judgement.ruling.id, lens, to_json(judgement)?])
        .map(drop)
}

impl Store {
    /// By the id of the claim.
    pub fn judgements(
        &self,
        path: &str,
        hash: ContentHash,
    ) -> anyhow::Result<HashMap<String, Judgement>> {
        self.read(|db| {
            db.prepare_cached("SELECT claim, judgement FROM verdicts WHERE path = ? AND hash = ?")?
                .query_map([path, &hash.to_string()], |row| Ok((row.get(0)?, from_json(row, 1)?)))?
                .collect()
        })
    }

    pub fn record_verdicts(&mut self, verdicts: &[Judged]) -> anyhow::Result<()> {
        self.write(|db| verdicts.iter().try_for_each(|judged| insert(db, judged)))
    }
}
