//! Turns the store into a report. Nothing here writes.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::flows_left::{self, FlowsLeft};
use super::packing::{self, RUNS_BEFORE_GIVING_UP};
use super::tracker::{self, Standing};
use super::{Scope, passes, provenance, runtime, second_opinions};
use crate::findings::{self, Changes, Defect, FirstSeen, Snapshot, Tracked};
use crate::plan::ReviewerKind;
use crate::provider::builtin;
use crate::report::{Basis, Comparison, CoverageLists, Report, Reviewed, Skipped, Status};
use crate::rules;
use crate::source::{self, SourceFile};
use crate::store::{Coverage, Failure, Failures, RunNumber, Store};
use crate::support::text;

/// How a run ended.
#[derive(Default)]
pub struct Closing {
    /// Why it stopped with work left.
    pub stopped_by: Option<String>,
    /// The files of a merge that no sound shard answers for, each with the reason.
    pub unaccounted: HashMap<String, String>,
    /// For a merge, or a report that is shown again, the flows that the runs behind it left. Only those
    /// are then required, since those runs may not have been asked for the others.
    pub flows_left: Option<FlowsLeft>,
    pub warnings: Vec<String>,
}

/// A report, and the snapshots that it was made from.
pub(super) struct Conclusion {
    pub report: Report,
    pub parent: Snapshot,
    /// The findings that were accepted when the run began.
    pub base: Option<Vec<Tracked>>,
    pub standing: Standing,
}

/// What happened to a file after it was surveyed.
#[derive(Clone, Copy)]
enum Drift {
    Changed,
    Deleted,
}

pub(super) fn conclude(
    scope: &Scope,
    store: &Store,
    run: RunNumber,
    closing: &Closing,
) -> anyhow::Result<Conclusion> {
    let usage = store.spending(run)?;
    // A run with nothing to do is over too soon to be worth reading everything twice.
    let is_brief = usage.launches == 0 && scope.surveyed_at.elapsed() < Duration::from_secs(1);
    let drift = if is_brief { HashMap::new() } else { drift(scope) };
    let (parent, base) = (store.latest_snapshot()?, store.base_of(run)?);
    let cycles = super::rules::find_cycles(scope);
    let mut standing =
        tracker::track(scope, store, &parent, cycles, |path| drift.contains_key(path))?;
    let now =
        FirstSeen { commit: source::head_commit(&scope.layout.root), date: store.date_of(run)? };
    provenance::stamp(scope, &parent, &mut standing.tracking.snapshot, &now, run.0);
    let compared = scope.baseline.as_ref().or(base.as_ref());
    let Changes { mut findings, mut resolved } =
        findings::diff(compared.map_or(&[], Vec::as_slice), &standing.tracking, &scope.tree);

    if let Some(change) = &scope.change {
        super::introduced::mark(scope, change, compared.map_or(&[], Vec::as_slice), &mut findings);
    }
    let mut findings = findings::by_root_cause(findings);
    provenance::name_owners(scope, findings.iter_mut().chain(&mut resolved));
    let older =
        standing.tracking.in_view().filter(|it| it.arrived_in != run.0 && scope.change.is_none());
    let older: HashSet<_> = older.map(Tracked::id).collect();
    let unaccepted =
        findings.iter().filter(|it| it.stands() && it.is_new() && older.contains(&*it.finding.id));
    let still_unaccepted = unaccepted.map(|it| it.finding.id.clone()).collect();
    let kind = if scope.lanes.lacks_agent { ReviewerKind::Model } else { scope.kind };
    let (covered, failures) = (standing.reviews.by(kind), store.failures(kind)?);
    let mut coverage = coverage_lists(scope, kind, run, covered, &failures, &drift, closing);
    let mut warnings = [&scope.warnings[..], &closing.warnings].concat();
    let read_by_host = scope.lanes.is_hosted.then(|| packing::read_in_parts(scope));
    warnings.extend(read_by_host.into_iter().flatten().map(|path| {
        let path = text::printable(path);
        format!(
            "{path} is too large for one prompt, so the host's reviewer chose what to read of it"
        )
    }));
    let (by_rules, given_up) =
        (standing.reviews.by(ReviewerKind::Rules), store.failures(ReviewerKind::Rules)?);
    warnings.extend(scope.files().filter_map(|file| {
        let reason = &given_up.of(file)?.reason;
        let is_open =
            !by_rules.missing(file, &scope.lenses_of(ReviewerKind::Rules, file)).is_empty();
        is_open.then(|| format!("the rules gave up on {}: {reason}", text::printable(&file.path)))
    }));
    warnings.extend(lapsed_dismissals(scope, &findings));
    if scope.kind == ReviewerKind::Model && scope.rechecks.is_empty() {
        // A run that launched nothing, was not stopped and gave up on nothing has found no flows due.
        if closing.stopped_by.is_some()
            || usage.launches > 0
            || scope.lanes.is_hosted
            || !failures.is_empty()
        {
            let flows = passes::flows(scope, covered, |_| true);
            let why = |path: &str, hash| {
                why_unreviewed(scope, failures.of_subject(path, hash), run, closing)
            };
            warnings.extend(flows_left::require(
                &flows,
                closing.flows_left.as_ref(),
                why,
                &mut coverage,
            ));
        }
        let claims = second_opinions::count_due(scope, &standing);
        warnings.extend((claims > 0).then(|| {
            let findings = text::count(claims, "finding");
            format!("the run ended with {findings} still to verify; the next run asks again")
        }));
    }
    let tests = runtime::test_evidence(scope, !drift.is_empty()).unwrap_or_else(|error| {
        warnings.push(format!("{error:#}"));
        None
    });
    let report = Report {
        contract_version: Report::VERSION.to_owned(),
        status: if coverage.not_reviewed.is_empty() {
            Status::Complete
        } else {
            Status::Incomplete
        },
        review: basis(scope, &findings),
        work_blocks: findings::work_blocks(&findings, |path| imports_of(scope, path)),
        compared_with: match scope.baseline {
            Some(_) => Comparison::Baseline,
            None => Comparison::AcceptedState,
        },
        since: scope.change.as_ref().map(|change| change.since.clone()),
        is_first_audit: compared.is_none(),
        commit: now.commit,
        date: now.date,
        narrowed_to: narrowing(scope),
        still_unaccepted,
        findings,
        resolved,
        coverage,
        tests,
        warnings,
        usage,
    };
    Ok(Conclusion { report, parent, base, standing })
}

/// Each way in which the audit leaves out files or lenses, in words.
fn narrowing(Scope { selection, settings, .. }: &Scope) -> Vec<String> {
    let paths = selection.paths().iter().map(|path| path.display().to_string());
    let paths =
        if paths.clone().any(|path| path.is_empty()) { Vec::new() } else { paths.collect() };
    let lenses =
        if settings.lenses.iter().any(|it| it == "all") { &[][..] } else { &settings.lenses };
    let kinds = [
        ("only", &paths[..]),
        ("only files matching", &settings.include),
        ("without", &settings.exclude),
        ("only for", lenses),
    ];
    let describe = |(words, items): (&str, &[String])| {
        format!("{words} {}", text::printable(&super::since::some_of(items)))
    };
    kinds.into_iter().filter(|(_, items)| !items.is_empty()).map(describe).collect()
}

/// The files that the file at `path` uses.
fn imports_of<'a>(scope: &'a Scope, path: &str) -> Vec<&'a str> {
    let inventory = &scope.inventory;
    let edges = inventory.id_of(path).into_iter().flat_map(|id| inventory.graph.outgoing(id));
    edges.filter_map(|edge| Some(inventory.get(edge.other)?.path.as_str())).collect()
}

/// A warning for each finding that counts although the dismissals name it.
fn lapsed_dismissals(scope: &Scope, findings: &[Defect]) -> Vec<String> {
    let dismissed: HashSet<_> = scope.dismissals.iter().map(|it| &it.id).collect();
    let standing = findings.iter().filter(|it| it.stands()).map(|it| &it.finding.id);
    let warning = |id: &String| {
        let id = text::printable(id);
        format!("the code of {id} has changed since it was dismissed; fix it, or dismiss it again")
    };
    standing.filter(|id| dismissed.contains(id)).map(warning).collect()
}

fn basis(scope: &Scope, findings: &[Defect]) -> Basis {
    let kind = scope.kind;
    if kind == ReviewerKind::Model {
        return Basis { kind, notice: None, unjudged_lenses: Vec::new() };
    }
    let mut notice = builtin::notice();
    let unparsed = scope.files().filter(|file| !rules::has_structural_rules(file.language)).count();
    if unparsed > 0 {
        let files = text::count(unparsed, "file");
        notice += &format!(
            " In {files} of other languages they only matched text, such as secrets and unescaped output in templates."
        );
    }
    if findings.iter().any(Defect::is_import_cycle) {
        notice.push_str(" Of architecture, they see only import cycles.");
    }
    if findings.iter().any(|defect| !defect.is_from_tool()) {
        notice.push_str(" Findings from earlier reviews by a model are still listed.");
    }
    Basis { kind, notice: Some(notice), unjudged_lenses: builtin::unjudged_lenses() }
}

fn drift(scope: &Scope) -> HashMap<&str, Drift> {
    let drift_of = |file: &SourceFile| match source::read(&scope.layout.root, &file.path) {
        Ok(now) if now.hash == file.hash => None,
        _ if file.is_deleted() => file.read(&scope.layout.root).is_none().then_some(Drift::Changed),
        Err(error) if error.kind() == ErrorKind::NotFound => Some(Drift::Deleted),
        _ => Some(Drift::Changed),
    };
    scope.par_files().filter_map(|file| Some((file.path.as_str(), drift_of(file)?))).collect()
}

fn coverage_lists(
    scope: &Scope,
    kind: ReviewerKind,
    run: RunNumber,
    coverage: &Coverage,
    failures: &Failures,
    drift: &HashMap<&str, Drift>,
    closing: &Closing,
) -> CoverageLists {
    let (excluded, not_reviewed) = scope.omissions();
    let reviewed = Vec::with_capacity(scope.files().count());
    let mut lists = CoverageLists { reviewed, not_reviewed, excluded };
    // Of all the files, only a few differ in their lenses.
    let mut lens_lists = HashMap::new();

    for file in scope.reviewed_files() {
        let path = file.path.clone();
        let lenses = scope.lenses_of(kind, file);
        let reason = match drift.get(file.path.as_str()) {
            _ if let Some(reason) = closing.unaccounted.get(&path) => reason.clone(),
            Some(Drift::Changed) => "changed during the run; run again to review it, or list it in .gitignore if the tests write it".to_owned(),
            Some(Drift::Deleted) => "deleted during the run".to_owned(),
            None if coverage.missing(file, &lenses).is_empty() => {
                let shared = lens_lists.entry(lenses).or_insert_with_key(|it| it[..].into());
                lists.reviewed.push(Reviewed { path, lenses: Arc::clone(shared) });
                continue;
            }
            None => why_unreviewed(scope, failures.of(file), run, closing),
        };
        lists.not_reviewed.push(Skipped { path, reason });
    }
    lists.not_reviewed.sort_by(|a, b| a.path.cmp(&b.path));
    lists
}

fn why_unreviewed(
    scope: &Scope,
    failure: Option<&Failure>,
    run: RunNumber,
    closing: &Closing,
) -> String {
    match (failure, &closing.stopped_by) {
        _ if scope.lanes.lacks_agent => {
            "no agent was found, so no model reviewed it; install claude, opencode or codex"
                .to_owned()
        }
        _ if !scope.rechecks.is_empty() => {
            "only findings were rechecked; run again to review it".to_owned()
        }
        (Some(failure), _) if packing::is_given_up(failure) && !scope.retry_failed => format!(
            "set aside in {RUNS_BEFORE_GIVING_UP} or more runs, and not tried again without \
             --retry-failed: {}",
            failure.reason
        ),
        (Some(failure), _) if failure.last_run == run => {
            format!("set aside: {}", failure.reason)
        }
        (_, Some(stop)) => format!("the run stopped: {stop}"),
        (_, None) => "no answer for it was taken in; run again to review it".to_owned(),
    }
}
