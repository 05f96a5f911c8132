//! The layout of the artifacts directory.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, bail, ensure};

use serde::Serialize;
use strum::VariantArray;

use super::{AttemptDir, HostFile};
use crate::contract::AuditState;
use crate::plan::ReviewerKind;
use crate::support::files;

/// How long to wait for another run's lock, and how to tell the user of the wait.
#[derive(Debug, Clone, Copy)]
pub struct LockWait {
    pub limit: std::time::Duration,
    pub notify: fn(&str),
}

#[derive(Debug, Clone)]
pub struct Artifacts {
    folder: PathBuf,
    /// Without it, a lock that another run holds is an error.
    pub lock_wait: Option<LockWait>,
}

impl Artifacts {
    pub const DEFAULT_NAME: &str = ".audit-artifacts";

    /// `folder` is absolute, and need not exist yet.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, lock_wait: None }
    }

    /// Makes the directory. It ignores itself in git, unless it already holds files of the user's.
    pub fn create(&self) -> anyhow::Result<()> {
        let failed = || {
            let folder = self.folder.display();
            format!("cannot create {folder}; give --artifacts-dir a writable place")
        };
        if let Some(path) = self.conflicting_file() {
            bail!(
                "{} is not from audit-code, which needs that name; move it, or give \
                 --artifacts-dir a folder of its own",
                path.display()
            );
        }
        fs::create_dir_all(&self.folder).with_context(failed)?;
        self.refuse_links()?;
        let ignore = self.ignore_file();
        if ignore.symlink_metadata().is_err() && (self.has_default_name() || self.is_unused()) {
            files::write_atomic(&ignore, b"*\n").with_context(failed)?;
        }
        if !self.has_own_id() {
            files::write_atomic(&self.id_file(), self.identity()?.as_bytes())
                .with_context(failed)?;
        }
        fs::create_dir_all(self.runs()).with_context(failed)
    }

    /// Refuses a symlink at any path that is written in place. Other files are replaced atomically,
    /// which replaces a symlink too.
    fn refuse_links(&self) -> anyhow::Result<()> {
        let folders = HostFile::FOLDERS.map(|name| self.folder.join(name));
        let files = [self.runs(), self.conversations(), self.lock(), self.events()];
        for path in files.iter().chain(&self.database_files()).chain(&folders) {
            let shown = path.display();
            ensure!(
                !path.is_symlink(),
                "{shown} is a symlink, and is never written through; remove it"
            );
        }
        Ok(())
    }

    /// A file of the user's with one of our names, in a directory that no audit has used.
    pub(super) fn conflicting_file(&self) -> Option<PathBuf> {
        let is_there = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| !it.is_symlink());
        let found = self.written_paths().find(is_there)?;
        // The id is read after the search, as a run that starts meanwhile writes `folder-id` first.
        let mark = files::read_text(&self.id_file(), 200).unwrap_or_default();
        let is_number = |text: &str| text.parse::<u128>().is_ok();
        let is_marked =
            mark.trim_end().split_once(' ').is_some_and(|(a, b)| is_number(a) && is_number(b));
        (!(self.has_default_name() || is_marked || self.holds_our_database())).then_some(found)
    }

    /// Whether a file written at `path` would take the place of one that the audit needs.
    pub fn reserves(&self, path: &Path) -> bool {
        let mut reserved = self.written_paths().chain([self.config(), self.ignore_file()]);
        self.folder.starts_with(path) || reserved.any(|it| path.starts_with(it))
    }

    fn written_paths(&self) -> impl Iterator<Item = PathBuf> {
        let others = [self.id_file(), self.lock(), self.runs()];
        self.exports().into_iter().chain(self.database_files()).chain(others)
    }

    /// Returns all that a run writes beside the database, the lock and the folders of attempts.
    pub(super) fn exports(&self) -> Vec<PathBuf> {
        let logs =
            [self.progress(), self.shard(), self.events(), self.events().with_added_extension("1")];
        let results = [
            self.findings(),
            self.html(),
            self.sarif(),
            self.code_quality(),
            self.state(),
            self.model_state(),
        ];

        results
            .into_iter()
            .chain(logs)
            .chain(self.plan_files())
            .chain([self.runtime_tasks(), self.runtime_report(), self.runtime_log()])
            .chain([self.requeue_tasks(), self.catalog(), self.brief(), self.conversations()])
            .chain(HostFile::VARIANTS.iter().map(|&file| self.host_file(file)))
            .collect()
    }

    pub fn brief(&self) -> PathBuf {
        self.folder.join("brief.md")
    }

    /// The folder of the conversations with model APIs that have not ended.
    pub fn conversations(&self) -> PathBuf {
        self.folder.join("conversations")
    }

    pub fn catalog(&self) -> PathBuf {
        self.folder.join("readable-files.json")
    }

    /// The database itself is the last in the list.
    pub(super) fn database_files(&self) -> [PathBuf; 4] {
        ["db-journal", "db-shm", "db-wal", "db"].map(|it| self.database().with_extension(it))
    }

    /// Records where the audit stands after, or during, a run by this kind of reviewer.
    pub fn save_state(&self, state: &AuditState, kind: ReviewerKind) -> anyhow::Result<()> {
        if kind == ReviewerKind::Model {
            files::write_json(&self.model_state(), state)?;
        }
        files::write_json(&self.state(), state)
    }

    pub fn write_host_text(&self, file: HostFile, text: &str) -> anyhow::Result<()> {
        files::write_atomic(&self.place_for(file)?, text.as_bytes())
    }

    pub fn write_host_json(&self, file: HostFile, value: &impl Serialize) -> anyhow::Result<()> {
        files::write_json(&self.place_for(file)?, value)
    }

    fn place_for(&self, file: HostFile) -> anyhow::Result<PathBuf> {
        let path = self.host_file(file);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Whether the directory is there for another purpose, and no audit has used it.
    pub fn belongs_to_user(&self) -> bool {
        let has_served =
            [self.id_file(), self.database(), self.state()].iter().any(|it| it.exists());
        !(self.has_default_name() || has_served || self.is_unused())
    }

    fn has_default_name(&self) -> bool {
        self.folder.ends_with(Self::DEFAULT_NAME)
    }

    /// Whether it holds no more than what is put there before a first run.
    fn is_unused(&self) -> bool {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().all(|entry| {
            let name = entry.file_name();
            entry.path() == self.config()
                || name == ".gitignore"
                || name == ".gitkeep"
                || name.to_string_lossy().starts_with(files::DRAFT_PREFIX)
        })
    }

    /// Whether the directory holds no config and no store, or a run has used this very directory
    /// before. A copy of a used directory does not pass, as its `folder-id` no longer matches.
    pub fn was_made_here(&self) -> bool {
        self.has_own_id()
            || (self.folder.read_dir().is_ok()
                && self.is_unused()
                && self.config().symlink_metadata().is_err())
    }

    fn has_own_id(&self) -> bool {
        let marked = files::read_text(&self.id_file(), 200).ok();
        marked.is_some_and(|mark| self.identity().is_ok_and(|identity| mark == identity))
    }

    fn id_file(&self) -> PathBuf {
        self.folder.join("folder-id")
    }

    /// Returns the directory's inode and creation time, which a commit or an archive cannot predict.
    fn identity(&self) -> std::io::Result<String> {
        let folder = fs::metadata(&self.folder)?;
        let born = folder.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Ok(format!("{} {}\n", folder.ino(), born.unwrap_or_default().as_nanos()))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn config(&self) -> PathBuf {
        self.folder.join("session-config.json")
    }

    pub fn database(&self) -> PathBuf {
        self.folder.join("audit.db")
    }

    pub fn lock(&self) -> PathBuf {
        self.folder.join("run.lock")
    }

    pub fn events(&self) -> PathBuf {
        self.folder.join("events.jsonl")
    }

    pub fn state(&self) -> PathBuf {
        self.folder.join("audit_state.json")
    }

    /// The state that the last run with a model left. A run of the rules does not touch it.
    pub fn model_state(&self) -> PathBuf {
        self.folder.join("model_audit_state.json")
    }

    fn ignore_file(&self) -> PathBuf {
        self.folder.join(".gitignore")
    }

    pub fn shard(&self) -> PathBuf {
        self.folder.join("shard.json")
    }

    pub fn progress(&self) -> PathBuf {
        self.folder.join("progress.json")
    }

    pub fn findings(&self) -> PathBuf {
        self.folder.join("audit-findings.json")
    }

    pub fn html(&self) -> PathBuf {
        self.folder.join("audit-report.html")
    }

    pub fn code_quality(&self) -> PathBuf {
        self.folder.join("audit-report.codequality.json")
    }

    pub fn sarif(&self) -> PathBuf {
        self.folder.join("audit-report.sarif")
    }

    pub fn tasks(&self) -> PathBuf {
        self.folder.join("audit_tasks.json")
    }

    pub fn packets(&self) -> PathBuf {
        self.folder.join("review_packets.json")
    }

    pub fn plan_metrics(&self) -> PathBuf {
        self.folder.join("audit_plan_metrics.json")
    }

    pub fn graph(&self) -> PathBuf {
        self.folder.join("graph_bundle.json")
    }

    pub fn plan_files(&self) -> [PathBuf; 4] {
        [self.tasks(), self.packets(), self.plan_metrics(), self.graph()]
    }

    pub fn requeue_tasks(&self) -> PathBuf {
        self.folder.join("requeue_tasks.json")
    }

    pub fn runtime_tasks(&self) -> PathBuf {
        self.folder.join("runtime_validation_tasks.json")
    }

    pub fn runtime_report(&self) -> PathBuf {
        self.folder.join("runtime_validation_report.json")
    }

    pub fn runtime_log(&self) -> PathBuf {
        self.folder.join("runtime_validation.log")
    }

    fn runs(&self) -> PathBuf {
        self.folder.join("runs")
    }

    pub fn attempt_dir(&self, id: &str) -> AttemptDir {
        AttemptDir::at(self.runs().join(id))
    }

    /// The ids of the attempts that have a folder, oldest first.
    pub fn run_ids(&self) -> anyhow::Result<Vec<String>> {
        let entries = match fs::read_dir(self.runs()) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(|| format!("cannot read {}", self.runs().display()))?,
        };
        let folders = entries.flatten().filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut ids: Vec<_> = folders.filter_map(|it| it.file_name().into_string().ok()).collect();
        ids.sort_unstable();
        Ok(ids)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_in_place_of_the_conversations_is_refused() {
        let scratch = tempfile::tempdir().unwrap();
        let artifacts = Artifacts::at(scratch.path().join(Artifacts::DEFAULT_NAME));
        artifacts.create().unwrap();
        std::os::unix::fs::symlink(scratch.path(), artifacts.conversations()).unwrap();
        let error = artifacts.create().unwrap_err().to_string();
        assert!(error.contains("conversations is a symlink"), "{error}");
    }

    #[test]
    fn the_brief_and_the_conversations_are_reserved_names() {
        for name in ["brief.md", "conversations"] {
            let scratch = tempfile::tempdir().unwrap();
            let artifacts = Artifacts::at(scratch.path().to_owned());
            let path = scratch.path().join(name);
            fs::write(&path, "").unwrap();
            let error = artifacts.create().unwrap_err().to_string();
            assert!(error.contains("is not from audit-code"), "{error}");

            fs::remove_file(&path).unwrap();
            artifacts.create().unwrap();
            fs::write(&path, "").unwrap();
            assert_eq!(artifacts.removable().unwrap(), [path]);
        }
    }
}
