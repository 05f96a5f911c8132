//! Follows names from one file's code to their declarations in the files that it uses.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use regex::Regex;

use super::ranges::{self, Lines};
use crate::source::{
    self, Edge, FileKind, Inventory, Language, Signal, Signals, SourceFile, Symbol, SymbolKind,
};

/// A name with more declarations than this among a file's imports says nothing of which is meant.
const MAX_MEANINGS: usize = 2;
/// Only the start of a longer declaration is shown.
const MAX_DECLARATION_LINES: u32 = 60;

static WORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"[A-Za-z_][A-Za-z0-9_]{2,}").ok());
static GUARD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("(?i-u)auth|valid|check|permi|saniti|escape|guard|require|verif|middleware|allow|access|clean|safe|csrf|login|admin|owner|policy|filter|ensure|^can").ok()
});
static RENDERING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?i-u:render\w*|template\w*|\bview)\s*[(= ][^"'\n]*["']([\w./-]+)["']"#).ok()
});

pub(super) fn is_guard(name: &str) -> bool {
    GUARD.as_ref().is_some_and(|it| it.is_match(name))
}

/// A file, which is parsed when its declarations are first needed.
pub(super) struct Parsed<'a> {
    pub file: &'a SourceFile,
    pub text: String,
    symbols: OnceLock<Vec<Symbol>>,
}

impl Parsed<'_> {
    pub fn symbols(&self) -> &[Symbol] {
        self.symbols
            .get_or_init(|| source::symbols(&self.file.path, self.file.language, &self.text))
    }
}

type Read<'a> = dyn Fn(&SourceFile) -> Option<String> + Sync + 'a;

/// Some lines of a file.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub source: Arc<Parsed<'a>>,
    pub lines: Lines,
}

impl<'a> Place<'a> {
    pub fn path(&self) -> &'a str {
        &self.source.file.path
    }

    pub fn code(&self) -> String {
        let lines = self.source.text.lines().zip(1..=*self.lines.end());
        lines
            .filter(|(_, number)| self.lines.contains(number))
            .flat_map(|(line, _)| [line, "\n"])
            .collect()
    }

    pub fn tokens(&self) -> u64 {
        ranges::estimate_tokens(self.code().len() as u64, self.lines.clone().count() as u32)
    }

    /// How much harm foreign input could do here, from 0 for none.
    pub fn sensitivity(&self) -> u32 {
        let weight = |signal| match signal {
            Signal::Process | Signal::DynamicCode | Signal::Deserialization | Signal::RawMarkup => {
                3
            }
            Signal::FileAccess | Signal::Network => 2,
            Signal::Sql => 1,
            _ => 0,
        };
        Signals::scan(self.source.file.language, &self.code()).iter().map(weight).max().unwrap_or(0)
    }
}

/// The declarations of the repository. Each file is read and parsed at most once.
pub struct CodeIndex<'a> {
    inventory: &'a Inventory,
    read: &'a Read<'a>,
    parsed: Mutex<HashMap<&'a str, Option<Arc<Parsed<'a>>>>>,
}

impl<'a> CodeIndex<'a> {
    pub fn new(inventory: &'a Inventory, read: &'a Read<'a>) -> Self {
        Self { inventory, read, parsed: Mutex::default() }
    }

    pub(super) fn whole(&self, path: &str) -> Option<Place<'a>> {
        let file = self.inventory.file(path)?;
        let read = || {
            let text = (self.read)(file)?;
            Some(Arc::new(Parsed { file, symbols: OnceLock::new(), text }))
        };
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let source = parsed.entry(&file.path).or_insert_with(read).clone()?;
        Some(Place { source, lines: 1..=file.lines })
    }

    fn product_files(&self, edges: &[Edge]) -> Vec<Place<'a>> {
        let files = edges.iter().filter_map(|edge| self.inventory.get(edge.other));
        files.filter(|it| it.kind != FileKind::Test).filter_map(|it| self.whole(&it.path)).collect()
    }

    /// The declarations that the code at `place` names, each with its name. They are looked for in
    /// the rest of its file, and in the files that it uses.
    pub(super) fn used_by(&self, place: &Place<'a>) -> Vec<(String, Place<'a>)> {
        let code = source::without_comments(place.path(), &place.code()).into_owned();
        let words: BTreeSet<_> =
            WORD.iter().flat_map(|it| it.find_iter(&code)).map(|it| it.as_str()).collect();
        let edges = self
            .inventory
            .id_of(place.path())
            .map_or(&[][..], |id| self.inventory.graph.outgoing(id));
        let mut meanings: BTreeMap<&str, Vec<Place>> = BTreeMap::new();
        for Place { source, .. } in self.product_files(edges).iter().chain([place]) {
            for symbol in source.symbols().iter().filter(|it| it.is_declaration()) {
                let Some(name) = words.get(symbol.short_name()) else {
                    continue;
                };
                let is_binding = source
                    .symbols()
                    .iter()
                    .any(|it| it.kind == SymbolKind::Import && it.line == symbol.line);
                if !is_binding
                    && (source.file.path != place.path() || !place.lines.contains(&symbol.line))
                {
                    let lines =
                        symbol.line..=symbol.last_line.min(symbol.line + MAX_DECLARATION_LINES);
                    meanings.entry(name).or_default().push(Place { source: source.clone(), lines });
                }
            }
        }
        meanings.retain(|_, places| places.len() <= MAX_MEANINGS);
        meanings
            .into_iter()
            .flat_map(|(name, places)| places.into_iter().map(move |it| (name.to_owned(), it)))
            .collect()
    }

    /// The templates that the code at `place` renders.
    pub(super) fn rendered_by(&self, place: &Place<'a>) -> Vec<Place<'a>> {
        let code = place.code();
        let names: BTreeSet<_> = RENDERING
            .iter()
            .flat_map(|it| it.captures_iter(&code))
            .filter_map(|it| Some(it.get(1)?.as_str()))
            .collect();
        let is_markup = |file: &&SourceFile| {
            file.language == Language::Other || file.path.ends_with(".blade.php")
        };
        let find = |name: &str| {
            let endings = [format!("/{name}"), format!("/{}", name.replace('.', "/"))];
            let is_named = |file: &&SourceFile| {
                let name_at = file.path.rfind('/').unwrap_or(0);
                let stem = &file.path
                    [..file.path[name_at..].find('.').map_or(file.path.len(), |dot| name_at + dot)];
                endings.iter().any(|it| file.path.ends_with(it) || stem.ends_with(it))
            };
            self.whole(
                &self
                    .inventory
                    .files
                    .iter()
                    .map(AsRef::as_ref)
                    .filter(is_markup)
                    .find(is_named)?
                    .path,
            )
        };
        let mut templates: Vec<_> = names.into_iter().filter_map(find).collect();
        for template in
            templates.iter_mut().filter(|it| it.source.file.lines > MAX_DECLARATION_LINES)
        {
            let is_raw = |line: &str| {
                Signals::scan(template.source.file.language, line).has(Signal::RawMarkup)
            };
            let line = template.source.text.lines().position(is_raw).unwrap_or(0) as u32 + 1;
            template.lines = line.saturating_sub(5).max(1)..=line + 15;
        }
        templates
    }

    /// The lines of other files that mount the routes of `entry`, and that put guards before them.
    pub(super) fn mounts_of(&self, entry: &Place<'a>) -> Vec<Place<'a>> {
        const MOUNTING: [&str; 9] = [
            ".use(",
            ".Use(",
            "register",
            "include",
            "mount",
            "Mount",
            ".nest(",
            "Group(",
            "PathPrefix(",
        ];
        let edges = self
            .inventory
            .id_of(entry.path())
            .map_or(&[][..], |id| self.inventory.graph.incoming(id));
        let module = source::module_name(entry.path()).to_lowercase();
        let mut mounts = Vec::new();
        for Place { source, .. } in self.product_files(&edges[..edges.len().min(8)]) {
            let is_mount = |line: &str| {
                MOUNTING.iter().any(|it| line.contains(it))
                    && (line.to_lowercase().contains(&module) || is_guard(line))
            };
            let lines = source
                .text
                .lines()
                .zip(1..)
                .filter(|(line, _)| is_mount(line) && !source::is_comment(line));
            mounts.extend(
                lines.map(|(_, line)| Place { source: source.clone(), lines: line..=line }),
            );
        }
        mounts
    }
}
