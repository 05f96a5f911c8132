//! Removes comments, so that an edit of one does not count as an edit of the code.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Language;

const DOUBLE_QUOTED: &str = r#""(?:\\.|[^"\\\n])*""#;
const SINGLE_QUOTED: &str = r"'(?:\\.|[^'\\\n])*'";

/// Strings are matched too, so that a comment mark inside one is passed over.
fn syntax(long_strings: &str, comment: &str) -> Option<Regex> {
    Regex::new(&format!("{long_strings}|{DOUBLE_QUOTED}|{SINGLE_QUOTED}|(?<comment>{comment})"))
        .ok()
}

static SLASHES: LazyLock<Option<Regex>> =
    LazyLock::new(|| syntax(r#"(?s:""".*?""")|`[^`]*`|\\."#, r"//[^\n]*|(?s:/\*.*?\*/)"));
static HASH: LazyLock<Option<Regex>> =
    LazyLock::new(|| syntax(r#"(?s:""".*?"""|'''.*?''')"#, r"(?m:^|[ \t])#[^\n]*"));
static DASHES: LazyLock<Option<Regex>> =
    LazyLock::new(|| syntax("`[^`]*`", r"--[^\n]*|(?s:/\*.*?\*/)"));

/// The text with its comments removed and every line in its place.
pub fn without_comments<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    use Language::*;
    let syntax = match Language::of(path, text) {
        C | Cpp | CSharp | Go | Java | JavaScript | Kotlin | Php | Rust | Tsx | TypeScript => {
            &*SLASHES
        }
        Dockerfile | Python | Ruby | Shell | Toml | Yaml => &*HASH,
        Sql => &*DASHES,
        Json | Other => &None,
    };
    let keep = |found: &Captures| match found.name("comment") {
        Some(comment) => comment.as_str().matches('\n').collect(),
        None => found[0].to_owned(),
    };
    syntax.as_ref().map_or(Cow::Borrowed(text), |syntax| syntax.replace_all(text, keep))
}

#[cfg(test)]
mod tests {
    use super::without_comments;

    #[test]
    fn comments_go_while_strings_and_line_numbers_stay() {
        for (path, text, code) in [
            ("a.py", "# One.\nx = '# no'  # Two.\n", "\nx = '# no' \n"),
            ("a.sh", "echo $# ${#x} # Three.", "echo $# ${#x}"),
            ("a.js", "a /* b\nc */ = 'http://x'; // d\n", "a \n = 'http://x'; \n"),
            ("a.js", r"/^https?:\/\//.test(url)", r"/^https?:\/\//.test(url)"),
            ("a.sql", "SELECT '--' -- e", "SELECT '--' "),
            ("a.html", "<a href=//x>#y", "<a href=//x>#y"),
        ] {
            assert_eq!(without_comments(path, text), code);
        }
    }
}
