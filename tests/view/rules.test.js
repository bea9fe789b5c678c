// The page's pure rules, without a browser: `node --test rules.test.js` runs these alone.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const source = ["lanes", "blocks", "keys"]
  .map((name) => readFileSync(new URL(`../../src/machine/tools/calendar_app/page/${name}.js`, import.meta.url), "utf8"))
  .join("");
const names = "placeAcross, placeDown, hourHeightsFor, stopAfter";
const rules = new Function(`"use strict"; ${source}; return { ${names} };`)();

const LINE = 17;
const CHAT_COLUMN = 94;

/** Lays out a day of spans, each given as its start and its end in minutes, and whether it is another's. */
function layOut(times, width = CHAT_COLUMN) {
  const spans = times
    .map(([start, end, isOthers]) => ({ start, end, isOthers }))
    .sort((a, b) => a.start - b.start || b.end - a.end);
  const { blocks, counted } = rules.placeAcross(spans, { width, countWidth: 22 });
  const hourHeights = rules.hourHeightsFor([blocks], { hour: 48, line: LINE });
  const count = counted.reduce((sum, { members }) => sum + members.length, 0);
  return { cards: rules.placeDown(blocks, hourHeights, LINE), count, hourHeights };
}

const column = (cards, ...fields) => cards.map((card) => fields.map((field) => card[field]));

test("up to three at once stand side by side where both can be read, and else cascade", () => {
  const both = [
    [600, 660],
    [600, 660],
  ];
  assert.deepEqual(column(layOut(both, 160).cards, "left", "right", "top"), [
    [0, 80, 480],
    [80, 160, 480],
  ]);
  assert.deepEqual(column(layOut([...both, both[0]], 160).cards, "left", "top").flat(), [0, 480, 53, 480, 107, 480]);
  assert.deepEqual(column(layOut(both).cards, "left", "right", "top", "needsTime"), [
    [0, 94, 480, true],
    [8, 94, 511, true],
  ]);
});

test("the events of others are counted before any of the user's own", () => {
  const { cards, count } = layOut([...Array(3).fill([600, 690, true]), ...Array(2).fill([600, 660, false])]);
  assert.deepEqual([column(cards, "isOthers").flat(), count], [[true, false, false], 2]);
});

test("the title of a long block goes below a meeting that starts with it, and nothing moves", () => {
  const { cards } = layOut([
    [540, 1020],
    [540, 570],
  ]);
  assert.deepEqual(column(cards, "top", "titleTop"), [
    [432, 456],
    [432, 432],
  ]);
});

test("only an hour that is too low for its titles grows", () => {
  const quarters = [540, 555, 570, 585].map((start) => [start, start + 15]);
  const { hourHeights } = layOut([...quarters, [720, 735]]);
  assert.deepEqual(hourHeights, Array(24).fill(48).with(9, 68));
});

test("on any day no title is covered, each in a cascade has its time, nothing is lost, and three at once are all drawn", () => {
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let round = 0; round < 600; round++) {
    const times = Array.from({ length: 1 + below(12) }, () => {
      const start = [480, 1260][below(8) ? 0 : 1] + below(12) * [5, 15][below(2)];
      return [start, Math.min(1440, start + [1, 5, 15, 30, 45, 60, 90, 180, 480][below(9)]), below(3) === 0];
    });
    const width = [80, CHAT_COLUMN, 160, 680][below(4)];
    const { cards, count } = layOut(times, width);
    const day = JSON.stringify({ times, width });
    const mostAtOnce = Math.max(...times.map(([at]) => times.filter(([start, end]) => start <= at && at < end).length));
    assert.equal(cards.length + count, times.length, day);
    assert.ok(mostAtOnce > 3 || count === 0, day);
    const ownAlone = layOut(
      times.filter(([, , isOthers]) => !isOthers),
      width,
    );
    assert.equal(cards.filter(({ isOthers }) => !isOthers).length, ownAlone.cards.length, day);
    for (const [index, card] of cards.entries()) {
      const { left, right, titleTop, titleHeight } = card;
      const covers = (other) =>
        other.left < right && left < other.right && other.top < titleTop + titleHeight && titleTop < other.bottom;
      assert.ok(titleHeight >= LINE && !cards.slice(index + 1).some(covers), day);
      const clashes = (other) =>
        other.left < right && left < other.right && other.start < card.end && card.start < other.end;
      const isLowered =
        card.top > card.startsAt &&
        cards.slice(0, index).some((other) => clashes(other) && other.titleTop + other.least === card.top);
      if (isLowered || cards.slice(index + 1).some(clashes)) assert.ok(card.needsTime && titleHeight >= LINE + 14, day);
      assert.ok(card.top <= titleTop && titleTop + titleHeight <= card.bottom, day);
      assert.ok(left >= 0 && right <= width && (count > 0 || right - left >= 0.5 * Math.min(width, 94)), day);
    }
  }
});

test("the arrow keys stop at the edges of a week, and go from a small month on to its list", () => {
  const cell = (isListed) => ({ isListed, stops: [{ minutes: 0 }] });
  const cells = [...Array.from({ length: 14 }, () => cell(false)), cell(true), cell(true)];
  const indexAfter = (among, from, move) => {
    const stop = rules.stopAfter(among, among[from].stops[0], move);
    return among.findIndex(({ stops }) => stops.includes(stop));
  };
  for (const move of ["up", "down", "back"]) assert.equal(indexAfter(cells.slice(0, 7), 0, move), -1);
  assert.deepEqual(
    [2, 9, 14].map((from) => indexAfter(cells, from, "down")),
    [9, 14, 15],
  );
  assert.deepEqual(
    [14, 9].map((from) => indexAfter(cells, from, "up")),
    [13, 2],
  );
});
