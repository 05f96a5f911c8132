//! Whether an import runs as its file is loaded. When in doubt, it does not.

use memchr::memmem;

use crate::source::{Language, SourceFile, is_comment};
use crate::support::text;

/// No import statement or telling context is looked for further back than this.
const MAX_LOOK_BACK_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ModuleSystem {
    Python,
    JavaScript,
    TypeScript,
    Go,
}

/// An import, from one module to another. A Go module here is a package, and any other a file.
#[derive(Clone, Copy)]
pub struct ModuleImport<'a> {
    pub file: &'a SourceFile,
    pub target: &'a SourceFile,
    pub system: ModuleSystem,
    pub offset: usize,
    pub from: usize,
    pub to: usize,
}

/// What an import asks of its target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Requirement {
    /// Python's `import a` is content with a module that is still loading.
    Loads,
    NeedsContents,
}

impl ModuleSystem {
    /// Declaration files are never loaded.
    pub fn of(file: &SourceFile) -> Option<Self> {
        let declares = [".pyi", ".d.ts", ".d.mts", ".d.cts"];
        match file.language {
            _ if declares.iter().any(|ending| file.path.ends_with(ending)) => None,
            Language::Python => Some(Self::Python),
            Language::JavaScript => Some(Self::JavaScript),
            Language::TypeScript | Language::Tsx => Some(Self::TypeScript),
            Language::Go => Some(Self::Go),
            _ => None,
        }
    }

    /// What is imported when the file at `path` is.
    pub fn module(self, path: &str) -> &str {
        match self {
            Self::Go => path.rsplit_once('/').map_or(".", |(folder, _)| folder),
            _ => path,
        }
    }

    pub fn harm(self) -> &'static str {
        match self {
            Self::Python => {
                "A name is taken from a module that may still be loading, so an ImportError \
                 depends on which of them is imported first."
            }
            Self::JavaScript | Self::TypeScript => {
                "One of them runs before what it imports is ready, so a use at load time can fail, \
                 depending on which of them is imported first."
            }
            Self::Go => "Go does not build packages that import each other.",
        }
    }
}

/// If the import runs at load time, returns what it requires of its target, and its line.
pub(super) fn judge(link: &ModuleImport, text: &str) -> Option<(Requirement, u32)> {
    let (before, after) = text.split_at_checked(link.offset)?;
    let requirement = match link.system {
        ModuleSystem::Python => python(link, before, after)?,
        ModuleSystem::Go => is_always_built(before).then_some(Requirement::NeedsContents)?,
        system => script(system, before, after)?.then_some(Requirement::NeedsContents)?,
    };
    let breaks = memchr::memchr_iter(b'\n', before.as_bytes()).count();
    Some((requirement, u32::try_from(breaks + 1).ok()?))
}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}

/// The text is split at the word `import`. Whatever is indented may be guarded or deferred.
fn python(link: &ModuleImport, before: &str, after: &str) -> Option<Requirement> {
    let package = link.target.path.strip_suffix("__init__.py");
    // A package always begins to load before its own modules, so their order is fixed.
    let is_own_package = package.is_some_and(|folder| link.file.path.starts_with(folder));
    let defines =
        |line: &str| ["def ", "async def ", "class "].iter().any(|it| line.starts_with(it));
    let is_late = before.lines().any(defines) || after.lines().next()?.contains("E402");
    if is_own_package || is_late {
        return None;
    }
    let opening = last_line(before);
    if opening.is_empty() {
        return (!before.trim_end().ends_with('\\')).then_some(Requirement::Loads);
    }
    let source = opening.strip_prefix("from ")?.trim().rsplit('.').next()?;
    let module =
        package.map_or(link.target.path.trim_end_matches(".py"), |it| it.trim_end_matches('/'));
    let mut parts = module.rsplit('/');
    // Otherwise the statement names the target's package, and takes the target from it whole.
    let takes_a_name = parts.next() == Some(source) && parts.next() != Some(source);
    Some(if takes_a_name { Requirement::NeedsContents } else { Requirement::Loads })
}

/// A build constraint may keep the two halves of a cycle apart, and nothing imports `main`.
fn is_always_built(header: &str) -> bool {
    let sets_apart = |line: &str| {
        line.starts_with("//go:build") || line.starts_with("// +build") || line == "package main"
    };
    !header.lines().any(sets_apart)
}

/// The text is split at the `from`, `import` or `require` that the specifier follows.
fn script(system: ModuleSystem, before: &str, after: &str) -> Option<bool> {
    if let Some(rest) = after.strip_prefix("import") {
        return Some(!rest.trim_start().starts_with('('));
    }
    if after.starts_with("require") {
        let opening = last_line(before);
        let is_deferred = opening.starts_with([' ', '\t'])
            || ["=>", "function", "if ", "if(", "import type "]
                .iter()
                .any(|it| opening.contains(it));
        // Exporting first and requiring after is how CommonJS makes a cycle safe.
        let exports =
            |line: &str| line.starts_with("module.exports") || line.starts_with("exports");
        let earlier = before.strip_suffix(opening)?;
        return Some(!is_deferred && !earlier.lines().any(exports));
    }
    let near = before
        .get(before.ceil_char_boundary(before.len().saturating_sub(MAX_LOOK_BACK_BYTES))..)?;
    let starts = ["import", "export"].into_iter().flat_map(|word| near.match_indices(word));
    let opens = |&(at, word): &(usize, &str)| {
        (at == 0 || near[..at].ends_with(['\n', ';', ' ']))
            && near[at + word.len()..].starts_with([' ', '\n', '{', '*'])
    };
    let (at, keyword) = starts.filter(opens).max()?;
    let lines = near[at + keyword.len()..].lines().filter_map(|line| line.split("//").next());
    let clause = text::squeeze(&text::join(lines, " "));
    let is_type = |part: &str| part.starts_with("type ") || part.starts_with("type{");
    let parts = clause.split([',', '{', '}']).map(str::trim).filter(|it| !it.is_empty());
    let mut names = parts.filter(|it| !is_type(it)).filter_map(|it| it.rsplit(' ').next());
    // TypeScript also drops an import whose names are only used as types.
    let may_be_erased = system == ModuleSystem::TypeScript && keyword == "import";
    Some(!is_type(&clause) && names.any(|name| !may_be_erased || is_used_as_value(name, after)))
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// The guess rests on the neighbouring characters, and on type names looking `LikeThis`.
fn is_used_as_value(name: &str, code: &str) -> bool {
    let looks_like_type = |word: &str| word.starts_with(char::is_uppercase) && !word.contains('_');
    memmem::find_iter(code.as_bytes(), name).any(|at| {
        let (Some(before), Some(after)) = (code.get(..at), code.get(at + name.len()..)) else {
            return false;
        };
        if before.ends_with(|it| is_word(it) || "./\"'-".contains(it) && !before.ends_with("</"))
            || after.starts_with(is_word)
        {
            return false;
        }
        let near = before.ceil_char_boundary(at.saturating_sub(MAX_LOOK_BACK_BYTES));
        let line = last_line(&before[near..]);
        if is_comment(line) || line.ends_with("typeof ") || line.starts_with("import ") {
            return false;
        }
        let member = after.strip_prefix('.');
        let after = member.map_or(after, |member| member.trim_start_matches(is_word));
        let word = member.map_or(name, |member| &member[..member.len() - after.len()]);
        !(looks_like_type(word) || after.starts_with([':', '?']))
            || after.starts_with(['(', '`'])
            || after.starts_with(" />")
            || ["new ", "instanceof ", "@", "</"].iter().any(|it| line.ends_with(it))
            || (line.ends_with("extends ") && line.contains("class ") && !line.contains('<'))
    })
}
