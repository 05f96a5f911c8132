//! Reads the date and time of day at which a usage limit resets.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use regex::{Captures, Regex};

use crate::provider::ending::retry_after::{LONGEST, pattern};
use crate::support::time::{after, between};

const MINUTE: Duration = Duration::from_secs(60);
/// A time of day that passed this recently means a reset that is late, not tomorrow's.
const JUST_PAST: Duration = Duration::from_secs(3600);
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static RESET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?xi)
        (?: resets? | try\ again | regain\ access ) (?: \ (?: at | on ) )? \s
        (?: (?: (?<iso> [0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}} )
              | (?: [a-z]{{3,9}},?\ )?? (?<month> {months} ) [a-z]*\.? \ (?<day> [0-9]{{1,2}} )
                (?: st | nd | rd | th )? (?: ,?\ (?<year> [0-9]{{4}} ) )?
              | (?<weekday> mon | tue | wed | thu | fri | sat | sun ) [a-z]* )
            ,? (?: \ at )? \s? )?
        (?: (?<hour> [0-9]{{1,2}} ) (?: : (?<minute> [0-9]{{2}} ) (?: :[0-9]{{2}} )? )?
            \s? (?<half> [ap]m )? )?
        \s? (?: \( (?<zone> [^()\s]{{1,64}} ) \) | (?<utc> UTC | GMT ) )?",
        months = MONTHS.join("|")
    ))
});

/// The wait until the reset that `text` names. With no zone, or a false one, that of `now` holds.
pub fn find(text: &str, now: &ZonedDateTime) -> Option<Duration> {
    let reset = RESET.captures_iter(text).filter_map(|found| read(&found, now)).last()?;
    // The seconds are not printed, so the reset may be up to a minute later.
    wait_until(after(reset, MINUTE), now.timestamp())
}

/// The wait until a reset. One that is overdue is given another minute.
pub fn wait_until(reset: Timestamp, now: Timestamp) -> Option<Duration> {
    let wait = if reset > now { between(now, reset) } else { MINUTE };
    (wait <= LONGEST).then_some(wait)
}

fn read(found: &Captures, now: &ZonedDateTime) -> Option<Timestamp> {
    let part = |name| found.name(name).map(|part| part.as_str());
    let named = part("zone").or(part("utc").map(|_| "UTC"));
    let zone = named.and_then(|name| TimeZone::get(name).ok()).filter(|zone| !zone.is_unknown());
    let zone = zone.unwrap_or_else(|| now.time_zone().clone());
    let now = now.timestamp();
    let today = zone.to_datetime(now).date();
    let is_dated = part("iso").or(part("month")).is_some();
    let time = match part("hour") {
        Some(hour) => time_of_day(hour, part("minute"), part("half"))?,
        None => is_dated.then_some(Time::midnight())?,
    };
    let on = |date: Date| zone.to_timestamp(date.to_datetime(time)).ok();

    if let Some(date) = part("iso") {
        return on(date.parse().ok()?);
    }
    if let Some(month) = part("month") {
        let (month, _) = (1..).zip(MONTHS).find(|(_, name)| name.eq_ignore_ascii_case(month))?;
        let day = part("day")?.parse().ok()?;
        let years = match part("year") {
            Some(year) => year.parse().ok().map(|year| year..=year)?,
            None => today.year() - 1..=today.year() + 1,
        };
        let times = years.filter_map(|year| on(Date::new(year, month, day).ok()?));
        return times.min_by_key(|time| time.duration_since(now).abs());
    }
    let is_named_day = |date: &Date| {
        part("weekday").is_none_or(|day| date.strftime("%a").to_string().eq_ignore_ascii_case(day))
    };
    let days = std::iter::successors(today.yesterday().ok(), |day| day.tomorrow().ok());
    days.take(9).filter(is_named_day).filter_map(on).find(|time| after(*time, JUST_PAST) > now)
}

/// A bare number is no time.
fn time_of_day(hour: &str, minute: Option<&str>, half: Option<&str>) -> Option<Time> {
    minute.or(half)?;
    let hour = match (hour.parse::<i8>().ok()?, half) {
        (hour, None) => hour,
        (hour @ 1..=12, Some(half)) => hour % 12 + 12 * i8::from(half.eq_ignore_ascii_case("pm")),
        _ => return None,
    };
    Time::new(hour, minute.map_or(Ok(0), str::parse).ok()?, 0, 0).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reset(text: &str, now: &str) -> Option<String> {
        let now: ZonedDateTime = now.parse().unwrap();
        find(text, &now).map(|wait| format!("{:.0}", after(now.timestamp(), wait)))
    }

    #[test]
    fn finds_the_moment_that_is_meant() {
        let eve = "2026-12-31T23:50[Europe/Berlin]";
        for (text, now, expected) in [
            ("resets 12am", eve, "2026-12-31T23:01:00Z"),
            ("resets 12pm (UTC)", eve, "2027-01-01T12:01:00Z"),
            ("resets Jan 2, 3am (UTC)", eve, "2027-01-02T03:01:00Z"),
            ("resets Jan 2 (UTC)", eve, "2027-01-02T00:01:00Z"),
            ("resets Mon 9am (UTC)", eve, "2027-01-04T09:01:00Z"),
            ("resets Monday, January 4 at 09:30", eve, "2027-01-04T08:31:00Z"),
            ("resets 1am (Not/AZone)", eve, "2027-01-01T00:01:00Z"),
            ("try again at 1:05\u{202f}AM.", eve, "2027-01-01T00:06:00Z"),
            ("regain access on 2027-01-01 at 00:00 UTC.", eve, "2027-01-01T00:01:00Z"),
            // The night on which the clocks go forward.
            ("resets 4am", "2027-03-27T23:00[Europe/Berlin]", "2027-03-28T02:01:00Z"),
        ] {
            assert_eq!(reset(text, now).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn a_time_just_past_is_a_short_wait() {
        for text in ["resets 11:55pm", "resets Dec 31, 11pm", "try again at Dec 31st, 2026 9:13 PM"]
        {
            let found = reset(text, "2027-01-01T00:05[UTC]");
            assert_eq!(found.as_deref(), Some("2027-01-01T00:06:00Z"), "{text}");
        }
    }

    #[test]
    fn ignores_what_is_no_time() {
        for text in ["resets 5", "resets 13pm", "resets 25:00", "resets Feb 30, 1am", "resets soon"]
        {
            assert_eq!(reset(text, "2027-02-10T00:05[UTC]"), None, "{text}");
        }
    }
}
