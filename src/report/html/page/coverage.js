// The coverage view: a map of one folder at a time, and what in it was left out.

import { pathOf, report, SEVERITIES, standing } from "./data.js";
import { href, param } from "./route.js";
import {
  badge,
  count,
  el,
  figure,
  legend,
  link,
  meter,
  paged,
  styled,
  table,
  tableRow,
} from "./widgets.js";

/** @import { Skipped } from "./data" */

/**
 * A subfolder, or with an empty name the folder's own files. `worst` indexes `SEVERITIES`.
 * @typedef {{name: string, reviewed: number, textOnly: number, missed: number, excluded: number, findings: number, worst: number}} Area
 * @typedef {{left: number, top: number, width: number, height: number}} Box
 */

const MAX_TILES = 150;
const MAP_ASPECT = 2;
const TEXT_ONLY = "The rules cannot parse these, and only matched secrets and other text patterns";

/** @param {Area} area */
const inScope = (area) => area.reviewed + area.missed;
/** @param {Area} area */
const areaName = (area) => area.name || "(files here)";

/** @param {string} folder Ends in `/`, or is empty for the root. */
function areasIn(folder) {
  /** @type {Map<string, Area>} */
  const areas = new Map();
  /** @type {(path: string, field: Exclude<keyof Area, "name" | "worst">, amount?: number, rank?: number) => void} */
  const add = (path, field, amount = 1, rank = SEVERITIES.length) => {
    if (!path.startsWith(folder)) return;
    const name = path.slice(folder.length, path.indexOf("/", folder.length) + 1);
    const area = areas.get(name) ?? {
      name,
      reviewed: 0,
      textOnly: 0,
      missed: 0,
      excluded: 0,
      findings: 0,
      worst: rank,
    };
    area[field] += amount;
    area.worst = Math.min(area.worst, rank);
    areas.set(name, area);
  };
  for (const [path, files] of Object.entries(report.reviewed))
    add(path && `${path}/`, "reviewed", files);
  for (const path of report.text_only) add(path, "textOnly");
  for (const path of report.not_reviewed.flatMap(([, paths]) => paths)) add(path, "missed");
  for (const path of report.excluded.flatMap(([, paths]) => paths)) add(path, "excluded");
  for (const it of standing) add(pathOf(it), "findings", 1, SEVERITIES.indexOf(it.severity));
  return [...areas.values()].sort((a, b) => inScope(b) - inScope(a) || (a.name < b.name ? -1 : 1));
}

/**
 * Halves the areas by size, and the box along its longer side, until each area has a box.
 * @type {(areas: Area[], box: Box) => [Area, Box][]}
 */
function layOut(areas, box) {
  if (areas.length <= 1) return areas.map((area) => [area, box]);
  const total = areas.reduce((sum, area) => sum + inScope(area), 0);
  let [cut, share] = [0, 0];
  for (const area of areas.slice(0, -1)) {
    if (cut > 0 && share + inScope(area) / total / 2 > 0.5) break;
    [cut, share] = [cut + 1, share + inScope(area) / total];
  }
  /** @type {["left", "width"] | ["top", "height"]} */
  const [edge, side] = box.width * MAP_ASPECT > box.height ? ["left", "width"] : ["top", "height"];
  const length = box[side] * share;
  return [
    ...layOut(areas.slice(0, cut), { ...box, [side]: length }),
    ...layOut(areas.slice(cut), { ...box, [edge]: box[edge] + length, [side]: box[side] - length }),
  ];
}

/** @type {(folder: string, areas: Area[]) => HTMLElement | false} */
function treemap(folder, areas) {
  const mapped = areas.filter(inScope).slice(0, MAX_TILES);
  const tiles = layOut(mapped, { left: 0, top: 0, width: 100, height: 100 }).map(([area, box]) => {
    const files = `${figure(area.reviewed)} of ${count(inScope(area), "file")}`;
    const worst = SEVERITIES[area.worst];
    const target = area.name && { href: href({ view: "coverage", folder: folder + area.name }) };
    const tile = el(
      "a",
      { ...target, tabindex: -1, title: `${areaName(area)}: ${files} reviewed` },
      meter([
        ["reviewed", area.reviewed - area.textOnly],
        ["text-only", area.textOnly],
        ["missed", area.missed],
      ]),
      el("b", {}, areaName(area)),
      el("span", {}, files),
      worst && badge(count(area.findings, "finding"), worst),
    );
    return styled(
      tile,
      Object.fromEntries(Object.entries(box).map(([key, it]) => [key, `${it}%`])),
    );
  });
  // The table below says the same to a keyboard or a screen reader.
  return tiles.length > 0 && el("div", { class: "treemap", "aria-hidden": "true" }, tiles);
}

/** @type {(folder: string, area: Area) => HTMLElement} */
function areaRow(folder, area) {
  const inside = { folder: folder + area.name };
  const worst = SEVERITIES[area.worst];
  const findings = worst && badge(`${figure(area.findings)}, up to ${worst}`, worst);
  return tableRow(
    area.name ? link({ view: "coverage", ...inside }, area.name) : areaName(area),
    el(
      "span",
      { class: "tags" },
      figure(area.reviewed),
      area.textOnly > 0 && badge(`${figure(area.textOnly)} as text only`, "text-only"),
    ),
    area.missed > 0 ? badge(figure(area.missed), "missed") : "0",
    figure(area.excluded),
    findings && area.name ? link(inside, findings) : findings || "0",
  );
}

/** @type {(title: string, groups: Skipped, folder: string) => HTMLElement[]} */
function leftOut(title, groups, folder) {
  const sections = groups.flatMap(([reason, all]) => {
    const paths = all.filter((path) => path.startsWith(folder));
    if (paths.length === 0) return [];
    const list = el("ul", { class: "paths" });
    const { more } = paged(list, paths, (path) => el("li", {}, path));
    const summary = el("summary", {}, `${reason} (${figure(paths.length)})`);
    return el("details", { class: "card" }, summary, list, more);
  });
  return sections.length > 0 ? [el("h2", {}, title), ...sections] : [];
}

export function coverageView() {
  const names = param("folder")
    .split("/")
    .filter(Boolean)
    .map((name) => `${name}/`);
  const folder = names.join("");
  const crumbs = [`${report.repository}/`, ...names].map((name, depth) =>
    link({ view: "coverage", folder: names.slice(0, depth).join("") }, name),
  );
  const areas = areasIn(folder);
  const body = el("tbody");
  const { more } = paged(body, areas, (area) => areaRow(folder, area));
  const keys = legend({
    reviewed: "reviewed",
    ...(report.text_only.length > 0 && { "text-only": "searched as text only" }),
    missed: "not reviewed",
  });
  const nodes = [
    el("div", { class: "caption" }, el("code", { class: "crumbs" }, crumbs), keys),
    treemap(folder, areas),
    leftOut("Not reviewed", report.not_reviewed, folder),
    leftOut("Searched as text only", [[TEXT_ONLY, report.text_only]], folder),
    table(["Folder", "Reviewed", "Not reviewed", "Excluded", "Findings"], body),
    more,
    leftOut("Excluded from the scope", report.excluded, folder),
  ];
  return { nodes: nodes.flat() };
}
