// The data that the crate writes into the page. Only the type checker reads this file.

/** @typedef {"output" | "fitness" | "requirement"} Criterion */
/** @typedef {"killed" | "survived" | "equivalent" | "invalid" | "ignored" | "unjudged"} Status */
/** @typedef {number | "NaN" | "Infinity" | "-Infinity"} AnyNumber */
/** @typedef {[number, number]} Pair */

/** @typedef {Record<Status | "mutants" | "duplicates", number>} Counts */
/** @typedef {{mean: number, interval: Pair}} Estimate */
/** @typedef {{killed: number, survived: number, score: number | null, estimate?: Estimate}} Score */
/** @typedef {Score & {selected_tests: Estimate}} Figures */
/** @typedef {{name: string, counts: Counts, scores: Record<Criterion, Figures>}} GeneratorCard */
/** @typedef {{generator: string, name: string, scored: number, survived: Record<Criterion, number>}} OperatorCard */
/** @typedef {{location: string, part: string, scored: number, survived: number}} Hotspot */
/**
 * @typedef {object} Card
 * @property {string} name
 * @property {"complete" | "incomplete" | "unrunnable"} status
 * @property {string[]} problems
 * @property {{name: string, reasons: string[]} | null} cause Why it could not run.
 * @property {string[]} assumptions
 * @property {string[]} warnings
 * @property {number} tests
 * @property {number} requirements
 * @property {Counts} counts
 * @property {Record<Criterion, Score>} scores
 * @property {{mutants: number, sampled: number}[]} strata
 * @property {GeneratorCard[]} generators
 * @property {OperatorCard[]} operators
 * @property {Record<Criterion, Hotspot[]>} hotspots
 * @property {number | null} smallest_suite
 */

/** @typedef {{sum: number, share: number, interval: Pair}} Part */
/** @typedef {{only_a: Part, only_b: Part, both: Part}} Split */
/**
 * @typedef {Split & {criterion: Criterion, a: string, b: string, draws: number, subjects: string[], mutants: Split,
 *   self_overlap: {a: Split, b: Split}}} Overlap
 */
/** @typedef {{name: string, seed: number, criterion: Criterion, models: Card[], overlap: Overlap[]}} Overview */

/** @typedef {{location: string, part?: string}} Place */
/** @typedef {{text: string, at: Pair, anchor: Pair, size: number}} Label */
/**
 * @typedef {object} Shape
 * @property {string} name
 * @property {string} kind
 * @property {Place | null} place
 * @property {[number, number, number, number]} frame
 * @property {"box" | "rounded" | "dashed" | "pill" | "ellipse" | "bar" | "passage" | {polygon: Pair[]}} outline
 * @property {string} [text]
 * @property {Pair[][]} [strokes]
 * @property {Label[]} labels
 * @property {number} [opens]
 * @property {boolean} [is_inactive]
 */
/**
 * @typedef {{place?: Place, points: Pair[], is_curved?: boolean, starts_at_dot?: boolean, has_arrow?: boolean,
 *   label?: Label}} Connector
 */
/** @typedef {{shapes: Shape[], connectors: Connector[], notes: Label[], code?: string}} Sheet */

/** @typedef {[Pair, number[][]]} Scale The range of an axis, and the steps from level to level of each series on it. */
/**
 * @typedef {{test: number, signal: string, first: number, onset: [number, AnyNumber[]], time: Scale, values: Scale,
 *   difference?: Scale}} Plot
 */
/** @typedef {string} TestSet A hexadecimal digit for each four tests, lowest bit first. Empty for none. */
/**
 * @typedef {object} Mutant
 * @property {string} id
 * @property {string} name
 * @property {string} generator
 * @property {string} operator
 * @property {string} location
 * @property {string} part
 * @property {string} old
 * @property {string} new
 * @property {Status} status Under the campaign's criterion.
 * @property {Record<Criterion, TestSet>} kills
 * @property {TestSet} [errored]
 * @property {string} [reason]
 * @property {string} [duplicate_of]
 * @property {number} [probability]
 * @property {[number, number, AnyNumber, boolean][]} [shifts] Requirement, test, fitness, and whether it holds.
 * @property {Plot} [plot]
 */
/** @typedef {{name: string, formula: string, readings: ([AnyNumber, boolean] | null)[]}} Requirement */
/**
 * @typedef {object} Model
 * @property {string[]} tests
 * @property {Requirement[]} requirements
 * @property {[{tests: number[], is_exact: boolean}, string] | null} smallest_suite
 * @property {{sheets: Sheet[]}} drawing
 * @property {Mutant[]} mutants
 */
