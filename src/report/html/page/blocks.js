// The work blocks view.

import { placeName, report, SEVERITIES, standing, tally } from "./data.js";
import { badge, count, el, empty, link, meter, paged, prose } from "./widgets.js";

/** @import { Block, Finding } from "./data" */

const NAMED_PER_BLOCK = 4;

/** @type {(block: Block, byId: Map<string, Finding>) => HTMLElement} */
function blockCard(
  { id: block, max_severity, owned_files, finding_ids, depends_on, rationale },
  byId,
) {
  const findings = finding_ids.flatMap((id) => byId.get(id) ?? []);
  const counts = tally(findings, (finding) => finding.severity);
  const named = findings
    .slice(0, NAMED_PER_BLOCK)
    .map(({ id, title, severity, affected_files: [place] }) =>
      el(
        "li",
        { class: severity },
        link({ block, id }, ...prose(title)),
        el("code", { class: "muted place" }, placeName(place)),
      ),
    );
  const files = owned_files.map((path) => el("li", {}, link({ path }, path)));
  const earlier = depends_on.flatMap((id) => [" ", link({ block: id }, id)]);
  return el(
    "article",
    { class: "card block" },
    el(
      "div",
      { class: "tags" },
      el("h2", {}, block),
      badge(max_severity),
      link({ block }, count(findings.length, "finding")),
    ),
    meter(SEVERITIES.map((severity) => [severity, counts.get(severity) ?? 0])),
    el("p", { class: "muted" }, rationale),
    el("ul", { class: "legend" }, named),
    earlier.length > 0 && el("p", {}, "Finish first:", earlier),
    el(
      "details",
      {},
      el("summary", {}, count(files.length, "file")),
      el("ul", { class: "paths" }, files),
    ),
  );
}

export function blocksView() {
  if (report.work_blocks.length === 0) return { nodes: [empty("There are no work blocks.")] };
  const byId = new Map(standing.map((finding) => [finding.id, finding]));
  const cards = el("div", { class: "blocks" });
  const { more } = paged(cards, report.work_blocks, (block) => blockCard(block, byId));
  const caption = "No file is in two blocks, so each can go to a different person.";
  return { nodes: [el("p", { class: "caption" }, caption), cards, more] };
}
