//! The flags that say what is audited, and by whom.

use std::path::PathBuf;

use super::common::{Common, LaneFlags};
use super::terminal;
use crate::audit::{Audit, Dismissals, Site};
use crate::config::{Overrides, Settings};
use crate::plan::ReviewerKind;
use crate::provider::Roster;

#[derive(clap::Args)]
pub struct SurveyFlags {
    #[command(flatten)]
    lanes: LaneFlags,
    /// Only files that match, in the syntax of .gitignore (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Scope")]
    include: Vec<String>,
    /// No files that match (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Scope")]
    exclude: Vec<String>,
    /// Apply only these lenses, to every file; `all` is every lens [default: by content]
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Scope")]
    lens: Vec<String>,
    /// Only files that differ from where HEAD left this git ref, uncommitted ones included
    #[arg(long, value_name = "REF", help_heading = "Scope")]
    since: Option<String>,
}

impl SurveyFlags {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            lenses: self.lens.clone(),
            ..self.lanes.overrides()
        }
    }

    /// These flags, to be given to a later command.
    pub fn carried(&self) -> Vec<String> {
        let lists = [
            ("include", &self.include[..]),
            ("exclude", &self.exclude),
            ("lens", &self.lens),
            ("since", self.since.as_slice()),
        ];
        let flags = lists
            .into_iter()
            .flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")));
        self.lanes.carried().into_iter().chain(flags).collect()
    }

    /// The audit, with the team's dismissals and the scope of these flags.
    pub fn survey(
        &self,
        site: Site,
        settings: Settings,
        roster: Roster,
        paths: &[PathBuf],
    ) -> anyhow::Result<Audit> {
        survey(site, settings, roster, paths, self.since.as_deref())
    }

    /// The audit as a model would have to do it, whether or not one is named or installed.
    pub fn for_model_review(&self, common: &Common, paths: &[PathBuf]) -> anyhow::Result<Audit> {
        let site = common.site()?;
        let settings = common.settings(&site, &self.overrides())?;
        let roster = Roster::from_settings(&settings, &site.root)?;
        let mut audit = Audit::survey(site, settings, roster, ReviewerKind::Model, paths)?;
        self.since.iter().try_for_each(|reference| audit.limit_to_changes(reference))?;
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
    since.iter().try_for_each(|reference| audit.limit_to_changes(reference))?;
    Ok(audit)
}
