// What `html/mod.rs` embeds in the page.

/**
 * @typedef {{path: string, line_start?: number, line_end?: number, quote?: string}} Place
 * @typedef {{first_line: number, lines: string[]}} Excerpt
 * @typedef {object} Finding
 * @property {string} id
 * @property {string} title
 * @property {string} category
 * @property {string} severity
 * @property {string} confidence
 * @property {string} lens
 * @property {string} summary
 * @property {Place[]} affected_files
 * @property {string[]} evidence
 * @property {string[]} cwe
 * @property {string} [remediation]
 * @property {string} [impact]
 * @property {string} [likelihood]
 * @property {string[]} [reproduction]
 * @property {string} reviewer
 * @property {string} grounding
 * @property {string} verdict
 * @property {string} [verdict_reason]
 * @property {string} [verified_by]
 * @property {string} change
 * @property {{commit: string | null, date: string}} [first_seen]
 * @property {string[]} owners
 * @property {boolean} [introduced]
 * @property {string} [dismissed]
 * @property {Excerpt | null} [excerpt]
 */

/**
 * @typedef {object} Block
 * @property {string} id
 * @property {string} max_severity
 * @property {string[]} owned_files
 * @property {string[]} finding_ids
 * @property {string[]} depends_on
 * @property {string} rationale
 */

/**
 * @typedef {{packet: string, id?: string, start: number, end: number | null, outcome: string | null, detail: string}} Attempt
 * @typedef {{at: number, window: number, resumes_at: number | null, closed: string | null}} LaneState
 * @typedef {{attempts: Attempt[], states: LaneState[]}} Lane
 * @typedef {[reason: string, paths: string[]][]} Skipped
 * @typedef {object} Report
 * @property {string} repository
 * @property {string | null} commit
 * @property {string} date
 * @property {string} headline
 * @property {"complete" | "incomplete"} status
 * @property {{notice: string | null}} review
 * @property {"accepted_state" | "baseline"} compared_with
 * @property {{reference: string} | null} since
 * @property {string[]} warnings
 * @property {string | null} tests
 * @property {Finding[]} findings
 * @property {Finding[]} resolved
 * @property {Block[]} work_blocks
 * @property {Record<string, number>} reviewed
 * @property {string[]} text_only
 * @property {Skipped} not_reviewed
 * @property {Skipped} excluded
 * @property {{started_at: string, spent: string, lanes: Record<string, Lane>} | null} timeline
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const SEVERITIES = ["critical", "high", "medium", "low", "info"];

/** @param {Finding} finding */
function listOf(finding) {
  if (finding.dismissed !== undefined) return "dismissed";
  if (finding.grounding === "ungrounded") return "ungrounded";
  return finding.verdict === "refuted" ? "refuted" : "open";
}

/** @param {string} name */
const listed = (name) => report.findings.filter((finding) => listOf(finding) === name);

/** The findings that count. */
export const standing = listed("open");

/** Each finding is in one of these. */
export const lists = new Map([
  ["open", standing],
  ["resolved", report.resolved],
  ["ungrounded", listed("ungrounded")],
  ["refuted", listed("refuted")],
  ["dismissed", listed("dismissed")],
]);

export const blockOf = new Map(
  report.work_blocks.flatMap((block) => block.finding_ids.map((id) => [id, block])),
);

/** @param {Finding} finding */
export const pathOf = (finding) => finding.affected_files[0]?.path ?? "";

/**
 * The findings whose id is `id` or, failing that, begins with it.
 * @param {string} id
 */
export function findingsNamed(id) {
  const all = id ? [...lists.values()].flat() : [];
  const exact = all.find((it) => it.id === id);
  return exact ? [exact] : all.filter((it) => it.id.toLowerCase().startsWith(id.toLowerCase()));
}

/**
 * Blocks are numbered afresh by each run, so a link names one of the block's findings.
 * @param {Block} block
 */
export const blockRoute = (block) => ({ block: block.finding_ids[0] ?? "" });

/**
 * A finding that is no longer open leads to the block that has its file.
 * @param {string} id
 */
export function blockNamed(id) {
  const [finding, another] = findingsNamed(id);
  if (!finding || another) return undefined;
  const path = pathOf(finding);
  return blockOf.get(finding.id) ?? report.work_blocks.find((it) => it.owned_files.includes(path));
}

/** @type {(when: {commit: string | null, date: string}) => string} */
export const dated = ({ commit, date }) => (commit ? `${date} at ${commit.slice(0, 12)}` : date);

/** @param {Place | undefined} place */
export function placeName(place) {
  if (!place?.line_start) return place?.path ?? "";
  const { path, line_start: start, line_end: end = start } = place;
  return end > start ? `${path}:${start}-${end}` : `${path}:${start}`;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} key
 */
export function tally(items, key) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const name of items.map(key)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}
