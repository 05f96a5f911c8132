//! Runs the built-in rules. They always run in this process, and count as no launch.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use super::Scope;
use super::tracker::Cycles;
use crate::config::ProviderName;
use crate::contract::{AuditResult, AuditTask, Finding, Lens};
use crate::findings::{self, Files};
use crate::ingest;
use crate::plan::{Packet, PacketFile, ReviewerKind};
use crate::rules::{self, Subject};
use crate::source::{FileKind, SourceFile};
use crate::store::{Content, Extent, NewFacts, RunNumber, Store};

/// The rules can be stopped, and lose nothing, between batches of this many files.
const BATCH: usize = 64;

#[derive(Default)]
pub struct RulesPass {
    /// How many files the rules have reviewed.
    pub files: usize,
}

/// Has the rules see the files that they have not seen, unless the run `is_cancelled`.
pub(super) fn run(
    scope: &Scope,
    store: &mut Store,
    run: RunNumber,
    is_cancelled: impl Fn() -> bool + Sync,
) -> anyhow::Result<RulesPass> {
    let mut pass = RulesPass::default();
    let (kind, versions) = (ReviewerKind::Rules, scope.versions(ReviewerKind::Rules));
    if scope.kind != kind && !scope.settings.rules_first {
        return Ok(pass);
    }
    let coverage = store.coverage(versions, Content::All(&scope.tree))?;
    let unseen = scope.par_files().filter_map(|source| {
        let lenses = coverage.missing(source, &scope.lenses_of(kind, source));
        (!lenses.is_empty()).then(|| Packet::new(vec![PacketFile::whole(source.clone(), lenses)]))
    });
    // Where the rules are the provider, `--parallel` is about them.
    let workers = scope.settings.parallel_workers.filter(|_| scope.kind == kind);
    let threads = workers.map(|it| rayon::current_num_threads().min(it as usize));
    let pool =
        threads.map(|it| rayon::ThreadPoolBuilder::new().num_threads(it).build()).transpose()?;
    for batch in unseen.collect::<Vec<_>>().chunks(BATCH).take_while(|_| !is_cancelled()) {
        let wanted = batch.par_iter().filter(|_| !is_cancelled());
        let apply = || wanted.map(|packet| (packet, review(scope, packet))).collect();
        let results: Vec<_> = match &pool {
            Some(pool) => pool.install(apply),
            None => apply(),
        };
        let mut facts = NewFacts::default();
        for (packet, result) in results {
            match result {
                Ok((mut found, Some(note))) => {
                    // What they found counts, but their silence on the rest must not.
                    found.reviews.iter_mut().for_each(|review| review.extent = Extent::Unfinished);
                    facts
                        .reviews
                        .extend(found.reviews.into_iter().filter(|it| !it.sightings.is_empty()));
                    store.set_aside(run, kind, packet, &note, false)?;
                }
                Ok((found, None)) => {
                    facts.reviews.extend(found.reviews);
                    pass.files += 1;
                }
                // The rules are free, so a failure never counts against the file.
                Err(reason) => store.set_aside(run, kind, packet, reason, false)?,
            }
        }
        store.add_facts(run, versions, &facts)?;
    }
    Ok(pass)
}

fn review(scope: &Scope, packet: &Packet) -> Result<(NewFacts, Option<String>), &'static str> {
    let (mut found, mut note) = (Vec::new(), None);
    for PacketFile { source, .. } in &packet.files {
        let text = scope.tree.text(&source.path).ok_or("the file changed during the run")?;
        let review = apply(scope, source, &text).ok_or("the rules crashed on this file")?;
        found.extend(review.findings);
        note = review.note.or(note);
    }
    Ok((as_facts(scope, packet, found), note))
}

/// The rules' result on `text`, as a version of `file`. It is `None` if they crash.
pub(super) fn apply(scope: &Scope, file: &SourceFile, text: &str) -> Option<rules::Review> {
    let is_test = matches!(file.kind, FileKind::Test | FileKind::Example);
    let subject = Subject { path: &file.path, language: file.language, is_test, text };
    let review = || {
        fail::fail_point!("rules-review");
        scope.rule_set.review(&subject)
    };
    catch_unwind(AssertUnwindSafe(review)).ok()
}

/// Grounds and masks what the rules have `found`, as any reviewer's findings are.
fn as_facts(scope: &Scope, packet: &Packet, mut found: Vec<Finding>) -> NewFacts {
    let answer = |task: AuditTask| {
        AuditResult::covering(&task, found.extract_if(.., |it| it.lens == task.lens).collect())
    };
    let results = packet.tasks().into_iter().map(answer).collect();
    ingest::facts_of(&scope.tree, packet, &ProviderName::Builtin.to_string(), results)
}

/// An import cycle depends on several files, so it is not stored, and each report looks for it anew.
pub(super) fn find_cycles(scope: &Scope) -> Cycles {
    if !scope.shows(&Lens::Architecture) {
        return Cycles::default();
    }
    let found = rules::cycles::find(&scope.inventory, |path| scope.tree.text(path));
    let mut cycles = Cycles { sightings: Vec::new(), is_whole: found.is_whole };
    for finding in found.findings {
        let Some(source) = scope.file(findings::path_of(&finding)).cloned() else { continue };
        let packet = Packet::new(vec![PacketFile::whole(source, vec![Lens::Architecture])]);
        let reviews = as_facts(scope, &packet, vec![finding]).reviews;
        cycles.is_whole &= !reviews.is_empty();
        cycles.sightings.extend(reviews.into_iter().flat_map(|review| review.sightings));
    }
    cycles
}
