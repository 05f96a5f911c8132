//! How values travel. Each grammar's own forms are covered by the examples of its rules.

use crate::rules::tests::check;
use crate::source::Language;

const RULE: &str = "python-request-command";

/// Whether the request reaches a command in `body`, whose lines have `;;` between them.
fn reaches(body: &str) -> bool {
    let body = body.replace(";;", "\n    ");
    let text = format!("import os\ndef view():\n    x = request.args['x']\n    {body}\n");
    let review = check(Language::Python, &text);
    assert_eq!(review.note, None);
    review.findings.iter().any(|finding| finding.id == RULE)
}

#[test]
fn taint_travels() {
    for body in [
        "y = 'ls ';;y += x;;os.system(y)",
        "a, b = x, 'ls';;os.system(a)",
        "a, b = x.split(',');;os.system(b)",
        "for item in x.split():;;  os.system(item)",
        "d = {};;d['k'] = x;;os.system(d['k'])",
        "parts = [];;parts.append(x);;os.system(' '.join(parts))",
        "os.system('ls {a}'.format(a=x))",
        "os.system('ls %s %s' % (1, x))",
        "os.system(' '.join(p for p in x))",
        "if c:;;  x = 'ls';;os.system(x)",
        "if c:;;  x = 'ls';;elif d:;;  pass;;else:;;  x = 'ls';;os.system(x)",
        "if x in ALLOWED:;;  log(x);;os.system(x)",
        "if x not in ALLOWED and c:;;  return;;os.system(x)",
        "try:;;  x = int(x);;except ValueError:;;  pass;;os.system(x)",
        "y = 'ls';;while c:;;  os.system(y);;  y = x",
        "y = 'ls';;for i in r:;;  if c:;;    y = x;;    break;;os.system(y)",
        "def inner():;;  os.system(x)",
        "def go(a, b):;;  os.system(b);;go('ls', b=x)",
        "def wrap(a):;;  return 'ls ' + a;;os.system(wrap(x))",
        "def run_tool(self, a):;;  os.system(a);;tools.run_tool(x)",
        "from os import system as run_it;;run_it(x)",
    ] {
        assert!(reaches(body), "{body}");
    }
}

#[test]
fn taint_stops() {
    for body in [
        "x = 'ls';;os.system(x)",
        "def get(self, a):;;  os.system(a);;cache.get(x)",
        "os.system(y);;y = x",
        "a, b = x, 'ls';;os.system(b)",
        "d = {};;d['k'] = x;;os.system(d['other'])",
        "os.system(COMMANDS[x])",
        "os.system('kill %d' % x)",
        "os.system(f'kill {int(x)} {shlex.quote(x)}')",
        "if c:;;  x = 'a';;elif d:;;  x = 'b';;else:;;  x = 'c';;os.system(x)",
        "if x not in ALLOWED:;;  abort(400);;os.system(x)",
        "if not x or not x.isdigit():;;  raise Bad();;os.system(x)",
        "if x == 'ls':;;  os.system(x)",
        "os.system(x if x in ALLOWED else 'ls')",
        "try:;;  x = int(x);;except ValueError:;;  return;;os.system(x)",
        "for y in x:;;  if y not in ALLOWED:;;    continue;;  os.system(y)",
        "def inner(x):;;  os.system(x)",
        "def go(a, b):;;  os.system(a);;go('ls', x)",
        "def again(a):;;  return again(a);;os.system(again(x))",
    ] {
        assert!(!reaches(body), "{body}");
    }
}

#[test]
fn a_flow_is_reported_once_at_its_sink_with_its_trail() {
    let text = "name = request.args['n']\nsql = f\"SELECT * FROM t WHERE n = '{name}'\"\ndb.execute(sql)\n";
    let [finding] = &check(Language::Python, text).findings[..] else { panic!("not one finding") };
    let lines: Vec<_> = finding.affected_files.iter().map(|it| it.line_start).collect();
    assert_eq!(lines, [Some(3), Some(2)]);
    assert_eq!(finding.evidence[1], "The value comes from file:1: name = request.args['n']");
}

#[test]
fn code_that_nests_or_branches_without_end_is_survived() {
    let head = "x = request.args['x']\nos.system(x)\n";
    let calls: String = (0..40)
        .map(|n| format!("def f{n}(a):\n{}", format!("  f{}(a)\n", n + 1).repeat(60)))
        .collect();
    for (tail, is_cut_short) in [
        (format!("if a: pass\n{}", "elif a: pass\n".repeat(5000)), true),
        (calls + &"f0(x)\n".repeat(20), true),
        (format!("y = {}x{}", "f(".repeat(190), ")".repeat(190)), false),
        (format!("y = {}x", "lambda: ".repeat(390)), false),
        (format!("y = x{}", " or x".repeat(390)), false),
        (format!("y = {}x", "x if x else ".repeat(390)), false),
    ] {
        let review = check(Language::Python, &format!("{head}{tail}"));
        assert_eq!(review.findings[0].id, RULE);
        assert_eq!(review.note.is_some(), is_cut_short, "{tail:.40}");
    }
}

fn lines_of_findings(text: &str) -> Vec<u32> {
    let findings = check(Language::Python, text).findings;
    findings.iter().filter_map(|it| it.affected_files.first()?.line_start).collect()
}

#[test]
fn each_caller_that_builds_a_string_for_a_helper_is_reported() {
    let text = "def go(line):\n  os.system(line)\n\
                def a():\n  go('ls ' + request.args['x'])\n\
                def b():\n  go('du ' + request.args['x'])\n";
    assert_eq!(lines_of_findings(text), [4, 6]);
}

#[test]
fn a_string_that_is_used_twice_is_reported_once() {
    let text = "line = 'ls ' + request.args['x']\nos.system(line)\nos.popen(line)\n";
    assert_eq!(lines_of_findings(text), [2]);
}

#[test]
fn a_key_that_two_rules_know_is_reported_once() {
    assert_eq!(lines_of_findings(&format!("SECRET_KEY = '{}'\n", "q7Zp2Lx9Vb4N".repeat(3))), [1]);
}

#[test]
fn one_variable_at_several_sinks_is_reported_once() {
    let text = "a = request.args['a']\nb = request.args['b']\nopen(a)\nos.remove(a)\nopen(b)\n";
    assert_eq!(lines_of_findings(text), [3, 5]);
}

#[test]
fn a_name_that_is_given_another_value_is_another_variable() {
    let text =
        "form = request.form\np = form['a']\nopen(p)\nos.remove(p)\np = form['b']\nopen(p)\n";
    assert_eq!(lines_of_findings(text), [3, 6]);
}

#[test]
fn an_upload_that_three_rules_know_is_reported_once() {
    let text = "def store():\n  sent = request.files['f']\n  path = os.path.join(TOP, sent.filename)\n  \
                sent.save(path)\n  open(path)\n";
    assert_eq!(lines_of_findings(text), [4]);
}

#[test]
fn a_flaw_in_the_callback_of_another_is_reported_too() {
    let text = "db.query(`SELECT a FROM t WHERE b = ${req.query.b}`, (row) => {\n  \
                db.query(`SELECT a FROM t WHERE c = ${row.c}`)\n})\n";
    assert_eq!(check(Language::JavaScript, text).findings.len(), 2);
}

#[test]
fn a_route_converts_only_the_parameters_that_it_names() {
    let text = "@app.route('/<int:n>/<name>')\ndef show(n, name):\n  \
                os.system(f'ls {n}')\n  os.system(f'ls {name}')\n";
    assert_eq!(lines_of_findings(text), [4]);
}

#[test]
fn the_fields_of_a_variable_are_found_beside_names_that_begin_like_it() {
    use super::state::{State, Value};
    let places = ["user", "user$", "user.name", "users.name"].map(|it| (it, Value::CLEAN));
    let state = State { places: places.into(), is_dead: false };
    assert!(state.parts("user").map(|(name, _)| name).eq(["user.name"]));
}
