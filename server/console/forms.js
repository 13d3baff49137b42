// Fields, and the dialogs that hold them.
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { button, failure, later } from "./widgets.js";

/** @typedef {import("./api.js").Json} Json */
/** @typedef {import("./dom.js").Content} Content */

/** @param {Content} title @param {string} name @param {Json} [props] */
export const field = (title, name, props = {}) =>
  h("label", "field", title, h("input", { name, autocomplete: "off", ...props }));

/** @param {string} title @param {string} name @param {string[]} values */
export const choice = (title, name, values, chosen = values[0]) =>
  h(
    "label",
    "field",
    title,
    h(
      "select",
      { name },
      values.map((value) => h("option", { value, selected: value === chosen }, value)),
    ),
  );

/** @param {string} title @param {string} name */
export const tick = (title, name) =>
  h("label", "row", h("input", { type: "checkbox", name, value: "true" }), title);

/** Finds sources by search. `chosen` holds those that are ticked, by name. @param {string} title @param {Map<string, Json>} chosen */
export function sourcePicker(title, chosen, most = 256) {
  const search = h("input", {
    type: "search",
    className: "grow",
    placeholder: "Find sources",
    ariaLabel: "Find sources",
  });
  const found = later(async () => {
    /** @type {Json[]} */
    const matches = (await get(["sources"], { q: search.value, limit: 40 })).sources;
    const boxes = [...chosen.values(), ...matches.filter((set) => !chosen.has(set.name))].map(
      (set) => {
        const box = h("input", { type: "checkbox", checked: chosen.has(set.name) });
        box.onchange = () => {
          box.checked &&= chosen.size < most;
          if (box.checked) chosen.set(set.name, set);
          else chosen.delete(set.name);
        };
        return h("label", "row", box, set.name);
      },
    );
    return boxes.length ? h("div", "row choices", boxes) : h("p", "soft", "No sources found.");
  });
  search.oninput = found.reload;
  return h("fieldset", "", h("legend", "", title), h("div", "row", search), found);
}

/**
 * A form that shows why its action failed.
 * @param {Content[]} content
 * @param {string} verb
 * @param {(values: Json) => Promise<unknown>} act
 * @param {Content} [beside] the button
 */
export function form(content, verb, act, beside) {
  const problem = h("div", { hidden: true });
  const submit = h("button", "primary", verb);
  const element = h("form", "stack", ...content, problem, h("div", "row end", beside, submit));
  element.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = problem.hidden = true;
    fill(submit, "Working…");
    await act(Object.fromEntries(new FormData(element))).catch((error) => {
      fill(problem, failure(error));
      problem.hidden = false;
    });
    submit.disabled = false;
    fill(submit, verb);
  };
  return element;
}

/** A dialog that closes once its action has worked. @param {string} title @param {Content[]} content @param {string} verb @param {(values: Json) => Promise<unknown>} act */
export function ask(title, content, verb, act) {
  const dialog = h("dialog", { ariaLabel: title, onclose: () => dialog.remove() });
  const cancel = verb !== "Done" && button("Cancel", () => dialog.close());
  dialog.append(
    form(
      [h("h2", "", title), ...content],
      verb,
      (values) => act(values).then(() => dialog.close()),
      cancel,
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** A button that asks before it acts. @param {string} verb @param {string} what @param {string} consequence @param {() => Promise<unknown>} act */
export const risky = (verb, what, consequence, act) =>
  button(verb, () => ask(`${verb} ${what}?`, [h("p", "", consequence)], verb, act), "danger");
