//! Import cycles, in the languages where they do harm. They span files, so no review holds them.

mod components;
mod statement;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, VecDeque};

use rayon::prelude::*;

use self::components::components;
use self::statement::{ModuleImport, ModuleSystem, Requirement};
use crate::contract::{Confidence, Finding, Lens, Location, Severity};
use crate::source::{FileId, FileKind, Inventory};
use crate::support::text;

/// Of a longer cycle, only the beginning is spelled out.
const SHOWN_STEPS: usize = 12;

#[derive(Debug, Default)]
pub struct Cycles {
    /// There is one finding for each group of modules that import each other.
    pub findings: Vec<Finding>,
    /// False if a file could not be read, so that a cycle may have been missed.
    pub is_whole: bool,
}

/// An import that runs as its file is loaded.
struct Step<'a> {
    link: ModuleImport<'a>,
    requirement: Requirement,
    line: u32,
}

/// `read` is asked only for the files that are on a cycle of imports of any kind.
pub fn find(inventory: &Inventory, read: impl Fn(&str) -> Option<String> + Sync) -> Cycles {
    let mut links = links(inventory);
    let group_of = components(inventory.files.len(), links.iter().map(|it| (it.from, it.to)));
    links.retain(|link| group_of[link.from] == group_of[link.to]);

    let by_file: Vec<_> = links.chunk_by(|a, b| a.file.path == b.file.path).collect();
    // Most of a repository can be on a cycle, so no text is kept.
    let judged = by_file.par_iter().map(|links| {
        let text = read(&links.first()?.file.path)?;
        let step = |&link| {
            statement::judge(&link, &text).map(|(requirement, line)| Step {
                link,
                requirement,
                line,
            })
        };
        Some(links.iter().filter_map(step).collect::<Vec<_>>())
    });
    let judged: Vec<_> = judged.collect();
    let steps = || judged.iter().flatten().flatten();

    let ends = steps().map(|step| (step.link.from, step.link.to));
    let group_of = components(inventory.files.len(), ends);
    let mut groups: BTreeMap<usize, Vec<&Step>> = BTreeMap::new();
    for step in steps().filter(|it| group_of[it.link.from] == group_of[it.link.to]) {
        groups.entry(group_of[step.link.from]).or_default().push(step);
    }
    Cycles {
        findings: groups.par_iter().filter_map(|(_, group)| finding(group, &read)).collect(),
        is_whole: judged.iter().all(Option::is_some),
    }
}

/// Lists the imports by file and then by offset. A module's number is that of its first file.
fn links(inventory: &Inventory) -> Vec<ModuleImport<'_>> {
    let mut packages = HashMap::new();
    let modules = inventory.files.iter().enumerate().map(|(index, file)| {
        let is_sample = matches!(file.kind, FileKind::Test | FileKind::Example);
        let system = ModuleSystem::of(file).filter(|_| !is_sample)?;
        let module = match system {
            ModuleSystem::Go => *packages.entry(system.module(&file.path)).or_insert(index),
            _ => index,
        };
        Some((file.as_ref(), system, module))
    });
    let modules: Vec<_> = modules.collect();
    let mut links = Vec::new();
    for (id, module) in (0..).map(FileId).zip(&modules) {
        let Some((file, system, from)) = *module else { continue };
        links.extend(inventory.graph.imports(id).iter().filter_map(|import| {
            let (target, _, to) = (*modules.get(import.target.0 as usize)?)?;
            let offset = import.offset as usize;
            (from != to).then_some(ModuleImport { file, target, system, offset, from, to })
        }));
    }
    links
}

/// The finding points at the group's first import that can fail, so it moves only with that import.
fn finding(group: &[&Step], read: impl Fn(&str) -> Option<String>) -> Option<Finding> {
    let first = *group.iter().find(|step| step.requirement == Requirement::NeedsContents)?;
    let mut leaving: HashMap<usize, Vec<&Step>> = HashMap::new();
    group.iter().for_each(|step| leaving.entry(step.link.from).or_default().push(step));
    let cycle = shortest_cycle(first, &leaving)?;
    let shown = || cycle.iter().take(SHOWN_STEPS);

    let system = first.link.system;
    let start = system.module(&first.link.file.path);
    let route = text::join(shown().map(|step| system.module(&step.link.file.path)), " → ");
    let gap = if cycle.len() > SHOWN_STEPS { " → …" } else { "" };
    let mut summary = format!("{route}{gap} → {start}. {}", system.harm());
    if leaving.len() > cycle.len() {
        summary += &format!(" In all, {} modules reach each other in this way.", leaving.len());
    }
    let describe = |Step { link, line, .. }: &Step| {
        format!("{}:{line} imports {}", link.file.path, system.module(&link.target.path))
    };
    // Only the first place is checked against the source, so only it keeps a quote.
    let mut text = read(&first.link.file.path);
    Some(Finding {
        id: Finding::IMPORT_CYCLE.to_owned(),
        title: format!("Import cycle through {start}"),
        category: Finding::IMPORT_CYCLE.to_owned(),
        severity: Severity::Low,
        confidence: Confidence::High,
        lens: Lens::Architecture,
        summary,
        affected_files: shown().map(|it| location(it, text.take())).collect(),
        evidence: shown().map(|step| describe(step)).collect(),
        cwe: vec!["CWE-1047".to_owned()],
        remediation: Some(
            "Move what both sides need into a module that imports neither, or pass it in."
                .to_owned(),
        ),
        impact: None,
        likelihood: None,
        reproduction: Vec::new(),
        systemic: None,
        related_findings: Vec::new(),
        introduced: None,
    })
}

/// The fewest steps that begin with `first` and lead back to its module.
fn shortest_cycle<'a>(
    first: &'a Step<'a>,
    leaving: &HashMap<usize, Vec<&'a Step<'a>>>,
) -> Option<Vec<&'a Step<'a>>> {
    let home = first.link.from;
    let mut reached_by = HashMap::from([(first.link.to, first)]);
    let mut queue = VecDeque::from([first.link.to]);
    while !reached_by.contains_key(&home) {
        for &step in leaving.get(&queue.pop_front()?)? {
            reached_by.entry(step.link.to).or_insert_with(|| {
                queue.push_back(step.link.to);
                step
            });
        }
    }
    let earlier =
        |step: &&Step| reached_by.get(&step.link.from).copied().filter(|_| step.link.from != home);
    let mut cycle: Vec<_> =
        std::iter::successors(reached_by.get(&home).copied(), earlier).collect();
    cycle.reverse();
    Some(cycle)
}

fn location(step: &Step, text: Option<String>) -> Location {
    let quote = text.as_ref().and_then(|it| it.lines().nth(step.line.saturating_sub(1) as usize));
    Location {
        path: step.link.file.path.clone(),
        line_start: Some(step.line),
        line_end: Some(step.line),
        symbol: None,
        quote: quote.map(str::to_owned),
    }
}
