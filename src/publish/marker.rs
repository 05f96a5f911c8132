//! The hidden first line by which a later run knows a comment.

use std::fmt;

use crate::findings::{Defect, path_of};
use crate::support::text;

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Open,
    Fixed,
    /// The finding was dismissed or refuted.
    Withdrawn,
}

/// It holds only hashes, so no text of a finding can end the HTML comment.
#[derive(Clone)]
pub struct Marker {
    pub id: String,
    /// This stands for the file and the quoted code. Without a store, an id can change.
    pub code: String,
    pub is_from_model: bool,
    pub state: State,
}

impl Marker {
    pub const SUMMARY: &str = "<!-- audit-code summary -->";

    pub fn is_summary(body: &str) -> bool {
        body.starts_with(Self::SUMMARY)
    }

    pub fn of(defect: &Defect) -> Self {
        let finding = &defect.finding;
        let quote = finding.affected_files.first().and_then(|it| it.quote.as_ref());
        let code = text::squeeze(quote.unwrap_or(&finding.title));
        Self {
            id: hash(&finding.id),
            code: hash(&format!("{}\0{code}", path_of(finding))),
            is_from_model: !defect.is_from_tool(),
            state: State::Open,
        }
    }

    pub fn read(body: &str) -> Option<Self> {
        let line = body.lines().next()?.strip_prefix("<!-- audit-code finding ")?;
        let fields: Vec<_> = line.split_whitespace().collect();
        let [id, code, reviewer, state, "-->"] = fields[..] else { return None };
        let (id, code) = (id.to_owned(), code.to_owned());
        Some(Self { id, code, is_from_model: reviewer == "model", state: state.parse().ok()? })
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let reviewer = if self.is_from_model { "model" } else { "tool" };
        write!(
            out,
            "<!-- audit-code finding {} {} {reviewer} {} -->",
            self.id, self.code, self.state
        )
    }
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex().chars().take(16).collect()
}
