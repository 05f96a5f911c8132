// Audits a scratch repository with the real binary, and opens its report in Chromium.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const here = dirname(fileURLToPath(import.meta.url));
const { CARGO_TARGET_DIR = "target", CHROMIUM, PATH = "" } = process.env;
const binary = resolve(here, "../..", CARGO_TARGET_DIR, "debug/audit-code");
const executablePath =
  CHROMIUM ??
  PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
assert(existsSync(binary), `${binary} is missing; run cargo build`);
assert(executablePath, "chromium is not on PATH; install it, or name it in CHROMIUM");

const scratch = mkdtempSync(join(tmpdir(), "audit-browser-"));
const browser = await chromium.launch({
  executablePath,
  env: { HOME: scratch, PATH },
  args: ["--disable-quic"],
});
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export class Repository {
  /** @param {object} [settings] Added to those of the scripted worker. */
  constructor(settings = {}) {
    this.home = mkdtempSync(join(scratch, "home-"));
    this.root = join(this.home, "shop");
    this.artifacts = join(this.home, "artifacts");
    const command_template = [process.execPath, join(here, "worker.js"), "{taskPath}", this.home];
    const config = {
      provider: "subprocess-template",
      parallel_workers: 2,
      rules_first: false,
      subprocess_template: { command_template },
      ...settings,
    };
    this.write({ "../artifacts/session-config.json": JSON.stringify(config) });
  }

  /** @param {Record<string, string>} files */
  write(files) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, path)), { recursive: true });
      writeFileSync(join(this.root, path), text);
    }
    return this;
  }

  /** Gives the report's path. */
  audit(exitCode = 0, flags = /** @type {string[]} */ ([])) {
    const args = ["--root", this.root, "--artifacts-dir", this.artifacts, ...flags];
    const run = spawnSync(binary, args, {
      env: { HOME: this.home, PATH: "/usr/bin:/bin" },
      encoding: "utf8",
    });
    assert.equal(run.status, exitCode, run.stderr);
    return join(this.artifacts, "audit-report.html");
  }
}

/**
 * The test fails if the page logs an error, breaks its policy or asks for anything but itself.
 * @param {import("node:test").TestContext} test
 * @param {string} report
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function open(test, report, options) {
  const url = pathToFileURL(report).href;
  const page = await browser.newPage({ offline: true, ...options });
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}
