//! Rust: paths are followed through the module tree and its re-exports.

mod scan;

use rayon::prelude::*;

use self::scan::{Binding, Inner, MAX_DEPTH, Module};
pub use self::scan::{RustScan, scan};
use super::edge::{EdgeKind, EdgeList, FileId};
use super::files::{Files, join};
use super::names::{Definitions, Map, Name, QualifiedName};
use super::scans::Scan;
use crate::source::path::Parts;

/// How many imports one path is followed through.
const MAX_HOPS: u8 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    file: FileId,
    inner: Inner,
}

impl Place {
    fn top(file: FileId) -> Self {
        Self { file, inner: None }
    }
}

/// Where a path ends.
#[derive(Clone, Copy)]
enum Target {
    Module(Place),
    /// The path names an item in that file, and not a module.
    Item(FileId),
}

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    /// The root file of each library, by the crate's name.
    crates: Definitions,
    /// The file of each `mod name;`.
    bodies: Map<Place, FileId>,
    /// The module that declares each file.
    parents: Map<FileId, Place>,
    keywords: Keywords,
}

struct Keywords {
    root: Name,
    parent: Name,
    own: Name,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let libraries = files.manifests("Cargo.toml");
        let crates = Definitions::new(libraries.filter_map(|(id, text)| library(files, id, &text)));
        let declared = files.scans().flat_map_iter(|(file, _)| {
            let modules = unit(files, file).map_or(&[][..], |unit| &unit.modules);
            modules.iter().zip(0..).filter_map(move |(module, index)| {
                let body = body(files, file, modules, module).filter(|&body| body != file)?;
                Some((Place { file, inner: Some(index) }, module.parent, body))
            })
        });
        let (mut bodies, mut parents) = (Map::default(), Map::default());
        for (place, inner, body) in declared.collect::<Vec<_>>() {
            bodies.insert(place, body);
            parents.entry(body).or_insert(Place { inner, ..place });
        }
        let [root, parent, own] = ["crate", "super", "self"].map(Name::of);
        Self { files, crates, bodies, parents, keywords: Keywords { root, parent, own } }
    }

    pub fn link(&self, file: FileId, unit: &RustScan, links: &mut EdgeList) {
        let declared =
            (0..).zip(&unit.modules).map(|(index, _)| Place { file, inner: Some(index) });
        links.add(EdgeKind::Import, declared.filter_map(|place| self.bodies.get(&place).copied()));
        for path in &unit.paths {
            let kind = if path.is_use { EdgeKind::Import } else { EdgeKind::Reference };
            let mut hops = MAX_HOPS;
            match self.follow(Place { file, inner: path.within }, unit.segments(path), &mut hops) {
                Some(Target::Module(Place { file, .. }) | Target::Item(file)) => {
                    links.add(kind, [file]);
                }
                None => {}
            }
        }
    }

    /// Follows a path to its target. The result is `None` if the path leaves the inventory.
    fn follow(&self, start: Place, path: &[Name], hops: &mut u8) -> Option<Target> {
        let (&first, rest) = path.split_first()?;
        let mut target = if first == self.keywords.root {
            Target::Module(self.crate_root(start.file))
        } else if first == self.keywords.parent || self.binds(start, first) {
            self.step(start, first, hops)?
        } else if first == self.keywords.own {
            Target::Module(start)
        } else {
            let named = self.crates.find(QualifiedName { container: Name::default(), name: first });
            Target::Module(Place::top(self.files.nearest(start.file, named)?))
        };
        for &name in rest {
            let Target::Module(place) = target else { break };
            target = self.step(place, name, hops)?;
        }
        Some(target)
    }

    fn binds(&self, place: Place, name: Name) -> bool {
        unit(self.files, place.file).is_some_and(|unit| unit.binding(place.inner, name).is_some())
    }

    fn step(&self, place: Place, name: Name, hops: &mut u8) -> Option<Target> {
        let unit = unit(self.files, place.file)?;
        if name == self.keywords.parent {
            return Some(Target::Module(match place.inner {
                Some(index) => Place { inner: unit.modules.get(index as usize)?.parent, ..place },
                None => *self.parents.get(&place.file)?,
            }));
        }
        match unit.binding(place.inner, name) {
            Some(Binding::Module(index)) => {
                let child = Place { inner: Some(index), ..place };
                if unit.modules.get(index as usize)?.is_inline {
                    return Some(Target::Module(child));
                }
                self.bodies.get(&child).map(|&body| Target::Module(Place::top(body)))
            }
            Some(Binding::Use(index)) => {
                *hops = hops.checked_sub(1)?;
                let path = unit.segments(unit.paths.get(index as usize)?);
                self.follow(place, path, hops).or(Some(Target::Item(place.file)))
            }
            None => Some(Target::Item(place.file)),
        }
    }

    fn crate_root(&self, file: FileId) -> Place {
        let above = std::iter::successors(Some(file), |file| Some(self.parents.get(file)?.file));
        Place::top(above.take(MAX_DEPTH).last().unwrap_or(file))
    }
}

fn unit<'a>(files: &Files<'a>, file: FileId) -> Option<&'a RustScan> {
    if let Scan::Rust(unit) = files.scan(file)? { Some(unit) } else { None }
}

fn library(files: &Files, manifest: FileId, text: &str) -> Option<(QualifiedName, FileId)> {
    let table: toml::Table = text.parse().ok()?;
    let field = |section: &str, key: &str| table.get(section)?.get(key)?.as_str();
    let name = field("lib", "name").or(field("package", "name"))?.replace('-', "_");
    let root = files.at(files.folder(manifest), field("lib", "path").unwrap_or("src/lib.rs"))?;
    Some((QualifiedName::new(Name::default(), &name), root))
}

/// The file that holds `module`, one of the `modules` that `file` declares.
fn body(files: &Files, file: FileId, modules: &[Module], module: &Module) -> Option<FileId> {
    if module.is_inline {
        return None;
    }
    let folder = files.folder(file);
    if let (Some(path), None) = (&module.path, module.parent) {
        return files.at(folder, path);
    }
    let around = std::iter::successors(Some(module), |inner| modules.get(inner.parent? as usize));
    let mut parts: Vec<_> = around.map(|it| &**it.path.as_ref().unwrap_or(&it.name)).collect();
    parts.reverse();
    let path = parts.join("/");
    let endings: &[&str] = if module.path.is_some() { &[""] } else { &[".rs", "/mod.rs"] };
    // A crate's root keeps its modules beside it, whatever it is called.
    let stem = Parts::of(files.path(file)).stem;
    let own = join(folder, stem).filter(|_| !matches!(stem, "mod" | "lib" | "main"));
    own.as_deref().into_iter().chain([folder]).find_map(|base| {
        endings.iter().find_map(|ending| files.at(base, &format!("{path}{ending}")))
    })
}
