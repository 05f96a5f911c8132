//! Picks the JSON out of free text, in linear time.
//!
//! Parsing starts at a bracket and goes on from where it stopped, never from the next bracket
//! inside. That keeps it linear, and keeps the parts of a broken value from passing for whole ones.

use std::ops::Range;

use serde::de::IgnoredAny;

/// What an answer is recognised by.
pub const TASK_KEY: &str = "\"task_id\"";

pub enum Piece {
    /// An array or an object.
    Whole { span: Range<usize>, within_broken: bool },
    /// Something that sets out to be an answer and does not parse.
    Broken { span: Range<usize>, within_broken: bool, fault: Fault },
}

pub enum Fault {
    Cut,
    Syntax { reason: String, at: usize },
}

impl Fault {
    /// `error` came from parsing `text` from `start`.
    pub fn of(error: &serde_json::Error, text: &str, start: usize) -> Self {
        if error.is_eof() {
            return Self::Cut;
        }
        let message = error.to_string();
        let reason = message.split(" at line ").next().unwrap_or_default().to_owned();
        Self::Syntax { reason, at: offset(error, text, start) }
    }

    /// What follows an object, at `at`, may show that it is only an element of a damaged array.
    pub fn after_element(after: &str, at: usize) -> Option<Self> {
        let after = after.trim_start();
        match after.strip_prefix(',').map(str::trim_start) {
            Some("") => Some(Self::Cut),
            next if next.unwrap_or(after).starts_with(']') => {
                Some(Self::Syntax { reason: "the end of an array with no start".to_owned(), at })
            }
            _ => None,
        }
    }
}

pub struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// The end of the latest broken answer: that of the text, if its brackets never close.
    broken_until: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, broken_until: 0 }
    }

    fn broken(&mut self, start: usize, error: &serde_json::Error) -> Piece {
        let within_broken = start < self.broken_until;
        let mut fault = Fault::of(error, self.text, start);
        let mut end = self.at;
        if !within_broken {
            let closed = closing(self.text, start);
            self.broken_until = closed.unwrap_or(self.text.len());
            end = end.max(closed.unwrap_or_else(|| next_message(self.text, self.at)));
            if closed.is_none() {
                fault = Fault::Cut;
            }
        }
        Piece::Broken { span: start..end, within_broken, fault }
    }
}

impl Iterator for Scanner<'_> {
    type Item = Piece;

    fn next(&mut self) -> Option<Piece> {
        loop {
            let start =
                self.at + memchr::memchr2(b'[', b'{', self.text.as_bytes().get(self.at..)?)?;
            let rest = &self.text[start..];
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            let Err(error) = values.next()? else {
                self.at = start + values.byte_offset();
                let within_broken = start < self.broken_until;
                return Some(Piece::Whole { span: start..self.at, within_broken });
            };
            self.at = offset(&error, self.text, start).max(start + 1);
            if opens_answer(rest) || self.text[start..self.at].contains(TASK_KEY) {
                return Some(self.broken(start, &error));
            }
        }
    }
}

/// Where in `text` the parser that began at `start` gave up.
fn offset(error: &serde_json::Error, text: &str, start: usize) -> usize {
    if error.is_eof() {
        return text.len();
    }
    let mut breaks = memchr::memchr_iter(b'\n', &text.as_bytes()[start..]);
    let line = error.line().checked_sub(2).and_then(|n| breaks.nth(n)).map_or(0, |at| at + 1);
    text.floor_char_boundary((start + line + error.column()).saturating_sub(1).max(start))
}

/// Whether `text`, which starts with a bracket, begins as an answer does, as far as it goes.
fn opens_answer(text: &str) -> bool {
    const KEYS: [&str; 7] =
        ["task_id", "unit_id", "pass_id", "lens", "file_coverage", "findings", "results"];
    let stops = |rest: &str| rest.is_empty() || rest.starts_with("```");
    let element = text.strip_prefix('[').map(str::trim_start);
    let Some(body) = element.unwrap_or(text).strip_prefix('{').map(str::trim_start) else {
        return element.is_some_and(|rest| stops(rest) || rest.starts_with("// "));
    };
    let Some(key) = body.strip_prefix('"') else {
        let not_json = body.starts_with("task_id:") || body.starts_with("'task_id':");
        return not_json || body.is_empty() || (element.is_some() && stops(body));
    };
    let length = key.bytes().take_while(|byte| byte.is_ascii_lowercase() || *byte == b'_').count();
    let (key, rest) = key.split_at(length);
    let is_cut = rest.is_empty() || rest.starts_with(['\n', '\r']);
    KEYS.iter().any(|known| if is_cut { known.starts_with(key) } else { *known == key })
}

/// Just past the bracket that closes the one at `start`, however wrong the JSON between them is.
fn closing(text: &str, start: usize) -> Option<usize> {
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut bytes = text.as_bytes()[start..].iter().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' if in_string => in_string = !ends_string(&text[start + at + 1..]),
            b'"' => in_string = true,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string && depth <= 1 => return Some(start + at + 1),
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
    }
    None
}

/// A quote that was left unescaped inside a string is told by what comes after it.
fn ends_string(after: &str) -> bool {
    after.trim_start_matches(' ').starts_with([',', ':', ']', '}', '\r', '\n'])
}

/// The first line from `from` on that does not read as more of the same JSON.
fn next_message(text: &str, from: usize) -> usize {
    let bytes = text.as_bytes();
    let from = from.saturating_sub(1);
    memchr::memchr_iter(b'\n', &bytes[from..])
        .map(|at| from + at + 1)
        .find(|line| bytes.get(*line).is_some_and(|first| !b" \t\r\n\"]},".contains(first)))
        .unwrap_or(text.len())
}

/// What follows a model's `<think>` block, or `None` if the block never ends. Some servers drop the
/// opening tag. A tag inside JSON is quoted source.
pub fn after_reasoning(text: &str) -> Option<&str> {
    if !text.contains("think>") && !text.contains("thinking>") {
        return Some(text);
    }
    let json: Vec<_> = Scanner::new(text)
        .filter_map(|piece| match piece {
            Piece::Whole { span, .. } => Some(span),
            Piece::Broken { .. } => None,
        })
        .collect();
    let is_outside = |at: usize| {
        json.get(json.partition_point(|it| it.end <= at)).is_none_or(|it| it.start > at)
    };
    let last_end = |tags: [&str; 2]| {
        let found = tags.into_iter().flat_map(|tag| text.match_indices(tag));
        found.filter(|(at, _)| is_outside(*at)).map(|(at, tag)| at + tag.len()).max()
    };
    let closed = last_end(["</think>", "</thinking>"]);
    (last_end(["<think>", "<thinking>"]) <= closed).then(|| &text[closed.unwrap_or(0)..])
}
