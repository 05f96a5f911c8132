//! GitHub Actions: the step summary, and annotations on stderr.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;

use crate::cli::output::progress::LossyStderr;
use crate::cli::output::terminal::{self, StderrMode};
use crate::contract::Finding;
use crate::report::{BatchIndex, Gate, Report, ShortReport, Since, Status};
use crate::source;
use crate::support::text;

/// GitHub drops the whole of a step's summary if it is larger.
const SUMMARY_BYTES: u64 = 1 << 20;
/// GitHub shows no more errors, nor warnings, for one step.
const ANNOTATIONS: usize = 10;
const TITLE_CHARACTERS: usize = 200;
const MESSAGE_CHARACTERS: usize = 1000;

pub struct Actions {
    summary: Option<PathBuf>,
}

impl Actions {
    pub fn detect() -> Option<Self> {
        let summary = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty());
        (std::env::var_os("GITHUB_ACTIONS")? == "true")
            .then(|| Self { summary: summary.map(PathBuf::from) })
    }

    pub fn tell(&self, root: &Path, report: &Report, gate: Gate) {
        self.append(&ShortReport::of(report, gate));
        // GitHub names files from the top of the checkout, which `--root` may be below.
        let top = source::top_of(root).and_then(|top| root.strip_prefix(top).ok());
        let folder = top.unwrap_or(Path::new(""));
        let (failing, others): (Vec<_>, Vec<_>) = gate
            .counted(report)
            .map(|defect| &defect.finding)
            .partition(|finding| gate.fail_on.is_some_and(|least| finding.severity >= least));
        let errors = failing.into_iter().map(|finding| annotation("error", folder, finding));
        let gap = (report.status == Status::Incomplete)
            .then(|| remark("warning", &report.headline(gate)));
        let unreviewed =
            report.since.as_ref().and_then(Since::gap).map(|it| remark("warning", &it));
        let warnings = others.into_iter().map(|finding| annotation("warning", folder, finding));
        issue(
            errors
                .take(ANNOTATIONS)
                .chain(gap.into_iter().chain(unreviewed).chain(warnings).take(ANNOTATIONS)),
        );
    }

    /// The findings are not annotated, since their files are not those of the workflow's repository.
    pub fn tell_batch(&self, index: &BatchIndex) {
        self.append(&ShortReport::of_batch(index));
        issue((index.status == Status::Incomplete).then(|| remark("warning", &index.headline())));
    }

    pub fn tell_failure(&self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        self.append(&ShortReport::of_failure(&message));
        issue([remark("error", &message)]);
    }

    fn append(&self, report: &ShortReport) {
        let Some(path) = &self.summary else { return };
        let append = || {
            let flags = OFlag::O_NONBLOCK.bits();
            let mut file =
                OpenOptions::new().append(true).create(true).custom_flags(flags).open(path)?;
            let room = SUMMARY_BYTES.saturating_sub(file.metadata()?.len());
            let markdown = report.within(room as usize);
            let markdown = markdown.ok_or_else(|| std::io::Error::other("it is full"))?;
            file.write_all(markdown.as_bytes())
        };
        if let Err(error) = append() {
            terminal::warning(format!(
                "cannot add to the step summary {}: {error}",
                path.display()
            ));
        }
    }
}

/// A workflow command is no JSON object, so a JSON log has none.
fn issue(commands: impl IntoIterator<Item = String>) {
    if !StderrMode::current().is_json {
        let mut sink = LossyStderr::default();
        commands.into_iter().for_each(|command| sink.write(&command));
    }
}

fn remark(level: &str, message: &str) -> String {
    format!("::{level} title=audit-code::{}", data(message))
}

fn annotation(level: &str, folder: &Path, finding: &Finding) -> String {
    let title = format!("{}: {}", finding.severity, text::clip(&finding.title, TITLE_CHARACTERS));
    let mut properties = vec![format!("title={}", property(&title))];
    if let Some(place) = finding.affected_files.first() {
        properties.push(format!("file={}", property(&folder.join(&place.path).to_string_lossy())));
        properties.extend(place.line_start.map(|line| format!("line={line}")));
        properties.extend(place.line_end.map(|line| format!("endLine={line}")));
    }
    let message = format!("{}: {}", finding.id, finding.summary);
    format!("::{level} {}::{}", properties.join(","), data(&message))
}

fn data(untrusted: &str) -> String {
    let clipped = text::clip(untrusted, MESSAGE_CHARACTERS);
    let lines = clipped.lines().map(|line| text::inert(&text::printable(line)).replace('%', "%25"));
    text::join(lines, "%0A")
}

fn property(untrusted: &str) -> String {
    data(untrusted).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_can_end_neither_its_property_nor_its_line() {
        assert_eq!(property("a,line=1::b%0A"), "a%2Cline=1%3A%3Ab%250A");
        assert_eq!(data("a\n::error::b\rc ##[group]"), "a%0A\\::error::b\\rc ##\\[group]");
    }
}
