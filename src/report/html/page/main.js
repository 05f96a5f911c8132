// The summary, the tabs, and the view that the address asks for.

import { blocksView } from "./blocks.js";
import { coverageView } from "./coverage.js";
import { dated, lists, report, SEVERITIES, standing, tally } from "./data.js";
import { findingsView, narrowScreen } from "./list.js";
import { href, lastAddress, param, readRoute } from "./route.js";
import { timelineView } from "./timeline.js";
import { badge, count, el, figure, link, meter, prepareToPrint, visible } from "./widgets.js";

/** @import { Child } from "./widgets" */
/** @typedef {{nodes: Child[], onKey?: (event: KeyboardEvent) => void}} View */

/** @type {{name: string, label: string, size?: number, draw: () => View}[]} */
const TABS = [
  { name: "", label: "Findings", size: standing.length, draw: findingsView },
  { name: "blocks", label: "Work blocks", size: report.work_blocks.length, draw: blocksView },
  { name: "coverage", label: "Coverage", draw: coverageView },
  { name: "timeline", label: "Timeline", draw: timelineView },
];

function notices() {
  const { notice } = report.review;
  const missed = report.not_reviewed.reduce((sum, [, paths]) => sum + paths.length, 0);
  return [
    report.status === "incomplete" &&
      el(
        "p",
        { class: "notice missed" },
        el("b", {}, `Not reviewed: ${count(missed, "file")}. `),
        "Defects there are missing from this report. ",
        link({ view: "coverage" }, "See which, and why"),
      ),
    report.since &&
      el(
        "p",
        { class: "notice" },
        `Only the files changed since ${report.since.reference} were in scope.`,
      ),
    notice && el("p", { class: "notice" }, notice),
    report.tests && el("p", { class: "notice" }, report.tests),
    ...report.warnings.map((text) =>
      el("p", { class: "notice medium" }, el("b", {}, "Warning: "), text),
    ),
  ];
}

function changeLinks() {
  const changes = tally(standing, (finding) => finding.change);
  const parts = [
    ...["new", "regressed", "persisting"].map((name) => ({
      key: "change",
      name,
      size: changes.get(name) ?? 0,
    })),
    ...[...lists].slice(1).map(([name, { length }]) => ({ key: "list", name, size: length })),
  ];
  const links = parts
    .filter(({ size }) => size > 0)
    .map(({ key, name, size }) => link({ [key]: name }, el("b", {}, figure(size)), ` ${name}`));
  const basis = report.compared_with === "baseline" ? "the baseline" : "the last accepted state";
  return (
    links.length > 0 &&
    el("p", { class: "changes" }, links, el("span", { class: "muted" }, `against ${basis}`))
  );
}

function pageHeader() {
  const severities = tally(standing, (finding) => finding.severity);
  return el(
    "header",
    {},
    el(
      "div",
      { class: "tags" },
      el("h1", {}, report.repository),
      badge(report.status),
      el("span", { class: "muted audited" }, dated(report)),
      changeLinks(),
    ),
    el("p", {}, report.headline),
    standing.length > 0 && meter(SEVERITIES.map((it) => [it, severities.get(it) ?? 0])),
    notices(),
  );
}

const tabs = TABS.map((tab) => {
  const size = tab.size !== undefined && el("small", {}, figure(tab.size));
  return { ...tab, node: link({ view: tab.name }, tab.label, size) };
});
const content = el("main", { tabindex: -1 });
/** @type {View | undefined} */
let view;
let drawnNarrow = false;
let isPrinting = false;

function render() {
  readRoute();
  const current = tabs.find(({ name }) => name === param("view")) ?? tabs[0];
  for (const tab of tabs) {
    tab.node.ariaCurrent = tab === current ? "page" : null;
    tab.node.setAttribute(
      "href",
      tab === current ? href({ view: tab.name }) : lastAddress(tab.name),
    );
  }
  drawnNarrow = narrowScreen.matches;
  const hadFocus = content.contains(document.activeElement);
  view = current?.draw();
  content.replaceChildren(el("div", {}, view?.nodes));
  if (hadFocus) content.focus({ preventScroll: true });
}

document.title = visible(`${report.repository}: audit ${report.status}`);
const tabNodes = tabs.map(({ node }) => node);
document.body.append(pageHeader(), el("nav", { "aria-label": "Views" }, tabNodes), content);
render();
addEventListener("hashchange", render);
narrowScreen.addEventListener("change", () => {
  // Paper is narrow too, and drawing again would close what the reader had opened.
  if (!isPrinting && !param("view") && narrowScreen.matches !== drawnNarrow) render();
});
addEventListener("beforeprint", () => {
  isPrinting = true;
  prepareToPrint(content);
});
addEventListener("afterprint", () => {
  isPrinting = false;
  for (const node of content.querySelectorAll(".print-only")) node.replaceChildren();
});
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey || event.altKey || event.isComposing)) view?.onKey?.(event);
});
