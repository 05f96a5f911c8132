//! The modules that a Rust file declares and the paths that it names.

use std::ops::Range;

use crate::source::Language;
use crate::source::graph::lexer::{Lexer, Token};
use crate::source::graph::names::{Name, distinct, is_capitalised};

/// Modules, use trees and paths are followed this deep.
pub const MAX_DEPTH: usize = 32;

/// A module within one file: an index into [`RustScan::modules`], or none for the file itself.
pub type Inner = Option<u32>;

#[derive(Debug, Default)]
pub struct RustScan {
    pub(super) modules: Vec<Module>,
    pub(super) paths: Vec<Path>,
    segments: Vec<Name>,
    /// What each name stands for in each module, sorted.
    bindings: Vec<(Inner, Name, Binding)>,
}

#[derive(Debug)]
pub struct Module {
    pub parent: Inner,
    pub name: Box<str>,
    /// The path that a `#[path = "…"]` attribute gives.
    pub path: Option<Box<str>>,
    pub is_inline: bool,
}

#[derive(Debug)]
pub struct Path {
    pub within: Inner,
    pub is_use: bool,
    segments: Range<u32>,
}

/// What a name stands for: an index into the unit's modules or paths.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Module(u32),
    Use(u32),
}

pub fn scan(text: &str) -> RustScan {
    let mut unit = RustScan::default();
    let mut lexer = Lexer::new(text, Language::Rust);
    // The inline modules entered, each with the depth outside it.
    let mut entered: Vec<(u32, usize)> = Vec::new();
    let mut depth = 0_usize;
    let mut path_attribute = None;
    let mut written = Vec::new();
    while let Some(token) = lexer.next_in_outline() {
        let within = || entered.last().map(|&(module, _)| module);
        match token {
            Token::Mark(b'{') => depth += 1,
            Token::Mark(b'}') => {
                depth = depth.saturating_sub(1);
                entered.pop_if(|(_, outside)| *outside >= depth);
            }
            Token::Word("path") if lexer.before("path").ends_with(b"#[") && lexer.eat(b'=') => {
                path_attribute = lexer.string();
            }
            Token::Word("mod") => {
                let Some(name) = identifier(&mut lexer) else { continue };
                let is_inline = !lexer.eat(b';');
                let (parent, index) = (within(), count(&unit.modules));
                let path = path_attribute.take().map(Box::from);
                unit.modules.push(Module { parent, name: name.into(), path, is_inline });
                unit.bindings.push((parent, Name::of(name), Binding::Module(index)));
                if is_inline && entered.len() < MAX_DEPTH {
                    entered.push((index, depth));
                }
            }
            Token::Word("use") => unit.read_tree(&mut lexer, within(), &mut Vec::new(), 0),
            Token::Word(word) if lexer.ahead().starts_with(b"::") && !is_capitalised(word) => {
                let path = lexer.extend(word, "::");
                if path.len() > word.len() && word != "std" {
                    written.push((within(), path));
                }
            }
            _ => {}
        }
    }
    for (within, path) in distinct(written) {
        let parts = path.trim_start_matches('$').split(':').filter(|part| !part.is_empty());
        unit.add_path(within, false, parts.take(MAX_DEPTH).map(Name::of));
    }
    unit.bindings = distinct(unit.bindings);
    unit.paths.shrink_to_fit();
    unit.segments.shrink_to_fit();
    unit
}

fn identifier<'a>(lexer: &mut Lexer<'a>) -> Option<&'a str> {
    let word = lexer.word()?;
    if word == "r" && lexer.eat(b'#') { lexer.word() } else { Some(word) }
}

fn count<T>(items: &[T]) -> u32 {
    u32::try_from(items.len()).unwrap_or(u32::MAX)
}

impl RustScan {
    pub(super) fn segments(&self, path: &Path) -> &[Name] {
        self.segments.get(path.segments.start as usize..path.segments.end as usize).unwrap_or(&[])
    }

    /// A module comes before an import of the same name.
    pub(super) fn binding(&self, within: Inner, name: Name) -> Option<Binding> {
        let index = self.bindings.partition_point(|it| (it.0, it.1) < (within, name));
        self.bindings.get(index).filter(|it| (it.0, it.1) == (within, name)).map(|it| it.2)
    }

    fn add_path(&mut self, within: Inner, is_use: bool, segments: impl Iterator<Item = Name>) {
        let start = count(&self.segments);
        self.segments.extend(segments);
        self.paths.push(Path { within, is_use, segments: start..count(&self.segments) });
    }

    fn read_tree(&mut self, lexer: &mut Lexer, within: Inner, path: &mut Vec<Name>, depth: usize) {
        let outer = path.len();
        let mut is_leaf = false;
        while path.len().max(depth) < MAX_DEPTH {
            while lexer.eat(b':') {}
            if let Some(word) = identifier(lexer) {
                if word != "self" || path.is_empty() {
                    path.push(Name::of(word.trim_start_matches('$')));
                }
                is_leaf = !lexer.ahead().starts_with(b"::");
                if !is_leaf {
                    continue;
                }
            } else if lexer.eat(b'*') {
                self.add_path(within, true, path.iter().copied());
            } else if lexer.eat(b'{') {
                self.read_tree(lexer, within, path, depth + 1);
                while lexer.eat(b',') {
                    self.read_tree(lexer, within, path, depth + 1);
                }
                lexer.eat(b'}');
            }
            break;
        }
        if is_leaf && let Some(&last) = path.last() {
            let alias = lexer.eat_word("as").then(|| identifier(lexer)).flatten();
            let binding = Binding::Use(count(&self.paths));
            // After `use a;` or `use a::a;`, a path that starts with `a` still names the crate.
            if alias.is_some() || path.first() != Some(&last) {
                self.bindings.push((within, alias.map_or(last, Name::of), binding));
            }
            self.add_path(within, true, path.iter().copied());
        }
        path.truncate(outer);
    }
}
