//! The inventory of real folders.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::stat::Mode;

use super::*;

const CODE: &str = "x = 1\n";

struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder with a line of code at each of `paths`.
    fn with(paths: &'static str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        paths.split_ascii_whitespace().for_each(|path| folder.write(path, CODE));
        folder
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn at(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root().join(path)
    }

    fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(&path).parent().unwrap()).unwrap();
        fs::write(self.at(path), content).unwrap();
    }

    fn git(&self, arguments: &str) {
        let output = Command::new("git")
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.root())
            .current_dir(self.root())
            .args(["-c", "user.name=a", "-c", "user.email=a@example.com"])
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    fn scan(&self) -> Inventory {
        scan(self.root(), &options()).unwrap()
    }
}

fn options() -> ScanOptions {
    ScanOptions { own_paths: Vec::new(), max_file_bytes: 1 << 20, max_files: 1000 }
}

fn paths(inventory: &Inventory) -> Vec<&str> {
    inventory.files.iter().map(|file| file.path.as_str()).collect()
}

/// "path:code" for each omission, leaving out the ignore files themselves.
fn listed(omissions: &[Omission]) -> String {
    let others = omissions.iter().filter(|omission| !omission.path.ends_with("ignore"));
    let entries = others.map(|omission| format!("{}:{}", omission.path, omission.reason.code()));
    crate::support::text::join(entries, " ")
}

#[test]
fn honours_nested_ignore_files_without_git() {
    let folder =
        Folder::with(".env a.py out/a/b.py sub/keep.tmp sub/x.tmp sub/old/a.py {a,b}.c a.c");
    folder.write(".gitignore", "\u{feff}.env\r\n/out/\r\n*.tmp\r\n{a,b}.c\r\n");
    folder.write("sub/.gitignore", "!keep.tmp\n");
    folder.write(".auditorignore", "old/\n!.env\n");
    let inventory = folder.scan();
    assert_eq!(paths(&inventory), ["a.c", "a.py", "sub/keep.tmp"]);
    assert_eq!(
        listed(&inventory.excluded),
        ".env:ignored out/:ignored sub/old/:auditor_ignored sub/x.tmp:ignored {a,b}.c:ignored"
    );
    assert_eq!(inventory.warnings, [""; 0]);
}

#[test]
fn audits_tracked_files_that_git_would_ignore() {
    let folder = Folder::with("lib/a/kept.py lib/a/loose.py lib/b/c.py lib.py mine.py skip.py");
    folder.write(".gitignore", "lib*\n");
    folder.write(".auditorignore", "skip.py\n");
    folder.git("init");
    folder.git("add -f lib/a/kept.py skip.py");
    folder.write(".git/info/exclude", "mine.py\n");
    let inventory = folder.scan();
    assert_eq!(paths(&inventory), ["lib/a/kept.py"]);
    assert_eq!(
        listed(&inventory.excluded),
        "lib.py:ignored lib/a/loose.py:ignored lib/b/:ignored mine.py:ignored skip.py:auditor_ignored"
    );
}

#[test]
fn a_root_inside_a_repository_inherits_its_rules_unless_they_hide_it() {
    let folder = Folder::with("app/.env app/a.py hidden/deep/a.py emptied/a.py");
    folder.write(".gitignore", ".env\n/hidden/\nemptied/*\n");
    folder.git("init");
    for root in ["app", "hidden", "hidden/deep", "emptied"] {
        let inventory = scan(&folder.at(root), &options()).unwrap();
        assert!(matches!(paths(&inventory)[..], ["a.py" | "deep/a.py"]), "{root}: {inventory:?}");
    }
}

#[test]
fn runs_nothing_that_the_repository_configures() {
    let folder = Folder::with("a.py");
    folder.git("init");
    folder.git("add a.py");
    folder.write(".git/hook", "#!/bin/sh\n: > ran\n");
    fs::set_permissions(folder.at(".git/hook"), fs::Permissions::from_mode(0o755)).unwrap();
    folder.git("config core.fsmonitor .git/hook");
    assert_eq!(folder.scan().warnings, [""; 0]);
    assert!(!folder.at("ran").exists());
    folder.git("ls-files");
    assert!(folder.at("ran").exists(), "plain git runs the hook");
}

#[test]
fn a_failing_git_costs_a_warning() {
    let folder = Folder::with("a.py");
    folder.git("init");
    folder.write(".git/index", "torn");
    let inventory = folder.scan();
    assert_eq!(paths(&inventory), ["a.py"]);
    assert!(matches!(&inventory.warnings[..], [warning] if warning.contains("git failed")));
    assert!(tracked_by_git(folder.root(), Path::new("a.py")).is_err());
}

#[test]
fn lists_submodules_and_worktrees_and_reviews_nested_repositories() {
    let folder = Folder::with("a.py module/m.py nested/kept.py nested/loose.py");
    folder.write("nested/.gitignore", "*.py\n");
    for step in [
        "init",
        "-C nested init",
        "-C nested add -f kept.py",
        "-C module init",
        "-C module add .",
        "-C module commit -m one",
        "add a.py module",
        "commit -m one",
        "worktree add copy",
    ] {
        folder.git(step);
    }
    for name in ["absent", "gone"] {
        folder.git(&format!("update-index --add --cacheinfo 160000,{},{name}", "1".repeat(40)));
    }
    fs::create_dir(folder.at("absent")).unwrap();
    let inventory = folder.scan();
    assert_eq!(paths(&inventory), ["a.py", "nested/kept.py"]);
    assert_eq!(
        listed(&inventory.excluded),
        "absent/:absent_submodule copy/:worktree gone/:absent_submodule module/:submodule \
         nested/loose.py:ignored"
    );
    assert_eq!(paths(&scan(&folder.at("copy"), &options()).unwrap()), ["a.py"]);
    folder.write(".auditorignore", "!module/\n");
    assert!(paths(&folder.scan()).contains(&"module/m.py"));
}

#[test]
fn an_archive_still_lists_its_absent_submodules() {
    let folder = Folder::with("");
    folder.write(".gitmodules", "[submodule \"z\"]\n\tpath = deps/z\n");
    fs::create_dir_all(folder.at("deps/z")).unwrap();
    assert_eq!(listed(&folder.scan().excluded), "deps/z/:absent_submodule");
}

#[test]
fn knows_what_git_tracks() {
    let folder = Folder::with("state/config.json state2/a stat/a");
    let tracked = |path: &str| tracked_by_git(folder.root(), &folder.at(path)).unwrap();
    assert!(!tracked("state"));
    symlink("stat", folder.at("link")).unwrap();
    folder.git("init");
    folder.git("add state link");
    for path in ["state", "state/", "state/config.json", "stat/../state", "link", "link/a", "."] {
        assert!(tracked(path), "{path}");
    }
    for path in ["stat", "state2", "state/new", "sta*", "../elsewhere"] {
        assert!(!tracked(path), "{path}");
    }
}

#[test]
fn never_follows_a_link_or_waits_on_a_pipe() {
    let (folder, outside) = (Folder::with("a.py"), Folder::with("secret.py"));
    symlink(outside.root(), folder.at("out")).unwrap();
    symlink(outside.at("secret.py"), folder.at("out.py")).unwrap();
    symlink("loop", folder.at("loop")).unwrap();
    for pipe in ["pipe.py", ".gitignore"] {
        nix::unistd::mkfifo(&folder.at(pipe), Mode::S_IRWXU).unwrap();
    }
    let inventory = folder.scan();
    assert_eq!(paths(&inventory), ["a.py"]);
    assert_eq!(
        listed(&inventory.excluded),
        "loop:symlink out:symlink out.py:symlink pipe.py:special_file"
    );
    assert_eq!(inventory.warnings, [".gitignore: not applied: not a regular file"]);
    let absolute = outside.at("secret.py").display().to_string();
    let climbing = format!("../{}/secret.py", outside.root().file_name().unwrap().display());
    for path in ["out/secret.py", "out.py", "loop", "pipe.py", "", ".", &absolute, &climbing] {
        assert!(read(folder.root(), path).is_err(), "{path}");
    }
}

#[test]
fn reads_odd_encodings_and_names() {
    let folder = Folder::with("");
    let files: [(&str, &[u8]); 4] = [
        ("-a b.py", b"caf\xe9\nb"),
        ("line\nbreak/\"q\".py", b"\xef\xbb\xbfcaf\xc3\xa9\r\nb\r\n"),
        ("nul.js", b"caf\xe9\n'\0'\n"),
        ("\u{4e2d}.py", b"\xff\xfec\0a\0f\0\xe9\0\n\0b\0"),
    ];
    files.iter().for_each(|(path, bytes)| folder.write(path, bytes));
    let inventory = folder.scan();
    assert_eq!(paths(&inventory), files.map(|(path, _)| path));
    for (file, (_, bytes)) in inventory.files.iter().zip(files) {
        let source = read(folder.root(), &file.path).unwrap();
        assert!(
            source.text.starts_with(if bytes.starts_with(b"caf\xe9") {
                "caf\u{fffd}"
            } else {
                "café"
            }),
            "{source:?}"
        );
        assert_eq!((file.lines, file.bytes, file.hash), (2, source.text.len() as u64, source.hash));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn source_with_a_name_that_is_not_utf8_is_a_gap() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::with("A.py a.py");
    for name in [&b"\xff.py"[..], b"\xff.md", b"\xfe/a.py"] {
        folder.write(std::ffi::OsStr::from_bytes(name), CODE);
    }
    let inventory = folder.scan();
    assert_eq!(paths(&inventory), ["A.py", "a.py"]);
    assert_eq!(listed(&inventory.unreadable), r"\xfe/a.py:non_utf8_name \xff.py:non_utf8_name");
    assert_eq!(listed(&inventory.excluded), r"\xff.md:documentation");
}

#[test]
fn what_cannot_be_read_is_a_gap() {
    let folder = Folder::with("locked.py shut/a.py");
    let set_mode = |mode| {
        for path in ["locked.py", "shut"] {
            fs::set_permissions(folder.at(path), fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    set_mode(0);
    let is_superuser = fs::read(folder.at("locked.py")).is_ok();
    let inventory = folder.scan();
    set_mode(0o700);
    let expected = if is_superuser { "" } else { "locked.py:unreadable shut/:unreadable" };
    assert_eq!(listed(&inventory.unreadable), expected);
}

#[test]
fn keeps_hand_written_code_under_misleading_names() {
    let kept = "CMakeLists.txt app/controllers/vendor/a.rb build/a.py coverage/a.py dist/a.js
        docs/conf.py fixtures/a.py generated_ids.py install lib/venv/a.py license.py main.zig
        readme.go requirements/dev.txt shop/vendor/models.py target/a.rs";
    assert_eq!(
        paths(&Folder::with(kept).scan()),
        kept.split_ascii_whitespace().collect::<Vec<_>>()
    );
}

#[test]
fn a_target_folder_is_build_output_only_beside_its_manifest() {
    let scan = Folder::with("app/pom.xml app/src/target/A.java app/target/report.xml").scan();
    assert_eq!(listed(&scan.excluded), "app/target/:generated");
}

#[test]
fn excludes_by_name() {
    let folder = Folder::with(
        "Cargo.lock LICENSE-MIT README.md a.csv a.min.js a.png api/vendor/modules.txt env/pyvenv.cfg
         locales/de.json target/CACHEDIR.TAG third_party/a.c web/node_modules/a/b.js",
    );
    assert_eq!(
        listed(&folder.scan().excluded),
        "Cargo.lock:generated LICENSE-MIT:documentation README.md:documentation a.csv:data \
         a.min.js:generated a.png:binary api/vendor/:vendored env/:vendored locales/de.json:data \
         target/:generated third_party/:vendored web/node_modules/:vendored"
    );
    folder.write(".auditorignore", "!*/\n!/third_party/\n!README.md\n");
    assert_eq!(paths(&folder.scan()), ["README.md", "third_party/a.c"]);
}

#[test]
fn judges_by_content() {
    let minified = "function a(b){return b+1};".repeat(100);
    let embedded = format!("const logo = '{}';\nshow(logo);\n", "QUJD".repeat(5000));
    let (long, huge) = (CODE.repeat(50_000), "x".repeat(2 << 20));
    for (name, text, expected) in [
        ("a.py", "\x7fELF\x02\x01\x01\0\0\0", Some(Reason::Binary)),
        ("a.py", " \n\n", Some(Reason::Empty)),
        ("a.py", &huge, Some(Reason::TooLarge)),
        ("a.py", &long, None),
        ("a.js", &minified, Some(Reason::Generated)),
        ("a.js", &embedded, None),
        ("a.js", "a();\n//# sourceMappingURL=a.js.map\n", Some(Reason::Generated)),
        ("bundle.map", "{\"version\": 3}", Some(Reason::Asset)),
        ("redirects.map", "/old /new;", None),
        ("a.go", "// Licence\n\n// Code generated by x. DO NOT EDIT.\n", Some(Reason::Generated)),
        ("a.rs", "/* automatically generated by rust-bindgen */\n", Some(Reason::Generated)),
        ("a.c", "/*\n  Licence\n  @generated\n*/\nint a;", Some(Reason::Generated)),
        ("a.go", "package a\nconst h = `\n// Code generated by x. DO NOT EDIT.\n`", None),
        ("a.py", "# Generated by Django 5.0 on 2024-01-01\nx = 1\n", None),
        ("a.py", "\"\"\"Checks auto-generated passwords.\"\"\"\nx = 1\n", None),
        ("a.rs", "// BEGIN GENERATED CODE. DO NOT EDIT.\nuse a;\n// END\nfn b() {}\n", None),
        ("tests/data/a.case", "1 + 1 -> 2\n", Some(Reason::Data)),
        ("tests/data/a.py", CODE, None),
        ("a.1", ".TH A 1\n", Some(Reason::Documentation)),
    ] {
        let folder = Folder::with("");
        folder.write(name, text);
        let reason = folder.scan().excluded.first().map(|omission| omission.reason);
        assert_eq!(reason, expected, "{text:.80}");
    }
}

#[test]
fn leaves_out_our_own_output_however_it_is_spelled() {
    let (folder, links) = (Folder::with("a.py state/a.json report.html"), Folder::with(""));
    symlink(folder.root(), links.at("repo")).unwrap();
    let own_paths = vec![links.at("repo/state"), folder.at("state/../report.html")];
    let inventory = scan(folder.root(), &ScanOptions { own_paths, ..options() }).unwrap();
    assert_eq!((paths(&inventory), listed(&inventory.excluded)), (vec!["a.py"], String::new()));
}

#[test]
fn refuses_too_many_files_and_a_root_that_is_no_folder() {
    let folder = Folder::with("a.py b/c.py node_modules/d.js");
    let limited = |max_files| scan(folder.root(), &ScanOptions { max_files, ..options() });
    assert!(limited(2).is_ok());
    assert!(limited(1).unwrap_err().to_string().contains("raise max_files"));
    for root in ["missing", "a.py"] {
        assert!(scan(&folder.at(root), &options()).unwrap_err().to_string().contains(root));
    }
}

#[test]
fn a_generators_notice_is_about_the_file_itself() {
    let notices = [
        "DO NOT EDIT MANUALLY\nThis is an autogenerated file for types of the `rack` gem.",
        "DO NOT EDIT.\nswift-format-ignore-file\n\nGenerated by the Swift generator plugin.",
        "WARNING: Any manual changes made to this file will be lost when pyuic5 is\nrun again.",
        "This is an automatically generated file. Do not edit",
        "This file is generated by glib-mkenums, do not modify it.",
        "This file was\ngenerated during the build. Do not edit.",
        "Please do not edit this file directly. It is generated by build.js",
        "DO NOT EDIT THIS FILE - it is machine generated",
        "-*- buffer-read-only: t -*- DO NOT EDIT THIS FILE - generated by autogen",
        "GENERATED CODE - DO NOT MODIFY BY HAND",
        "Code generated by smithy-go-codegen DO NOT EDIT.",
    ];
    let remarks = [
        "Session keys are\ngenerated per login; never modify them.",
        "Issues the OTP. It is generated per login; never modify it.",
        "Issues the OTP. Generated by the server; never modify it.",
        "Tokens.\n\nGenerated tokens are signed. Do not modify them after signing.",
        "The reset code is\nautomatically generated by the server.",
        "This is an auto-generated password. Show it once.",
    ];
    for (headers, expected) in [(&notices[..], Some(Reason::Generated)), (&remarks[..], None)] {
        for header in headers {
            let text = format!("# {}\nx = 1\n", header.replace('\n', "\n# "));
            assert_eq!(content::reason("a.py", &text, Language::Python), expected, "{header}");
        }
    }
}

#[test]
fn a_librarys_name_and_a_licence_do_not_make_a_copy() {
    let (folder, body) = (Folder::with(""), "function step(a) { return a; }\n".repeat(150));
    let (own, jquery) = ("// Copyright Acme, release 1.2.0", "/*! jQuery v3.7.1 | (c) OpenJS */");
    for (path, header) in [
        ("pdf.js", "/**\n * PDF export route\n * @license MIT\n */"),
        ("chart.js", "/**\n * Chart endpoints\n * Copyright Acme\n */"),
        ("respond.js", "// Respond helpers. Copyright Acme"),
        ("upgrade-1.1.0.js", "// Copyright Acme. MIT License"),
        ("upgrade-1.2.0.js", own),
        ("a.js", own),
        ("b.js", own),
        ("x.js", jquery),
        ("y.js", jquery),
        ("z.js", jquery),
    ] {
        folder.write(path, format!("{header}\n{body}"));
    }
    assert_eq!(
        listed(&folder.scan().excluded),
        "x.js:third_party y.js:third_party z.js:third_party"
    );
}
