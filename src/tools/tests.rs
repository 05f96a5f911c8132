//! What the tools serve, and what they keep back.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::source_tools::SourceTools;
use super::*;

fn repository(files: &[(&str, &str)]) -> (tempfile::TempDir, SourceTools) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap().join("repo");
    for (path, text) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
    let tools = SourceTools::new(root.clone(), Catalog::scan(&root).unwrap()).unwrap();
    (folder, tools)
}

fn call(tools: &SourceTools, name: &str, arguments: Value) -> String {
    tools.call(name, arguments).map_or_else(|error| format!("{error:#}"), |(text, _)| text)
}

#[test]
fn nothing_that_is_hidden_or_outside_is_served() {
    let hidden =
        [".env", "ignored.py", "private/a.py", ".hg/hgrc", ".audit-artifacts/log", "../key"];
    let mut files = vec![
        (".gitignore", "ignored.py"),
        (".auditorignore", "private/"),
        ("a.py", "a = 1"),
        ("README.md", "Hello"),
    ];
    files.extend(hidden.map(|path| (path, "canary")));
    let (folder, tools) = repository(&files);
    let root = folder.path().canonicalize().unwrap().join("repo");
    fs::remove_file(root.join("a.py")).unwrap();
    symlink("../key", root.join("a.py")).unwrap();
    for path in hidden.into_iter().chain(["a.py", "", ".."]) {
        for path in [
            path.to_owned(),
            path.to_uppercase(),
            format!("x/../{path}"),
            format!("{}/{path}", root.display()),
        ] {
            for tool in NAMES {
                let result = call(&tools, tool, json!({"path": path, "pattern": "can.ry"}));
                assert!(!result.contains("canary"), "{tool} {path}: {result}");
            }
        }
    }
    assert_eq!(call(&tools, "read", json!({"path": root.join("README.md")})), "1|Hello\n");
}

#[test]
fn long_results_come_in_pages() {
    let (_folder, tools) = repository(&[
        ("src/a.py", &"x = 1\n".repeat(700)),
        ("src/b/c.py", "y"),
        ("src/b/d.py", "y"),
    ]);
    assert!(
        call(&tools, "read", json!({"path": "src/a.py"})).ends_with("Go on with line_start 601.)")
    );
    let (text, read) = tools.call("read", json!({"path": "src/a.py", "line_start": 700})).unwrap();
    assert_eq!((&*text, read.unwrap().lines), ("700|x = 1\n", Some(700..=700)));
    assert!(
        call(&tools, "search", json!({"pattern": "x =", "offset": 60}))
            .starts_with("src/a.py:61|x = 1\n")
    );
    assert_eq!(call(&tools, "list", json!({"path": "src/"})), "src/a.py\nsrc/b/ (2 files)");
}

#[test]
fn a_credential_can_be_neither_read_nor_guessed() {
    let source = "import jwt\npassword = 'Zq7vK2pLx9Tb4Wm8'\njwt.encode(claims, 'tiny', algorithm='HS256')\n";
    let (_folder, tools) = repository(&[("a.py", source), ("b.py", "log_in('Zq7vK2pLx9Tb4Wm8')")]);
    assert_eq!(call(&tools, "read", json!({"path": "b.py"})), "1|log_in('[masked]')\n");
    let shown = call(&tools, "read", json!({"path": "a.py"}));
    assert!(shown.contains("2|password = '[masked]'\n3|jwt.encode(claims, '[masked]'"), "{shown}");
    assert_eq!(call(&tools, "search", json!({"pattern": "'Zq"})), "Nothing was found.");
}
