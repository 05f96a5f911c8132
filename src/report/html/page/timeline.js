// The timeline view: for each lane, its workers under its window, and where it had to wait.

import { report } from "./data.js";
import { badge, count, el, empty, legend, paged, svg, table, tableRow, words } from "./widgets.js";

/** @import { Attempt, Lane } from "./data" */

const THROTTLES = ["rate_limited", "overloaded", "usage_cap"];
const CHART_WIDTH = 1000;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

/** @param {number} ms */
function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.round(ms / 60_000);
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {Attempt} attempt */
function toneOf({ outcome }) {
  if (outcome === "success") return "success";
  return THROTTLES.includes(outcome ?? "") ? "throttled" : "failed";
}

/** @param {Attempt} attempt */
const outcomeName = ({ outcome }) => words(outcome ?? "unfinished");

/**
 * A lane's key is its provider and its model, which is `*` if none was named.
 * @param {string} key
 */
const laneName = (key) => key.replace(/\/\*$/, "").replace("/", ", model ");

/**
 * Packets are numbered in the order of their first attempts, because their ids say nothing.
 * @type {(lanes: Record<string, Lane>) => [string, Lane][]}
 */
function readableLanes(lanes) {
  const all = Object.values(lanes)
    .flatMap((lane) => lane.attempts)
    .sort((a, b) => a.start - b.start);
  const numbers = new Map([...new Set(all.map((it) => it.packet))].map((id, at) => [id, at + 1]));
  return Object.entries(lanes).map(([key, { attempts, states }]) => {
    const named = attempts.map((it) => ({
      ...it,
      id: it.packet,
      packet: `Packet ${numbers.get(it.packet)}`,
    }));
    return [laneName(key), { attempts: named, states }];
  });
}

/** @type {(lane: Lane, length: number, label: string) => HTMLElement} */
function laneChart({ attempts, states }, length, label) {
  const x = (/** @type {number} */ ms) => (Math.min(ms, length) / length) * CHART_WIDTH;
  /** @type {number[]} */
  const busyUntil = [];
  const bars = attempts.map((attempt) => {
    const { start, packet } = attempt;
    const end = attempt.end ?? length;
    const free = busyUntil.findIndex((until) => until <= start);
    const slot = free < 0 ? busyUntil.length : free;
    busyUntil[slot] = end;
    const box = {
      x: x(start),
      y: -slot - 0.85,
      width: Math.max(2, x(end) - x(start) - 1),
      height: 0.7,
    };
    const title = svg("title", {}, `${packet}: ${outcomeName(attempt)}, ${duration(end - start)}`);
    return svg("rect", { ...box, class: toneOf(attempt) }, title);
  });
  const slots = states.reduce((most, { window }) => Math.max(most, window), busyUntil.length) + 0.5;
  const pauses = states.map(({ at, resumes_at, closed }, index) => {
    const end = Math.min(closed ? length : (resumes_at ?? at), states[index + 1]?.at ?? length);
    const box = { x: x(at), y: -slots, width: x(end) - x(at), height: slots };
    return end > at && svg("rect", { ...box, class: "paused" });
  });
  const steps = states.map(({ at, window }, index) =>
    index ? `H${x(at)}V${-window}` : `M${x(at)} ${-window}`,
  );
  const chart = svg(
    "svg",
    {
      viewBox: `0 ${-slots} ${CHART_WIDTH} ${slots}`,
      height: Math.min(360, slots * 26),
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
    },
    pauses,
    bars,
    steps.length > 0 && svg("path", { class: "window", d: `${steps.join("")}H${CHART_WIDTH}` }),
  );
  const ticks = TICKS.map((share) => el("span", {}, share ? duration(share * length) : "0"));
  return el("div", {}, chart, el("div", { class: "ticks" }, ticks));
}

/** @type {(name: string, lane: Lane, length: number) => HTMLElement} */
function laneCard(name, lane, length) {
  const toned = (/** @type {string} */ tone) =>
    lane.attempts.filter((it) => toneOf(it) === tone).length;
  const last = lane.states.at(-1);
  const summary = [
    count(lane.attempts.length, "attempt"),
    count(toned("throttled"), "throttle"),
    count(toned("failed"), "failure"),
    ...(last ? [`last window ${last.window}`] : []),
  ].join(", ");
  return el(
    "section",
    { class: "card lane" },
    el("div", { class: "tags" }, el("h2", {}, name), el("span", { class: "muted" }, summary)),
    last?.closed && el("p", { class: "notice missed" }, `Closed: ${last.closed}`),
    laneChart(lane, length, summary),
  );
}

/** @param {[string, Lane][]} lanes */
function setbacks(lanes) {
  const attempts = lanes
    .flatMap(([lane, { attempts }]) => attempts.map((attempt) => ({ ...attempt, lane })))
    .filter(({ outcome }) => outcome !== "success")
    .sort((a, b) => a.start - b.start);
  if (attempts.length === 0) return [];
  const body = el("tbody");
  const { more } = paged(body, attempts, (it) =>
    tableRow(
      duration(it.start),
      it.lane,
      el("span", { title: it.id ?? "" }, it.packet),
      badge(outcomeName(it), toneOf(it)),
      it.detail,
    ),
  );
  const headings = ["Started", "Lane", "Packet", "Outcome", "Detail"];
  return [el("h2", {}, "Throttles and failures"), table(headings, body), more];
}

export function timelineView() {
  if (!report.timeline)
    return { nodes: [empty("events.jsonl has no run that launched a worker.")] };
  const { started_at, spent } = report.timeline;
  const lanes = readableLanes(report.timeline.lanes);
  const length = lanes
    .flatMap(([, lane]) => lane.attempts)
    .reduce((latest, { start, end }) => Math.max(latest, end ?? start), 1);
  const started = new Date(started_at).toLocaleString();
  const caption = `The latest run that had work: ${started}, ${duration(length)}, ${spent}.`;
  const keys = legend({
    success: "answered",
    throttled: "throttled",
    failed: "failed",
    paused: "paused",
    window: "window",
  });
  const cards = lanes.map(([name, lane]) => laneCard(name, lane, length));
  return {
    nodes: [
      el("div", { class: "caption" }, el("span", {}, caption), keys),
      ...cards,
      ...setbacks(lanes),
    ],
  };
}
