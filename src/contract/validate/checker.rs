//! Reads the fields of one result, and notes what is wrong with each.

use std::fmt::{self, Display};

use serde::de::DeserializeOwned;
use serde_json::Value;
use strum::VariantNames;

use super::{Issue, IssueSeverity};
use crate::contract::Lens;
use crate::support::text::{clip, count, join};

/// The most errors, and the most warnings, that are listed for one result. They are counted apart,
/// so that warnings never crowd out an error.
pub const MAX_ISSUES: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// Every broken rule is an error.
    Strict,
    /// For when asking again costs money. A mistake whose meaning is plain is repaired, and a
    /// finding with a doubtful location is kept, each with a warning. A malformed finding is kept
    /// too, if a valid one is beside it.
    Lenient,
}

/// A value, or the lack of one, that knows its path. The path is only spelled out for an issue.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub value: Option<&'a Value>,
    parent: Option<(&'a Field<'a>, Segment)>,
}

#[derive(Clone, Copy)]
enum Segment {
    Key(&'static str),
    Index(usize),
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value: Some(value), parent: None }
    }

    pub fn key(&'a self, key: &'static str) -> Self {
        let value = self.value.and_then(|value| value.get(key));
        Self { value, parent: Some((self, Segment::Key(key))) }
    }

    /// The elements of an array. Any other value but null stands for an array of itself.
    pub fn items(&'a self) -> impl Iterator<Item = Self> {
        let values = match self.value {
            None | Some(Value::Null) => &[],
            Some(Value::Array(values)) => values.as_slice(),
            Some(value) => std::slice::from_ref(value),
        };
        values.iter().enumerate().map(move |(index, value)| Self {
            value: Some(value),
            parent: Some((self, Segment::Index(index))),
        })
    }

    pub fn is(&self, kind: fn(&Value) -> bool) -> bool {
        self.value.is_some_and(kind)
    }

    /// Missing or null.
    pub fn is_absent(&self) -> bool {
        self.value.is_none_or(Value::is_null)
    }

    /// A string that is not blank.
    pub fn text(&self) -> Option<&'a str> {
        self.string().filter(|text| !text.trim().is_empty())
    }

    pub fn string(&self) -> Option<&'a str> {
        self.value?.as_str()
    }

    /// JSON does not tell 3 from 3.0. An integer beyond `i64` saturates.
    pub fn integer(&self) -> Option<i64> {
        self.value?.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64)
    }
}

impl Display for Field<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.parent {
            None => formatter.write_str("result"),
            Some((Field { parent: None, .. }, Segment::Key(key))) => formatter.write_str(key),
            Some((parent, Segment::Key(key))) => write!(formatter, "{parent}.{key}"),
            Some((parent, Segment::Index(index))) => write!(formatter, "{parent}[{index}]"),
        }
    }
}

/// The issues of one result.
pub struct Checker {
    result_index: i64,
    task_id: String,
    strictness: Strictness,
    issues: Vec<Issue>,
    errors: usize,
    warnings: usize,
}

impl Checker {
    pub fn new(index: usize, task_id: String, strictness: Strictness) -> Self {
        let result_index = i64::try_from(index).unwrap_or(i64::MAX);
        Self { result_index, task_id, strictness, issues: Vec::new(), errors: 0, warnings: 0 }
    }

    /// A checker whose issues do not count against the result.
    pub fn scratch(&self) -> Self {
        Self::new(0, String::new(), self.strictness)
    }

    pub fn is_lenient(&self) -> bool {
        self.strictness == Strictness::Lenient
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn into_issues(mut self) -> Vec<Issue> {
        for (severity, total) in
            [(IssueSeverity::Error, self.errors), (IssueSeverity::Warning, self.warnings)]
        {
            if total > MAX_ISSUES {
                let more = count(total - MAX_ISSUES, &format!("more {severity}"));
                self.push(severity, &Field::root(&Value::Null), format_args!("{more} not shown"));
            }
        }
        self.issues
    }

    fn push(&mut self, severity: IssueSeverity, field: &Field, message: impl Display) {
        self.issues.push(Issue {
            result_index: self.result_index,
            task_id: self.task_id.clone(),
            field: field.to_string(),
            path: field.to_string(),
            message: message.to_string(),
            severity,
        });
    }

    pub fn error(&mut self, field: &Field, message: impl Display) {
        self.errors += 1;
        if self.errors <= MAX_ISSUES {
            self.push(IssueSeverity::Error, field, message);
        }
    }

    pub fn warn(&mut self, field: &Field, message: impl Display) {
        self.warnings += 1;
        if self.warnings <= MAX_ISSUES {
            self.push(IssueSeverity::Warning, field, message);
        }
    }

    pub fn expected(&mut self, field: &Field, what: impl Display) {
        self.error(field, format_args!("expected {what}, got {}", describe(field.value)));
    }

    /// Reports a mistake that can be repaired: an error when strict, or else a warning that names
    /// the `fix`.
    pub fn repairable(&mut self, field: &Field, what: impl Display, fix: &str) {
        if self.is_lenient() {
            let given = describe(field.value);
            self.warn(field, format_args!("expected {what}, got {given}; {fix}"));
        } else {
            self.expected(field, what);
        }
    }

    pub fn require<T>(&mut self, field: &Field, what: impl Display, read: Option<T>) -> Option<T> {
        if read.is_none() {
            self.expected(field, what);
        }
        read
    }

    pub fn object(&mut self, field: &Field, keys: &str) -> Option<()> {
        let read = field.is(Value::is_object).then_some(());
        self.require(field, format_args!("an object with {keys}"), read)
    }

    pub fn array(&mut self, field: &Field, of: &str) -> Option<()> {
        let read = field.is(Value::is_array).then_some(());
        self.require(field, format_args!("an array of {of}"), read)
    }

    pub fn filled_array(&mut self, field: &Field, of: impl Display) -> Option<()> {
        let read = field.items().next().filter(|_| field.is(Value::is_array)).map(drop);
        self.require(field, format_args!("a non-empty array of {of}"), read)
    }

    pub fn text(&mut self, field: &Field) -> Option<String> {
        self.require(field, "a non-blank string", field.text().map(str::to_owned))
    }

    /// A string that must repeat the task's, where the task is known.
    pub fn same_as_task(&mut self, field: &Field, assigned: Option<&str>) -> Option<String> {
        let Some(assigned) = assigned else { return self.text(field) };
        let read = field.text().filter(|text| *text == assigned).map(str::to_owned);
        self.require(field, format_args!("{assigned:?}, as in the task"), read)
    }

    /// One of the names of `T`.
    pub fn choice<T: DeserializeOwned + Display + VariantNames>(
        &mut self,
        field: &Field,
    ) -> Option<T> {
        let read = self.name(field).filter(|name: &T| T::VARIANTS.contains(&&*name.to_string()));
        if read.is_none() {
            self.expected(field, format_args!("one of {}", T::VARIANTS.join(", ")));
        }
        read
    }

    /// A lens that must repeat the task's, where the task is known.
    pub fn lens(&mut self, field: &Field, assigned: Option<&Lens>) -> Option<Lens> {
        let Some(assigned) = assigned else { return self.choice(field) };
        let read = self.name(field).filter(|lens| lens == assigned);
        self.require(field, format_args!("\"{assigned}\", as in the task"), read)
    }

    /// Reads an enum's name, in any letter case when lenient. The caller reports a `None`.
    pub fn name<T: DeserializeOwned>(&mut self, field: &Field) -> Option<T> {
        let given = field.text()?;
        let exact = T::deserialize(field.value?).ok();
        if exact.is_some() || !self.is_lenient() {
            return exact;
        }
        let fixed = given.trim().to_ascii_lowercase().replace([' ', '-'], "_");
        let read = T::deserialize(Value::from(fixed.as_str())).ok()?;
        self.repairable(field, format_args!("{fixed:?}"), "corrected");
        Some(read)
    }

    /// Reads an integer, also from a string when lenient. The caller reports a `None`.
    pub fn integer(&mut self, field: &Field) -> Option<i64> {
        field.integer().or_else(|| {
            let number = field.text().filter(|_| self.is_lenient())?.trim().parse().ok()?;
            self.repairable(field, "an integer", "read as one");
            Some(number)
        })
    }
}

/// A value as a message shows it: short, whatever its size.
pub fn describe(value: Option<&Value>) -> String {
    match value {
        None => "nothing".to_owned(),
        Some(Value::String(text)) => format!("{:?}", clip(text, 200)),
        Some(Value::Array(items)) if items.is_empty() => "an empty array".to_owned(),
        Some(Value::Array(_)) => "an array".to_owned(),
        Some(Value::Object(_)) => "an object".to_owned(),
        Some(scalar) => scalar.to_string(),
    }
}

/// The first few of `names`, quoted.
pub fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let more = names.len().saturating_sub(SHOWN);
    let shown = join(names.take(SHOWN).map(|name| format!("{:?}", clip(name, 200))), ", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}
