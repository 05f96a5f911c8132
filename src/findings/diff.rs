//! `diff`: what has changed between two snapshots; and the snapshot that a run leaves as accepted.

use std::collections::HashMap;

use super::{Anchor, Change, Defect, Files, LineHashes, Snapshot, Tracked, Tracking, Versions};

/// The findings of a report, the most severe first.
#[derive(Debug, Default, PartialEq)]
pub struct Changes {
    pub findings: Vec<Defect>,
    pub resolved: Vec<Defect>,
}

/// Tells the findings in view against `base`, which is the accepted snapshot or a baseline.
pub fn diff(base: &[Tracked], tracking: &Tracking, files: &dyn Files) -> Changes {
    let base: HashMap<_, _> = base.iter().rev().map(|it| (it.id(), it)).collect();
    let mut changes = Changes::default();
    for finding in tracking.in_view() {
        let alias = tracking.in_view.get(finding.id()).and_then(Option::as_deref);
        let earlier = base.get(alias.unwrap_or(finding.id())).copied();
        let mut defect = finding.listed();
        let is_intact = |anchor: Anchor| {
            let text = files.text(&finding.path).unwrap_or_default();
            LineHashes::new(&finding.path, &text).intact(&anchor).is_some()
        };
        defect.change = earlier.map_or(Change::New, |earlier| change(earlier, &defect, is_intact));
        if finding.is_open() {
            changes.findings.push(defect);
        } else if earlier.is_some_and(|it| it.is_open() && it.listed().is_credible()) {
            changes.resolved.push(defect);
        }
    }
    for defects in [&mut changes.findings, &mut changes.resolved] {
        defects.sort_by(|a, b| a.rank().cmp(&b.rank()));
    }
    changes
}

fn change(earlier: &Tracked, now: &Defect, is_intact: impl FnOnce(Anchor) -> bool) -> Change {
    let then = earlier.listed();
    let was_excused = !then.is_credible() && now.is_credible() || !then.stands() && now.stands();
    // Models rate the same code differently from night to night, so the code must differ too.
    let is_worse = then.stands()
        && now.finding.severity > then.finding.severity
        && (then.anchor.is_some_and(|it| !is_intact(it))
            || (then.claimed_severity.is_some() && then.depends_on != now.depends_on));
    match () {
        () if !earlier.is_open() || is_worse => Change::Regressed,
        () if was_excused => Change::New,
        () => Change::Persisting,
    }
}

/// The accepted snapshot after a run: `base`, with those findings in view that `may_accept` allows.
/// A finding that awaits a recheck is not accepted, so that the answer can still fail a later gate.
pub fn accept(
    base: &[Tracked],
    tracking: &Tracking,
    may_accept: impl Fn(&Tracked) -> bool,
) -> Snapshot {
    let base: HashMap<_, _> = base.iter().map(|it| (it.id(), it)).collect();
    let accepted = |finding: &Tracked| {
        let earlier = base.get(finding.id()).copied();
        if !tracking.in_view.contains_key(finding.id())
            || finding.is_outdated
            || !may_accept(finding)
        {
            return earlier.cloned();
        }
        // Only what was accepted as a defect can regress.
        let has_counted = earlier.is_some_and(|it| !it.is_open() || it.defect.is_credible());
        (finding.is_open() || has_counted).then(|| finding.clone())
    };
    let findings = tracking.snapshot.findings.iter().filter_map(accepted).collect();
    Snapshot { findings, versions: Versions::default() }
}
