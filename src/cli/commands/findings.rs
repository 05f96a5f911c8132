//! `findings`: the findings of the latest report, filtered.

use strum::VariantArray;

use crate::audit::{Item, Listing, Query, State, Triage};
use crate::cli::exit::Exit;
use crate::cli::flags::common::{Common, one_of};
use crate::cli::output::page::Page;
use crate::contract::{Lens, Severity};
use crate::findings::{Change, Verdict, place_of};
use crate::report::Status;
use crate::support::text;

#[derive(clap::Args)]
pub struct Args {
    /// Only this severe or worse
    #[arg(long, value_parser = one_of::<Severity>())]
    severity: Option<Severity>,
    /// Only under these lenses
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    lens: Vec<Lens>,
    /// Only in files that match, in the syntax of .gitignore (repeatable)
    #[arg(long, value_name = "PATTERN")]
    path: Vec<String>,
    /// Only with one of these changes
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Change>())]
    change: Vec<Change>,
    /// Only with one of these verdicts
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Verdict>())]
    verdict: Vec<Verdict>,
    /// Only in files that CODEOWNERS gives to one of these
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    owner: Vec<String>,
    /// Only first seen on or after this day, such as 2026-01-31, or at this commit
    #[arg(long, value_name = "DAY|COMMIT", value_parser = day_or_commit)]
    first_seen: Option<String>,
    /// Those of every repository of the latest batch
    #[arg(long)]
    batch: bool,
    /// Only those that hold all these words, in any letter case
    #[arg(long, value_name = "WORDS")]
    text: Option<String>,
    /// Only in one of these states [default: open]
    #[arg(long, value_delimiter = ',', value_parser = one_of::<State>())]
    state: Vec<State>,
    /// In any state
    #[arg(long, conflicts_with = "state")]
    all: bool,
}

fn day_or_commit(text: &str) -> Result<String, &'static str> {
    match text.len() >= 4 && text.bytes().all(|it| it.is_ascii_hexdigit()) {
        true => Ok(text.to_lowercase()),
        false => text
            .parse::<jiff::civil::Date>()
            .map(|day| day.to_string())
            .map_err(|_| "give a day such as 2026-01-31, or the beginning of a commit's hash"),
    }
}

pub fn execute(common: &Common, args: Args) -> anyhow::Result<Exit> {
    let query = Query {
        severity: args.severity,
        lenses: args.lens,
        paths: args.path,
        changes: args.change,
        verdicts: args.verdict,
        text: args.text,
        owners: args.owner,
        first_seen: args.first_seen,
        states: if args.all { State::VARIANTS.to_vec() } else { args.state },
    };
    if args.batch || common.artifacts_dir.as_ref().is_some_and(|it| it.join("index.json").exists())
    {
        return super::batch::list_findings(common, &query, describe);
    }
    let triage = Triage::load(&common.layout()?)?;
    common.emit(&triage.list(&query)?, describe)?;
    Ok(Exit::Success)
}

fn describe(listing: &Listing) -> String {
    let mut page = Page::default();
    for item @ Item { defect, .. } in &listing.findings {
        let finding = &defect.finding;
        page.paragraph(&format!("{:<10}", finding.severity), &finding.title);
        let indent = " ".repeat(10);
        page.paragraph(&indent, &place_of(finding));
        page.paragraph(&indent, &format!("{} ({})", finding.id, traits(item)));
        if let Some(reason) = &defect.dismissed {
            page.paragraph(&format!("{indent}Reason: "), reason);
        }
        page.gap();
    }
    let mut tally = format!("{}.", text::count(listing.findings.len(), "finding"));
    if !listing.hidden.is_empty() {
        let counts = listing.hidden.iter().map(|(state, count)| format!("{count} {state}"));
        tally += &format!(" Not shown without --all: {}.", text::join(counts, ", "));
    }
    page.paragraph("", &tally);
    caveats(listing).for_each(|caveat| page.paragraph("", &caveat));
    page.finish()
}

/// "security, new, confirmed".
pub fn traits(Item { defect, state, unmerged_dismissal }: &Item) -> String {
    let standing = match state {
        State::Open => defect.change.to_string(),
        other => other.to_string(),
    };
    let has_verdict = defect.verdict != Verdict::Unverified && *state != State::Refuted;
    let verdict = has_verdict.then(|| defect.verdict.to_string());
    let unmerged = unmerged_dismissal.map(|_| "dismissal not merged".to_owned());
    let always = [defect.finding.lens.to_string(), standing];
    text::join(always.into_iter().chain(verdict).chain(unmerged), ", ")
}

/// Why the list may not be the whole truth.
fn caveats(listing: &Listing) -> impl Iterator<Item = String> {
    let incomplete = (listing.status == Status::Incomplete).then(|| {
        let files = text::count(listing.files_not_reviewed, "file");
        format!("The audit is incomplete: {files} not reviewed.")
    });
    let since = listing.since.map(|since| since.notice());
    let warnings = listing.warnings.iter().map(|warning| format!("Warning: {warning}"));
    let narrowed = (!listing.narrowed_to.is_empty())
        .then(|| format!("The audit was narrowed: {}.", listing.narrowed_to.join("; ")));
    incomplete
        .into_iter()
        .chain(since)
        .chain(narrowed)
        .chain(listing.review.notice.clone())
        .chain(warnings)
}
