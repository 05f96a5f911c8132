//! `completions` and `man`.

use std::process::Command;

use crate::harness::{Sandbox, assert_contains, read, write};

#[test]
fn every_shell_gets_the_commands_and_their_flags() {
    let sandbox = Sandbox::with_packets(1);
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = sandbox.run(&["completions", shell]).exits(0).stdout;
        assert_contains(&script, &["audit-code", "dismiss", "only-new"]);
    }
    assert_contains(&sandbox.run(&["completions", "csh"]).exits(2).stderr, &["bash"]);
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let script = Sandbox::with_packets(1).run(&["completions", "bash"]).exits(0).stdout;
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("script"), script);
    let press_tab = r#". ./script; COMP_WORDS=(audit-code "$@"); COMP_CWORD=$#
        [[ $(complete -p audit-code) =~ -F\ ([^ ]+) ]] || exit
        "${BASH_REMATCH[1]}" audit-code "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("dism", "dismiss"),
        ("explain-task --task", "--task-id"),
        ("findings --sev", "--severity"),
        ("--only-n", "--only-new"),
        ("--root . --fail-on cr", "critical"),
    ] {
        let mut bash = Command::new("/bin/bash");
        bash.env_clear().current_dir(&folder).args(["--norc", "-c", press_tab, "bash"]);
        let output = bash.args(typed.split(' ')).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), offered, "{output:?}");
    }
}

#[test]
fn the_man_page_is_printed_or_written_with_one_for_each_command() {
    let sandbox = Sandbox::with_packets(1);
    let printed = sandbox.run(&["man"]).exits(0).stdout;
    assert_contains(&printed, &[".TH audit-code 1", ".SH NOTES\n.nf\n", "audit\\-code\\-plan(1)"]);

    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("man/man1");
    sandbox.run(&["man", "--out-dir", folder.to_str().unwrap()]).exits(0);
    assert_eq!(read(folder.join("audit-code.1")).trim_end(), printed.trim_end());
    assert_contains(&read(folder.join("audit-code-dismiss.1")), &["\\-\\-reason", "\\-\\-root"]);

    let file = folder.join("audit-code.1");
    let refused = sandbox.run(&["man", "--out-dir", file.to_str().unwrap()]);
    assert_contains(&refused.exits(1).stderr, &["cannot write man pages"]);
}
