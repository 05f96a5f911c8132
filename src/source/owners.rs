//! Who owns a file, by CODEOWNERS as GitHub and GitLab read it.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

const PLACES: [&str; 4] =
    [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];

struct Rule {
    pattern: Gitignore,
    /// `docs/*` takes the files of that folder, and not those below it.
    is_shallow: bool,
    owners: Vec<String>,
}

/// The rules of each section. GitHub's file is one section.
pub struct Owners(Vec<Vec<Rule>>);

impl Owners {
    /// `top` is the top of the checkout.
    pub fn read(top: &Path) -> Self {
        Self::parse(
            &PLACES
                .iter()
                .find_map(|place| super::read(top, place).ok())
                .map(|it| it.text)
                .unwrap_or_default(),
        )
    }

    fn parse(text: &str) -> Self {
        let names = |words: &str| -> Vec<String> {
            words
                .split_whitespace()
                .take_while(|it| !it.starts_with('#'))
                .filter(|it| it.contains('@'))
                .map(str::to_owned)
                .collect()
        };
        let (mut sections, mut rules, mut defaults) = (Vec::new(), Vec::new(), Vec::new());
        for line in text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'))
        {
            if let Some((_, rest)) =
                line.trim_start_matches('^').strip_prefix('[').and_then(|it| it.rsplit_once(']'))
            {
                sections.push(std::mem::take(&mut rules));
                defaults = names(rest);
                continue;
            }
            let mut gaps = line.match_indices([' ', '\t']).map(|(at, _)| at);
            let (pattern, rest) =
                line.split_at(gaps.find(|&at| !line[..at].ends_with('\\')).unwrap_or(line.len()));
            let owners =
                Some(names(rest)).filter(|it| !it.is_empty()).unwrap_or_else(|| defaults.clone());
            let compiled =
                GitignoreBuilder::new("").add_line(None, pattern).and_then(|it| it.build());
            rules.extend(compiled.ok().map(|it| Rule {
                pattern: it,
                is_shallow: pattern.ends_with("/*"),
                owners,
            }));
        }
        sections.push(rules);
        Self(sections)
    }

    /// In each section, the last rule that matches `path` counts.
    pub fn of(&self, path: &Path) -> Vec<String> {
        let matches = |rule: &&Rule| {
            let places = path.ancestors().filter(|it| !it.as_os_str().is_empty());
            places
                .take(if rule.is_shallow { 1 } else { usize::MAX })
                .any(|it| rule.pattern.matched(it, it != path).is_ignore())
        };
        let mut owners = Vec::new();
        for owner in self
            .0
            .iter()
            .filter_map(|rules| rules.iter().rfind(matches))
            .flat_map(|rule| &rule.owners)
        {
            owners.extend((!owners.contains(owner)).then(|| owner.clone()));
        }
        owners
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_match_of_each_section_counts() {
        let owners = Owners::parse(
            "* @all\r\n/pay/ @pay # @no\ndocs/* @docs\nmy\\ app/ a@example.com\n/pay/old/\n^[Data][2] @dba\n*.sql\n",
        );
        for (path, expected) in [
            ("a.py", "@all"),
            ("pay/x/a.py", "@pay"),
            ("docs/a.py", "@docs"),
            ("docs/x/a.py", "@all"),
            ("my app/a.py", "a@example.com"),
            ("pay/old/a.py", ""),
            ("pay/a.sql", "@pay @dba"),
        ] {
            assert_eq!(owners.of(Path::new(path)).join(" "), expected, "{path}");
        }
    }
}
