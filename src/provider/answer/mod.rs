//! Finds a worker's answer among whatever else it wrote.

mod scan;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use serde_json::Value;

use self::scan::{Fault, Piece, Scanner, TASK_KEY};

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

/// The last answer in `text`: an array of results, an object that holds one under `results`, or
/// result objects one after another. If that answer is broken, no earlier one stands in for it.
pub fn find(text: &str) -> Found {
    let text = text.trim_start_matches('\u{feff}');
    let trimmed_length = text.trim().len();
    let mut last = Last::Nothing;
    // Names a task but reports nothing on it: a log line, unless there is no better answer.
    let mut doubtful = None;
    for piece in Scanner::new(text) {
        match piece {
            Piece::Broken { fault, within_broken, .. } => {
                if !(within_broken && matches!(last, Last::Broken(_))) {
                    last = Last::Broken(fault);
                }
            }
            Piece::Whole { span, within_broken } => {
                let (before, rest) = text.split_at(span.start);
                let (json, after) = rest.split_at(span.len());
                let is_all = span.len() == trimmed_length;
                if !(is_all || json.contains(TASK_KEY)) {
                    continue;
                }
                match serde_json::from_str(json).map(Shape::of) {
                    Err(error) if json.contains(TASK_KEY) => {
                        last = Last::Broken(Fault::of(&error, text, span.start));
                    }
                    Ok(Shape::List(results)) if results.is_empty() && is_all => {
                        last = Last::List(results);
                    }
                    Ok(Shape::List(_)) if within_broken && follows_key(before) => {}
                    Ok(Shape::List(results)) if results.iter().any(is_result) => {
                        last = Last::List(results);
                    }
                    Ok(Shape::List(results)) if results.iter().any(names_task) => {
                        doubtful = Some(results);
                    }
                    Ok(Shape::One(_)) if within_broken => {}
                    Ok(Shape::One(result)) if is_result(&result) => {
                        last = match Fault::after_element(after, span.end) {
                            Some(fault) => Last::Broken(fault),
                            None => last.followed_by(result),
                        };
                    }
                    Ok(Shape::One(result)) if names_task(&result) => doubtful = Some(vec![result]),
                    _ => {}
                }
            }
        }
    }
    match last {
        Last::List(results) | Last::Series(results, _) => Found::Answer(results.into()),
        Last::Broken(Fault::Cut) => Found::Truncated,
        Last::Broken(Fault::Syntax { reason, at }) => {
            Found::Malformed(format!("{reason} at {}", position(text, at)))
        }
        Last::Nothing => doubtful.map_or(Found::Nothing, |results| Found::Answer(results.into())),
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

/// The latest attempt at an answer.
enum Last {
    Nothing,
    List(Vec<Value>),
    /// Lone results, and the place of each task among them.
    Series(Vec<Value>, HashMap<String, usize>),
    Broken(Fault),
}

impl Last {
    /// A second result for one task takes the place of its draft.
    fn followed_by(self, result: Value) -> Self {
        let (mut results, mut places) = match self {
            Self::Series(results, places) => (results, places),
            _ => Default::default(),
        };
        let place = *places.entry(result["task_id"].to_string()).or_insert(results.len());
        match results.get_mut(place) {
            Some(draft) => *draft = result,
            None => results.push(result),
        }
        Self::Series(results, places)
    }
}

enum Shape {
    List(Vec<Value>),
    One(Value),
}

impl Shape {
    fn of(mut value: Value) -> Self {
        if !is_result(&value)
            && let Some(Value::Array(results)) = value.get_mut("results")
        {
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
