//! Go: an import names a package, so edges lead to the files that define the names in use.

use rayon::prelude::*;

use super::edge::{EdgeKind, EdgeList, FileId, Import, MAX_OUTGOING};
use super::files::{Files, ancestors, join};
use super::lexer::{Lexer, Token};
use super::names::{Definitions, Map, Name, QualifiedName, Uses, distinct, is_capitalised};
use super::scans::{GoScan, Platform, Scan};
use crate::source::Language;
use crate::source::path::Parts;

/// A name may be defined once for each platform.
const MAX_VARIANTS: usize = 4;

pub fn scan(path: &str, text: &str) -> GoScan {
    let mut unit = GoScan { platform: Platform::of(path), ..GoScan::default() };
    let mut uses = Uses::default();
    let mut lexer = Lexer::new(text, Language::Go);
    let mut depth = 0_usize;
    // This is true within the brackets of a top-level `const (…)`, `var (…)` or `type (…)`.
    let mut in_group = false;
    while let Some(token) = lexer.next_in_outline() {
        match token {
            Token::Mark(b'{' | b'(' | b'[') => depth += 1,
            Token::Mark(b'}' | b')' | b']') => {
                depth = depth.saturating_sub(1);
                in_group &= depth > 0;
            }
            Token::Word("package") => unit.package = Name::of(lexer.word().unwrap_or_default()),
            Token::Word("import") => unit.read_imports(&mut lexer),
            Token::Word("func") if depth == 0 && lexer.starts_line("func") => {
                if let Some(name) = lexer.word() {
                    unit.define(name, &mut lexer, &mut uses);
                }
            }
            Token::Word("const" | "var" | "type") if depth == 0 => match lexer.word() {
                Some(name) => unit.define(name, &mut lexer, &mut uses),
                None => in_group = true,
            },
            Token::Word(word) if in_group && depth == 1 && lexer.starts_line(word) => {
                unit.define(word, &mut lexer, &mut uses);
            }
            Token::Word(word) if !is_predeclared(word) => unit.note(word, &mut lexer, &mut uses),
            _ => {}
        }
    }
    unit.uses = uses.finish();
    unit.selections = distinct(unit.selections);
    unit
}

#[rustfmt::skip]
fn is_predeclared(word: &str) -> bool {
    matches!(
        word,
        "_" | "bool" | "break" | "case" | "chan" | "const" | "continue" | "default" | "defer" | "else"
            | "err" | "error" | "false" | "for" | "func" | "go" | "if" | "int" | "len" | "map" | "nil"
            | "range" | "return" | "string" | "struct" | "switch" | "true" | "type" | "var"
    ) || word.starts_with(|c: char| c.is_ascii_digit())
}

impl GoScan {
    fn read_imports(&mut self, lexer: &mut Lexer) {
        let is_group = lexer.eat(b'(');
        loop {
            let alias = if lexer.eat(b'.') { "." } else { lexer.word().unwrap_or_default() };
            let Some(path) = lexer.string() else { return };
            self.imports.push(lexer.before("").len(), &[alias, " ", path]);
            lexer.eat(b';');
            if !is_group || lexer.eat(b')') {
                return;
            }
        }
    }

    /// Takes `first` and any names listed after it.
    fn define<'a>(&mut self, first: &'a str, lexer: &mut Lexer<'a>, uses: &mut Uses) {
        let mut next = Some(first);
        while let Some(name) = next {
            uses.shadow(name);
            if !matches!(name, "_" | "init" | "main") {
                self.defines.push(Name::of(name));
            }
            next = lexer.eat(b',').then(|| lexer.word()).flatten();
        }
    }

    fn note(&mut self, word: &str, lexer: &mut Lexer, uses: &mut Uses) {
        let before = lexer.before(word);
        if before.ends_with(b".") && !before.ends_with(b"...") {
            return;
        }
        match lexer.ahead() {
            [b'.', b'A'..=b'Z', ..] => {
                uses.add(word);
                let path = lexer.extend(word, ".");
                let member = path.split('.').nth(1).unwrap_or_default();
                self.selections.push(QualifiedName::new(Name::of(word), member));
            }
            [b':', b'=', ..] => uses.shadow(word),
            [b',', rest @ ..] if declares(rest) => uses.shadow(word),
            // The word is the key of a field.
            [b':', ..] if !before.ends_with(b"case ") => {}
            // A type follows, so this names a field, a parameter or a variable.
            [b'a'..=b'z' | b'A'..=b'Z', ..]
            | [b'*', b'a'..=b'z' | b'A'..=b'Z', ..]
            | [b'[', b']', ..] => {
                if !is_capitalised(word) {
                    uses.shadow(word);
                }
            }
            // The word is the name of a method.
            [b'(', ..] if before.ends_with(b") ") => {}
            _ => uses.add(word),
        }
    }
}

/// Whether the list of names that goes on with `rest` ends in `:=`.
fn declares(rest: &[u8]) -> bool {
    let is_listed = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b',' | b' ');
    let length = rest.iter().take(60).take_while(is_listed).count();
    rest.get(length..length + 2) == Some(b":=")
}

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    /// Each `go.mod`, by its module's path.
    modules: Definitions,
    /// For each folder, the name of the package that others import, and the package's main file.
    packages: Map<&'a str, (Name, FileId)>,
    definitions: Definitions,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let modules = files.manifests("go.mod").filter_map(|(id, text)| {
            let line = text.lines().find_map(|line| line.trim_start().strip_prefix("module"))?;
            let path = line.split_whitespace().next()?.trim_matches('"');
            // The standard library's packages are imported without a prefix.
            Some((module_key(if path == "std" { "" } else { path }), id))
        });
        let units = files.scans().filter_map(|(id, scan)| match scan {
            Scan::Go(unit) => Some((id, unit)),
            _ => None,
        });
        let units: Vec<_> = units.collect();
        let definitions = units.par_iter().flat_map_iter(|&(id, unit)| {
            let container = container(files.folder(id), unit.package, is_test(files.path(id)));
            unit.defines.iter().map(move |&name| (QualifiedName { container, name }, id))
        });
        let mut packages = Map::default();
        for &(id, unit) in &units {
            let (path, folder) = (files.path(id), files.folder(id));
            if !is_test(path) && unit.package != Name::of("main") {
                let leader = packages.entry(folder).or_insert((unit.package, id));
                if Parts::of(path).stem == Parts::of(folder).name {
                    *leader = (unit.package, id);
                }
            }
        }
        Self {
            files,
            modules: Definitions::new(modules),
            packages,
            definitions: Definitions::new(definitions),
        }
    }

    pub fn link(&self, from: FileId, unit: &GoScan, links: &mut EdgeList) {
        let folder = self.files.folder(from);
        let own = container(folder, unit.package, false);
        self.link_names(own, unit.uses.iter().copied(), EdgeKind::Reference, links);
        if is_test(self.files.path(from)) {
            let helpers = container(folder, unit.package, true);
            self.link_names(helpers, unit.uses.iter().copied(), EdgeKind::Reference, links);
        }
        let imports = unit.imports.iter().filter_map(|(at, it)| Some((at, it.split_once(' ')?)));
        for (offset, (alias, path)) in imports.take(MAX_OUTGOING) {
            let Some(folder) = self.folder_of(from, path) else { continue };
            let Some(&(package, leader)) = self.packages.get(folder.as_str()) else { continue };
            links.imports.push(Import { target: leader, offset });
            let container = container(&folder, package, false);
            let known = links.edges.len();
            if alias == "." {
                self.link_names(container, unit.uses.iter().copied(), EdgeKind::Import, links);
            } else {
                let qualifier = if alias.is_empty() { package } else { Name::of(alias) };
                let start = unit.selections.partition_point(|it| it.container < qualifier);
                let used = unit.selections.iter().skip(start);
                let used = used.take_while(|it| it.container == qualifier).map(|it| it.name);
                self.link_names(container, used, EdgeKind::Import, links);
            }
            if alias == "_" && links.edges.len() == known {
                links.add(EdgeKind::Import, [leader]);
            }
        }
        if unit.platform.0 != [None; 2] {
            links.edges.retain(|edge| match self.files.scan(edge.other) {
                Some(Scan::Go(other)) => unit.platform.overlaps(other.platform),
                _ => true,
            });
        }
    }

    fn link_names(
        &self,
        container: Name,
        names: impl Iterator<Item = Name>,
        kind: EdgeKind,
        links: &mut EdgeList,
    ) {
        if let Some(container) = self.definitions.container(container) {
            let found = names.map(|name| container.find(name));
            links.add(kind, found.filter(|files| files.len() <= MAX_VARIANTS).flatten().copied());
        }
    }

    /// Resolves `import` in the module whose path is its longest prefix.
    fn folder_of(&self, from: FileId, import: &str) -> Option<String> {
        ancestors(import).find_map(|module| {
            let manifest = self.files.nearest(from, self.modules.find(module_key(module)))?;
            join(self.files.folder(manifest), import.get(module.len()..)?.trim_start_matches('/'))
        })
    }
}

fn module_key(path: &str) -> QualifiedName {
    QualifiedName::new(Name::default(), path)
}

fn is_test(path: &str) -> bool {
    path.ends_with("_test.go")
}

/// What tests define is hidden from the rest of their package.
fn container(folder: &str, package: Name, of_tests: bool) -> Name {
    let container = Name::of(folder).join(package);
    if of_tests { container.join(package) } else { container }
}
