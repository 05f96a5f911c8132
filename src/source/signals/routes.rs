//! HTTP routes, as the common web frameworks declare them.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder, RegexSet, RegexSetBuilder};

use super::calls::{Call, Calls, VERBS};
use super::line::{REACH, is_comment};
use crate::support::text;

const MAX_PATH_CHARS: usize = 120;

/// The path is as written: a prefix from a router or a class is not added.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route {
    /// The method in capitals, or `None` if the route takes any method or names them elsewhere.
    pub method: Option<String>,
    pub path: String,
}

/// These forms declare routes without a [`Call`].
/// `VERB` stands for an HTTP method and `PATH` for the inside of a string.
const FORMS: &[&str] = &[
    // Decorators and attributes: Flask, FastAPI, actix, Rocket, Symfony, NestJS, JAX-RS.
    r#"^\s*(?:@(?:\w+\.)+|#\[)(?:VERB|(?i:route)|api_route|websocket)\(\s*(?:path\s*[=:]\s*)?["']PATH["']"#,
    r#"^\s*@(?:VERB|Path|All)\(\s*(?:["']PATH["']|\))"#,
    // Spring and ASP.NET.
    r#"^\s*@(?:VERB|Request)Mapping\b(?:\((?:[^)]*?\b(?:value|path)\s*=)??[\s{\[]*(?:"PATH"|(?<constant>[\w.]+)\s*(?:\+\s*"(?<rest>[^"\n]*)"|[,)+}])))?"#,
    r#"^\s*\[(?:HttpVERB|Route)\b(?:\(\s*"PATH")?"#,
    // Go's own mux, whose pattern may begin with the method.
    r#"\.Handle(?:Func)?\(\s*"(?:VERB )?(?<path>/[^"\n]*)"\s*,"#,
    // Laravel.
    r#"\bRoute::(?:\w+\((?:[^()]|\([^()]*\))*\)\s*->)*?(?:VERB|any|resource|apiResource)\(\s*["']PATH["']"#,
    // Express's chain of methods, and the options of Fastify and hapi.
    r#"\.route\(\s*["'`](?<path>/[^"'`\n]*)["'`]\s*\)\s*\.(?:get|post|put|patch|delete|all)\("#,
    r#"\.route\(\s*\{(?:\s*method:\s*["']VERB["'])?[^{}]*?\b(?:url|path):\s*["'](?<path>/[^"'\n]*)["']"#,
    // Next.js and SvelteKit.
    r#"^export (?:async )?(?<by_file>function|const) (?<verb>GET|POST|PUT|PATCH|DELETE)\s*(?:\(|(?::[^=\n]+)?=\s*[a-zA-Z(])"#,
    // Django; Rails, Sinatra and Ktor.
    r#"^\s*(?:\w+\s*\+?=\s*\[)?(?:re_)?path\(\s*r?["']PATH["']\s*,"#,
    r#"^\s*VERB[ (]["']PATH["']\)?\s*(?:do\b|\{|=>|, to:)"#,
    r"^\s*resources? :(?<path>\w+)",
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |form: &&str| {
        let pattern = form
            .replace("VERB", &format!("(?<verb>(?i:{}))", VERBS.join("|")))
            .replace("PATH", r#"(?<path>[^"'\n]*)"#);
        RegexBuilder::new(&pattern).unicode(false).build().ok()
    };
    // The tests hold an example of each form.
    FORMS.iter().filter_map(compile).collect()
});

/// This set rules out, in one pass, the many lines that have none of the forms.
static ANY_PATTERN: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = PATTERNS.iter().map(Regex::as_str);
    RegexSetBuilder::new(patterns).unicode(false).build().unwrap_or_default()
});

impl Route {
    fn new(verb: Option<&str>, path: &str) -> Self {
        let path = text::clip(path, MAX_PATH_CHARS).into_owned();
        Self { method: verb.map(str::to_ascii_uppercase), path }
    }

    /// Each route of `text`, which is that of the file at `path`, once and sorted.
    pub fn all_in(path: &str, text: &str) -> Vec<Self> {
        let mut routes: Vec<_> = Self::by_line(path, text).map(|(_, route)| route).collect();
        routes.sort_unstable_by(|a, b| (&a.path, &a.method).cmp(&(&b.path, &b.method)));
        routes.dedup();
        routes
    }

    /// Each route of `text`, with the number of the line on which it begins.
    pub fn by_line<'a>(path: &'a str, text: &'a str) -> impl Iterator<Item = (u32, Self)> {
        Reader::new(path, text).all()
    }
}

/// Reads the routes of one file.
pub struct Reader<'a> {
    /// The file's path, or empty if it is not known.
    file: &'a str,
    text: &'a str,
    calls: Calls<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        Self { file, text, calls: Calls::of(text) }
    }

    fn all(self) -> impl Iterator<Item = (u32, Route)> {
        let mut end = 0;
        let lines = (1..=u32::MAX).zip(self.text.split_inclusive('\n'));
        lines.flat_map(move |(number, line)| {
            end += line.len();
            let may_declare = line.contains(['"', '\'', '`', '@', '[', '(', ':', '=']);
            let routes = (may_declare && !is_comment(line)).then(|| self.on(end - line.len()..end));
            routes.into_iter().flatten().map(move |route| (number, route))
        })
    }

    /// The routes that begin on the line with these bytes.
    pub fn on(&self, line: Range<usize>) -> Vec<Route> {
        let reach = if goes_on(&self.text[line.clone()]) { REACH } else { 0 };
        let code = &self.text[line.start..self.text.floor_char_boundary(line.end + reach)];
        let mut routes = self.in_forms(code, line.len());
        // A decorator such as `@app.get("/a", tags=…)` also reads as a call.
        let known: HashSet<_> = routes.iter().cloned().collect();
        let calls = Call::all_in(code).take_while(|call| call.before.len() < line.len());
        let declarations = calls.filter(|call| self.calls.declares(call));
        let declared = declarations.map(|call| Route::new(call.verb, &rooted(call.path)));
        routes.extend(declared.filter(|route| !known.contains(route)));
        routes
    }

    /// The routes of the first form that has any in the first `bytes` of `code`.
    fn in_forms(&self, code: &str, bytes: usize) -> Vec<Route> {
        if !ANY_PATTERN.is_match(code.as_bytes()) {
            return Vec::new();
        }
        let begins_in_time = |found: &Captures| found.get(0).is_some_and(|it| it.start() < bytes);
        let routes_of = |pattern: &Regex| {
            let found = pattern.captures_iter(code.as_bytes()).take_while(begins_in_time);
            found.filter_map(|found| self.route(code, &found)).collect::<Vec<_>>()
        };
        let matching = PATTERNS.iter().filter(|pattern| pattern.is_match(code.as_bytes()));
        matching.map(routes_of).find(|routes| !routes.is_empty()).unwrap_or_default()
    }

    fn route(&self, code: &str, found: &Captures) -> Option<Route> {
        let part = |name| found.name(name).and_then(|it| code.get(it.range()));
        let (verb, path) = (part("verb"), part("path").unwrap_or_default());
        // Python's `@patch("a.b")` and `@mock.patch("a.b")` replace an object.
        if verb == Some("patch") && !path.is_empty() && !path.contains('/') {
            return None;
        }
        let path = match (part("constant"), part("by_file")) {
            (Some(constant), _) => [constant, part("rest").unwrap_or_default()].concat(),
            (_, Some(_)) => format!("/{}", served_by(self.file)),
            _ => rooted(path),
        };
        Some(Route::new(verb, &path))
    }
}

fn rooted(path: &str) -> String {
    format!("/{}", path.trim_start_matches(['^', '/']))
}

/// Whether a declaration that begins on `line` may need the next ones.
fn goes_on(line: &str) -> bool {
    let line = line.trim_end();
    line.ends_with(['(', ',', '{'])
        || (line.ends_with(')') && (line.contains(".route(") || line.contains("Route::")))
}

/// Derives a route from the folders below a file-based router. Folders in brackets are left out.
fn served_by(file: &str) -> String {
    let (folders, name) = file.rsplit_once('/').unwrap_or_default();
    let tops: &[_] = if name.starts_with('+') { &["routes"] } else { &["app", "routes", "pages"] };
    let below = folders.split('/').skip_while(|it| !tops.contains(it)).skip(1);
    text::join(below.filter(|it| !it.starts_with('(')), "/")
}
