//! `explain`: why a file is or is not reviewed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::audit::{self, Scope};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::scope::LastScope;
use crate::cli::flags::survey::SurveyFlags;
use crate::cli::output::terminal;
use crate::contract::{Lens, Priority, Tier};
use crate::report::Skipped;
use crate::source::{Edge, FileKind, Language, SourceFile};
use crate::store::{Content, Coverage, Failures, Store};
use crate::support::text;

const SHOWN_NEIGHBOURS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// A file or folder of the repository
    path: PathBuf,
    #[command(flatten)]
    survey: SurveyFlags,
}

#[derive(Serialize)]
struct Explanation {
    path: String,
    in_scope: bool,
    reason: String,
    /// The arguments of the latest plan or run that the answer takes into account.
    inherited_scope: Vec<String>,
    /// The files that its reviewers read with their tools, and those whose reviewers read it.
    reviewer_read: Vec<String>,
    read_for: Vec<String>,
    #[serde(flatten)]
    file: Option<FileFacts>,
}

#[derive(Serialize)]
struct FileFacts {
    language: Language,
    kind: FileKind,
    lines: u32,
    lenses: Vec<Lens>,
    /// Those that no model has applied to this content yet.
    missing_lenses: Vec<Lens>,
    /// Where the next run would review it.
    packet: Option<PacketFacts>,
    uses: Vec<String>,
    used_by: Vec<String>,
}

#[derive(Serialize)]
struct PacketFacts {
    packet_id: String,
    priority: Priority,
    tier: Tier,
    file_paths: Vec<String>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let (scope, inherited_scope) = survey(common, &args.survey)?;
    let path = scope.layout.relative(&args.path)?.to_string_lossy().into_owned();
    let (excluded, unreadable) = scope.omissions();
    let omission =
        excluded.iter().chain(&unreadable).find(|it| Path::new(&path).starts_with(&it.path));
    let (in_scope, reason, file) = match (omission, scope.inventory.file(&path)) {
        (Some(omission), _) if omission.path.trim_end_matches('/') == path => {
            (false, with_remedy(&omission.reason, &path), None)
        }
        (Some(folder), _) => (false, format!("it is in {}: {}", folder.path, folder.reason), None),
        (None, Some(file)) => {
            let (reason, facts) = examine(&scope, file)?;
            (true, reason, Some(facts))
        }
        (None, None) => {
            match scope.files().filter(|it| Path::new(&it.path).starts_with(&path)).count() {
                0 => (false, why_empty(&path, excluded.iter().chain(&unreadable)), None),
                count => {
                    (true, format!("a folder with {} in scope", text::count(count, "file")), None)
                }
            }
        }
    };
    let store = Store::open_if_present(&scope.layout.artifacts.database())?;
    let [reviewer_read, read_for] =
        store.map(|it| it.reads_around(&path)).transpose()?.unwrap_or_default();
    common.emit(
        &Explanation { path, in_scope, reason, inherited_scope, reviewer_read, read_for, file },
        describe,
    )?;
    Ok(Exit::Success)
}

/// Surveys with the scope flags. Without any, it uses and returns those of the latest plan or run.
fn survey(common: &Common, flags: &SurveyFlags) -> anyhow::Result<(Scope, Vec<String>)> {
    let mut layout = common.layout()?;
    let last = LastScope::read(&layout);
    last.iter().for_each(|last| last.restore_config(&mut layout));
    let survey = |scope, request| flags.for_model_review_of(common, layout.clone(), scope, request);
    let as_flagged = || anyhow::Ok((survey(&flags.scope, flags.request(&[]))?, Vec::new()));
    if !flags.scope.carried().is_empty() {
        return as_flagged();
    }
    let as_last_time = || {
        let last = last.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
        anyhow::Ok((survey(&last.flags, last.request(&layout))?, last.arguments()))
    };
    as_last_time().or_else(|error| {
        let whole = as_flagged()?;
        terminal::warning(format!(
            "the scope of the latest plan or run no longer applies, so this is about the whole \
             repository: {error:#}"
        ));
        Ok(whole)
    })
}

fn with_remedy(reason: &str, path: &str) -> String {
    match reason {
        "test" => "test; name it as a path argument, or pass --lens tests".to_owned(),
        "third_party" | "asset" | "lfs_pointer" => {
            format!("{reason}; add the line !/{} to .auditorignore", literal_pattern(path))
        }
        _ => reason.to_owned(),
    }
}

/// A pattern in the syntax of .gitignore that matches only `path`.
fn literal_pattern(path: &str) -> String {
    let escape = |it: char| "\\*?[]{}".contains(it).then_some('\\').into_iter().chain([it]);
    path.chars().flat_map(escape).collect()
}

/// Says why a folder has nothing in scope.
fn why_empty<'a>(folder: &str, omitted: impl Iterator<Item = &'a Skipped>) -> String {
    let within = omitted.filter(|it| Path::new(&it.path).starts_with(folder));
    match within.map(|it| &it.reason).collect::<BTreeSet<_>>() {
        none if none.is_empty() => {
            "it holds no source, or belongs to git or to audit-code".to_owned()
        }
        reasons => format!("all that it holds is left out: {}", text::join(reasons, "; ")),
    }
}

/// What a model has reviewed, if anything is stored.
pub fn stored_coverage(scope: &Scope) -> anyhow::Result<Coverage> {
    let store = Store::open_if_present(&scope.layout.artifacts.database())?;
    let read = |store: Store| store.coverage(scope.versions(scope.kind), Content::All(&scope.tree));
    store.map_or_else(|| Ok(Coverage::default()), read)
}

pub fn stored_failures(scope: &Scope) -> anyhow::Result<Failures> {
    let store = Store::open_if_present(&scope.layout.artifacts.database())?;
    store.map_or_else(|| Ok(Failures::default()), |store| store.failures(scope.kind))
}

fn examine(scope: &Scope, file: &SourceFile) -> anyhow::Result<(String, FileFacts)> {
    let coverage = stored_coverage(scope)?;
    let missing_lenses = coverage.missing(file, &scope.lenses_of(scope.kind, file));
    let failures = stored_failures(scope)?;
    let store = Store::open_if_present(&scope.layout.artifacts.database())?;
    let packets = audit::preview(scope, store.as_ref())?;
    let mut planned = packets.iter().flat_map(|packet| &packet.files).map(|it| &it.source);
    let twin = planned.find(|it| it.hash == file.hash).map(|it| it.path.clone());
    let packet = packets
        .into_iter()
        .find(|packet| packet.files.iter().any(|it| it.source.path == file.path));
    let reason = match (&packet, failures.of(file)) {
        (Some(_), _) => "no model has reviewed this content through every lens".to_owned(),
        (None, Some(failure)) if !missing_lenses.is_empty() => {
            format!("set aside until it changes, or --retry-failed is given: {}", failure.reason)
        }
        (None, _) if !missing_lenses.is_empty() => match twin {
            Some(twin) => format!("it is identical to {twin}, and will share that file's review"),
            None => "no model has reviewed this content, and no packet holds it".to_owned(),
        },
        (None, _) => "a model has reviewed this content, so it is not sent again".to_owned(),
    };
    let (inventory, id) = (&scope.inventory, scope.inventory.id_of(&file.path));
    let paths = |edges: Option<&[Edge]>| {
        let others = edges.into_iter().flatten().filter_map(|edge| inventory.get(edge.other));
        others.map(|other| other.path.clone()).collect()
    };
    let facts = FileFacts {
        language: file.language,
        kind: file.kind,
        lines: file.lines,
        lenses: scope.lenses.for_file(file),
        missing_lenses,
        packet: packet.map(|packet| PacketFacts {
            priority: packet.priority(),
            tier: packet.tier(),
            file_paths: packet.paths(),
            packet_id: packet.id,
        }),
        uses: paths(id.map(|id| inventory.graph.outgoing(id))),
        used_by: paths(id.map(|id| inventory.graph.incoming(id))),
    };
    Ok((reason, facts))
}

fn describe(explanation: &Explanation) -> String {
    let Explanation { path, in_scope, reason, inherited_scope, reviewer_read, read_for, file } =
        explanation;
    let path = if path.is_empty() { "." } else { path };
    let mut lines =
        vec![format!("{path} is {} scope: {reason}", if *in_scope { "in" } else { "out of" })];
    if !inherited_scope.is_empty() {
        lines.push(format!(
            "  Scope    as in the latest plan or run: {}",
            inherited_scope.join(" ")
        ));
    }
    if let Some(file) = file {
        lines.push(format!("  Kind     {}, {}, {} lines", file.kind, file.language, file.lines));
        lines.push(format!("  Lenses   {}", text::join(&file.lenses, ", ")));
        lines.extend(file.packet.iter().map(
            |PacketFacts { packet_id, priority, tier, file_paths }| {
                let files = text::count(file_paths.len(), "file");
                format!("  Packet   {packet_id}: {files}, {priority} priority, tier {tier}")
            },
        ));
    }
    let linked = file.iter().flat_map(|file| [("Uses", &file.uses), ("Used by", &file.used_by)]);
    for (label, paths) in linked.chain([("Read", reviewer_read), ("Read for", read_for)]) {
        let more = (paths.len() > SHOWN_NEIGHBOURS).then(|| format!("… {} in all", paths.len()));
        let shown = text::join(paths.iter().take(SHOWN_NEIGHBOURS).chain(&more), ", ");
        lines.extend((!paths.is_empty()).then(|| format!("  {label:<9}{shown}")));
    }
    text::join(lines.iter().map(|line| text::printable(line)), "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suggested_pattern_matches_a_path_with_brackets() {
        let remedy = with_remedy("asset", "app/[id]/a.css");
        assert_eq!(remedy, r"asset; add the line !/app/\[id\]/a.css to .auditorignore");
    }
}
