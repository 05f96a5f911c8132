//! Our block in a Markdown file of the user's.

use anyhow::bail;

const BEGIN: &str = "<!-- audit-code:begin -->";
const END: &str = "<!-- audit-code:end -->";

/// Replaces the block where it is, or appends it. A marker counts only on a line of its own.
pub fn put(text: &str, body: &str) -> anyhow::Result<String> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let inside = body.replace('\n', newline);
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let find = |marker| -> Vec<_> {
        lines.iter().enumerate().filter(|(_, it)| it.trim() == marker).map(|(at, _)| at).collect()
    };
    match (&find(BEGIN)[..], &find(END)[..]) {
        ([], []) => {
            let gap = match lines.last() {
                None => 0,
                Some(last) => {
                    usize::from(!last.ends_with('\n')) + usize::from(!last.trim().is_empty())
                }
            };
            Ok(format!("{text}{}{BEGIN}{newline}{inside}{END}{newline}", newline.repeat(gap)))
        }
        (&[begin], &[end]) if begin < end => {
            // A formatter may have wrapped it anew.
            let is_current =
                lines[begin + 1..end].concat().split_whitespace().eq(body.split_whitespace());
            let replaced = || lines[..=begin].concat() + &inside + &lines[end..].concat();
            Ok(if is_current { text.to_owned() } else { replaced() })
        }
        _ => bail!("it needs one line {BEGIN} and, after it, one line {END}, or neither"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_is_appended_once_after_a_blank_line() {
        let mention = format!("Keep `{BEGIN}`.\n");
        for (text, gap) in [("", ""), ("a", "\n\n"), ("a\n", "\n"), ("a\n\n", ""), (&mention, "\n")]
        {
            let edited = put(text, "new\n").unwrap();
            assert_eq!(edited, format!("{text}{gap}{BEGIN}\nnew\n{END}\n"));
            assert_eq!(put(&edited, "new\n").unwrap(), edited);
        }
    }

    #[test]
    fn the_block_is_replaced_in_place() {
        let with = |body| format!("a\r\n{BEGIN}\r\n{body}\r\n{END}\r\nz");
        assert_eq!(put(&with("old"), "new\n").unwrap(), with("new"));
    }

    #[test]
    fn markers_that_do_not_pair_are_refused() {
        for markers in [&[BEGIN][..], &[END], &[END, BEGIN], &[BEGIN, END, BEGIN, END]] {
            assert!(put(&markers.join("\nmine\n"), "new\n").is_err(), "{markers:?}");
        }
    }
}
