//! A prompt that does not fit the model's context.

use serde_json::json;

use crate::agent::Agent;
use crate::scene::Scene;

for_each_agent!(a_prompt_that_the_server_cut_is_no_review);

fn lines(count: usize) -> String {
    (0..count)
        .map(|line| format!("value_{line} = compute(first, second, third, {line})\n"))
        .collect()
}

/// As Ollama does, the server keeps what fits and reports only that.
fn a_prompt_that_the_server_cut_is_no_review(agent: Agent) {
    let (scene, mock) = Scene::with(agent);
    scene.sandbox.write("src/long.py", lines(1950));
    mock.report_input(|bytes| (bytes / 4).min(4096));
    let run = scene.audit(&["src/long.py", "--max-runs", "1"]).exits(3);
    assert_eq!(run.outcomes(), ["context_too_long"]);
    assert_eq!(run.events_of("packet_split").as_array().unwrap().len(), 1);
}

#[test]
fn codex_does_not_compact_a_nearly_full_context() {
    let (mut scene, mock) = Scene::with(Agent::Codex);
    scene.sandbox.write("src/long.py", lines(1950));
    scene.sandbox.configure(json!({"rules_first": false}));
    mock.report_input(|_| 260_000);
    assert_eq!(scene.audit(&["src/long.py"]).exits(0).outcomes(), ["success"]);
    let requests = mock.requests();
    assert_eq!(requests.len(), 2, "a third request would be the summary");
    assert_eq!(
        requests[1].body.matches(" = compute(").count(),
        requests[0].body.matches(" = compute(").count()
    );
}
