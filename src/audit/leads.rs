//! Cheap signals that steer a model's review: the rules' hits, and other analyzers'.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;

use super::{Scope, lens_versions};
use crate::config::ProviderName;
use crate::contract::Claim;
use crate::findings::{self, Defect};
use crate::ingest;
use crate::plan::{LensVersions, Packet, PacketFile, ReviewerKind};
use crate::provider::builtin;
use crate::source::SourceFile;
use crate::store::{Attempt, Reviewed, RunNumber, Store};

/// The rules can be stopped, and lose nothing, between batches of this many files.
const BATCH: usize = 64;

impl Scope {
    /// Has the rules see the files that they have not seen, unless it `is_called_off`. They run in
    /// this process, so they count as no launch. Call it once renames have been followed.
    pub fn run_rules_first(
        &self,
        store: &mut Store,
        run: RunNumber,
        now: Timestamp,
        is_called_off: impl Fn() -> bool,
    ) -> anyhow::Result<()> {
        let lens_versions = lens_versions(&self.lenses, &self.rule_set, ReviewerKind::Rules);
        let unseen = self.due_for_rules(store)?;
        let review = |file: &PacketFile| {
            let attempt = attempt(file, &lens_versions, now);
            // A file that the rules cannot read has no leads, and is reviewed all the same.
            let answer =
                || builtin::answer(&self.rule_set, &self.layout.root, &attempt.packet).ok();
            let results = catch_unwind(AssertUnwindSafe(answer)).ok()??;
            Some((ingest::harvest(self.intake(run), &attempt, results), attempt))
        };
        for batch in unseen.chunks(BATCH).take_while(|_| !is_called_off()) {
            store.add_reviews(&batch.par_iter().filter_map(review).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// The files that the rules have yet to see before a model does.
    pub fn due_for_rules(&self, store: &Store) -> anyhow::Result<Vec<PacketFile>> {
        if self.lens_versions.kind == ReviewerKind::Rules || !self.settings.rules_first {
            return Ok(Vec::new());
        }
        let lens_versions = lens_versions(&self.lenses, &self.rule_set, ReviewerKind::Rules);
        let coverage = store.coverage(&lens_versions)?;
        let unseen = |source: &Arc<SourceFile>| {
            let lenses = coverage.missing(source, &self.lenses_under(&lens_versions, source));
            (!lenses.is_empty()).then(|| PacketFile { source: source.clone(), lenses })
        };
        Ok(self.par_files().filter_map(unseen).collect())
    }

    /// Puts to each packet's reviewer what tools have found in its files.
    pub fn attach_leads(&self, store: &Store, packets: &mut [Packet]) -> anyhow::Result<()> {
        if packets.is_empty() || self.lens_versions.kind == ReviewerKind::Rules {
            return Ok(());
        }
        let claims = |(path, Reviewed { hash, mut sightings, .. })| {
            sightings.retain(|sighting| findings::is_tool(&sighting.reviewer));
            let leads = findings::merge(sightings, hash, &HashMap::new());
            (path, leads.iter().filter(|lead| lead.stands()).filter_map(Defect::claim).collect())
        };
        let mut leads: HashMap<String, Vec<Claim>> =
            self.reviewed(store, None)?.into_iter().map(claims).collect();
        for packet in packets {
            let own = packet.files.iter().filter_map(|file| leads.remove(&file.source.path));
            let own = own.flatten().collect();
            packet.add_leads(own, self.lanes.prompt_tokens(packet.tier()));
        }
        Ok(())
    }
}

fn attempt(file: &PacketFile, lens_versions: &LensVersions, now: Timestamp) -> Attempt {
    let name = ProviderName::Builtin.to_string();
    Attempt {
        format: Attempt::FORMAT,
        attempt_id: String::new(),
        started_at: now,
        provider: ProviderName::Builtin,
        lane: name.clone(),
        reviewer: name,
        lens_versions: lens_versions.clone(),
        packet: Packet::new(vec![file.clone()]),
    }
}
