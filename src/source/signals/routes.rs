//! HTTP routes, as the common web frameworks declare them on one line.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

use crate::support::text;

const MAX_PATH_CHARS: usize = 120;

/// The path is as written: a prefix from a router or a class is not added.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    /// In capitals. `None` when the route takes any method, or names them elsewhere.
    pub method: Option<String>,
    pub path: String,
}

/// `VERB` stands for an HTTP method and `PATH` for the inside of a string.
const FORMS: &[&str] = &[
    // Decorators and attributes: Flask, FastAPI, actix, Rocket, Symfony, NestJS, JAX-RS.
    r#"^\s*(?:@(?:\w+\.)+|#\[)(?:VERB|(?i:route)|api_route|websocket)\(\s*["']PATH["']"#,
    r#"^\s*@(?:VERB|Path)\(\s*["']PATH["']"#,
    // Spring and ASP.NET.
    r#"^\s*@(?:VERB|Request)Mapping\b(?:\((?:.*\b(?:value|path)\s*=)?[\s{\[]*"PATH")?"#,
    r#"^\s*\[(?:HttpVERB|Route)\b(?:\("PATH")?"#,
    // Go's own mux, whose pattern may begin with the method.
    r#"\.Handle(?:Func)?\(\s*"(?:VERB )?(?<path>/[^"]*)"\s*,"#,
    // A path and a handler: Express, gin, chi, axum, ASP.NET, Laravel.
    r#"(?<on>\w*)(?:\(\))?\.(?:Map)?(?:VERB|all|Any|route)\(\s*["'`](?<path>/[^"'`]*)["'`]\s*,\s*(?:[^{\s"']|$)"#,
    r#"\bRoute::(?:VERB|any)\(\s*["']PATH["']"#,
    // Django; Rails, Sinatra and Ktor.
    r#"^\s*(?:\w+ = \[)?(?:re_)?path\(\s*r?["']PATH["']\s*,"#,
    r#"^\s*VERB[ (]["']PATH["']\)?\s*(?:do\b|\{|=>|, to:)"#,
];

/// Requests are sent with the same words that declare routes.
const CLIENTS: &[&str] = &["axios", "client", "http", "request", "requests", "session", "cy"];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |form: &&str| {
        let pattern = form
            .replace("VERB", "(?<verb>(?i:get|post|put|patch|delete|head|options))")
            .replace("PATH", r#"(?<path>[^"']*)"#);
        RegexBuilder::new(&pattern).unicode(false).build().ok()
    };
    // The tests hold an example of each form.
    FORMS.iter().filter_map(compile).collect()
});

/// Most lines are no route, which this tells in one pass.
static ANY_PATTERN: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = PATTERNS.iter().map(Regex::as_str);
    RegexSetBuilder::new(patterns).unicode(false).build().unwrap_or_default()
});

impl Route {
    /// Each route of `text` once, sorted.
    pub fn all_in(text: &str) -> Vec<Self> {
        let may_declare = |line: &&str| {
            line.bytes().any(|it| matches!(it, b'"' | b'\'' | b'`' | b'@' | b'['))
                && !super::is_comment(line)
        };
        let code = text.lines().filter(may_declare);
        let mut routes: Vec<_> = code.filter_map(Self::on).collect();
        routes.sort_unstable_by(|a, b| (&a.path, &a.method).cmp(&(&b.path, &b.method)));
        routes.dedup();
        routes
    }

    pub fn on(line: &str) -> Option<Self> {
        if !ANY_PATTERN.is_match(line.as_bytes()) {
            return None;
        }
        let pattern = PATTERNS.iter().find(|pattern| pattern.is_match(line.as_bytes()))?;
        let found = pattern.captures(line.as_bytes())?;
        let part = |name| found.name(name).and_then(|it| line.get(it.range()));
        let receiver = part("on").unwrap_or_default().to_ascii_lowercase();
        if CLIENTS.contains(&receiver.as_str()) || receiver.ends_with("client") {
            return None;
        }
        let (verb, path) = (part("verb"), part("path").unwrap_or_default());
        // Python's `@patch("a.b")` and `@mock.patch("a.b")` replace an object.
        if verb == Some("patch") && !path.is_empty() && !path.contains('/') {
            return None;
        }
        Some(Self {
            method: verb.map(str::to_ascii_uppercase),
            path: format!("/{}", text::clip(path.trim_start_matches(['^', '/']), MAX_PATH_CHARS)),
        })
    }
}
