// All that is known of one mutant.

const NAMED_DUPLICATES = 6;

/** @param {Mutant} mutant */
function editFigure(mutant) {
  const lines = difference(mutant.old, mutant.new).map(([head, middle, tail], side) =>
    html("pre", side ? "new" : "old", head, html("mark", {}, middle), tail),
  );
  return html("div", "edit", mutant.old ? lines : lines[1]);
}

/**
 * @param {TestSet} set
 * @param {string[]} tests
 */
function testNames(set, tests) {
  const names = testsIn(set).map((test) => tests[test]);
  if (names.length < 2) return names[0] === undefined ? "no test" : html("code", {}, names[0]);
  const count = html("summary", {}, `${whole(names.length)} of ${whole(tests.length)} tests`);
  return html("details", {}, count, html("code", {}, names.join(", ")));
}

/**
 * @param {Mutant} mutant
 * @param {Model} model
 */
function mutantFacts(mutant, { tests, requirements, mutants }) {
  const alike = mutants.filter((other) => other.id !== mutant.id && programOf(other) === programOf(mutant));
  const links = alike
    .slice(0, NAMED_DUPLICATES)
    .flatMap(({ id, name }) => [html("a", { href: addressWith({ mutant: id }) }, name), " "]);
  const criteria = isScored(mutant) ? CRITERIA.slice(0, requirements.length ? 3 : 1) : [];
  /** @type {[string, Child | Child[]][]} */
  const facts = [
    ...criteria.map(
      (each) => /** @type {[string, Child]} */ ([`Killed by ${each}`, testNames(mutant.kills[each], tests)]),
    ),
    ["Finding", isScored(mutant) && mutant.reason !== undefined && prose(mutant.reason)],
    ["Fails on", mutant.errored && testNames(mutant.errored, tests)],
    [
      "Same program as",
      alike.length > 0 && [...links, alike.length > NAMED_DUPLICATES && `and ${alike.length - NAMED_DUPLICATES} more`],
    ],
    ["Probability", mutant.probability !== undefined && distinctly([mutant.probability])[0]],
  ];
  const shown = facts.filter(([, value]) => value);
  return html(
    "dl",
    {},
    shown.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
}

/**
 * What stands in the place of the traces.
 * @param {Mutant} mutant
 */
function withoutTraces(mutant) {
  if (!isScored(mutant)) return prose(`It is ${mutant.status}: ${mutant.reason}`);
  if (mutant.kills.output) return "There are no traces to compare: its run fails, or its samples are at other times.";
  return (
    "No observed signal differs from the original’s, on any test. " +
    "Add a test that exercises this place, or observe a signal closer to it."
  );
}

/**
 * The requirements that it violates come first, then those that it affects.
 * @param {Mutant} mutant
 * @param {Model} model
 */
function fitnessTable(mutant, { requirements, tests }) {
  const rows = requirements.map(({ name, formula, readings }, position) => {
    const title = html("th", { title: `${name}: ${formula}` }, name);
    const shift = mutant.shifts?.find(([requirement]) => requirement === position);
    if (!shift) {
      const known = readings.flatMap((reading) => (reading ? [Number(reading[0])] : []));
      const [least] = distinctly([known.reduce((a, b) => Math.min(a, b), Infinity)]);
      const cells = [html("td", { title: "The least on any test" }, least), html("td", {}, "same")];
      return { rank: 2, row: html("tr", "same", title, cells) };
    }
    const [, test, fitness, holds] = shift;
    title.append(html("small", { title: tests[test] }, `test ${tests[test]}`));
    const [before, held] = readings[test] ?? [NaN, false];
    const cells = distinctly([before, fitness]).map((text, side) =>
      html(
        "td",
        { class: ![held, holds][side] && "violated", title: [held, holds][side] ? "holds" : "violated" },
        text,
      ),
    );
    return {
      rank: held && !holds ? 0 : 1,
      row: html("tr", {}, title, cells),
    };
  });
  const head = html(
    "tr",
    {},
    ["requirement", "original", "mutant"].map((title) => html("th", {}, title)),
  );
  const body = rows.sort((a, b) => a.rank - b.rank).map(({ row }) => row);
  return html("table", "fitness", html("thead", {}, head), html("tbody", {}, body));
}

/**
 * @param {Mutant} mutant
 * @param {Model} model
 * @param {Criterion} criterion
 */
function mutantPanel(mutant, model, criterion) {
  const status = statusOf(mutant, criterion);
  const lack = criterion === "fitness" ? "no requirement’s fitness changes" : "no requirement is newly violated";
  const advice =
    status === "survived" && mutant.kills.output && `Its outputs differ, but ${lack}. One may be missing or too loose.`;
  const close = html("a", { class: "close", href: addressWith({ mutant: "" }), "aria-label": "Close" }, "×");
  const origin = html("small", {}, `${mutant.name} · `, html("code", {}, mutant.id));
  const hasFitness =
    isScored(mutant) && model.requirements.length > 0 && testsIn(mutant.errored ?? "").length < model.tests.length;
  return [
    html("header", {}, html("span", `chip ${status}`, status), locationText(mutant.location), origin, close),
    html(
      "div",
      "columns",
      html(
        "div",
        {},
        html("h3", {}, mutant.operator),
        editFigure(mutant),
        advice && html("p", "advice", advice),
        mutantFacts(mutant, model),
      ),
      html(
        "div",
        {},
        html("h3", {}, "Traces"),
        mutant.plot ? traceFigure(mutant.plot, model.tests) : html("p", {}, withoutTraces(mutant)),
      ),
      hasFitness && html("div", {}, html("h3", {}, "Fitness"), fitnessTable(mutant, model)),
    ),
  ];
}
