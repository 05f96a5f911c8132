//! A checkout chooses no command, no place to write and no markup, and its secrets stay in it.

use std::fs;
use std::os::unix::fs::symlink;

use nix::sys::signal::Signal;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::harness::{
    Act, Sandbox, Script, assert_contains, column, read, read_json, source, wait_until, write,
};

const CONFIG: &str = ".audit-artifacts/session-config.json";

/// A repository in which only `path` names the scripted worker.
fn with_config_at(path: &str) -> Sandbox {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(path, read(sandbox.config_path()));
    write(sandbox.config_path(), "{}");
    sandbox
}

#[track_caller]
fn assert_needs_trust(sandbox: &Sandbox, args: &[&str], cause: &str) {
    for command in ["run-to-completion", "status"] {
        let refused = sandbox.run(&[&[command], args].concat()).exits(1);
        assert_contains(&refused.stderr, &[cause, "--trust-repo"]);
        assert!(refused.launches.is_empty());
    }
    assert!(!sandbox.run(&[args, &["--trust-repo"]].concat()).exits(0).launches.is_empty());
}

#[test]
fn tracked_artifacts_need_trust_wherever_they_are_in_the_checkout() {
    for (config, args) in [
        ("src/.audit-artifacts/session-config.json", &["--root", "src"][..]),
        (CONFIG, &["--root", "src", "--artifacts-dir", ".audit-artifacts"]),
    ] {
        let sandbox = with_config_at(config);
        sandbox.commit();
        assert_needs_trust(&sandbox, args, "tracks");
    }
}

#[test]
fn artifacts_tracked_in_another_letter_case_need_trust() {
    let sandbox = with_config_at(".Audit-Artifactſ/session-config.json");
    sandbox.commit();
    // Where a file system that ignores case would have put it.
    fs::rename(sandbox.root.join(".Audit-Artifactſ"), &sandbox.artifacts).unwrap();
    assert_needs_trust(&sandbox, &[], "tracks");
}

#[test]
fn artifacts_in_a_submodule_need_trust_only_if_it_tracks_them() {
    let sandbox = with_config_at("module/state/session-config.json");
    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["init", "--quiet", "module"]);
    sandbox.git(&["update-index", "--add", "--cacheinfo", "160000", &"1".repeat(40), "module"]);
    let args = ["--artifacts-dir", "module/state"];
    assert_eq!(sandbox.run(&args).exits(0).paid_for(), [source(0)]);
    sandbox.git(&["-C", "module", "add", "--force", "state/session-config.json"]);
    sandbox.write(&source(1), "a = 1\n");
    assert_needs_trust(&sandbox, &args, "tracks");
}

#[test]
fn linked_artifacts_need_trust_however_they_are_named() {
    for args in [
        &[][..],
        &["--artifacts-dir", ".audit-artifacts/"],
        &["--root", "src", "--artifacts-dir", ".audit-artifacts"],
    ] {
        let sandbox = with_config_at("../elsewhere/session-config.json");
        symlink("../elsewhere", &sandbox.artifacts).unwrap();
        sandbox.commit();
        assert_needs_trust(&sandbox, args, "symlink");
    }
}

#[test]
fn in_a_plain_folder_only_artifacts_that_were_made_there_are_trusted() {
    let unpacked = with_config_at(CONFIG);
    assert_needs_trust(&unpacked, &[], "git does not track the source");
    assert!(unpacked.run(&[]).exits(0).launches.is_empty(), "trust is given once");

    let inside_another_checkout = with_config_at(CONFIG);
    inside_another_checkout.git(&["init", "--quiet", ".."]);
    assert_needs_trust(&inside_another_checkout, &[], "came with the source");

    let own = Sandbox::with_packets(1);
    assert_eq!(own.run(&[]).exits(0).paid_for(), [source(0)]);
    assert!(own.run(&[]).exits(0).launches.is_empty());
}

#[test]
fn a_restored_cache_is_trusted_only_in_a_git_checkout() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.run(&[]).exits(0);
    // A restored directory has another inode than its id names.
    write(sandbox.artifacts.join("folder-id"), "1 1\n");
    assert_contains(&sandbox.run(&[]).exits(1).stderr, &["came with the source"]);
    sandbox.commit();
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
}

#[test]
fn no_link_in_the_artifacts_is_written_through() {
    let refused = ["runs", "audit.db", "audit.db-journal", "events.jsonl", "run.lock"];
    let harmless =
        [".gitignore", "folder-id", "audit_state.json", "progress.json", "audit-findings.json"];
    let sandbox = Sandbox::with_packets(1);
    let target = sandbox.outside.join("target");
    fs::create_dir(&target).unwrap();
    fs::create_dir(&sandbox.artifacts).unwrap();
    for name in refused {
        let link = sandbox.artifacts.join(name);
        symlink(if name == "runs" { target.clone() } else { target.join(name) }, &link).unwrap();
        assert_contains(&sandbox.run(&["--trust-repo"]).exits(1).stderr, &[name, "is a symlink"]);
        fs::remove_file(link).unwrap();
    }
    harmless.iter().for_each(|it| symlink(target.join(it), sandbox.artifacts.join(it)).unwrap());
    sandbox.run(&["--trust-repo"]).exits(0);
    assert_eq!(fs::read_dir(target).unwrap().count(), 0);
}

#[test]
fn a_link_in_the_place_of_our_output_neither_spoils_nor_hides_its_target() {
    let sandbox = Sandbox::with_packets(1);
    let before = read(sandbox.root.join(source(0)));
    symlink(source(0), sandbox.root.join("audit-report.md")).unwrap();
    symlink("src", &sandbox.artifacts).unwrap();
    assert_eq!(sandbox.run(&["--artifacts-dir", "../state"]).exits(0).paid_for(), [source(0)]);
    assert_eq!(read(sandbox.root.join(source(0))), before);
    assert_contains(&sandbox.report(), &["# Audit Report"]);
}

#[test]
fn a_report_is_not_written_through_a_linked_folder() {
    let sandbox = Sandbox::with_packets(1);
    symlink(&sandbox.home, sandbox.root.join("out")).unwrap();
    sandbox.commit();
    for root in [".", "src"] {
        let run = sandbox.run(&["--root", root, "--report", "out/new/a.md", "--trust-repo"]);
        assert_contains(&run.exits(1).stderr, &["out is a symlink", "--report"]);
    }
    assert!(!sandbox.home.join("new").exists());
}

#[test]
fn a_folder_of_the_users_is_neither_hidden_nor_dropped() {
    let sandbox = Sandbox::with_packets(1);
    let inside = sandbox.run(&["--artifacts-dir", "src", "--trust-repo"]).exits(1);
    assert_contains(&inside.stderr, &["src holds files of the repository", "--artifacts-dir"]);
    assert_eq!(fs::read_dir(sandbox.root.join("src")).unwrap().count(), 1);

    write(sandbox.outside.join("notes/plan.py"), "a = 1\n");
    sandbox.write(".audit-artifacts/tool.py", "a = 1\n");
    sandbox.commit();
    for _ in 0..2 {
        sandbox.run(&["--artifacts-dir", "../notes"]).exits(0);
        assert!(!sandbox.outside.join("notes/.gitignore").exists());
    }
    let coverage = &read_json(sandbox.outside.join("notes/audit-findings.json"))["coverage"];
    assert_eq!(column(&coverage["excluded"], "/path"), [".audit-artifacts/"]);
}

#[test]
fn the_settings_of_a_clone_run_nothing() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(".gitattributes", "* filter=x diff=x\n");
    sandbox.commit();
    for key in
        "core.fsmonitor core.pager pager.ls-files core.sshCommand core.askPass filter.x.clean \
                filter.x.process diff.x.textconv core.alternateRefsCommand"
            .split_whitespace()
    {
        sandbox.git(&["config", key, ": > \"$HOME/ran\" #"]);
    }
    sandbox.write(&source(0), "a = 2\n");
    for provider in ["subprocess-template", "builtin"] {
        sandbox.run(&["--provider", provider]).exits(0);
    }
    assert!(!sandbox.home.join("ran").exists());
    sandbox.git(&["ls-files"]);
    assert!(sandbox.home.join("ran").exists(), "the settings have no effect on plain git either");
}

#[test]
fn markup_in_source_paths_and_answers_stays_text() {
    let titles = [
        "<script>a</script> <!-- b",
        "![a](b) [c](d) <http://e.example> [^f]",
        "**a** _b_ ~~c~~ $d$ &lt; | e |",
        "``` <b>",
        "a ` <i> \\",
        "# a {#b}",
        "- [x] a",
        "> [!NOTE]",
        "https://a.example",
    ];
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.configure(json!({"packet_target_lines": 2000}));
    let lines = titles.map(|title| format!("a = 1  # BUG(security): {title}\n"));
    let name = " `<img src=x>\n# [a](b) ";
    sandbox.write(name, format!("#!/bin/sh\n{}", lines.join("\n\n\n\n\n\n")));
    sandbox.write(" <b> ", "");
    sandbox.run(&[]).exits(0);

    let (report, mut shown) = (sandbox.report(), String::new());
    let (_marker, body) = report.split_once('\n').unwrap();
    for event in Parser::new_ext(body, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(text) => shown += &text,
            Event::Code(code) => shown += &format!("«{code}»"),
            Event::Start(
                Tag::Heading { .. }
                | Tag::Paragraph
                | Tag::List(None)
                | Tag::Item
                | Tag::Table(_)
                | Tag::TableHead
                | Tag::TableRow
                | Tag::TableCell
                | Tag::CodeBlock(_),
            ) => {}
            // Only the verdict, which comes first, is quoted and bold.
            Event::Start(Tag::BlockQuote(None) | Tag::Strong)
                if !shown.contains("Audit complete") => {}
            Event::End(_) => shown.push('\n'),
            markup => panic!("{markup:?} in:\n{report}"),
        }
    }
    for title in titles {
        assert_contains(&shown, &[&format!(" — {title}\n"), &format!("says: {title}\n")]);
    }
    assert_contains(&shown, &["« `<img src=x>\\n# [a](b) :2»", "« <b> »"]);
}

#[test]
fn nothing_steers_the_terminal_in_either_format() {
    let steering = "\x1b[2J\u{9b}2J\x7f\x07\u{202e}\u{2066}\u{200f}";
    let sandbox = Sandbox::with_packets(1);
    let failing = format!("{steering}.py");
    sandbox.write(&failing, "a = 1\n");
    sandbox.write(&source(0), format!("a = 1  # BUG(security): {steering}\n"));
    sandbox.script(Script::default().always(&failing, Act::Fail(format!("error: {steering}"))));
    for format in ["json", "text"] {
        let args = ["--format", format, "--ui", "visible", "--max-runs", "2", "--fresh"];
        let run =
            sandbox.spawn_with(&[("RUST_LOG", "info"), ("NO_COLOR", "1")], &args).finish().exits(3);
        let status = sandbox.run(&["status", "--format", format]);
        for text in [&run.stdout, &run.stderr, &status.stdout, &sandbox.report()] {
            assert!(
                !text.contains(|it: char| !it.is_ascii_graphic() && steering.contains(it)),
                "{text:?}"
            );
        }
        if format == "json" {
            assert!(run.json().to_string().contains('\u{202e}'), "the value is kept");
        }
    }
}

/// Writes a private key and a token into `source(0)`, and gives the lines of the key and the token.
fn plant_secrets(sandbox: &Sandbox) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(7);
    let secrets: Vec<String> =
        [64, 64, 64, 36].map(|n| (0..n).map(|_| random.alphanumeric()).collect()).into();
    let [first, middle, last, token] = &secrets[..] else { unreachable!() };
    let key = format!(
        "-----BEGIN PRIVATE KEY-----\n{first}\n{middle}\n{last}\n-----END PRIVATE KEY-----"
    );
    let remark = format!("BUG(security): Key {}", &middle[20..50]);
    sandbox.write(&source(0), format!("KEY = '''{key}'''\ntoken = 'ghp_{token}'\n# {remark}\n"));
    secrets
}

#[track_caller]
fn assert_masked(sandbox: &Sandbox, secrets: &[String], output: &str) {
    let files = sandbox.artifact_files().into_iter().map(|it| (it.display().to_string(), read(it)));
    for (name, text) in files.chain([("the output".to_owned(), sandbox.report() + output)]) {
        assert!(secrets.iter().all(|secret| !text.contains(&secret[20..36])), "{name}:\n{text}");
    }
}

#[test]
fn no_prompt_and_no_output_holds_a_secret() {
    let sandbox = Sandbox::with_packets(1);
    let secrets = plant_secrets(&sandbox);
    let logged = json!({"text": json!(read(sandbox.root.join(source(0)))).to_string()});
    let acts = [Act::Fail(format!(
        "{logged}\nerror: 429 Too Many Requests {}\nretry-after: 0.01",
        secrets[1]
    ))];
    sandbox.script(Script::default().first(&source(0), acts));
    let run = sandbox.run(&["--ui", "visible"]).exits(0);
    assert!(run.launches[0].stdin.contains("[masked]"));
    assert!(secrets.iter().all(|secret| !run.launches[0].stdin.contains(secret)));
    assert_masked(&sandbox, &secrets, &(run.stderr + &run.stdout));

    let folder =
        sandbox.artifacts.join("runs").join(run.launches[0].task["run_id"].as_str().unwrap());
    assert_contains(
        &read(folder.join("prompt.md")),
        &["\n2|[masked]\n3|[masked]\n4|[masked]\n5|--"],
    );
    let log = read(folder.join("stderr.log"));
    serde_json::from_str::<serde_json::Value>(log.lines().next().unwrap()).unwrap();

    let rules = sandbox.run(&["--provider", "builtin"]).exits(0);
    assert_masked(&sandbox, &secrets, &rules.stdout);
    assert_contains(&sandbox.report(), &["Private key in the repository", "Key \\[masked\\]"]);
}

#[test]
fn a_password_is_masked_in_other_files_and_a_quote_of_it_still_counts() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write("settings.py", "password = 'Zq7vK2pLx9'\n");
    sandbox.write("app.yml", "mail:\n  password: correcthorse\n");
    sandbox.write(&source(0), "log_in('root', 'Zq7vK2pLx9')\n");
    let finding = json!({"title": "Root logs in", "category": "access", "severity": "high", "lens": "security",
        "affected_files": [{"path": source(0), "line_start": 1, "quote": "log_in('root', '[masked]')"}]});
    let act = Act::Report { findings: vec![finding], resolved: Vec::new() };
    sandbox.script(Script::default().first(&source(0), [act]));
    let run = sandbox.run(&["--fail-on", "high"]).exits(4);
    let prompts: String = run.launches.iter().map(|it| it.stdin.as_str()).collect();
    assert_contains(&prompts, &["log_in('root', '[masked]')", "password: [masked]"]);
    for text in [prompts, sandbox.report(), sandbox.findings().to_string()] {
        assert!(!text.contains("Zq7vK2pLx9") && !text.contains("correcthorse"), "{text}");
    }
}

#[test]
fn what_a_killed_run_left_is_masked_by_the_next() {
    for point in ["ingest-before-commit=pause", "ingest-after-commit=pause"] {
        let sandbox = Sandbox::with_packets(1);
        let secrets = plant_secrets(&sandbox);
        let running = sandbox.spawn_with(&[("FAILPOINTS", point)], &[]);
        wait_until(|| !sandbox.launches().is_empty());
        let answer = sandbox.launches()[0].task["audit_results_path"].as_str().unwrap().to_owned();
        wait_until(|| std::path::Path::new(&answer).with_file_name("exit.json").exists());
        running.signal(Signal::SIGKILL);
        running.finish();
        assert!(sandbox.run(&[]).exits(0).launches.is_empty());
        assert_masked(&sandbox, &secrets, "");
    }
}
