// The list of sources or targets, and uploading.
import { mayCompute, send } from "./api.js";
import { count, go, h, link, time } from "./dom.js";
import { ask, field, tick } from "./forms.js";
import { badge, button, empty, heading, listing } from "./widgets.js";

/** @typedef {import("./api.js").Json} Json */

const LEADS = {
  sources: "Labelled descriptors that the fleet learns from.",
  targets: "Frames to be grouped into places.",
};

/** @param {string} kind @param {File} file */
function upload(kind, file) {
  const fields = [
    field("Name", "name", { required: true, value: file.name.replace(/(\.\w+)?(\.gz)?$/, "") }),
    field("Site", "site"),
    field("Space", "space", { placeholder: "What produced the descriptors, if it matters" }),
    field("Label column", "label_column", { placeholder: "label" }),
    tick("Replace a set of that name", "replace"),
  ];
  ask(`Upload ${file.name}`, fields, "Upload", async ({ name, ...query }) => {
    await send("PUT", [kind, name], { query, body: file });
    go(kind, name);
  });
}

/** @param {string} kind */
function firstSteps(kind) {
  const url = new URL(".", location.href).href;
  const commands = [
    `export LORE_URL=${url.slice(0, -1)} LORE_TOKEN=...`,
    `lore ${kind === "sources" ? "share" : "save"} lab pictures/`,
    `curl -H "Authorization: Bearer $LORE_TOKEN" -T lab.csv $LORE_URL/v1/${kind}/lab`,
  ];
  return empty(
    `No ${kind} yet`,
    "Drop an .npz, CSV or JSON file on this page, or send pictures or a file from a shell:",
    h("pre", "", commands.join("\n")),
  );
}

/** @param {Json} set */
export const marks = (set) => [
  !set.reviewed && badge("unreviewed", "warn"),
  set.stale && badge("stale", "warn"),
];

/** @param {"sources" | "targets"} kind */
export async function setsPage(kind) {
  const picker = h("input", { type: "file", hidden: true });
  picker.onchange = () => {
    if (picker.files?.[0]) upload(kind, picker.files[0]);
    picker.value = "";
  };
  /** @type {import("./widgets.js").Column[]} */
  const columns = [
    ["Name", (set) => h("span", "row", link(kind, set.name), marks(set))],
    ["Robot", (set) => set.owner],
    ["Site", (set) => set.site ?? "–"],
    ["Cues", (set) => Object.keys(set.cues).join(", ")],
    ["Rows", (set) => count(set.rows), "number"],
    ["Classes", (set) => count(Object.keys(set.labels).length), "number"],
    ["Updated", (set) => time(set.updated)],
  ];
  if (kind === "sources") columns.splice(-1, 0, ["Helped", (set) => count(set.helped), "number"]);
  const page = h(
    "div",
    { className: "stack", style: { minHeight: "80vh" } },
    heading(
      kind === "sources" ? "Sources" : "Targets",
      LEADS[kind],
      mayCompute() && button("Upload", () => picker.click(), "primary"),
      picker,
    ),
    listing(kind, { q: "Search", owner: "Robot", label: "Class", cue: "Cue" }, columns, () =>
      firstSteps(kind),
    ),
  );
  page.ondragover =
    page.ondragleave =
    page.ondrop =
      (event) => {
        event.preventDefault();
        page.classList.toggle("dropping", event.type === "dragover");
        if (event.type === "drop" && event.dataTransfer?.files[0])
          upload(kind, event.dataTransfer.files[0]);
      };
  return page;
}
