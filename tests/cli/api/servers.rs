//! What a server says of its features, limits and models.

use serde_json::json;

use super::mock::{Act, KEY, MODEL, RESET};
use super::{on_both_providers, read_note};
use crate::harness::{assert_contains, source};

#[test]
fn a_server_that_refuses_tools_is_asked_once_and_then_reviews_without() {
    on_both_providers(|mut api| {
        api.sandbox.write(&source(1), "value = 2\n");
        api.sandbox.configure(json!({"packet_target_lines": 1, "parallel_workers": 1}));
        api.script([Act::Reject(400, format!("{MODEL} does not support tools"))]);
        assert_eq!(api.run(&[]).exits(0).outcomes(), ["success"; 2]);
        let has_tools = Vec::from_iter(api.bodies().iter().map(|it| it["tools"].is_array()));
        assert_eq!(has_tools, [true, false, false]);
    });
}

#[test]
fn a_limit_that_the_headers_say_is_used_up_holds_the_next_request_back() {
    for resource in ["requests", "tokens"] {
        on_both_providers(|api| {
            api.mock.state().used_up = Some(resource);
            api.script([read_note()]);
            api.run(&[]).exits(0);
            let completions = api.mock.state().completions.clone();
            // A slow machine only makes the gap longer.
            let gap =
                completions[1].arrived.as_millisecond() - completions[0].arrived.as_millisecond();
            assert!(gap >= RESET.as_millis() as i64 * 9 / 10, "{resource}: {gap} ms");
        });
    }
}

#[test]
fn packets_and_answers_fit_the_context_that_the_server_states() {
    on_both_providers(|api| {
        (0..4).for_each(|index| {
            api.sandbox.write(
                &source(index),
                format!("total_{index} = first_operand + second_operand\n").repeat(400),
            )
        });
        api.mock.state().context_tokens = Some(16_000);
        api.run(&[]).exits(0);
        assert_eq!(api.reviewed().len(), 4);
        for body in api.bodies() {
            assert_eq!(body["max_tokens"], 4000);
            assert!(body.to_string().len() < 4 * 12_000);
        }
    });
}

#[test]
fn doctor_names_a_wrong_address_key_or_model_and_asks_for_no_completion() {
    on_both_providers(|mut api| {
        api.run(&["doctor"]).exits(0);
        let problem =
            |run: crate::harness::Run| run.exits(1).json()["providers"][0]["problem"].to_string();
        let doctor = ["doctor", "--format", "json"];

        let said = problem(api.run_with_key("another-made-up-key", &doctor));
        assert_contains(&said, &["refuses the key", api.key_variable()]);
        assert!(!said.contains("another-made-up-key"));

        api.sandbox.configure(json!({"model": "large"}));
        assert_contains(&problem(api.run(&doctor)), &["has no model", "large", MODEL]);

        api.point_at(&format!("{}/elsewhere", api.mock.url));
        let said = problem(api.run(&doctor));
        assert_contains(&said, &[&api.mock.url, "check base_url"]);
        assert!(!said.contains(KEY) && api.bodies().is_empty());
    });
}
