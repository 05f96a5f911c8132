//! Reading JSON as models write it, and writing lists that can be very long.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::LazyLock;

use serde::{Serialize, Serializer};

/// Replaces each escape of half a surrogate pair, which JavaScript writes and Rust refuses to read.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Option<regex::Regex>> = LazyLock::new(|| {
        let pattern =
            r"(?i)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<lone>\\ud[89a-f][0-9a-f]{2})";
        regex::Regex::new(pattern).ok()
    });
    let fix =
        |found: &regex::Captures| found.name("lone").map_or(&found[0], |_| "\\ufffd").to_owned();
    ESCAPE.as_ref().map_or(json.into(), |escape| escape.replace_all(json, fix))
}

/// Serializes the items of an iterator that it makes when asked.
pub struct Lazy<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// Returns the size of `value` as JSON without indentation, in bytes.
pub fn size(value: &impl Serialize) -> serde_json::Result<usize> {
    struct Counter(usize);
    impl Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map(|()| counter.0)
}
