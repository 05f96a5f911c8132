//! Reads the config files and lays them and the flags over the defaults.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::check::valid_keys;
use super::problem::{Invalid, Problem, Problems, quote};
use super::provider::ProviderName;
use super::settings::{Overrides, Settings};
use super::template::Placeholder;
use super::trust::{Author, restrict};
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

/// A file of settings, and who wrote it.
pub struct Origin {
    pub path: PathBuf,
    pub author: Author,
    /// Its content, if that is not to be read from `path`.
    pub text: Option<String>,
}

impl Origin {
    pub fn of_operator(path: &Path) -> Self {
        Self { path: path.to_owned(), author: Author::Operator, text: None }
    }
}

/// Resolves the operator's settings. `session_config` may be absent; `explicit` may not.
pub fn load(
    session_config: &Path,
    explicit: Option<&Path>,
    overrides: &Overrides,
) -> Result<Loaded, Invalid> {
    load_with(None, session_config, explicit.map(Origin::of_operator), overrides)
}

/// As [`load`], over the repository's `policy`.
pub fn load_with(
    policy: Option<Origin>,
    session_config: &Path,
    explicit: Option<Origin>,
    overrides: &Overrides,
) -> Result<Loaded, Invalid> {
    let named = explicit.as_ref().map(|it| it.path.clone());
    let session = is_to_be_read(session_config, named.as_deref())
        .then(|| Origin::of_operator(session_config));
    let (mut problems, mut merged, mut files) = (Problems::default(), json!({}), Vec::new());
    for Origin { path, author, text } in [policy, session, explicit].into_iter().flatten() {
        match text.map_or_else(|| read(&path), Ok).and_then(|text| parse(&text)) {
            Ok(mut config) => {
                // In a policy, a key that is unknown is an error too.
                if author == Author::Policy {
                    restrict(&path, author, &mut config, &mut problems);
                }
                let mut config = valid_keys(&path, config, &mut problems);
                restrict(&path, author, &mut config, &mut problems);
                lay_over(&mut merged, config);
            }
            Err(fault) => problems.errors.push(Problem::new(&path, "", fault)),
        }
        files.push(path);
    }
    // A key that every file lacks is reported against the file that wins.
    let last_file = named.as_deref().unwrap_or(session_config);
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

fn is_to_be_read(session_config: &Path, explicit: Option<&Path>) -> bool {
    // A link to nothing counts as present: someone meant there to be settings.
    let absent = session_config
        .symlink_metadata()
        .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory));
    let named_again = explicit
        .and_then(|path| path.canonicalize().ok())
        .is_some_and(|path| session_config.canonicalize().is_ok_and(|session| session == path));
    !absent && !named_again
}

fn read(file: &Path) -> Result<String, String> {
    files::read_text(file, MAX_CONFIG_BYTES).map_err(|error| match error.kind() {
        ErrorKind::NotFound => "no such file; check the path, or create it".to_owned(),
        _ => format!("cannot be read ({error}); settings belong in a readable JSON file"),
    })
}

fn parse(text: &str) -> Result<Value, String> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err("holds bytes that are not UTF-8; save it as UTF-8".to_owned());
    }
    let document = jsonc_parser::parse_to_serde_value(text, &SYNTAX).map_err(|error| {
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
