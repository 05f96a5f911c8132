//! Turns the bytes of a file into the text that is reviewed.

use std::borrow::Cow;

use serde::Deserialize;

use crate::support::text;

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    #[serde(default)]
    source: serde_json::Value,
}

/// A lone CR ends a line, as it does for compilers. A notebook is the source of its cells.
pub fn source_text<'a>(path: &str, bytes: &'a [u8]) -> Cow<'a, str> {
    let mut text = text::decode(bytes);
    if let Some(cells) = path.ends_with(".ipynb").then(|| cells(&text)).flatten() {
        text = cells.into();
    }
    let is_lone = |at: usize| text.as_bytes().get(at + 1) != Some(&b'\n');
    if memchr::memchr_iter(b'\r', text.as_bytes()).any(is_lone) {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    text
}

/// Each cell follows a `# %%` line, and text cells become comments.
fn cells(json: &str) -> Option<String> {
    let cell = |Cell { cell_type, source }: Cell| {
        let parts = source.as_array().map_or(std::slice::from_ref(&source), Vec::as_slice);
        let source: String = parts.iter().filter_map(|part| part.as_str()).collect();
        let prefix = if cell_type == "code" { "" } else { "# " };
        format!(
            "# %%\n{}\n",
            text::join(source.lines().map(|line| format!("{prefix}{line}")), "\n")
        )
    };
    Some(serde_json::from_str::<Notebook>(json).ok()?.cells.into_iter().map(cell).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_its_language_reads_it() {
        assert_eq!(source_text("a.py", b"a\rb\r\nc"), "a\nb\nc");
        assert_eq!(source_text("a.py", b"\xc3\xa9 \xff \xc3\xa9\r\n"), "é \u{fffd} é\r\n");
        let notebook = br#"{"cells": [{"cell_type": "markdown", "source": "Hi"},
            {"cell_type": "code", "source": ["a = \"x\"\n", "b"], "outputs": ["big"]}]}"#;
        assert_eq!(source_text("a.ipynb", notebook), "# %%\n# Hi\n# %%\na = \"x\"\nb\n");
    }
}
