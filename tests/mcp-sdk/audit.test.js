// Whole audits over MCP, by the official client SDK. The host opens no file of the audit.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Host } from "./host.js";
import { answer } from "./reviewer.js";

/** @typedef {import("./host.js").Step} Step */

const SOURCES = {
  "src/constant.py": 'def two():\n    return eval("1 + 1")\n',
  "src/sound.py": "def one():\n    return 1\n",
  // Its defect is beyond the first page of its prompt.
  "src/long.py": `${"total = len('some words to fill the line')\n".repeat(1000)}eval(input())\n`,
};

/**
 * Follows the steps, which must all be of one kind, to the report.
 * @param {Host} host
 * @param {Step} step
 * @param {string} kind
 */
async function follow(host, step, kind) {
  /** @type {string[]} */
  const answered = [];
  /** @type {(packet_id: string, prompt: string) => Promise<void>} */
  const submit = async (packet_id, prompt) => {
    const results = answer(prompt);
    for (const { task_id } of results) {
      assert(!answered.includes(task_id), `${task_id} was offered again`);
      answered.push(task_id);
    }
    await host.call("submit_packet", { run_id: step.run_id, packet_id, results });
  };
  for (; step.step_kind !== "present_report"; step = await host.call("continue_audit")) {
    const { run_id, prompt_content } = step;
    assert.equal(step.step_kind, kind, prompt_content);
    if (kind === "single_task_fallback") {
      assert.equal(await host.packet(run_id, step.task_id), prompt_content);
      await submit(step.task_id, prompt_content);
      continue;
    }
    const ids = step.dispatch_plan_entries.map((entry) => entry.packet_id);
    await Promise.all(ids.map(async (id) => submit(id, await host.packet(run_id, id))));
    assert.equal((await host.call("merge_and_ingest", { run_id })).status, "completed");
  }
}

/** @param {Host} host */
async function assertVerifiedReport(host) {
  assert.equal((await host.call("get_status")).audit_state.status, "complete");
  /** @type {{findings: {affected_files: {path: string}[], verdict: string}[]}} */
  const { findings } = await host.call("list_findings", { all: true });
  assert.deepEqual(
    Object.fromEntries(findings.map((it) => [it.affected_files[0].path, it.verdict])),
    { "src/long.py": "confirmed", "src/constant.py": "refuted" },
  );
  assert.match(await host.resource("audit-code://report/current"), /src\/long\.py:1001/);
}

test("a host with subagents completes an audit", async (t) => {
  const host = await Host.start(t, SOURCES);
  await follow(host, await host.call("start_audit"), "dispatch_review");
  await assertVerifiedReport(host);
  assert.equal((await host.call("continue_audit")).step_kind, "present_report");
});

test("a host without subagents says so once, and completes it a task at a time", async (t) => {
  const host = await Host.start(t, SOURCES);
  const step = await host.call("report_capability", { canDispatchSubagents: false });
  await follow(host, step, "single_task_fallback");
  await assertVerifiedReport(host);
});

test("a rejection lists every error, and what is missing is offered again", async (t) => {
  const host = await Host.start(t, SOURCES);
  const limits = { can_dispatch_subagents: true, max_active_subagents: 2 };
  /** @type {Step} */
  const step = await host.call("report_capability", limits);
  assert.equal(step.dispatch_quota.wave_size, 2);
  const { run_id } = step;
  const [{ packet_id }, ...others] = step.dispatch_plan_entries;
  const results = answer(await host.packet(run_id, packet_id));
  const faulty = results.map((result) => ({ ...result, pass_id: "other", findings: "none" }));
  const errors = await host.failure("submit_packet", { run_id, packet_id, results: faulty });
  for (const { task_id } of results) {
    for (const field of ["pass_id", "findings"]) {
      assert(errors.includes(`${task_id} / ${field}`), errors);
    }
  }
  await host.call("submit_packet", { run_id, packet_id, results: JSON.stringify(results) });
  assert.equal((await host.call("merge_and_ingest", { run_id })).status, "partial");
  assert.deepEqual((await host.call("continue_audit")).dispatch_plan_entries, others);
});

test("calls that need the run lock take turns", async (t) => {
  const host = await Host.start(t, SOURCES);
  const steps = await Promise.all(Array.from({ length: 8 }, () => host.call("continue_audit")));
  assert.equal(new Set(steps.map((step) => step.run_id)).size, 1);
  assert.deepEqual(steps.at(-1).dispatch_plan_entries, steps[0].dispatch_plan_entries);
});

test("results are imported from a file, and work that remains is no error", async (t) => {
  const host = await Host.start(t, SOURCES);
  const { run_id, dispatch_plan_entries } = await host.call("start_audit");
  const results = answer(await host.packet(run_id, dispatch_plan_entries[0].packet_id));
  host.write("bad.json", '[{"task_id": "absent"}]');
  assert.match(await host.failure("import_results", { results_path: "../bad.json" }), /absent/);
  const resultsPath = host.write("good.json", JSON.stringify(results));
  assert.equal((await host.call("import_results", { resultsPath })).audit_state.status, "blocked");
  const task = await host.call("explain_task", { task_id: results[0].task_id });
  assert.deepEqual(task.pending_coverage, []);
});

test("every resource and prompt can be read, and names only tools that exist", async (t) => {
  const host = await Host.start(t, SOURCES);
  await host.call("start_audit");
  const { resources } = await host.client.listResources();
  const [artifacts, handoff, ...pages] = await Promise.all(
    resources.map(({ uri }) => host.resource(uri)),
  );
  assert.deepEqual(JSON.parse(artifacts)["operator-handoff"], JSON.parse(handoff));
  assert.deepEqual((await host.call("get_status")).handoff, JSON.parse(handoff));
  assert.equal(pages.length, 2);

  const { tools } = await host.client.listTools();
  const { prompts } = await host.client.listPrompts();
  assert.equal(prompts.length, 3);
  const toolName = /\b(?:start|continue|report|get|submit|merge|list|explain)_[a-z_]+/g;
  for (const { name } of prompts) {
    const { messages } = await host.client.getPrompt({ name, arguments: { task_id: "t:1" } });
    const text = JSON.stringify(messages);
    assert.equal(text.includes("t:1"), name === "review-task");
    const named = text.match(toolName);
    assert(named, text);
    assert.deepEqual(
      named.filter((word) => !tools.some((tool) => tool.name === word)),
      [],
    );
  }
});
