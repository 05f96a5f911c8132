//! `events.jsonl`.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::Context;
use nix::fcntl::OFlag;

use crate::contract::EventRecord;
use crate::support::text;

/// A run that finds the file larger than this moves it to `events.jsonl.1`.
const ROTATE_BYTES: u64 = 32 << 20;
/// No event is longer, so a torn one starts within this much of the end.
const TAIL_BYTES: u64 = 256 << 10;

pub struct EventLog {
    file: File,
    path: PathBuf,
}

impl EventLog {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let open = || {
            if path.symlink_metadata().is_ok_and(|it| it.len() > ROTATE_BYTES) {
                fs::rename(path, path.with_added_extension("1"))?;
            }
            let flags = (OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK).bits();
            let file = OpenOptions::new()
                .read(true)
                .append(true)
                .create(true)
                .custom_flags(flags)
                .open(path)?;
            drop_torn_line(&file).map(|()| file)
        };
        let file = open().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { file, path: path.to_owned() })
    }

    pub fn append(&mut self, record: &EventRecord) -> anyhow::Result<()> {
        let line = text::printable_json(&serde_json::to_string(record)?);
        let written = self.file.write_all((line + "\n").as_bytes());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// A full disk or a power cut can leave half a line, which would spoil the next one too.
fn drop_torn_line(file: &File) -> io::Result<()> {
    let length = file.metadata()?.len();
    let start = length.saturating_sub(TAIL_BYTES);
    let mut tail = vec![0; (length - start) as usize];
    file.read_exact_at(&mut tail, start)?;
    file.set_len(start + memchr::memrchr(b'\n', &tail).map_or(0, |end| end as u64 + 1))
}
