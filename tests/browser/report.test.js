import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { open, Repository } from "./harness.js";

/** @import { Page } from "playwright-core" */

const MARKUP = "</script><img src=x onerror=alert(1)><!-- [a](javascript:b)";
const TOKEN = ["ghp", "x7Kq2Lm9Zr4Tb8Wn3Vc6Hd1Fy5Gs0Pj2Ue7A"].join("_");
const VIEWS = ["Findings", "Work blocks", "Coverage", "Timeline"];

const titles = (/** @type {Page} */ page) => page.locator(".row .title").allTextContents();
const textOf = (/** @type {Page} */ page, selector = "main") => page.locator(selector).innerText();

/** @type {(page: Page, name: string) => Promise<void>} */
async function visit(page, name) {
  await page.locator("nav").getByText(name).click();
  await page.locator("nav [aria-current]").getByText(name).waitFor();
}

// Two nights, with a fix, a new defect and a dismissal between them.
const shop = new Repository().write({
  "api/orders.py": `token = "${TOKEN}"\nrun(query)  # BUG(critical): Query is injectable\n`,
  "api/old.py": "close(twice)  # BUG(low): Closed twice\n",
  "api/noise.py": "sleep(1)  # BUG(low): Needless sleep\n",
  "web/<b>/__proto__/page.py": `show(name)  # BUG(medium): ${MARKUP}\nflip = "\u202e"\n`,
  "web/safe.py": "eval(one)  # BUG(high): A harmless call\n",
  "web/ghost.py": "pass  # BUG(high): An imagined call\n",
});
shop.audit();
/** @type {{findings: {id: string, title: string}[]}} */
const { findings } = JSON.parse(readFileSync(`${shop.artifacts}/audit-findings.json`, "utf8"));
const noise = findings.find(({ title }) => title === "Needless sleep")?.id;
shop.write({
  "api/old.py": "finish()  # THROTTLE\n",
  "api/cart.py": "total = a / b  # BUG(high): Division by zero\n",
  ".audit-dismissals.json": JSON.stringify({
    version: 1,
    dismissals: [{ id: noise, reason: "It paces the API" }],
  }),
});
const report = shop.audit();

test("search and filters narrow the list, and survive a reload", async (t) => {
  const page = await open(t, report);
  assert.deepEqual(await titles(page), ["Query is injectable", "Division by zero", MARKUP]);
  await page.getByLabel("change").selectOption("persisting");
  assert.deepEqual(await titles(page), ["Query is injectable", MARKUP]);
  await page.getByRole("group").getByText("medium").click();
  await page.reload();
  assert.deepEqual(await titles(page), [MARKUP]);
  await page.getByText("Clear filters").click();
  await page.getByLabel("lens").selectOption("correctness");
  await page.getByLabel("verdict").selectOption("confirmed");
  assert.deepEqual(await titles(page), ["Query is injectable", "Division by zero"]);
  await page.getByRole("searchbox").fill("API/ zero");
  assert.deepEqual(await titles(page), ["Division by zero"]);
});

test("what does not count has a list of its own", async (t) => {
  const page = await open(t, report);
  const lists = {
    resolved: ["Closed twice"],
    ungrounded: ["An imagined call"],
    refuted: ["A harmless call"],
    dismissed: ["Needless sleep"],
  };
  for (const [list, expected] of Object.entries(lists)) {
    await page.getByLabel("list", { exact: true }).selectOption(list);
    assert.deepEqual(await titles(page), expected);
  }
  await page.goto(page.url().replace(/#.*/, `#id=${noise}`));
  await page.reload();
  assert.match(await textOf(page, ".detail"), /It paces the API/);
});

test("the keyboard reaches the code, where secrets are masked and text stays text", async (t) => {
  const page = await open(t, report);
  assert.match(await textOf(page, "pre"), /token = "\[masked\]"/);
  assert.match(await textOf(page, "mark"), /^run\(query\)/);
  assert(!readFileSync(report, "utf8").includes(TOKEN.slice(4, 20)));
  for (const key of ["j", "ArrowDown", "j", "k"]) await page.keyboard.press(key);
  assert.equal(await textOf(page, ".detail h2"), "Division by zero");
  await page.keyboard.type("/onerror\n");
  assert.equal(await textOf(page, ".row:focus .title"), MARKUP);
  assert.match(await textOf(page, "pre"), /flip = "\\u\{202e\}"/);
  assert.equal(await page.locator("img, a:not([href^='#'])").count(), 0);
});

test("blocks and the map lead to their findings, and the timeline shows the throttle", async (t) => {
  const page = await open(t, report);
  await visit(page, "Work blocks");
  await page.getByText("Division by zero").click();
  assert.equal(await textOf(page, ".detail h2"), "Division by zero");
  await visit(page, "Coverage");
  await page.locator(".treemap").getByText("web/").click();
  await page.getByRole("row", { name: "<b>/" }).getByText("up to medium").click();
  await page.getByText("in web/<b>/").waitFor();
  assert.deepEqual(await titles(page), [MARKUP]);
  await visit(page, "Timeline");
  for (const shape of ["rect.throttled", "path.window"])
    assert.equal(await page.locator(shape).count(), 1);
  assert.match(await textOf(page, "table"), /rate limited/);
});

test("every view fits a phone, in the dark", async (t) => {
  const page = await open(t, report, {
    viewport: { width: 360, height: 700 },
    colorScheme: "dark",
  });
  await page.locator(".row").last().click();
  assert.equal(await textOf(page, "li .detail h2"), MARKUP);
  for (const view of VIEWS) {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    await visit(page, view);
  }
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("neither an incomplete audit nor the built-in rules look like a clean review", async (t) => {
  const repository = new Repository().write({ "a.py": "THROTTLE = 1\n" });
  const page = await open(t, repository.audit(3, ["--max-runs", "1"]));
  assert.equal(await page.title(), "shop: audit incomplete");
  assert.match(await textOf(page), /Others were not reviewed/);
  await page.getByText("See which, and why").click();
  await page.getByText(/max-runs/).click();
  assert.equal(await textOf(page, ".paths"), "a.py");

  const rules = await open(t, repository.audit(0, ["--provider", "builtin"]));
  assert.match(await textOf(rules, ".notice"), /rules/);
});

test("5,000 findings are drawn a page at a time, and all are searched", async (t) => {
  const line = (/** @type {number} */ n) => `call_${n}()  # BUG(low): Fault ${n}!\n`;
  const files = Array.from({ length: 100 }, (_, file) => [
    `lib/file_${file}.py`,
    Array.from({ length: 50 }, (_, n) => line(file * 50 + n)).join(""),
  ]);
  const page = await open(t, new Repository().write(Object.fromEntries(files)).audit());
  assert.match(await textOf(page, "[role=status]"), /^5,000 open findings/);
  assert.equal(await page.locator(".row").count(), 100);
  await page.locator(".row").last().click();
  await page.keyboard.press("j");
  assert.equal(await page.locator(".row").count(), 200);
  await page.getByRole("searchbox").fill("4999!");
  assert.deepEqual(await titles(page), ["Fault 4999!"]);
});
