//! The least that any planner does: walk, read and hash, on every core.

use std::cell::RefCell;
use std::fs::{self, DirEntry, File};
use std::hint::black_box;
use std::io::{self, Read};
use std::path::Path;

use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;
use rayon::prelude::*;

pub const ARGUMENT: &str = "--read-and-hash";

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; 256 << 10]);
}

/// Returns the number of regular files below `folder`.
pub fn read_and_hash(folder: &Path) -> io::Result<usize> {
    let open_folder = File::open(folder)?;
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    let visit = |entry: &DirEntry| match entry.file_type()? {
        kind if kind.is_dir() && entry.file_name() != ".git" => read_and_hash(&entry.path()),
        kind if kind.is_file() => {
            let file = openat(&open_folder, &*entry.file_name(), OFlag::O_RDONLY, Mode::empty())?;
            black_box(BUFFER.with_borrow_mut(|buffer| hash(file.into(), buffer))?);
            Ok(1)
        }
        _ => Ok(0),
    };
    entries.par_iter().map(visit).sum()
}

fn hash(mut file: File, buffer: &mut [u8]) -> io::Result<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    loop {
        match file.read(buffer)? {
            0 => return Ok(hasher.finalize()),
            length => hasher.update(&buffer[..length]),
        };
    }
}
