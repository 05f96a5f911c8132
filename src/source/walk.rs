//! Finding the files below the root. Only ignore files are read here.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, ensure};

use super::attributes::Attributes;
use super::git::{self, Index};
use super::ignores::Ignores;
use super::path::{Words, locations, shown, words};
use super::reader::OpenFolder;
use super::{OldVersion, Omission, Reason, names};
use crate::support::{files, text};

const GITIGNORE: &str = ".gitignore";
const GITATTRIBUTES: &str = ".gitattributes";
const AUDITORIGNORE: &str = ".auditorignore";
const VERSION_CONTROL: Words = words!(".git .hg .svn .jj");
const MAX_RULES_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone)]
pub struct ScanOptions {
    /// The absolute paths of our own output, which is left out.
    pub own_paths: Vec<PathBuf>,
    pub max_file_bytes: u64,
    pub max_files: usize,
}

/// How the audit of a change departs from the working tree, so that the change cannot exempt itself.
#[derive(Default)]
pub struct ChangeRules {
    /// What the base has in each rule file that the change touches, by absolute path.
    pub rule_files: HashMap<PathBuf, String>,
    /// The sorted paths of the files that are audited, whatever they look like.
    pub wanted: Vec<String>,
    /// The files that the change deletes. Each is listed as an empty file.
    pub deleted: Vec<OldVersion>,
    /// For each absolute path that the change touches, whether the base has it. A folder is left out as
    /// generated or copied only if the files that mark it say so both now and at the base.
    pub touched: HashMap<PathBuf, bool>,
}

impl ChangeRules {
    fn text(&self, folder: &Path, name: &str) -> io::Result<String> {
        self.rule_files
            .get(&folder.join(name))
            .cloned()
            .map_or_else(|| read_rules(folder, name), Ok)
    }

    /// Whether a walk would leave out the file at `path`, which is no longer there.
    pub fn excludes(&self, root: &Path, path: &str) -> bool {
        let (file, mut ignores, mut attributes) =
            (root.join(path), Ignores::default(), Attributes::default());
        let mut folders: Vec<_> =
            file.ancestors().skip(1).take_while(|it| it.starts_with(root)).collect();
        while let Some(folder) = folders.pop() {
            let name = shown(folder.strip_prefix(root).unwrap_or(folder));
            let is_known = names::folder_reason(
                &name,
                |_| false,
                |it| {
                    let mark = folder.with_file_name(it);
                    self.touched.get(&mark).copied().unwrap_or_else(|| mark.is_file())
                },
            )
            .is_some();
            if ignores.hides(folder, true) || (is_known && !ignores.asks_for(folder, true)) {
                return true;
            }
            ignores.add(folder, &self.text(folder, AUDITORIGNORE).unwrap_or_default());
            attributes.add(folder, &self.text(folder, GITATTRIBUTES).unwrap_or_default());
        }
        ignores.hides(&file, false) || attributes.reason(&file).is_some()
    }
}

#[derive(Default)]
pub struct Found {
    pub batches: Vec<Batch>,
    pub omissions: Vec<Omission>,
    pub warnings: Vec<String>,
}

/// The regular files of one folder, which is relative to the root.
pub struct Batch {
    pub folder: PathBuf,
    pub files: Vec<Candidate>,
}

pub struct Candidate {
    pub name: OsString,
    /// `.auditorignore` asks for the file, whatever it looks like.
    pub wanted: bool,
    /// `.gitattributes` says that the file is not generated or copied, whatever it looks like.
    pub hand_written: bool,
}

/// Lists the files below `root`, which must be canonical.
pub fn walk(root: &Path, options: &ScanOptions, change: &ChangeRules) -> anyhow::Result<Found> {
    let entries = list(root).with_context(|| format!("cannot read {}", root.display()))?;
    // An own path that is a link is not followed, or a link at the report's path would hide its target.
    let own_paths = options.own_paths.iter().filter_map(|path| locations(path).next());
    let walker = Walker {
        root,
        top: git::top_of(root),
        change,
        own_paths: own_paths.map(|path| path.components().collect::<PathBuf>().into()).collect(),
        max_files: options.max_files,
        file_count: AtomicUsize::new(0),
        found: Mutex::default(),
    };
    rayon::scope(|tasks| walker.visit(tasks, root, entries, walker.inherited_by_root()));
    ensure!(
        !walker.is_over_limit(),
        "{} holds more than {}: audit a smaller folder with --root, list folders in \
         {AUDITORIGNORE}, or raise max_files",
        root.display(),
        text::count(options.max_files, "file"),
    );
    Ok(std::mem::take(&mut *walker.found()))
}

struct Walker<'a> {
    root: &'a Path,
    change: &'a ChangeRules,
    /// The top of the repository that holds the root.
    top: Option<&'a Path>,
    /// These paths are normalised, so that their bytes can be compared.
    own_paths: Vec<OsString>,
    max_files: usize,
    file_count: AtomicUsize,
    found: Mutex<Found>,
}

/// What a folder inherits from those above it.
#[derive(Clone, Default)]
struct Inherited {
    git_rules: Ignores,
    audit_rules: Ignores,
    attributes: Attributes,
    /// The index is absent outside any repository, and empty if git failed.
    index: Option<Arc<Index>>,
    /// Git ignores the folder, which is entered only for what is tracked in it.
    ignored: bool,
}

impl Inherited {
    fn tracks(&self, path: &Path) -> bool {
        self.index.as_ref().is_some_and(|index| index.tracks(path))
    }
}

type Entries = Vec<(OsString, FileType)>;

impl Walker<'_> {
    fn inherited_by_root(&self) -> Inherited {
        let mut inherited = Inherited::default();
        let Some(top) = self.top else { return inherited };
        self.enter_repository(top, self.root, &mut inherited);
        let above: Vec<_> =
            self.root.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
        for folder in above.into_iter().rev() {
            self.add_rules(&mut inherited.git_rules, folder, GITIGNORE);
            inherited
                .attributes
                .add(folder, &self.change.text(folder, GITATTRIBUTES).unwrap_or_default());
        }
        if top != self.root {
            inherited.git_rules.uncover(self.root);
        }
        inherited
    }

    /// Loads the index and private rules of the repository at `top`, of which `folder` is walked.
    fn enter_repository(&self, top: &Path, folder: &Path, inherited: &mut Inherited) {
        let index = Index::read(folder, self.root);
        // Without the index, one machine's rules could hide tracked files.
        let global = index.is_ok().then(|| git::global_ignore_file(top, self.root)).flatten();
        let index = index.unwrap_or_else(|error| {
            let loss = "tracked files that .gitignore also matches are left out";
            self.warn(&top.join(".git"), format_args!("{error:#}; {loss}"));
            Index::default()
        });
        let is_missing = |path: &&PathBuf| !path.exists();
        for submodule in index.submodules.iter().filter(is_missing) {
            self.omit(submodule, true, Reason::AbsentSubmodule);
        }
        self.omit_absent(&index.skipped);
        inherited.index = Some(Arc::new(index));
        for file in global.into_iter().chain([git::exclude_file(top)]) {
            inherited
                .git_rules
                .add(top, &files::read_text(&file, MAX_RULES_BYTES).unwrap_or_default());
        }
    }

    /// Lists what a sparse checkout lacks of the sorted `paths`, and a missing folder only once.
    fn omit_absent(&self, paths: &[PathBuf]) {
        let mut listed: Option<&Path> = None;
        for path in paths {
            if listed.is_some_and(|folder| path.starts_with(folder)) {
                continue;
            }
            listed = path.ancestors().take_while(|it| it.symlink_metadata().is_err()).last();
            if let Some(absent) = listed {
                self.omit(absent, absent != path, Reason::NotCheckedOut);
            }
        }
    }

    fn visit<'s>(
        &'s self,
        tasks: &rayon::Scope<'s>,
        folder: &Path,
        entries: Entries,
        mut inherited: Inherited,
    ) {
        let has_rules =
            |name| holds(&entries, name) || self.change.rule_files.contains_key(&folder.join(name));
        for (rules, name) in
            [(&mut inherited.git_rules, GITIGNORE), (&mut inherited.audit_rules, AUDITORIGNORE)]
        {
            if has_rules(name) {
                self.add_rules(rules, folder, name);
            }
        }
        if has_rules(GITATTRIBUTES) {
            inherited
                .attributes
                .add(folder, &self.change.text(folder, GITATTRIBUTES).unwrap_or_default());
        }
        let mut files = Vec::new();
        for (name, file_type) in entries {
            let path = folder.join(&name);
            let is_history = name.to_str().is_some_and(|name| VERSION_CONTROL.has(name));
            let is_folder = file_type.is_dir();
            let is_own = self.own_paths.iter().any(|own| own == path.as_os_str());
            if is_own && is_folder && inherited.tracks(&path) {
                self.omit(&path, true, Reason::Artifacts);
            }
            if is_history || is_own {
                continue;
            }
            let ignored = inherited.ignored || inherited.git_rules.hides(&path, is_folder);
            if ignored && !inherited.tracks(&path) {
                self.omit(&path, is_folder, Reason::Ignored);
            } else if inherited.audit_rules.hides(&path, is_folder) {
                self.omit(&path, is_folder, Reason::AuditorIgnored);
            } else if is_folder {
                let inherited = Inherited { ignored, ..inherited.clone() };
                tasks.spawn(move |tasks| {
                    if let Err(reason) = self.descend(tasks, &path, inherited) {
                        self.omit(&path, true, reason);
                    }
                });
            } else if names::is_local_environment(&name.to_string_lossy())
                && !inherited.tracks(&path)
            {
                self.omit(&path, false, Reason::LocalEnvironment);
            } else if file_type.is_file() {
                let wanted = inherited.audit_rules.asks_for(&path, false);
                let hand_written = [Reason::Generated, Reason::Vendored]
                    .iter()
                    .any(|it| inherited.attributes.denies(&path, *it));
                match inherited.attributes.reason(&path).filter(|_| !wanted) {
                    Some(reason) => self.omit(&path, false, reason),
                    None => files.push(Candidate { name, wanted, hand_written }),
                }
            } else if file_type.is_symlink() {
                self.omit(&path, false, Reason::Symlink);
            } else {
                self.omit(&path, false, Reason::SpecialFile);
            }
        }
        if !files.is_empty() {
            files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
            self.file_count.fetch_add(files.len(), Ordering::Relaxed);
            self.found().batches.push(Batch { folder: self.relative(folder).to_owned(), files });
        }
    }

    /// Walks a folder below the root, or says why not.
    fn descend<'s>(
        &'s self,
        tasks: &rayon::Scope<'s>,
        folder: &Path,
        mut inherited: Inherited,
    ) -> Result<(), Reason> {
        if self.is_over_limit() {
            return Ok(());
        }
        let wanted = inherited.audit_rules.asks_for(folder, true);
        let entries = list(folder);
        let has = |name: &str| entries.as_ref().is_ok_and(|entries| holds(entries, name));
        let is_beside = |name: &str| folder.with_file_name(name).is_file();
        // An untracked mark is a local tool's, and no pull request brings one.
        let at_base = |mark: PathBuf, now: bool| match self.change.touched.get(&mark) {
            Some(&was_there) => was_there || (now && !inherited.tracks(&mark)),
            None => now,
        };
        let had = |name: &str| at_base(folder.join(name), has(name));
        let was_beside = |name: &str| at_base(folder.with_file_name(name), is_beside(name));
        let path = shown(self.relative(folder));
        if !wanted
            && let Some(reason) = names::folder_reason(&path, has, is_beside)
            && names::folder_reason(&path, had, was_beside).is_some()
            && !inherited.attributes.denies(&folder.join("\u{1}"), reason)
        {
            return Err(reason);
        }
        let entries = entries?;
        let is_submodule =
            inherited.index.as_ref().is_some_and(|git| git.submodules.contains(folder));
        if entries.is_empty() && (is_submodule || self.is_declared_submodule(folder)) {
            return Err(Reason::AbsentSubmodule);
        }
        // Files that the outer repository tracks are its own, whatever lies beside them.
        if holds(&entries, ".git") && (is_submodule || !inherited.tracks(folder)) {
            if !wanted && inherited.index.is_some() {
                if is_submodule || self.is_declared_submodule(folder) {
                    return Err(Reason::Submodule);
                }
                if git::shared_git_folder(folder).is_some() {
                    return Err(Reason::Worktree);
                }
            }
            self.enter_repository(folder, folder, &mut inherited);
            inherited.ignored = false;
        }
        self.visit(tasks, folder, entries, inherited);
        Ok(())
    }

    /// An archive of a repository has no index, but still has its `.gitmodules`.
    fn is_declared_submodule(&self, folder: &Path) -> bool {
        let declared = read_rules(self.root, ".gitmodules").unwrap_or_default();
        declared.lines().filter_map(|line| line.split_once('=')).any(|(key, value)| {
            key.trim() == "path"
                && Path::new(value.trim().trim_matches('"')) == self.relative(folder)
        })
    }

    fn add_rules(&self, rules: &mut Ignores, folder: &Path, name: &str) {
        match self.change.text(folder, name) {
            Ok(text) => {
                if let Some(fault) = rules.add(folder, &text).first() {
                    self.warn(&folder.join(name), format_args!("a rule is skipped: {fault}"));
                }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => self.warn(&folder.join(name), format_args!("not applied: {error}")),
        }
    }

    fn omit(&self, path: &Path, is_folder: bool, reason: Reason) {
        let mut path = shown(self.relative(path));
        if is_folder {
            path.push('/');
        }
        self.found().omissions.push(Omission { path, reason });
    }

    fn warn(&self, path: &Path, problem: impl Display) {
        let warning = format!("{}: {problem}", shown(self.relative(path)));
        self.found().warnings.push(text::printable(&warning).into_owned());
    }

    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.root).unwrap_or(path)
    }

    fn is_over_limit(&self) -> bool {
        self.file_count.load(Ordering::Relaxed) > self.max_files
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn list(folder: &Path) -> io::Result<Entries> {
    fs::read_dir(folder)?
        .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))))
        .collect()
}

fn holds(entries: &Entries, name: &str) -> bool {
    entries.iter().any(|(entry, _)| entry == name)
}

/// Like git, this does not follow a link.
fn read_rules(folder: &Path, name: &str) -> io::Result<String> {
    let bytes =
        OpenFolder::below(folder, Path::new(""))?.read(OsStr::new(name), MAX_RULES_BYTES)?;
    Ok(text::decode(&bytes).into_owned())
}
