//! The flags that say what is audited, and by whom.

use std::path::PathBuf;

use crate::audit::{self, Layout, Request, Scope};
use crate::cli::flags::common::{Common, LaneFlags};
use crate::cli::flags::scope::ScopeFlags;
use crate::cli::output::terminal;
use crate::config::Overrides;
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

    /// What these flags ask for, within `paths`.
    pub fn request(&self, paths: &[PathBuf]) -> Request {
        Request { paths: paths.to_vec(), since: self.scope.since.clone(), ..Request::default() }
    }

    /// The audit as a model would have to do it, whether or not one is named or installed.
    pub fn for_model_review(&self, common: &Common, paths: &[PathBuf]) -> anyhow::Result<Scope> {
        self.for_model_review_of(common, common.layout()?, &self.scope, self.request(paths))
    }

    /// The same, with another scope than that of these flags.
    pub fn for_model_review_of(
        &self,
        common: &Common,
        layout: Layout,
        flags: &ScopeFlags,
        request: Request,
    ) -> anyhow::Result<Scope> {
        let settings = common.settings(&layout, &flags.over(self.lanes.overrides()))?;
        let lanes = Lanes::from_settings(&settings, &layout.root)?;
        let request = Request { kind: Some(ReviewerKind::Model), ..request };
        let scope = audit::survey(layout, settings, lanes, request)?;
        scope.warnings.iter().for_each(terminal::warning);
        Ok(scope)
    }
}
