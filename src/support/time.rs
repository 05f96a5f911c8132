//! A clock that never jumps, and times as people read and write them.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

/// The wall time at its start plus the monotonic time since, so that setting the system clock
/// neither ends a wait nor stretches it.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    wall_start: Timestamp,
    start: Instant,
}

impl Clock {
    pub fn start() -> Self {
        Self { wall_start: Timestamp::now(), start: Instant::now() }
    }

    pub fn now(&self) -> Timestamp {
        after(self.wall_start, self.start.elapsed())
    }
}

/// `wait` after `time`, or the last time there is.
pub fn after(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// The time from `earlier` to `later`, or zero if they are the other way round.
pub fn between(earlier: Timestamp, later: Timestamp) -> Duration {
    Duration::try_from(later.duration_since(earlier)).unwrap_or_default()
}

/// ISO 8601 in UTC with milliseconds: the form of every time that we write.
pub fn iso(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// "0.4s", "12s", "3m 05s", "2h 10m", "4d 20h".
pub fn human(span: Duration) -> String {
    match span.as_secs() {
        0..10 => format!("{:.1}s", span.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds @ 3600..86_400 => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// Reads "90s", "1h30m" or "2d"; a bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text
            .parse::<jiff::Span>()
            .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
            .ok()
            .and_then(|span: SignedDuration| Duration::try_from(span).ok()),
    };
    parsed.ok_or_else(|| "expected a length of time such as 90s, 15m or 6h".to_owned())
}

/// A time that is written as [`iso`] writes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[schemars(inline, description = "")]
pub struct IsoTime(#[schemars(with = "String", extend("format" = "date-time"))] pub Timestamp);

impl serde::Serialize for IsoTime {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&iso(self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_lengths_of_time() {
        for (text, seconds) in [("90s", 90.0), ("1h30m", 5400.0), ("2d", 172_800.0), ("0.5", 0.5)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs_f64(seconds)), "{text}");
        }
        for text in ["", "soon", "-5s", "-1", "NaN", "1e400", "1 month"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn writes_milliseconds_even_when_zero() {
        assert_eq!(iso(Timestamp::UNIX_EPOCH), "1970-01-01T00:00:00.000Z");
    }
}
