//! What differs between the working tree and its merge base with a ref.
//!
//! Git only lists names and hands over stored bytes. Its own comparisons pass files through the
//! filters that the repository names, so the comparing is done here.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail, ensure};

use super::git::{self, Index};
use super::history::{self, OldVersion, next_object};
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

/// The ref that `--since` names, and its merge base with HEAD.
pub struct BaseRef {
    root: PathBuf,
    /// How many folders the root is below the top of its repository.
    depth: usize,
    /// The commit that the ref names.
    tip: String,
    pub merge_base: String,
}

/// A file as it was at the merge base.
struct Original<'a> {
    path: &'a Path,
    object: &'a str,
    /// An estimate of its size, for batching.
    bytes: u64,
}

impl BaseRef {
    /// Resolves `reference` in the repository around `root`, which must be canonical.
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

    /// The bytes that the ref has for the path `name`, if it has one.
    pub fn read_at_tip(&self, name: &str) -> anyhow::Result<Option<Vec<u8>>> {
        let listing =
            git::run(self.git()?.args(["ls-tree", "-z", &self.tip, "--", &format!("./{name}")]))?;
        let is_file = objects(&listing, 1).values().all(|kind| kind == "blob");
        let object = objects(&listing, 2).into_values().next().filter(|_| is_file);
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
        let (mut likely, mut unlikely, mut hashes) = (Vec::new(), Vec::new(), HashMap::new());
        for (path, object) in &base {
            let is_staged = staged.get(path) == Some(object);
            let place = self.root.join(path);
            match self.content(path, inventory) {
                Some((hash, bytes)) => {
                    let originals = if is_staged { &mut likely } else { &mut unlikely };
                    originals.push(Original { path, object, bytes });
                    hashes.insert(path.as_path(), hash);
                }
                None if is_staged
                    && (place.symlink_metadata().is_ok() || sparse.contains(&place)) =>
                {
                    unchanged.insert(path.as_path());
                }
                None => {}
            }
        }
        let is_same = |path: &Path, blob: &[u8]| {
            hashes.get(path).is_some_and(|&hash| checks_out_as(blob, hash))
        };
        unchanged.extend(self.matching(&likely, is_same)?);
        // A partial clone may lack what is not checked out.
        unchanged.extend(self.matching(&unlikely, is_same).unwrap_or_default());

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

    /// The paths of the `originals` whose content passes `test`.
    fn matching<'a>(
        &self,
        mut originals: &[Original<'a>],
        test: impl Fn(&Path, &[u8]) -> bool,
    ) -> anyhow::Result<Vec<&'a Path>> {
        let mut matching = Vec::new();
        while !originals.is_empty() {
            let mut bytes = 0;
            let fitting = originals.iter().take_while(|original| {
                bytes += original.bytes;
                bytes <= BATCH_BYTES
            });
            let (batch, rest) = originals.split_at(fitting.count().max(1));
            let answer = history::cat_file(
                &self.root,
                "--batch=%(objectsize)",
                batch.iter().map(|it| it.object),
            )?;
            let mut answer = answer.as_slice();
            let paths = batch.iter().map(|original| original.path);
            matching.extend(
                paths.filter(|path| next_object(&mut answer).is_some_and(|blob| test(path, blob))),
            );
            originals = rest;
        }
        Ok(matching)
    }

    /// For each of `paths` and each folder above them, by its absolute path, whether the merge base has it.
    pub fn presence(&self, paths: &BTreeSet<String>) -> anyhow::Result<HashMap<PathBuf, bool>> {
        let base = objects(&self.list(&["ls-tree", "-z", "-r", &self.merge_base])?, 2);
        let places = paths.iter().flat_map(|path| Path::new(path).ancestors());
        let has = |place: &Path| {
            base.range(place.to_owned()..).next().is_some_and(|(it, _)| it.starts_with(place))
        };
        Ok(places.map(|place| (self.root.join(place), has(place))).collect())
    }

    /// What those of `paths` that were regular files held at the merge base.
    pub fn versions<'a>(
        &self,
        paths: impl Iterator<Item = &'a str>,
    ) -> anyhow::Result<Vec<OldVersion>> {
        let listing = self.list(&["ls-tree", "-z", "-r", &self.merge_base])?;
        let (modes, base) = (objects(&listing, 0), objects(&listing, 2));
        let files =
            paths.filter(|path| modes.get(Path::new(path)).is_some_and(|it| it.starts_with("100")));
        let objects: Vec<_> =
            files.filter_map(|path| Some((path, &**base.get(Path::new(path))?))).collect();
        Ok(history::read_versions(&self.root, &objects))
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

/// Whether `blob` has this hash once checked out.
fn checks_out_as(blob: &[u8], hash: ContentHash) -> bool {
    ContentHash::of(blob) == hash || history::checkout_hashes(blob).contains(&hash)
}
