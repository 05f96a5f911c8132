//! Runs the examples of every rule, and checks the engine's limits.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::examples::expand;
use super::review::{MAX_FINDINGS_PER_RULE, Review};
use super::structural::MAX_DEPTH;
use super::*;
use crate::source::MAX_PARSED_BYTES;

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::load(&[]).unwrap());

fn review(subject: &Subject) -> Review {
    RULES.review(subject)
}

pub fn check(language: Language, text: &str) -> Review {
    review(&Subject { path: "file", language, is_test: false, text })
}

fn ids(review: &Review) -> Vec<&str> {
    review.findings.iter().map(|finding| finding.id.as_str()).collect()
}

fn quotes(review: &Review) -> Vec<&str> {
    let places = review.findings.iter().flat_map(|finding| &finding.affected_files);
    places.map(|place| place.quote.as_deref().unwrap()).collect()
}

#[test]
fn every_rule_agrees_with_its_examples() {
    let faults: Vec<_> = RULES.rules().unwrap().iter().flat_map(|rule| RULES.check(rule)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_embedded_rule_is_complete() {
    let mut seen = BTreeSet::new();
    for rule in RULES.rules().unwrap() {
        let Rule { id, examples, .. } = rule;
        assert!(seen.insert(id), "{id} is defined twice");
        assert!(!examples.flagged.is_empty() && !examples.clean.is_empty(), "{id} lacks examples");
        assert!(!rule.cwe.is_empty() && !rule.fix.is_empty(), "{id} lacks a CWE or a fix");
        assert!(!rule.keywords.is_empty(), "{id} lacks keywords");
        assert_eq!(rule.kind() == "secret", rule.file == secrets::FILE, "{id} is misplaced");
    }
}

#[test]
fn the_rule_data_holds_no_secret() {
    for (name, text) in files::EMBEDDED {
        assert_eq!(mask_secrets(text), *text, "{name}");
    }
}

#[test]
fn a_finding_has_its_lines_and_their_text() {
    let text = "# é\r\nif x:\r\n    os.system(\r\n        'rm ' + name)\r\ndone()\r\n";
    let review = check(Language::Python, text);
    let place = &review.findings[0].affected_files[0];
    assert_eq!((place.line_start, place.line_end), (Some(3), Some(4)));
    assert_eq!(quotes(&review), ["    os.system(\r\n        'rm ' + name)"]);
    assert_eq!(review.findings[0].cwe, ["CWE-78"]);
}

#[test]
fn a_secret_that_ends_its_line_is_quoted_whole() {
    let line = expand("API_KEY=<alnum:32>");
    assert_eq!(quotes(&check(Language::Other, &format!("A=1\n{line}\nB=2\n"))), [line]);
}

#[test]
fn a_comment_cannot_switch_a_rule_off() {
    let text = "# ast-grep-ignore\nos.system('rm ' + name)  # ast-grep-ignore\n";
    assert_eq!(ids(&check(Language::Python, text)), ["python-shell-injection"]);
}

#[test]
fn test_code_gets_only_the_rules_that_ask_for_it() {
    let text = "os.system('rm ' + name)\nassert (done, 'not done')\n";
    let subject = Subject { path: "file", language: Language::Python, is_test: true, text };
    assert_eq!(ids(&review(&subject)), ["python-assert-tuple"]);

    let function = "fn f() { builder.danger_accept_invalid_certs(true); }";
    let inline = format!("\n#[cfg(test)]\nmod tests {{\n{function}\n}}");
    let declared = format!("\n#[cfg(test)]\nmod tests;\n{function}");
    assert_eq!([inline, declared].map(|text| check(Language::Rust, &text).findings.len()), [0, 1]);
}

#[test]
fn a_manual_may_show_sample_values_but_not_issued_tokens() {
    let text = &expand("api_key = '<alnum:32>'\nghp_<alnum:36>\n");
    let subject = Subject { path: "README.md", language: Language::Other, is_test: false, text };
    assert_eq!(ids(&review(&subject)), ["secret-service-token"]);
}

#[test]
fn a_file_beyond_the_limits_is_still_searched_for_secrets() {
    let head = expand("key = 'ghp_<alnum:36>'\nos.system('rm ' + name)\n");
    let large = "#".repeat(MAX_PARSED_BYTES);
    let deep = format!("x = {}1{}", "(".repeat(50_000), ")".repeat(50_000));
    let indented: String = (0..700).map(|level| " ".repeat(level) + "if f'{a}':\n").collect();
    let carried: String = (0..520).map(|level| " \\\n".repeat(level) + " if f'{a}':\n").collect();
    for (tail, cause) in [
        (large, "too large"),
        (deep, "levels deep"),
        (indented, "levels deep"),
        (carried, "levels deep"),
    ] {
        let review = check(Language::Python, &format!("{head}{tail}"));
        assert_eq!(ids(&review), ["secret-service-token"]);
        assert!(review.note.unwrap().contains(cause));
    }
}

#[test]
fn the_deepest_tree_allowed_fits_the_stack() {
    let text = format!("os.system('rm ' + name{})", " + ' -f'".repeat(MAX_DEPTH - 10));
    assert_eq!(ids(&check(Language::Python, &text)), ["python-shell-injection"]);
}

#[test]
fn a_flood_of_matches_is_cut_short_with_a_note() {
    let review =
        check(Language::Python, &"os.system('rm ' + name)\n".repeat(MAX_FINDINGS_PER_RULE + 5));
    assert_eq!(review.findings.len(), MAX_FINDINGS_PER_RULE);
    assert!(review.note.unwrap().ends_with("leaving out 5"));
}

#[test]
fn masking_keeps_the_context_and_is_final() {
    let text = expand("é token = \"ghp_<alnum:36>\" at redis://app:<alnum:20>@db.internal/0");
    let masked = mask_secrets(&text);
    assert_eq!(masked, "é token = \"[masked]\" at redis://app:[masked]@db.internal/0");
    assert!(matches!(mask_secrets(&masked), Cow::Borrowed(same) if same == masked));
}

#[test]
fn the_quote_of_a_secret_is_clean_once_masked() {
    let random_run = Regex::new("[A-Za-z0-9]{16}").unwrap();
    for rule in &secrets::catalog().unwrap().rules {
        for example in &rule.examples.flagged {
            let review = check(Language::Other, &expand(example));
            let masked = mask_secrets(quotes(&review)[0]);
            assert!(!random_run.is_match(&masked), "{masked}");
        }
    }
}

#[test]
fn a_clipped_quote_never_shows_part_of_a_secret() {
    let value = expand("<alnum:32>");
    for gap in (0..400).step_by(7) {
        let (secret, gap) = (format!("api_key = '{value}'"), "é".repeat(gap / 2));
        let text = format!("{secret}; '{gap}'; os.system('rm ' + name); '{gap}'; {secret}");
        let review = check(Language::Python, &text);
        assert_eq!(review.findings.len(), 3);
        for quote in quotes(&review) {
            let masked = mask_secrets(quote);
            assert!(text.contains(quote) && quote.len() <= 400);
            assert!(!masked.contains(&value[..4]) && !masked.contains(&value[28..]), "{masked}");
        }
    }
}

#[test]
fn the_scripts_of_a_page_are_followed_and_the_rest_of_it_is_not() {
    let text = "<p>é document.write(location.hash)</p><!-- <script>eval(location.hash)</script> -->\n\
                <script type=\"text/template\">document.write(location.hash)</script>\n\
                <script>{% if é == \"%Y%m%d\" %}let n = {{ é }}, q = location.hash{% endif %}</script>\n\
                <i title=\"<!--\"><SCRIPT type=module>document.write(q)</SCRIPT><script>é";
    let page = |path| review(&Subject { path, language: Language::Other, is_test: false, text });
    let found = page("page.html");
    assert_eq!(ids(&found), ["js-dom-xss"]);
    assert_eq!(found.findings[0].affected_files[0].line_start, Some(4));
    assert!(page("page.txt").findings.is_empty());
}

#[test]
fn narrowing_a_regex_spares_an_escaped_backslash() {
    assert_eq!(lazy_regex::with_ascii_classes(r"\\w[\w.]\b\("), r"\\w[[[:word:]].](?-u:\b)\(");
}

#[test]
fn a_reported_credential_is_masked_where_it_is_written() {
    let signs = |value: &str| format!("const KEY{value};\njwt.sign({{}}, KEY);\n");
    for (path, text) in [
        ("a.js", signs(" = 'canary'")),
        ("a.ts", signs(": string =\n  \"canary;\"")),
        ("a.js", signs(" = process.env.K || 'canary'")),
        ("a.js", signs(" = process.env['K'] // Local.\n  ?? 'canary'")),
        ("a.py", "SECRET_KEY = 'cana\\\ncanary'\n".to_owned()),
        ("a.py", "SECRET_KEY = \"cana\\\r\ncana\\\r\ncana\"\r\n".to_owned()),
    ] {
        let text = text + "kept = 'shown'\n";
        let known = RULES.secrets_in([(path, &text)]);
        for masked in [RULES.mask_source(path, &text), known.mask(&text)] {
            assert!(!masked.contains("cana") && masked.contains("'shown'"), "{masked}");
            assert_eq!(masked.lines().count(), text.lines().count(), "{masked}");
        }
    }
}

#[test]
fn a_switch_of_many_cases_is_followed_in_linear_time() {
    let seconds = |count: usize| {
        let cases = (0..count).map(|it| format!("case \"{it}\":\nv{it} := x\ng(v{it})\n"));
        let text = format!(
            "package a\nfunc f(r *http.Request) {{\nx := r.FormValue(\"a\")\nswitch y {{\n{}}}\n\
             exec.Command(\"sh\", \"-c\", x)\n}}\n",
            cases.collect::<Vec<_>>().concat()
        );
        let start = std::time::Instant::now();
        assert_eq!(check(Language::Go, &text).findings.len(), 1);
        start.elapsed().as_secs_f64()
    };
    // Quadratic time would make this ratio 64.
    let (small, large) = (seconds(1500), seconds(12_000));
    assert!(large < 32.0 * small, "{small} s, {large} s");
}
