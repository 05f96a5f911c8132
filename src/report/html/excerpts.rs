//! The code around each finding, if its file is still the one that was reviewed.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use crate::findings::{Defect, Grounding, path_of};
use crate::rules::{self, KnownSecrets, RuleSet};
use crate::source;
use crate::support::text;

/// The files are limited because each is read and searched for secrets, even by a run that reviews
/// nothing.
const MAX_FILES: usize = 500;
const CONTEXT_LINES: usize = 3;
const MAX_LINES: usize = 24;
const MAX_LINE_CHARS: usize = 240;
/// The finding's own lines are kept longer, because the fault may be anywhere in them.
const MAX_CITED_LINE_CHARS: usize = 4000;
/// A line is masked this many times as far as it is shown, so that a secret is recognised before it
/// is cut.
const MASKED_LENGTHS: usize = 8;

#[derive(Debug, PartialEq, Serialize)]
pub struct Excerpt {
    first_line: usize,
    lines: Vec<String>,
}

/// Gives an excerpt for each of `defects`, with secrets masked. A defect that gets `None` is shown
/// with its quote. The most severe defects come first, so their files are the ones that are read.
pub fn read(root: &Path, defects: &[Defect]) -> Vec<Option<Excerpt>> {
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, defect) in defects.iter().enumerate() {
        if let Some(hash) = defect.file_hash.filter(|_| defect.grounding != Grounding::Ungrounded) {
            let file = (path_of(&defect.finding), hash);
            if by_file.len() < MAX_FILES || by_file.contains_key(&file) {
                by_file.entry(file).or_default().push((index, defect));
            }
        }
    }
    let files = by_file.into_par_iter().filter_map(|((path, hash), defects)| {
        let text = source::read(root, path).ok().filter(|now| now.hash == hash)?.text;
        let masked = RuleSet::embedded()?.mask_source(path, &text);
        let (lines, holds_secrets) = (Vec::from_iter(masked.lines()), masked != text);
        let cuts = defects
            .iter()
            .filter_map(|&(index, defect)| Some((index, (cut(&lines, defect)?, holds_secrets))));
        let cuts: Vec<_> = cuts.collect();
        Some((cuts, holds_secrets.then_some(text)))
    });
    let (cuts, with_secrets): (Vec<_>, Vec<_>) = files.unzip();
    let secrets = KnownSecrets::found_in(with_secrets.into_iter().flatten());
    let cuts: BTreeMap<_, _> = cuts.into_iter().flatten().collect();
    let masked = |(index, defect)| {
        let (excerpt, holds_secrets) = cuts.get(&index)?;
        // Running the secret rules on each line is slow, so it is done only if the whole file has a
        // secret.
        mask(excerpt, defect, |line| match holds_secrets {
            true => secrets.mask(line),
            false => secrets.mask_known(line).into_owned(),
        })
    };
    defects.par_iter().enumerate().map(masked).collect()
}

fn cited_lines(defect: &Defect) -> Option<RangeInclusive<usize>> {
    let location = defect.finding.affected_files.first()?;
    let start = location.line_start? as usize;
    Some(start..=location.line_end.map_or(start, |end| start.max(end as usize)))
}

fn shown_chars(cited: &RangeInclusive<usize>, line: usize) -> usize {
    if cited.contains(&line) { MAX_CITED_LINE_CHARS } else { MAX_LINE_CHARS }
}

fn cut(lines: &[&str], defect: &Defect) -> Option<Excerpt> {
    let cited = cited_lines(defect)?;
    let (start, end) = (*cited.start(), *cited.end());
    let skipped = start.saturating_sub(CONTEXT_LINES + 1);
    let shown = lines.get(skipped..lines.len().min(end.saturating_add(CONTEXT_LINES)))?;
    let shown = shown.iter().take(MAX_LINES).zip(skipped + 1..);
    let shown =
        shown.map(|(it, line)| text::clip(it, shown_chars(&cited, line) * MASKED_LENGTHS).into());
    (start <= lines.len()).then(|| Excerpt { first_line: skipped + 1, lines: shown.collect() })
}

/// Masks each line separately, so that the line numbers stay right.
fn mask(excerpt: &Excerpt, defect: &Defect, hide: impl Fn(&str) -> String) -> Option<Excerpt> {
    let cited = cited_lines(defect)?;
    let lines = excerpt.lines.iter().zip(excerpt.first_line..);
    let lines = lines.map(|(it, line)| text::clip(&hide(it), shown_chars(&cited, line)).into());
    let lines: Vec<String> = lines.collect();
    let masks_in = |text: &str| text.matches(rules::MASK).count();
    // The quote was masked with the secrets of its whole packet, so it may hide more than this file
    // reveals.
    let quote = defect.finding.affected_files.first()?.quote.as_deref().unwrap_or_default();
    let hides_as_much = lines.iter().map(|line| masks_in(line)).sum::<usize>() >= masks_in(quote);
    hides_as_much.then_some(Excerpt { first_line: excerpt.first_line, lines })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::findings::fixtures::finding;
    use crate::source::ContentHash;

    fn excerpt(reviewed: &str, now: &str, line: u32, quote: &str) -> Option<Excerpt> {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("a.py"), now).unwrap();
        let mut defect = json!(finding("Fault", "a.py", line, Some(quote)));
        let known = json!({
            "reviewer": "codex", "grounding": "grounded", "verdict": "unverified", "change": "new",
            "file_hash": ContentHash::of(reviewed.as_bytes()),
        });
        defect.as_object_mut().unwrap().extend(known.as_object().unwrap().clone());
        read(root.path(), &[serde_json::from_value(defect).unwrap()]).remove(0)
    }

    #[test]
    fn shows_context_only_from_the_version_that_was_reviewed() {
        let text = "a\nb\nc\nd\ne\nf\n";
        let lines = ["b", "c", "d", "e", "f"].map(String::from).to_vec();
        assert_eq!(excerpt(text, text, 5, "e"), Some(Excerpt { first_line: 2, lines }));
        assert_eq!(excerpt(text, "a\nb\nc\nd\nE\n", 5, "e"), None);
        assert_eq!(excerpt(text, text, 7, "e"), None);
        assert_eq!(excerpt(text, text, u32::MAX, "e"), None);
    }

    #[test]
    fn masks_a_key_that_begins_above_the_excerpt() {
        let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7x2Lm9Zr4Tb8W\n".repeat(6);
        let kind = "PRIVATE KEY";
        let text = format!("-----BEGIN {kind}-----\n{body}-----END {kind}-----\nrun()\n");
        let Excerpt { first_line, lines } = excerpt(&text, &text, 9, "run()").unwrap();
        assert_eq!((first_line, lines.len()), (6, 4));
        assert_eq!(lines[..2], [rules::MASK; 2]);
    }

    #[test]
    fn never_shows_what_the_quote_hides() {
        let text = "login('known from another file')\n";
        assert_eq!(excerpt(text, text, 1, &format!("login('{}')", rules::MASK)), None);
    }
}
