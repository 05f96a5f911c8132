//! Reports on a run to outside monitors: a metrics file, and GitHub Actions.

mod actions;
mod exposition;
mod metrics;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, ensure};
use jiff::Timestamp;

use crate::audit::{Layout, Scope};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::output::progress::{Meter, Tally};
use crate::cli::output::terminal;
use crate::contract::Event;
use crate::report::{BatchIndex, Gate, Report};
use crate::support::files;
use actions::Actions;
use metrics::Metrics;

const FLAG: &str = "--metrics-file";

#[derive(clap::Args)]
pub struct TelemetryFlags {
    /// Keep metrics in this file, in Prometheus's text format
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    metrics_file: Option<PathBuf>,
}

impl TelemetryFlags {
    /// Runs `command`, and tells how it ended, also if that is with an error.
    pub fn around(
        &self,
        common: &Common,
        command: impl FnOnce(&Telemetry) -> anyhow::Result<Exit>,
    ) -> anyhow::Result<Exit> {
        let file = self.metrics_file.as_deref().map(|path| MetricsFile::at(path, common));
        let telemetry = Telemetry { file: file.transpose()?, actions: Actions::detect() };
        let ended = command(&telemetry);
        if let (Some(actions), Err(error)) = (&telemetry.actions, &ended) {
            actions.tell_failure(error);
        }
        if let Some(file) = &telemetry.file {
            let exit = *ended.as_ref().unwrap_or(&Exit::Failure);
            file.update(|metrics| metrics.exit_code = Some(exit.code()));
            if let (Err(error), Ok(_)) = (file.write(), &ended) {
                terminal::warning(format!("{error:#}"));
            }
        }
        ended
    }
}

pub struct Telemetry {
    file: Option<MetricsFile>,
    actions: Option<Actions>,
}

impl Telemetry {
    pub fn meter(&self) -> Option<Box<dyn Meter>> {
        Some(Box::new(self.file.clone()?))
    }

    /// Keeps the metrics file out of the audit.
    pub fn exempt_from(&self, layout: &mut Layout) {
        layout.also_own.extend(self.file.as_ref().map(|file| file.path.clone()));
    }

    /// Makes sure, before anything is spent, that the metrics can be written.
    pub fn begin(&self) -> anyhow::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let made = file.path.parent().map_or(Ok(()), std::fs::create_dir_all);
        made.with_context(|| format!("cannot make the folder of {FLAG} {}", file.path.display()))?;
        file.write()
    }

    pub fn measure(&self, repository: &str, report: &Report, gate: Gate) {
        if let Some(file) = &self.file {
            file.update(|metrics| metrics.conclude(repository, report, gate));
        }
    }

    /// Reports the result of a command that has one repository.
    pub fn tell(&self, scope: &Scope, report: &Report, gate: Gate) {
        let root = &scope.layout.root;
        self.measure(&root.file_name().unwrap_or_default().to_string_lossy(), report, gate);
        self.actions.iter().for_each(|actions| actions.tell(root, report, gate));
    }

    pub fn tell_batch(&self, index: &BatchIndex) {
        if let Some(file) = &self.file {
            let broken = index.repositories.iter().filter(|entry| entry.error.is_some());
            broken.for_each(|entry| file.update(|metrics| metrics.give_up(&entry.name)));
        }
        self.actions.iter().for_each(|actions| actions.tell_batch(index));
    }
}

/// The metrics file, which is shared with the thread that follows the events.
#[derive(Clone)]
struct MetricsFile {
    path: PathBuf,
    metrics: Arc<Mutex<Metrics>>,
}

impl MetricsFile {
    fn at(path: &Path, common: &Common) -> anyhow::Result<Self> {
        let layout = Layout::resolve(&common.root, common.artifacts_dir.as_deref());
        // A layout that is wrong is the command's own error, which the metrics are to show.
        let path = match layout {
            Ok(layout) => layout.place_output(FLAG, path)?,
            Err(_) => std::path::absolute(path)?,
        };
        ensure!(
            is_replaceable(&path),
            "{FLAG} {} exists and is not a file of audit-code's metrics; remove it, or name another",
            path.display()
        );
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { path, metrics: Arc::new(Mutex::new(Metrics::new(name, Timestamp::now()))) })
    }

    fn update<T>(&self, change: impl FnOnce(&mut Metrics) -> T) -> T {
        change(&mut self.metrics.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn write(&self) -> anyhow::Result<()> {
        let text = self.update(|metrics| metrics.render(Timestamp::now()));
        files::write_atomic(&self.path, text.as_bytes())
    }
}

impl Meter for MetricsFile {
    fn count(&self, event: &Event) {
        self.update(|metrics| metrics.count(event));
    }

    /// A failed write is ignored here. The final write reports the failure if it persists.
    fn refresh(&self, tally: &Tally) {
        self.update(|metrics| metrics.tally.clone_from(tally));
        let _ = self.write();
    }
}

/// Whether nothing of the user's is lost: `path` is free, empty, or an earlier run's.
fn is_replaceable(path: &Path) -> bool {
    let Ok(found) = path.symlink_metadata() else { return true };
    let mut start = Vec::new();
    found.is_file()
        && std::fs::File::open(path).and_then(|file| file.take(64).read_to_end(&mut start)).is_ok()
        && (start.is_empty() || start.starts_with(exposition::OPENING.as_bytes()))
}
