//! Import cycles depend on several files, so each report looks for them anew.

use std::collections::HashMap;

use super::Scope;
use crate::config::ProviderName;
use crate::contract::Lens;
use crate::findings::{self, Grounder};
use crate::rules::KnownSecrets;
use crate::rules::cycles::{self, Cycles};
use crate::store::Reviewed;
use crate::support::text;

const MAX_QUOTE_CHARS: usize = 400;

impl Scope {
    /// `None` if they are not asked for.
    pub(super) fn find_import_cycles(&self) -> Option<Cycles> {
        let is_wanted =
            self.lenses.versions_for_models().versions.contains_key(&Lens::Architecture);
        is_wanted.then(|| cycles::find(&self.inventory, |path| self.text_of(path)))
    }

    /// Adds the cycles to what the reviews sighted. Says whether the search was whole, so that a
    /// cycle which it did not find is gone.
    pub(super) fn add_import_cycles(
        &self,
        cycles: Cycles,
        reviewed: &mut HashMap<String, Reviewed>,
    ) -> bool {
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
