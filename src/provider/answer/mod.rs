//! Finds a worker's answer among whatever else it wrote.

mod results;
mod salvage;
mod scan;
#[cfg(test)]
mod tests;

use serde_json::Value;

use self::results::has_findings;
pub use self::results::{joined, restore_task_fields};
pub use self::salvage::fragments;
use self::scan::{Fault, Piece, Scanner, TASK_KEY, after_reasoning};
use crate::contract::reported_error;
use crate::support::json;

#[derive(Debug, Clone, PartialEq)]
pub enum Found {
    /// An array of results, not yet validated.
    Answer(Value),
    /// The last answer stops before its end.
    Truncated,
    /// The last answer is not JSON: why, and where.
    Malformed(String),
    Nothing,
}

impl Found {
    /// The answer, or what to tell the worker about its absence.
    pub fn into_answer(self) -> Result<Value, String> {
        match self {
            Self::Answer(answer) => Ok(answer),
            Self::Truncated => Err("the answer was cut off before its end".to_owned()),
            Self::Malformed(why) => Err(format!("the answer cannot be read: {why}")),
            Self::Nothing => Err("there was no JSON array of results".to_owned()),
        }
    }
}

/// The answer in `text`: arrays of results, objects that hold one under `results`, and lone results,
/// all joined. If the last of them is broken, no earlier one stands in for it.
pub fn find(text: &str) -> Found {
    let text = json::without_lone_surrogates(text.trim_start_matches('\u{feff}'));
    let Some(text) = after_reasoning(&text) else { return Found::Truncated };
    let trimmed_length = text.trim().len();
    let (mut answers, mut broken) = (Vec::new(), None);
    // Names a task but reports nothing on it: a log line, unless there is no better answer.
    let mut doubtful = None;
    for piece in Scanner::new(text) {
        let (span, within_broken) = match piece {
            Piece::Whole { span, within_broken } => (span, within_broken),
            Piece::Broken { within_broken: true, .. } if broken.is_some() => continue,
            Piece::Broken { fault, .. } => {
                broken = Some(fault);
                continue;
            }
        };
        let (before, rest) = text.split_at(span.start);
        let (json, after) = rest.split_at(span.len());
        let is_all = span.len() == trimmed_length;
        if !(is_all || json.contains(TASK_KEY)) {
            continue;
        }
        let results = match serde_json::from_str(json).map(Shape::of) {
            Err(error) if json.contains(TASK_KEY) => {
                broken = Some(Fault::of(&error, text, span.start));
                continue;
            }
            Ok(Shape::List(results)) if results.is_empty() && is_all => results,
            // An empty answer inside a cut-off one is a quote or an example.
            Ok(Shape::List(results))
                if within_broken && (follows_key(before) || !results.iter().any(has_findings)) =>
            {
                continue;
            }
            Ok(Shape::List(results)) if results.iter().any(is_result) => results,
            Ok(Shape::One(_)) if within_broken => continue,
            Ok(Shape::One(result)) if is_result(&result) => {
                match Fault::after_element(after, span.end) {
                    None => vec![result],
                    fault => {
                        broken = fault;
                        continue;
                    }
                }
            }
            Ok(Shape::List(results)) if results.iter().any(names_task) => {
                doubtful = Some(results);
                continue;
            }
            Ok(Shape::One(result)) if names_task(&result) => {
                doubtful = Some(vec![result]);
                continue;
            }
            _ => continue,
        };
        answers.push(results);
        broken = None;
    }
    match broken {
        Some(Fault::Cut) => Found::Truncated,
        Some(Fault::Syntax { reason, at }) => {
            Found::Malformed(format!("{reason} at {}", position(text, at)))
        }
        None if answers.is_empty() => {
            doubtful.map_or(Found::Nothing, |it| Found::Answer(it.into()))
        }
        None => Found::Answer(joined(answers).into()),
    }
}

/// `text` without its answers, whole or broken: what a worker said, apart from what it found.
pub fn remainder(text: &str) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for piece in Scanner::new(text) {
        let span = match piece {
            Piece::Broken { span, .. } => span,
            Piece::Whole { span, .. } if holds_result(&text[span.clone()]) => span,
            Piece::Whole { .. } => continue,
        };
        if let Some(between) = text.get(from..span.start) {
            kept.push_str(between);
            kept.push('\n');
        }
        from = from.max(span.end);
    }
    kept + text.get(from..).unwrap_or_default()
}

enum Shape {
    List(Vec<Value>),
    One(Value),
}

impl Shape {
    fn of(mut value: Value) -> Self {
        let error = reported_error(&value);
        if !is_result(&value)
            && let Some(Value::Array(results)) = value.get_mut("results")
        {
            for (result, error) in
                results.iter_mut().filter_map(Value::as_object_mut).zip(error.iter().cycle())
            {
                result.insert("error".to_owned(), error.as_str().into());
            }
            return Self::List(std::mem::take(results));
        }
        match value {
            Value::Array(results) => Self::List(results),
            other => Self::One(other),
        }
    }
}

/// A result has one of these. A task, or a log line about one, has neither.
const REPORT_KEYS: [&str; 3] = ["findings", "file_coverage", "verdicts"];

fn names_task(value: &Value) -> bool {
    value.get("task_id").is_some()
}

fn is_result(value: &Value) -> bool {
    names_task(value) && REPORT_KEYS.iter().any(|key| value.get(key).is_some_and(Value::is_array))
}

/// Also true of an event that carries a result inside a string.
fn holds_result(json: &str) -> bool {
    json.contains("task_id") && REPORT_KEYS.iter().any(|key| json.contains(key))
}

fn follows_key(before: &str) -> bool {
    before.trim_end().strip_suffix(':').is_some_and(|key| key.trim_end().ends_with('"'))
}

fn position(text: &str, at: usize) -> String {
    let before = &text[..text.floor_char_boundary(at)];
    let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
    format!("line {} column {column}", before.matches('\n').count() + 1)
}
