//! No files of `src/` import each other in a circle.
//!
//! A file imports the file that defines an item that it names, through any re-exports. Declaring
//! a module or re-exporting an item is no import, and test code is left out.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).unwrap());
        &*REGEX
    }};
}

/// The files of a crate, by module path such as `crate::a::b`.
type Modules = BTreeMap<String, Module>;
/// For each file, the files that it imports, with the names that it takes from each.
type Imports = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

#[derive(Default)]
struct Module {
    file: String,
    /// The path behind each name that a `use` brings in.
    aliases: BTreeMap<String, String>,
    /// The modules that a `use` takes everything from.
    globs: Vec<String>,
    defined: BTreeSet<String>,
    /// The paths in its private `use` lines and in its code.
    named: BTreeSet<String>,
}

/// The source without comments, literals and `#[cfg(test)]` items.
fn code(source: &str) -> String {
    let text = regex!(
        r####"(?s)//[^\n]*|/\*.*?\*/|r###".*?"###|r##".*?"##|r#".*?"#|\br"[^"]*"|"(\\.|[^"\\])*"|'(\\.|[^'\\])'"####
    );
    let mut code = text.replace_all(source, " ").into_owned();
    while let Some(start) = code.find("#[cfg(test)]") {
        let mut depth = 0;
        let length = code[start..].find(|it| {
            depth += i32::from("{([".contains(it)) - i32::from("})]".contains(it));
            depth < 0 || depth == 0 && ";,}".contains(it)
        });
        code.replace_range(start..=start + length.unwrap(), "");
    }
    code
}

/// The paths of a `use` tree, such as `a::b` and `a::c as d` for `a::{b, c as d}`.
fn flatten(tree: &str) -> Vec<String> {
    let mut tree = tree.to_owned();
    while let Some(group) = regex!(r"([\w:]*)\{([^{}]*)\}").captures(&tree) {
        let items = group[2].split(',').map(str::trim).filter(|it| !it.is_empty());
        let paths: Vec<_> = items.map(|item| format!("{}{item}", &group[1])).collect();
        tree = tree.replacen(&group[0], &paths.join(","), 1);
    }
    tree.split(',').map(|path| path.trim().replace("::self", "")).collect()
}

/// Reads `file` as the module `name`, and then the modules that it declares.
fn load(src: &Path, name: &str, file: &str, modules: &mut Modules) {
    let code = code(&fs::read_to_string(src.join(file)).unwrap());
    let mut module = Module { file: file.into(), ..Module::default() };
    let uses = regex!(r"(pub(?:\([^)]*\))? )?\buse ([^;]+);");
    for found in uses.captures_iter(&code) {
        for item in flatten(&found[2]) {
            let (path, alias) = item.split_once(" as ").unwrap_or((&item, &item));
            match path.strip_suffix("::*") {
                Some(parent) => module.globs.push(parent.into()),
                None => drop(module.aliases.insert(last(alias).into(), path.into())),
            }
            module.named.extend(found.get(1).is_none().then(|| path.into()));
        }
    }
    let body = uses.replace_all(&code, "");
    let paths = regex!(r"\w+(::\w+)+").find_iter(&body);
    module.named.extend(paths.map(|path| path.as_str().into()));
    let items = regex!(r"(?m)^(?:\S.*? )?(?:fn|struct|enum|trait|type|const|static) (\w+)");
    module.defined.extend(items.captures_iter(&body).map(|found| found[1].into()));
    modules.insert(name.into(), module);

    for child in regex!(r"\bmod (\w+);").captures_iter(&body) {
        let name = format!("{name}::{}", &child[1]);
        let stem = name["crate::".len()..].replace("::", "/");
        let files = [format!("{stem}.rs"), format!("{stem}/mod.rs")];
        load(src, &name, files.iter().find(|it| src.join(it).exists()).expect(&name), modules);
    }
}

fn last(path: &str) -> &str {
    path.rsplit("::").next().unwrap()
}

/// Where `path` leads from the module `from`: to a module, or to an item and the module that
/// defines it. A path into another crate leads nowhere.
fn resolve(modules: &Modules, from: &str, path: &str) -> Option<(String, Option<String>)> {
    let mut at = from.to_owned();
    for (index, name) in path.split("::").enumerate() {
        let (module, child) = (&modules[&at], format!("{at}::{name}"));
        // Neither `use anyhow::anyhow` nor a `use` of the module's own child leads any further.
        let is_elsewhere = |path: &str| {
            let starts_alike = path.split("::").next() == Some(name);
            path != child && (!starts_alike || modules.contains_key(&child) && path != name)
        };
        let (next, item) = match (name, module.aliases.get(name)) {
            ("crate", _) => ("crate".into(), None),
            ("self", _) => (at, None),
            ("super", _) => (at.rsplit_once("::")?.0.into(), None),
            // A module and a function may share a name, and only the module has members.
            _ if modules.contains_key(&child) && path.split("::").nth(index + 1).is_some() => {
                (child, None)
            }
            (_, Some(path)) if is_elsewhere(path) => resolve(modules, &at, path)?,
            _ if module.defined.contains(name) => (at, Some(name.into())),
            _ if modules.contains_key(&child) => (child, None),
            _ if index == 0 => return None,
            _ => {
                let globs = module.globs.iter().filter_map(|glob| resolve(modules, &at, glob));
                let mut homes = globs.map(|(home, _)| home);
                let home = homes.find(|home| modules[home].defined.contains(name));
                (home.unwrap_or_else(|| at.clone()), Some(name.into()))
            }
        };
        if item.is_some() {
            return Some((next, item));
        }
        at = next;
    }
    Some((at, None))
}

fn imports(src: &Path) -> Imports {
    let (mut modules, mut imports) = (Modules::new(), Imports::new());
    load(src, "crate", "lib.rs", &mut modules);
    for (name, module) in &modules {
        let imported = imports.entry(module.file.clone()).or_default();
        for path in &module.named {
            if let Some((home, Some(item))) = resolve(&modules, name, path)
                && home != *name
            {
                imported.entry(modules[&home].file.clone()).or_default().insert(item);
            }
        }
    }
    imports
}

/// The shortest circle through each file that is on one, with the names that make each edge.
fn circles(imports: &Imports) -> BTreeSet<String> {
    let through = |start: &String| {
        let (mut queue, mut seen) = (VecDeque::from([(start, Vec::new())]), BTreeSet::new());
        while let Some((from, edges)) = queue.pop_front() {
            for (to, names) in imports[from].iter().filter(|(to, _)| seen.insert(*to)) {
                let names = Vec::from_iter(names.iter().cloned()).join(", ");
                let mut edges = [&edges[..], &[format!("{from} -> {to}: {names}\n")]].concat();
                if to == start {
                    let first = (0..edges.len()).min_by_key(|&index| &edges[index])?;
                    edges.rotate_left(first);
                    return Some(edges.concat());
                }
                queue.push_back((to, edges));
            }
        }
        None
    };
    imports.keys().filter_map(through).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    // Cargo runs tests in the package's folder.
    let imports = imports(Path::new("src"));
    assert!(imports.values().flatten().count() > 500, "the imports were not found");
    let circles = Vec::from_iter(circles(&imports));
    assert!(circles.is_empty(), "{} circles:\n\n{}", circles.len(), circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_re_export_but_not_through_tests_or_text() {
    let src = tempfile::tempdir().unwrap();
    let found = |second: &str| {
        let lib = "mod a;\nmod b;\npub use a::A;";
        let first = "use crate::{b::{self}};\npub struct A;\nfn f() { b::g() }";
        for (file, text) in [("lib.rs", lib), ("a.rs", first), ("b.rs", second)] {
            fs::write(src.path().join(file), text).unwrap();
        }
        Vec::from_iter(circles(&imports(src.path())))
    };
    assert_eq!(found("pub fn g() { super::A; }"), ["a.rs -> b.rs: g\nb.rs -> a.rs: A\n"]);
    assert!(
        found("pub fn g() { \"super::A\"; }\n#[cfg(test)]\nmod t { use crate::A; }").is_empty()
    );
}
