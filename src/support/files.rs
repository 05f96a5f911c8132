//! Bounded reads and atomic writes.

use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::Context;
use nix::fcntl::OFlag;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::text;

/// Our own JSON files are far smaller. This limit guards against a file that replaced one.
const MAX_JSON_BYTES: u64 = 256 << 20;
const WRITE_BUFFER_BYTES: usize = 256 << 10;

/// A file has a name with this prefix until it is completely written.
pub const DRAFT_PREFIX: &str = ".audit-code-draft-";

/// Reads a regular file of at most `limit` bytes. A FIFO or a device is an error, not a wait.
pub fn read_bounded(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = OpenOptions::new().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path)?;
    read_open_file(file, limit)
}

/// As [`read_bounded`], for a file that the caller has opened.
pub fn read_open_file(file: File, limit: u64) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::new(io::ErrorKind::FileTooLarge, format!("larger than {limit} bytes"));
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len()).unwrap_or(0));
    // The file may grow while it is read.
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a text file in whichever encoding it was saved.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    Ok(text::decode(&read_bounded(path, limit)?).into_owned())
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let read = || -> anyhow::Result<T> {
        let text = read_text(path, MAX_JSON_BYTES)?;
        let mut parser = serde_json::Deserializer::from_str(&text);
        let value = serde_path_to_error::deserialize(&mut parser)?;
        parser.end()?;
        Ok(value)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Removes a file, if it is there.
pub fn remove(path: &Path) -> anyhow::Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// Replaces `path` in one step. A symlink there is replaced, never followed.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    replace(path, |out| out.write_all(bytes))
}

/// Writes indented JSON with a final newline, as [`write_atomic`] does.
pub fn write_json(path: &Path, value: &(impl Serialize + ?Sized)) -> anyhow::Result<()> {
    replace(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        out.write_all(b"\n")
    })
}

/// As [`write_atomic`], with the content that `fill` writes.
pub fn replace(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder.unwrap_or(Path::new(".")))?;
        let mut out = BufWriter::with_capacity(WRITE_BUFFER_BYTES, draft.as_file_mut());
        fill(&mut out)?;
        out.flush()?;
        drop(out);
        draft.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_json_value_is_an_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "[1]\n").unwrap();
        assert_eq!(read_json::<Vec<u8>>(file.path()).unwrap(), [1]);
        std::fs::write(&file, "[1]\n[2]\n").unwrap();
        let error = read_json::<Vec<u8>>(file.path()).unwrap_err();
        assert!(format!("{error:#}").contains("trailing characters"), "{error:#}");
    }
}
