// The findings view: a list, and the selected finding beside it or, on a phone, within it.

import { blockActions } from "./blocks.js";
import { blockNamed, findingsNamed, lists, placeName, report } from "./data.js";
import { currentList, filterBar, isFiltered, matching, NO_FILTERS } from "./filters.js";
import { findingDetail } from "./finding.js";
import { amendRoute, param } from "./route.js";
import { badge, count, el, empty, figure, paged, printOnly, prose } from "./widgets.js";

/** @import { Finding } from "./data" */

export const narrowScreen = matchMedia("(max-width: 860px)");

const LIST_NOTES = new Map([
  ["resolved", "These were open, and are no longer. Each is shown as it was last seen."],
  ["ungrounded", "The code that these point at is not in the file. They do not count."],
  ["refuted", "A second reviewer refuted these. They do not count."],
  ["dismissed", "The team dismissed these. They do not count."],
]);

const STEPS = new Map(Object.entries({ j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 }));

function whyEmpty() {
  if (param("block") && !blockNamed(param("block")))
    return "That work block is not in this report.";
  if (isFiltered()) return "No finding matches.";
  if (currentList() !== "open") return `No finding is ${currentList()}.`;
  return report.status === "complete"
    ? "No open findings. A review can miss defects, so that is not proof of none."
    : "No open findings in the files that were reviewed. Others were not reviewed.";
}

/** @param {Finding} finding */
function findingRow(finding) {
  const isNews = currentList() === "open" && finding.change !== "persisting";
  return el(
    "button",
    { type: "button", class: "row", tabindex: -1, "aria-expanded": "false" },
    badge(finding.severity),
    el("span", { class: "title" }, prose(finding.title)),
    el(
      "span",
      { class: "tags" },
      finding.verdict === "confirmed" && badge("confirmed"),
      isNews && badge(finding.change),
    ),
    el("code", { class: "muted" }, placeName(finding.affected_files[0])),
  );
}

/**
 * @param {Finding[]} findings
 * @param {() => void} onMove
 */
function findingBrowser(findings, onMove) {
  const list = el("ol", { "aria-label": "Findings" });
  const pane = el("div", { class: "pane" });
  /** @type {HTMLElement[]} */
  const rows = [];
  /** @type {HTMLElement | undefined} */
  let detail;
  let selected = -1;

  const { more, reach } = paged(list, findings, (finding, index) => {
    const row = findingRow(finding);
    row.addEventListener("click", () => {
      go(narrowScreen.matches && index === selected ? -1 : index);
      row.scrollIntoView({ block: "nearest" });
    });
    rows.push(row);
    return el("li", {}, row);
  });

  /** @param {number} index -1 for none */
  function select(index) {
    reach(index);
    rows[selected]?.setAttribute("aria-expanded", "false");
    // The whole list is one stop for the Tab key.
    rows[Math.max(0, selected)]?.setAttribute("tabindex", "-1");
    rows[Math.max(0, index)]?.setAttribute("tabindex", "0");
    detail?.remove();
    selected = index;
    const [row, finding] = [rows[index], findings[index]];
    if (!row || !finding) return;
    row.ariaExpanded = "true";
    detail = findingDetail(finding, currentList());
    if (narrowScreen.matches) row.after(detail);
    else pane.append(detail);
  }

  /** @param {number} index */
  function go(index) {
    select(index);
    amendRoute({ id: findings[index]?.id ?? "" });
    onMove();
    rows[index]?.focus();
  }

  const linked = findings.findIndex((finding) => finding.id === param("id"));
  // No other finding stands in for one that a link names.
  select(narrowScreen.matches || param("id") ? linked : 0);
  const edge = narrowScreen.matches ? "start" : "nearest";
  if (linked >= 0) requestAnimationFrame(() => rows[linked]?.scrollIntoView({ block: edge }));
  return {
    node: el("div", { class: "browser" }, el("div", { class: "card rows" }, list, more), pane),
    /** @param {number} by */
    step: (by) => go(Math.max(0, Math.min(findings.length - 1, selected + by))),
  };
}

/** Makes the route show the finding that it names, or says why it cannot. */
function followLink() {
  const id = param("id");
  const [finding, ...others] = findingsNamed(id);
  if (!finding) return id && `Finding ${id} is not in this report.`;
  if (others.length > 0)
    return `${figure(others.length + 1)} ids begin with ${id}. Give more of it.`;
  // A link to a finding outlives its move to another list, and the filters that it came with.
  const [home = "open"] = [...lists].find(([, findings]) => findings.includes(finding)) ?? [];
  amendRoute({ id: finding.id, ...(home !== currentList() && { list: home }) });
  if (!matching().includes(finding)) amendRoute(NO_FILTERS);
  return "";
}

export function findingsView() {
  const problem = followLink();
  const lost = problem ? el("p", { class: "notice medium", role: "alert" }, problem) : undefined;
  const status = el("span", { role: "status" });
  const results = el("div", { class: "results" });
  /** @type {ReturnType<typeof findingBrowser> | undefined} */
  let browser;
  function show() {
    const findings = matching();
    const total = count(lists.get(currentList())?.length ?? 0, `${currentList()} finding`);
    const share = isFiltered() ? `${figure(findings.length)} of ` : "";
    status.textContent = `${share}${total}. ${LIST_NOTES.get(currentList()) ?? ""}`;
    browser = findings.length > 0 ? findingBrowser(findings, () => lost?.remove()) : undefined;
    if (!param("id")) lost?.remove();
    const block = blockNamed(param("block"));
    const inFull = () => findings.map((it) => findingDetail(it, currentList()));
    const nodes = [
      ...(block ? blockActions(block) : []),
      browser?.node ?? empty(whyEmpty()),
      block && printOnly(inFull),
    ];
    results.replaceChildren(...nodes.filter((node) => node instanceof Node));
  }
  const filters = filterBar(show);
  show();

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const { key, target } = event;
    if (!(target instanceof Element) || target.matches("select")) return;
    const step = STEPS.get(key);
    if (target === filters.search) {
      if (key !== "Enter" && key !== "ArrowDown") return;
      browser?.step(0);
    } else if (key === "/") {
      filters.search.focus();
      filters.search.select();
    } else {
      // Outside the list, the arrows scroll as they always do.
      if (!step || (key.startsWith("Arrow") && !target.matches(".row"))) return;
      browser?.step(step);
    }
    event.preventDefault();
  }

  const kbd = (/** @type {string} */ key) => el("kbd", {}, key);
  const keys = el("span", { class: "keys" }, kbd("/"), " search ", kbd("j"), kbd("k"), " move");
  const caption = el("p", { class: "caption" }, status, keys);
  return { nodes: [lost, filters.node, caption, results], onKey };
}
