// What follows from the answers so far. A test, and a rule, is true (1), false (-1) or still open (0).
const MOST_STEPS = 500;

/**
 * Returns the rules that may decide, the unknown inputs that they rest on, and the input to ask for next, if any.
 * `answers` has an entry for each input that was asked for, by its number: undefined if it is not known.
 */
function reason({ tests, rules }, names, answers) {
  const row = Object.fromEntries(names.map((name, input) => [name, answers.get(input) ?? null]));
  const passed = new Set(explain(row)[2].map(Number));
  const isKnown = (input) => answers.get(input) !== undefined;
  const settled = tests.map(({ inputs }, test) => (inputs.every(isKnown) ? 2 * passed.has(test) - 1 : 0));
  const [cells, every] = ["cells", "every"].map((key) => tests.map((test) => BigInt(test[key])));

  // `box` has the cells that are left on each axis that the search has narrowed.
  const left = (test, box) => box[tests[test].axis] ?? every[test];
  const truth = (part, box) => {
    if (part.all) return part.all.reduce((least, each) => Math.min(least, truth(each, box)), 1);
    if (part.any) return part.any.reduce((most, each) => Math.max(most, truth(each, box)), -1);
    const passing = left(part, box) & cells[part];
    return settled[part] || (passing === 0n ? -1 : Number(passing === left(part, box)));
  };
  const openTests = (part, box) => (truth(part, box) ? [] : ((part.all ?? part.any)?.flatMap((each) => openTests(each, box)) ?? [part]));
  const openInputs = (rule) => openTests(rules[rule], {}).flatMap((test) => tests[test].inputs);

  // Looks for a case that meets a rule and none of the earlier ones. If the steps run out, there may be one.
  const mayDecide = (rule, earlier) => {
    const waiting = [{}];
    for (let steps = 0; waiting.length && steps < MOST_STEPS; steps++) {
      const box = waiting.pop();
      if (truth(rules[rule], box) < 0 || earlier.some((other) => truth(rules[other], box) > 0)) continue;
      const open = [rule, ...earlier].find((each) => !truth(rules[each], box));
      if (open === undefined) return true;
      const [test] = openTests(rules[open], box);
      const parts = [cells[test], ~cells[test]].map((side) => ({ ...box, [tests[test].axis]: left(test, box) & side }));
      waiting.push(...(open === rule ? parts.reverse() : parts));
    }
    return waiting.length > 0;
  };

  const possible = [];
  for (const rule of rules.keys()) {
    if (!mayDecide(rule, possible)) continue;
    const next = openInputs(rule).find((input) => !answers.has(input));
    if (next !== undefined) return { next, asker: rule };
    possible.push(rule);
    if (truth(rules[rule], {}) > 0) break;
  }
  return { possible, unknown: [...new Set(possible.slice(0, -1).flatMap(openInputs))].filter((input) => !isKnown(input)) };
}
