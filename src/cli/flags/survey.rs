//! The flags that say what is audited, and by whom.

use std::path::PathBuf;

use crate::audit::{Dismissals, Layout, Scope};
use crate::cli::flags::common::{Common, LaneFlags};
use crate::cli::flags::scope::ScopeFlags;
use crate::cli::output::terminal;
use crate::config::{Overrides, Settings};
use crate::plan::ReviewerKind;
use crate::provider::Lanes;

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
        layout: Layout,
        settings: Settings,
        lanes: Lanes,
        paths: &[PathBuf],
    ) -> anyhow::Result<Scope> {
        survey(layout, settings, lanes, paths, self.scope.since.as_deref())
    }

    /// The audit as a model would have to do it, whether or not one is named or installed.
    pub fn for_model_review(&self, common: &Common, paths: &[PathBuf]) -> anyhow::Result<Scope> {
        self.for_model_review_of(common, &self.scope, paths)
    }

    /// The same, with another scope than that of these flags.
    pub fn for_model_review_of(
        &self,
        common: &Common,
        flags: &ScopeFlags,
        paths: &[PathBuf],
    ) -> anyhow::Result<Scope> {
        let layout = common.layout()?;
        let settings = common.settings(&layout, &flags.over(self.lanes.overrides()))?;
        let lanes = Lanes::from_settings(&settings, &layout.root)?;
        let mut scope = Scope::survey(layout, settings, lanes, ReviewerKind::Model, paths)?;
        scope.settle_scope(flags.since.as_deref())?;
        scope.inventory.warnings.iter().for_each(terminal::warning);
        Ok(scope)
    }
}

/// The audit of `paths`, or of what has changed in them `since` a ref, with the team's dismissals.
pub fn survey(
    layout: Layout,
    settings: Settings,
    lanes: Lanes,
    paths: &[PathBuf],
    since: Option<&str>,
) -> anyhow::Result<Scope> {
    let dismissals = Dismissals::read(&layout.dismissals())?.dismissals;
    let kind = lanes.kind();
    let mut scope = Scope::survey(layout, settings, lanes, kind, paths)?;
    scope.references.dismissals = dismissals;
    scope.settle_scope(since)?;
    Ok(scope)
}
