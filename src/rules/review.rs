//! Runs the rules on one file.

use std::collections::HashMap;
use std::ops::Range;

use ast_grep_core::Matcher;

use super::invalid::InvalidRule;
use super::rule::{Detector, Haystack, Hit, Rule};
use super::structural::{Dialect, Skipped, Tree};
use super::{RuleSet, Subject, duplicates, excerpt, flow, scripts, secrets};
use crate::contract::Finding;
use crate::source::Language;

/// With more hits of one rule in one file, the rules give up on it.
pub const MAX_FINDINGS_PER_RULE: usize = 500;

#[derive(Debug)]
pub struct Review {
    /// The findings are in file order. Their quotes are verbatim, so pass
    /// them through [`super::mask_secrets`].
    pub findings: Vec<Finding>,
    /// What was left unchecked or unlisted, and why.
    pub note: Option<String>,
}

impl RuleSet {
    /// Runs every rule that applies to the file.
    pub fn review(&self, subject: &Subject) -> Review {
        self.try_review(subject).unwrap_or_else(|error| Review {
            findings: Vec::new(),
            note: Some(format!("no rule ran: {error}")),
        })
    }

    fn try_review(&self, subject: &Subject) -> Result<Review, InvalidRule> {
        let mut rules = self.rules_for(subject.language)?;
        let Some(text) = &scripts::of(subject) else {
            return Ok(self.apply(rules, subject, subject));
        };
        let language = Language::JavaScript;
        let for_scripts = self.rules_for(language)?.into_iter();
        rules.extend(for_scripts.filter(|rule| matches!(rule.detector, Detector::Flow(_))));
        Ok(self.apply(rules, subject, &Subject { language, text, ..*subject }))
    }

    /// The hits of the `wanted` rules, and apart from them the values that their patterns for secrets find.
    pub(super) fn hits_of(
        &self,
        subject: &Subject,
        haystack: &Haystack,
        wanted: impl Fn(&Rule) -> bool,
    ) -> (Vec<Hit<'_>>, Vec<Range<usize>>) {
        let mut rules = self.rules_for(subject.language).unwrap_or_default();
        rules.retain(|rule| {
            (wanted(rule) || matches!(rule.detector, Detector::Secret(_)))
                && haystack.may_match(rule)
                && rule.covers(subject.path)
        });
        let (for_secrets, others): (Vec<_>, Vec<_>) =
            rules.into_iter().partition(|rule| matches!(rule.detector, Detector::Secret(_)));
        let secrets = secrets::find_by(
            for_secrets.into_iter(),
            &self.placeholders().unwrap_or_default(),
            subject.text,
        );
        // A search that gives up reports nothing either.
        let mut hits = Vec::new();
        let _ = self.search_text(&others, subject, &mut hits);
        let _ = self.search_syntax(&others, subject, &mut hits);
        (hits, secrets.into_iter().flatten().map(|secret| secret.value).collect())
    }

    /// Runs `rules` on `subject`. `code` is what is parsed: the subject itself, or its scripts.
    pub(super) fn apply(&self, mut rules: Vec<&Rule>, subject: &Subject, code: &Subject) -> Review {
        let haystack = Haystack::new(subject.text);
        let tests_start = start_of_test_code(subject);
        rules.retain(|rule| {
            (rule.in_tests || tests_start > 0)
                && haystack.may_match(rule)
                && rule.covers(subject.path)
        });
        let (mut hits, mut notes) = (Vec::new(), Vec::new());
        if let Err(error) = self.search_text(&rules, subject, &mut hits) {
            notes.push(format!("the text was not searched: {error}"));
        }
        if let Err(error) = self.search_syntax(&rules, code, &mut hits) {
            notes.push(format!("not every rule ran: {error}"));
        }

        hits.retain(|hit| hit.rule.in_tests || hit.span.start < tests_start);
        duplicates::drop_weaker_flows(&mut hits, subject.text);
        duplicates::drop_known_secrets(&mut hits);
        hits.sort_by_key(|hit| (hit.span.start, &hit.rule.id, hit.span.end));
        // The links of one chain of operators all start at the same byte.
        hits.dedup_by_key(|hit| (hit.span.start, &hit.rule.id));
        let unlisted = drop_repeats(&mut hits);
        duplicates::drop_overlaps(&mut hits, subject.text);
        if unlisted > 0 {
            notes.push(format!(
                "each rule lists its first {MAX_FINDINGS_PER_RULE} matches, leaving out {unlisted}"
            ));
        }
        Review {
            findings: describe(&hits, &haystack, subject),
            note: (!notes.is_empty()).then(|| notes.join("; ")),
        }
    }

    fn search_text<'r>(
        &self,
        rules: &[&'r Rule],
        subject: &Subject,
        hits: &mut Vec<Hit<'r>>,
    ) -> Result<(), InvalidRule> {
        for rule in rules {
            if let Detector::Text(pattern) = &rule.detector {
                let spans = pattern.find(subject.text).map_err(|error| rule.fault(error))?;
                hits.extend(spans.into_iter().map(|span| Hit::new(rule, span)));
            }
        }
        let secrets = secrets::find_by(rules.iter().copied(), &self.placeholders()?, subject.text)?;
        hits.extend(secrets.into_iter().map(|secret| secret.hit));
        Ok(())
    }

    fn search_syntax<'r>(
        &self,
        rules: &[&'r Rule],
        subject: &Subject,
        hits: &mut Vec<Hit<'r>>,
    ) -> Result<(), Skipped> {
        let is_needed = rules.iter().any(|rule| rule.detector.needs_syntax());
        let Some(dialect) = Dialect::of(subject.language).filter(|_| is_needed) else {
            return Ok(());
        };
        let tree = dialect.parse(subject.text)?;
        hits.extend(match_syntax(&tree, dialect, rules)?);
        if rules.iter().any(|rule| matches!(rule.detector, Detector::Flow(_))) {
            flow::find(&tree, subject.text, dialect, self.tables(dialect)?, rules, hits)?;
        }
        Ok(())
    }
}

/// Every match of the `syntax` rules among `rules`.
fn match_syntax<'r>(
    tree: &Tree,
    dialect: Dialect,
    rules: &[&'r Rule],
) -> Result<Vec<Hit<'r>>, InvalidRule> {
    let mut matchers = Vec::new();
    for &rule in rules {
        if let Detector::Syntax(pattern) = &rule.detector {
            let matcher = pattern.matcher(dialect).map_err(|error| rule.fault(error))?;
            matchers.push((rule, matcher, matcher.potential_kinds()));
        }
    }
    // ast-grep's `CombinedScan` is not used, as it lets a comment in the audited code switch rules off.
    let mut hits = Vec::new();
    for node in tree.root().dfs().take_while(|_| !matchers.is_empty()) {
        let kind = usize::from(node.kind_id());
        for (rule, matcher, kinds) in &matchers {
            if kinds.as_ref().is_none_or(|kinds| kinds.contains(kind)) && node.matches(*matcher) {
                hits.push(Hit::new(rule, node.range()));
            }
        }
    }
    Ok(hits)
}

fn describe(hits: &[Hit], haystack: &Haystack, subject: &Subject) -> Vec<Finding> {
    if hits.is_empty() {
        return Vec::new();
    }
    let maskable = secrets::find(haystack).unwrap_or_default();
    let locate = |span: &_| excerpt::locate(subject, span, &maskable);
    let finding = |hit: &Hit| {
        let trace = hit.trace.as_ref();
        let source = trace.map(|it| locate(&it.source));
        let built = trace.and_then(|it| it.built.as_ref()).map(locate);
        hit.rule.finding(locate(&hit.span), source, built)
    };
    hits.iter().map(finding).collect()
}

/// Returns the offset from which the file counts as test code. All of a manual does, for its sample
/// values, and Rust keeps unit tests at the end of a file.
fn start_of_test_code(subject: &Subject) -> usize {
    const MARKER: &str = "\n#[cfg(test)]";
    let opens_module = |&start: &usize| {
        let item = subject.text[start + MARKER.len()..].trim_start().lines().next();
        item.is_some_and(|item| item.starts_with("mod ") && item.ends_with('{'))
    };
    let is_manual = [".md", ".rst", ".adoc"].iter().any(|suffix| subject.path.ends_with(suffix));
    match subject.language {
        _ if subject.is_test || is_manual => 0,
        Language::Rust => {
            let mut markers = subject.text.match_indices(MARKER).map(|(start, _)| start);
            markers.find(opens_module).unwrap_or(usize::MAX)
        }
        _ => usize::MAX,
    }
}

/// Keeps the first hits of each rule, and returns how many others there were.
fn drop_repeats(hits: &mut Vec<Hit>) -> usize {
    let before = hits.len();
    let mut counts = HashMap::new();
    hits.retain(|hit| {
        let count = counts.entry(&hit.rule.id).or_insert(0);
        *count += 1;
        *count <= MAX_FINDINGS_PER_RULE
    });
    before - hits.len()
}
