//! The flags that say what is audited, and by whom.

use std::path::PathBuf;

use super::common::{Common, LaneFlags};
use super::scope::ScopeFlags;
use super::terminal;
use crate::audit::{Audit, Dismissals, Site};
use crate::config::{Overrides, Settings};
use crate::plan::ReviewerKind;
use crate::provider::Roster;

#[derive(clap::Args)]
pub struct SurveyFlags {
    #[command(flatten)]
    lanes: LaneFlags,
    #[command(flatten)]
    pub scope: ScopeFlags,
}

impl SurveyFlags {
    pub fn overrides(&self) -> Overrides {
        self.scope.over(self.lanes.overrides())
    }

    /// These flags, to be given to a later command.
    pub fn carried(&self) -> Vec<String> {
        [self.lanes.carried(), self.scope.carried()].concat()
    }

    /// The audit, with the team's dismissals and the scope of these flags.
    pub fn survey(
        &self,
        site: Site,
        settings: Settings,
        roster: Roster,
        paths: &[PathBuf],
    ) -> anyhow::Result<Audit> {
        survey(site, settings, roster, paths, self.scope.since.as_deref())
    }

    /// The audit as a model would have to do it, whether or not one is named or installed.
    pub fn for_model_review(&self, common: &Common, paths: &[PathBuf]) -> anyhow::Result<Audit> {
        self.for_model_review_of(common, &self.scope, paths)
    }

    /// The same, with another scope than that of these flags.
    pub fn for_model_review_of(
        &self,
        common: &Common,
        scope: &ScopeFlags,
        paths: &[PathBuf],
    ) -> anyhow::Result<Audit> {
        let site = common.site()?;
        let settings = common.settings(&site, &scope.over(self.lanes.overrides()))?;
        let roster = Roster::from_settings(&settings, &site.root)?;
        let mut audit = Audit::survey(site, settings, roster, ReviewerKind::Model, paths)?;
        audit.settle_scope(scope.since.as_deref())?;
        audit.inventory.warnings.iter().for_each(terminal::warning);
        Ok(audit)
    }
}

/// The audit of `paths`, or of what has changed in them `since` a ref, with the team's dismissals.
pub fn survey(
    site: Site,
    settings: Settings,
    roster: Roster,
    paths: &[PathBuf],
    since: Option<&str>,
) -> anyhow::Result<Audit> {
    let dismissals = Dismissals::read(&site.dismissals())?.dismissals;
    let kind = roster.kind();
    let mut audit = Audit::survey(site, settings, roster, kind, paths)?;
    audit.references.dismissals = dismissals;
    audit.settle_scope(since)?;
    Ok(audit)
}
