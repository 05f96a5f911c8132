//! `publish`, against a mock of each service.

mod mock;

use serde_json::{Value, json};

use self::mock::{BOT, Mock, Note, TOKEN};
use crate::harness::{Run, Sandbox, assert_contains, column, read_json, source, write};

struct Pull {
    sandbox: Sandbox,
    mock: Mock,
    is_gitlab: bool,
    /// The report of a real audit, whose one finding is the pattern for others.
    report: Value,
}

fn on_both_services(test: impl Fn(Pull)) {
    for is_gitlab in [false, true] {
        let sandbox = Sandbox::with_packets(1);
        sandbox.write(&source(0), "import os\na = 1  # BUG(security): Real\n");
        sandbox.run(&[]).exits(0);
        let mock = Mock::start();
        mock.state().head = "c1".into();
        let files = [("x.py", 1), ("y.py", 1), ("a.py", 400), (&source(0), 9)];
        mock.state().files = files.map(|(path, added)| (path.to_owned(), added)).into();
        test(Pull { report: sandbox.findings(), sandbox, mock, is_gitlab });
    }
}

impl Pull {
    fn finding(&self, id: &str, path: &str, line: u32) -> Value {
        let mut finding = self.report["findings"][0].clone();
        (finding["id"], finding["title"]) = (json!(id), json!(format!("Title {id}")));
        finding["affected_files"] = json!([{"path": path, "line_start": line, "quote": id}]);
        finding
    }

    /// Replaces keys of the stored report.
    fn audit(&self, keys: Value) {
        let mut report = self.report.clone();
        report.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        write(self.sandbox.artifacts.join("audit-findings.json"), report.to_string());
    }

    fn publish(&self, args: &[&str]) -> Run {
        let event = self.sandbox.outside.join("event.json");
        let head = self.mock.state().head.clone();
        write(&event, json!({"pull_request": {"number": 7, "head": {"sha": head}}}).to_string());
        let api = format!("{}/api/v4", self.mock.url);
        let gitlab = [
            ("CI_API_V4_URL", &*api),
            ("CI_PROJECT_ID", "43"),
            ("CI_MERGE_REQUEST_PROJECT_ID", "42"),
            ("CI_MERGE_REQUEST_IID", "7"),
            ("CI_COMMIT_SHA", &head),
            ("GITLAB_TOKEN", TOKEN),
        ];
        let github = [
            ("GITHUB_API_URL", &*self.mock.url),
            ("GITHUB_REPOSITORY", "ann/app"),
            ("GITHUB_EVENT_PATH", event.to_str().unwrap()),
            ("GITHUB_TOKEN", TOKEN),
        ];
        let env = if self.is_gitlab { &gitlab[..] } else { &github };
        let run = self.sandbox.spawn_with(env, &[&["publish"], args].concat()).finish();
        assert!(!run.stdout.contains(TOKEN) && !run.stderr.contains(TOKEN), "{}", run.stderr);
        run
    }

    #[track_caller]
    fn actions(&self) -> Vec<String> {
        column(&self.publish(&[]).exits(0).json()["actions"], "/kind")
    }

    fn notes(&self) -> Vec<Note> {
        self.mock.state().notes.clone()
    }
}

#[test]
fn three_pushes_update_the_comments_and_repeat_none() {
    on_both_services(|pull| {
        let [a, b] = [("a", 1), ("b", 3)].map(|(id, line)| pull.finding(id, "a.py", line));
        let (caller, mut old) = (pull.finding("caller", "b.py", 9), pull.finding("old", "a.py", 2));
        old["change"] = json!("persisting");
        pull.audit(json!({"findings": [a, b, caller, old]}));
        assert_eq!(pull.actions(), ["comment", "comment", "post_summary"]);
        let notes = pull.notes();
        let places: Vec<_> = notes.iter().map(|it| it.place.as_deref()).collect();
        assert_eq!(places, [Some("a.py:1"), Some("a.py:3"), None]);
        assert_contains(&notes[2].body, &["3 findings", "Title caller", "b.py:9", "introduce: 1"]);
        assert!(!notes[2].body.contains("Title old"));
        assert!(pull.actions().is_empty());

        // The second push fixes one finding and adds one. A third moves, and gets another id.
        pull.mock.state().head = "c2".into();
        let (mut moved, c) = (pull.finding("b", "a.py", 30), pull.finding("c", "a.py", 5));
        moved["id"] = json!("b2");
        pull.audit(json!({"findings": [moved, c]}));
        assert_eq!(pull.actions(), ["update", "mark_fixed", "comment", "update_summary"]);
        let notes = pull.notes();
        assert_contains(&notes[0].body, &["**Fixed.**", "Title a"]);
        assert_eq!(notes[0].resolved, pull.is_gitlab);
        assert_contains(&notes[2].body, &["2 findings", "earlier push: 1"]);
        assert!(pull.actions().is_empty());

        // The third brings the first finding back, dismisses one and fixes the last.
        pull.mock.state().head = "c3".into();
        moved["dismissed"] = json!("Meant.");
        pull.audit(json!({"findings": [a, moved]}));
        assert_eq!(pull.actions(), ["reopen", "withdraw", "mark_fixed", "update_summary"]);
        let notes = pull.notes();
        assert_eq!(notes.len(), 4);
        assert!(!notes[0].resolved && !notes[0].body.contains("Fixed"));
        assert_contains(&notes[1].body, &["**Withdrawn.**"]);
        assert!(pull.actions().is_empty());
    });
}

#[test]
fn silence_is_no_fix_unless_the_finding_was_looked_for() {
    on_both_services(|pull| {
        assert_eq!(pull.actions(), ["comment", "post_summary"]);
        let left = json!([{"path": "a.py", "reason": "no budget"}]);
        let coverage = json!({"reviewed": [], "excluded": [], "not_reviewed": left});
        pull.audit(json!({"status": "incomplete", "findings": [], "coverage": coverage}));
        assert_eq!(pull.actions(), ["update_summary"]);
        assert_contains(&pull.notes()[1].body, &["incomplete", "not check: 1", "no budget"]);
        pull.audit(json!({"findings": [], "review": {"kind": "rules", "unjudged_lenses": []}}));
        assert_eq!(pull.actions(), ["update_summary"]);
        let resolved = &pull.report["findings"];
        pull.audit(json!({"status": "incomplete", "findings": [], "resolved": resolved}));
        assert_eq!(pull.actions(), ["mark_fixed", "update_summary"]);
    });
}

#[test]
fn a_dry_run_and_a_superseded_job_write_nothing() {
    on_both_services(|pull| {
        let shown = pull.publish(&["--dry-run", "--format", "text"]).exits(0).stdout;
        assert_contains(&shown, &["comment at src/m0.py:2", "Real", "Would write 2 comments"]);
        assert_eq!(pull.publish(&["--commit", "c0"]).exits(0).json()["superseded_by"], "c1");
        assert_eq!(pull.mock.state().writes, 0);
    });
}

#[test]
fn a_marker_in_someone_elses_comment_is_ignored() {
    on_both_services(|pull| {
        pull.actions();
        pull.mock.state().notes.iter_mut().for_each(|it| it.author = "bob".into());
        assert_eq!(pull.actions(), ["comment", "post_summary"]);
        assert_eq!(pull.notes().iter().filter(|it| it.author == BOT).count(), 2);
    });
}

#[test]
fn a_findings_text_mentions_nobody_and_runs_nothing() {
    on_both_services(|pull| {
        let findings = [("a", "a.py"), ("--> @all", "@all\n/close")].map(|(id, path)| {
            let mut finding = pull.finding(id, path, 2);
            for key in ["title", "summary", "remediation"] {
                finding[key] = json!("/merge\n/close\r/approve @all `@all` &#64;x #12 <img src=x>");
            }
            finding
        });
        pull.audit(json!({"findings": findings}));
        assert_eq!(pull.actions(), ["comment", "post_summary"]);
        for Note { body, .. } in pull.notes() {
            assert_contains(&body, &["merge", "&lt;img"]);
            assert!(["@all", "&#64", "#12", "<img"].iter().all(|it| !body.contains(it)), "{body}");
            assert!(body.split(['\n', '\r']).all(|it| !it.trim().starts_with('/')), "{body}");
        }
    });
}

#[test]
fn a_rate_limit_is_waited_out_and_a_refused_line_goes_to_the_summary() {
    on_both_services(|pull| {
        let (limit, invalid) = if pull.is_gitlab { (429, 400) } else { (403, 422) };
        let wait = |seconds| (limit, format!("retry-after: {seconds}\r\n"), json!({}));
        pull.mock.state().refusals = [wait(3600)].into();
        assert_contains(&pull.publish(&[]).exits(1).stderr, &["3600s", "--max-wait"]);
        pull.mock.state().refusals = [wait(1), (invalid, String::new(), json!({}))].into();
        let began = std::time::Instant::now();
        assert_eq!(pull.actions(), ["post_summary"]);
        assert!(began.elapsed().as_secs() >= 1);
        assert_contains(&pull.notes()[0].body, &["Real", "src/m0.py:2"]);
    });
}

#[test]
fn a_failed_post_is_not_repeated_and_a_redirect_is_not_followed() {
    on_both_services(|pull| {
        for (status, writes) in [(502, 1), (307, 2)] {
            let location = format!("location: {}/user\r\n", pull.mock.url);
            pull.mock.state().refusals = [(status, location, json!({"echo": TOKEN}))].into();
            assert_contains(
                &pull.publish(&[]).exits(1).stderr,
                &[&format!("got {status}"), "[token]"],
            );
            assert_eq!(pull.mock.state().writes, writes);
        }
    });
}

#[test]
fn a_flood_of_findings_is_capped() {
    on_both_services(|pull| {
        let wordy = |line: u32| {
            let mut finding = pull.finding(&format!("f{line}"), "a.py", line);
            finding["summary"] = json!("<".repeat(3000));
            finding
        };
        pull.audit(json!({"findings": Vec::from_iter((1..=300).map(wordy))}));
        assert_eq!(pull.actions().len(), 51);
        assert_contains(&pull.notes()[50].body, &["300 findings", "The report lists"]);
        assert!(pull.actions().is_empty());
    });
}

#[test]
fn flags_stand_in_for_a_ci_job_and_paths_start_at_the_top_of_the_checkout() {
    let (sandbox, mock) = (Sandbox::with_packets(1), Mock::start());
    sandbox.write(&source(0), "import os\na = 1  # BUG(security): Real\n");
    sandbox.commit();
    sandbox.run(&["--root", "src"]).exits(0);
    let issues = read_json(sandbox.root.join("src/.audit-artifacts/audit-report.codequality.json"));
    assert_eq!(issues[0]["location"], json!({"path": "src/m0.py", "lines": {"begin": 2}}));
    assert_eq!(column(&issues, "/description"), ["Real"]);
    assert_eq!(column(&issues, "/check_name"), ["audit-code/security"]);

    mock.state().files = vec![(source(0), 1)];
    let line = format!(
        "publish --root src --service gitlab --api-url {}/api/v4/ --repository ann/app \
         --merge-request 7",
        mock.url
    );
    let args: Vec<_> = line.split(' ').collect();
    assert_contains(&sandbox.run(&["publish"]).exits(1).stderr, &["--service"]);
    assert_contains(&sandbox.run(&args).exits(1).stderr, &["GITLAB_TOKEN"]);
    let run = |token| sandbox.spawn_with(&[("GITLAB_TOKEN", token)], &args).finish();
    assert_contains(&run("made-up-and-wrong").exits(1).stderr, &["401", "Bearer [token]"]);
    assert_eq!(run(TOKEN).exits(0).json()["actions"][0]["place"], "src/m0.py:2");
}
