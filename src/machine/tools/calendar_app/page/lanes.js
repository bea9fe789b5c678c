// Placing things that overlap side by side. A span's end is exclusive.

/**
 * Gives each span the first lane that is free, in the order in which they come.
 * @template {Span} T
 * @param {T[]} spans
 */
function inLanes(spans) {
  /** @type {Span[][]} */
  const lanes = [];
  return spans.map((span) => {
    let lane = lanes.findIndex((taken) => !taken.some((other) => overlap(span, other)));
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(span);
    return { ...span, lane };
  });
}

/** @param {Span} one @param {Span} other */
function overlap(one, other) {
  return one.start < other.end && other.start < one.end;
}

/**
 * Groups the spans into runs in which each overlaps an earlier one.
 * @template {Span} T
 * @param {T[]} spans In order of their starts.
 */
function clustersOf(spans) {
  /** @type {(Span & {members: T[]})[]} */
  const clusters = [];
  for (const span of spans) {
    const latest = clusters.at(-1);
    if (latest && span.start < latest.end) {
      latest.members.push(span);
      latest.end = Math.max(latest.end, span.end);
    } else {
      clusters.push({ start: span.start, end: span.end, members: [span] });
    }
  }
  return clusters;
}
