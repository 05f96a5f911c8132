//! Ruby: required files, and constants that are found by their file's name, as in Rails.

use rayon::prelude::*;

use super::edge::{EdgeKind, EdgeList, FileId};
use super::files::Files;
use super::lexer::{Lexer, Token};
use super::names::{Definitions, Name, QualifiedName, distinct, is_capitalised};
use super::scans::{RubyScan, Scan};
use crate::source::Language;
use crate::source::path::Parts;

const LOAD_FOLDERS: [&str; 3] = ["lib", "spec", "test"];

pub fn scan(path: &str, text: &str) -> RubyScan {
    let mut unit = RubyScan::default();
    let own_name = fold(Parts::of(path).stem);
    let mut constants = Vec::new();
    let mut lexer = Lexer::new(text, Language::Ruby);
    while let Some(token) = lexer.next() {
        match token {
            Token::Word(word) if lexer.before(word).ends_with(b".") => {}
            Token::Word(keyword @ ("require" | "require_relative" | "autoload")) => {
                lexer.eat(b'(');
                if keyword == "autoload" && lexer.eat(b':') {
                    lexer.word();
                    lexer.eat(b',');
                }
                if let Some(path) = lexer.string() {
                    let prefix = if keyword == "require_relative" { "./" } else { "" };
                    unit.requires.push(&[prefix, path.trim_end_matches(".rb"), ".rb"]);
                }
            }
            Token::Word("class" | "module") => {
                let name = lexer.path("::").and_then(|path| path.rsplit(':').next());
                unit.is_home |= name.is_some_and(|name| fold(name) == own_name);
            }
            Token::Word(word) if is_capitalised(word) => {
                let path = lexer.extend(word, "::");
                // `NAME` holds a value, and would be taken for the class `Name`.
                if path.len() > word.len() || word.bytes().any(|it| it.is_ascii_lowercase()) {
                    constants.push(path);
                }
            }
            _ => {}
        }
    }
    for constant in distinct(constants) {
        unit.constants.push(&[&fold(&constant.replace("::", "/"))]);
    }
    unit
}

/// The spelling that `HTTPClient` and `http_client` share.
fn fold(name: &str) -> String {
    name.chars().filter(|&c| c != '_').map(|c| c.to_ascii_lowercase()).collect()
}

/// The constant that a file is named after: `admin/user` for `app/models/admin/user.rb`.
fn constant_of(path: &str) -> Option<String> {
    let path = path.strip_suffix(".rb")?;
    let in_app = || {
        let (_, rest) = below(path, "app")?.split_once('/')?;
        Some(rest.strip_prefix("concerns/").unwrap_or(rest))
    };
    below(path, "lib").into_iter().chain(in_app()).min_by_key(|rest| rest.len()).map(fold)
}

/// What follows the last folder of that name.
fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    let mut starts = path.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    starts.find_map(|start| path.get(start..)?.strip_prefix(folder)?.strip_prefix('/'))
}

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    /// Files by their path below a folder that is conventionally on the load path.
    loadable: Definitions,
    constants: Definitions,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let ours = files.scans().filter_map(|(id, scan)| match scan {
            Scan::Ruby(unit) => Some((id, unit.is_home)),
            _ => None,
        });
        let ours: Vec<_> = ours.collect();
        let loadable = ours.par_iter().flat_map_iter(|&(id, _)| {
            let path = files.path(id);
            let paths = LOAD_FOLDERS.iter().filter_map(move |folder| below(path, folder));
            paths.chain([path]).map(move |path| (QualifiedName::at(path, '/'), id))
        });
        let homes = ours.par_iter().filter(|&&(id, is_home)| is_home && !files.is_test(id));
        let constants = homes.filter_map(|&(id, _)| {
            Some((QualifiedName::at(&constant_of(files.path(id))?, '/'), id))
        });
        Self { files, loadable: Definitions::new(loadable), constants: Definitions::new(constants) }
    }

    pub fn link(&self, from: FileId, unit: &RubyScan, links: &mut EdgeList) {
        let required = unit.requires.iter().filter_map(|path| match path.starts_with('.') {
            true => self.files.at(self.files.folder(from), path),
            false => self.files.nearest(from, self.loadable.find(QualifiedName::at(path, '/'))),
        });
        links.add(EdgeKind::Import, required);

        let nesting = Name::enclosing(&constant_of(self.files.path(from)).unwrap_or_default(), '/');
        let resolve =
            |path: &str| nesting.iter().find_map(|&container| self.deepest(from, container, path));
        links.add(EdgeKind::Reference, unit.constants.iter().filter_map(resolve));
    }

    /// Returns the file of the longest prefix of `path` that has a file.
    fn deepest(&self, from: FileId, mut container: Name, path: &str) -> Option<FileId> {
        let mut found = None;
        for part in path.split('/') {
            let symbol = QualifiedName::new(container, part);
            found = self.files.nearest(from, self.constants.find(symbol)).or(found);
            container = container.join(symbol.name);
        }
        found
    }
}
