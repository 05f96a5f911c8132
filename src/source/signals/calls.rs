//! Requests are sent with the same words that declare routes. This tells the two apart.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::line::REACH;

/// The HTTP methods after which frameworks name their functions, in any letter case.
pub const VERBS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];
const FOR_ANY_VERB: [&str; 3] = ["all", "Any", "route"];
const QUOTES: [char; 3] = ['"', '\'', '`'];

const CLIENTS: &[&str] = &["axios", "http", "request", "requests", "session", "cy"];
/// The name of a router ends with one of these words.
const ROUTERS: &[&str] = &["app", "router", "route", "routes", "server", "fastify"];
/// A call after one of these words sends a request, since nobody awaits a route's declaration.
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

/// `receiver.verb('/path', rest`, as in Express, Fastify, gin, chi, axum, ASP.NET and Laravel.
pub struct Call<'a> {
    /// What precedes the call in the code that was searched.
    pub before: &'a str,
    receiver: &'a str,
    pub verb: Option<&'a str>,
    pub path: &'a str,
    rest: &'a str,
}

impl<'a> Call<'a> {
    /// Finds the calls in `code` that have a path as their first argument.
    pub fn all_in(code: &'a str) -> impl Iterator<Item = Self> {
        memchr::memchr_iter(b'(', code.as_bytes())
            .filter_map(|at| Self::around(code.get(..at)?, code.get(at + 1..)?))
    }

    fn around(callee: &'a str, arguments: &'a str) -> Option<Self> {
        let opened = arguments.trim_ascii_start().strip_prefix(QUOTES)?;
        let quoted = opened.starts_with('/').then_some(opened)?;
        let end = quoted.bytes().position(|it| it == b'\n' || QUOTES.contains(&it.into()))?;
        let (path, rest) = quoted.split_at_checked(end)?;
        let rest = rest.strip_prefix(QUOTES)?.trim_ascii_start().strip_prefix(',')?;
        let rest = Some(rest.trim_ascii_start()).filter(|it| !it.starts_with(['"', '\'']))?;

        let (object, method) = split_last_word(callee);
        let method = method.strip_prefix("Map").unwrap_or(method);
        let verb = VERBS.iter().any(|it| it.eq_ignore_ascii_case(method)).then_some(method);
        let object = object.strip_suffix('.')?;
        let (before, receiver) = split_last_word(object.strip_suffix("()").unwrap_or(object));
        let call = Self { before, receiver, verb, path, rest };
        (verb.is_some() || FOR_ANY_VERB.contains(&method)).then_some(call)
    }
}

fn split_last_word(code: &str) -> (&str, &str) {
    code.split_at(code.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || it == '_').len())
}

/// Judges the calls of one file.
pub struct Calls<'a> {
    text: &'a str,
    /// The file is searched for a server framework only when a call is in doubt.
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
