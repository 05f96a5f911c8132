//! Follows the findings of one file from its last known state to the present.

use std::collections::HashSet;

use super::anchor::Whereabouts;
use super::page::Page;
use super::pairing::{Mark, pair};
use super::{Anchor, Defect, Dismissal, Entry, Grounding, Standing};
use crate::contract::Lens;
use crate::source::ContentHash;

/// All that bears on one path.
#[derive(Default)]
pub struct FileHistory {
    pub ledger: Vec<Entry>,
    pub baseline: Vec<Entry>,
    pub dismissals: Vec<Dismissal>,
    /// What the reviews of the present content found.
    pub seen: Vec<Defect>,
    /// The ids of the findings that those reviews declared fixed.
    pub fixed: Vec<String>,
}

/// A path as it is now.
pub struct CurrentFile<'a> {
    pub path: &'a str,
    /// Absent if the file is gone.
    pub hash: Option<ContentHash>,
    /// Whether this content has had a whole review, by a model and by the rules.
    pub by_model: bool,
    pub by_rules: bool,
    /// Whether its review is older than an open finding, and so was not asked about it.
    pub predates_findings: bool,
    /// Whether every import cycle that there is has been sighted.
    pub knows_cycles: bool,
    /// Whether this run's result for the file may become its accepted state.
    pub may_accept: bool,
    /// Called only if some finding was placed in another version of the file.
    pub read: &'a dyn Fn() -> Option<String>,
}

/// Tracks file after file, and gathers the results.
pub struct Tracker<'a> {
    /// Whether changes are told against the baseline, and not against the accepted state.
    pub has_baseline: bool,
    /// Whether only the changes of a branch are audited.
    pub is_of_branch: bool,
    /// Without a model, a run does not accept what a model found.
    pub has_model: bool,
    /// Findings under other lenses are left as they are, and not listed.
    pub in_view: &'a dyn Fn(&Lens) -> bool,
    /// Ids that cannot be minted.
    pub taken: HashSet<String>,
    pub ledger: Vec<Entry>,
    pub findings: Vec<Defect>,
    pub resolved: Vec<Defect>,
}

/// One defect, and all that has been paired with it.
struct Track {
    entry: Entry,
    mark: Mark,
    is_seen: bool,
    in_baseline: Option<Standing>,
}

enum Fate {
    Open,
    Resolved,
    /// Not fixed, and no longer claimed.
    Withdrawn,
}

fn partners(tracks: &[Track], marks: &[Mark]) -> Vec<Option<usize>> {
    pair(&tracks.iter().map(|track| &track.mark).collect::<Vec<_>>(), marks)
}

impl Tracker<'_> {
    pub fn track(&mut self, file: &CurrentFile, dossier: FileHistory) {
        let page = Page::new(file);
        let mut tracks: Vec<_> =
            dossier.ledger.into_iter().map(|entry| Track::new(entry, &page)).collect();
        add_baseline(&mut tracks, dossier.baseline, &page);
        add_sightings(&mut tracks, dossier.seen, &page);
        add_dismissals(&mut tracks, &dossier.dismissals, &page);
        for mut track in tracks {
            track.entry.defect.finding.id = match track.mark.id.take() {
                Some(id) => id,
                None => self.mint(file.path, track.entry.defect.anchor),
            };
            if !track.is_seen && !(self.in_view)(&track.entry.defect.finding.lens) {
                self.ledger.push(track.entry);
                continue;
            }
            let fate = track.fate(file, &dossier.fixed);
            if !self.is_of_branch && track.is_unmerged(file, &fate) {
                self.ledger.push(track.entry);
                continue;
            }
            if matches!(fate, Fate::Open) {
                let entry = &mut track.entry;
                entry.is_provisional =
                    self.is_of_branch && (entry.is_provisional || !entry.is_open);
                track.follow(&page);
            }
            self.record(track, fate, &page);
        }
    }

    /// An id from the path and the code alone. Further defects in the same code count on from it.
    fn mint(&mut self, path: &str, anchor: Option<Anchor>) -> String {
        let seed = anchor.map(|anchor| anchor.seed()).unwrap_or_default();
        let ids =
            (0u64..).map(|ordinal| blake3::hash(format!("{path}\0{seed}\0{ordinal}").as_bytes()));
        let mut ids = ids.map(|hash| format!("F-{}", &hash.to_hex()[..12]));
        ids.find(|id| self.taken.insert(id.clone())).unwrap_or_default()
    }

    fn record(&mut self, Track { mut entry, in_baseline, .. }: Track, fate: Fate, page: &Page) {
        let may_accept = page.file.may_accept;
        let may_accept_open = may_accept && (self.has_model || entry.defect.is_from_tool());
        let earlier = if self.has_baseline { in_baseline } else { entry.accepted };
        let change = Standing::change(earlier, &entry.defect, |anchor| page.holds(anchor));
        if matches!(fate, Fate::Resolved) {
            // What is fixed in this very version must not pass for having come back with it.
            entry.defect.file_hash.take_if(|hash| Some(*hash) == page.file.hash);
        }
        let listed = Defect { change, ..entry.defect.clone() };
        // Dismissals are read anew in each run.
        entry.defect.dismissed = None;
        match fate {
            Fate::Open => {
                entry.is_open = true;
                let standing = Some(Standing::of_listed(&listed));
                entry.staged = standing.filter(|_| may_accept_open && standing != entry.accepted);
                self.findings.push(listed);
            }
            Fate::Resolved => {
                let was_open = matches!(earlier, Some(Standing::Open { .. } | Standing::Dismissed));
                self.resolved.extend(was_open.then_some(listed));
                match entry.accepted {
                    // It stays open until a run that finds it resolved is accepted.
                    Some(Standing::Open { .. } | Standing::Dismissed) => {
                        entry.staged = may_accept.then_some(Standing::Resolved)
                    }
                    Some(Standing::Resolved) => entry.is_open = false,
                    Some(Standing::Discounted) | None => return,
                }
            }
            Fate::Withdrawn => return,
        }
        self.ledger.push(entry);
    }
}

/// What only the baseline knows is taken over, so that a model's silence does not resolve it.
fn add_baseline(tracks: &mut Vec<Track>, baseline: Vec<Entry>, page: &Page) {
    let listed: Vec<_> = baseline.into_iter().map(|entry| Track::new(entry, page)).collect();
    let marks: Vec<_> = listed.iter().map(|track| track.mark.clone()).collect();
    for (mut listed, partner) in listed.into_iter().zip(partners(tracks, &marks)) {
        let in_baseline = listed.entry.accepted.take();
        match partner {
            Some(index) => {
                tracks[index].in_baseline = in_baseline;
                tracks[index].entry.is_provisional &= !listed.entry.is_open;
            }
            None => tracks.push(Track { in_baseline, ..listed }),
        }
    }
}

fn add_sightings(tracks: &mut Vec<Track>, seen: Vec<Defect>, page: &Page) {
    let marks: Vec<_> = seen.iter().map(|defect| page.mark(defect, None, true)).collect();
    let partners = partners(tracks, &marks);
    for ((defect, mark), partner) in seen.into_iter().zip(marks).zip(partners) {
        let Some(track) = partner.map(|index| &mut tracks[index]) else {
            let (path, sighted_in) = (page.file.path.to_owned(), page.file.hash);
            let entry = Entry {
                path,
                defect,
                sighted_in,
                is_open: true,
                is_provisional: true,
                accepted: None,
                staged: None,
            };
            tracks.push(Track { entry, mark, is_seen: true, in_baseline: None });
            continue;
        };
        track.is_seen = true;
        track.mark = Mark { id: track.mark.id.take(), ..mark };
        // A model's finding stays a model's, or the rules' silence could resolve it later.
        let known = &mut track.entry.defect;
        if defect.is_from_tool() && !known.is_from_tool() {
            known.finding.affected_files = defect.finding.affected_files;
            (known.anchor, known.file_hash) = (defect.anchor, defect.file_hash);
        } else {
            (*known, track.entry.sighted_in) = (defect, page.file.hash);
        }
    }
}

fn add_dismissals(tracks: &mut [Track], dismissals: &[Dismissal], page: &Page) {
    let mark = |dismissal| page.mark_dismissal(dismissal);
    let marks: Vec<_> = dismissals.iter().filter(|_| !tracks.is_empty()).map(mark).collect();
    let partners = partners(tracks, &marks);
    tracks.iter_mut().for_each(|track| track.entry.defect.dismissed = None);
    for (dismissal, partner) in dismissals.iter().zip(partners) {
        if let Some(track) = partner.map(|index| &mut tracks[index]) {
            track.mark.id.get_or_insert_with(|| dismissal.id.clone());
            let defect = &mut track.entry.defect;
            if dismissal.covers(defect, |anchor| page.holds(anchor)) {
                defect.dismissed = Some(dismissal.reason.clone());
            }
        }
    }
}

impl Track {
    fn new(entry: Entry, page: &Page) -> Self {
        let mark = page.mark(&entry.defect, Some(&entry.defect.finding.id), entry.is_open);
        Self { entry, mark, is_seen: false, in_baseline: None }
    }

    fn is_intact(&self) -> bool {
        matches!(self.mark.whereabouts, Some(Whereabouts::Intact(_)))
    }

    /// Whether `file` is the very version in which it was last placed.
    fn is_placed_in(&self, file: &CurrentFile) -> bool {
        file.hash.is_some_and(|hash| self.entry.defect.file_hash == Some(hash))
    }

    fn fate(&self, file: &CurrentFile, fixed: &[String]) -> Fate {
        let Entry { defect, sighted_in, is_open, .. } = &self.entry;
        let file_changed = *sighted_in != file.hash;
        let code_changed = !self.is_intact();
        let is_declared_fixed = fixed.contains(&defect.finding.id);
        // A revert brings back a version in which it was open, whose review may have missed it.
        let is_back =
            !is_open && !is_declared_fixed && !defect.is_from_tool() && self.is_placed_in(file);
        if self.is_seen || is_back {
            Fate::Open
        } else if !is_open || file.hash.is_none() {
            Fate::Resolved
        } else if defect.grounding == Grounding::Ungrounded {
            Fate::Withdrawn
        } else if defect.is_from_tool() && !defect.is_from_rules() {
            // We cannot run the analyzer, so only the code can show that it was fixed.
            if code_changed { Fate::Resolved } else { Fate::Withdrawn }
        } else if defect.is_import_cycle() {
            // An edit to any file of a cycle can break it.
            if file.knows_cycles { Fate::Resolved } else { Fate::Open }
        } else if defect.is_from_rules() && file.by_rules {
            // Rules never miss what they once found: either the code has changed, or they have.
            if file_changed { Fate::Resolved } else { Fate::Withdrawn }
        } else if file_changed && file.by_model && (code_changed || is_declared_fixed) {
            Fate::Resolved
        } else {
            Fate::Open
        }
    }

    /// Whether only a branch has it, for all that the main line's `file` shows. It is then kept for
    /// that branch, which must not turn green for its reviewer's silence.
    fn is_unmerged(&self, file: &CurrentFile, fate: &Fate) -> bool {
        let Entry { defect, is_open, is_provisional, .. } = &self.entry;
        if !is_provisional || !is_open || self.is_seen || self.is_placed_in(file) {
            return false;
        }
        match fate {
            Fate::Open => defect.is_from_tool() || !file.by_model || file.predates_findings,
            // A reviewer has read those very lines, and said that the defect is not there.
            Fate::Resolved if self.is_intact() => false,
            Fate::Resolved | Fate::Withdrawn => defect.stands() && !defect.is_from_tool(),
        }
    }

    /// Moves a finding that nobody has reported again to where its code is now.
    fn follow(&mut self, page: &Page) {
        let defect = &mut self.entry.defect;
        if let Some(Whereabouts::Intact(lines)) = &self.mark.whereabouts
            && defect.file_hash != page.file.hash
            && let Some(location) = defect.finding.affected_files.first_mut()
        {
            (location.line_start, location.line_end) = (Some(*lines.start()), Some(*lines.end()));
            defect.anchor = page.hashes().and_then(|hashes| hashes.anchor(lines));
            defect.file_hash = page.file.hash;
        }
    }
}
