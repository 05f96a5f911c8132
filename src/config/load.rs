//! Reads the config files and lays them and the flags over the defaults.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::check::valid_keys;
use super::problem::{Invalid, Problem, Problems, quote};
use super::provider::ProviderName;
use super::settings::{Overrides, Settings};
use super::template::Placeholder;
use crate::support::files;
use crate::support::jsonc::SYNTAX;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone)]
pub struct Loaded {
    pub settings: Settings,
    pub warnings: Vec<Problem>,
    /// The files that were read; a later one wins.
    pub files: Vec<PathBuf>,
}

/// Resolves the settings. `session_config` may be absent; `explicit` may not.
pub fn load(
    session_config: &Path,
    explicit: Option<&Path>,
    overrides: &Overrides,
) -> Result<Loaded, Invalid> {
    let files = files_to_read(session_config, explicit);
    let mut problems = Problems::default();
    let mut merged = json!({});
    for file in &files {
        match read(file) {
            Ok(config) => lay_over(&mut merged, valid_keys(file, config, &mut problems)),
            Err(fault) => problems.errors.push(Problem::new(file, "", fault)),
        }
    }

    // A key that every file lacks is reported against the file that wins.
    let last_file = explicit.unwrap_or(session_config);
    let settings = overrides.apply(serde_json::from_value(merged).unwrap_or_else(|error| {
        problems.errors.push(Problem::new(last_file, "", error.to_string()));
        Settings::default()
    }));
    check_templates(&settings, last_file, &mut problems);

    let Problems { errors, warnings } = problems;
    if errors.is_empty() {
        Ok(Loaded { settings, warnings, files })
    } else {
        Err(Invalid { errors, warnings })
    }
}

fn files_to_read(session_config: &Path, explicit: Option<&Path>) -> Vec<PathBuf> {
    // A link to nothing counts as present: someone meant there to be settings.
    let absent = session_config
        .symlink_metadata()
        .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory));
    let named_again = explicit
        .and_then(|path| path.canonicalize().ok())
        .is_some_and(|path| session_config.canonicalize().is_ok_and(|session| session == path));
    let session_config = (!absent && !named_again).then_some(session_config);
    session_config.into_iter().chain(explicit).map(Path::to_owned).collect()
}

fn read(file: &Path) -> Result<Value, String> {
    let text = files::read_text(file, MAX_CONFIG_BYTES).map_err(|error| match error.kind() {
        ErrorKind::NotFound => "no such file; check the path, or create it".to_owned(),
        _ => format!("cannot be read ({error}); settings belong in a readable JSON file"),
    })?;
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("holds bytes that are not UTF-8; save it as UTF-8".to_owned());
    }
    let document = jsonc_parser::parse_to_serde_value(&text, &SYNTAX).map_err(|error| {
        let (line, column) = (error.line_display(), error.column_display());
        format!("not valid JSON; correct line {line}, column {column}: {}", error.kind())
    })?;
    match document {
        Value::Object(_) => Ok(document),
        Value::Null => Err("holds no settings; write {} to use the defaults".to_owned()),
        other => Err(format!(
            r#"expected an object such as {{"provider": "builtin"}}, found {}"#,
            quote(&other)
        )),
    }
}

/// Checks the template sections once all files and flags have been applied.
fn check_templates(settings: &Settings, file: &Path, problems: &mut Problems) {
    for (provider, section, template) in [
        (ProviderName::SubprocessTemplate, "subprocess_template", &settings.subprocess_template),
        (ProviderName::VscodeTask, "vscode_task", &settings.vscode_task),
    ] {
        let key = format!("{section}.command_template");
        let chosen = settings.provider == provider && settings.lanes.is_empty();
        let missing = template.as_ref().map_or(chosen, |it| it.command_template.is_empty());
        // A template that was rejected, or whose file was, is not also missing.
        let explained = problems
            .errors
            .iter()
            .any(|error| error.key.starts_with(&key) || key.starts_with(&error.key));
        let wants_model = template.as_ref().is_some_and(|it| it.uses(Placeholder::Model));
        if missing && !explained {
            let example = json!({ "command_template": ["my-agent", "{promptPath}"] });
            let message = format!(
                "missing; the {provider} provider needs a command, as in \"{section}\": {example}"
            );
            problems.errors.push(Problem::new(file, key, message));
        } else if chosen && wants_model && settings.model.is_none() {
            let message = "{model} will be empty; name a model with the \"model\" key";
            problems.warnings.push(Problem::new(file, key, message));
        }
    }
}

/// Lays `upper` over `base` key by key, where `null` removes a key: a JSON merge patch.
fn lay_over(base: &mut Value, upper: Value) {
    let Value::Object(upper) = upper else {
        *base = upper;
        return;
    };
    let mut keys = match base.take() {
        Value::Object(keys) => keys,
        _ => Map::new(),
    };
    for (name, value) in upper {
        if value.is_null() {
            keys.remove(&name);
        } else {
            lay_over(keys.entry(name).or_insert(Value::Null), value);
        }
    }
    *base = Value::Object(keys);
}
