// What the reader is looking at lives in the address, so that it can be linked to.

let route = new URLSearchParams();

export function readRoute() {
  route = new URLSearchParams(location.hash.slice(1));
}

/** @param {string} name */
export const param = (name) => route.get(name) ?? "";

/** @param {Record<string, string>} params */
export const href = (params) =>
  `#${new URLSearchParams(Object.entries(params).filter(([, value]) => value))}`;

/**
 * Changes the route without adding a step to the history.
 * @param {Record<string, string>} changes
 */
export function amendRoute(changes) {
  const address = href({ ...Object.fromEntries(route), ...changes });
  route = new URLSearchParams(address.slice(1));
  try {
    history.replaceState(null, "", address);
  } catch {
    // Browsers ration this call while a key is held down, and sandboxed frames refuse it.
  }
}
