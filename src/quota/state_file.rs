//! The file in which runs share what they have learned.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::learned::Learned;
use super::spec::LaneSpec;
use crate::support::files::{read_bounded, write_json};

const FILE_NAME: &str = "learned-quota.json";
const VERSION: u64 = 1;
const MAX_BYTES: u64 = 16 << 20;
const LOCK_TRIES: u32 = 500;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// `AUDIT_CODE_HOME`, or else `~/.audit-code`.
pub fn home_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("AUDIT_CODE_HOME").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".audit-code")))
}

#[derive(Debug, Clone)]
pub struct StateFile {
    folder: PathBuf,
    path: PathBuf,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Versioned<'a> {
    version: u64,
    #[serde(flatten)]
    learned: &'a Learned,
}

impl StateFile {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), path: folder.join(FILE_NAME) }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Drops all that is stored about `lanes` and their accounts.
    pub fn forget<'a>(&self, lanes: impl Iterator<Item = &'a LaneSpec>) -> anyhow::Result<()> {
        let _lock =
            self.lock().with_context(|| format!("cannot write in {}", self.folder.display()))?;
        let mut stored = self.read()?.unwrap_or_default();
        lanes.for_each(|lane| stored.forget(lane));
        write_json(&self.path, &Versioned { version: VERSION, learned: &stored })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An error deserves only a warning, since `Learned::default()` opens every lane cautiously.
    pub fn load(&self) -> anyhow::Result<Learned> {
        self.read()?.with_context(|| {
            format!("{} is damaged, and will be replaced by the next run", self.path.display())
        })
    }

    /// Adds `learned` to what is stored. It may wait up to five seconds for another run.
    pub fn merge_and_save(&self, learned: &Learned) -> anyhow::Result<()> {
        if *learned == Learned::default() {
            return Ok(());
        }
        let _lock = self.lock().with_context(|| {
            let folder = self.folder.display();
            format!("cannot save the quota in {folder}; AUDIT_CODE_HOME chooses another folder")
        })?;
        let mut stored = self.read()?.unwrap_or_default();
        stored.drop_implausible(Timestamp::now());
        stored.merge(learned);
        write_json(&self.path, &Versioned { version: VERSION, learned: &stored })
    }

    /// The outer error is a file that must be left alone; the inner one, a damaged file.
    fn read(&self) -> anyhow::Result<serde_json::Result<Learned>> {
        let path = self.path.display();
        let bytes = match read_bounded(&self.path, MAX_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Ok(Learned::default())),
            read => read.with_context(|| format!("cannot read {path}"))?,
        };
        if serde_json::from_slice(&bytes).is_ok_and(|Header { version }| version > VERSION) {
            bail!("{path} was written by a newer audit-code; upgrade, or set AUDIT_CODE_HOME");
        }
        Ok(serde_json::from_slice(&bytes))
    }

    /// The lock has a file of its own, because the state file is replaced at every write.
    fn lock(&self) -> anyhow::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let path = self.path.with_extension("lock");
        let file = File::options().read(true).append(true).create(true).open(path)?;
        for _ in 0..LOCK_TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        bail!("another run holds the lock")
    }
}
