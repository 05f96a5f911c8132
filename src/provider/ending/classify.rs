//! The one classifier of errors, for every backend. What is particular to a provider is a line in
//! its tables. It is never given an answer or a tool's output.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::ZonedDateTime;
use regex::Regex;

use super::reset_time;
use super::retry_after::{self, pattern};
use crate::contract::{Ending, Limit, Outcome};
use crate::support::text::{clip, printable, squeeze, strip_ansi};

const DETAIL_LIMIT: usize = 400;
/// An error names its cause early; the rest may be a whole web page.
const READ_LIMIT: usize = 8000;

type Kinds = Vec<(Outcome, Regex)>;

const DISABLED_SEAT: &str = r"(?:seat|allocation|account|organi[sz]ation) (?:has been|was|is) (?:disabled|deactivated|suspended)
    disabled by (?:an |your )?admin\w*|account_deactivated|usage limit is set to \$0";
const NO_ACCESS: &str = r"usage_not_included|upgrade to plus|not (?:available|included) (?:on|in|with) (?:your|the \w+) plan
    (?:plan|subscription|seat(?: type)?) (?:does not|doesn't) (?:include|have access|support)
    (?:organi[sz]ation|account) does not have access";

/// The types, codes and words that mean the same under any status. The first kind wins.
static OVER_STATUS: LazyLock<Kinds> = LazyLock::new(|| {
    kinds(&[
        (Outcome::RateLimited, r"(?:openrouter_)?in[-_ ]flight[-_ ](?:budget|requests?)"),
        (Outcome::ConfigError, "required MCP servers? failed"),
        (Outcome::Billing, DISABLED_SEAT),
        (
            Outcome::UsageCap,
            r"(?:\w+_)?(?:usage|\d-hour|daily|weekly|monthly|session|spend(?:ing)?|opus|sonnet)[-_ ]?limits?[-_ ]?(?:(?:has been|was|is) )?(?:reached|exceeded)
              (?:hit|reached|exceeded) your (?:(?:[\w']+ ){0,3}(?:usage|session|spend(?:ing)?|hour|\d-hour|daily|weekly|monthly|opus|sonnet) )?limits?
              (?m:^)limit reached|out of (?:extra |free )?usage|free usage exceeded|usage_?limit_?error
              workspace is out of credits|spend cap|exhausted your daily quota",
        ),
        (Outcome::Billing, NO_ACCESS),
        // Google words a passing limit like an empty account, but says when to come back.
        (Outcome::RateLimited, r"resource_exhausted|quota exceeded for (?:\w+ )?metric"),
        (
            Outcome::Billing,
            r"credit[_ ]balance(?:_exhausted)?|insufficient[_ ](?:quota|credits?|balance|funds)
              out of credits|plan and billing|billing[_ ](?:error|hard[_ ]limit|not[_ ]active)
              no payment method|requires more credits|budget[_ ](?:has been )?exceeded",
        ),
        (
            Outcome::ContextTooLong,
            r"(?:prompt|input) (?:is )?too long|context[_ ]?overflow|exceed_context_size
              context[_ ]?(?:length|window|size)[_ ]?(?:has been |was |is )?(?:exceeded|full)
              (?:maximum|exceeds?|exceeded|than|room in) (?:[\w']+ ){0,3}context (?:length|window|size|limit)
              (?:request|input|payload|entity)[_ ]too[_ ]large|tokens must be reduced
              input (?:token count.{0,20})?exceeds|maximum prompt length",
        ),
        (
            Outcome::Refused,
            r"content[-_ ]?(?:filter|policy(?:_violation)?|management policy)|usage polic(?:y|ies)
              safeguards flagged|flagged (?:for|by|as)|flagged_input|requires moderation
              moderation[-_ ](?:flagged|blocked|error)|cyber_policy",
        ),
        (Outcome::BadOutput, r"max_output_tokens|output token maximum|OutputLengthError"),
        (Outcome::RateLimited, r"rate_limit_(?:error|exceeded)|ramp_limit_exceeded|slow_down"),
        (Outcome::Overloaded, r"overloaded_error|server_is_overloaded"),
    ])
});

/// Kinds for an error that has no telling status. The first wins.
static WITHOUT_STATUS: LazyLock<Kinds> = LazyLock::new(|| {
    kinds(&[
        (Outcome::Billing, "payment required"),
        (
            Outcome::Auth,
            r"(?:invalid|incorrect|missing|no) (?:x-)?api[-_ ]?key|invalid_api_key
              api[-_ ]?key (?:is )?(?:missing|not valid|invalid)|not logged in|(?:log|sign) ?in again
              run /login|authentication[_ ]?(?:error|failed)|AuthError|LoadAPIKey
              token (?:has |is |was )?(?:expired|revoked|invalid|been revoked|could not be refreshed)
              token refresh failed|no_credentials?|(?:load|find) (?:the default )?credentials",
        ),
        (
            Outcome::RateLimited,
            r"rate[-_. ]?limit|too[-_. ]?many[-_. ]?(?:requests|tokens)|throttl|limiting requests
              resource(?:[-_. ]| has been )?exhausted|quota[-_. ]?exceeded",
        ),
        (
            Outcome::Overloaded,
            r"overloaded|at capacity|high (?:demand|load)|service[-_ ]?unavailable|bad gateway
              internal ?server ?error|server_error|server had an error|gateway time-?out
              error occurred while processing your request|no deployments available",
        ),
        (
            Outcome::ConfigError,
            r"model[_ ]?not[_ ]?found|not_found_error|issue with the selected model
              model (?:\S+ )?(?:does not exist|is not supported|not found)|(?:unknown|invalid) model",
        ),
        (
            Outcome::Network,
            r"connection[_ ]?(?:failed|refused|reset|closed|error|lost|aborted|timed out)
              (?:cannot|could not|couldn't|unable to|failed to) (?:connect|resolve host)
              \bE(?:CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN|[A-Z]+UNREACH)\b|APIConnectionError
              error sending request|stream (?:disconnected|closed)|fetch failed|socket hang up
              network is unreachable|failure in name resolution|empty reply from server
              remote end closed|name or service not known",
        ),
    ])
});

/// Words that tell the kind of an error that is known to be a provider's, but not in a program's log.
static IN_AN_ERROR: LazyLock<Kinds> = LazyLock::new(|| {
    kinds(&[
        (Outcome::ContextTooLong, "context[_ ]?(?:length|window|size)"),
        (Outcome::Auth, "unauthori[sz]ed|refresh token|missing environment variable"),
        (Outcome::Overloaded, r"temporarily[-_ ]?unavailable|internal error|\bapi_error"),
        (
            Outcome::ConfigError,
            r"(?:unknown|unexpected|unrecognized) (?:option|argument|flag|feature|subcommand)
              invalid (?:value|schema)|unsupported (?:parameter|value)|argument .{1,80} is invalid
              error (?:loading|parsing) config|Config\w*Error|config(?:uration)?\b.{0,200}(?:is invalid|not valid)
              model\b.{0,80}(?:does not exist|not supported|not found)
              ProviderInitError|cannot be used with|requires a newer version",
        ),
        (
            Outcome::Network,
            r"\bEPIPE\b|timed out|request_timeout|TimeoutError|socket|network|\bdns\b|certificate",
        ),
    ])
});

/// The advice for an account that cannot pay, by the words of its error. The first wins.
static ACCOUNT_ADVICE: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [
        (DISABLED_SEAT, "Ask the account's administrator to enable it, or use another account"),
        (NO_ACCESS, "Choose a model that the plan includes, upgrade it, or use an API key"),
        ("", "Add credit to the account behind its API key or login, or use another account"),
    ]
    .map(|(words, advice)| (any_of(words), advice))
});

pub(super) static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u)(?:status(?:_? ?code)?|\berror|\bhttp(?:/[\d.]{1,3})?|\bcode|rejected)[\\"':=( ]{1,5}([45]\d\d)\b"#,
    )
});

/// Each line of `source` is one more alternative.
fn any_of(source: &str) -> Regex {
    let alternatives: Vec<_> = source.lines().map(str::trim).collect();
    pattern(&format!("(?i){}", alternatives.join("|").replace(r"\b", r"(?-u:\b)")))
}

fn kinds(sources: &[(Outcome, &str)]) -> Kinds {
    sources.iter().map(|(outcome, source)| (*outcome, any_of(source))).collect()
}

/// An error, as a provider or an agent reports it.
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
        let status = self.status.or_else(|| STATUS.captures(&text)?.get(1)?.as_str().parse().ok());
        let known = kind(&text, status.map(|status| (status, 0)), |_| true);
        let (outcome, _) =
            known.or_else(|| first(&IN_AN_ERROR, &text, |_| true)).unwrap_or((Outcome::Crash, 0));
        let retry_after = stated_wait(outcome, &text, now);
        Ending {
            retry_after,
            limit: named_limit(outcome, &text),
            ..Ending::new(outcome, one_line(self.message))
        }
    }
}

/// The kind of error that `text` shows, and where. Only words that `count` are read, and the type
/// and the code outrank the `status`, which comes with its own place in the text.
pub(super) fn kind(
    text: &str,
    status: Option<(u16, usize)>,
    count: impl Fn(Range<usize>) -> bool,
) -> Option<(Outcome, usize)> {
    first(&OVER_STATUS, text, &count)
        .or_else(|| status.and_then(|(status, at)| Some((kind_of_status(status)?, at))))
        .or_else(|| first(&WITHOUT_STATUS, text, &count))
}

fn first(
    kinds: &Kinds,
    text: &str,
    count: impl Fn(Range<usize>) -> bool,
) -> Option<(Outcome, usize)> {
    kinds.iter().find_map(|(outcome, words)| {
        Some((*outcome, words.find_iter(text).filter(|it| count(it.range())).last()?.start()))
    })
}

pub(super) fn named_limit(outcome: Outcome, text: &str) -> Limit {
    static MODEL: LazyLock<Regex> = LazyLock::new(|| {
        any_of(
            r"usage limit for (?:gpt|codex|claude|o\d|[\w.]+-[\w.-]+)
                 (?:opus|sonnet|haiku|fable)[-_ ](?:\w+ )?limit|seven_day_[a-z]+",
        )
    });
    static TOKENS: LazyLock<Regex> =
        LazyLock::new(|| any_of(r"tokens?[-_ ](?:per|a)[-_ ]min|\b[IO]?TPM\b|too many tokens"));
    match outcome {
        Outcome::UsageCap if MODEL.is_match(text) => Limit::Model,
        Outcome::RateLimited if TOKENS.is_match(text) => Limit::Tokens,
        _ => Limit::Unnamed,
    }
}

pub(super) fn stated_wait(
    outcome: Outcome,
    text: &str,
    now: &ZonedDateTime,
) -> Option<std::time::Duration> {
    match outcome {
        Outcome::UsageCap => {
            retry_after::find_reset(text, now.timestamp()).or_else(|| reset_time::find(text, now))
        }
        _ if is_throttle(outcome) => retry_after::find(text, now.timestamp()),
        _ => None,
    }
}

/// Adds what the user can do to an ending that closes the lane. `who` failed; `login` and `setup`
/// are the backend's own advice for a refused key and for wrong settings.
pub fn with_advice(ending: Ending, who: &str, login: &str, setup: &str) -> Ending {
    let for_account = || ACCOUNT_ADVICE.iter().find(|(words, _)| words.is_match(&ending.detail));
    let advice = match ending.outcome {
        Outcome::Auth => login,
        Outcome::ConfigError => setup,
        Outcome::Billing => for_account().map_or("", |(_, advice)| advice),
        _ => return ending,
    };
    let cause = clip(ending.detail.trim_end_matches('.'), DETAIL_LIMIT / 2);
    Ending { detail: format!("{who}: {cause}. {advice}"), ..ending }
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
