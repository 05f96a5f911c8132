// What an owner does with a report: search it, link to it, copy from it and print it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { open, Repository } from "./harness.js";

/** @import { Page } from "playwright-core" */

const TOKEN = ["ghp", "x7Kq2Lm9Zr4Tb8Wn3Vc6Hd1Fy5Gs0Pj2Ue7A"].join("_");
const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

const titles = (/** @type {Page} */ page) => page.locator(".row .title").allTextContents();
const textOf = (/** @type {Page} */ page, selector = "main") => page.locator(selector).innerText();

/** @type {(page: Page, hash: string) => Promise<void>} */
async function follow(page, hash) {
  await page.goto(page.url().replace(/#.*|$/, hash));
  await page.reload();
}

/** @type {(page: Page, name: string) => Promise<void>} */
async function visit(page, name) {
  await page.locator("nav").getByText(name).click();
  await page.locator("nav [aria-current]").getByText(name).waitFor();
}

/** @type {(page: Page, name: string, within?: import("playwright-core").Locator) => Promise<string>} */
async function copy(page, name, within = page.locator("main")) {
  const button = await within.getByRole("button", { name, exact: true }).elementHandle();
  await button?.click();
  await page.waitForFunction((node) => node?.textContent === "Copied", button);
  return page.evaluate(() => navigator.clipboard.readText());
}

/** @type {(page: Page) => Promise<string>} */
async function printed(page) {
  await page.emulateMedia({ media: "print" });
  await page.evaluate(() =>
    addEventListener("beforeprint", () => {
      // biome-ignore lint/performance/useDomNodeTextContent: Hidden text must not count.
      document.body.dataset.paper = document.body.innerText;
    }),
  );
  await page.pdf();
  await page.emulateMedia({ media: null });
  return (await page.locator("body").getAttribute("data-paper")) ?? "";
}

/** @type {(repository: Repository, title: string) => string} */
function idOf({ artifacts }, title) {
  /** @type {{findings: {id: string, title: string}[]}} */
  const { findings } = JSON.parse(readFileSync(`${artifacts}/audit-findings.json`, "utf8"));
  return findings.find((it) => it.title === title)?.id ?? assert.fail(title);
}

const shop = new Repository().write({
  "web/page.py": "show(name)  # BUG(critical): Name is not escaped\n",
  "auth/key.py": "login(fixed)  # BUG(high): Name of the key is fixed\n",
  "net/get.py": "get(url)  # BUG(medium): Server-side request forgery\n",
  "net/url.py": "url = argument()\n",
  "wide/row.py": `row = [${"cell, ".repeat(70)}"${TOKEN}", faulty(part)]  # BUG(low): Wide\n`,
  ".github/CODEOWNERS": "web/ @shop/web\n",
  "../extras.json": JSON.stringify({
    "Name is not escaped": {
      cwe: ["CWE-79"],
      remediation: "Call `markupsafe` first.",
      summary: "It is long. ".repeat(120),
    },
    "Name of the key is fixed": { cwe: ["CWE-798"] },
    "Server-side request forgery": {
      affected_files: [
        { path: "net/get.py", line_start: 1, line_end: 1, quote: "get(url)" },
        { path: "net/url.py", line_start: 1, line_end: 1, quote: "url = argument()" },
      ],
    },
  }),
});
const git = (/** @type {string[]} */ ...args) =>
  execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], {
    cwd: shop.root,
    env: { HOME: shop.home, PATH: process.env.PATH },
    encoding: "utf8",
  });
git("init", "-q", "-b", "main");
git("add", ".");
git("commit", "-qm", "Open the shop");
const report = shop.audit();
const unescaped = idOf(shop, "Name is not escaped");
const forgery = idOf(shop, "Server-side request forgery");

test("a finding has a dismiss command and a link to copy", async (t) => {
  const page = await open(t, report, CLIPBOARD);
  const command = `audit-code dismiss ${unescaped} --reason "..." --report audit-findings.json`;
  assert.equal(await textOf(page, ".command code"), command);
  assert.equal(await copy(page, "Copy command"), command);
  assert.equal(await copy(page, "Copy link"), `${page.url()}#id=${unescaped}`);
});

test("a link opens its own finding or none", async (t) => {
  const page = await open(t, report);
  for (const hash of [`#id=${forgery.slice(0, -3)}`, `#severity=low&q=wide&id=${forgery}`]) {
    await follow(page, hash);
    assert.equal(await textOf(page, ".detail h2"), "Server-side request forgery");
  }
  await follow(page, "#id=gone");
  assert.equal(await textOf(page, "[role=alert]"), "Finding gone is not in this report.");
  assert.equal(await page.locator(".detail").count(), 0);
  await page.locator(".row").first().click();
  assert.equal(await page.locator("[role=alert]").count(), 0);
});

test("search knows CWEs, abbreviations, phrases and fixes", async (t) => {
  const page = await open(t, report);
  const searches = {
    "CWE-79": ["Name is not escaped"],
    xss: ["Name is not escaped"],
    ssrf: ["Server-side request forgery"],
    '"name is"': ["Name is not escaped"],
    "name is": ["Name is not escaped", "Name of the key is fixed"],
    '"call markupsafe"': ["Name is not escaped"],
  };
  for (const [query, expected] of Object.entries(searches)) {
    await page.getByRole("searchbox").fill(query);
    assert.deepEqual(await titles(page), expected, query);
  }
});

test("a work block is copied and printed in full, and its link outlasts its number", async (t) => {
  const repository = new Repository().write({
    // So many findings fill a block, so the file that imports them gets its own.
    "lib/base.py": Array.from(
      { length: 60 },
      (_, n) => `spill_${n}()  # BUG(high): Spill ${n}!\n`,
    ).join(""),
    "app/use.py": "from lib.base import base\nleak(one)  # BUG(medium): Leaks\n",
    "../extras.json": JSON.stringify({ Leaks: { remediation: "Close it." } }),
  });
  const page = await open(t, repository.audit(), CLIPBOARD);
  await visit(page, "Work blocks");
  const card = page.locator(".block", { hasText: "Leaks" });
  const text = await copy(page, "Copy block", card);
  for (const output of [text, await printed(page)]) {
    assert.match(output, /leak\(one\)[\s\S]*Close it\./);
    assert.match(output, /Finish first: block-\d \(lib\/base\.py\)/);
  }
  const { hash } = new URL(await copy(page, "Copy link to block", card));
  await follow(page, hash);
  const before = await titles(page);
  assert(before.includes("Leaks"));
  assert.match(await printed(page), /leak\(one\)[\s\S]*Close it\./);

  repository.write({ "admin/a.py": "drop(all)  # BUG(critical): Drops\n" }).audit();
  await page.reload();
  assert.deepEqual(await titles(page), before);
  await follow(page, "#block=gone");
  assert.match(await textOf(page), /That work block is not in this report/);
});

test("paper has every finding, and every file of an open list", async (t) => {
  const numbers = Array.from({ length: 133 }, (_, n) => n);
  const repository = new Repository().write({
    "a.py": numbers.map((n) => `call_${n}()  # BUG(low): Fault ${n}!\n`).join(""),
    ...Object.fromEntries(numbers.map((n) => [`art/${n}.png`, "\0"])),
  });
  const page = await open(t, repository.audit());
  assert.equal(new Set((await printed(page)).match(/Fault \d+!/g)).size, 133);
  await visit(page, "Coverage");
  await page.getByText("(133)").click();
  assert.equal((await printed(page)).match(/art\/\d+\.png/g)?.length, 133);
  assert.equal(await page.locator("details[open]").count(), 1);
});

test("a fault far along its line is on screen, and a secret beside it is not", async (t) => {
  const page = await open(t, report);
  await page.locator(".row", { hasText: "Wide" }).click();
  assert.match(await textOf(page, "mark"), /\[masked\]", faulty\(part\)/);
  assert(await page.locator("pre").evaluate((it) => it.scrollWidth <= it.clientWidth));
  assert(!readFileSync(report, "utf8").includes(TOKEN.slice(4, 20)));
});

test("Back undoes a filter, and filters outlast a visit to another view", async (t) => {
  const page = await open(t, report);
  await page.getByRole("searchbox").pressSequentially("name");
  await page.getByRole("group").getByText("high").click();
  await visit(page, "Coverage");
  await visit(page, "Findings");
  assert.deepEqual(await titles(page), ["Name of the key is fixed"]);
  for (const rows of [0, 1, 2, 4]) {
    await page.goBack();
    await page.waitForFunction((it) => document.querySelectorAll(".row").length === it, rows);
  }
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
});

test("on a phone, a link opens with the code on screen", async (t) => {
  const page = await open(t, report, { viewport: { width: 390, height: 664 } });
  await page.goto(`${page.url()}#id=${unescaped}`);
  await page.locator("mark").waitFor();
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const box = await page.locator("mark").boundingBox();
  assert(box && box.y >= 0 && box.y + box.height <= 664, JSON.stringify(box));
});

test("after a rules-only run, files that were searched only as text stand out", async (t) => {
  const repository = new Repository().write({ "app/a.py": "a = 1\n", "ops/b.lua": "print(1)\n" });
  const page = await open(t, repository.audit(0, ["--provider", "builtin"]));
  await visit(page, "Coverage");
  assert.match(await page.getByRole("row", { name: "ops/" }).innerText(), /1 as text only/);
  assert.equal(await page.locator(".treemap .text-only").count(), 1);
  await page.getByText("The rules cannot parse").click();
  assert.equal(await textOf(page, ".paths"), "ops/b.lua");
  const reviewed = await open(t, report);
  await visit(reviewed, "Coverage");
  assert.equal(await reviewed.locator(".text-only").count(), 0);
});

test("the page names the commit, the owners, a finding's path and the packets", async (t) => {
  const page = await open(t, report);
  const when = new RegExp(`\\d{4}-\\d\\d-\\d\\d at ${git("rev-parse", "HEAD").slice(0, 12)}`);
  assert.match(await textOf(page, "header"), when);
  assert.match(await textOf(page, "dl"), when);
  assert.match(await textOf(page, "dl"), /@shop\/web/);
  await follow(page, `#id=${forgery}`);
  assert.deepEqual(await page.locator(".trail li").allTextContents(), [
    "net/get.py:1",
    "net/url.py:1",
  ]);
  await visit(page, "Timeline");
  assert.equal(await textOf(page, ".lane h2"), "subprocess-template");
  assert.match((await page.locator("rect title").first().textContent()) ?? "", /^Packet 1: /);
});

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  test(`badges have a contrast of 4.5 in ${colorScheme} colours`, async (t) => {
    const page = await open(t, report, { colorScheme });
    const ratios = await page.locator(".badge").evaluateAll((badges) => {
      const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
      const brightness = (/** @type {string} */ colour) => {
        if (!canvas) return Number.NaN;
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
        const [r = 0, g = 0, b = 0] = [...canvas.getImageData(0, 0, 1, 1).data].map((it) =>
          it <= 10 ? it / 255 / 12.92 : ((it / 255 + 0.055) / 1.055) ** 2.4,
        );
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
      };
      return badges.map((badge) => {
        const { color, backgroundColor } = getComputedStyle(badge);
        const ratio = brightness(color) / brightness(backgroundColor);
        return Math.max(ratio, 1 / ratio);
      });
    });
    assert(ratios.length > 4 && Math.min(...ratios) >= 4.5, String(ratios));
  });
}
