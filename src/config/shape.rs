//! Whether one value has the shape that its schema asks for, in words that say what to write.

use serde_json::Value;

use super::problem::nearest;
use crate::support::text;

/// The schema pattern of text that must say something.
pub const NOT_BLANK: &str = r"\S";

/// Checks the value itself, not what it holds. A key of several types is left to its deserializer.
pub fn conform(value: Value, rules: &Value) -> Result<Value, String> {
    if let Some(choices) = rules["enum"].as_array() {
        return choice(value, choices);
    }
    let (fits, expected) = match only_type(rules) {
        Some("integer") => return integer(&value, rules),
        Some("number") => number(&value, rules),
        Some("string") => string(&value, rules),
        Some("array") => array(&value, rules),
        Some("boolean") => (value.is_boolean(), "true or false".to_owned()),
        Some("object") => (value.is_object(), "an object in { }".to_owned()),
        _ => return Ok(value),
    };
    if fits { Ok(value) } else { Err(mismatch(&expected, &value)) }
}

/// The value as JSON, cut short.
pub fn quote(value: &Value) -> String {
    text::clip(&value.to_string(), 60).into_owned()
}

/// JSON does not tell `4` from `4.0` or `4e0`.
pub fn whole_number(value: &Value) -> Option<u64> {
    let is_whole = |number: &f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(number);
    value.as_u64().or_else(|| value.as_f64().filter(is_whole).map(|number| number as u64))
}

fn only_type(rules: &Value) -> Option<&str> {
    match &rules["type"] {
        Value::Array(types) => match types.as_slice() {
            [only, null] if null == "null" => only.as_str(),
            _ => None,
        },
        only => only.as_str(),
    }
}

fn mismatch(expected: &str, found: &Value) -> String {
    format!("expected {expected}, found {}", quote(found))
}

fn choice(value: Value, choices: &[Value]) -> Result<Value, String> {
    if choices.contains(&value) {
        return Ok(value);
    }
    let names = || choices.iter().filter_map(Value::as_str);
    let fault = mismatch(&format!("one of {}", text::join(names(), ", ")), &value);
    Err(match value.as_str().and_then(|word| nearest(word, names())) {
        Some(name) => format!("{fault}; did you mean \"{name}\"?"),
        None => fault,
    })
}

fn integer(value: &Value, rules: &Value) -> Result<Value, String> {
    let least = rules["minimum"].as_u64().unwrap_or(0);
    let widest = if rules["format"] == "uint32" { u32::MAX.into() } else { u64::MAX };
    let most = rules["maximum"].as_u64().unwrap_or(widest);
    let expected = match whole_number(value) {
        Some(number) if (least..=most).contains(&number) => return Ok(number.into()),
        _ if value.as_f64().is_some_and(|number| number >= most as f64) => {
            format!("a whole number of at most {most}")
        }
        _ if value.is_string() => format!("a whole number of at least {least}, without quotes"),
        _ => format!("a whole number of at least {least}"),
    };
    Err(mismatch(&expected, value))
}

fn number(value: &Value, rules: &Value) -> (bool, String) {
    type Holds = fn(&f64, &f64) -> bool;
    let bounds: [(&str, &str, Holds); 3] = [
        ("exclusiveMinimum", "above", f64::gt),
        ("minimum", "no less than", f64::ge),
        ("maximum", "no more than", f64::le),
    ];
    let mut fits = value.is_number();
    let mut limits = Vec::new();
    for (keyword, words, holds) in bounds {
        if let Some(bound) = rules[keyword].as_f64() {
            fits &= value.as_f64().is_some_and(|number| holds(&number, &bound));
            limits.push(format!(" {words} {bound}"));
        }
    }
    (fits, format!("a number{}", limits.join(" and")))
}

fn string(value: &Value, rules: &Value) -> (bool, String) {
    let (fits, expected) = match value.as_str() {
        None => (false, "text in double quotes"),
        // No argument or variable of a process can hold one.
        Some(text) if text.contains('\0') => (false, "text with no NUL character"),
        Some(text) => {
            (rules["pattern"] != NOT_BLANK || !text.trim().is_empty(), "text that is not blank")
        }
    };
    (fits, expected.to_owned())
}

fn array(value: &Value, rules: &Value) -> (bool, String) {
    let least = rules["minItems"].as_u64().unwrap_or(0);
    match value.as_array() {
        Some(items) => (items.len() as u64 >= least, format!("a list of {least} or more items")),
        None if rules["items"]["type"] == "string" => {
            (false, r#"a list such as ["one", "two"]"#.to_owned())
        }
        None => (false, "a list in [ ]".to_owned()),
    }
}
