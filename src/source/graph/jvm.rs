//! Java and Kotlin: imports, and the names of a file's own package.

use super::files::Files;
use super::lexer::{Lexer, Token};
use super::names::{Name, QualifiedName, Uses, distinct, is_capitalised};
use super::namespaces::Resolver;
use super::scans::{NamespaceScan, Scan};
use crate::source::Language;

/// A fully qualified type name begins with one of these words.
const TOP_PACKAGES: [&str; 4] = ["com", "org", "net", "io"];

pub fn resolver<'a>(files: &'a Files<'a>) -> Resolver<'a> {
    Resolver::new(files, |scan| if let Scan::Jvm(unit) = scan { Some(unit) } else { None })
}

pub fn scan(text: &str, language: Language) -> NamespaceScan {
    let kotlin = language == Language::Kotlin;
    let mut unit = NamespaceScan::default();
    let mut uses = Uses::default();
    let mut lexer = Lexer::new(text, language);
    let mut package = Name::default();
    let mut depth = 0_usize;
    while let Some(token) = lexer.next_in_outline() {
        let word = match token {
            Token::Word(word) => word,
            Token::Mark(b'{' | b'(') => {
                depth += 1;
                continue;
            }
            Token::Mark(b'}' | b')') => {
                depth = depth.saturating_sub(1);
                continue;
            }
            _ => continue,
        };
        let before = lexer.before(word);
        let declared = match word {
            _ if before.ends_with(b".") => None,
            "package" if depth == 0 => {
                package = Name::chain(lexer.path(".").unwrap_or_default(), '.');
                None
            }
            "import" if depth == 0 => {
                read_import(&mut lexer, &mut unit, &mut uses);
                None
            }
            "class" | "interface" | "enum" | "record" | "object" | "typealias" => {
                let is_named = lexer.ahead().first().is_some_and(u8::is_ascii_uppercase);
                is_named.then(|| lexer.word()).flatten()
            }
            "fun" | "val" | "var" if kotlin => kotlin_member(&mut lexer, &mut uses),
            _ => {
                if is_capitalised(word) || (kotlin && matches!(lexer.ahead(), [b'(' | b'{', ..])) {
                    uses.add(word);
                } else if lexer.ahead().starts_with(b".") && TOP_PACKAGES.contains(&word) {
                    unit.imports.extend(outer_type(lexer.extend(word, ".")));
                }
                None
            }
        };
        if let Some(name) = declared {
            uses.shadow(name);
            if depth == 0 && !before.ends_with(b"private ") {
                unit.defines.push(QualifiedName::new(package, name));
            }
        }
    }
    NamespaceScan {
        within: vec![package],
        uses: uses.finish(),
        imports: distinct(unit.imports),
        ..unit
    }
}

fn read_import(lexer: &mut Lexer, unit: &mut NamespaceScan, uses: &mut Uses) {
    lexer.eat_word("static");
    let Some(path) = lexer.path(".") else { return };
    let is_wildcard = lexer.ahead().starts_with(b".*");
    match outer_type(path) {
        Some(symbol) => unit.imports.push(symbol),
        None if is_wildcard => unit.opened.push(Name::chain(path, '.')),
        None => unit.imports.push(QualifiedName::at(path, '.')),
    }
    if !is_wildcard {
        let alias = lexer.eat_word("as").then(|| lexer.word()).flatten();
        uses.shadow(alias.or(path.rsplit('.').next()).unwrap_or_default());
    }
}

/// Cuts a dotted path after its first type, so `a.b.C.D.e` gives `a.b.C`.
fn outer_type(path: &str) -> Option<QualifiedName> {
    let mut container = Name::default();
    for part in path.split('.') {
        if is_capitalised(part) {
            return Some(QualifiedName::new(container, part));
        }
        container = container.join(Name::of(part));
    }
    None
}

/// The name after `fun`, `val` or `var`, past any type parameters and receiver.
fn kotlin_member<'a>(lexer: &mut Lexer<'a>, uses: &mut Uses) -> Option<&'a str> {
    if lexer.ahead().starts_with(b"interface ") {
        return None;
    }
    loop {
        if lexer.eat(b'<') {
            let mut depth = 1_usize;
            while depth > 0 {
                match lexer.next()? {
                    Token::Mark(b'<') => depth += 1,
                    Token::Mark(b'>') => depth -= 1,
                    _ => {}
                }
            }
        }
        lexer.eat(b'?');
        lexer.eat(b'.');
        let word = lexer.word()?;
        if !matches!(lexer.ahead(), [b'.' | b'<' | b'?', ..]) {
            return Some(word);
        }
        uses.add(word);
    }
}
