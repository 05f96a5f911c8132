// A scratch repository, and the official client connected to a server in it.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  DEFAULT_INHERITED_ENV_VARS,
  StdioClientTransport,
} from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";

const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
const BINARY = resolve(PROJECT, process.env.CARGO_TARGET_DIR ?? "target", "debug/audit-code");

/**
 * @typedef {object} Step
 * @property {string} step_kind
 * @property {string} run_id
 * @property {string} prompt_content
 * @property {string} task_id
 * @property {{packet_id: string}[]} dispatch_plan_entries
 * @property {{wave_size: number}} dispatch_quota
 */

export class Host {
  client = new Client({ name: "scripted-host", version: "1" });
  folder = realpathSync(mkdtempSync(join(tmpdir(), "audit-code-")));

  /**
   * @param {import("node:test").TestContext} test
   * @param {Record<string, string>} sources
   */
  static async start(test, sources) {
    const host = new Host();
    test.after(async () => {
      await host.client.close();
      rmSync(host.folder, { recursive: true });
    });
    for (const [path, text] of Object.entries(sources)) host.write(join("Ann's repo", path), text);
    const config = host.write("config.json", JSON.stringify({ packet_target_lines: 1 }));
    const cleared = Object.fromEntries(DEFAULT_INHERITED_ENV_VARS.map((name) => [name, ""]));
    const transport = new StdioClientTransport({
      command: BINARY,
      args: ["mcp", "--root", join(host.folder, "Ann's repo"), "--config", config],
      env: { ...cleared, HOME: join(host.folder, "home"), PATH: join(host.folder, "bin") },
    });
    await host.client.connect(transport);
    return host;
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  write(name, text) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  /**
   * The text of a tool's result.
   * @param {string} name
   * @param {Record<string, unknown>} args
   * @param {boolean} isError
   */
  async #text(name, args, isError) {
    const reply = await this.client.callTool({ name, arguments: args });
    const { content, structuredContent } = CallToolResultSchema.parse(reply);
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    assert.equal(reply.isError, isError, text);
    if (!isError) assert.deepEqual(structuredContent, JSON.parse(text));
    return text;
  }

  /**
   * @param {string} name
   * @param {Record<string, unknown>} args
   */
  async call(name, args = {}) {
    return JSON.parse(await this.#text(name, args, false));
  }

  /**
   * @param {string} name
   * @param {Record<string, unknown>} args
   */
  failure(name, args) {
    return this.#text(name, args, true);
  }

  /**
   * Every page of a prompt.
   * @param {string} run_id
   * @param {string} packet_id
   */
  async packet(run_id, packet_id) {
    let prompt = "";
    for (let page = 1; page !== null; ) {
      const answer = await this.call("get_packet", { run_id, packet_id, page });
      prompt += answer.prompt_content;
      page = answer.next_page;
    }
    return prompt;
  }

  /** @param {string} uri */
  async resource(uri) {
    const { contents } = await this.client.readResource({ uri });
    return contents.map((content) => ("text" in content ? content.text : "")).join("");
  }
}
