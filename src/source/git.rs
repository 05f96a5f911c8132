//! What git tracks, asked so that nothing in the repository can run.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, bail, ensure};

use super::path::{Words, locations, words};
use crate::support::{files, text};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_LISTING_BYTES: u64 = 1 << 30;
const MAX_NOTE_BYTES: u64 = 64 << 10;
const SUBMODULE_MODE: &[u8] = b"160000 ";
const SKIP_WORKTREE_TAG: &[u8] = b"S ";
/// These files only keep a folder in git, so tracking them does not count.
const PLACEHOLDERS: Words = words!(".gitkeep .gitignore");
/// Git needs these variables to find the user's own settings.
const KEPT_VARIABLES: Words =
    words!("HOME XDG_CONFIG_HOME GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM");

/// These settings override the repository's own, which could name a program to run.
const SETTINGS: [&str; 4] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "protocol.allow=never",
    "safe.bareRepository=explicit",
];

/// Whether the checkout around `root` supplies `path`: it, or a repository within it, tracks
/// something at or under `path` (but for a placeholder), or a link above it. False with no
/// repository; an error when git cannot tell.
pub fn tracked_by_git(root: &Path, path: &Path) -> anyhow::Result<bool> {
    let real_root =
        root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    let Some(top) = top_of(&real_root) else { return Ok(false) };
    let written = real_root.join(path.strip_prefix(root).unwrap_or(path));
    let mut places: BTreeSet<PathBuf> = locations(&written).collect();
    places.insert(written);
    let above = places.iter().flat_map(|place| place.ancestors());
    let repositories: BTreeSet<_> = above.filter(|it| it.starts_with(top) && is_top(it)).collect();
    for repository in repositories {
        let index = Index::read(repository, &real_root)?;
        if places.iter().any(|place| index.supplies(place)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn fold_case(name: &[u8]) -> String {
    String::from_utf8_lossy(name).to_uppercase().to_lowercase()
}

fn is_top(folder: &Path) -> bool {
    folder.join(".git").symlink_metadata().is_ok()
}

/// The top folder of the repository that holds `folder`.
pub fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| is_top(above))
}

/// For a linked worktree at `top`, the git folder that it shares with the main one.
pub fn shared_git_folder(top: &Path) -> Option<PathBuf> {
    let own = git_folder(top);
    let shared = files::read_text(&own.join("commondir"), MAX_NOTE_BYTES).ok()?;
    Some(own.join(shared.trim_end()))
}

/// The file of ignore rules that is private to the clone at `top`.
pub fn exclude_file(top: &Path) -> PathBuf {
    shared_git_folder(top).unwrap_or_else(|| git_folder(top)).join("info/exclude")
}

/// The file that `core.excludesFile` names for the repository at `top`, or git's default for it.
pub fn global_ignore_file(top: &Path, root: &Path) -> Option<PathBuf> {
    let named = run(git(top, root).ok()?.args(["config", "-z", "--path", "core.excludesFile"]));
    let file = match named {
        Ok(named) => PathBuf::from(OsStr::from_bytes(named.strip_suffix(b"\0")?)),
        Err(_) => {
            let settings = env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty());
            let default = || Some(env::home_dir()?.join(".config"));
            settings.map(PathBuf::from).or_else(default)?.join("git/ignore")
        }
    };
    // The file is often a link into a repository of dotfiles.
    top.join(file).canonicalize().ok()
}

fn git_folder(top: &Path) -> PathBuf {
    let pointer = files::read_text(&top.join(".git"), MAX_NOTE_BYTES).unwrap_or_default();
    top.join(pointer.strip_prefix("gitdir:").map_or(".git", str::trim))
}

/// The paths that git tracks below one folder. Its methods take absolute paths.
#[derive(Default)]
pub struct Index {
    folder: PathBuf,
    entries: BTreeSet<Vec<u8>>,
    pub submodules: BTreeSet<PathBuf>,
    /// A sparse checkout may lack these paths.
    pub skipped: Vec<PathBuf>,
}

impl Index {
    /// Lists what git tracks below `folder`, without running any program of the checkout around `root`.
    pub fn read(folder: &Path, root: &Path) -> anyhow::Result<Self> {
        let listing = run(git(folder, root)?.args(["ls-files", "--stage", "-t", "-z"]))?;
        let mut index = Self { folder: folder.to_owned(), ..Self::default() };
        for record in listing.split(|&byte| byte == 0) {
            let Some(path) = record.splitn(2, |&byte| byte == b'\t').nth(1) else { continue };
            let Some((tag, mode)) = record.split_at_checked(2) else { continue };
            if mode.starts_with(SUBMODULE_MODE) {
                index.submodules.insert(folder.join(OsStr::from_bytes(path)));
            } else if tag == SKIP_WORKTREE_TAG {
                index.skipped.push(folder.join(OsStr::from_bytes(path)));
            }
            index.entries.insert(path.to_vec());
        }
        Ok(index)
    }

    /// Whether anything at or under `path` is tracked.
    pub fn tracks(&self, path: &Path) -> bool {
        let Some(key) = self.key(path) else { return false };
        let prefix = if key.is_empty() { Vec::new() } else { [key, b"/"].concat() };
        let from = (Bound::Included(prefix.as_slice()), Bound::Unbounded);
        let next = self.entries.range::<[u8], _>(from).next();
        self.lists(path) || next.is_some_and(|entry| entry.starts_with(&prefix))
    }

    /// Whether a checkout would write at or under `path`. Case is ignored, as some file systems do.
    fn supplies(&self, path: &Path) -> bool {
        let fold = |name: &[u8]| PathBuf::from(fold_case(name));
        let Some(wanted) = self.key(path).map(fold) else { return false };
        self.entries.iter().any(|entry| {
            let folded = fold(entry);
            // A submodule that is checked out has an index of its own to ask.
            let answers_itself = || {
                let place = self.folder.join(OsStr::from_bytes(entry));
                self.submodules.contains(&place) && is_top(&place)
            };
            match folded.strip_prefix(&wanted) {
                Ok(below) => !PLACEHOLDERS.has(&below.to_string_lossy()),
                Err(_) => wanted.starts_with(&folded) && !answers_itself(),
            }
        })
    }

    fn lists(&self, path: &Path) -> bool {
        self.key(path).is_some_and(|key| self.entries.contains(key))
    }

    fn key<'a>(&self, path: &'a Path) -> Option<&'a [u8]> {
        Some(path.strip_prefix(&self.folder).ok()?.as_os_str().as_bytes())
    }
}

/// A git that the checkout around `root` cannot have supplied, and the PATH to give it.
fn find_git(root: &Path) -> anyhow::Result<(PathBuf, OsString)> {
    // A repository at the home folder holds the user's own dotfiles and programs.
    let home = env::home_dir().and_then(|home| home.canonicalize().ok());
    let untrusted = top_of(root).filter(|&top| Some(top) != home.as_deref()).unwrap_or(root);
    let search = trusted_folders(&env::var_os("PATH").unwrap_or_default(), untrusted);
    let search = env::join_paths(search)?;
    let program = which::which_in_all("git", Some(&search), "/")
        .ok()
        .and_then(|mut found| found.find(|program| is_outside(program, untrusted)));
    match program {
        Some(program) => Ok((program, search)),
        None if which::which("git").is_ok() => {
            bail!("the only git on PATH could come from the audited repository, and is not run")
        }
        None => bail!("git is not on PATH"),
    }
}

/// A git command in `folder`. Give it only verbs that read no file through a filter.
pub fn git(folder: &Path, root: &Path) -> anyhow::Result<Command> {
    let (program, search) = find_git(root)?;
    let mut command = Command::new(program);
    let kept = env::vars_os().filter(|(name, _)| KEPT_VARIABLES.has(&name.to_string_lossy()));
    command.current_dir(folder).env_clear().envs(kept).env("PATH", search);
    // In a container the checkout is often another user's. Git refuses it for fear of its
    // settings, which are taken for hostile here whoever owns them.
    let mut owned_by_anyone = OsString::from("safe.directory=");
    owned_by_anyone.push(top_of(folder).unwrap_or(folder));
    command.arg("-c").arg(owned_by_anyone);
    // A partial clone would otherwise fetch what it lacks, by a transport of its own choosing.
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")]);
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    Ok(command)
}

fn trusted_folders(search: &OsStr, untrusted: &Path) -> Vec<PathBuf> {
    env::split_paths(search)
        .filter(|folder| folder.is_absolute() && is_outside(folder, untrusted))
        .collect()
}

fn is_outside(path: &Path, folder: &Path) -> bool {
    locations(path).all(|place| !place.starts_with(folder))
}

pub fn run(command: &mut Command) -> anyhow::Result<Vec<u8>> {
    run_on(command, Stdio::null())
}

pub fn run_on(command: &mut Command, input: Stdio) -> anyhow::Result<Vec<u8>> {
    command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().context("cannot start git")?;
    let output = await_output(&mut child, Instant::now() + TIMEOUT);
    // Both calls do nothing if git has already exited.
    let _ = child.kill();
    let _ = child.wait();
    output
}

fn await_output(child: &mut Child, deadline: Instant) -> anyhow::Result<Vec<u8>> {
    let stdout = drain(child.stdout.take(), MAX_LISTING_BYTES)?;
    let stderr = drain(child.stderr.take(), MAX_NOTE_BYTES)?;
    let left = || deadline.saturating_duration_since(Instant::now());
    let late = || format!("git did not answer within {}s", TIMEOUT.as_secs());
    let output = stdout.recv_timeout(left()).ok().with_context(late)??;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        ensure!(!left().is_zero(), late());
        thread::sleep(Duration::from_millis(1));
    };
    if status.success() {
        return Ok(output);
    }
    let complaint = stderr.recv_timeout(left()).ok().and_then(Result::ok).unwrap_or_default();
    match text::decode(&complaint).lines().next() {
        Some(line) => bail!("git failed: {}", text::printable(&text::clip(line, 200))),
        None => bail!("git failed ({status})"),
    }
}

fn drain(
    pipe: Option<impl Read + Send + 'static>,
    limit: u64,
) -> anyhow::Result<mpsc::Receiver<io::Result<Vec<u8>>>> {
    let pipe = pipe.context("git has no output pipe")?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let _ = sender.send(pipe.take(limit).read_to_end(&mut bytes).map(|_| bytes));
    })?;
    Ok(receiver)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn never_looks_for_git_in_the_repository() {
        let folder = tempfile::tempdir().unwrap();
        let outside = folder.path().canonicalize().unwrap();
        let root = outside.join("repo");
        std::fs::create_dir_all(root.join("bin")).unwrap();
        std::os::unix::fs::symlink(root.join("bin"), outside.join("link")).unwrap();
        let search = format!(":.:bin:{0}/repo/bin:{0}/link:{0}", outside.display());
        assert_eq!(trusted_folders(search.as_ref(), &root), [outside]);
    }

    #[test]
    fn gives_up_on_a_program_that_does_not_answer() {
        let mut child = Command::new("/bin/cat")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let error = await_output(&mut child, Instant::now()).unwrap_err();
        child.wait().unwrap();
        assert!(error.to_string().contains("did not answer"), "{error}");
    }
}
