//! Drops the invalid keys of one config file, and reports each of them.

use std::collections::HashMap;
use std::path::Path;

use jsonschema::paths::Location;
use serde_json::{Value, json};

use super::problem::{Problem, Problems, quote};
use super::settings::Settings;
use super::violations::{Violation, violations};

/// A bad value at or under one of these keys is ignored with a warning.
const LENIENT: [&str; 5] = [
    "/parallel_workers",
    "/quota",
    "/claude_code/prompt_flag",
    "/opencode/prompt_flag",
    "/codex/prompt_flag",
];

/// Returns the known keys of `config` whose values are valid or `null`.
pub fn valid_keys(file: &Path, mut config: Value, problems: &mut Problems) -> Value {
    let violations = violations(&config);
    Checker { file, violations, problems, path: Vec::new() }.keep(&mut config, &Location::new());
    config
}

enum Step {
    Key(String),
    Item(usize),
}

struct Checker<'a> {
    file: &'a Path,
    violations: HashMap<String, Violation>,
    problems: &'a mut Problems,
    path: Vec<Step>,
}

impl Checker<'_> {
    /// Returns whether `value` stays in the config. A list with an item missing would mean
    /// something else, so a list stays whole or not at all.
    fn keep(&mut self, value: &mut Value, place: &Location) -> bool {
        let fault = match (self.violations.remove(place.as_str()), value) {
            (Some(Violation::UnknownKey(message)), _) => {
                self.problems.warnings.push(self.problem(message));
                return false;
            }
            (Some(Violation::BadValue(fault)), _) => fault,
            (None, Value::Null) => return true,
            (None, Value::Object(keys)) => {
                keys.retain(|name, it| self.enter(Step::Key(name.clone()), it, place.join(name)));
                return true;
            }
            (None, Value::Array(items)) => {
                let mut is_whole = true;
                for (index, item) in items.iter_mut().enumerate() {
                    is_whole &= self.enter(Step::Item(index), item, place.join(index));
                }
                return is_whole;
            }
            (None, scalar) => match self.check_scalar(scalar) {
                Ok(()) => return true,
                Err(fault) => fault,
            },
        };
        if LENIENT.iter().any(|key| place.as_str().starts_with(key)) {
            self.problems.warnings.push(self.problem(format!("ignored: {fault}")));
        } else {
            self.problems.errors.push(self.problem(fault));
        }
        false
    }

    fn enter(&mut self, step: Step, value: &mut Value, place: Location) -> bool {
        self.path.push(step);
        let stays = self.keep(value, &place);
        self.path.pop();
        stays
    }

    /// Applies the rules that the schema does not state. Serde stops at its first error, so it is
    /// given a config that holds only this value.
    fn check_scalar(&self, value: &mut Value) -> Result<(), String> {
        // No argument or environment variable of a process can hold a NUL.
        if value.as_str().is_some_and(|text| text.contains('\0')) {
            return Err(format!("expected text with no NUL character, found {}", quote(value)));
        }
        // JSON does not tell 4.0 from 4, but serde does.
        if let Some(number) = value.as_f64().filter(|&it| value.is_f64() && it == it as u64 as f64)
        {
            *value = json!(number as u64);
        }
        let alone = self.path.iter().rfold(value.clone(), |inner, step| match step {
            Step::Key(name) => json!({ name: inner }),
            Step::Item(_) => json!([inner]),
        });
        serde_json::from_value::<Settings>(alone).map(drop).map_err(|error| error.to_string())
    }

    fn problem(&self, message: String) -> Problem {
        let steps = self.path.iter().enumerate().map(|(depth, step)| match step {
            Step::Key(name) if name.is_empty() => "\"\"".to_owned(),
            Step::Key(name) if depth == 0 => name.clone(),
            Step::Key(name) => format!(".{name}"),
            Step::Item(index) => format!("[{index}]"),
        });
        Problem::new(self.file, steps.collect::<String>(), message)
    }
}
