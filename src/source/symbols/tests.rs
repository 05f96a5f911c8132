//! Symbols in each language, and in files that cannot be parsed.

use super::*;
use crate::support::text;

fn outline(language: Language, source: &str) -> String {
    let entry = |it: Symbol| format!("{:?} {} {}-{}", it.kind, it.name, it.line, it.last_line);
    text::join(symbols("app/a/route", language, source).into_iter().map(entry), "; ")
        .replace("Declaration ", "")
}

#[test]
fn every_grammar_gives_names_owners_and_extents() {
    use Language::*;
    for (language, source, expected) in [
        (C, "#include <a.h>\nchar *f(struct s *p)\n{\n}\n", "Import a.h 1-1; f 2-4"),
        (Cpp, "class A {\n int &f() { return x; }\n};\n", "A 1-3; A.f 2-2"),
        (
            CSharp,
            "using A.B;\npublic class C {\n void F() {}\n}\n",
            "Import A.B 1-1; Export C 2-4; C.F 3-3",
        ),
        (
            Go,
            "package a\nimport (\n\tx \"a/b\"\n)\nfunc (s *S[T]) f() {}\nfunc G() {\n}\n",
            "Import a/b 3-3; S.f 5-5; Export G 6-7",
        ),
        (Java, "import a.*;\nclass A {\n @B\n void f() {}\n}\n", "Import a 1-1; A 2-5; A.f 4-4"),
        (JavaScript, "const a = require('a');\nb.c = () => {};\n", "Import a 1-1; b.c 2-2"),
        (TypeScript, "export function GET() {}\n", "Export GET 1-1; Route GET /a 1-1"),
        (Php, "<?php\nclass A {\n function f() {}\n}\n", "A 2-4; A.f 3-3"),
        (
            Python,
            "from a import b\nclass A:\n  def f():\n    '''\ndef no():\n'''\n",
            "Import a 1-1; A 2-6; A.f 3-6",
        ),
        (Ruby, "module M\n  def self.f\n  end\nend\n", "M 1-4; M.f 2-3"),
        (
            Rust,
            "use a::{b};\npub struct S;\nimpl<T> S<T> {\n fn f() {}\n}\n",
            "Import a 1-1; Export S 2-2; S 3-5; S.f 4-4",
        ),
        (Tsx, "export const A = () => <b/>;\n", "Export A 1-1"),
        (
            TypeScript,
            "import {\n a\n} from 'a'\nexport interface I {}\n",
            "Import a 3-3; Export I 4-4",
        ),
    ] {
        assert_eq!(outline(language, source), expected, "{language}");
    }
}

#[test]
fn a_language_without_a_grammar_is_read_by_lines() {
    let kotlin =
        "data class A(val b: Int) {\n  // fun no() {}\n  private fun f() {\n  }\n}\nfun g() = 1\n";
    assert_eq!(outline(Language::Kotlin, kotlin), "A 1-5; f 3-5; g 6-6");
    assert_eq!(outline(Language::Sql, "CREATE TABLE IF NOT EXISTS t (a int);\n"), "t 1-1");
    assert_eq!(outline(Language::Shell, "deploy() {\n}\n"), "deploy 1-2");
    assert_eq!(outline(Language::Other, "the class of all things that are\n"), "");
}

#[test]
fn routes_are_told_from_other_calls() {
    for (line, expected) in [
        ("app.post('/a/:id', f)", "Route POST /a/:id 1-1"),
        ("@bp.route(\"/a\")", "Route ANY /a 1-1"),
        ("@GetMapping(value = \"/a\")", "Route GET /a 1-1"),
        ("mux.HandleFunc(\"PUT /a\", f)", "Route PUT /a 1-1"),
        ("  path(\"a/\", views.a),", "Route ANY /a/ 1-1"),
        ("self.client.get('/a')", ""),
        ("// app.get('/a', f)", ""),
    ] {
        assert_eq!(outline(Language::Other, line), expected);
    }
}

#[test]
fn broken_huge_and_deep_files_still_have_symbols() {
    let broken = format!("{}def f():\n", "$ ? ) ] $ ?\n".repeat(50));
    let huge = format!(
        "def f():\n{}",
        format!("#{}\n", "x".repeat(1023)).repeat(syntax::MAX_PARSED_BYTES >> 10)
    );
    let nested = format!("def f():\n  return {}{}\n", "[".repeat(50_000), "]".repeat(50_000));
    let levels = (1..600).map(|depth| format!("{}if a:\n", " ".repeat(depth)));
    let indented = format!("def f():\n{}", text::join(levels, ""));
    for source in [broken, huge, nested, indented] {
        let names: Vec<_> =
            symbols("a.py", Language::Python, &source).into_iter().map(|it| it.name).collect();
        assert_eq!(names, ["f"]);
    }
}

#[test]
fn decorators_belong_to_the_line_below_them() {
    let lines = ["@a", "def f():", "# Why.", "  #[b]", "[C]", "fn g()"];
    let first = [0, 1, 2, 3, 6, u32::MAX].map(|line| Symbol::first_decorator(&lines, line));
    assert_eq!(first, [1, 1, 1, 3, 4, 7]);
}
