// The search box and the filters, and the findings that they let through.

import { blockNamed, blockOf, lists, pathOf, placeName, SEVERITIES, tally } from "./data.js";
import { amendRoute, param } from "./route.js";
import { button, el, figure, words } from "./widgets.js";

/** @import { Finding } from "./data" */

/** @typedef {"severity" | "lens" | "change" | "verdict"} Facet */
/** @type {Facet[]} */
const FACETS = ["severity", "lens", "change", "verdict"];
const SCOPES = ["path", "folder", "block"];

export const NO_FILTERS = Object.fromEntries(["q", ...FACETS, ...SCOPES].map((name) => [name, ""]));

/** What a finding may say in place of the abbreviation that people search for. */
const ABBREVIATIONS = new Map(
  Object.entries({
    xss: /\bxss|cross.site.scripting|cwe-(79|80)\b/,
    ssrf: /\bssrf|server.side.request.forgery|cwe-918\b/,
    csrf: /csrf|xsrf|cross.site.request.forgery|cwe-352\b/,
    sqli: /\bsqli\b|sql.injection|cwe-89\b/,
    xxe: /\bxxe|external.entit|cwe-611\b/,
    rce: /\brce\b|code.execution|(code|command).injection|cwe-(77|78|94|95)\b/,
    idor: /\bidor\b|direct.object.reference|cwe-639\b/,
    redos: /\bredos\b|catastrophic.backtracking|cwe-1333\b/,
    ssti: /\bssti\b|template.injection|cwe-1336\b/,
    toctou: /\btoctou|time.of.check|cwe-367\b/,
  }),
);

/**
 * A phrase is typed as it is read, without the backticks and line breaks.
 * @param {string} text
 */
const searchable = (text) => text.toLowerCase().replaceAll("`", "").replace(/\s+/g, " ");

/** @type {(query: string) => ((text: string) => boolean)[]} */
const searchTerms = (query) =>
  [...searchable(query).matchAll(/["“]([^"”]*)["”]?|\S+/g)].map(([word, phrase]) => {
    const term = phrase ?? word;
    const cwe = /^cwe-\d+$/.test(term) && new RegExp(`${term}(?!\\d)`);
    const pattern = cwe || ABBREVIATIONS.get(word);
    return (text) => (pattern ? pattern.test(text) : text.includes(term));
  });

/** @type {Map<Finding, string>} */
const searchTexts = new Map();

/** @param {Finding} it */
function searchText(it) {
  let text = searchTexts.get(it);
  if (text === undefined) {
    const places = it.affected_files.flatMap((place) => [placeName(place), place.quote]);
    const fields = [it.id, it.title, it.summary, it.category, it.cwe, it.evidence, places];
    const advice = [it.remediation, it.impact, it.reproduction, it.verdict_reason, it.owners];
    text = [...fields, ...advice]
      .flat()
      .map((field) => searchable(field ?? ""))
      .join("\n");
    searchTexts.set(it, text);
  }
  return text;
}

/** @param {Facet} facet */
const chosen = (facet) => param(facet).split(",").filter(Boolean);

export const currentList = () => (lists.has(param("list")) ? param("list") : "open");

export const isFiltered = () => ["q", ...FACETS, ...SCOPES].some(param);

/** @param {Facet} [ignored] A facet's own choice does not narrow its counts. */
export function matching(ignored) {
  const terms = searchTerms(param("q"));
  const [path, folder = "", block] = SCOPES.map(param);
  const members = blockNamed(block ?? "");
  const active = FACETS.filter((facet) => facet !== ignored && param(facet));
  const wanted = active.map((facet) => ({ facet, values: chosen(facet) }));
  return (lists.get(currentList()) ?? []).filter(
    (finding) =>
      wanted.every(({ facet, values }) => values.includes(finding[facet])) &&
      (!path || finding.affected_files.some((place) => place.path === path)) &&
      (!block || (members && blockOf.get(finding.id) === members)) &&
      pathOf(finding).startsWith(folder) &&
      terms.every((term) => term(searchText(finding))),
  );
}

/** @param {Facet} facet */
const countsOf = (facet) => tally(matching(facet), (finding) => finding[facet]);

/** @typedef {(changes: Record<string, string>) => void} Apply */
/** @typedef {{node: HTMLElement, refresh: () => void}} Control */

/** @type {(name: string, options: () => string[][], apply: Apply) => Control} */
function menu(name, options, apply) {
  const node = el("select", { "aria-label": name });
  node.addEventListener("change", () => apply({ [name]: node.value }));
  const refresh = () => {
    node.replaceChildren(...options().map(([value = "", text]) => el("option", { value }, text)));
    node.value = param(name);
    node.selectedIndex = Math.max(0, node.selectedIndex);
    node.classList.toggle("set", node.selectedIndex > 0);
  };
  return { node, refresh };
}

/** @param {Facet} facet */
function facetOptions(facet) {
  const counts = countsOf(facet);
  const values = [...new Set([...counts.keys(), ...chosen(facet)])].sort();
  const options = values.map((it) => [it, `${words(it)} (${figure(counts.get(it) ?? 0)})`]);
  return [["", `Any ${facet}`], ...options];
}

const listOptions = () =>
  [...lists].map(([name, { length }]) => [name, `${name} (${figure(length)})`]);

/** @type {(apply: Apply) => Control} */
function severityToggles(apply) {
  const toggles = SEVERITIES.map((severity) => {
    const node = button(severity, () => {
      const now = chosen("severity");
      const next = SEVERITIES.filter((it) => now.includes(it) !== (it === severity));
      apply({ severity: next.join(",") });
    });
    node.className = `toggle ${severity}`;
    return { severity, node };
  });
  const refresh = () => {
    const counts = countsOf("severity");
    for (const { severity, node } of toggles) {
      node.replaceChildren(`${severity} `, el("b", {}, figure(counts.get(severity) ?? 0)));
      node.ariaPressed = String(chosen("severity").includes(severity));
    }
  };
  const nodes = toggles.map(({ node }) => node);
  return {
    node: el("div", { class: "tags", role: "group", "aria-label": "severity" }, nodes),
    refresh,
  };
}

/** @param {() => void} onChange */
export function filterBar(onChange) {
  const search = el("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search titles, paths, code, fixes, ids and CWEs",
  });
  const scope = el("code", { class: "muted" });
  const clear = button("Clear filters", () => {
    apply(NO_FILTERS);
    search.focus();
  });
  const toggles = severityToggles(apply);
  const facets = FACETS.slice(1).map((facet) => menu(facet, () => facetOptions(facet), apply));
  const menus = [menu("list", listOptions, apply), ...facets];

  function refresh() {
    for (const control of [toggles, ...menus]) control.refresh();
    if (search.value !== param("q")) search.value = param("q");
    const scopes = SCOPES.filter(param).map((name) => {
      const block = name === "block" && blockNamed(param(name));
      return el("span", {}, `in ${block ? block.id : param(name)} `);
    });
    scope.replaceChildren(...scopes);
    clear.hidden = !isFiltered();
  }
  let wasTyping = false;
  /** @type {Apply} */
  function apply(changes) {
    // A search is one step in the history, however many keys it took.
    const isTyping = Object.keys(changes).join() === "q";
    amendRoute({ ...changes, id: "" }, !(isTyping && wasTyping));
    wasTyping = isTyping;
    refresh();
    onChange();
  }

  search.addEventListener("input", () => apply({ q: search.value }));
  refresh();
  toggles.node.append(scope, clear);
  const selects = menus.map(({ node }) => node);
  return { search, node: el("search", {}, search, selects, toggles.node) };
}
