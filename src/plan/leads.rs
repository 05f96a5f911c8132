//! How the hits of tools enter a packet.

use std::cmp::Reverse;

use super::Packet;
use super::packet::CLAIM_TOKENS;
use crate::contract::{Claim, Lens};

/// More leads than this would turn a review into the triage of a linter's output.
const MOST_LEADS: u64 = 30;

impl Packet {
    /// Keeps the most severe of `leads`, as many as fit in `room` tokens.
    pub fn add_leads(&mut self, mut leads: Vec<Claim>, room: u64) {
        let fitting = match self.is_large() {
            // A large file that does not fit is sent in parts, which leave room.
            true => MOST_LEADS,
            false => room.saturating_sub(self.estimated_tokens()) / CLAIM_TOKENS,
        };
        leads.retain(|lead| self.shows(lead));
        leads.sort_by_key(|lead| Reverse(lead.severity));
        leads.truncate(fitting.min(MOST_LEADS) as usize);
        for lead in &mut leads {
            // Each lead goes to a task that holds its file.
            let file = self.files.iter().find(|file| file.source.path == lead.location.path);
            let lenses = file.map_or(&[][..], |file| &file.lenses);
            if let Some(first) = lenses.first().filter(|_| !lenses.contains(&lead.lens)) {
                lead.lens =
                    lenses.iter().find(|it| **it == Lens::Correctness).unwrap_or(first).clone();
            }
        }
        self.claims = leads;
    }

    pub fn has_leads(&self) -> bool {
        !self.is_verification() && !self.claims.is_empty()
    }
}
