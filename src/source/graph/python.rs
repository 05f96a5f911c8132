//! Python: absolute and relative imports.

use memchr::memmem;
use rayon::prelude::*;

use super::edge::{EdgeList, FileId};
use super::files::{Files, parent};
use super::lexer::Lexer;
use super::names::{Definitions, Map, Name, QualifiedName};
use super::scans::{Imports, Scan};
use crate::source::Language;
use crate::source::path::{Parts, Words, words};

const MAX_CLAUSE_BYTES: usize = 512;
const SOURCE_FOLDERS: [&str; 3] = ["src", "lib", "python"];
const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
/// The standard modules whose names projects like to reuse.
const STANDARD: Words = words!(
    "abc array ast asyncio base64 calendar code collections copy csv dataclasses datetime decimal
     email enum functools html http inspect io json locale logging math numbers operator os pickle
     platform profile queue random re resource secrets select signal socket ssl statistics string
     subprocess sys test time token trace types typing unittest uuid warnings xml",
);

/// `import a.b` gives `a.b`, and `from .a import b, c` gives `.a b` and `.a c`.
pub fn scan(text: &str) -> Imports {
    let mut imports = Imports::default();
    let mut lexer = Lexer::new(text, Language::Python);
    for offset in memmem::find_iter(text.as_bytes(), "import") {
        if !lexer.seek_word(offset, "import".len()) {
            continue;
        }
        let start = text.floor_char_boundary(offset.saturating_sub(MAX_CLAUSE_BYTES));
        let source = text.get(start..offset).and_then(from_clause);
        if lexer.eat(b'*') {
            imports.push(offset, &[source.unwrap_or_default()]);
            continue;
        }
        lexer.eat(b'(');
        loop {
            lexer.eat(b'\\');
            let Some(name) = lexer.path(".") else { break };
            match source {
                Some(source) => imports.push(offset, &[source, " ", name]),
                None => imports.push(offset, &[name]),
            }
            if lexer.eat_word("as") {
                lexer.word();
            }
            if !lexer.eat(b',') {
                break;
            }
        }
    }
    imports
}

/// The module of the `from` clause with which `before` ends.
fn from_clause(before: &str) -> Option<&str> {
    let before = before.trim_end_matches([' ', '\t']);
    let before = before.trim_end().strip_suffix('\\').map_or(before, str::trim_end);
    let rest = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
    rest.trim_end_matches([' ', '\t']).ends_with("from").then(|| before.get(rest.len()..))?
}

/// Modules and folders are known by the chain of their path from the repository's root.
pub struct Resolver<'a> {
    files: &'a Files<'a>,
    modules: Map<Name, FileId>,
    /// Each folder with Python below it, and whether it has an `__init__`.
    folders: Map<Name, bool>,
    /// The `__init__` of each top-level package that a project offers to others.
    offered: Definitions,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let ours = files.scans().filter(|(_, scan)| matches!(scan, Scan::Python(_)));
        let ours: Vec<_> = ours.map(|(id, _)| id).collect();
        let (mut modules, mut folders) = (Map::default(), Map::default());
        let mut packages = Vec::new();
        for &id in &ours {
            let file = Parts::of(files.path(id));
            let folder = Name::chain(files.folder(id), '/');
            if !folders.contains_key(&folder) {
                for above in Name::enclosing(files.folder(id), '/') {
                    folders.entry(above).or_insert(false);
                }
            }
            // `a.py` sorts before its stub `a.pyi`, and both before the package `a/`, which wins.
            if file.stem == "__init__" {
                if folders.insert(folder, true) != Some(true) {
                    modules.insert(folder, id);
                    packages.push(id);
                }
            } else if !file.extension.is_empty() {
                modules.entry(folder.join(Name::of(file.stem))).or_insert(id);
            }
        }
        let offered = packages.into_par_iter().filter_map(|id| {
            let base = parent(files.folder(id));
            let is_offered = folders.get(&Name::chain(base, '/')) != Some(&true)
                && !files.is_test(id)
                && (SOURCE_FOLDERS.contains(&Parts::of(base).name)
                    || PROJECT_FILES.iter().any(|name| files.at(base, name).is_some()));
            is_offered.then(|| (QualifiedName::at(Parts::of(files.folder(id)).name, '.'), id))
        });
        Self { files, offered: Definitions::new(offered), modules, folders }
    }

    pub fn link(&self, from: FileId, imports: &Imports, links: &mut EdgeList) {
        let above = Name::enclosing(self.files.folder(from), '/');
        let roots = self.roots(&above);
        let resolve = |import: &str| {
            let (module, name) = import.split_once(' ').unwrap_or((import, ""));
            let path = module.trim_start_matches('.');
            let within = |base: Name| {
                let module = base.along(path, '.');
                let found = self.modules.get(&module.along(name, '.'));
                found.or_else(|| self.modules.get(&module)).copied().filter(|&id| id != from)
            };
            match (module.len() - path.len()).checked_sub(1) {
                Some(levels) => within(*above.get(levels)?),
                None if path.is_empty() => None,
                None => {
                    let top = path.split('.').next()?;
                    // Inside a package, `import json` is the standard module even beside a `json.py`.
                    let in_root = |&(root, in_package): &(Name, bool)| {
                        within(root).filter(|_| !(in_package && STANDARD.has(top)))
                    };
                    roots
                        .iter()
                        .find_map(in_root)
                        .or_else(|| within(self.offering(from, top)?))
                        .or_else(|| self.in_root_package(path, name))
                }
            }
        };
        links.add_imports(imports.iter(), resolve);
    }

    /// Where absolute imports start, nearest first: the folders above that are not packages, and
    /// their source folders. Each comes with whether it lies inside a package.
    fn roots(&self, above: &[Name]) -> Vec<(Name, bool)> {
        let mut roots = Vec::new();
        let mut in_package = false;
        for &folder in above.iter().rev() {
            let is_package = self.folders.get(&folder) == Some(&true);
            in_package |= is_package;
            if !is_package || folder == Name::default() {
                let sources = SOURCE_FOLDERS.iter().map(|name| folder.join(Name::of(name)));
                let sources = sources.filter(|source| self.folders.get(source) == Some(&false));
                roots.extend(sources.chain([folder]).map(|root| (root, in_package)));
            }
        }
        roots.reverse();
        roots
    }

    /// The folder of another project that holds the package `top`.
    fn offering(&self, from: FileId, top: &str) -> Option<Name> {
        let found = self.files.nearest(from, self.offered.find(QualifiedName::at(top, '.')))?;
        (!STANDARD.has(top)).then(|| Name::chain(parent(self.files.folder(found)), '/'))
    }

    /// The audited folder may itself be a package.
    fn in_root_package(&self, path: &str, name: &str) -> Option<FileId> {
        self.modules.get(&Name::default())?;
        let (top, rest) = path.split_once('.').unwrap_or((path, ""));
        let module = (self.files.root_name()? == top).then(|| Name::chain(rest, '.'))?;
        self.modules.get(&module.along(name, '.')).or_else(|| self.modules.get(&module)).copied()
    }
}
