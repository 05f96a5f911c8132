//! Tells the kind of an error from its words. Never given an answer or a tool's output.

use std::sync::LazyLock;

use jiff::ZonedDateTime;
use regex::Regex;

use super::reset_time;
use crate::contract::{Ending, Outcome};
use crate::provider::retry_after::{self, pattern};
use crate::support::text::{clip, printable, squeeze, strip_ansi};

const DETAIL_LIMIT: usize = 400;
/// An error names its cause early; the rest may be a whole web page.
const READ_LIMIT: usize = 8000;

type Kinds = Vec<(Outcome, Regex)>;

/// Kinds that share a status with another kind, so that only the words tell. The first wins.
static OVER_STATUS: LazyLock<Kinds> = LazyLock::new(|| {
    kinds(&[
        (
            Outcome::UsageCap,
            r"(?:usage|\d-hour|daily|weekly|monthly|session|spend(?:ing)?|opus|sonnet)[-_ ]?limits?[-_ ]?(?:(?:has been|was|is) )?(?:reached|exceeded)
            (?:hit|reached|exceeded) your (?:(?:[\w']+ ){0,3}(?:usage|session|spend(?:ing)?|hour|\d-hour|daily|weekly|monthly|opus|sonnet) )?limit
            ^limit reached|out of (?:extra |free )?usage|free usage exceeded|usage_?limit_?error
            workspace is out of credits|spend cap|exhausted your daily quota",
        ),
        // Google words a passing limit like an empty account, but says when to come back.
        (Outcome::RateLimited, r"resource_exhausted|quota exceeded for (?:\w+ )?metric"),
        (
            Outcome::Billing,
            r"credit balance|insufficient[_ ](?:quota|credits?|balance|funds)|out of credits
            plan and billing|billing[_ ](?:error|hard[_ ]limit|not[_ ]active)|payment required
            no payment method|requires more credits|usage_not_included|upgrade to plus",
        ),
        (
            Outcome::ContextTooLong,
            r"(?:prompt|input) (?:is )?too long|context[_ ]?(?:length|window|overflow)
            (?:request|input|payload|entity)[_ ]too[_ ]large
            input (?:token count.{0,20})?exceeds|maximum prompt length",
        ),
        (
            Outcome::Refused,
            r"content[-_ ]?(?:filter|policy|management policy)|usage polic(?:y|ies)
            safeguards flagged|flagged for possible|cyber_policy",
        ),
        (Outcome::BadOutput, r"max_output_tokens|output token maximum|OutputLengthError"),
    ])
});

/// Kinds for an error that has no telling status. The first wins.
static WITHOUT_STATUS: LazyLock<Kinds> = LazyLock::new(|| {
    kinds(&[
        (
            Outcome::Auth,
            r"(?:invalid|incorrect|missing|no) (?:x-)?api[-_ ]?key|invalid_api_key
            api[-_ ]?key (?:is )?(?:missing|not valid|invalid)|not logged in|(?:log|sign) ?in again
            run /login|unauthori[sz]ed|authentication[_ ](?:error|failed)|AuthError|LoadAPIKey
            token (?:has |is |was )?(?:expired|revoked|invalid|been revoked|could not be refreshed)
            refresh token|token refresh failed|missing environment variable|no_credential
            (?:load|find) (?:the default )?credentials|organization has been disabled",
        ),
        (
            Outcome::RateLimited,
            r"rate[-_ ]?limit|too[-_ ]?many[-_ ]?(?:requests|tokens)|throttl|limiting requests
            resource has been exhausted",
        ),
        (
            Outcome::Overloaded,
            r"overloaded|at capacity|high (?:demand|load)|(?:service|temporarily)[-_ ]?unavailable
            internal (?:server )?error|server_error|\bapi_error|server had an error|bad gateway
            gateway time-?out|error occurred while processing your request",
        ),
        (
            Outcome::ConfigError,
            r"model[_ ]?not[_ ]?found|not_found_error|issue with the selected model
            model\b.{0,80}(?:does not exist|not supported|not found)|(?:unknown|invalid) model
            (?:unknown|unexpected|unrecognized) (?:option|argument|flag|feature|subcommand)
            invalid (?:value|schema)|unsupported (?:parameter|value)|argument .{1,80} is invalid
            error (?:loading|parsing) config|Config\w*Error|config(?:uration)?\b.{0,200}(?:is invalid|not valid)
            ProviderInitError|cannot be used with|requires a newer version",
        ),
        (
            Outcome::Network,
            r"connection[_ ]?(?:failed|refused|reset|closed|error|lost)|(?:cannot|unable to|failed to) connect
            \bE(?:CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN|PIPE|[A-Z]+UNREACH)\b|timed out|request_timeout|TimeoutError
            error sending request|stream (?:disconnected|closed)|fetch failed|socket|network|\bdns\b|certificate",
        ),
    ])
});

static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i-u)\b(?:status(?:_? ?code)?|error|http|code|rejected)[":=( ]{1,3}([45]\d\d)\b"#)
});

/// Each line of a source is one more alternative.
fn kinds(sources: &[(Outcome, &str)]) -> Kinds {
    let compile = |source: &str| {
        let alternatives: Vec<_> = source.lines().map(str::trim).collect();
        pattern(&format!("(?i){}", alternatives.join("|").replace(r"\b", r"(?-u:\b)")))
    };
    sources.iter().map(|(outcome, source)| (*outcome, compile(source))).collect()
}

/// An error, as an agent reports it.
#[derive(Debug, Default, Clone, Copy)]
pub struct Fault<'a> {
    /// What it says to people.
    pub message: &'a str,
    /// Names, codes and bodies that come with it.
    pub codes: &'a [&'a str],
    pub status: Option<u16>,
}

impl<'a> Fault<'a> {
    pub fn saying(message: &'a str) -> Self {
        Self { message, ..Self::default() }
    }

    /// Its kind, which is `Crash` if unknown, and the wait that it states.
    pub fn ending(self, now: &ZonedDateTime) -> Ending {
        let parts = [self.message].into_iter().chain(self.codes.iter().copied());
        let text = parts.map(|part| clip(part, READ_LIMIT)).collect::<Vec<_>>().join("\n");
        let outcome = kind(&text, self.status).unwrap_or(Outcome::Crash);
        let retry_after = match outcome {
            Outcome::UsageCap => retry_after::find_reset(&text, now.timestamp())
                .or_else(|| reset_time::find(&text, now)),
            _ if is_throttle(outcome) => retry_after::find(&text, now.timestamp()),
            _ => None,
        };
        Ending { retry_after, ..Ending::new(outcome, one_line(self.message)) }
    }
}

fn kind(text: &str, status: Option<u16>) -> Option<Outcome> {
    let first = |kinds: &Kinds| kinds.iter().find(|(_, words)| words.is_match(text)).map(|it| it.0);
    let status = status.or_else(|| STATUS.captures(text)?.get(1)?.as_str().parse().ok());
    first(&OVER_STATUS).or_else(|| kind_of_status(status?)).or_else(|| first(&WITHOUT_STATUS))
}

fn kind_of_status(status: u16) -> Option<Outcome> {
    Some(match status {
        401 | 403 | 407 => Outcome::Auth,
        402 => Outcome::Billing,
        404 => Outcome::ConfigError,
        408 => Outcome::Network,
        413 => Outcome::ContextTooLong,
        429 => Outcome::RateLimited,
        500..600 => Outcome::Overloaded,
        _ => return None,
    })
}

/// Whether waiting fixes it.
pub fn is_throttle(outcome: Outcome) -> bool {
    use Outcome::{Network, Overloaded, RateLimited, UsageCap};
    matches!(outcome, RateLimited | Overloaded | Network | UsageCap)
}

/// `text` as a short line that is safe to show.
pub fn one_line(text: &str) -> String {
    let words = squeeze(&strip_ansi(&clip(text, READ_LIMIT)));
    clip(&printable(&words), DETAIL_LIMIT).into_owned()
}
