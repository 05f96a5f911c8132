//! `install`, `install-host`, `ensure`, `verify-install` and `prompt-path`.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{
    BINARY, Sandbox, assert_contains, assert_valid, column, read, read_json, write,
};

const MANIFEST: &str = ".audit-code/install/manifest.json";
const OLD_COMMAND: &str = "Run `audit-code ensure --quiet`, then `audit-code next-step`.\n";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    symlink(BINARY, sandbox.bin.join("audit-code")).unwrap();
    sandbox.write("app.py", "print(1)\n");
    sandbox
}

/// Every file with its bytes, and every folder and link with none.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, kind) = (entry.path(), entry.file_type().unwrap());
        if kind.is_dir() {
            found.extend(tree(&path));
        }
        found.insert(path.clone(), if kind.is_file() { fs::read(path).unwrap() } else { vec![] });
    }
    found
}

#[test]
fn a_dry_run_lists_what_an_install_then_writes_and_a_second_changes_nothing() {
    let sandbox = sandbox();
    let before = tree(&sandbox.root);
    let foreseen = sandbox.run(&["install", "--dry-run"]).exits(0).json();
    assert_eq!(tree(&sandbox.root), before);

    let installed = sandbox.run(&["install"]).exits(0).json();
    assert_eq!(installed["files"], foreseen["files"]);
    assert_eq!(installed["warnings"], json!([]));
    let after = tree(&sandbox.root);
    let new = after.keys().filter(|path| path.is_file() && !before.contains_key(*path));
    let mut listed: Vec<_> =
        column(&installed["files"], "/path").iter().map(PathBuf::from).collect();
    listed.sort();
    assert_eq!(new.cloned().collect::<Vec<_>>(), listed);
    assert!(tree(&sandbox.home).is_empty());

    let manifest = read_json(sandbox.root.join(MANIFEST));
    assert_valid("install-manifest", [&manifest]);
    assert_eq!(column(&manifest["hosts"], "/host").len(), 6);
    let gemini: Value =
        toml::from_str(&read(sandbox.root.join(".gemini/commands/audit-code.toml"))).unwrap();
    assert_eq!(gemini["prompt"], read(installed["installed_prompt_path"].as_str().unwrap()));

    assert_eq!(sandbox.run(&["install"]).exits(0).json()["files"], json!([]));
    assert_eq!(tree(&sandbox.root), after);
}

#[test]
fn hosts_are_installed_one_at_a_time() {
    let sandbox = sandbox();
    sandbox.run(&["install-host"]).exits(2);
    sandbox.run(&["install", "--host", "emacs"]).exits(2);
    sandbox.run(&["install", "--artifacts-dir", "../elsewhere"]).exits(1);
    let installed = sandbox.run(&["install-host", "--host", "copilot"]).exits(0).json();
    assert_eq!(installed["host"], "copilot");
    assert!(sandbox.root.join(".github/agents/auditor.agent.md").exists());
    assert!(!sandbox.root.join("AGENTS.md").exists());

    sandbox.run(&["install", "--host", "codex"]).exits(0);
    assert_eq!(read_json(sandbox.root.join(MANIFEST))["host"], "codex,vscode");
    assert_eq!(sandbox.run(&["ensure"]).exits(0).json()["action"], "skipped");
}

#[test]
fn an_edit_keeps_comments_order_encoding_line_ends_and_mode() {
    let sandbox = sandbox();
    let head = "\u{feff}// mine\r\n{\r\n\t\"z\": 1, // last\r\n\t\"mcp\": {\r\n\t\t\"db\": {},\r\n";
    let tail = "\t},\r\n\t\"agent\": {\r\n";
    sandbox.write("opencode.jsonc", format!("{head}{tail}\t}}\r\n}}"));
    let settings = sandbox.root.join("opencode.jsonc");
    fs::set_permissions(&settings, Permissions::from_mode(0o600)).unwrap();
    let utf16: Vec<_> = "\u{feff}# Café\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let instructions =
        [("AGENTS.md", &utf16[..]), (".github/copilot-instructions.md", "Café".as_bytes())];
    instructions.iter().for_each(|(path, bytes)| sandbox.write(path, bytes));

    sandbox.run(&["install"]).exits(0);
    let edited = read(&settings);
    assert!(edited.starts_with(&format!("{head}\t\t\"auditor\": {{\r\n")), "{edited}");
    assert!(edited.contains(tail) && edited.ends_with("\t}\r\n}"), "{edited}");
    assert!(!edited.replace("\r\n", "").contains('\n'));
    assert_eq!(settings.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!sandbox.root.join("opencode.json").exists());
    for (path, bytes) in instructions {
        let edited = fs::read(sandbox.root.join(path)).unwrap();
        assert!(edited.starts_with(bytes) && edited.len() > bytes.len(), "{path}");
    }
    assert!(fs::read(sandbox.root.join("AGENTS.md")).unwrap().ends_with(b">\0\r\0\n\0"));
    assert_eq!(sandbox.run(&["install"]).exits(0).json()["files"], json!([]));
}

#[test]
fn files_that_cannot_be_edited_are_all_named_and_nothing_is_written() {
    let sandbox = sandbox();
    sandbox.write(".vscode/mcp.json", "{\n  \"key\": hunter2\n}");
    sandbox.write("AGENTS.md", "<!-- audit-code:begin -->\nMy own rules\n");
    sandbox.write(".gemini", "not a folder");
    let before = tree(&sandbox.root);
    for command in ["install", "ensure"] {
        let run = sandbox.run(&[command]).exits(1);
        assert_contains(&run.stderr, &["mcp.json", "line 2", "AGENTS.md", ".gemini", "--host"]);
        assert!(!run.stderr.contains("hunter2"));
        assert_eq!(tree(&sandbox.root), before);
    }
    sandbox.run(&["install", "--host", "claude-code"]).exits(0);
}

#[test]
fn a_link_in_the_repository_is_never_written_through() {
    for link in [".mcp.json", ".claude", ".audit-code", "AGENTS.md"] {
        let sandbox = sandbox();
        write(sandbox.home.join("file"), "{}");
        let target = if link.ends_with("json") || link.ends_with("md") { "file" } else { "" };
        symlink(sandbox.home.join(target), sandbox.root.join(link)).unwrap();
        let before = tree(&sandbox.home);
        let run = sandbox.run(&["install"]).exits(i32::from(link != "AGENTS.md"));
        assert_contains(&run.stderr, &[link, "symlink"]);
        assert_eq!(tree(&sandbox.home), before);
        assert!(sandbox.root.join(link).is_symlink());
    }
}

#[test]
fn an_older_local_command_goes_only_once_there_is_a_global_one_and_a_copy_is_kept() {
    let sandbox = sandbox();
    let skill = sandbox.root.join(".codex/skills/audit-code/SKILL.md");
    write(&skill, OLD_COMMAND);
    let commands = json!({"audit-code": {"template": OLD_COMMAND}, "mine": {"template": "x"}});
    sandbox.write("opencode.json", json!({"command": commands}).to_string());
    let commands_now = || read_json(sandbox.root.join("opencode.json"))["command"].clone();
    sandbox.run(&["install"]).exits(0);
    assert!(skill.exists());
    assert_eq!(commands_now(), commands);

    let before = tree(&sandbox.root);
    sandbox.run(&["install", "--global"]).exits(0);
    assert_eq!(tree(&sandbox.root), before);
    let ensured = sandbox.run(&["ensure"]).exits(0).json();
    assert_eq!(ensured["reason"], "legacy_local_audit_code_surface");
    assert!(!skill.exists());
    assert_eq!(commands_now(), json!({"mine": {"template": "x"}}));
    let copies = tree(&sandbox.root.join(".audit-code/install/replaced"));
    assert_eq!(copies.into_values().collect::<Vec<_>>(), [OLD_COMMAND.as_bytes()]);
}

#[test]
fn a_command_of_the_users_with_our_name_stays() {
    let sandbox = sandbox();
    sandbox.write(".claude/commands/audit-code.md", "Look for typos.\n");
    assert_contains(&sandbox.run(&["install"]).exits(0).stderr, &["audit-code.md is left alone"]);
    assert_eq!(read(sandbox.root.join(".claude/commands/audit-code.md")), "Look for typos.\n");
}

#[test]
fn global_commands_go_where_each_host_looks_and_follow_the_users_own_links() {
    let sandbox = sandbox();
    let dotfile = sandbox.outside.join("dotfiles/opencode.json");
    write(&dotfile, "{}\n");
    fs::create_dir_all(sandbox.home.join(".config/opencode")).unwrap();
    symlink(&dotfile, sandbox.home.join(".config/opencode/opencode.json")).unwrap();
    let codex = sandbox.outside.join("codex");
    let env = [("CODEX_HOME", codex.to_str().unwrap())];
    let installed = sandbox.spawn_with(&env, &["install", "--global"]).finish().exits(0).json();
    assert_eq!(installed["unsupported_hosts"], json!(["vscode", "claude-desktop", "antigravity"]));
    for command in [
        sandbox.home.join(".claude/commands/audit-code.md"),
        sandbox.home.join(".config/opencode/commands/audit-code.md"),
        codex.join("skills/audit-code/SKILL.md"),
    ] {
        assert_contains(&read(command), &["audit-code next-step"]);
    }
    let settings = read_json(dotfile);
    assert!(settings["agent"]["auditor"].is_object() && settings["mcp"].is_null());
    sandbox.run(&["install", "--global", "--host", "vscode"]).exits(1);
}

#[test]
fn installed_files_are_not_audited_unless_they_hold_something_of_the_users() {
    let sandbox = sandbox();
    sandbox.write(".mcp.json", r#"{"mcpServers": {"db": {"command": "db"}}}"#);
    sandbox.run(&["install"]).exits(0);
    let reviewed = || {
        sandbox.run(&[]).exits(0);
        column(&sandbox.findings()["coverage"]["reviewed"], "/path")
    };
    assert_eq!(reviewed(), [".mcp.json", "app.py"]);

    sandbox.commit();
    assert!(!sandbox.git(&["ls-files"]).contains(".audit-code/"));
    let widened = read(sandbox.root.join("opencode.json")).replace("deny", "allow");
    sandbox.write("opencode.json", widened);
    assert_eq!(reviewed(), [".mcp.json", "app.py", "opencode.json"]);
}

#[test]
fn ensure_names_what_it_fixes() {
    let sandbox = sandbox();
    let reason = |args: &[&str]| {
        sandbox.run(&[&["ensure"], args].concat()).exits(0).json()["reason"].clone()
    };
    assert_eq!(reason(&["--host", "codex"]), "missing_install_manifest");
    assert_eq!(reason(&["--host", "all"]), "missing_host_surface:claude-code");
    assert_eq!(reason(&["--force"]), "forced");
    let whole = tree(&sandbox.root);
    for (path, content, expected) in [
        (MANIFEST, Some("{"), "invalid_install_manifest"),
        (MANIFEST, Some(r#"{"contract_version": "0"}"#), "stale_install_manifest_contract"),
        (".audit-code/install/audit-code.import.md", Some("x"), "stale_installed_prompt"),
        (".audit-code/install/SKILL.md", None, "missing_installed_skill"),
        (".vscode/mcp.json", None, "missing_host_asset:vscode:mcp_config"),
        ("AGENTS.md", Some(""), "stale_host_asset:codex:instructions"),
    ] {
        match content {
            Some(content) => sandbox.write(path, content),
            None => fs::remove_file(sandbox.root.join(path)).unwrap(),
        }
        assert_eq!(reason(&[]), expected);
        assert_eq!(tree(&sandbox.root), whole);
    }
    assert_eq!(reason(&[]), Value::Null);
    let quiet = sandbox.run(&["ensure", "--quiet"]).exits(0);
    assert_eq!(quiet.stdout + &quiet.stderr, "");
}

#[test]
fn verify_install_shakes_hands_with_the_server_and_finds_each_fault() {
    let sandbox = sandbox();
    sandbox.run(&["verify-install"]).exits(1);
    sandbox.run(&["install", "--host", "claude-code,vscode"]).exits(0);
    let sound = sandbox.run(&["verify-install"]).exits(0).json();
    assert!(column(&sound["checks"], "/id").contains(&"shared_launcher_mcp".to_owned()));
    assert!(column(&sound["checks"], "/status").iter().all(|status| status == "ok"));
    sandbox.run(&["verify-install", "--host", "codex"]).exits(1);

    sandbox.write(".vscode/mcp.json", "{}");
    fs::remove_file(sandbox.bin.join("audit-code")).unwrap();
    let before = tree(&sandbox.root);
    let run = sandbox.run(&["verify-install"]).exits(1);
    assert_eq!(run.json()["issue_count"], 1);
    assert_eq!(column(&run.json()["hosts"], "/status"), ["ok", "error"]);
    assert_contains(&run.stdout, &["ensure --host vscode", "not on the PATH"]);
    assert_eq!(tree(&sandbox.root), before);
}

#[test]
fn prompt_path_names_a_file_without_an_install() {
    let sandbox = sandbox();
    let before = tree(&sandbox.root);
    let path = sandbox.run(&["prompt-path"]).exits(0).stdout;
    assert_eq!(read(path.trim_end()), include_str!("../../config/hosts/audit-code.md"));
    assert_eq!(tree(&sandbox.root), before);
}
