//! Import cycles depend on several files, so each report looks for them anew.

use std::collections::HashMap;

use super::Audit;
use crate::config::ProviderName;
use crate::contract::Lens;
use crate::findings::{self, Grounder};
use crate::rules::{KnownSecrets, cycles};
use crate::store::Reviewed;
use crate::support::text;

const MAX_QUOTE_CHARS: usize = 400;

impl Audit {
    /// Adds the cycles to what the reviews sighted. Says whether the search was whole, so that a
    /// cycle which it did not find is gone.
    pub(super) fn add_import_cycles(&self, reviewed: &mut HashMap<String, Reviewed>) -> bool {
        if !self.lenses.rubric_for_models().versions.contains_key(&Lens::Architecture) {
            return false;
        }
        let cycles = cycles::find(&self.inventory, |path| self.text_of(path));
        let (reviewer, mut is_whole) = (ProviderName::Builtin.to_string(), cycles.is_whole);
        for finding in cycles.findings {
            let Some(file) = self.file(findings::path_of(&finding)) else { continue };
            let Some(source) = self.text_of(&file.path) else {
                is_whole = false;
                continue;
            };
            let grounder = Grounder::new([(file.path.as_str(), source.as_str())]);
            let mut sighting = grounder.ground(finding, &reviewer, |_| true);
            let secrets = KnownSecrets::found_in([&source]);
            for quote in sighting.finding.affected_files.iter_mut().flat_map(|it| &mut it.quote) {
                *quote = text::clip(&secrets.mask(quote), MAX_QUOTE_CHARS).into_owned();
            }
            let unreviewed = || Reviewed::blank(file.hash);
            reviewed.entry(file.path.clone()).or_insert_with(unreviewed).sightings.push(sighting);
        }
        is_whole
    }
}
