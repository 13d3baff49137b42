// Identities and their tokens.
import { get, send } from "./api.js";
import { h, refresh, size, time } from "./dom.js";
import { ask, choice, field, risky, tick } from "./forms.js";
import { badge, button, card, empty, heading, later, table } from "./widgets.js";

/** @typedef {import("./api.js").Json} Json */

const ROLES = ["robot", "viewer", "admin"],
  GOODS = ["sources", "targets", "models", "runs"],
  LISTED = 10;

const quota = () => field("Storage quota", "quota", { placeholder: "Such as 5G; 0 for no limit" });

function issue() {
  ask(
    "New token",
    [field("Robot or person", "name", { required: true }), choice("Role", "role", ROLES), quota()],
    "Create",
    async (query) => {
      const { token } = await send("POST", ["tokens"], { query });
      refresh();
      ask(
        `Token for ${query.name}`,
        [h("p", "", "Copy it now. It is never shown again."), h("pre", "", token)],
        "Done",
        async () => {},
      );
    },
  );
}

/** @param {Json} identity */
function edit({ name, role }) {
  ask(`Edit ${name}`, [choice("Role", "role", ROLES, role), quota()], "Save", (query) =>
    send("PATCH", ["identities", name], { query }).then(refresh),
  );
}

/** @param {Json} identity */
function retire({ name }) {
  const goods = later(async () => {
    const own = await get(["identities", name]);
    return GOODS.map((kind) =>
      h(
        "p",
        "soft",
        `${kind} (${own[kind].length}) `,
        kind !== "runs" && own[kind].slice(0, LISTED).join(", "),
      ),
    );
  });
  const fields = [
    h("p", "", "Its tokens stop working. It owns:"),
    goods,
    field("Hand all that over to", "heir", { placeholder: "admin" }),
    tick("Or delete all that", "purge"),
  ];
  ask(`Retire ${name}?`, fields, "Retire", (query) =>
    send("DELETE", ["identities", name], { query }).then(refresh),
  );
}

export async function accessPage() {
  const [{ identities }, { tokens }] = await Promise.all([get(["identities"]), get(["tokens"])]);
  const top = heading(
    "Access",
    "Viewers read. Robots also compute, and write their own sets. Admins do all.",
    button("New token", issue, "primary"),
  );
  if (!identities.length)
    return [
      top,
      h(
        "section",
        "card",
        empty(
          "Only the admin so far",
          "Give each robot a token of its own, so that one can be revoked alone.",
        ),
      ),
    ];
  return [
    top,
    card(
      "Identities",
      "",
      table(identities, [
        ["Name", (one) => one.name],
        ["Role", (one) => badge(one.role)],
        ["Stored", (one) => size(one.bytes), "number"],
        [
          "Quota",
          (one) => (one.quota ? size(one.quota) : one.quota === 0 ? "none" : "default"),
          "number",
        ],
        [
          "",
          (one) =>
            h(
              "span",
              "row end",
              button("Edit", () => edit(one)),
              button("Retire", () => retire(one), "danger"),
            ),
        ],
      ]),
    ),
    card(
      "Tokens",
      "",
      table(tokens, [
        ["Id", (token) => token.id],
        ["Of", (token) => token.name],
        ["Created", (token) => time(token.created)],
        [
          "",
          (token) =>
            risky(
              "Revoke",
              `this token of ${token.name}`,
              "It stops working at once. What the identity owns stays.",
              () => send("DELETE", ["tokens", token.id]).then(refresh),
            ),
          "number",
        ],
      ]),
    ),
  ];
}
