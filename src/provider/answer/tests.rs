//! The shapes that an answer comes in, and the ways it is damaged.

use serde_json::json;

use super::*;

fn result(id: &str) -> Value {
    json!({
        "task_id": id,
        "findings": [{"title": "é \"quoted\" ]} ``` [{", "affected_files": [{"path": "a"}]}],
        "verification": {"followup_tasks": [{"task_id": "next"}]},
    })
}

fn answer(ids: &[&str]) -> Found {
    Found::Answer(ids.iter().map(|id| result(id)).collect())
}

#[test]
fn finds_an_answer_however_it_is_wrapped() {
    let (a, b, draft) = (result("a"), result("b"), json!([result("draft")]));
    let mut empty = json!([a, b]);
    (empty[0]["findings"], empty[1]["findings"]) = (json!([]), json!([]));
    let both = json!([a, b]);
    let log = json!({"level": "info", "task_id": "a", "results": [], "seen": [1]});
    for text in [
        format!("\u{feff}{both:#}\r\n"),
        format!("{}", json!({"note": "done", "results": both})),
        format!("See [1], {{x}} and a[\"k.\n```json\n{both:#}\n```\nDone [ok] []."),
        format!("\x1b[0m{both}\x1b[0m"),
        format!("{log}\n{both}\n{log}\n{{\"level\": \"in"),
        format!("{both}\n[{{\"task_id\": \"a\", \"file_paths\": []}}]"),
        format!("<think>{draft}</think>{both}"),
        format!("Perhaps {draft}\n</think>\n{both}"),
        format!("{empty}\nOn second thoughts:\n{both}"),
        format!("{both}\nThe form was: {empty}"),
        format!("{both}\n{}", empty.to_string().replace("[]", "\"FILL IN\"")),
        format!("[{a}]\n[{b}]"),
        format!("The form is [{{\"task_id\": ...}}].\n{a}\n{b}"),
        format!("[{a}, {{\"task_id\": \"b\nAgain: {both}"),
        format!("{a}{b}"),
        format!("{{\"task_id\": \"a\", \"findings\": []}}\nFirst:\n{a:#},\n{log}\nNext:\n{b:#}"),
    ] {
        assert_eq!(find(&text), answer(&["a", "b"]), "{text}");
    }
}

#[test]
fn an_empty_array_is_an_answer_only_by_itself() {
    assert_eq!(find(" [ ]\n"), answer(&[]));
    for text in ["", "I found [] here", "[1]", "{}", "{\"a\": [", "[INFO] {x"] {
        assert_eq!(find(text), Found::Nothing, "{text}");
    }
}

#[test]
fn a_result_that_lacks_fields_is_left_to_the_validator() {
    assert_eq!(find(r#"{"task_id": "a"}"#), Found::Answer(json!([{"task_id": "a"}])));
}

#[test]
fn no_cut_is_ever_accepted() {
    let both = json!([result("a"), result("b")]);
    let wrapped = json!({"results": both});
    for whole in
        [format!("{both}"), format!("{both:#}"), format!("{wrapped}"), result("a").to_string()]
    {
        for (cut, _) in whole.char_indices().skip(1) {
            for before in [String::new(), format!("Draft: {both}\nFinal:\n")] {
                let text = format!("{before}{}", &whole[..cut]);
                assert_eq!(find(&text), Found::Truncated, "{text}");
                if text.ends_with(char::is_alphabetic) {
                    assert_eq!(find(&format!("{text}\n```\nKilled")), Found::Truncated, "{text}");
                }
            }
        }
    }
}

#[test]
fn the_elements_of_a_damaged_array_are_no_answer() {
    let (a, b) = (result("a"), result("b"));
    for text in [format!("[{a} {b}"), format!("[{a},\nlog\n{b}"), format!("[ // all\n{a}, {b}")] {
        assert_eq!(find(&text), Found::Truncated, "{text}");
    }
    for text in [
        format!("[{a} {b}]"),
        format!("tail\"}}, {b}]"),
        format!("[{{\"task_id\": \"a \"b\" c\nd\"}}, {b}]"),
        "[{'task_id': 'a'}]".to_owned(),
    ] {
        assert!(matches!(find(&text), Found::Malformed(_)), "{text}");
    }
}

#[test]
fn a_syntax_error_is_placed_in_the_whole_text() {
    let found = find("Here:\né [{\"task_id\": \"a\",\n  \"é\": oops}]");
    assert_eq!(found, Found::Malformed("expected value at line 3 column 8".to_owned()));
}

#[test]
fn hostile_brackets_are_no_answer() {
    // Long enough that a quadratic scan would not finish.
    for unit in ["[", "{", "[x", "[{\"a\":", "[\"", "{\"task_id\":", "{\"task_id\"}", "[ \n", "[]"]
    {
        assert!(!matches!(find(&unit.repeat(100_000)), Found::Answer(_)), "{unit}");
    }
    let deep = format!("[{{\"task_id\": {}{}}}]", "[".repeat(100_000), "]".repeat(100_000));
    assert!(matches!(find(&deep), Found::Malformed(_)));
}

#[test]
fn any_text_gives_an_array_or_no_answer() {
    let whole = result("a").to_string();
    let parts =
        ["[", "]", "{", "}", "\"", "\\", ",", ":", "\n", "é", "\"task_id\"", "\\u", "1", &whole];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String = (0..random.u8(..12)).map(|_| random.choice(parts).unwrap()).collect();
        if let Found::Answer(value) = find(&text) {
            assert!(value.is_array(), "{text}");
        }
        assert!(remainder(&text).len() <= text.len(), "{text}");
    }
}

#[test]
fn a_draft_is_no_answer_but_keeps_its_findings() {
    let (a, empty) = (result("a"), json!([{"task_id": "a", "findings": []}]));
    for text in [
        format!("<think>{empty} and [{a}], so"),
        format!("[{a}, {{\"task_id\": \"b\nAs in {empty}"),
    ] {
        assert!(find(&text).into_answer().is_err(), "{text}");
        assert_eq!(fragments(&text), [json!({"task_id": "a", "findings": a["findings"]})]);
    }
    let quoting = json!([{"task_id": "a", "findings": [{"title": "<think> is not closed"}]}]);
    assert_eq!(find(&quoting.to_string()), Found::Answer(quoting));
}

#[test]
fn a_result_for_each_finding_is_joined_in_linear_time() {
    // Long enough that a quadratic join would take many minutes. Each title comes twice.
    let line = |n: u32| json!({"task_id": "a", "findings": [{"title": n / 2}]}).to_string() + "\n";
    let findings: Vec<_> = (0..20_000).rev().map(|n| json!({"title": n})).collect();
    let found = find(&(0..40_000).map(line).collect::<String>());
    assert!(found == Found::Answer(json!([{"task_id": "a", "findings": findings}])));
}

#[test]
fn half_a_surrogate_pair_is_replaced() {
    let found = find(r#"[{"task_id": "a", "findings": ["\ud83d \ud83d\ude00 \\ud83d"]}]"#);
    assert_eq!(
        found,
        Found::Answer(json!([{"task_id": "a", "findings": ["\u{fffd} 😀 \\ud83d"]}]))
    );
}
