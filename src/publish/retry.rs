//! Whether a request that was turned down is sent again, and after how long.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode};

use crate::support::time;

const SECOND: Duration = Duration::from_secs(1);
/// GitHub asks for at least this long when it names no time.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);
const MAX_RETRIES_OF_FAILURE: u32 = 3;

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    /// GitHub answers 403 both for a limit and for a missing permission.
    fn is_rate_limit(&self) -> bool {
        self.status == StatusCode::TOO_MANY_REQUESTS
            || (self.status == StatusCode::FORBIDDEN
                && (self.header("retry-after").is_some()
                    || self.is_exhausted()
                    || String::from_utf8_lossy(&self.body).contains("rate limit")))
    }

    fn is_exhausted(&self) -> bool {
        ["x-ratelimit-remaining", "ratelimit-remaining"]
            .iter()
            .any(|it| self.header(it) == Some("0"))
    }

    fn stated_wait(&self, now: Timestamp) -> Option<Duration> {
        let retry_after = self.header("retry-after").and_then(|value| {
            let date = || DateTimeParser::new().parse_timestamp(value).ok();
            let seconds = value.parse().ok().map(Duration::from_secs);
            seconds.or_else(|| Some(time::between(now, date()?)))
        });
        retry_after.or_else(|| {
            let reset = self.header("x-ratelimit-reset").or(self.header("ratelimit-reset"));
            let reset = reset.filter(|_| self.is_exhausted())?.parse().ok()?;
            Some(time::between(now, Timestamp::from_second(reset).ok()?))
        })
    }
}

pub fn delay(method: &Method, reply: &Reply, retries: u32, now: Timestamp) -> Option<Duration> {
    let factor = 2u32.saturating_pow(retries);
    if reply.is_rate_limit() {
        return Some(reply.stated_wait(now).unwrap_or(UNSTATED_WAIT * factor).max(SECOND));
    }
    // A POST that failed may have made its comment all the same. The next run will find it.
    let may_repeat = *method != Method::POST && retries < MAX_RETRIES_OF_FAILURE;
    (reply.status.is_server_error() && may_repeat).then(|| SECOND * factor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_limits_and_safe_repeats_are_waited_for() {
        let now = Timestamp::from_second(1000).unwrap();
        let exhausted = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1030")];
        for (method, status, headers, seconds) in [
            (Method::POST, 429, &[("retry-after", "7")][..], Some(7)),
            (Method::POST, 429, &[("retry-after", "Thu, 01 Jan 1970 00:17:00 GMT")], Some(20)),
            (Method::POST, 429, &[("retry-after", "-1")], Some(60)),
            (Method::POST, 403, &exhausted, Some(30)),
            (Method::GET, 403, &exhausted[1..], None),
            (Method::GET, 502, &[], Some(1)),
            (Method::POST, 502, &[], None),
        ] {
            let headers = headers.iter().map(|(k, v)| (k.parse().unwrap(), v.parse().unwrap()));
            let status = StatusCode::from_u16(status).unwrap();
            let reply = Reply { status, headers: headers.collect(), body: Vec::new() };
            assert_eq!(delay(&method, &reply, 0, now), seconds.map(Duration::from_secs));
        }
    }
}
