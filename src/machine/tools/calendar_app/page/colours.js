// Giving each calendar a colour that looks like no other's. These rules touch no element.

const HEX_COLOUR = /^#(?:[\da-f]{3}$|[\da-f]{6}(?=(?:[\da-f]{2})?$))/i;
const SPARE_COLOURS =
  "#8b5cf6 #e8710a #0d9488 #db2777 #2563eb #16a34a #b8a000 #dc2626 #0891d2 #c026d3 #8a5a44 #6b7280".split(" ");
/** Two colours that are nearer than this in Oklab are hard to tell apart as thin stripes. */
const LEAST_COLOUR_DISTANCE = 0.07;
const AMPLE_COLOUR_DISTANCE = 0.12;

/** The hue and chroma in Oklab. Lightness is left out, as each theme evens it out. @param {string} hex */
function chromaOf(hex) {
  const digits = hex.length === 4 ? hex.slice(1).replace(/./g, "$&$&") : hex.slice(1);
  const [red, green, blue] = [0, 2, 4]
    .map((at) => Number.parseInt(digits.slice(at, at + 2), 16) / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  const long = Math.cbrt(0.4122 * red + 0.5363 * green + 0.0514 * blue);
  const medium = Math.cbrt(0.2119 * red + 0.6807 * green + 0.1074 * blue);
  const short = Math.cbrt(0.0883 * red + 0.2817 * green + 0.63 * blue);
  return [1.978 * long - 2.4286 * medium + 0.4506 * short, 0.0259 * long + 0.7828 * medium - 0.8087 * short];
}

/** @param {string} colour @param {string[]} others */
function distanceToNearest(colour, others) {
  const [a, b] = chromaOf(colour);
  return Math.min(...others.map(chromaOf).map(([otherA, otherB]) => Math.hypot(a - otherA, b - otherB)));
}

/**
 * Each keeps its own colour unless an earlier one looks like it. The others get the first spare that stands out, or the one that does so most.
 * @param {(string | undefined)[]} given What the servers say, which may be any text.
 * @param {string[]} taken The colours of the calendars that are known already.
 */
function distinctColours(given, taken) {
  const used = [...taken];
  const use = (/** @type {string} */ colour) => {
    used.push(colour);
    return colour;
  };
  const own = given.map((text) => {
    const colour = text?.match(HEX_COLOUR)?.[0];
    return colour && distanceToNearest(colour, used) >= LEAST_COLOUR_DISTANCE ? use(colour) : undefined;
  });
  const bestSpare = () => {
    const distances = SPARE_COLOURS.map((spare) => Math.min(AMPLE_COLOUR_DISTANCE, distanceToNearest(spare, used)));
    const greatest = Math.max(...distances);
    return SPARE_COLOURS[greatest > 0 ? distances.indexOf(greatest) : used.length % SPARE_COLOURS.length];
  };
  return own.map((colour) => colour ?? use(bestSpare()));
}
