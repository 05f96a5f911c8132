//! The files through which a host or an operator is told where things stand, and what to do.

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
pub enum HostFile {
    #[strum(serialize = "steps/current-step.json")]
    Step,
    #[strum(serialize = "steps/current-prompt.md")]
    StepPrompt,
    #[strum(serialize = "dispatch/current-task.json")]
    CurrentTask,
    #[strum(serialize = "dispatch/current-prompt.md")]
    CurrentPrompt,
    #[strum(serialize = "dispatch/current-tasks.json")]
    CurrentTasks,
    #[strum(serialize = "dispatch/current-single-task.json")]
    SingleTask,
    #[strum(serialize = "dispatch/current-single-task-prompt.md")]
    SingleTaskPrompt,
    #[strum(serialize = "dispatch/audit-result.schema.json")]
    ResultSchema,
    #[strum(serialize = "dispatch/audit-results.schema.json")]
    ResultsSchema,
    #[strum(serialize = "dispatch/finding.schema.json")]
    FindingSchema,
    #[strum(serialize = "active-dispatch.json")]
    ActiveDispatch,
    #[strum(serialize = "operator-handoff.json")]
    Handoff,
    #[strum(serialize = "operator-handoff.md")]
    HandoffMarkdown,
    #[strum(serialize = "run-ledger.json")]
    RunLedger,
    #[strum(serialize = "last-scope.json")]
    LastScope,
}

impl HostFile {
    pub(super) const FOLDERS: [&str; 2] = ["steps", "dispatch"];

    /// Whether the file must be removed when its review run is closed.
    pub fn offers_work(self) -> bool {
        Self::FOLDERS.iter().any(|folder| <&str>::from(self).starts_with(folder))
    }
}
