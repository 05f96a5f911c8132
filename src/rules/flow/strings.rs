//! The building of strings, by joining and by formatting.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern::Style;
use super::program::Id;
use super::state::{Origin, Taint, Value};
use super::walk::Walk;
use crate::rules::lazy_regex::LazyRegex;

/// Of a longer string, only the two ends are remembered.
const MAX_TEXT_BYTES: usize = 2048;

static PERCENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%%|%(?:\((?<key>[[:word:]]+)\))?[-+#0-9.*$]*l*(?<verb>[a-zA-Z])")
        .expect("it is valid")
});
static BRACES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{|\{(?<key>[[:word:]]+)?[ -z]*?\}").expect("it is valid"));

impl Walk<'_> {
    pub fn concat(&mut self, at: Id, parts: Vec<(Id, Value)>) -> Value {
        let (mut text, mut has_literal) = (String::new(), false);
        let mut result = Value::CLEAN;
        for (id, part) in parts {
            self.spend(1 + text.len() / 128);
            let follows =
                |regex: &Option<LazyRegex>| regex.as_ref().is_some_and(|it| it.is_match(&text));
            let origin = match part.origin {
                Origin::Clean => Origin::Clean,
                _ if follows(&self.pattern.harmless_after) => Origin::Clean,
                Origin::Tainted(it) => {
                    Origin::Tainted(Taint { built: it.built.or(Some(at)), ..it })
                }
                Origin::Unknown if has_literal && follows(&self.pattern.built_after) => {
                    Origin::Tainted(Taint { source: id, built: Some(at) })
                }
                Origin::Unknown => Origin::Unknown,
            };
            result = result.or(Value { origin, text: None });
            has_literal |= part.text.is_some();
            text += part.text.as_deref().unwrap_or("_");
            if text.len() > MAX_TEXT_BYTES {
                let head = text.floor_char_boundary(MAX_TEXT_BYTES / 2);
                let tail = text.ceil_char_boundary(text.len() - MAX_TEXT_BYTES / 2);
                text.replace_range(head..tail, "");
            }
        }
        Value { text: has_literal.then(|| text.into()), ..result }
    }

    /// Joins the pieces of `template` with the values that its placeholders name.
    pub fn format(
        &mut self,
        at: Id,
        style: Style,
        template: (Id, Value),
        values: &[(Id, Value)],
    ) -> Value {
        let text = template.1.text.clone().unwrap_or_default();
        self.spend(text.len() / 16);
        let keywords = values.iter().enumerate();
        let keywords: HashMap<_, _> =
            keywords.filter_map(|(index, it)| Some((self.program.keyword(it.0)?, index))).collect();
        let mut parts = vec![(template.0, Value { text: Some("".into()), ..template.1 })];
        let mut unused: Vec<_> = values.iter().map(Some).collect();
        let (mut copied, mut next) = (0, 0..);
        for found in if style == Style::Percent { &PERCENT } else { &BRACES }.captures_iter(&text) {
            let whole = found.get_match();
            if matches!(whole.as_str(), "%%" | "{{") {
                continue;
            }
            parts.push((at, Value::literal(&text[copied..whole.start()])));
            copied = whole.end();
            let key = found.name("key").map(|it| it.as_str());
            let index = match key {
                Some(key) => key.parse().ok().or_else(|| keywords.get(key).copied()),
                None => next.next(),
            };
            let given = index.and_then(|index| {
                unused.get_mut(index)?.take();
                values.get(index).cloned()
            });
            // A placeholder can name a variable, or an item of a mapping that is given whole.
            let value =
                given.or_else(|| Some((at, self.lookup(key?)?))).or_else(|| values.last().cloned());
            let is_number = found.name("verb").is_some_and(|it| "difgeu".contains(it.as_str()));
            parts.push(value.filter(|_| !is_number).unwrap_or((at, Value::CLEAN)));
        }
        parts.push((at, Value::literal(if text.is_empty() { "_" } else { &text[copied..] })));
        parts.extend(unused.into_iter().flatten().cloned());
        self.concat(at, parts)
    }
}

/// A string literal without its prefix and its quotes, or a symbol without its colon.
pub fn unquoted(literal: &str) -> &str {
    let body =
        literal.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "$@#".contains(it));
    let body = body.trim_end_matches('#');
    let quotes = ["\"\"\"", "'''", "\"", "'", "`"];
    let inner = quotes.iter().find_map(|quote| body.strip_prefix(quote)?.strip_suffix(quote));
    inner.or_else(|| literal.strip_prefix(':')).unwrap_or(literal)
}
