//! What counts as evidence, and what only looks like it.

use super::Signal::{
    Auth, Concurrency, Crypto, Deserialization, DynamicCode, FileAccess, Main, Network, Process,
    RawMarkup, RequestInput, Sql, Transaction, UnsafeCode,
};
use super::{Language, Route, Signal, Signals, indicators};

fn scan(path: &str, text: &str) -> Signals {
    Signals::scan(Language::of(path, text), text)
}

#[test]
fn finds_evidence_across_languages() {
    let cases: &[(&str, &str, &[Signal])] = &[
        ("a.py", "os.system(request.args['x'])", &[RequestInput, Process]),
        ("a.py", "data = pickle.loads(open(name).read())", &[Deserialization, FileAccess]),
        ("a.ts", "node.innerHTML = eval(code)", &[DynamicCode, RawMarkup]),
        ("a.js", "await fetch(url, { apiKey })", &[Auth, Network]),
        ("a.go", "go func() { tx.Commit() }()", &[Concurrency, Transaction]),
        ("a.rs", "fn main() { unsafe { run() } }", &[UnsafeCode, Main]),
        ("A.java", "s.executeQuery(q); Cipher.getInstance(n);", &[Sql, Crypto]),
        ("a.c", "strcpy(to, from);", &[UnsafeCode]),
        ("a.php", "echo unserialize($_GET['a']);", &[RequestInput, Deserialization]),
        ("a.rb", "user.checkPassword(params[:word])", &[RequestInput, Auth]),
    ];
    for (path, text, expected) in cases {
        assert_eq!(scan(path, text).iter().collect::<Vec<_>>(), *expected, "{text}");
    }
}

#[test]
fn names_comments_and_lookalikes_are_no_evidence() {
    for (path, text) in [
        ("auth/login.py", "x = 1"),
        ("a.py", "x = 1\n  # os.system(password)"),
        ("a.rs", "/// Calls `Command::new(..)` in unsafe { }"),
        ("a.js", "pattern.exec(text); retrieval(1); prefetch(2)"),
        ("a.py", "def eval(self): return ecosystem(1)"),
        ("a.py", "free(1)"),
        ("a.json", r#"{"label": "Password"}"#),
        ("a.js", "client.post('/users', user); cache.get('/a')"),
        ("a.js", "export const save = (b) => api.post('/users', b);"),
        ("a.js", "api.post(\n  '/users',\n  b,\n).then((r) => r.data);"),
        ("a.js", "express();\nawait this.api.get('/users', { params });"),
        ("a.js", "app.get('/a', 'b'); app.forget('/a', h); get('/a', h); app.get('a', h)"),
        ("a.js", "app.get('/é"),
        ("a.js", "export const GET = 'GET';"),
        ("a.py", "@mock.patch(\n    'os.path',\n)\ndef a(): b.get(\n    'c', 1)"),
        ("a.py", "@mock.patch('os.path') or join('/a')"),
    ] {
        assert_eq!(scan(path, text), Signals::default(), "{text}");
    }
}

#[test]
fn a_signal_repeats_by_lines() {
    assert!(!scan("a.py", "password = password or password\n").repeats(Auth));
    assert!(scan("a.py", &"check(password)\n".repeat(3)).repeats(Auth));
}

#[test]
fn reads_the_routes_of_common_frameworks() {
    for (path, line, expected) in [
        ("a.py", "@app.route('/a/<id>')", "- /a/<id>"),
        ("a.py", "@router.post(\"/a\")", "POST /a"),
        ("a.py", "    re_path(r'^a/b$', views.b),", "- /a/b$"),
        ("a.rs", "#[get(\"/a\")]", "GET /a"),
        ("a.rs", "    .route(\"/a\", get(show))", "- /a"),
        ("a.ts", "  @Delete(':id')", "DELETE /:id"),
        ("a.js", "router.put('/a', auth, (req, res) => {", "PUT /a"),
        ("A.java", "@GetMapping(value = \"/a\", produces = \"b\")", "GET /a"),
        ("A.java", "@PostMapping", "POST /"),
        ("A.cs", "[HttpGet(\"{id}\")]", "GET /{id}"),
        ("A.cs", "app.MapDelete(\"/a\", Remove);", "DELETE /a"),
        ("a.js", "Router().all(`/é`, h);", "- /é"),
        ("a.go", "mux.HandleFunc(\"GET /a\", show)", "GET /a"),
        ("a.go", "r.POST(\"/a\", create)", "POST /a"),
        ("a.php", "Route::get('a', [A::class, 'show']);", "GET /a"),
        ("a.rb", "get '/a' do", "GET /a"),
        ("a.py", "@router.post(\r\n    \"/a\",\r\n)", "POST /a"),
        ("a.py", "@router.post(\"\")", "POST /"),
        ("a.py", "@router.get(path=\"/a\")", "GET /a"),
        ("a.py", "urls = [\n  path(\n    'a/',\n    views.a,\n  ),\n]", "- /a/"),
        ("a.rs", "app\n  .route(\n    \"/a\",\n    get(show),\n  )", "- /a"),
        ("A.java", "@PostMapping(\n  consumes = \"b\",\n  value = \"/a\")", "POST /a"),
        ("A.java", "@GetMapping(Paths.USERS)", "GET Paths.USERS"),
        ("A.java", "@PostMapping(BASE + \"/d\")", "POST BASE/d"),
        ("app/src/routes/a/+server.ts", "export function GET() {", "GET /a"),
        ("A.java", "@GetMapping(produces = JSON)", "GET /"),
        ("a.js", "router.post(\n  '/a',\n  create,\n);", "POST /a"),
        ("a.js", "router.route('/a').post(h);", "- /a"),
        ("a.js", "router\n  .route('/a')\n  .get(show)\n  .put(h);", "- /a"),
        ("a.js", "fastify.post('/a', { schema }, h);", "POST /a"),
        ("a.js", "fastify.route({\n  method: 'PUT',\n  url: '/a',\n  handler,\n});", "PUT /a"),
        ("a.js", "api.post('/a', auth, (req, res) => {});", "POST /a"),
        ("a.js", "const api = express.Router();\napi.post('/a', create);", "POST /a"),
        ("a.ts", "  @Post()", "POST /"),
        ("src/app/(shop)/a/[id]/route.ts", "export async function GET(req) {", "GET /a/[id]"),
        ("app/a/route.ts", "export const POST = withAuth(create);", "POST /a"),
        ("a.rb", "  resources :users, only: [:show]", "- /users"),
        ("a.php", "Route::middleware(['auth'])->post('/a', $h);", "POST /a"),
        ("a.php", "Route::middleware('auth')\n  ->post('/a', $h);", "POST /a"),
    ] {
        assert!(scan(path, line).has(Signal::Route), "{line}");
        let [Route { method, path }] = &Route::all_in(path, line)[..] else { panic!("{line}") };
        assert_eq!(format!("{} {path}", method.as_deref().unwrap_or("-")), expected);
    }
}

#[test]
fn each_route_is_found_once_on_the_line_where_it_begins() {
    let text =
        "nest(\n  a.route(\"/a\", get(a)).route(\"/b\", get(b)),\n  c.route(\n  \"/c\", c),\n)";
    let found: Vec<_> =
        Route::by_line("a.rs", text).map(|(line, it)| format!("{line}{}", it.path)).collect();
    assert_eq!(found, ["2/a", "2/b", "3/c"]);
}

#[test]
fn a_call_and_another_form_may_share_a_line() {
    let show = |it: Route| format!("{} {}", it.method.as_deref().unwrap_or("-"), it.path);
    let routes = |text| Route::by_line("a.js", text).map(|(_, it)| show(it)).collect::<Vec<_>>();
    assert_eq!(routes("app.route('/a').get(h); app.post('/b', h);"), ["- /a", "POST /b"]);
    assert_eq!(routes("app.route('/a').get(h); app.post('/a', h);"), ["- /a", "POST /a"]);
    let options = "app.route({ method: 'GET', url: '/a', handler }); app.post('/a', h);";
    assert_eq!(routes(options), ["GET /a", "POST /a"]);
    assert_eq!(routes("@app.get('/a', tags=tags)"), ["GET /a"]);
    assert_eq!(routes("@app.route('/a', methods=['POST'])"), ["- /a"]);
}

#[test]
fn saved_signals_may_come_from_another_version() {
    assert_eq!(serde_json::from_str::<Signals>("{}").unwrap(), Signals::default());
    let later: Signals = serde_json::from_str(r#"{"seen": 2147483652, "more": 1}"#).unwrap();
    assert_eq!(later.iter().collect::<Vec<_>>(), [Auth]);
}

#[test]
fn no_clue_is_short_enough_to_be_everywhere() {
    assert!(
        indicators::all().all(|indicator| indicator.text.len() >= 3 && indicator.text.is_ascii())
    );
}

#[test]
fn a_clue_is_found_in_a_line_of_any_width() {
    let mut random = fastrand::Rng::with_seed(1);
    for width in 0..200 {
        let noise: String =
            (0..width).filter_map(|_| random.choice(['a', 'é', '€', '😀'])).collect();
        assert!(scan("a.py", &format!("{noise} os.system({noise}")).has(Process));
    }
}
