//! Puts defects to a second reviewer, and applies what it says.

use serde::{Deserialize, Serialize};

use super::{Defect, line_of};
use crate::contract::{Claim, Ruling, Verdict};

/// A ruling, and who gave it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub ruling: Ruling,
    pub judge: String,
}

impl Defect {
    /// Names this account of the defect in this content of its file, whatever the file is called.
    pub fn claim_id(&self) -> String {
        let line = line_of(&self.finding).unwrap_or_default();
        let file = self.file_hash.map(|hash| hash.to_string()).unwrap_or_default();
        let account = format!("{file}\0{line}\0{}\0{}", self.finding.lens, self.finding.title);
        format!("C-{}", &blake3::hash(account.as_bytes()).to_hex()[..8])
    }

    pub fn claim(&self) -> Option<Claim> {
        Claim::of(&self.finding, self.claim_id())
    }

    pub fn apply(&mut self, Judgement { ruling, judge }: &Judgement) {
        let claimed = self.finding.severity;
        let is_upheld = matches!(ruling.verdict, Verdict::Confirmed | Verdict::Uncertain);
        let lower = ruling.severity.filter(|&severity| is_upheld && severity < claimed);
        self.finding.severity = lower.unwrap_or(claimed);
        self.verdict = ruling.verdict;
        self.verdict_reason = Some(match lower {
            Some(_) => format!("Lowered from {claimed}. {}", ruling.reason),
            None => ruling.reason.clone(),
        });
        self.verified_by = (ruling.verdict != Verdict::Unverified).then(|| judge.clone());
    }
}
