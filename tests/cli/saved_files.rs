//! Configs and answers give the same result however an editor or a shell saved them.

use serde_json::{Value, json};

use crate::harness::{Sandbox, read_json, source, write};

pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

fn as_saved(text: &str) -> [Vec<u8>; 3] {
    let windows = text.replace('\n', "\r\n") + "\r\n";
    [
        format!("\u{feff}{windows}").into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
    ]
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), "a = 1 / 0  # BUG(correctness): Division by zéro\n");
    sandbox
}

#[test]
fn a_config_with_comments_and_trailing_commas_in_any_encoding() {
    let sandbox = repository();
    let mut config = read_json(sandbox.config_path());
    config["subprocess_template"] = sandbox.worker_template(&["é // no comment,]"]);
    let annotated = format!("// Nightly.\n{config:#}").replace("\n}", ", /* last */\n}");
    write(sandbox.config_path(), "{}");
    sandbox.commit();
    for bytes in as_saved(&annotated) {
        write(sandbox.artifacts.join("session-config.json"), bytes);
        let run = sandbox.run(&["--fresh"]).exits(0);
        assert_eq!(run.launches[0].args, ["é // no comment,]"]);
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    }
}

#[test]
fn an_answer_in_any_encoding_in_the_file_or_on_stdout() {
    let mut sandbox = repository();
    let clean = sandbox.run(&[]).exits(0);
    let answer: Value = read_json(clean.launches[0].task["audit_results_path"].as_str().unwrap());
    let report = sandbox.report();
    assert!(report.contains("zéro"));

    let saved = sandbox.outside.join("answer.json");
    for bytes in as_saved(&format!("{answer:#}")) {
        write(&saved, bytes);
        for command in [json!(["/bin/cp", saved, "{auditResultsPath}"]), json!(["/bin/cat", saved])]
        {
            sandbox.configure(json!({"subprocess_template": {"command_template": command}}));
            assert_eq!(sandbox.run(&["--fresh"]).exits(0).outcomes(), ["success"]);
            assert_eq!(sandbox.report(), report);
        }
    }
}
