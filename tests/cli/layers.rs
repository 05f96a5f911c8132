//! Each folder of `src/` imports only from the rows below it in `docs/internals/architecture.md`,
//! or from its own row where that makes no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use crate::harness::read;

#[test]
fn the_code_keeps_to_its_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let map = read(root.join("docs/internals/architecture.md"));
    let (folder, import) =
        (Regex::new(r"`(\w+)/`").unwrap(), Regex::new(r"\bcrate::(\w+|\{[\w, ]+)").unwrap());
    let rows =
        map.split("| `src/` |").nth(1).unwrap().lines().filter_map(|row| row.split('|').nth(1));
    let mut depth = BTreeMap::new();
    for (row, folders) in rows.enumerate() {
        depth.extend(folder.captures_iter(folders).map(|found| (found[1].to_owned(), row)));
    }
    let mut imports = BTreeSet::new();
    for entry in ignore::Walk::new(root.join("src"))
        .flatten()
        .filter(|it| it.depth() > 1 && it.path().is_file())
    {
        let relative = entry.path().strip_prefix(root.join("src")).unwrap();
        let from = relative.iter().next().unwrap().to_str().unwrap().to_owned();
        let code = read(entry.path());
        for found in import.captures_iter(&code) {
            imports.extend(found[1].split(['{', ',', ' ']).map(|to| (from.clone(), to.to_owned())));
        }
    }
    // Fixtures hold Rust code that names other modules.
    imports.retain(|(from, to)| from != to && depth.contains_key(to));
    assert!(imports.len() > 50);
    for (from, to) in &imports {
        assert!(depth[from] <= depth[to], "{from}/ imports {to}/, which is above it");
        assert!(
            !imports.contains(&(to.clone(), from.clone())),
            "{from}/ and {to}/ import each other"
        );
    }
}
