// What the reader is looking at lives in the address, so that it can be linked to.

let route = new URLSearchParams();

/** @type {Map<string, string>} */
const lastAddresses = new Map();

/** @param {string} address */
function enter(address) {
  route = new URLSearchParams(address.slice(1));
  lastAddresses.set(param("view"), `#${route}`);
}

/** @param {string} view */
export const lastAddress = (view) => lastAddresses.get(view) ?? href({ view });

export function readRoute() {
  enter(location.hash);
}

/** @param {string} name */
export const param = (name) => route.get(name) ?? "";

/** @param {Record<string, string>} params */
export const href = (params) =>
  `#${new URLSearchParams(Object.entries(params).filter(([, value]) => value))}`;

/** @param {Record<string, string>} params */
export const fullAddress = (params) => location.href.replace(/#.*|$/, () => href(params));

/**
 * Changes the route without drawing the page again. Back undoes only a change that `isStep`.
 * @param {Record<string, string>} changes
 */
export function amendRoute(changes, isStep = false) {
  const address = href({ ...Object.fromEntries(route), ...changes });
  enter(address);
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", address);
  } catch {
    // Browsers ration this call while a key is held down, and sandboxed frames refuse it.
  }
}
