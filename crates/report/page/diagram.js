// Paints one sheet of a drawing.

const LINE_SPACING = 1.18;
const ICON_FONT_SIZES = [10, 9, 8, 7];
const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));

/** @param {Label} label */
function paintLabel({ text, at: [x, y], anchor: [across, down], size }) {
  const lines = text.replace(/\s+$/, "").split(/\r?\n/);
  const top = y - down * lines.length * size * LINE_SPACING;
  const side = across < 0.3 ? "start" : across > 0.7 ? "end" : "middle";
  const spans = lines.map((line, index) => svg("tspan", { x, y: top + (index * LINE_SPACING + 0.93) * size }, line));
  return svg("text", { "font-size": size, "text-anchor": side }, spans);
}

/**
 * Breaks text between words and between the parts of a name, and makes it smaller until it fits.
 * @param {string} text
 * @param {number} width
 * @param {number} height
 */
function fitted(text, width, height) {
  for (const size of ICON_FONT_SIZES) {
    ruler.font = `${size}px Arial, Helvetica, sans-serif`;
    const fits = (/** @type {string} */ line) => ruler.measureText(line.trim()).width <= width;
    const lines = text.split("\n").flatMap((paragraph) => {
      const broken = [""];
      for (const word of paragraph.split(/(?<= )|(?<=[a-z])(?=[A-Z])/)) {
        const last = broken.length - 1;
        if (!broken[last] || fits(broken[last] + word)) broken[last] += word;
        else broken.push(word);
      }
      return broken.map((line) => line.trim());
    });
    const room = Math.max(1, Math.floor(height / (size * LINE_SPACING)));
    if (lines.length <= room && lines.every(fits)) return { text: lines.join("\n"), size };
    if (size !== ICON_FONT_SIZES.at(-1)) continue;
    const shortened = lines.slice(0, room).map((line, index) => {
      let kept = index === room - 1 && lines.length > room ? `${line}…` : line;
      while (kept.length > 2 && !fits(kept)) kept = `${kept.slice(0, -2)}…`;
      return kept;
    });
    return { text: shortened.join("\n"), size };
  }
  return { text, size: 0 };
}

/**
 * The middle of a shape that is a triangle.
 * @param {Shape} shape
 * @returns {Pair | null}
 */
function centroid({ outline }) {
  if (typeof outline !== "object" || outline.polygon.length !== 3) return null;
  return [sum(outline.polygon, ([x]) => x) / 3, sum(outline.polygon, ([, y]) => y) / 3];
}

/** @param {Shape} shape */
function paintText(shape) {
  if (!shape.text) return null;
  const [[left, top, width, height], middle] = [shape.frame, centroid(shape)];
  const room = middle ? fitted(shape.text, 0.68 * width, 0.5 * height) : fitted(shape.text, width - 3, height);
  return paintLabel({ ...room, at: middle ?? [left + width / 2, top + height / 2], anchor: [0.5, 0.5] });
}

/** @param {Shape} shape */
function paintOutline({ outline, frame: [x, y, width, height] }) {
  if (typeof outline === "object") return svg("polygon", { class: "outline", points: outline.polygon.join(" ") });
  const short = Math.min(width, height);
  const corner = { box: 2, bar: 0, passage: 0, rounded: 9, dashed: 9, pill: short / 2, ellipse: width / 2 }[outline];
  const ry = outline === "ellipse" ? height / 2 : corner;
  return svg("rect", { class: `outline ${outline}-outline`, x, y, width, height, rx: corner, ry });
}

/**
 * @param {Pair} at
 * @param {number} count
 */
function paintBadge([x, y], count) {
  const width = 7 + 5.5 * whole(count).length;
  const back = svg("rect", { x: x - width / 2, y: y - 6.5, width, height: 13, rx: 6.5 });
  return svg("g", "badge", back, paintLabel({ text: whole(count), at: [x, y], anchor: [0.5, 0.5], size: 9 }));
}

/** @param {Connector} connector */
function paintConnector({ points, is_curved, starts_at_dot, has_arrow, label }) {
  if (points.length < 2) return [];
  const d = `M${points[0]}${is_curved ? "C" : "L"}${points.slice(1).join(" ")}`;
  const [x, y] = points[points.length - 1];
  const [fromX, fromY] = points.findLast((point) => point[0] !== x || point[1] !== y) ?? [x - 1, y];
  const transform = `translate(${x} ${y}) rotate(${(Math.atan2(y - fromY, x - fromX) * 180) / Math.PI})`;
  return [
    svg("path", { class: "reach", d }),
    svg("path", { class: "line", d }),
    starts_at_dot && svg("circle", { class: "tip", cx: points[0][0], cy: points[0][1], r: is_curved ? 3 : 2 }),
    has_arrow && svg("path", { class: "tip", d: "M0 0L-7 3L-7 -3Z", transform }),
    label && paintLabel(label),
  ];
}

/**
 * Gives the picture, and the links that stand for each spot, which have no address yet.
 * @param {Sheet} sheet
 * @param {Atlas} atlas
 */
function paintSheet({ shapes, connectors, notes }, atlas) {
  /** @type {Map<Spot, SVGGraphicsElement[]>} */
  const elements = new Map();
  /** @type {SVGElement[]} */
  const badges = [];

  /**
   * @param {Shape | Connector} drawn
   * @param {string} classes
   * @param {string} title
   * @param {Pair | null} badgeAt
   * @param {Child[]} parts
   */
  function paintSpot(drawn, classes, title, badgeAt, parts) {
    const spot = atlas.spotOf(drawn);
    if (!spot) return svg("g", classes, parts);
    const tally = atlas.tally(spot.mutants);
    const element = svg("a", `${classes} ${heatOf(tally)}`, svg("title", {}, `${title}\n${verdictOf(tally)}`), parts);
    element.dataset.location = spot.location;
    elements.set(spot, [...(elements.get(spot) ?? []), element]);
    if (badgeAt && tally.survived) badges.push(paintBadge(badgeAt, tally.survived));
    return element;
  }

  const painted = shapes.map((shape) => {
    const [left, top, width, height] = shape.frame;

    const title = `${shape.name} (${shape.kind})${shape.opens ? ": click to open" : ""}`;
    const classes = `shape${shape.opens ? " opens" : ""}${shape.is_inactive ? " inactive" : ""}`;
    return paintSpot(
      shape,
      classes,
      title,
      [centroid(shape)?.[0] ?? left + width, top - (height < 20 ? 3 : 0)],
      [
        paintOutline(shape),
        ...(shape.strokes ?? []).map((line) => svg("polyline", { class: "icon", points: line.join(" ") })),
        paintText(shape),
        ...shape.labels.map(paintLabel),
      ],
    );
  });
  const lines = connectors.map((connector) => {
    const { place, points, is_curved } = connector;
    const title = is_curved ? (atlas.spotOf(connector)?.name ?? "") : `input ${place?.part} of ${place?.location}`;
    return paintSpot(
      connector,
      "connector",
      title,
      is_curved ? points[points.length >> 1] : null,
      paintConnector(connector),
    );
  });
  return { picture: svg("g", {}, svg("g", "notes", notes.map(paintLabel)), painted, lines, badges), elements };
}
