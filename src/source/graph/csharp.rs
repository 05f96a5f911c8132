//! C#: type names, looked up in the namespaces that a file is in or uses.

use rayon::prelude::*;

use super::edge::{EdgeList, FileId};
use super::files::{Files, ancestors};
use super::lexer::{Lexer, Token};
use super::names::{Map, Name, QualifiedName, Uses, distinct, is_capitalised};
use super::namespaces::{self, MAX_OPEN};
use super::scans::{NamespaceScan, Scan};
use crate::source::Language;

pub fn scan(text: &str) -> NamespaceScan {
    let mut unit = NamespaceScan::default();
    let mut uses = Uses::default();
    let mut lexer = Lexer::new(text, Language::CSharp);
    // The namespaces entered, each with the depth of its members.
    let mut entered: Vec<(Name, usize)> = Vec::new();
    let mut depth = 0_usize;
    let mut previous = Token::Mark(b';');
    while let Some(token) = lexer.next() {
        let (namespace, member_depth) = entered.last().copied().unwrap_or_default();
        match token {
            Token::Mark(b'{') => depth += 1,
            Token::Mark(b'}') => {
                depth = depth.saturating_sub(1);
                entered.pop_if(|(_, member_depth)| *member_depth > depth);
            }
            Token::Word(_) if previous == Token::Mark(b'.') => {}
            Token::Word("namespace") => {
                let mut inner = namespace;
                for part in lexer.path(".").unwrap_or_default().split('.') {
                    inner = inner.join(Name::of(part));
                    unit.within.push(inner);
                }
                entered.push((inner, depth + usize::from(!lexer.eat(b';'))));
            }
            Token::Word("using") if depth == member_depth => {
                read_using(&mut lexer, previous == Token::Word("global"), &mut unit, &mut uses);
            }
            Token::Word(keyword @ ("class" | "struct" | "interface" | "enum" | "record")) => {
                if lexer.ahead().first().is_some_and(u8::is_ascii_uppercase)
                    && let Some(name) = lexer.word()
                {
                    uses.shadow(name);
                    if depth == member_depth {
                        unit.defines.push(QualifiedName::new(namespace, name));
                    }
                    if keyword == "enum" {
                        lexer.find(|&token| token == Token::Mark(b'}'));
                    }
                }
            }
            Token::Word(word) if is_capitalised(word) => match (previous, lexer.ahead()) {
                (Token::Word("new"), _) => note_type(word, &mut lexer, &mut unit, &mut uses),
                (Token::Mark(b'['), [b'(' | b']', ..]) => uses.add(&format!("{word}Attribute")),
                // The word is a method, or a member that is assigned to.
                (_, [b'(' | b'=', ..]) => {}
                (_, ahead) if ahead.starts_with(b"{ get") => {}
                _ => note_type(word, &mut lexer, &mut unit, &mut uses),
            },
            _ => {}
        }
        previous = token;
    }
    unit.within.reverse();
    unit.within.push(Name::default());
    NamespaceScan { uses: uses.finish(), imports: distinct(unit.imports), ..unit }
}

fn note_type(word: &str, lexer: &mut Lexer, unit: &mut NamespaceScan, uses: &mut Uses) {
    uses.add(word);
    let path = lexer.extend(word, ".");
    // `A.B.C` may name the type `C`, or a member of the type `B`.
    let owner = path.rsplit_once('.').map_or("", |(owner, _)| owner);
    let qualified = [path, owner].into_iter().filter(|path| path.contains('.'));
    unit.imports.extend(qualified.map(|path| QualifiedName::at(path, '.')));
}

fn read_using(lexer: &mut Lexer, is_global: bool, unit: &mut NamespaceScan, uses: &mut Uses) {
    let is_static = lexer.eat_word("static");
    let Some(path) = lexer.path(".") else { return };
    if is_static {
        unit.imports.push(QualifiedName::at(path, '.'));
    } else if lexer.eat(b'=') {
        uses.shadow(path);
        unit.imports.extend(lexer.path(".").map(|target| QualifiedName::at(target, '.')));
    } else if lexer.eat(b';') {
        let list = if is_global { &mut unit.opened_for_all } else { &mut unit.opened };
        list.push(Name::chain(path, '.'));
    }
}

fn unit_of(scan: &Scan) -> Option<&NamespaceScan> {
    if let Scan::CSharp(unit) = scan { Some(unit) } else { None }
}

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    types: namespaces::Resolver<'a>,
    /// The `global using`s of each folder with a project file, and of the root.
    projects: Map<&'a str, Vec<Name>>,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let manifests = files.par_iter().filter(|(_, path)| path.ends_with(".csproj"));
        let mut projects: Map<_, Vec<Name>> =
            manifests.map(|(id, _)| (files.folder(id), Vec::new())).collect();
        let globals = files.scans().filter_map(|(id, scan)| {
            Some((id, &unit_of(scan)?.opened_for_all)).filter(|(_, names)| !names.is_empty())
        });
        for (id, names) in globals.collect::<Vec<_>>() {
            let project = ancestors(files.folder(id)).find(|it| projects.contains_key(it));
            let opened = projects.entry(project.unwrap_or_default()).or_default();
            opened.extend(names);
            opened.truncate(4 * MAX_OPEN);
        }
        Self { files, types: namespaces::Resolver::new(files, unit_of), projects }
    }

    pub fn link(&self, from: FileId, unit: &NamespaceScan, links: &mut EdgeList) {
        let global = ancestors(self.files.folder(from)).find_map(|it| self.projects.get(it));
        self.types.link(from, unit, global.map_or(&[], Vec::as_slice), links);
        // A partial class also refers to its other parts.
        for &symbol in &unit.defines {
            let parts = self.types.find(symbol);
            let first =
                parts.first().filter(|&&id| self.files.folder(id) == self.files.folder(from));
            links.add(super::EdgeKind::Reference, first.copied());
        }
    }
}
