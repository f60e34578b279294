// The places of a model as a tree, each with the mutants at it and within it.

/**
 * @typedef {object} Spot
 * @property {string} name
 * @property {string} location
 * @property {string} part
 * @property {Spot | null} parent It opens the sheet that shows this one.
 * @property {number} [opens]
 * @property {Mutant[]} own
 * @property {Mutant[]} mutants Its own, and those within it.
 */
/** @typedef {{survived: number, scored: number}} Tally */

/** @param {Place} place */
function keyOf({ location, part }) {
  return `${part ?? ""}\n${location}`;
}

/**
 * The steps of a path, in which `//` is a slash in a name.
 * @param {string} location
 */
function stepsOf(location) {
  return location.match(/(?:\/\/|[^/])+/g) ?? [];
}

/**
 * With the last step standing out.
 * @param {string} location
 */
function locationText(location) {
  const steps = stepsOf(location).map((step) => step.replaceAll("//", "/"));
  const last = steps.pop() ?? "the whole model";
  const above = steps.length > 0 && html("span", {}, `${steps.join(" / ")} / `);
  return html("span", { class: "location", title: location }, above, html("b", {}, last));
}

/**
 * The class that colours a place.
 * @param {Tally} tally
 */
function heatOf({ survived, scored }) {
  if (!survived) return scored ? "heat-0" : "";
  return survived === scored ? "heat-3" : 2 * survived > scored ? "heat-2" : "heat-1";
}

/** @param {Tally} tally */
function verdictOf({ survived, scored }) {
  return scored ? `${whole(survived)} of ${counted(scored, "mutant")} survive` : "no scored mutants";
}

class Atlas {
  /** @type {Map<string, Spot>} */
  #spots = new Map();
  /** @type {Map<Mutant, Spot>} */
  #homes = new Map();
  /** @type {Map<Shape | Connector, Spot>} */
  #drawn = new Map();
  /** @type {Map<Mutant[], Tally>} */
  #tallies = new Map();
  /** @type {Criterion} */
  #criterion;

  /**
   * @param {Model} model
   * @param {string} name
   * @param {Criterion} criterion
   */
  constructor({ drawing, mutants }, name, criterion) {
    this.#criterion = criterion;
    this.root = this.#add({ location: "" }, name, null);
    this.root.opens = 0;
    const openers = new Map([[0, this.root]]);
    drawing.sheets.forEach(({ shapes, connectors }, sheet) => {
      const parent = openers.get(sheet) ?? this.root;
      for (const shape of shapes.filter(({ place, opens }) => place || opens)) {
        // A name of white space alone gives the place of another shape.
        const own = shape.place && !this.find(shape.place) ? shape.place : null;
        const spot = this.#add(
          own ?? { location: parent.location, part: `shape ${this.#drawn.size}` },
          shape.name,
          parent,
        );
        this.#drawn.set(shape, spot);
        if (shape.opens) openers.set((spot.opens = shape.opens), spot);
      }
      for (const connector of connectors) {
        const { place } = connector;
        if (place) this.#drawn.set(connector, this.#add(place, stepsOf(place.location).pop() ?? "", parent));
      }
    });
    for (const mutant of mutants) this.#settle(mutant);
  }

  /**
   * @param {Place} place
   * @param {string} name
   * @param {Spot | null} parent
   */
  #add(place, name, parent) {
    const spot = this.find(place) ?? {
      name,
      location: place.location,
      part: place.part ?? "",
      parent,
      own: [],
      mutants: [],
    };
    this.#spots.set(keyOf(place), spot);
    return spot;
  }

  /**
   * A fault on an input is at home at its block, and counts for its wire too.
   * @param {Mutant} mutant
   */
  #settle(mutant) {
    const [block, exact] = [this.find({ location: mutant.location }), this.find(mutant)];
    const home = block ?? exact ?? this.#addUndrawn(mutant);
    this.#homes.set(mutant, home);
    home.own.push(mutant);
    if (exact && exact !== home) exact.mutants.push(mutant);
    for (let spot = /** @type {Spot | null} */ (home); spot; spot = spot.parent) spot.mutants.push(mutant);
  }

  /** @param {Place} place */
  #addUndrawn(place) {
    const steps = stepsOf(place.location);
    const name = steps.at(-1) ?? "";
    let around;
    while (around?.opens === undefined && steps.pop()) around = this.find({ location: steps.join("/") });
    return this.#add(place, name, around ?? this.root);
  }

  /** @param {Place} place */
  find(place) {
    return this.#spots.get(keyOf(place));
  }

  /** @param {Mutant} mutant */
  homeOf(mutant) {
    return this.#homes.get(mutant) ?? this.root;
  }

  /** @param {Shape | Connector} drawn */
  spotOf(drawn) {
    return this.#drawn.get(drawn);
  }

  /**
   * From the root down to it.
   * @param {Spot} spot
   * @returns {Spot[]}
   */
  trail(spot) {
    return spot.parent ? [...this.trail(spot.parent), spot] : [spot];
  }

  /** @param {Mutant[]} mutants Those of a spot, or its own. */
  tally(mutants) {
    let tally = this.#tallies.get(mutants);
    if (!tally) {
      const scored = distinct(mutants.filter(isScored));
      tally = { scored: scored.length, survived: scored.filter(({ kills }) => !kills[this.#criterion]).length };
      this.#tallies.set(mutants, tally);
    }
    return tally;
  }
}
