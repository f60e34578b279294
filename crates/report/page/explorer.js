// A model's diagram beside the mutants of the chosen place.

const MUTANT_ROW_HEIGHT = 54;
const HEAT_LEGEND = ["all killed", "some survive", "most survive", "none killed"];

/**
 * @param {Model} model
 * @param {Atlas} atlas
 */
function diagramPane(model, atlas) {
  const [trail, view, code] = [html("nav", { class: "trail", "aria-label": "Path" }), viewport(), html("pre", "code")];
  const keys = HEAT_LEGEND.map((text, level) => html("span", {}, html("i", `swatch heat-${level}`), text));
  /** @type {Spot | undefined} */
  let opened;
  /** @type {Map<Spot, Element[]>} */
  let elements = new Map();

  /**
   * @param {Spot} opener
   * @param {(Spot | undefined)[]} chosen
   */
  function show(opener, chosen) {
    if (opener !== opened) {
      opened = opener;
      const sheet = model.drawing.sheets[opener.opens ?? 0] ?? { shapes: [], connectors: [], notes: [] };
      const passages = sheet.shapes.filter(({ outline }) => outline === "passage");
      const isText = passages.length > 0 || !!sheet.code;
      [code.hidden, view.element.hidden] = [!isText, isText];
      if (isText) {
        const painted = paintSource(passages, atlas);
        elements = painted.elements;
        refill(code, sheet.code, painted.parts);
      } else {
        const painted = paintSheet(sheet, atlas);
        elements = painted.elements;
        view.show(painted.picture);
      }
    }
    // The filters are part of each address, and may have changed.
    const addressAt = (/** @type {Spot} */ { location, part }) =>
      addressWith({ at: location, part, own: "", mutant: "" });
    refill(
      trail,
      atlas.trail(opener).map((spot) => html("a", { href: addressAt(spot) }, spot.name)),
    );
    for (const [spot, own] of elements) {
      for (const element of own)
        (element.classList.toggle("chosen", chosen.includes(spot)), element.setAttribute("href", addressAt(spot)));
    }
    const focus = chosen[0] && elements.get(chosen[0])?.[0];
    if (focus instanceof SVGGraphicsElement) view.fit(focus);
    else if (focus) focus.scrollIntoView({ block: "nearest" });
  }

  return {
    element: html("section", "drawing", html("header", {}, trail, html("p", "key", keys)), view.element, code),
    show,
  };
}

/**
 * Those at the most urgent places are first. Before them come survivors that only a requirement is lacking for.
 * @param {Spot} scope
 * @param {Route} route
 * @param {Atlas} atlas
 * @param {Criterion} criterion
 */
function listedMutants(scope, { status = "survived", generator, operator, search = "", own }, atlas, criterion) {
  const words = search.toLowerCase().split(" ").filter(Boolean);
  const matches = (/** @type {Mutant} */ mutant) => {
    const text = [mutant.id, mutant.name, mutant.operator, mutant.location, mutant.old, mutant.new]
      .join("\n")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const listed = (own ? scope.own : scope.mutants).filter(
    (mutant) =>
      (status === "all" || statusOf(mutant, criterion) === status) &&
      (!generator || mutant.generator === generator) &&
      (!operator || mutant.operator === operator) &&
      (!words.length || matches(mutant)),
  );
  const ranked = (status === "all" ? listed : distinct(listed)).map((mutant) => {
    const home = atlas.homeOf(mutant);
    return { mutant, differs: Number(differsUnnoticed(mutant, criterion)), urgency: urgency(atlas.tally(home.own)) };
  });
  const byLocation = (/** @type {Mutant} */ a, /** @type {Mutant} */ b) =>
    Number(a.location > b.location) - Number(a.location < b.location);
  ranked.sort((a, b) => b.differs - a.differs || b.urgency - a.urgency || byLocation(a.mutant, b.mutant));
  return ranked.map(({ mutant }) => mutant);
}

/**
 * @param {Mutant} mutant
 * @param {Criterion} criterion
 */
function differsUnnoticed(mutant, criterion) {
  return statusOf(mutant, criterion) === "survived" && mutant.kills.output !== "";
}

/**
 * @param {Mutant} mutant
 * @param {Criterion} criterion
 */
function mutantRow(mutant, criterion) {
  const status = statusOf(mutant, criterion);
  const isChosen = currentRoute().mutant === mutant.id;
  return html(
    "a",
    { class: "mutant", href: addressWith({ mutant: mutant.id }), "aria-current": isChosen && "true" },
    html("i", { class: `swatch ${status}`, title: status }),
    locationText(mutant.location),
    html(
      "small",
      {},
      differsUnnoticed(mutant, criterion) && html("span", "chip warning", "outputs differ"),
      mutant.generator,
    ),
    html("span", "change", html("span", {}, mutant.operator), html("code", {}, briefEdit(mutant))),
  );
}

/** @param {Mutant[]} mutants */
function mutantFilters(mutants) {
  /** @type {(key: "generator" | "operator") => [string, string][]} */
  const named = (key) => [...new Set(mutants.map((mutant) => mutant[key]))].sort().map((name) => [name, name]);
  /** @type {[string, string][]} */
  const statuses = STATUSES.map((status) => [status, status]);
  const fields = {
    status: menu("Status", [...statuses, ["all", "any status"]], (status) => adjustRoute({ status })),
    generator: menu("Generator", [["", "all generators"], ...named("generator")], (generator) =>
      adjustRoute({ generator }),
    ),
    operator: menu("Operator", [["", "all operators"], ...named("operator")], (operator) => adjustRoute({ operator })),
    search: searchField("Find a block, a value or an id", (search) => adjustRoute({ search })),
  };
  return {
    element: html("div", "filters", Object.values(fields)),
    /** @param {Route} route */
    show({ status = "survived", generator = "", operator = "", search = "" }) {
      [fields.status.value, fields.generator.value, fields.operator.value] = [status, generator, operator];
      if (document.activeElement !== fields.search) fields.search.value = search;
    },
  };
}

/**
 * @param {Card} card
 * @param {Model} model
 * @param {Criterion} criterion
 * @returns {View}
 */
function explorerView(card, model, criterion) {
  const atlas = new Atlas(model, stepsOf(card.name).pop() ?? "", criterion);
  const [diagram, filters] = [diagramPane(model, atlas), mutantFilters(model.mutants)];
  const [heading, detail] = [html("h2"), html("section", "detail")];
  const list = virtualList(MUTANT_ROW_HEIGHT, (/** @type {Mutant} */ mutant) => mutantRow(mutant, criterion));
  /** @type {Mutant[]} */
  let listed = [];
  let listedFor = "";

  list.element.tabIndex = 0;
  list.element.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const { mutant } = currentRoute();
    const next = listed[listed.findIndex(({ id }) => id === mutant) + step];
    if (next) adjustRoute({ mutant: next.id });
  });

  /** @param {Route} route */
  function update(route) {
    const scope = atlas.find({ location: route.at ?? "", part: route.part }) ?? atlas.root;
    const selection = addressWith({ mutant: "" });
    if (list.element.contains(document.activeElement)) list.element.focus();
    if (selection === listedFor) list.repaint();
    else list.show((listed = listedMutants(scope, route, atlas, criterion)));
    listedFor = selection;
    filters.show(route);
    const isSurvivors = (route.status ?? "survived") === "survived";
    const isOpen = scope.opens !== undefined && !route.own;
    const where = scope === atlas.root ? [] : [isOpen ? " in " : " at ", html("b", {}, scope.name)];
    const widen =
      scope !== atlas.root &&
      html("a", { href: addressWith({ at: "", part: "", own: "", mutant: "" }) }, "whole model");
    refill(heading, html("span", {}, counted(listed.length, isSurvivors ? "survivor" : "mutant"), where), widen);

    const isChosen = (/** @type {Mutant} */ { id }) => id === route.mutant;
    const position = listed.findIndex(isChosen);
    const mutant = listed[position] ?? model.mutants.find(isChosen);
    detail.hidden = !mutant;
    refill(detail, mutant && mutantPanel(mutant, model, criterion));
    if (position >= 0) list.reveal(position);
    const home = mutant ? atlas.homeOf(mutant) : scope;
    const opener = !mutant && isOpen ? home : (home.parent ?? atlas.root);
    diagram.show(opener, [home, mutant && atlas.find(mutant)]);
  }

  const aside = html("aside", {}, heading, filters.element, list.element);
  return { element: html("div", "explorer", html("div", "stage", diagram.element, detail), aside), update };
}
