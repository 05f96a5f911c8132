//! What differs between the working tree and the commit at which it left a ref.
//!
//! Git only lists names and hands over stored bytes. Its own comparisons pass files through the
//! filters that the repository names, so the comparing is done here.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail, ensure};

use super::git::{self, Index};
use super::path::shown;
use super::{ContentHash, Inventory, Reason};
use crate::support::{files, text};

/// The files that decide what is excluded. The first is not read above the root.
pub const RULE_FILES: [&str; 3] = [".auditorignore", ".gitignore", ".gitattributes"];
/// A larger file that is not source is taken to be as it was staged.
const MAX_OTHER_BYTES: u64 = 1 << 20;
const BATCH_BYTES: u64 = 32 << 20;
/// A shallow clone usually follows one branch, so `--unshallow` alone would not bring the ref.
const DEEPEN: &str = "run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, \
                      or set fetch-depth: 0 in GitHub Actions";

/// Where HEAD and a ref parted.
pub struct Fork {
    root: PathBuf,
    /// How many folders the root is below the top of its repository.
    depth: usize,
    /// The commit that the ref names.
    tip: String,
    pub merge_base: String,
}

/// A file that is the same as at the merge base if it has the content of `object`.
struct Suspect<'a> {
    path: &'a Path,
    object: &'a str,
    hash: ContentHash,
    bytes: u64,
}

impl Fork {
    /// `root` must be canonical.
    pub fn find(root: &Path, reference: &str) -> anyhow::Result<Self> {
        ensure!(
            !reference.is_empty() && !reference.starts_with(['-', '^']),
            "that is no ref; name a branch, a tag or a commit, such as origin/main"
        );
        let top = git::top_of(root).with_context(|| {
            format!("{} is not in a git repository; audit all of it instead", root.display())
        })?;
        let ask = |args: &[&str]| {
            let answer = git::run(git::git(root, root)?.args(args))?;
            anyhow::Ok(text::decode(&answer).trim().to_owned())
        };
        let is_shallow = ask(&["rev-parse", "--is-shallow-repository"])? == "true";
        let commit = |name: &str| ask(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]);
        let head = commit("HEAD").ok().context("the current branch has no commit yet")?;
        let tip = match commit(reference) {
            Ok(tip) => tip,
            Err(_) if is_shallow => bail!("this shallow clone has no such commit; {DEEPEN}"),
            Err(_) => bail!("git knows no such commit; check the name, or fetch it"),
        };
        let merge_base = match ask(&["merge-base", &tip, &head]) {
            Ok(base) => base,
            Err(_) if is_shallow => bail!("this shallow clone has no merge base for it; {DEEPEN}"),
            Err(error) => bail!("it has no merge base with HEAD ({error}); name an ancestor"),
        };
        let depth = root.ancestors().take_while(|&folder| folder != top).count();
        Ok(Self { root: root.to_owned(), depth, tip, merge_base })
    }

    /// The bytes that the ref has for the file `name` in the root, if it has one.
    pub fn read_at_tip(&self, name: &str) -> anyhow::Result<Option<Vec<u8>>> {
        let listing = git::run(self.git()?.args(["ls-tree", "-z", &self.tip, "--", name]))?;
        let object = objects(&listing, 2).into_values().next();
        object.map(|it| git::run(self.git()?.args(["cat-file", "blob", &it]))).transpose()
    }

    /// The paths that were added, edited or deleted, committed or not. A rename is two of them.
    /// Rule files above the root are among them, as `../.gitignore`.
    pub fn changed(&self, inventory: &Inventory) -> anyhow::Result<BTreeSet<String>> {
        let base = objects(&self.list(&["ls-tree", "-z", "-r", &self.merge_base])?, 2);
        let staged = objects(&self.list(&["ls-files", "-z", "--stage"])?, 1);
        let untracked = self.list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let sparse: BTreeSet<_> =
            Index::read(&self.root, &self.root)?.skipped.into_iter().collect();

        let mut unchanged = BTreeSet::new();
        let (mut likely, mut unlikely) = (Vec::new(), Vec::new());
        for (path, object) in &base {
            let is_staged = staged.get(path) == Some(object);
            let place = self.root.join(path);
            match self.content(path, inventory) {
                Some((hash, bytes)) => {
                    let suspects = if is_staged { &mut likely } else { &mut unlikely };
                    suspects.push(Suspect { path, object, hash, bytes });
                }
                None if is_staged
                    && (place.symlink_metadata().is_ok() || sparse.contains(&place)) =>
                {
                    unchanged.insert(path.as_path());
                }
                None => {}
            }
        }
        unchanged.extend(self.unchanged(&likely)?);
        // A partial clone may lack what is not checked out.
        unchanged.extend(self.unchanged(&unlikely).unwrap_or_default());

        let untracked = records(&untracked).map(|name| Path::new(OsStr::from_bytes(name)));
        let sources = inventory.files.iter().map(|file| Path::new(&file.path));
        let known = base.keys().chain(staged.keys()).map(PathBuf::as_path);
        let all = known.chain(untracked).chain(sources);
        // What cannot be read cannot be shown to be the same.
        let closed = inventory.unreadable.iter().filter(|it| it.reason != Reason::NonUtf8Name);
        let changed = all.filter(|path| !unchanged.contains(path)).map(shown);
        Ok(changed.chain(closed.map(|it| it.path.clone())).collect())
    }

    /// The hash and the size of a file that is worth comparing.
    fn content(&self, path: &Path, inventory: &Inventory) -> Option<(ContentHash, u64)> {
        if let Some(file) = path.to_str().and_then(|path| inventory.file(path)) {
            return Some((file.hash, file.bytes));
        }
        let place = Some(self.root.join(path)).filter(|place| !place.is_symlink())?;
        let bytes = files::read_bounded(&place, MAX_OTHER_BYTES).ok()?;
        Some((ContentHash::of(&bytes), bytes.len() as u64))
    }

    fn unchanged<'a>(&self, mut suspects: &[Suspect<'a>]) -> anyhow::Result<Vec<&'a Path>> {
        let mut unchanged = Vec::new();
        while !suspects.is_empty() {
            let mut bytes = 0;
            let fitting = suspects.iter().take_while(|suspect| {
                bytes += suspect.bytes;
                bytes <= BATCH_BYTES
            });
            let (batch, rest) = suspects.split_at(fitting.count().max(1));
            let mut request = tempfile::tempfile().context("cannot make a temporary file")?;
            writeln!(request, "{}", text::join(batch.iter().map(|it| it.object), "\n"))?;
            request.rewind()?;
            let args = ["cat-file", "--batch=%(objectsize)", "--buffer"];
            let answer = git::run_on(self.git()?.args(args), request.into())?;
            let mut answer = answer.as_slice();
            let same = batch.iter().filter(|suspect| {
                next_object(&mut answer).is_some_and(|blob| checks_out_as(blob, suspect.hash))
            });
            unchanged.extend(same.map(|suspect| suspect.path));
            suspects = rest;
        }
        Ok(unchanged)
    }

    /// Lists what is below the root, and the rule files above it.
    fn list(&self, args: &[&str]) -> anyhow::Result<Vec<u8>> {
        let [_, inherited @ ..] = RULE_FILES;
        let above = (1..=self.depth).flat_map(|up| inherited.map(|name| "../".repeat(up) + name));
        git::run(self.git()?.args(args).args(["--", "."]).args(above))
    }

    fn git(&self) -> anyhow::Result<Command> {
        git::git(&self.root, &self.root)
    }
}

fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// By path, the object that each record names in this column.
fn objects(listing: &[u8], column: usize) -> BTreeMap<PathBuf, String> {
    let entry = |record: &[u8]| {
        let mut halves = record.splitn(2, |&byte| byte == b'\t');
        let object = str::from_utf8(halves.next()?).ok()?.split(' ').nth(column)?;
        Some((OsStr::from_bytes(halves.next()?).into(), object.to_owned()))
    };
    records(listing).filter_map(entry).collect()
}

/// Takes a line with a size, and that many bytes. A missing object has only a line.
fn next_object<'a>(answer: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (size, rest) = answer.split_at(memchr::memchr(b'\n', answer)? + 1);
    *answer = rest;
    let (object, rest) = rest.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
    *answer = rest.get(1..)?;
    Some(object)
}

/// Git may write a file out with CRLF.
fn checks_out_as(blob: &[u8], hash: ContentHash) -> bool {
    let with_crlf = || blob.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    ContentHash::of(blob) == hash || ContentHash::of(&with_crlf()) == hash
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
