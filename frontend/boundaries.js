/**
 * Who may import whom: app/ → features/ → ui/ → api/.
 *
 * A feature may use the features in the rows below its own, and only what their `index.ts` exports. A part that
 * loads on demand is exported there through `lazy`. `sideEffects` in package.json lets the bundler drop the
 * exports that a page does not use, so that an index does not pull its whole feature into that page.
 */
import plugin from "eslint-plugin-boundaries";

const LAYERS = [
  ["home", "search"],
  ["proposals"],
  ["models", "insights", "reports", "recall", "admin", "signin", "outsiders"],
  ["evaluations"],
  ["scorecards"],
  ["play"],
  ["case"],
  ["backtest", "casework", "inbound"],
  ["operate"],
  ["cases", "inbox", "diagrams"],
  ["plans", "cmmn"],
  ["bpmn", "agents", "calendars", "rules"],
  ["connections", "dmn", "forms"],
  ["editing", "feel", "gate", "lists", "passkeys", "timeline"],
];

const element = (type, more) => ({ element: { type, ...more } });
const features = (name, more) => element("feature", { captured: { name }, ...more });
const PUBLIC = { fileInternalPath: "index.ts" };

export default {
  plugins: { boundaries: plugin },
  settings: {
    "boundaries/root-path": import.meta.dirname,
    "boundaries/elements": [
      { type: "feature", pattern: "src/features/*", capture: ["name"] },
      ...["app", "ui", "api"].map((type) => ({ type, pattern: `src/${type}` })),
    ],
    "import/resolver": { node: { extensions: [".ts", ".tsx", ".d.ts", ".js"] } },
  },
  rules: {
    "boundaries/no-unknown-files": "error",
    "boundaries/dependencies": [
      "error",
      {
        default: "disallow",
        message:
          "'{{ dependency.source }}' is out of bounds here. A feature imports ui/, api/ and the index.ts of " +
          "features below it; ui/ imports only api/. The layers are in frontend/boundaries.js.",
        policies: [
          { from: element("app"), allow: { to: element("feature", PUBLIC) } },
          ...LAYERS.slice(0, -1).map((layer, index) => ({
            from: features(layer),
            allow: { to: features(LAYERS.slice(index + 1).flat(), PUBLIC) },
          })),
          { from: element(["app", "feature"]), allow: { to: element("ui") } },
          { from: element(["app", "feature", "ui"]), allow: { to: element("api") } },
        ],
      },
    ],
  },
};
