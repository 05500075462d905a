// A JsonLogic rule in the shape of the JavaScript export. The line above this one gives `place`, `rule` and `names`.
import { createRequire } from "node:module";

let logic;
try {
  logic = createRequire(place)("json-logic-js");
} catch {
  console.error('The package "json-logic-js" is not installed here. Run: npm install json-logic-js');
  process.exit(1);
}
const parsed = JSON.parse(rule);

export function explain(row) {
  const answer = logic.apply(parsed, Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Number.isNaN(value) ? null : value])));
  return names.map((name) => answer[name]);
}
