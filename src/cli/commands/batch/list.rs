//! The list of checkouts.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::support::{files, text};

const MAX_BYTES: u64 = 4 << 20;

pub struct Checkout {
    /// Distinct within the list, and short where it can be.
    pub name: String,
    /// The name of its folder below `--artifacts-dir`. It depends on no other line of the list.
    pub folder: String,
    pub root: PathBuf,
}

/// One path a line, relative to the list's own folder. `-` is stdin.
pub fn read(list: &Path, artifacts_dir: Option<&Path>) -> anyhow::Result<Vec<Checkout>> {
    ensure!(
        !list.is_dir(),
        "{} is a folder, not a list; for the checkouts in it, run `ls -d */ | audit-code batch -` there",
        list.display()
    );
    let content = if list == Path::new("-") {
        read_whole(io::stdin())
    } else {
        list.canonicalize().and_then(|path| files::read_text(&path, MAX_BYTES))
    };
    let shown = list.display();
    let content = content.with_context(|| format!("cannot read {shown}, the list of checkouts"))?;
    let workspace = artifacts_dir.and_then(|it| it.with_file_name(".").canonicalize().ok());
    let base = std::path::absolute(list.with_file_name("."))?;
    let checkouts = parse(&content, &base, workspace.as_deref());
    ensure!(!checkouts.is_empty(), "{shown} names no checkout; give it one path a line");
    Ok(checkouts)
}

/// A list that is too long is refused, since a batch of its first lines would look complete.
fn read_whole(stream: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    if stream.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::other(format!("larger than {MAX_BYTES} bytes")));
    }
    Ok(text::decode(&bytes).into_owned())
}

fn parse(content: &str, base: &Path, workspace: Option<&Path>) -> Vec<Checkout> {
    let mut seen = HashSet::new();
    let lines = content.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    let resolve = |line| base.join(line).canonicalize().unwrap_or_else(|_| base.join(line));
    let roots: Vec<_> = lines.map(resolve).filter(|root| seen.insert(root.clone())).collect();
    let stem = |root: &Path| {
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let plain = name.replace(|it: char| !(it.is_alphanumeric() || "-_".contains(it)), "_");
        text::clip(&plain, 50).into_owned()
    };
    let stems: Vec<_> = roots.iter().map(|root| stem(root)).collect();
    let mut counts: HashMap<_, usize> = HashMap::new();
    stems.iter().for_each(|stem| *counts.entry(stem.to_ascii_lowercase()).or_default() += 1);
    let checkout = |(root, stem): (&PathBuf, &String)| {
        let is_distinct = !stem.is_empty() && counts.get(&stem.to_ascii_lowercase()) == Some(&1);
        // A workspace that holds both the stores and their checkouts can then be moved.
        let place = workspace.and_then(|it| root.strip_prefix(it).ok()).unwrap_or(root);
        let digest = blake3::hash(place.as_os_str().as_encoded_bytes()).to_hex();
        let folder = format!("{stem}-{}", &digest[..8]);
        let name = if is_distinct { stem.clone() } else { folder.clone() };
        Checkout { name, folder, root: root.clone() }
    };
    roots.iter().zip(&stems).map(checkout).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_on_stdin_is_never_cut_short() {
        assert!(read_whole(io::repeat(b'\n').take(MAX_BYTES)).is_ok());
        assert!(read_whole(io::repeat(b'\n').take(MAX_BYTES + 1)).is_err());
    }
}
