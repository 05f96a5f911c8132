//! One audit of one repository: what is in scope, what is left to review, and what came of it.
//! Every way of driving an audit goes through here.

mod conclusion;
mod site;

use anyhow::bail;

pub use conclusion::Closing;
pub use site::Site;

use crate::config::Settings;
use crate::ingest::Intake;
use crate::plan::{self, Packet, PacketFile, PacketLimits, ReviewerKind, Rubric};
use crate::provider::Roster;
use crate::rules;
use crate::source::{self, Inventory, ScanOptions, SourceFile};
use crate::store::{Coverage, Failure, RunNumber};
use crate::support::text;

/// A file that has been set aside in this many runs is not bought again until it changes.
const RUNS_BEFORE_GIVING_UP: u32 = 2;

pub struct Audit {
    pub site: Site,
    pub settings: Settings,
    pub roster: Roster,
    pub inventory: Inventory,
    pub rubric: Rubric,
    /// Whether files that earlier runs gave up on are tried again.
    pub retry_failed: bool,
}

impl Audit {
    /// Reads the repository. It is an error if nothing in it can be audited.
    pub fn survey(site: Site, settings: Settings, roster: Roster) -> anyhow::Result<Self> {
        let options = ScanOptions {
            own_paths: site.own_paths(),
            max_file_bytes: settings.max_file_bytes,
            max_files: settings.max_files,
        };
        let inventory = source::scan(&site.root, &options)?;
        if inventory.files.is_empty() {
            let omitted = inventory.unreadable.iter().chain(&inventory.excluded);
            let examples = omitted.take(3).map(|it| format!("{} ({})", it.path, it.reason));
            let holds = match text::join(examples, ", ") {
                examples if examples.is_empty() => "no files".to_owned(),
                examples => format!("only files such as {}", text::printable(&examples)),
            };
            bail!(
                "nothing to audit: {} holds {holds}; point --root at source code, and check \
                 .gitignore and .auditorignore",
                site.root.display()
            );
        }
        Ok(Self {
            site,
            settings,
            inventory,
            rubric: rubric(roster.kind()),
            roster,
            retry_failed: false,
        })
    }

    pub fn intake(&self, run: RunNumber) -> Intake<'_> {
        Intake { root: &self.site.root, inventory: &self.inventory, run }
    }

    /// The packets that `run` still has to get reviewed.
    pub fn pending(&self, coverage: &Coverage, run: RunNumber) -> Vec<Packet> {
        let wanted = |file: &SourceFile| {
            coverage.failure(file).is_none_or(|it| it.last_run != run && !self.gives_up_on(it))
        };
        let files = self.inventory.files.iter().filter(|file| wanted(file)).filter_map(|file| {
            let missing = self.rubric.lenses_for(file).filter(|lens| !coverage.has(file, lens));
            let lenses: Vec<_> = missing.collect();
            (!lenses.is_empty()).then(|| PacketFile { source: file.clone(), lenses })
        });
        plan::pack(files.collect(), &self.inventory, self.packet_limits())
    }

    /// Rules cost nothing, so they are always tried again.
    fn gives_up_on(&self, failure: &Failure) -> bool {
        self.rubric.kind == ReviewerKind::Model
            && failure.runs >= RUNS_BEFORE_GIVING_UP
            && !self.retry_failed
    }

    fn packet_limits(&self) -> PacketLimits {
        PacketLimits {
            lines: self.settings.packet_target_lines,
            tokens: self.roster.prompt_tokens(),
        }
    }
}

fn rubric(kind: ReviewerKind) -> Rubric {
    match kind {
        ReviewerKind::Model => Rubric::for_models(),
        ReviewerKind::Rules => Rubric::for_rules(rules::lenses(), rules::version()),
    }
}
