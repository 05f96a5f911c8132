//! `rules`: lists the offline rules, or runs their examples.

use anyhow::ensure;
use rayon::prelude::*;
use serde::Serialize;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::config::Overrides;
use crate::contract::{Confidence, Lens, Severity};
use crate::rules::{Rule, RuleSet};
use crate::source::Language;
use crate::support::text;

#[derive(clap::Args)]
pub struct Args {
    /// Only the rules whose id starts with one of these
    #[arg(value_name = "ID")]
    prefixes: Vec<String>,
    /// Run each rule on its examples, and exit with 1 if any disagrees
    #[arg(long)]
    check: bool,
}

#[derive(Serialize)]
struct Listing<'a> {
    version: &'a str,
    rules: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    title: &'a str,
    kind: &'a str,
    languages: &'a [Language],
    lens: &'a Lens,
    category: &'a str,
    severity: Severity,
    confidence: Confidence,
    cwe: Vec<String>,
    summary: &'a str,
    fix: &'a str,
    in_tests: bool,
    built_in: bool,
    file: &'a str,
}

#[derive(Serialize)]
struct Checked {
    rules: usize,
    examples: usize,
    faults: Vec<String>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let settings = common.settings(&common.layout()?, &Overrides::default())?;
    // A check reports every fault, where loading would stop at the first.
    let rule_set =
        if args.check { RuleSet::open(&settings.rules) } else { RuleSet::load(&settings.rules) }?;
    let mut rules = rule_set.rules()?;
    if !args.prefixes.is_empty() {
        rules.retain(|rule| args.prefixes.iter().any(|prefix| rule.id.starts_with(prefix)));
        ensure!(!rules.is_empty(), "no rule's id starts so; `audit-code rules` lists them");
    }
    rules.sort_by_key(|rule| &rule.id);
    if args.check {
        return check(common, &rule_set, &rules);
    }
    let rules = rules.iter().map(|rule| entry(&rule_set, rule)).collect();
    common.emit(&Listing { version: rule_set.version(), rules }, table)?;
    Ok(Exit::Success)
}

fn entry<'a>(rule_set: &RuleSet, rule: &'a Rule) -> Entry<'a> {
    Entry {
        id: &rule.id,
        title: &rule.title,
        kind: rule.kind(),
        languages: &rule.languages,
        lens: &rule.lens,
        category: &rule.category,
        severity: rule.severity,
        confidence: rule.confidence,
        cwe: rule.cwe.iter().map(|number| format!("CWE-{number}")).collect(),
        summary: &rule.summary,
        fix: &rule.fix,
        in_tests: rule.in_tests,
        built_in: !rule_set.is_own(rule),
        file: &rule.file,
    }
}

fn table(Listing { rules, .. }: &Listing) -> String {
    let width = rules.iter().map(|it| it.id.len()).max().unwrap_or(0).min(60);
    let row = |it: &Entry| {
        let origin = if it.built_in { String::new() } else { format!(" ({})", it.file) };
        let row = format!("{:width$}  {:8}  {}{origin}", it.id, it.severity, it.title);
        text::printable(&row).into_owned()
    };
    text::join(rules.iter().map(row).chain([text::count(rules.len(), "rule")]), "\n")
}

fn check(common: &Common, rule_set: &RuleSet, rules: &[&Rule]) -> anyhow::Result<Exit> {
    let mut faults: Vec<_> = rules.par_iter().flat_map_iter(|rule| rule_set.check(rule)).collect();
    faults.dedup();
    let examples = rules.iter().map(|rule| rule.example_count()).sum();
    let checked = Checked { rules: rules.len(), examples, faults };
    common.emit(&checked, |it| {
        let counts = [(it.rules, "rule"), (it.examples, "example"), (it.faults.len(), "fault")];
        let total = text::join(counts.map(|(number, noun)| text::count(number, noun)), ", ");
        let lines = it.faults.iter().flat_map(|fault| fault.lines()).map(text::printable);
        text::join(lines.chain([total.into()]), "\n")
    })?;
    Ok(if checked.faults.is_empty() { Exit::Success } else { Exit::Failure })
}
