//! The ways in which keys spell a length of time, for `#[serde(with)]`.

use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub mod millis {
    use super::*;

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
        u64::deserialize(input).map(Duration::from_millis)
    }

    pub fn serialize<S: Serializer>(span: &Duration, output: S) -> Result<S::Ok, S::Error> {
        span.as_millis().serialize(output)
    }
}

pub mod written_if_set {
    use super::*;

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
        written::deserialize(input).map(Some)
    }

    pub fn serialize<S: Serializer>(span: &Option<Duration>, output: S) -> Result<S::Ok, S::Error> {
        match span {
            Some(span) => written::serialize(span, output),
            None => output.serialize_none(),
        }
    }
}

pub mod hours {
    use super::*;

    const SECONDS: f64 = 3600.0;

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
        let span = Duration::try_from_secs_f64(f64::deserialize(input)? * SECONDS);
        span.ok()
            .filter(|span| !span.is_zero())
            .ok_or_else(|| D::Error::custom("out of range; write a number of hours such as 24"))
    }

    pub fn serialize<S: Serializer>(span: &Duration, output: S) -> Result<S::Ok, S::Error> {
        (span.as_secs_f64() / SECONDS).serialize(output)
    }
}

/// "90s", "1h30m", or a number of seconds.
pub mod written {
    use schemars::{Schema, SchemaGenerator, json_schema};
    use serde_json::Value;

    use super::*;
    use crate::config::problem::quote;
    use crate::support::time::parse_duration;

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
        let value = Value::deserialize(input)?;
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        parse_duration(&text)
            .map_err(|expected| D::Error::custom(format!("{expected}, found {}", quote(&value))))
    }

    pub fn serialize<S: Serializer>(span: &Duration, output: S) -> Result<S::Ok, S::Error> {
        let span = jiff::SignedDuration::try_from(*span).map_err(serde::ser::Error::custom)?;
        output.collect_str(&format_args!("{span:#}"))
    }

    pub fn schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": ["string", "number"],
            "minimum": 0,
            "pattern": "[0-9]",
            "errorMessage": "expected a time such as 90s or 1h30m, or a number of seconds",
        })
    }
}
