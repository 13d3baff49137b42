// Builds elements, and writes values for people. Texts only ever become text nodes.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Child | Child[]} Content */

/** @param {Content[]} content */
function nodes(content) {
  return content
    .flat()
    .flatMap((child) =>
      child || child === 0 ? [child instanceof Node ? child : String(child)] : [],
    );
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, any>} props its classes, or its properties
 * @param {Content[]} content
 */
export function h(tag, props, ...content) {
  const element = document.createElement(tag);
  const { style, ...rest } = typeof props === "string" ? { className: props, style: {} } : props;
  Object.assign(element, rest);
  Object.assign(element.style, style);
  element.append(...nodes(content));
  return element;
}

/** @param {Element} element @param {Content[]} content */
export function fill(element, ...content) {
  element.replaceChildren(...nodes(content));
}

/** @param {number | null | undefined} value */
export const count = (value) => value?.toLocaleString("en") ?? "–";

/** @param {number | null | undefined} share */
export const percent = (share) =>
  typeof share === "number" ? `${(100 * share).toFixed(1)}%` : "–";

/** @param {string} stamp */
export const time = (stamp) =>
  new Date(stamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(bytes || 1) / 10));
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** The address of a page. @param {string[]} parts */
export const href = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** @param {string} kind @param {string} name @param {Content} [text] */
export const link = (kind, name, text = name) => h("a", { href: href(kind, name) }, text);

/** Draws the present page again. */
export const refresh = () => dispatchEvent(new Event("hashchange"));

/** @param {string[]} parts */
export function go(...parts) {
  if (location.hash === href(...parts)) refresh();
  else location.hash = href(...parts);
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
