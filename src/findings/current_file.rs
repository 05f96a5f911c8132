//! Places findings and dismissals in a file as it is now.

use std::cell::OnceCell;

use super::anchor::Whereabouts;
use super::likeness::Gist;
use super::pairing::Mark;
use super::{Anchor, Defect, Dismissal, Grounding, LineHashes};
use crate::source::ContentHash;

/// The file is read only if some finding was placed in another version of it.
pub struct CurrentFile<'a> {
    pub path: &'a str,
    /// `None` if the file is gone.
    pub hash: Option<ContentHash>,
    read: &'a dyn Fn() -> Option<String>,
    hashes: OnceCell<Option<LineHashes>>,
}

impl<'a> CurrentFile<'a> {
    pub fn new(
        path: &'a str,
        hash: Option<ContentHash>,
        read: &'a dyn Fn() -> Option<String>,
    ) -> Self {
        Self { path, hash, read, hashes: OnceCell::new() }
    }

    pub fn hashes(&self) -> Option<&LineHashes> {
        let hash_lines = || (self.read)().map(|text| LineHashes::new(self.path, &text));
        self.hashes.get_or_init(hash_lines).as_ref()
    }

    /// Whether the code of `anchor` is here, unchanged.
    pub fn holds(&self, anchor: &Anchor) -> bool {
        self.hashes().is_some_and(|hashes| hashes.intact(anchor).is_some())
    }

    pub fn mark(&self, defect: &Defect, id: Option<&str>, is_open: bool) -> Mark {
        let is_current = self.hash.is_some() && defect.file_hash == self.hash;
        let is_quoted = matches!(defect.grounding, Grounding::Grounded | Grounding::Relocated);
        let (whereabouts, carried) = match is_current {
            true => (defect.lines().map(Whereabouts::Intact), None),
            false => self.carry(defect.anchor),
        };
        Mark {
            id: id.map(str::to_owned),
            whereabouts,
            quoted: defect.anchor.filter(|_| is_current && is_quoted),
            carried,
            gist: Gist::of(&defect.finding),
            severity: Some(defect.finding.severity),
            is_grounded: defect.grounding != Grounding::Ungrounded,
            is_open,
        }
    }

    pub fn mark_dismissal(&self, dismissal: &Dismissal) -> Mark {
        let Dismissal { id, lens, title, category, cwe, .. } = dismissal;
        let (whereabouts, carried) = self.carry(dismissal.anchor);
        Mark {
            id: Some(id.clone()),
            whereabouts,
            quoted: None,
            carried,
            gist: Gist::new(lens.clone(), title, category, cwe),
            severity: dismissal.severity,
            is_grounded: true,
            is_open: true,
        }
    }

    /// Moves a finding that nobody has reported again to the lines that its code has now.
    pub fn follow(&self, defect: &mut Defect, mark: &Mark) {
        if let Some(Whereabouts::Intact(lines)) = &mark.whereabouts
            && defect.file_hash != self.hash
            && let Some(location) = defect.finding.affected_files.first_mut()
        {
            (location.line_start, location.line_end) = (Some(*lines.start()), Some(*lines.end()));
            defect.anchor = self.hashes().and_then(|hashes| hashes.anchor(lines));
            defect.file_hash = self.hash;
        }
    }

    /// Where the code of an earlier anchor is and, if it is intact, its anchor then and now.
    fn carry(&self, then: Option<Anchor>) -> (Option<Whereabouts>, Option<(Anchor, Anchor)>) {
        let locate = |anchor| self.hashes().map_or(Whereabouts::Lost, |it| it.locate(&anchor));
        let whereabouts = then.map(locate);
        let now = match &whereabouts {
            Some(Whereabouts::Intact(lines)) => self.hashes().and_then(|it| it.anchor(lines)),
            _ => None,
        };
        (whereabouts, then.zip(now))
    }
}
