//! `anthropic-api` and `openai-api`, against a mock of each.

mod conversations;
mod endings;
mod mock;
mod secrets;
mod servers;

use serde_json::{Value, json};

use self::mock::{Act, KEY, MODEL, Mock};
use crate::harness::{Run, Sandbox, column, source};

/// It is in a file that no packet holds, so only a tool can show it.
const NOTE: &str = "the-note-says-42";

struct Api {
    sandbox: Sandbox,
    mock: Mock,
    is_anthropic: bool,
}

/// The repository has one packet, with one bug.
fn on_both_providers(test: impl Fn(Api)) {
    for (provider, is_anthropic) in [("anthropic-api", true), ("openai-api", false)] {
        println!("with {provider}");
        let (mut sandbox, mock) = (Sandbox::new(), Mock::start(is_anthropic));
        sandbox.write(&source(0), "value = 1  # BUG(correctness): Off by one\n");
        sandbox.write("notes.md", format!("{NOTE}\n"));
        let prices = json!({"input_usd_per_million": 10, "cached_input_usd_per_million": 1, "output_usd_per_million": 100});
        sandbox.configure(json!({
            "provider": provider, "model": MODEL, "verify": "none", "passes": [], "include": ["src/"],
            "quota": {"models": {MODEL: prices}},
        }));
        let mut api = Api { sandbox, mock, is_anthropic };
        api.point_at(&api.mock.url.clone());
        test(api);
    }
}

fn read_note() -> Act {
    Act::Call(vec![("read", json!({"path": "notes.md"}))])
}

impl Api {
    fn point_at(&mut self, url: &str) {
        let section = if self.is_anthropic { "anthropic_api" } else { "openai_api" };
        self.sandbox.configure(json!({section: {"base_url": url}}));
    }

    fn script(&self, acts: impl IntoIterator<Item = Act>) {
        self.mock.state().acts = acts.into_iter().collect();
    }

    fn key_variable(&self) -> &'static str {
        if self.is_anthropic { "ANTHROPIC_API_KEY" } else { "OPENAI_API_KEY" }
    }

    #[track_caller]
    fn run(&self, args: &[&str]) -> Run {
        self.run_with_key(KEY, args)
    }

    #[track_caller]
    fn run_with_key(&self, key: &str, args: &[&str]) -> Run {
        self.sandbox.spawn_with(&[(self.key_variable(), key)], args).finish()
    }

    /// The body of each request for a completion so far.
    fn bodies(&self) -> Vec<Value> {
        self.mock.state().completions.iter().map(|it| it.body.clone()).collect()
    }

    #[track_caller]
    fn reviewed(&self) -> Vec<String> {
        column(&self.sandbox.findings()["coverage"]["reviewed"], "/path")
    }
}
