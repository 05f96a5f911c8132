//! Pairs all that is known about one file, and decides the state of each of its findings.

use super::anchor::Whereabouts;
use super::current_file::CurrentFile;
use super::pairing::{Mark, pair};
use super::{Defect, Dismissal, FileFacts, Files, Resolution, State, Tracked, Verdict};

/// A finding remembers this many of the versions in which it was open.
const OPEN_VERSIONS: usize = 8;

/// Who has reviewed the present content of a file whole.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReviewState {
    pub by_model: bool,
    pub by_rules: bool,
    /// Whether the search for import cycles found every one that there is.
    pub knows_cycles: bool,
}

pub struct FileTracking<'a> {
    file: &'a CurrentFile<'a>,
    pub candidates: Vec<Candidate>,
}

/// One defect, with all that has been paired with it.
pub struct Candidate {
    pub finding: Tracked,
    pub mark: Mark,
    /// Whether a review of the present content reports it.
    pub is_seen: bool,
    pub baseline_id: Option<String>,
    pub needs_recheck: bool,
}

impl<'a> FileTracking<'a> {
    pub fn new(file: &'a CurrentFile<'a>, known: Vec<Tracked>) -> Self {
        Self { file, candidates: known.into_iter().map(|it| Candidate::new(it, file)).collect() }
    }

    fn partners(&self, marks: &[Mark]) -> Vec<Option<usize>> {
        pair(&self.candidates.iter().map(|it| &it.mark).collect::<Vec<_>>(), marks)
    }

    /// Each of `others`, with the index of the candidate that is the same finding.
    fn paired(&self, others: Vec<Candidate>) -> Vec<(Candidate, Option<usize>)> {
        let partners = self.partners(&others.iter().map(|it| it.mark.clone()).collect::<Vec<_>>());
        others.into_iter().zip(partners).collect()
    }

    /// What only the baseline knows is taken over, so that a model's silence does not resolve it.
    pub fn add_baseline(&mut self, baseline: Vec<Tracked>) {
        for (listed, partner) in self.paired(Self::new(self.file, baseline).candidates) {
            let baseline_id = listed.mark.id.clone();
            match partner {
                Some(index) => self.candidates[index].baseline_id = baseline_id,
                None => self.candidates.push(Candidate { baseline_id, ..listed }),
            }
        }
    }

    /// Takes in each branch finding once. `take_id` reserves an id, and says whether it was free.
    pub fn add_branch_findings(
        &mut self,
        found: Vec<Tracked>,
        mut take_id: impl FnMut(&str) -> bool,
    ) {
        for (mut new, partner) in self.paired(Self::new(self.file, found).candidates) {
            let Some(known) = partner.map(|index| &mut self.candidates[index]) else {
                new.mark.id.take_if(|id| !take_id(id));
                self.candidates.push(new);
                continue;
            };
            if new.finding.adopted > known.finding.adopted {
                known.finding.adopted = new.finding.adopted;
                if new.finding.is_worse_than(&known.finding) {
                    known.mark = Mark { id: known.mark.id.take(), ..new.mark };
                    known.finding = new.finding;
                }
            }
        }
    }

    pub fn add_sightings(&mut self, seen: Vec<Defect>) {
        let candidate = |defect| {
            let finding = Tracked { path: self.file.path.to_owned(), ..Tracked::new(defect, true) };
            let mut candidate = Candidate::new(finding, self.file);
            (candidate.mark.id, candidate.is_seen) = (None, true);
            candidate
        };
        for (new, partner) in self.paired(seen.into_iter().map(candidate).collect()) {
            let Some(known) = partner.map(|index| &mut self.candidates[index]) else {
                self.candidates.push(new);
                continue;
            };
            known.is_seen = true;
            known.mark = Mark { id: known.mark.id.take(), ..new.mark };
            let (known, mut defect) = (&mut known.finding, new.finding.defect);
            // A reviewer of a later push may take the defect for an old one.
            if defect.cause.is_empty() {
                defect.cause.clone_from(&known.defect.cause);
            }
            // A model's finding stays a model's, or the rules' silence could resolve it later.
            if defect.is_from_tool() && !known.defect.is_from_tool() {
                known.defect.finding.affected_files = defect.finding.affected_files;
                (known.defect.anchor, known.defect.file_hash) = (defect.anchor, defect.file_hash);
            } else {
                (known.defect, known.sighted_in) = (defect, self.file.hash);
            }
        }
    }

    /// Dismissals are an overlay: each run applies them anew.
    pub fn apply_dismissals(&mut self, dismissals: &[Dismissal]) {
        let dismissals = if self.candidates.is_empty() { &[] } else { dismissals };
        let marks: Vec<_> = dismissals.iter().map(|it| self.file.mark_dismissal(it)).collect();
        self.candidates.iter_mut().for_each(|it| it.finding.defect.dismissed = None);
        for (dismissal, partner) in dismissals.iter().zip(self.partners(&marks)) {
            let Some(candidate) = partner.map(|index| &mut self.candidates[index]) else {
                continue;
            };
            candidate.mark.id.get_or_insert_with(|| dismissal.id.clone());
            let defect = &mut candidate.finding.defect;
            if dismissal.covers(defect, |anchor| self.file.holds(anchor)) {
                defect.dismissed = Some(dismissal.reason.clone());
            }
        }
    }
}

impl Candidate {
    fn new(finding: Tracked, file: &CurrentFile) -> Self {
        let mark = file.mark(&finding.defect, Some(finding.id()), finding.is_open());
        Self { finding, mark, is_seen: false, baseline_id: None, needs_recheck: false }
    }

    /// Decides the finding's state. Returns false if it is withdrawn: not fixed, but no longer claimed.
    pub fn settle(
        &mut self,
        file: &CurrentFile,
        reviewed: ReviewState,
        facts: &FileFacts,
        files: &dyn Files,
        generation: u64,
    ) -> bool {
        let is_outdated = !self.finding.defect.depends_on.iter().all(|it| it.holds(files));
        self.finding.version = file.hash.or(self.finding.version);
        self.finding.is_outdated = false;
        if !self.is_seen && !self.finding.is_open() && !self.is_back(file, is_outdated) {
            return true;
        }
        let resolution = match self.is_seen {
            true => None,
            false if self.is_withdrawn(file, reviewed) => return false,
            false => self.resolution(file, reviewed, facts),
        };
        if resolution.is_some() {
            self.finding.defect.depends_on.clear();
        }
        let is_overlooked = !self.is_seen && reviewed.by_model && self.was_overlooked(file, facts);
        let resolution = resolution.or_else(|| {
            // `recheck` asks about any finding of a model. In the same code, its answer is only a verdict.
            let answer = facts.recheck(self.finding.id(), files).filter(|it| {
                it.ruling.verdict != Verdict::Unverified && !self.finding.defect.is_from_rules()
            });
            if is_outdated
                || is_overlooked
                || (answer.is_some() && self.finding.sighted_in != file.hash)
            {
                return self.recheck(is_outdated, facts, files);
            }
            answer?.apply_to(&mut self.finding.defect);
            None
        });
        let Tracked { defect, open_in, state, .. } = &mut self.finding;
        open_in.retain(|&hash| Some(hash) != file.hash);
        match (resolution, *state) {
            (None, _) => {
                *state = State::Open;
                open_in.extend(file.hash);
                open_in.drain(..open_in.len().saturating_sub(OPEN_VERSIONS));
                file.follow(defect, &self.mark);
            }
            (Some(by), earlier) => {
                if earlier == State::Open {
                    *state = State::Resolved { by, generation };
                }
                // As a baseline, the report must not say that it was open in this very version.
                defect.file_hash.take_if(|hash| Some(*hash) == file.hash);
            }
        }
        true
    }

    /// Whether a resolved finding of a model has returned, though no review reports it.
    fn is_back(&self, file: &CurrentFile, is_outdated: bool) -> bool {
        let Tracked { path, defect, open_in, state, .. } = &self.finding;
        let Some(hash) = file.hash.filter(|_| !defect.is_from_tool()) else { return false };
        let was_fixed_elsewhere = defect.depends_on.iter().any(|it| it.path != *path);
        let has_code = || {
            defect
                .anchor
                .zip(file.hashes())
                .is_some_and(|(anchor, hashes)| hashes.holds_in_context(&anchor))
        };
        is_outdated
            || (open_in.contains(&hash) && !was_fixed_elsewhere)
            || (matches!(state, State::Resolved { by: Resolution::Edit, .. }) && has_code())
    }

    fn has_code_changed(&self) -> bool {
        matches!(self.mark.whereabouts, Some(Whereabouts::Edited(_) | Whereabouts::Lost))
    }

    fn is_withdrawn(&self, file: &CurrentFile, reviewed: ReviewState) -> bool {
        let Tracked { defect, sighted_in, .. } = &self.finding;
        match file.hash {
            _ if !defect.is_grounded() => true,
            None => false,
            _ if defect.is_import_cycle() => false,
            // Rules never miss what they once found, so in the same file it is they that changed.
            hash if defect.is_from_rules() => reviewed.by_rules && hash == *sighted_in,
            // We cannot run another analyzer, so only the code can show that a lead was fixed.
            _ => defect.is_from_tool() && !self.has_code_changed(),
        }
    }

    /// How a finding that no review reports is resolved. Silence on unchanged code resolves nothing.
    fn resolution(
        &self,
        file: &CurrentFile,
        reviewed: ReviewState,
        facts: &FileFacts,
    ) -> Option<Resolution> {
        let Tracked { defect, sighted_in, .. } = &self.finding;
        let is_reviewed_anew = reviewed.by_model && *sighted_in != file.hash;
        let is_edited_away = match file.hash {
            None => true,
            _ if defect.is_import_cycle() => reviewed.knows_cycles,
            _ if defect.is_from_rules() && reviewed.by_rules => true,
            _ if defect.is_from_tool() && !defect.is_from_rules() => true,
            _ => is_reviewed_anew && self.has_code_changed(),
        };
        let is_declared_fixed = is_reviewed_anew && facts.fixed.contains(&defect.finding.id);
        is_edited_away
            .then_some(Resolution::Edit)
            .or(is_declared_fixed.then_some(Resolution::Reviewer))
    }

    /// Whether the file's review was made without knowing of the finding, as after a revert.
    fn was_overlooked(&self, file: &CurrentFile, facts: &FileFacts) -> bool {
        let Tracked { defect, sighted_in, .. } = &self.finding;
        *sighted_in != file.hash
            && defect.is_credible()
            && !defect.is_from_tool()
            && !facts.asked.contains(&defect.finding.id)
    }

    /// Applies the recheck of the present code, or notes that one is needed.
    fn recheck(
        &mut self,
        is_outdated: bool,
        facts: &FileFacts,
        files: &dyn Files,
    ) -> Option<Resolution> {
        let Some(judgement) = facts.recheck(self.finding.id(), files) else {
            (self.finding.is_outdated, self.needs_recheck) = (is_outdated, true);
            return None;
        };
        let defect = &mut self.finding.defect;
        // A finding that counted and no longer holds was fixed; one that never held stays refuted.
        if judgement.ruling.verdict == Verdict::Refuted && defect.verdict != Verdict::Refuted {
            defect.depends_on.clone_from(&judgement.depends_on);
            return Some(Resolution::Reviewer);
        }
        judgement.apply_to(defect);
        defect.depends_on.clone_from(&judgement.depends_on);
        None
    }
}
