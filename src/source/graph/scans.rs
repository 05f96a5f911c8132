//! What the text of one file says about other files, before it is resolved.

use super::names::{Name, QualifiedName};
use super::rust::RustScan;
use crate::source::path::{Parts, Words, words};

/// A longer path or module name cannot resolve, and is not kept.
const MAX_NAME_BYTES: usize = 1024;

#[derive(Debug)]
pub enum Scan {
    C(Mentions),
    CSharp(Box<NamespaceScan>),
    Go(Box<GoScan>),
    JavaScript(Imports),
    Jvm(Box<NamespaceScan>),
    Php(Box<PhpScan>),
    Python(Imports),
    Ruby(Box<RubyScan>),
    Rust(Box<RustScan>),
}

/// The paths or names that a file refers to.
#[derive(Debug, Default)]
pub struct Mentions(Vec<String>);

impl Mentions {
    pub fn push(&mut self, parts: &[&str]) {
        self.0.extend(joined(parts));
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

/// What a file imports, each with its offset in the text.
#[derive(Debug, Default)]
pub struct Imports(Vec<(u32, String)>);

impl Imports {
    pub fn push(&mut self, offset: usize, parts: &[&str]) {
        self.0.extend(u32::try_from(offset).ok().zip(joined(parts)));
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        self.0.iter().map(|(offset, name)| (*offset, name.as_str()))
    }
}

fn joined(parts: &[&str]) -> Option<String> {
    (parts.iter().map(|part| part.len()).sum::<usize>() <= MAX_NAME_BYTES).then(|| parts.concat())
}

#[derive(Debug, Default)]
pub struct NamespaceScan {
    pub defines: Vec<QualifiedName>,
    /// The types that are imported one by one, or written with their full names.
    pub imports: Vec<QualifiedName>,
    /// The namespaces that the file is in, innermost first.
    pub within: Vec<Name>,
    /// The namespaces that the file imports whole.
    pub opened: Vec<Name>,
    /// The namespaces that the file imports for its whole project.
    pub opened_for_all: Vec<Name>,
    pub uses: Vec<Name>,
}

#[derive(Debug, Default)]
pub struct PhpScan {
    pub types: NamespaceScan,
    /// Classes that are named without an import.
    pub references: Vec<QualifiedName>,
    /// An included path starts with `./` if it is known to be relative to the file.
    pub includes: Mentions,
}

#[derive(Debug, Default)]
pub struct RubyScan {
    /// A required path starts with `./` if it is relative to the file.
    pub requires: Mentions,
    /// The constants in use, in lower case without underscores, and with `/` for `::`.
    pub constants: Mentions,
    /// Whether the file opens the class or module that it is named after.
    pub is_home: bool,
}

#[derive(Debug, Default)]
pub struct GoScan {
    pub package: Name,
    pub platform: Platform,
    /// Each import is stored as its alias, which may be empty, then a space and the path.
    pub imports: Imports,
    pub defines: Vec<Name>,
    pub uses: Vec<Name>,
    /// The selector expressions such as `a.B`, sorted.
    pub selections: Vec<QualifiedName>,
}

const SYSTEMS: Words =
    words!("aix darwin dragonfly freebsd js linux netbsd openbsd plan9 solaris wasip1 windows");
const ARCHITECTURES: Words = words!(
    "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm",
);

/// The system and the architecture to which a name such as `a_linux_arm.go` confines a file.
#[derive(Debug, Default, Clone, Copy)]
pub struct Platform(pub [Option<Name>; 2]);

impl Platform {
    pub fn of(path: &str) -> Self {
        let (_, tags) = Parts::of(path).stem.split_once('_').unwrap_or_default();
        let mut tags = tags.trim_end_matches("_test").rsplit('_').peekable();
        Self([ARCHITECTURES, SYSTEMS].map(|known| tags.next_if(|it| known.has(it)).map(Name::of)))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).all(|(a, b)| a.zip(b).is_none_or(|(a, b)| a == b))
    }
}
