//! The templates of `config/prompts/`.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde::Serialize;

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../config/prompts/", $name)))),*]
    };
}

const SOURCES: &[(&str, &str)] = embedded![
    "change.md",
    "delivery.md",
    "flows.md",
    "recheck.md",
    "review.md",
    "rules.md",
    "severity.md",
    "verdict.md",
    "verifier.md",
    "steps/blocked.md",
    "steps/dispatch-review.md",
    "steps/handoff.md",
    "steps/present-report.md",
    "steps/whole-run.md",
];

static TEMPLATES: LazyLock<Result<Environment<'static>, minijinja::Error>> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    SOURCES.iter().try_for_each(|(name, source)| templates.add_template(name, source))?;
    Ok(templates)
});

/// Fills in a template of `config/prompts/`.
pub fn render(name: &str, view: &impl Serialize) -> anyhow::Result<String> {
    let templates = TEMPLATES.as_ref().map_err(|error| anyhow::anyhow!("{error}"))?;
    Ok(templates.get_template(name)?.render(Value::from(minijinja::value::Serde(view)))?)
}
