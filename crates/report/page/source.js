// Paints the text of a model that is written and not drawn.

/**
 * Gives the text, and the links that stand for each spot, which have no address yet.
 * @param {Shape[]} passages
 * @param {Atlas} atlas
 */
function paintSource(passages, atlas) {
  /** @type {Map<Spot, HTMLElement[]>} */
  const elements = new Map();
  const parts = passages.map((passage) => {
    const spot = atlas.spotOf(passage);
    if (!spot) return passage.text;
    const tally = atlas.tally(spot.mutants);
    const badge = tally.survived > 0 && html("b", {}, whole(tally.survived));
    const element = html("a", { class: heatOf(tally), title: verdictOf(tally) }, passage.text, badge);
    element.dataset.location = spot.location;
    elements.set(spot, [element]);
    return element;
  });
  return { parts, elements };
}
