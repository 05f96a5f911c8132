//! What other analyzers have found.

use std::collections::BTreeSet;
use std::sync::Arc;

use rusqlite::params;

use super::database::{Store, to_json};
use crate::findings::Sighting;
use crate::source::SourceFile;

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
}
