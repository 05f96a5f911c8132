// Every node of the page is made here, and a string only ever becomes a text node.

import { href } from "./route.js";

/** @typedef {Node | string | false | null | undefined} Child */

/** Controls, and the marks that reorder or hide text. */
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu;

/** @param {string} text */
export const visible = (text) =>
  text.replace(INVISIBLE, (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`);

/**
 * @template {Element} T
 * @param {T} node
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children.flat()) {
    if (child) node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
export const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * The page's policy forbids `style` attributes, but not this.
 * @param {HTMLElement} node
 * @param {Partial<CSSStyleDeclaration>} style
 */
export function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

/** @type {(params: Record<string, string>, ...children: Child[]) => HTMLElement} */
export const link = (params, ...children) => el("a", { href: href(params) }, children);

/** @type {(label: string, act: () => void) => HTMLButtonElement} */
export function button(label, act) {
  const node = el("button", { type: "button" }, label);
  node.addEventListener("click", act);
  return node;
}

/** @type {(label: string, text: () => string) => HTMLElement | undefined} */
export function copyButton(label, text) {
  const node = button(label, () =>
    navigator.clipboard.writeText(visible(text())).then(
      () => node.replaceChildren("Copied"),
      () => node.replaceChildren("The browser refused"),
    ),
  );
  node.addEventListener("blur", () => node.replaceChildren(label));
  return navigator.clipboard && node;
}

/** @type {WeakMap<Element, () => void>} */
const printSteps = new WeakMap();

/** @type {(node: HTMLElement, step: () => void) => void} */
function beforePrint(node, step) {
  node.dataset.print = "";
  printSteps.set(node, step);
}

/** @param {ParentNode} root */
export function prepareToPrint(root) {
  const done = new Set();
  // A step may draw nodes that have steps of their own, so there are two rounds.
  for (let round = 0; round < 2; round++) {
    for (const node of root.querySelectorAll("[data-print]")) {
      if (!done.has(node) && !node.closest("details:not([open])")) printSteps.get(node)?.();
      done.add(node);
    }
  }
}

/**
 * What only paper shows. It is not drawn until then.
 * @param {() => (Child | Child[])[]} draw
 */
export function printOnly(draw) {
  const node = el("div", { class: "print-only" });
  beforePrint(node, () => node.replaceChildren(el("div", {}, ...draw())));
  return node;
}

/** @param {string} word */
export const badge = (word, tone = word) => el("span", { class: `badge ${tone}` }, word);

/** @param {string} text */
export const empty = (text) => el("p", { class: "empty" }, text);

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} number */
export const figure = (number) => NUMBERS.format(number);

/** @type {(number: number, noun: string) => string} */
export const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");

/**
 * Sets what is in backticks as code. No other markup is honoured.
 * @param {string} text
 */
export const prose = (text) =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? el("code", {}, part) : part));

/** @param {[tone: string, size: number][]} parts */
export function meter(parts) {
  const shown = parts.filter(([, size]) => size > 0);
  const bars = shown.map(([tone, size]) => styled(el("i", { class: tone }), { flex: `${size}` }));
  return el("span", { class: "meter", "aria-hidden": "true" }, bars);
}

/** @param {Record<string, string>} labels by tone */
export function legend(labels) {
  const keys = Object.entries(labels).map(([tone, label]) => el("li", { class: tone }, label));
  return el("ul", { class: "legend" }, keys);
}

/** @type {(headings: string[], body: HTMLElement) => HTMLElement} */
export function table(headings, body) {
  const cells = headings.map((heading) => el("th", { scope: "col" }, heading));
  const node = el("table", {}, el("thead", {}, el("tr", {}, cells)), body);
  return el("div", { class: "card scrolls" }, node);
}

/** @param {Child[]} cells */
export function tableRow(...cells) {
  const nodes = cells.map((cell) => el("td", {}, cell));
  return el("tr", {}, nodes);
}

const PAGE_SIZE = 100;

/**
 * Fills `parent` a page at a time. `more` adds the next, when it is pressed or scrolled to.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {(item: T, index: number) => HTMLElement} draw
 */
export function paged(parent, items, draw) {
  let drawn = 0;
  const more = button("Show more", () => reach(drawn));
  /** @param {number} index */
  function reach(index) {
    if (index < drawn) return;
    const end = Math.min(items.length, index + PAGE_SIZE);
    parent.append(...items.slice(drawn, end).map((item, offset) => draw(item, drawn + offset)));
    drawn = end;
    more.hidden = drawn === items.length;
  }
  more.className = "more";
  beforePrint(parent, () => reach(items.length - 1));
  reach(0);
  if (!more.hidden) {
    new IntersectionObserver(([seen]) => seen?.isIntersecting && reach(drawn)).observe(more);
  }
  return { more, reach };
}
