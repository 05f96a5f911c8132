//! Takes in what other analyzers have found, as leads on the files as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::facts::make_safe_to_show;

use crate::analyzer::{Analysis, Item};
use crate::findings::{self, Grounder};
use crate::rules::RuleSet;
use crate::source::Inventory;
use crate::store::{Lead, Store};
use crate::support::text;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Imported {
    pub tools: BTreeSet<String>,
    pub imported_count: usize,
    /// Skipped: they name no file, or one outside the repository.
    pub outside_count: usize,
    /// Skipped: they name a file that is missing, ignored or excluded.
    pub unaudited_count: usize,
}

impl Imported {
    pub fn summary(&self) -> String {
        format!(
            "Imported {} from {}; skipped {} outside the repository and {} in files that are not audited.",
            text::count(self.imported_count, "lead"),
            if self.tools.is_empty() {
                "no tool".to_owned()
            } else {
                text::join(&self.tools, ", ")
            },
            self.outside_count,
            self.unaudited_count
        )
    }
}

/// Replaces all that was stored from the same tools.
pub fn import_analyses(
    store: &mut Store,
    root: &Path,
    inventory: &Inventory,
    analyses: &[Analysis],
) -> anyhow::Result<Imported> {
    let mut imported = Imported::default();
    let mut by_file: BTreeMap<String, Vec<(&str, &Item)>> = BTreeMap::new();
    for Analysis { tool, items } in analyses {
        imported.tools.insert(tool.clone());
        for item in items {
            match item
                .file
                .as_ref()
                .and_then(|it| it.within(root, |path| inventory.file(path).is_some()))
            {
                Some(path) => by_file.entry(path).or_default().push((tool, item)),
                None => imported.outside_count += 1,
            }
        }
    }
    let ground = |(path, items): (&String, &Vec<(&str, &Item)>)| {
        let file = inventory.shared(path)?;
        let source = file.read(root)?;
        let grounder = Grounder::new([(path.as_str(), source.text.as_str())]);
        let secrets = RuleSet::embedded()?.secrets_in([(path, &source.text)]);
        let lead = |&(tool, item): &(&str, &Item)| {
            let reviewer = findings::analyzer_name(tool);
            let mut sighting = grounder.ground(item.finding(tool, path), &reviewer, |_| false);
            make_safe_to_show(&mut sighting.finding, &secrets);
            Lead { tool: tool.to_owned(), file: file.clone(), sighting }
        };
        Some(items.iter().map(lead).collect::<Vec<_>>())
    };
    let leads: Vec<_> = by_file.par_iter().filter_map(ground).flatten().collect();
    store.replace_leads(&imported.tools, &leads)?;
    imported.imported_count = leads.len();
    imported.unaudited_count = by_file.values().map(Vec::len).sum::<usize>() - leads.len();
    Ok(imported)
}
