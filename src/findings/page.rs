//! Places findings and dismissals in a file as it is now.

use std::cell::OnceCell;

use super::anchor::{LineHashes, Whereabouts};
use super::likeness::Gist;
use super::pairing::Mark;
use super::{Anchor, CurrentFile, Defect, Dismissal, Grounding};

/// The present file, read when first needed.
pub struct Page<'a> {
    pub file: &'a CurrentFile<'a>,
    hashes: OnceCell<Option<LineHashes>>,
}

impl<'a> Page<'a> {
    pub fn new(file: &'a CurrentFile<'a>) -> Self {
        Self { file, hashes: OnceCell::new() }
    }

    pub fn hashes(&self) -> Option<&LineHashes> {
        self.hashes.get_or_init(|| (self.file.read)().map(|text| LineHashes::new(&text))).as_ref()
    }

    /// Whether the code of `anchor` is here, unchanged.
    pub fn holds(&self, anchor: &Anchor) -> bool {
        matches!(self.locate(anchor), Whereabouts::Intact(_))
    }

    pub fn mark(&self, defect: &Defect, id: Option<&String>, is_open: bool) -> Mark {
        let is_current = self.file.hash.is_some() && defect.file_hash == self.file.hash;
        let is_quoted = matches!(defect.grounding, Grounding::Grounded | Grounding::Relocated);
        let (whereabouts, carried) = match is_current {
            true => (defect.lines().map(Whereabouts::Intact), None),
            false => self.carry(defect.anchor),
        };
        Mark {
            id: id.cloned(),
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

    fn locate(&self, anchor: &Anchor) -> Whereabouts {
        self.hashes().map_or(Whereabouts::Lost, |hashes| hashes.locate(anchor))
    }

    /// Where the code of an earlier anchor is and, if it is intact, its anchor then and now.
    fn carry(&self, then: Option<Anchor>) -> (Option<Whereabouts>, Option<(Anchor, Anchor)>) {
        let whereabouts = then.map(|anchor| self.locate(&anchor));
        let now = match &whereabouts {
            Some(Whereabouts::Intact(lines)) => {
                self.hashes().and_then(|hashes| hashes.anchor(lines))
            }
            _ => None,
        };
        (whereabouts, then.zip(now))
    }
}
