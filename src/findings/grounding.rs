//! Checks that the code a finding points at is really there.

use std::cell::OnceCell;

use super::anchor::LineHashes;
use super::listing::{Lines, Listing, distance};
use super::{Grounding, Sighting};
use crate::contract::{Finding, Location};

/// Reports show this much of the code at a location.
const MAX_QUOTE_LINES: usize = 12;
/// A shorter quote, such as `return None`, does not prove that a real file was named by mistake.
const MIN_TELLING_BYTES: usize = 12;

struct File<'a> {
    path: &'a str,
    text: &'a str,
    listing: OnceCell<Listing<'a>>,
    hashes: OnceCell<LineHashes>,
}

impl<'a> File<'a> {
    fn listing(&self) -> &Listing<'a> {
        self.listing.get_or_init(|| Listing::new(self.text))
    }
}

/// Grounds findings in the files that a reviewer was given.
pub struct Grounder<'a> {
    files: Vec<File<'a>>,
    /// The text of another file of the repository.
    read_other: &'a dyn Fn(&str) -> Option<String>,
}

impl<'a> Grounder<'a> {
    /// Takes each file's path and text.
    pub fn new(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let file =
            |(path, text)| File { path, text, listing: OnceCell::new(), hashes: OnceCell::new() };
        Self { files: files.into_iter().map(file).collect(), read_other: &|_| None }
    }

    /// A finding about a file that `read_other` knows is then not moved to one of ours.
    pub fn among(self, read_other: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self { read_other, ..self }
    }

    /// Corrects the locations of `finding`, and replaces their quotes with the real code.
    /// A further location survives if it holds, or names another file that `exists`.
    pub fn ground(
        &self,
        mut finding: Finding,
        reviewer: &str,
        exists: impl Fn(&str) -> bool,
    ) -> Sighting {
        let mut locations = std::mem::take(&mut finding.affected_files);
        let ours = locations.iter().position(|location| self.named(&location.path).is_some());
        if let Some(leading) = locations.get_mut(..=ours.unwrap_or(0)) {
            leading.rotate_right(1);
        }
        let mut locations = locations.into_iter();
        let (mut grounding, mut anchor) = (Grounding::Ungrounded, None);
        if let Some(mut first) = locations.next() {
            grounding = self.place(&mut first, &code_in(&finding.evidence));
            let file = self.named(&first.path).filter(|_| grounding != Grounding::Ungrounded);
            if let Some((file, lines)) = file.zip(claimed_lines(&first)) {
                anchor = file
                    .hashes
                    .get_or_init(|| LineHashes::new(file.path, file.text))
                    .anchor(&lines);
            }
            finding.affected_files.push(first);
        }
        for mut location in locations {
            let is_meant = |file: &&File| file.path == location.path || !exists(&location.path);
            let holds = match self.named(&location.path).filter(is_meant) {
                Some(_) => self.place(&mut location, &[]) != Grounding::Ungrounded,
                None => {
                    location.quote = None;
                    exists(&location.path)
                }
            };
            if holds && !finding.affected_files.contains(&location) {
                finding.affected_files.push(location);
            }
        }
        Sighting {
            finding,
            grounding,
            anchor,
            reviewer: reviewer.to_owned(),
            depends_on: Vec::new(),
            cause: Vec::new(),
            review: 0,
        }
    }

    /// The file that `path` means, though it be absolute or lack its folders.
    fn named(&self, path: &str) -> Option<&File<'a>> {
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|folders| folders.ends_with('/'))
        };
        let files = || self.files.iter();
        let absolute = || {
            let within = files().filter(|file| path.starts_with('/') && ends_with(path, file.path));
            within.max_by_key(|file| file.path.len())
        };
        let shortened = || {
            let mut candidates = files().filter(|file| ends_with(file.path, path));
            candidates.next().filter(|_| candidates.next().is_none())
        };
        files().find(|file| file.path == path).or_else(absolute).or_else(shortened)
    }

    fn place(&self, location: &mut Location, evidence: &[&str]) -> Grounding {
        let claimed = claimed_lines(location);
        let named = self.named(&location.path);
        let is_ours = named.is_some_and(|file| file.path == location.path);
        let other = if is_ours { None } else { (self.read_other)(&location.path) };
        // An absolute path finds our own file a second time.
        let other = other.filter(|text| named.is_none_or(|file| file.text != text));
        let named = named.filter(|_| other.is_none());
        let quote = location.quote.clone().filter(|quote| !quote.trim().is_empty());
        let snippets = quote.as_deref().map_or_else(|| evidence.to_vec(), |quote| vec![quote]);
        let search = |file: &File, code: &str| file.listing().find(code, claimed.as_ref());

        if let Some((file, claimed)) = named.zip(claimed.as_ref()) {
            let mut found = snippets.iter().filter_map(|code| search(file, code));
            if let Some(found) = found.find(|found| distance(found, claimed) == 0) {
                let exact = file.path == location.path && holds(file, claimed);
                // The evidence may cite only a part of the lines, but a quote is all of them.
                settle(location, file, if exact && quote.is_none() { claimed } else { &found });
                return if exact { Grounding::Grounded } else { Grounding::Relocated };
            }
        }
        if let Some(other) = other.as_deref().map(Listing::new)
            && snippets.iter().any(|code| other.find(code, None).is_some())
        {
            return Grounding::Ungrounded;
        }
        // A bare name in the evidence occurs in many places, so it neither moves nor sinks a finding.
        let telling: Vec<_> =
            snippets.iter().filter(|it| quote.is_some() || !is_name(it)).collect();
        // Evidence often cites other files, so only a quote overrules the path of a real one.
        let is_telling =
            |it: &str| it.split_whitespace().map(str::len).sum::<usize>() >= MIN_TELLING_BYTES;
        let may_move =
            (named.is_none() && other.is_none()) || quote.as_deref().is_some_and(is_telling);
        for code in &telling {
            let within = |file| Some((file, search(file, code)?));
            let sole_holder = || {
                let mut holders = self.files.iter().filter(|_| may_move).filter_map(within);
                holders.next().filter(|_| holders.next().is_none())
            };
            if let Some((file, found)) = named.and_then(within).or_else(sole_holder) {
                settle(location, file, &found);
                return Grounding::Relocated;
            }
        }
        let Some(file) = named else { return Grounding::Ungrounded };
        file.path.clone_into(&mut location.path);
        match claimed {
            _ if !telling.is_empty() => Grounding::Ungrounded,
            None => Grounding::Unquoted,
            Some(claimed) => {
                let lines = *claimed.start()..=file.listing().line_count().min(*claimed.end());
                if !holds(file, &lines) {
                    return Grounding::Ungrounded;
                }
                settle(location, file, &lines);
                Grounding::Unquoted
            }
        }
    }
}

fn holds(file: &File, lines: &Lines) -> bool {
    !lines.is_empty() && *lines.start() >= 1 && *lines.end() <= file.listing().line_count()
}

fn settle(location: &mut Location, file: &File, lines: &Lines) {
    let code = lines.clone().take(MAX_QUOTE_LINES).filter_map(|line| file.listing().line(line));
    file.path.clone_into(&mut location.path);
    location.line_start = Some(*lines.start());
    location.line_end = Some(*lines.end());
    location.quote = Some(code.collect::<Vec<_>>().join("\n"));
}

fn claimed_lines(location: &Location) -> Option<Lines> {
    location.lines().or(location.line_end.map(|end| end..=end))
}

/// The code between backticks, longest first.
fn code_in(evidence: &[String]) -> Vec<&str> {
    let mut snippets = Vec::new();
    for item in evidence {
        let closed = item.rsplit_once('`').map_or("", |(closed, _)| closed);
        snippets.extend(closed.split('`').skip(1).step_by(2).filter(|it| it.trim().len() >= 3));
    }
    snippets.sort_by_key(|snippet| std::cmp::Reverse(snippet.len()));
    snippets.truncate(8);
    snippets
}

/// An identifier, a call with no arguments, or a `path:line`.
fn is_name(code: &str) -> bool {
    code.trim_end_matches("()").chars().all(|it| it.is_alphanumeric() || "_$.:/-".contains(it))
}

#[cfg(test)]
mod tests {
    use super::Grounding::*;
    use super::*;
    use crate::findings::fixtures::finding;

    const CODE: &str =
        "def share(total, n):\r\n    ratio = total / n\r\n    log(ratio)\r\n\r\n    log(ratio)\r\n";

    fn grounded(finding: Finding) -> (Grounding, String, Option<u32>) {
        let grounder = Grounder::new([("src/a.py", CODE), ("src/b.py", "key = 'abcdef'\n")]);
        let sighting = grounder.ground(finding, "model", |_| false);
        let location = &sighting.finding.affected_files[0];
        (sighting.grounding, location.path.clone(), location.line_start)
    }

    #[test]
    fn a_quote_is_checked_against_the_file() {
        for (path, line, quote, grounding, true_path, true_line) in [
            ("src/a.py", 2, Some("ratio = total/n"), Grounded, "src/a.py", 2),
            (
                "src/a.py",
                2,
                Some("2|    ratio = total / n\n3|    log(ratio)"),
                Grounded,
                "src/a.py",
                2,
            ),
            ("src/a.py", 1, Some("def share(...):\n...\nlog(ratio)"), Grounded, "src/a.py", 1),
            ("src/b.py", 1, Some("key = 'ab****'"), Grounded, "src/b.py", 1),
            ("src/a.py", 1, Some("ratio = total / n"), Relocated, "src/a.py", 2),
            ("src/a.py", 900, Some("log(ratio)"), Relocated, "src/a.py", 5),
            ("/repo/src/a.py", 2, Some("total / n"), Relocated, "src/a.py", 2),
            ("src/c.py", 2, Some("total / n"), Relocated, "src/a.py", 2),
            ("src/a.py", 2, Some("eval(total)"), Ungrounded, "src/a.py", 2),
            ("src/a.py", 2, Some("..."), Ungrounded, "src/a.py", 2),
            ("src/a.py", 2, None, Unquoted, "src/a.py", 2),
            ("src/a.py", 6, None, Ungrounded, "src/a.py", 6),
            ("src/a.py", 0, None, Ungrounded, "src/a.py", 0),
            ("src/c.py", 1, None, Ungrounded, "src/c.py", 1),
        ] {
            let expected = (grounding, true_path.to_owned(), Some(true_line));
            assert_eq!(
                grounded(finding("t", path, line, quote)),
                expected,
                "{path}:{line} {quote:?}"
            );
        }
    }

    #[test]
    fn a_finding_moves_to_another_file_only_if_the_quote_proves_its_path_wrong() {
        let files = [
            ("src/a.py", "value = risky(data)\nreturn None\nlog.warning(problem)\n"),
            ("src/b.py", "log.warning(problem)\nopen(path).read()\n"),
            ("src/c.py", "pass\n"),
        ];
        let read_other = |path: &str| {
            ["other.py", "a.py"].contains(&path).then(|| "return None\nopen(path).read()\n".into())
        };
        let grounder = Grounder::new(files).among(&read_other);
        for (path, quote, grounding, true_path) in [
            ("other.py", "return None", Ungrounded, "other.py"),
            ("other.py", "open(path).read()", Ungrounded, "other.py"),
            ("a.py", "return None", Ungrounded, "a.py"),
            ("other.py", "value = risky(data)", Relocated, "src/a.py"),
            ("src/b.py", "value = risky(data)", Relocated, "src/a.py"),
            ("src/b.py", "return None", Ungrounded, "src/b.py"),
            ("src/c.py", "log.warning(problem)", Ungrounded, "src/c.py"),
            ("nowhere.py", "log.warning(problem)", Ungrounded, "nowhere.py"),
        ] {
            let sighting = grounder.ground(finding("t", path, 1, Some(quote)), "model", |_| true);
            let placed = (sighting.grounding, &*sighting.finding.affected_files[0].path);
            assert_eq!(placed, (grounding, true_path), "{path}: {quote}");
        }
    }

    #[test]
    fn a_path_is_completed_only_if_it_is_not_that_of_another_file() {
        let read_other = |path: &str| match path {
            "a.py" => Some("pass\npass\n".to_owned()),
            "/repo/src/a.py" => Some(CODE.to_owned()),
            _ => None,
        };
        let grounder = Grounder::new([("src/a.py", CODE)]).among(&read_other);
        let placed = |path, quote| {
            grounder.ground(finding("t", path, 1, quote), "model", |_| true).grounding
        };
        assert_eq!(placed("a.py", None), Ungrounded);
        assert_eq!(placed("/repo/src/a.py", None), Unquoted);
        assert_eq!(placed("/repo/src/a.py", Some("total / n")), Relocated);
    }

    #[test]
    fn a_further_path_is_completed_only_if_it_is_not_that_of_another_file() {
        for (exists, true_path) in [(true, "a.py"), (false, "src/a.py")] {
            let mut both = finding("t", "src/a.py", 1, None);
            both.affected_files.extend(finding("t", "a.py", 2, None).affected_files);
            let sighting = Grounder::new([("src/a.py", CODE)]).ground(both, "model", |_| exists);
            assert_eq!(sighting.finding.affected_files[1].path, true_path);
        }
    }

    #[test]
    fn evidence_stands_in_for_a_quote() {
        for (evidence, grounding, line) in [
            ("src/a.py:3 - `log(ratio)` should be `log(safe)`", Grounded, 3),
            ("it runs `ratio = total / n`", Relocated, 2),
            ("`share` is wrong, see `src/a.py:3`", Unquoted, 3),
            ("it runs `eval(total)`", Ungrounded, 3),
        ] {
            let mut finding = finding("t", "src/a.py", 3, None);
            finding.evidence = vec![evidence.to_owned()];
            assert_eq!(
                grounded(finding),
                (grounding, "src/a.py".to_owned(), Some(line)),
                "{evidence}"
            );
        }
    }
}
