//! The prompts that a client offers its user.

use anyhow::bail;
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};
use serde::Deserialize;
use serde_json::Value;

use super::arguments;

/// What every client is told when it connects.
pub const INSTRUCTIONS: &str = include_str!("../../../config/prompts/mcp/instructions.md");
const AUDIT_CODE: &str = concat!(
    include_str!("../../../config/prompts/mcp/audit-code.md"),
    "\n",
    include_str!("../../../config/hosts/audit-code.md"),
);
const REVIEW_TASK: &str = include_str!("../../../config/prompts/mcp/review-task.md");
const SYNTHESIZE_REPORT: &str = include_str!("../../../config/prompts/mcp/synthesize-report.md");

#[derive(Deserialize)]
struct ReviewTask {
    task_id: String,
}

pub fn list() -> Vec<Prompt> {
    let task_id = PromptArgument::new("task_id").with_description("A task of the plan");
    let task_id = vec![task_id.with_required(true)];
    vec![
        Prompt::new("audit-code", Some("Audit the repository, from plan to report"), None),
        Prompt::new("review-task", Some("Review one task of the plan"), Some(task_id)),
        Prompt::new("synthesize-report", Some("Sum up the latest report"), None),
    ]
}

pub fn get(name: &str, given: JsonObject) -> anyhow::Result<GetPromptResult> {
    let text = match name {
        "audit-code" => AUDIT_CODE.to_owned(),
        "review-task" => {
            let ReviewTask { task_id } = arguments::read(&arguments::normalize(given).into())?;
            REVIEW_TASK.replace("{{ quoted_task_id }}", &Value::from(task_id).to_string())
        }
        "synthesize-report" => SYNTHESIZE_REPORT.to_owned(),
        _ => bail!("there is no prompt {name:?}; prompts/list names them"),
    };
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}
