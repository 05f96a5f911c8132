//! What is kept of a large file, and in what form.

use super::*;
use crate::contract::OutlineEntry;
use crate::plan::fixtures::packet_file;
use crate::support::text;

fn lead(title: &str, line: Option<u32>, summary: &str) -> Claim {
    let claim = serde_json::json!({
        "id": "C-1", "lens": "security", "severity": "high", "title": title, "summary": summary,
        "location": {"path": "a.py", "line_start": line},
    });
    serde_json::from_value(claim).unwrap()
}

fn outline_of(path: &str, text: &str, leads: &[Claim]) -> Outline {
    outline(&packet_file(path, text).source, text, &Inventory::default(), leads)
}

#[test]
fn a_short_list_is_kept_whole_and_in_order() {
    let lead = lead("S307", None, "Use of eval");
    let found =
        outline_of("a.py", "import os\ndef run(a):\n    evaluate(a)\n    EVAL(a)\n", &[lead]);
    let listed = found.anchors.iter().map(|it| format!("{} {}", it.kind, it.name));
    assert_eq!(
        text::join(listed, ", "),
        "boundary file_start, import os, symbol run, boundary file_end, keyword eval, \
         analyzer_signal S307"
    );
    assert_eq!(found.anchors[2].detail.as_deref(), Some("to line 4: def run(a):"));
    assert_eq!(found.omitted_anchor_count, 0);
}

#[test]
fn a_cut_list_spans_the_file_and_keeps_what_is_rare() {
    let mut source = "cache.clear()\n".repeat(500);
    source.extend((0..1000).map(|index| format!("def f{index}():\n    pass\n")));
    source += "@app.post('/run')\ndef run(code):\n    exec(code)\n";
    let lead = lead("B102", Some(77), "");
    let found = outline_of("a.py", &source, &[lead]);
    assert_eq!((found.anchors.len(), found.omitted_anchor_count), (160, 1506 - 160));
    assert_eq!((found.counts.symbols, found.counts.keywords), (1001, 501));
    for name in ["B102", "POST /run", "exec", "file_end"] {
        assert!(found.anchors.iter().any(|it| it.name == name), "{name}");
    }
    let lines: Vec<_> = found.anchors.iter().filter_map(|it| it.line).collect();
    assert!(lines.windows(2).all(|pair| pair[1] - pair[0] <= found.total_lines / 10), "{lines:?}");
}

#[test]
fn no_piece_of_a_secret_survives_clipping() {
    let secret = ["ghp", "_u8Jz3kQ9vX2mB7nR4tY6wE1aS5dF0gH8cL2p"].concat();
    let line = |gap| {
        format!(
            "f(token, {} '{secret}')\ng('{secret}', {} token)\n",
            "x".repeat(gap),
            "x".repeat(gap)
        )
    };
    let found = outline_of("a.py", &text::join((50..170).step_by(3).map(line), ""), &[]);
    let json = serde_json::to_string(&found).unwrap();
    assert!(
        json.contains("[masked]") && !json.contains("u8Jz") && !json.contains("cL2p"),
        "{json}"
    );
}

#[test]
fn any_text_gives_entries_that_fit_one_line() {
    let long = "é".repeat(90);
    let pieces = "def |class |fn |func |lock |a|(|)|{|}|:|\"|\r|\n|\u{1b}|\u{2028}| ".split('|');
    let pieces: Vec<_> = pieces.chain([long.as_str()]).collect();
    let mut dice = fastrand::Rng::with_seed(5);
    for extension in ["py", "rs", "go", "ts", "java", "c", "rb", "kt"].repeat(8) {
        let source: String = (0..80).filter_map(|_| dice.choice(&pieces).copied()).collect();
        let found = outline_of(&format!("a.{extension}"), &source, &[]);
        for OutlineEntry { name, line, detail, .. } in found.anchors {
            let detail = detail.unwrap_or_default();
            assert!(name.chars().count() <= 80 && detail.chars().count() <= 180, "{source:?}");
            assert!(!(name + &detail).contains(char::is_control), "{source:?}");
            assert!((1..=found.total_lines).contains(&line.unwrap()), "{source:?}");
        }
    }
}
