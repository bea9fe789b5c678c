// Making elements. A string child is always a text node, which is what keeps markup in calendar text harmless.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @param {string} selector A tag and its classes, such as "p.note".
 * @param {Record<string, string | number | undefined>} attributes Those that begin with -- are style properties.
 * @param {Child[]} children
 */
function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (name.startsWith("--")) node.style.setProperty(name, String(value));
    else node.setAttribute(name, String(value));
  }
  return fill(node, ...children);
}

/** @param {HTMLElement} node @param {Child[]} children */
function fill(node, ...children) {
  node.replaceChildren(...children.flatMap((child) => child || []));
  return node;
}

/**
 * @param {string} classes
 * @param {Record<string, string | number | undefined>} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
function button(classes, attributes, action, ...children) {
  const node = element(`button.${classes}`, { type: "button", ...attributes }, ...children);
  node.addEventListener("click", action);
  return node;
}

/** Makes text that only a screen reader presents. @param {string} text */
function spoken(text) {
  return element("span.spoken", {}, text);
}

/** Hides from a screen reader what it is told in other words. @param {HTMLElement} node */
function silent(node) {
  node.ariaHidden = "true";
  return node;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} name A symbol in frame.html. */
function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

/** Runs `redraw`, and returns the focus to the new element with the same key. @param {() => void} redraw */
function keepingFocus(redraw) {
  const focused = document.activeElement;
  redraw();
  if (focused && !focused.isConnected) focusOn(focused.getAttribute("data-key"));
}

/** @param {string | null} key */
function focusOn(key) {
  const heir = [...document.querySelectorAll("[data-key]")].find((node) => node.getAttribute("data-key") === key);
  (heir instanceof HTMLElement ? heir : byId("days")).focus({ preventScroll: true });
}
