//! Puts defects to a second reviewer, and applies what it says.

use serde::{Deserialize, Serialize};

use super::place::line_of;
use super::{Citation, Defect, Files};
use crate::contract::{Claim, Location, Ruling, Verdict};

/// A ruling, who gave it, and the code that it rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub ruling: Ruling,
    pub judge: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Citation>,
}

impl Judgement {
    /// Applies the verdict to `defect`, in the place of any earlier one.
    pub(super) fn apply_to(&self, defect: &mut Defect) {
        let Self { ruling, judge, depends_on } = self;
        let claimed = defect.claimed_severity.unwrap_or(defect.finding.severity);
        let is_upheld = matches!(ruling.verdict, Verdict::Confirmed | Verdict::Uncertain);
        // Doubt may lower a severity, but only a confirmation may raise one.
        let may_raise = ruling.verdict == Verdict::Confirmed;
        let rated = ruling
            .severity
            .filter(|&it| is_upheld && (it < claimed || (may_raise && it > claimed)));
        if let Some(title) = ruling.title.as_ref().filter(|_| is_upheld && defect.is_from_tool()) {
            defect.finding.title.clone_from(title);
        }
        defect.finding.severity = rated.unwrap_or(claimed);
        defect.claimed_severity = rated.and(Some(claimed));
        defect.verdict = ruling.verdict;
        defect.verdict_reason = Some(match rated {
            Some(it) if it > claimed => format!("Raised from {claimed}. {}", ruling.reason),
            Some(_) => format!("Lowered from {claimed}. {}", ruling.reason),
            None => ruling.reason.clone(),
        });
        defect.verified_by = (ruling.verdict != Verdict::Unverified).then(|| judge.clone());
        if !depends_on.is_empty() {
            defect.depends_on.clone_from(depends_on);
        }
    }
}

impl Defect {
    /// Names this account of the defect in this content of its file, whatever the file is called.
    pub fn claim_id(&self) -> String {
        let line = line_of(&self.finding).unwrap_or_default();
        let file = self.file_hash.map(|hash| hash.to_string()).unwrap_or_default();
        let account = format!("{file}\0{line}\0{}\0{}", self.finding.lens, self.finding.title);
        format!("C-{}", &blake3::hash(account.as_bytes()).to_hex()[..8])
    }

    /// The defect as it is put to a reviewer under `id`, with the code that it depends on.
    pub fn claim(&self, id: String, files: &dyn Files) -> Option<Claim> {
        let mut claim = Claim::of(&self.finding, id)?;
        claim.severity = self.claimed_severity.unwrap_or(claim.severity);
        let is_current = self.file_hash.is_some_and(|hash| !files.with_hash(hash).is_empty())
            && self.depends_on.iter().all(|it| it.holds(files));
        // The reviewer's own lines are more exact than the declarations that are cited for them.
        let named = self.finding.affected_files.iter().skip(1).filter(|_| is_current).cloned();
        claim.further_locations.extend(named.map(|place| Location { quote: None, ..place }));
        let mut cited: Vec<_> = self.depends_on.iter().map(|it| it.location(files)).collect();
        cited.retain(|it| !claim.further_locations.iter().any(|named| named.overlaps(it)));
        claim.further_locations.extend(cited);
        Some(claim)
    }
}
