// One finding in full.

import { blockOf, blockRoute, dated, placeName } from "./data.js";
import { fullAddress } from "./route.js";
import { badge, copyButton, el, link, prose, words } from "./widgets.js";

/** @import { Finding, Place } from "./data" */

/** What most languages agree on: a string, a comment to the line's end, a keyword. */
const TOKEN =
  /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|((?:^|\s)(?:\/\/|# ).*)|\b(async|await|catch|class|const|def|else|except|fn|for|from|func|function|if|import|in|let|match|new|pub|raise|return|throw|try|var|while|with)\b/;
const TOKEN_CLASSES = ["", "string", "comment", "keyword"];

/** @param {string} line */
const highlighted = (line) =>
  line.split(TOKEN).map((part, index) => {
    const kind = TOKEN_CLASSES[index % TOKEN_CLASSES.length];
    return part && kind ? el("span", { class: kind }, part) : part;
  });

/** @param {string[]} lines */
function dedented(lines) {
  const indent = Math.min(...lines.map((line) => line.search(/\S/)).filter((at) => at >= 0));
  return lines.map((line) => line.slice(indent));
}

/** @type {(place: Place, excerpt: Finding["excerpt"]) => HTMLElement} */
function listing(place, excerpt) {
  const { line_start: start = 0, line_end: end = start } = place;
  const lines = excerpt?.lines ?? place.quote?.split(/\r?\n/) ?? [];
  const rows = dedented(lines).map((line, offset) => {
    if (!excerpt) return el("span", { class: "line" }, highlighted(line));
    const number = excerpt.first_line + offset;
    const isCited = number >= start && number <= Math.max(start, end);
    return el(isCited ? "mark" : "span", { class: "line", "data-line": number }, highlighted(line));
  });
  const source = !excerpt && rows.length > 0 && el("span", { class: "muted" }, "as quoted");
  return el(
    "figure",
    {},
    el("figcaption", {}, link({ path: place.path }, placeName(place)), source),
    rows.length > 0 && el("pre", { tabindex: 0 }, el("code", { class: "lines" }, rows)),
  );
}

/** @type {(title: string, texts: string | string[] | undefined) => HTMLElement[]} */
function passage(title, texts) {
  if (!texts?.length) return [];
  if (typeof texts === "string") return [el("h3", {}, title), el("p", {}, prose(texts))];
  const items = texts.map((text) => el("li", {}, prose(text)));
  return [el("h3", {}, title), el("ul", {}, items)];
}

/** @param {Finding} finding */
function facts(finding) {
  const block = blockOf.get(finding.id);
  const rows = Object.entries({
    Lens: words(finding.lens),
    Category: [finding.category, ...finding.cwe].join(", "),
    Confidence: finding.confidence,
    Grounding: finding.grounding,
    Verdict: finding.verdict + (finding.verified_by ? `, by ${finding.verified_by}` : ""),
    Reviewer: finding.reviewer,
    "First seen": finding.first_seen && dated(finding.first_seen),
    Owners: finding.owners.join(", "),
    "Introduced by this change":
      finding.introduced !== undefined && (finding.introduced ? "yes" : "no"),
    "Work block": block && link(blockRoute(block), block.id),
  });
  const fact = rows.map(
    ([name, value]) => value && el("div", {}, el("dt", {}, name), el("dd", {}, value)),
  );
  return el("dl", {}, fact);
}

/** @param {Finding} finding */
export function findingText(finding) {
  const { id, severity, title, affected_files, excerpt, summary, remediation } = finding;
  const places = affected_files.map((place, index) => {
    const numbered =
      index === 0 && excerpt?.lines.map((it, at) => `${excerpt.first_line + at} | ${it}`);
    return [placeName(place), ...(numbered || [place.quote ?? ""])].join("\n");
  });
  const parts = [`${id} (${severity}): ${title}`, ...places, summary];
  return [...parts, remediation && `Fix: ${remediation}`].filter(Boolean).join("\n\n");
}

/** @param {Finding} finding */
function dismissal({ id }) {
  // The command goes to a shell, so it holds nothing but a plain id.
  if (!/^\w[\w-]*$/.test(id)) return [];
  const command = `audit-code dismiss ${id} --reason "..." --report audit-findings.json`;
  return [
    el("h3", { class: "screen-only" }, "If it is false, dismiss it with your reason"),
    el(
      "div",
      { class: "tags command screen-only" },
      el("code", { class: "id" }, command),
      copyButton("Copy command", () => command),
    ),
  ];
}

/** @param {Place[]} places */
function trail(places) {
  const steps = places.map((place) => el("li", {}, el("code", {}, placeName(place))));
  return steps.length > 1 && el("ol", { class: "trail", "aria-label": "Locations" }, steps);
}

/** @type {(finding: Finding, list: string) => HTMLElement} */
export function findingDetail(finding, list) {
  const [first, ...others] = finding.affected_files;
  return el(
    "article",
    { class: "card detail", "aria-label": "Selected finding" },
    el(
      "div",
      { class: "tags" },
      badge(finding.severity),
      badge(list === "open" ? finding.change : list),
      el("code", { class: "muted id" }, finding.id),
      el(
        "span",
        { class: "tags actions" },
        copyButton("Copy", () => findingText(finding)),
        copyButton("Copy link", () => fullAddress({ id: finding.id })),
      ),
    ),
    el("h2", {}, prose(finding.title)),
    first && listing(first, finding.excerpt),
    trail(finding.affected_files),
    el("p", {}, prose(finding.summary)),
    passage("Why it was dismissed", finding.dismissed),
    passage(`Second opinion: ${finding.verdict}`, finding.verdict_reason),
    passage("Fix", finding.remediation),
    passage("Impact", finding.impact),
    passage("Likelihood", finding.likelihood),
    passage("Evidence", finding.evidence),
    passage("Reproduction", finding.reproduction),
    others.length > 0 && el("h3", {}, "Also involves"),
    others.map((place) => listing(place, null)),
    list === "open" && dismissal(finding),
    facts(finding),
  );
}
