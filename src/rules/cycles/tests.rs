use std::fs;

use super::*;
use crate::source::{self, ScanOptions};

fn cycles_in(files: &[(&str, &str)], is_readable: bool) -> Cycles {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let options = ScanOptions { own_paths: Vec::new(), max_file_bytes: 1 << 20, max_files: 100 };
    let inventory = source::scan(root.path(), &options).unwrap();
    find(&inventory, |path| fs::read_to_string(root.path().join(path)).ok().filter(|_| is_readable))
}

/// `others` import the file at `path`; each case is its text, and whether that closes a cycle.
#[track_caller]
fn check(others: &[(&str, &str)], path: &str, cases: &[(&str, bool)]) {
    for &(text, closes) in cases {
        let found = cycles_in(&[others, &[(path, text)]].concat(), true).findings;
        assert_eq!(found.len(), usize::from(closes), "{text}");
    }
}

#[test]
fn python_counts_what_can_fail_at_load_time() {
    check(
        &[("p/__init__.py", "from .b import B\n"), ("p/a.py", "import p.b\n")],
        "p/b.py",
        &[
            ("from .a import A\n", true),
            ("from p.a import (\n    A,\n)\n", true),
            ("import p.a\n", false),
            ("from . import a\n", false),
            ("from p import VERSION\n", false),
            ("def f():\n    from .a import A\n", false),
            ("if TYPE_CHECKING:\n    from .a import A\n", false),
            ("if TYPE_CHECKING: from .a import A\n", false),
            ("class B:\n    pass\nfrom .a import A\n", false),
            ("B = 1\nfrom .a import A  # noqa: E402\n", false),
        ],
    );
}

#[test]
fn typescript_leaves_out_what_the_compiler_erases() {
    check(
        &[("a.ts", "import { b } from './b'\nb()\n")],
        "b.ts",
        &[
            ("import { a } from './a'\nexport const b = a\n", true),
            ("import {\n  type T,\n  A,\n} from './a'\nclass B extends A {}\n", true),
            ("import * as A from './a'\nA.make()\n", true),
            ("export * from './a'\n", true),
            ("import './a'\n", true),
            ("import type { A } from './a'\nnew A()\n", false),
            ("import { type A } from './a'\n", false),
            ("export type { A } from './a'\n", false),
            ("import { A } from './a'\n// A() makes one\nlet b: A\n", false),
            ("import * as A from './a'\nlet b: A.Shape<typeof A.make>\n", false),
            ("const a = await import('./a')\n", false),
        ],
    );
}

#[test]
fn commonjs_counts_a_require_at_the_top() {
    check(
        &[("a.js", "const b = require('./b')\n")],
        "b.js",
        &[
            ("const a = require('./a')\n", true),
            ("module.exports = require('./a')\n", true),
            ("function f() {\n  return require('./a')\n}\n", false),
            ("const a = () => require('./a')\n", false),
            ("module.exports = B\nconst a = require('./a')\n", false),
        ],
    );
}

#[test]
fn go_cycles_are_between_packages() {
    let others = [
        ("go.mod", "module m\n"),
        ("a/a.go", "package a\nimport \"m/b\"\nvar A = b.B\n"),
        ("b/b.go", "package b\nvar B = C\n"),
    ];
    let importing = "package b\nimport (\n\t\"m/a\"\n)\nvar C = a.A\n";
    let ignored = format!("//go:build ignore\n{importing}");
    check(
        &others,
        "b/c.go",
        &[(importing, true), (&ignored, false), ("package b\nvar C = B", false)],
    );
    check(&others, "b/c_test.go", &[(importing, false)]);
}

#[test]
fn rust_is_left_alone() {
    let others = [("src/lib.rs", "mod a;\nmod b;\n"), ("src/a.rs", "use crate::b::B;\n")];
    check(&others, "src/b.rs", &[("use crate::a::A;\n", false)]);
}

#[test]
fn a_group_is_one_finding_with_its_shortest_cycle() {
    let files = [
        ("a.py", "import os\nfrom b import B\n"),
        ("b.py", "from c import C\nfrom a import A\n"),
        ("c.py", "from a import A\n"),
        ("d.py", "from a import A\n"),
    ];
    let Cycles { findings, is_whole: true } = cycles_in(&files, true) else { panic!("unread") };
    let [finding] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!(finding.evidence, ["a.py:2 imports b.py", "b.py:2 imports a.py"]);
    assert_eq!(finding.affected_files[0].quote.as_deref(), Some("from b import B"));
    assert!(finding.summary.contains("In all, 3 modules"), "{}", finding.summary);
    assert!(!cycles_in(&files, false).is_whole);
}
