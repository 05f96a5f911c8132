//! Each rule in both modes, and what holds for any input.

use serde_json::{Value, json};

use super::Completeness::{Exact, Subset};
use super::Strictness::{Lenient, Strict};
use super::checker::MAX_ISSUES;
use super::*;
use crate::contract::AuditTask;

const PLACE: &str = "findings[0].affected_files[0]";

fn task(id: &str) -> AuditTask {
    let task = json!({
        "task_id": id, "unit_id": "u", "pass_id": "p", "lens": "security", "rationale": "r",
        "file_paths": ["src/a.rs", "b.rs"], "file_line_counts": {"src/a.rs": 10, "b.rs": 0},
        "tags": ["lens_verification"],
    });
    serde_json::from_value(task).unwrap()
}

fn result(id: &str) -> Value {
    json!({
        "task_id": id, "unit_id": "u", "pass_id": "p", "lens": "security",
        "file_coverage": [
            {"path": "src/a.rs", "total_lines": 10}, {"path": "b.rs", "total_lines": 0},
        ],
        "findings": [{
            "id": "finding-1", "title": "t", "category": "c", "severity": "high",
            "confidence": "low", "lens": "security", "summary": "s", "evidence": ["e"], "cwe": [],
            "affected_files": [{"path": "src/a.rs", "line_start": 2, "line_end": 4}],
        }],
    })
}

/// `result` with `value` at `field`, which is written as an issue names it.
fn set(mut result: Value, field: &str, value: Value) -> Value {
    let steps = field.split(['.', '[', ']']).filter(|step| !step.is_empty());
    *steps.fold(&mut result, |at, step| match step.parse::<usize>() {
        Ok(index) => &mut at[index],
        Err(_) => &mut at[step],
    }) = value;
    result
}

fn check(field: &str, value: Value, strictness: Strictness) -> Validated {
    validate(&json!([set(result("t"), field, value)]), &[task("t")], strictness, Subset)
}

fn errors(validated: &Validated) -> Vec<&str> {
    let errors = validated.issues.iter().filter(|issue| issue.is_error());
    errors.map(|issue| issue.field.as_str()).collect()
}

#[test]
fn a_sound_result_comes_through_unchanged() {
    for tasks in [vec![task("t")], vec![]] {
        let validated = validate(&json!([result("t")]), &tasks, Strict, Exact);
        assert_eq!(validated.issues, []);
        assert_eq!(json!(validated.results), json!([result("t")]));
    }
}

#[test]
fn these_are_errors_in_both_modes() {
    let cases = json!({
        "task_id": ["other", " ", 1], "unit_id": ["x", null], "pass_id": ["x"],
        "lens": ["tests", "speed"], "file_coverage": [[], {}], "file_coverage[0]": ["src/a.rs"],
        "file_coverage[0].path": ["c.rs", ""],
        "file_coverage[0].total_lines": [9, -1, 10.5, "11", null],
        "findings": [null, {}], "findings[0]": ["text"], "findings[0].title": [" "],
        "findings[0].category": [null], "findings[0].summary": [3],
        "findings[0].severity": ["severe"], "findings[0].confidence": [0.9],
        "findings[0].affected_files": [[], null, [{}], [7]],
        "findings[0].evidence": [[], [" "], [1], ""],
    });
    for (field, values) in cases.as_object().unwrap() {
        for value in values.as_array().unwrap() {
            for strictness in [Strict, Lenient] {
                let validated = check(field, value.clone(), strictness);
                assert!(errors(&validated).contains(&field.as_str()), "{field} = {value}");
                assert_eq!(validated.results, []);
            }
        }
    }
}

#[test]
fn a_small_mistake_is_an_error_when_strict_and_repaired_when_lenient() {
    let place = |key: &str| format!("{PLACE}.{key}");
    for (field, given, kept) in [
        ("lens".to_owned(), json!("Security"), json!("security")),
        ("file_coverage[0].total_lines".into(), json!("10"), json!(10)),
        ("findings[0].id".into(), json!(null), json!("finding-1")),
        ("findings[0].severity".into(), json!(" HIGH"), json!("high")),
        ("findings[0].lens".into(), json!("tests"), json!("security")),
        ("findings[0].evidence".into(), json!("e"), json!(["e"])),
        ("findings[0].affected_files".into(), json!({"path": "b.rs"}), json!([{"path": "b.rs"}])),
        (PLACE.into(), json!("b.rs"), json!({"path": "b.rs"})),
        (place("path"), json!(".\\src\\a.rs"), json!("src/a.rs")),
        (place("path"), json!("elsewhere.rs"), json!("elsewhere.rs")),
        (place("line_start"), json!("3"), json!(3)),
        (place("line_end"), json!(11), json!(11)),
    ] {
        assert_eq!(errors(&check(&field, given.clone(), Strict)), [&field]);
        let lenient = check(&field, given, Lenient);
        assert_eq!((errors(&lenient).len(), lenient.issues.len()), (0, 1), "{field}");
        assert_eq!(json!(lenient.results), json!([set(result("t"), &field, kept)]));
    }
}

#[test]
fn bad_lines_cost_only_themselves_when_lenient() {
    for (start, end, kept) in [
        (json!(4), json!(2), (Some(2), Some(4))),
        (json!(null), json!(2), (None, Some(2))),
        (json!(0), json!(2), (None, Some(2))),
        (json!(2), json!(-1), (Some(2), None)),
        (json!(1.5), json!("many"), (None, None)),
        (json!(1e30), json!(1e31), (None, None)),
    ] {
        let place = json!({"path": "src/a.rs", "line_start": start, "line_end": end});
        assert!(check(PLACE, place.clone(), Strict).has_errors(), "{place}");
        let lenient = check(PLACE, place, Lenient);
        let place = &lenient.results[0].findings[0].affected_files[0];
        assert_eq!((place.line_start, place.line_end), kept);
    }
}

#[test]
fn these_are_no_issue_even_when_strict() {
    for (field, value) in [
        ("file_coverage[0].path", json!("./src\\a.rs")),
        ("file_coverage[0].total_lines", json!(10.0)),
        (PLACE, json!({"path": "src/a.rs", "line_end": 99, "symbol": {}, "quote": null})),
        ("verification", json!({"verified": "yes", "followup_tasks": [{}]})),
        ("followup_tasks", json!(7)),
        ("notes", json!({"a": 1})),
        ("unknown", json!(1)),
    ] {
        let validated = check(field, value, Strict);
        assert_eq!(validated.issues, []);
        assert_eq!(validated.results[0].file_coverage[0].path, "src/a.rs");
    }
}

#[test]
fn optional_fields_are_coerced() {
    for (key, given, kept) in [
        ("cwe", json!(89), json!(["CWE-89"])),
        ("cwe", json!(["89", "cwe-089: 2 ways", "OWASP 3", null]), json!(["CWE-89"])),
        ("cwe", json!("CWE-20, CWE-79"), json!(["CWE-20", "CWE-79"])),
        ("impact", json!(["a", "b"]), json!("a\nb")),
        ("reproduction", json!("run it"), json!(["run it"])),
        ("systemic", json!("True"), json!(true)),
    ] {
        let validated = check(&format!("findings[0].{key}"), given, Strict);
        assert_eq!(json!(validated.results[0].findings[0])[key], kept);
    }
}

#[test]
fn every_issue_is_told_at_once_with_its_fix() {
    let wrong = set(result("t"), "file_coverage", json!([{"path": "src/a.rs", "total_lines": 9}]));
    let wrong = set(wrong, "findings[0].severity", json!("bad"));
    let validated = validate(&json!([wrong, 7]), &[task("t"), task("t2")], Strict, Exact);
    let lines: Vec<String> = validated.issues.iter().map(Issue::to_string).collect();
    assert_eq!(
        lines.join("\n"),
        r#"[error] t / file_coverage[0].total_lines: expected 10, the file's line count, got 9
[error] t / file_coverage: a file is missing; review it and add {"path": "b.rs", "total_lines": 0}
[error] t / findings[0].severity: expected one of info, low, medium, high, critical, got "bad"
[error] result[1] / result: expected an object with task_id, unit_id, pass_id, lens, file_coverage and findings, got 7
[error] t2 / results: this task has no result; give one, with empty findings if there are none"#
    );
    assert_eq!(validate(&json!({}), &[], Strict, Subset).issues[0].result_index, -1);
}

#[test]
fn the_first_valid_result_for_a_task_counts() {
    let noted = |note| set(result("t"), "findings[0].title", json!(note));
    let payload = json!([set(noted("a"), "unit_id", json!("x")), noted("b"), noted("c")]);
    let subset = validate(&payload, &[task("t"), task("t2")], Strict, Subset);
    assert_eq!((errors(&subset), json!(subset.results)), (vec!["unit_id"], json!([noted("b")])));
    let exact = validate(&payload, &[task("t"), task("t2")], Strict, Exact);
    assert_eq!(errors(&exact), ["unit_id", "task_id", "task_id", "results"]);
}

fn finding_with(key: &str, value: Value) -> Value {
    set(result("t")["findings"][0].take(), key, value)
}

#[test]
fn a_malformed_finding_beside_a_sound_one_is_kept_with_fallbacks_only_when_lenient() {
    let sound = finding_with("title", json!("Sound"));
    for (malformed, key, fallback) in [
        (finding_with("confidence", json!(null)), "/confidence", "low"),
        (finding_with("severity", json!("`moderate`")), "/severity", "medium"),
        (finding_with("severity", json!("Critical (RCE)")), "/severity", "critical"),
        (finding_with("severity", json!("very low")), "/severity", "low"),
        (finding_with("severity", json!("Low (not critical)")), "/severity", "low"),
        (json!({"note": "The rest is fine.", "file": "b.rs"}), "/severity", "info"),
        (json!({"title": "t", "location": "b.rs:2-3"}), "/affected_files/0/path", "b.rs"),
        (json!({"title": "t", "location": "b.rs:2:5"}), "/affected_files/0/path", "b.rs"),
        (finding_with("severity", json!("P0")), "/severity", "high"),
        (json!({"title": "t", "file": "./b.rs", "line": 2}), "/affected_files/0/path", "b.rs"),
        (json!({"title": "t", "location": "b.rs:2"}), "/affected_files/0/path", "b.rs"),
        (
            json!({"title": "t", "affected_files": [{"file": "b.rs"}]}),
            "/affected_files/0/path",
            "b.rs",
        ),
        (finding_with("evidence", json!([])), "/severity", "high"),
        (finding_with("affected_files", json!([])), "/affected_files/0/path", "(no file named)"),
        (finding_with("affected_files", json!([{}])), "/affected_files/0/path", "(no file named)"),
        (json!("It leaks."), "/summary", "It leaks."),
    ] {
        assert_eq!(check("findings", json!([malformed, sound]), Strict).results, []);
        let lenient = check("findings", json!([malformed, sound]), Lenient);
        assert_eq!((errors(&lenient).len(), lenient.issues.len()), (0, 1), "{malformed}");
        let [kept, sibling] = &lenient.results[0].findings[..] else { panic!("{lenient:?}") };
        assert_eq!(json!(sibling), sound);
        assert_eq!(json!(kept).pointer(key).unwrap(), fallback);
        let note = kept.evidence.last().unwrap();
        assert!(note.starts_with("Malformed") && !note.contains('`'), "{note}");
    }
}

#[test]
fn an_item_that_says_nothing_is_no_finding() {
    let sound = finding_with("title", json!("Sound"));
    let junk = json!([null, [], 7, {"severity": "critical", "evidence": []}, sound]);
    let lenient = check("findings", junk, Lenient);
    assert_eq!((json!(lenient.results[0].findings), lenient.issues.len()), (json!([sound]), 4));
}

#[test]
fn a_file_may_be_listed_twice_when_lenient_if_one_entry_is_right() {
    let instead_of_another = |mode| check("file_coverage[1].path", json!("./src/a.rs"), mode);
    assert!(errors(&instead_of_another(Strict)).contains(&"file_coverage[1].path"));
    assert_eq!(errors(&instead_of_another(Lenient)), ["file_coverage"]);

    let entry = &result("t")["file_coverage"][0];
    let respelled =
        set(entry.clone(), "path", json!(format!("./{}", entry["path"].as_str().unwrap())));
    for repeat in [respelled, set(entry.clone(), "total_lines", json!(999))] {
        let payload = json!([set(result("t"), "file_coverage", json!([repeat])), result("t")]);
        assert_eq!(
            json!(validate(&payload, &[task("t")], Lenient, Subset).results),
            json!([result("t")])
        );
    }
}

#[test]
fn the_results_for_one_task_are_joined_when_lenient() {
    let [one, two] = ["One", "Two"].map(|title| finding_with("title", json!(title)));
    let part = |findings, file: usize| {
        let coverage = json!([result("t")["file_coverage"][file]]);
        set(set(result("t"), "findings", findings), "file_coverage", coverage)
    };
    let malformed = finding_with("confidence", json!(null));
    let payload = json!([
        part(json!([malformed]), 0),
        result("t2"),
        part(json!([one]), 0),
        part(json!([one, two]), 1),
        part(json!(null), 1),
    ]);
    let joined = validate(&payload, &[task("t"), task("t2")], Lenient, Subset);
    assert_eq!((errors(&joined).len(), joined.results.len()), (0, 2));
    let titles: Vec<_> = joined.results[0].findings.iter().map(|it| &it.title).collect();
    assert_eq!(titles, ["t", "One", "Two"]);

    let silent = json!([part(json!(null), 0), part(json!(null), 1)]);
    assert_eq!(errors(&validate(&silent, &[task("t")], Lenient, Subset)), ["findings"]);
}

#[test]
fn issues_are_bounded_and_warnings_hide_no_error() {
    let finding = set(result("t"), "findings[0].lens", json!("tests"))["findings"][0].take();
    let noisy = set(result("t"), "findings", json!(vec![finding; 500]));
    let entry = &noisy["file_coverage"][0];
    let repeats_then_junk = [vec![entry.clone(); 500], vec![json!(1); 500]].concat();
    let noisy = set(noisy, "file_coverage", repeats_then_junk.into());
    let validated = validate(&json!([noisy]), &[task("t")], Lenient, Subset);
    assert_eq!(validated.issues.len(), 2 * (MAX_ISSUES + 1));
    assert_eq!(errors(&validated)[0], "file_coverage[500]");
}

fn damage(value: &mut Value, random: &mut fastrand::Rng) {
    let junk = json!([null, true, -1, 0, 3, 1e300, "", "7", "b.rs", "High", "é\n", [], {}, [[]]]);
    match value {
        _ if random.u8(..60) == 0 => {
            *value = random.choice(junk.as_array().unwrap()).unwrap().clone()
        }
        Value::Array(items) => items.iter_mut().for_each(|item| damage(item, random)),
        Value::Object(fields) => fields.values_mut().for_each(|field| damage(field, random)),
        _ => {}
    }
}

#[test]
fn a_damaged_result_is_kept_with_its_finding_or_has_an_error() {
    let mut random = fastrand::Rng::with_seed(1);
    let tasks = [task("t")];
    for _ in 0..2000 {
        let mut damaged = result("t");
        damage(&mut damaged, &mut random);
        let payload = json!([damaged]);
        let [strict, lenient] =
            [Strict, Lenient].map(|mode| validate(&payload, &tasks, mode, Exact));
        for validated in [&strict, &lenient] {
            assert_eq!(validated.results.is_empty(), validated.has_errors(), "{payload}");
        }
        assert!(strict.has_errors() || strict.results == lenient.results, "{payload}");
        for result in &lenient.results {
            assert_eq!(result.findings.len(), damaged["findings"].as_array().unwrap().len());
            let is_whole = |finding: &crate::contract::Finding| {
                !finding.affected_files.is_empty() && !finding.evidence.is_empty()
            };
            assert!(result.findings.iter().all(is_whole), "{payload}");
        }
    }
}
