// The work blocks view.

import { blockRoute, placeName, report, SEVERITIES, standing, tally } from "./data.js";
import { findingDetail, findingText } from "./finding.js";
import { fullAddress } from "./route.js";
import {
  badge,
  copyButton,
  count,
  el,
  empty,
  link,
  meter,
  paged,
  printOnly,
  prose,
} from "./widgets.js";

/** @import { Block, Finding } from "./data" */

const NAMED_PER_BLOCK = 4;

const standingById = new Map(standing.map((finding) => [finding.id, finding]));
const blocksById = new Map(report.work_blocks.map((block) => [block.id, block]));

/** @type {(block: Block) => Finding[]} */
const findingsIn = (block) => block.finding_ids.flatMap((id) => standingById.get(id) ?? []);
/** @param {Block} block */
const prerequisites = (block) => block.depends_on.flatMap((id) => blocksById.get(id) ?? []);
/** @param {Block} block */
const blockName = (block) => `${block.id} (${block.owned_files.join(", ")})`;

/** @param {Block} block */
function blockText(block) {
  const earlier = prerequisites(block).map((it) => `Finish first: ${blockName(it)}`);
  const heading = [`${report.repository}, ${blockName(block)}`, block.rationale, ...earlier];
  return [heading.join("\n"), ...findingsIn(block).map(findingText)].join("\n\n---\n\n");
}

/** @param {Block} block */
export function blockActions(block) {
  const earlier = prerequisites(block).flatMap((it) => [
    " ",
    link(blockRoute(it), it.id),
    el("span", { class: "muted" }, ` (${it.owned_files[0]})`),
  ]);
  return [
    earlier.length > 0 && el("p", {}, "Finish first:", earlier),
    el(
      "div",
      { class: "tags screen-only" },
      copyButton("Copy block", () => blockText(block)),
      copyButton("Copy link to block", () => fullAddress(blockRoute(block))),
    ),
  ];
}

/** @param {Block} block */
function blockCard(block) {
  const { max_severity, owned_files, rationale } = block;
  const findings = findingsIn(block);
  const counts = tally(findings, (finding) => finding.severity);
  const named = findings
    .slice(0, NAMED_PER_BLOCK)
    .map(({ id, title, severity, affected_files: [place] }) =>
      el(
        "li",
        { class: severity },
        link({ ...blockRoute(block), id }, ...prose(title)),
        el("code", { class: "muted place" }, placeName(place)),
      ),
    );
  const files = owned_files.map((path) => el("li", {}, link({ path }, path)));
  return el(
    "article",
    { class: "card block" },
    el(
      "div",
      { class: "tags" },
      el("h2", {}, block.id),
      badge(max_severity),
      link(blockRoute(block), count(findings.length, "finding")),
    ),
    meter(SEVERITIES.map((severity) => [severity, counts.get(severity) ?? 0])),
    el("p", { class: "muted" }, rationale),
    el("ul", { class: "legend screen-only" }, named),
    blockActions(block),
    el(
      "details",
      {},
      el("summary", {}, count(files.length, "file")),
      el("ul", { class: "paths" }, files),
    ),
    printOnly(() => findings.map((it) => findingDetail(it, "open"))),
  );
}

export function blocksView() {
  if (report.work_blocks.length === 0) return { nodes: [empty("There are no work blocks.")] };
  const cards = el("div", { class: "blocks" });
  const { more } = paged(cards, report.work_blocks, blockCard);
  const caption = "No file is in two blocks, so each can go to a different person.";
  return { nodes: [el("p", { class: "caption" }, caption), cards, more] };
}
