//! Earlier versions of files, from git's stored objects.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::path::Path;

use anyhow::Context;

use super::{ContentHash, git, source_text};
use crate::support::text;

/// An earlier version is looked for in this many commits, and among this many versions of its file.
const COMMITS: &str = "--max-count=500";
const VERSIONS: usize = 12;

/// A file as it once was.
#[derive(Debug, Clone)]
pub struct OldVersion {
    pub path: String,
    pub text: String,
    /// Its hash as it is stored, and as a checkout with CRLF line ends has it.
    pub hashes: [ContentHash; 2],
}

impl OldVersion {
    pub(super) fn new(path: &str, blob: &[u8]) -> Self {
        Self {
            path: path.to_owned(),
            text: source_text(path, blob).into_owned(),
            hashes: checkout_hashes(blob),
        }
    }
}

pub(super) fn checkout_hashes(blob: &[u8]) -> [ContentHash; 2] {
    let with_crlf = blob.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    [ContentHash::of(blob), ContentHash::of(&with_crlf)]
}

/// The commit that is checked out at `root`, if git can tell.
pub fn head_commit(root: &Path) -> Option<String> {
    git::top_of(root)?;
    let answer =
        git::run(git::git(root, root).ok()?.args(["rev-parse", "--verify", "HEAD"])).ok()?;
    Some(text::decode(&answer).trim().to_owned())
}

/// For each of `paths`, the latest committed version that `is_wanted`. Where git cannot tell, there is none.
pub fn earlier_versions(
    root: &Path,
    paths: &[&str],
    is_wanted: impl Fn(&OldVersion) -> bool,
) -> HashMap<String, OldVersion> {
    let mut objects = recent_objects(root, paths).unwrap_or_default();
    let mut found = HashMap::new();
    for age in 0..VERSIONS {
        objects.retain(|path, versions| versions.len() > age && !found.contains_key(*path));
        let asked: Vec<_> =
            objects.iter().map(|(&path, versions)| (path, &*versions[age])).collect();
        let versions = read_versions(root, &asked).into_iter().filter(&is_wanted);
        found.extend(versions.map(|version| (version.path.clone(), version)));
    }
    found
}

/// The objects that each of `paths` has been, the latest first.
fn recent_objects<'a>(
    root: &Path,
    paths: &[&'a str],
) -> anyhow::Result<HashMap<&'a str, Vec<String>>> {
    let mut objects: HashMap<_, _> = paths.iter().map(|&path| (path, Vec::new())).collect();
    if paths.is_empty() || git::top_of(root).is_none() {
        return Ok(objects);
    }
    let options = "log -z --raw --root --no-abbrev --no-renames --relative --first-parent -m --no-show-signature --format=";
    let log =
        git::run(git::git(root, root)?.args(options.split(' ')).args([COMMITS, "HEAD", "--"]))?;
    let mut records = log.split(|&byte| byte == 0).map(String::from_utf8_lossy);
    while let Some((entry, path)) = records.find(|it| it.contains(':')).zip(records.next()) {
        let Some(known) = objects.get_mut(&*path) else { continue };
        let fields: Vec<_> = entry.split(' ').collect();
        for object in [3, 2].into_iter().filter_map(|column| fields.get(column)) {
            if known.last().is_none_or(|last| last != object) {
                known.push((*object).to_owned());
            }
        }
    }
    Ok(objects)
}

/// Reads each object as a version of its path. One that git lacks is passed over.
pub(super) fn read_versions(root: &Path, objects: &[(&str, &str)]) -> Vec<OldVersion> {
    let mut versions = Vec::new();
    for batch in objects.chunks(64) {
        let answer = cat_file(root, "--batch=%(objectsize)", batch.iter().map(|it| it.1))
            .unwrap_or_default();
        let mut answer = answer.as_slice();
        versions.extend(
            batch
                .iter()
                .filter_map(|(path, _)| Some(OldVersion::new(path, next_object(&mut answer)?))),
        );
    }
    versions
}

pub(super) fn cat_file<'a>(
    root: &Path,
    mode: &str,
    objects: impl Iterator<Item = &'a str>,
) -> anyhow::Result<Vec<u8>> {
    let mut request = tempfile::tempfile().context("cannot make a temporary file")?;
    writeln!(request, "{}", text::join(objects, "\n"))?;
    request.rewind()?;
    git::run_on(git::git(root, root)?.args(["cat-file", mode, "--buffer"]), request.into())
}

/// Takes a line with a size, and that many bytes. A missing object has only a line.
pub(super) fn next_object<'a>(answer: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (size, rest) = answer.split_at(memchr::memchr(b'\n', answer)? + 1);
    *answer = rest;
    let (object, rest) = rest.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
    *answer = rest.get(1..)?;
    Some(object)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_object_does_not_shift_the_others() {
        let mut answer = &b"2\na\n\nf00d missing\n0\n\n9\ncut"[..];
        let objects = [(); 5].map(|()| next_object(&mut answer));
        assert_eq!(objects, [Some(&b"a\n"[..]), None, Some(b""), None, None]);
    }
}
