//! Requests are sent with the same words that declare routes. This tells the two apart.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::REACH;

const CLIENTS: &[&str] = &["axios", "http", "request", "requests", "session", "cy"];
/// How the names of routers end.
const ROUTERS: &[&str] = &["app", "router", "route", "routes", "server", "fastify"];
/// Nobody waits for a declaration.
const USES_OF_AN_ANSWER: &[&str] = &["await", "return", "yield", "=>"];

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is a valid constant")
}

/// Any options and middleware, then a function or a name that is a handler's.
static HANDLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^ (?: (?: [\w.]+ (?:\([^()]*\))? | \{[^()]*\} | \[[^\]]*\] ) \s*,\s* )*
          (?: async\b | function\b | (?: \([^()]*\) | \w+ ) \s* [=-]> | [\w.]* (?i:handle|controller|ctrl) )",
    )
});

static SERVER_FRAMEWORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"["'](?:express|fastify|hono|elysia|restify|polka|@?koa)\b|\b(?:Router|express)\(|web\.Application|Javalin"#,
    )
});

/// `receiver.verb('/path', rest`.
pub struct Call<'a> {
    /// What precedes it on its line.
    pub before: &'a str,
    pub receiver: &'a str,
    pub verb: Option<&'a str>,
    pub rest: &'a str,
}

/// Judges the calls of one file.
pub struct Calls<'a> {
    text: &'a str,
    /// Looked for only once a call is in doubt, which it is in few files.
    uses_framework: OnceCell<bool>,
}

impl<'a> Calls<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, uses_framework: OnceCell::new() }
    }

    pub fn declares(&self, call: &Call) -> bool {
        let receiver = call.receiver.to_ascii_lowercase();
        if CLIENTS.contains(&receiver.as_str()) || receiver.ends_with("client") {
            return false;
        }
        // The clients of Go and C#, whose methods have capitals, are given whole URLs.
        let could_send = call.verb.is_some_and(|verb| verb.starts_with(char::is_lowercase));
        if !could_send || ROUTERS.iter().any(|ending| receiver.ends_with(ending)) {
            return true;
        }
        let before = call.before.trim_end_matches("this.").trim_end_matches("self.").trim_end();
        let rest = &call.rest[..call.rest.floor_char_boundary(REACH)];
        !USES_OF_AN_ANSWER.iter().any(|word| before.ends_with(word))
            && (HANDLER.is_match(rest.as_bytes())
                || *self
                    .uses_framework
                    .get_or_init(|| SERVER_FRAMEWORK.is_match(self.text.as_bytes())))
    }
}
