//! PHP: classes by their namespaces, and included files.

use super::edge::{EdgeKind, EdgeList, FileId};
use super::files::{Files, ancestors};
use super::lexer::{Lexer, Token};
use super::names::{Map, Name, QualifiedName, distinct, is_capitalised};
use super::namespaces;
use super::scans::{Mentions, PhpScan, Scan};
use crate::source::Language;

const SEPARATOR: char = '\\';

pub fn scan(text: &str) -> PhpScan {
    let mut unit = PhpScan::default();
    let mut lexer = Lexer::new(text, Language::Php);
    let mut namespace = Name::default();
    let mut aliases: Map<&str, Name> = Map::default();
    // After the first class, `use` takes in a trait.
    let mut in_header = true;
    let mut previous = Token::Mark(b';');
    while let Some(token) = lexer.next() {
        match token {
            Token::Word(word) if is_member(lexer.before(word)) => {}
            Token::Word("namespace") => {
                namespace = Name::chain(lexer.path("\\").unwrap_or_default(), SEPARATOR);
                (aliases, in_header) = (Map::default(), true);
            }
            Token::Word("use") if in_header => read_use(&mut lexer, &mut unit, &mut aliases),
            Token::Word("class" | "interface" | "trait" | "enum") => {
                if previous != Token::Word("new")
                    && let Some(name) = lexer.word()
                {
                    unit.types.defines.push(QualifiedName::new(namespace, name));
                    in_header = false;
                }
            }
            Token::Word("function" | "const") => _ = lexer.word(),
            Token::Word("include" | "include_once" | "require" | "require_once") => {
                read_include(&mut lexer, &mut unit.includes);
            }
            Token::Word(word) if is_capitalised(word) => {
                let is_absolute = lexer.before(word).ends_with(b"\\");
                let path = lexer.extend(word, "\\");
                let (container, name) = path.rsplit_once(SEPARATOR).unwrap_or(("", path));
                let is_call = lexer.ahead().starts_with(b"(") && previous != Token::Word("new");
                let container = match aliases.get(word) {
                    _ if is_absolute => Some(Name::chain(container, SEPARATOR)),
                    Some(alias) => {
                        container.strip_prefix(word).map(|it| alias.along(it, SEPARATOR))
                    }
                    None => (!is_call).then(|| namespace.along(container, SEPARATOR)),
                };
                unit.references
                    .extend(container.map(|container| QualifiedName::new(container, name)));
            }
            _ => {}
        }
        previous = token;
    }
    PhpScan { references: distinct(unit.references), ..unit }
}

fn is_member(before: &[u8]) -> bool {
    before.ends_with(b"->") || before.ends_with(b"::")
}

/// Reads clauses such as `use A\B as C, D;` and `use A\{B, C\D};`.
fn read_use<'a>(lexer: &mut Lexer<'a>, unit: &mut PhpScan, aliases: &mut Map<&'a str, Name>) {
    let mut group = Name::default();
    loop {
        lexer.eat(b'\\');
        let Some(path) = lexer.path("\\") else { return };
        if lexer.eat(b'\\') && lexer.eat(b'{') {
            group = Name::chain(path, SEPARATOR);
            continue;
        }
        let (container, name) = path.rsplit_once(SEPARATOR).unwrap_or(("", path));
        let symbol = QualifiedName::new(group.along(container, SEPARATOR), name);
        let alias = lexer.eat_word("as").then(|| lexer.word()).flatten();
        aliases.insert(alias.unwrap_or(name), symbol.container.join(symbol.name));
        unit.types.imports.push(symbol);
        if !lexer.eat(b',') {
            return;
        }
    }
}

/// Reads a literal path, alone or after `__DIR__`, `dirname(…)` or a constant.
fn read_include(lexer: &mut Lexer, includes: &mut Mentions) {
    lexer.eat(b'(');
    let mut levels = 0_usize;
    while lexer.eat_word("dirname") && lexer.eat(b'(') {
        levels += 1;
    }
    let base = lexer.word();
    while lexer.eat(b')') {}
    lexer.eat(b'.');
    let Some(path) = lexer.string().filter(|_| !lexer.eat(b'.')) else { return };
    let ups = match base {
        Some("__DIR__") => Some(levels),
        Some("__FILE__") => levels.checked_sub(1),
        Some(variable) if variable.starts_with('$') => return,
        Some(_) => None,
        None => return includes.push(&[path]),
    };
    let prefix = ups.map(|ups| format!("./{}", "../".repeat(ups))).unwrap_or_default();
    includes.push(&[&prefix, path.trim_start_matches('/')]);
}

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    types: namespaces::Resolver<'a>,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let types = namespaces::Resolver::new(files, |scan| match scan {
            Scan::Php(unit) => Some(&unit.types),
            _ => None,
        });
        Self { files, types }
    }

    pub fn link(&self, from: FileId, unit: &PhpScan, links: &mut EdgeList) {
        self.types.link(from, &unit.types, &[], links);
        for &symbol in &unit.references {
            self.types.choose(from, self.types.find(symbol), EdgeKind::Reference, links);
        }
        for path in unit.includes.iter() {
            let reach = if path.starts_with('.') { 1 } else { usize::MAX };
            let mut bases = ancestors(self.files.folder(from)).take(reach);
            links.add(EdgeKind::Import, bases.find_map(|base| self.files.at(base, path)));
        }
    }
}
