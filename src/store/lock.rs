//! One run at a time in an artifacts directory.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use jiff::Timestamp;
use nix::fcntl::OFlag;

use super::Artifacts;
use crate::support::{files, text, time};

/// Held until dropped. The system frees it however the process ends, so the file is never removed.
#[derive(Debug)]
pub struct RunLock {
    _file: File,
}

impl RunLock {
    pub fn acquire(artifacts: &Artifacts, now: Timestamp) -> anyhow::Result<Self> {
        let path = artifacts.lock();
        let failed =
            || format!("cannot lock {}; give --artifacts-dir a writable place", path.display());
        let mut file = options().write(true).create(true).open(&path).with_context(failed)?;
        // `holder` takes the lock for an instant to test it.
        let mut patience = 10;
        let (began, mut notify) = (Instant::now(), artifacts.lock_wait.map(|it| it.notify));
        let limit = artifacts.lock_wait.map_or(Duration::ZERO, |it| it.limit);
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(error).with_context(failed),
                Err(TryLockError::WouldBlock) if patience > 0 => patience -= 1,
                Err(TryLockError::WouldBlock) if began.elapsed() < limit => {
                    if let Some(notify) = notify.take() {
                        notify(&format!("Waiting for {} to release the lock.", signature(&path)));
                    }
                }
                Err(TryLockError::WouldBlock) => bail!(
                    "{} is in use by {}; wait for that run to end, as --wait-for-lock does, or \
                     use another --artifacts-dir",
                    artifacts.folder().display(),
                    signature(&path)
                ),
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        let us = format!("process {} (since {})", std::process::id(), time::iso(now));
        file.set_len(0).and_then(|()| file.write_all(us.as_bytes())).with_context(failed)?;
        Ok(Self { _file: file })
    }

    /// Who holds the lock, if a run is live.
    pub fn holder(artifacts: &Artifacts) -> Option<String> {
        let path = artifacts.lock();
        is_held(&path).then(|| signature(&path))
    }

    /// Whether a run is live in the directory of `file`.
    pub(super) fn is_held_beside(file: &Path) -> bool {
        is_held(&file.with_file_name("run.lock"))
    }
}

fn is_held(path: &Path) -> bool {
    options()
        .open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).custom_flags((OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK).bits());
    options
}

fn signature(path: &Path) -> String {
    match files::read_text(path, 200) {
        Ok(holder) if !holder.is_empty() => text::printable(&holder).into_owned(),
        _ => "another process".to_owned(),
    }
}
