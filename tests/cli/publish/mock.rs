//! One pull request on a loopback port, behind the parts of GitHub's and GitLab's REST APIs that
//! `publish` uses. It refuses what their descriptions say that they refuse.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

pub const TOKEN: &str = "made-up-token-7f3a";
pub const BOT: &str = "github-actions[bot]";
/// A server may give fewer items than were asked for. This makes every list span pages.
const PAGE: usize = 2;

/// The status, further header lines, and the body.
pub type Response = (u16, String, Value);

#[derive(Clone, Default)]
pub struct Note {
    pub author: String,
    pub body: String,
    /// The `path:line` of an inline comment.
    pub place: Option<String>,
    pub resolved: bool,
}

#[derive(Default)]
pub struct State {
    pub head: String,
    /// Each file's diff has one unchanged line, then this many added ones.
    pub files: Vec<(String, u64)>,
    /// A note's id is its index.
    pub notes: Vec<Note>,
    pub writes: usize,
    /// The next writes get these answers.
    pub refusals: VecDeque<Response>,
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        std::thread::spawn(move || listener.incoming().for_each(|it| serve(it.unwrap(), &shared)));
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        reader.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix(": "));
    let mut body = vec![0; header("content-length").map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let request: Vec<_> = head[0].split(' ').collect();
    let is_known = header("authorization") == Some(&format!("Bearer {TOKEN}"));
    let (status, headers, body) = if is_known && header("user-agent").is_some() {
        let body = serde_json::from_slice(&body).unwrap_or_default();
        state.lock().unwrap().answer(request[0], request[1], &body)
    } else {
        plain(401, json!({"message": "Bad credentials", "got": header("authorization")}))
    };
    let body = body.to_string();
    let start =
        format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}", body.len());
    write!(stream, "{start}\r\n{headers}\r\n{body}").unwrap();
}

fn plain(status: u16, body: Value) -> Response {
    (status, String::new(), body)
}

impl State {
    fn answer(&mut self, method: &str, url: &str, body: &Value) -> Response {
        if method != "GET" {
            self.writes += 1;
            if let Some(refusal) = self.refusals.pop_front() {
                return refusal;
            }
        }
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let page = query.split('&').find_map(|it| it.strip_prefix("page="));
        let page = page.map_or(1, |it| it.parse().unwrap());
        let path: Vec<_> = path.split('/').skip(1).collect();
        match &path[..] {
            ["user"] => plain(403, json!({"message": "Resource not accessible by integration"})),
            ["repos", "ann", "app", rest @ ..] => self.github(method, rest, page, body),
            ["api", "v4", "user"] => plain(200, json!({"username": BOT})),
            ["api", "v4", "projects", "ann%2Fapp" | "42", "merge_requests", "7", rest @ ..] => {
                self.gitlab(method, rest, page, body)
            }
            _ => plain(404, json!({"message": "Not Found"})),
        }
    }

    fn github(&mut self, method: &str, path: &[&str], page: usize, body: &Value) -> Response {
        let next = "link: <http://127.0.0.1:1/next>; rel=\"next\"\r\n";
        match (method, path) {
            ("GET", ["pulls", "7"]) => plain(200, json!({"head": {"sha": self.head}})),
            ("GET", ["pulls", "7", "files"]) => {
                let files =
                    self.patches().map(|(it, patch)| json!({"filename": it, "patch": patch}));
                paged([json!({"filename": "logo.png"})].into_iter().chain(files), page, next)
            }
            ("GET", [kind @ ("pulls" | "issues"), "7", "comments"]) => {
                let notes = self.notes.iter().enumerate();
                let notes = notes.filter(|(_, it)| it.place.is_some() == (*kind == "pulls"));
                let wire = |(id, it): (_, &Note)| json!({"id": id, "body": it.body, "user": {"login": it.author}});
                paged(notes.map(wire), page, next)
            }
            ("POST", ["pulls", "7", "comments"]) => {
                let is_valid = body["commit_id"] == self.head && body["side"] == "RIGHT";
                match self.place(&body["path"], &body["line"]).filter(|_| is_valid) {
                    None => plain(422, json!({"message": "Validation Failed"})),
                    place => self.add(body, place),
                }
            }
            ("POST", ["issues", "7", "comments"]) => self.add(body, None),
            ("PATCH", [kind @ ("pulls" | "issues"), "comments", id]) => {
                self.edit(id, *kind == "pulls", body)
            }
            _ => plain(404, json!({"message": "Not Found"})),
        }
    }

    fn gitlab(&mut self, method: &str, path: &[&str], page: usize, body: &Value) -> Response {
        let next = format!("x-next-page: {}\r\n", page + 1);
        let refs = json!({"base_sha": "base", "start_sha": "start", "head_sha": self.head});
        match (method, path) {
            ("GET", []) => plain(200, json!({"diff_refs": refs})),
            ("GET", ["diffs"]) => {
                let wire = |(it, diff)| json!({"old_path": it, "new_path": it, "diff": diff});
                paged(self.patches().map(wire), page, &next)
            }
            ("GET", ["discussions"]) => {
                let wire = |(id, it): (usize, &Note)| {
                    json!({"id": format!("d{id}"), "notes": [{
                        "id": id, "body": it.body, "author": {"username": it.author},
                        "type": it.place.as_ref().map(|_| "DiffNote"),
                    }]})
                };
                paged(self.notes.iter().enumerate().map(wire), page, &next)
            }
            ("POST", ["discussions"]) => {
                let at = &body["position"];
                let old_line = if at["new_line"] == 1 { json!(1) } else { Value::Null };
                let is_valid = refs.as_object().unwrap().iter().all(|(key, sha)| at[key] == *sha)
                    && at["position_type"] == "text"
                    && at["old_path"] == at["new_path"]
                    && at["old_line"] == old_line;
                match self.place(&at["new_path"], &at["new_line"]).filter(|_| is_valid) {
                    None => plain(400, json!({"message": "line_code can't be blank"})),
                    place => self.add(body, place),
                }
            }
            ("POST", ["notes"]) => self.add(body, None),
            ("PUT", ["notes", id]) => self.edit(id, false, body),
            ("PUT", ["discussions", thread, "notes", id]) if thread[1..] == **id => {
                self.edit(id, true, body)
            }
            ("PUT", ["discussions", thread]) => {
                let note = &mut self.notes[thread[1..].parse::<usize>().unwrap()];
                note.resolved = body["resolved"].as_bool().unwrap();
                plain(200, json!({"id": thread}))
            }
            _ => plain(404, json!({"message": "404 Not found"})),
        }
    }

    fn patches(&self) -> impl Iterator<Item = (&String, String)> {
        self.files.iter().map(|(path, added)| {
            (path, format!("@@ -1 +1,{} @@\n old\n{}", added + 1, "+new\n".repeat(*added as usize)))
        })
    }

    fn place(&self, path: &Value, line: &Value) -> Option<String> {
        let (path, added) = self.files.iter().find(|(it, _)| path == it)?;
        (1..=added + 1).contains(&line.as_u64()?).then(|| format!("{path}:{line}"))
    }

    fn add(&mut self, body: &Value, place: Option<String>) -> Response {
        let body = body["body"].as_str().unwrap().trim().to_owned();
        if body.chars().count() > 65_536 {
            return plain(422, json!({"message": "Body is too long"}));
        }
        self.notes.push(Note { author: BOT.into(), body, place, resolved: false });
        plain(201, json!({"id": self.notes.len() - 1}))
    }

    fn edit(&mut self, id: &str, is_inline: bool, body: &Value) -> Response {
        let note = &mut self.notes[id.parse::<usize>().unwrap()];
        if note.author != BOT || note.place.is_some() != is_inline {
            return plain(404, json!({"message": "Not Found"}));
        }
        note.body = body["body"].as_str().unwrap().trim().to_owned();
        plain(200, json!({}))
    }
}

fn paged(items: impl Iterator<Item = Value>, page: usize, next: &str) -> Response {
    let mut items = items.skip((page - 1) * PAGE);
    let shown = items.by_ref().take(PAGE).collect();
    (200, items.next().map_or("", |_| next).to_owned(), shown)
}
