//! What has become of the findings that `recheck` asks about.

use serde::Serialize;

use super::Scope;
use super::tracker::Standing;
use crate::findings::{Tracked, Verdict};
use crate::plan::ReviewerKind;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RecheckState {
    Open,
    Resolved,
    Refuted,
    Dismissed,
    /// Nobody answered, or its file has left the scope.
    NotChecked,
}

#[derive(Serialize)]
pub struct Rechecked {
    pub id: String,
    pub state: RecheckState,
    pub reason: Option<String>,
}

pub(super) fn results(scope: &Scope, standing: &Standing) -> Vec<Rechecked> {
    let judgement =
        |it: &Tracked| standing.facts.files.get(&it.path)?.recheck(it.id(), &scope.tree);
    let is_answered = |it: &Tracked| match it.defect.is_from_rules() {
        true => scope
            .file(&it.path)
            .is_some_and(|file| standing.reviews.is_whole(scope, ReviewerKind::Rules, file)),
        false => judgement(it).is_some_and(|it| it.ruling.verdict != Verdict::Unverified),
    };
    let result = |id: &String| {
        let finding = standing.tracking.in_view().find(|it| it.id() == id);
        let state = match finding {
            Some(it) if !it.is_open() => RecheckState::Resolved,
            Some(it) if it.defect.dismissed.is_some() => RecheckState::Dismissed,
            Some(it) if !it.listed().is_credible() => RecheckState::Refuted,
            Some(it) if is_answered(it) => RecheckState::Open,
            _ => RecheckState::NotChecked,
        };
        Rechecked {
            id: id.clone(),
            state,
            reason: finding.and_then(judgement).map(|it| it.ruling.reason.clone()),
        }
    };
    scope.rechecks.iter().map(result).collect()
}
