//! What other analyzers have found.

use std::collections::BTreeSet;
use std::sync::Arc;

use rusqlite::params;

use super::{Store, from_json, parsed, to_json};
use crate::findings::Sighting;
use crate::source::{ContentHash, SourceFile};

#[derive(Debug)]
pub struct Lead {
    pub tool: String,
    pub file: Arc<SourceFile>,
    pub sighting: Sighting,
}

impl Store {
    pub fn replace_leads(
        &mut self,
        tools: &BTreeSet<String>,
        leads: &[Lead],
    ) -> anyhow::Result<()> {
        self.write(|db| {
            for tool in tools {
                db.execute("DELETE FROM leads WHERE tool = ?", [tool])?;
            }
            let mut insert =
                db.prepare("INSERT INTO leads (tool, path, hash, sighting) VALUES (?,?,?,?)")?;
            leads.iter().try_for_each(|Lead { tool, file, sighting }| {
                insert
                    .execute(params![tool, file.path, file.hash.to_string(), to_json(sighting)?])
                    .map(drop)
            })
        })
    }

    /// Each with its file and that file's version; all of them, or `only` those of one path.
    pub fn leads(
        &self,
        only: Option<&str>,
    ) -> anyhow::Result<Vec<(String, ContentHash, Sighting)>> {
        self.read(|db| {
            let wanted = if only.is_some() { "path = ?1" } else { "?1 IS NULL" };
            db.prepare_cached(&format!("SELECT path, hash, sighting FROM leads WHERE {wanted}"))?
                .query_map([only], |row| Ok((row.get(0)?, parsed(row, 1)?, from_json(row, 2)?)))?
                .collect()
        })
    }
}
