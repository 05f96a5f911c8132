//! Where a JavaScript specifier leads: by its path, a `tsconfig.json` or a `package.json`.

use rayon::prelude::*;
use serde_json::Value;

use super::edge::{EdgeList, FileId};
use super::files::{Files, ancestors, join, parent};
use super::names::{Definitions, Map, Name, QualifiedName};
use super::scans::{Imports, Scan};
use crate::source::path::{Parts, Words, words};

/// Extensions are tried in this order.
const EXTENSIONS: [&str; 11] =
    [".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".vue", ".svelte", ".d.ts"];
/// Manifests point at build output, whose source is what the inventory holds.
const OUTPUT_FOLDERS: Words = words!("dist build lib out esm cjs es types");
/// Packages in these folders borrow the names of real ones.
const SAMPLE_FOLDERS: Words = words!("example examples fixture fixtures template templates");
/// A folder's compiler settings may be spread over these files.
const CONFIG_NAMES: [&str; 4] =
    ["tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json"];
const MAX_CONFIGS: usize = 16;
const MAX_TARGETS: usize = 8;

/// Specifiers, each with at most one `*`, and what they stand for.
#[derive(Default)]
struct Aliases {
    exact: Map<String, Vec<String>>,
    /// Maps the text before the `*` to the text after it and the targets.
    patterns: Map<String, (String, Vec<String>)>,
}

impl Aliases {
    fn new(table: &Value) -> Self {
        let mut aliases = Self::default();
        for (key, value) in table.as_object().into_iter().flatten() {
            let targets = strings(value);
            if let Some((prefix, suffix)) = key.split_once('*') {
                aliases.patterns.entry(prefix.into()).or_insert((suffix.into(), targets));
            } else {
                aliases.exact.insert(key.clone(), targets);
            }
        }
        aliases
    }

    /// Looks a specifier up by its exact key, or else by the pattern with the longest prefix.
    fn expand(&self, specifier: &str) -> Vec<String> {
        let by_pattern = |length: usize| {
            let (prefix, rest) = specifier.split_at_checked(length)?;
            let (suffix, targets) = self.patterns.get(prefix)?;
            let star = rest.strip_suffix(suffix)?;
            Some(targets.iter().map(|target| target.replacen('*', star, 1)).collect())
        };
        match self.exact.get(specifier) {
            Some(targets) => targets.clone(),
            None if self.patterns.is_empty() => Vec::new(),
            None => (0..=specifier.len()).rev().find_map(by_pattern).unwrap_or_default(),
        }
    }
}

/// The strings in `value`, under whatever conditions.
fn strings(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings).take(MAX_TARGETS).collect(),
        Value::Object(items) => items.values().flat_map(strings).take(MAX_TARGETS).collect(),
        _ => Vec::new(),
    }
}

struct Package {
    name: Option<QualifiedName>,
    entries: Vec<String>,
    exports: Aliases,
    imports: Aliases,
}

impl Package {
    fn parse(text: &str) -> Option<Self> {
        let manifest: Value = serde_json::from_str(text).ok()?;
        let field = |name: &str| manifest.get(name).unwrap_or(&Value::Null);
        let exports = field("exports");
        let has_subpaths =
            exports.as_object().is_some_and(|it| it.keys().any(|key| key.starts_with('.')));
        let main_export = if has_subpaths { exports.get(".") } else { Some(exports) };
        let entries = main_export.into_iter().chain(["source", "module", "main"].map(field));
        Some(Self {
            name: field("name").as_str().map(|name| QualifiedName::new(Name::default(), name)),
            entries: entries.flat_map(strings).chain(["index", "src"].map(String::from)).collect(),
            exports: Aliases::new(exports),
            imports: Aliases::new(field("imports")),
        })
    }
}

/// One `tsconfig.json`, without what it inherits.
struct Config {
    extends: Vec<String>,
    base_url: Option<String>,
    paths: Option<Aliases>,
}

impl Config {
    fn parse(folder: &str, text: &str) -> Option<Self> {
        let config: Value = jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()?;
        let base_url = config.pointer("/compilerOptions/baseUrl").and_then(Value::as_str);
        Some(Self {
            extends: config.get("extends").map(strings).unwrap_or_default(),
            base_url: base_url.and_then(|base| join(folder, base)),
            paths: config.pointer("/compilerOptions/paths").map(Aliases::new),
        })
    }
}

/// The configs from which a folder gets each setting.
#[derive(Clone, Copy)]
struct Project {
    base_url: Option<FileId>,
    paths: Option<FileId>,
}

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    /// Files by their path without extension, with a rank. An index file is also under its folder.
    modules: Map<&'a str, (usize, FileId)>,
    packages: Map<&'a str, Package>,
    by_name: Definitions,
    configs: Map<FileId, Config>,
    projects: Map<&'a str, Project>,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let manifests = files.manifests("package.json");
        let packages: Vec<_> =
            manifests.filter_map(|(id, text)| Some((id, Package::parse(&text)?))).collect();
        let named = packages.par_iter().filter_map(|&(id, ref package)| {
            let is_sample = files.is_test(id) || Parts::of(files.path(id)).is_under(SAMPLE_FOLDERS);
            Some((package.name.filter(|_| !is_sample)?, id))
        });
        let mut resolver = Self {
            files,
            modules: modules(files),
            by_name: Definitions::new(named),
            packages: packages.into_iter().map(|(id, it)| (files.folder(id), it)).collect(),
            configs: Map::default(),
            projects: Map::default(),
        };
        resolver.load_projects();
        resolver
    }

    fn load_projects(&mut self) {
        let files = self.files;
        let is_config = |path: &str| {
            path.ends_with("config.json") && CONFIG_NAMES.contains(&Parts::of(path).name)
        };
        let found = files.par_iter().filter(|(_, path)| is_config(path));
        for folder in found.map(|(_, path)| parent(path)).collect::<Vec<_>>() {
            let mut project = Project { base_url: None, paths: None };
            let mut pending: Vec<_> =
                CONFIG_NAMES.iter().rev().filter_map(|name| files.at(folder, name)).collect();
            for _ in 0..MAX_CONFIGS {
                let Some(id) = pending.pop() else { break };
                if !self.configs.contains_key(&id) {
                    let config = files.text(id).and_then(|it| Config::parse(files.folder(id), &it));
                    self.configs.extend(config.map(|config| (id, config)));
                }
                let Some(config) = self.configs.get(&id) else { continue };
                project.base_url = project.base_url.or(config.base_url.as_ref().map(|_| id));
                project.paths = project.paths.or(config.paths.as_ref().map(|_| id));
                pending.extend(config.extends.iter().filter_map(|base| self.extended(id, base)));
            }
            self.projects.insert(folder, project);
        }
    }

    fn extended(&self, from: FileId, specifier: &str) -> Option<FileId> {
        let (folder, path) = if specifier.starts_with('.') {
            (self.files.folder(from), specifier)
        } else {
            self.package_of(from, specifier)?
        };
        let mut endings = ["", ".json", "/tsconfig.json"].into_iter();
        endings.find_map(|ending| self.files.at(folder, &format!("./{path}{ending}")))
    }

    pub fn link(&self, from: FileId, specifiers: &Imports, links: &mut EdgeList) {
        let folder = self.files.folder(from);
        let project = ancestors(folder).find_map(|folder| self.projects.get(folder));
        let resolve = |specifier: &str| {
            if specifier.starts_with('.') {
                return self.by_path(folder, specifier);
            }
            project
                .and_then(|project| self.by_project(*project, specifier))
                .or_else(|| self.by_own_package(folder, specifier))
                .or_else(|| self.by_package(from, specifier))
        };
        links.add_imports(specifiers.iter(), resolve);
    }

    fn by_path(&self, folder: &str, relative: &str) -> Option<FileId> {
        let mut path = join(folder, relative)?;
        if matches!(Parts::of(relative).name, "" | "." | "..") {
            let entry = self.entry(&path);
            path = join(&path, "index")?;
            return self.module(&path).or(entry);
        }
        self.module(&path).or_else(|| self.entry(&path))
    }

    /// `a.js` also stands for `a.ts`.
    fn module(&self, path: &str) -> Option<FileId> {
        let by_stem = |stem: &str| self.modules.get(stem).map(|&(_, id)| id);
        match split_extension(path) {
            Some((stem, _)) => self.files.id(path).or_else(|| by_stem(path).or(by_stem(stem))),
            None => by_stem(path).or_else(|| self.files.id(path)),
        }
    }

    fn by_project(&self, project: Project, specifier: &str) -> Option<FileId> {
        let base_url = project.base_url.and_then(|id| self.configs.get(&id)?.base_url.as_deref());
        let aliased = project.paths.and_then(|id| {
            let targets = self.configs.get(&id)?.paths.as_ref()?.expand(specifier);
            let base = base_url.unwrap_or(self.files.folder(id));
            targets.iter().find_map(|target| self.by_path(base, target))
        });
        aliased.or_else(|| self.module(&join(base_url?, specifier)?))
    }

    /// Resolves `#name`, and the aliases that frameworks set up outside `tsconfig.json`.
    fn by_own_package(&self, folder: &str, specifier: &str) -> Option<FileId> {
        let own = || ancestors(folder).find_map(|folder| self.packages.get_key_value(folder));
        if specifier.starts_with('#') {
            let (folder, package) = own()?;
            return package.imports.expand(specifier).iter().find_map(|it| self.source(folder, it));
        }
        let path = match specifier.split_once('/')? {
            ("@" | "~", rest) => format!("src/{rest}"),
            ("$lib", rest) => format!("src/lib/{rest}"),
            _ => return None,
        };
        self.module(&join(own()?.0, &path)?)
    }

    fn by_package(&self, from: FileId, specifier: &str) -> Option<FileId> {
        let (folder, subpath) = self.package_of(from, specifier)?;
        if subpath.is_empty() {
            return self.entry(folder);
        }
        let exported = self.packages.get(folder)?.exports.expand(&format!("./{subpath}"));
        exported.iter().map(String::as_str).chain([subpath]).find_map(|it| self.source(folder, it))
    }

    /// The folder of the package that `specifier` names, and the rest of the specifier.
    fn package_of<'s>(&self, from: FileId, specifier: &'s str) -> Option<(&'a str, &'s str)> {
        let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
        let (name, rest) = specifier.split_at(slash.map_or(specifier.len(), |(at, _)| at));
        let manifests = self.by_name.find(QualifiedName::new(Name::default(), name));
        let manifest = self.files.nearest(from, manifests)?;
        Some((self.files.folder(manifest), rest.trim_start_matches('/')))
    }

    fn entry(&self, folder: &str) -> Option<FileId> {
        self.packages.get(folder)?.entries.iter().find_map(|entry| self.source(folder, entry))
    }

    /// The file at `target` in a package, or the one from which it is built.
    fn source(&self, folder: &str, target: &str) -> Option<FileId> {
        self.module(&join(folder, target)?).or_else(|| {
            let mut rest = target.trim_start_matches("./");
            while let Some((first, tail)) = rest.split_once('/')
                && OUTPUT_FOLDERS.has(first)
            {
                rest = tail;
            }
            ["src", "."].iter().find_map(|top| self.module(&join(&join(folder, top)?, rest)?))
        })
    }
}

/// The path without its extension, and the extension's rank.
fn split_extension(path: &str) -> Option<(&str, usize)> {
    let mut ranked = EXTENSIONS.iter().enumerate().rev();
    ranked.find_map(|(rank, extension)| Some((path.strip_suffix(extension)?, rank)))
}

fn modules<'a>(files: &Files<'a>) -> Map<&'a str, (usize, FileId)> {
    let scripts = files.scans().filter(|(_, scan)| matches!(scan, Scan::JavaScript(_)));
    let scripts: Vec<_> =
        scripts.filter_map(|(id, _)| Some((split_extension(files.path(id))?, id))).collect();
    let mut modules = Map::with_capacity_and_hasher(scripts.len(), Default::default());
    for ((stem, rank), id) in scripts {
        let as_folder = stem.strip_suffix("/index").map(|it| (it, rank + EXTENSIONS.len()));
        for (key, rank) in [(stem, rank)].into_iter().chain(as_folder) {
            let best = modules.entry(key).or_insert((rank, id));
            *best = (rank, id).min(*best);
        }
    }
    modules
}
