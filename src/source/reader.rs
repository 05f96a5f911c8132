//! Reading a file of the repository without ever following a link.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Component, Path};

use nix::errno::Errno;
use nix::fcntl::{OFlag, open, openat};
use nix::sys::stat::Mode;

use super::ContentHash;
use super::decoding::source_text;
use crate::support::files;

/// No setting raises the size of a file past this.
pub const MAX_BYTES: u64 = 256 << 20;

const READ: OFlag =
    OFlag::O_RDONLY.union(OFlag::O_CLOEXEC).union(OFlag::O_NONBLOCK).union(OFlag::O_NOCTTY);

#[derive(Debug, Clone)]
pub struct SourceText {
    pub text: String,
    pub hash: ContentHash,
}

/// Reads and decodes the regular file at `path` below `root`. A link in any part of `path`, or a
/// path that leaves `root`, is an error.
pub fn read(root: &Path, path: &str) -> io::Result<SourceText> {
    let path = Path::new(path);
    let (folder, name) = path.parent().zip(path.file_name()).ok_or_else(outside)?;
    let bytes = OpenFolder::below(root, folder)?.read(name, MAX_BYTES)?;
    Ok(SourceText {
        text: source_text(&path.to_string_lossy(), &bytes).into_owned(),
        hash: ContentHash::of(&bytes),
    })
}

/// A folder held open, so that swapping it for a link cannot redirect a read.
pub struct OpenFolder(OwnedFd);

impl OpenFolder {
    pub fn below(root: &Path, path: &Path) -> io::Result<Self> {
        let mut folder = Self(open(root, READ | OFlag::O_DIRECTORY, Mode::empty())?);
        for component in path.components() {
            match component {
                Component::Normal(name) => folder = Self(folder.open(name, OFlag::O_DIRECTORY)?),
                Component::CurDir => {}
                _ => return Err(outside()),
            }
        }
        Ok(folder)
    }

    pub fn read(&self, name: &OsStr, limit: u64) -> io::Result<Vec<u8>> {
        files::read_open_file(File::from(self.open(name, OFlag::empty())?), limit.min(MAX_BYTES))
    }

    fn open(&self, name: &OsStr, flags: OFlag) -> io::Result<OwnedFd> {
        openat(&self.0, name, READ | OFlag::O_NOFOLLOW | flags, Mode::empty()).map_err(|errno| {
            match errno {
                Errno::ELOOP => io::Error::new(io::ErrorKind::InvalidInput, "a symbolic link"),
                _ => errno.into(),
            }
        })
    }
}

fn outside() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "not a path inside the repository")
}
