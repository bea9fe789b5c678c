// Measuring what the browser has drawn.

import assert from "node:assert/strict";

export const boxesOf = (locator) =>
  locator.evaluateAll((all) => all.map((node) => node.getBoundingClientRect().toJSON()));

/** For each block, its day and the hours that it covers with its stem, to the nearest quarter. */
export function placesOf(locator) {
  return locator.evaluateAll((nodes) => {
    const hours = [...document.querySelectorAll(".gutter > div")].map((hour) => hour.getBoundingClientRect());
    const hourAt = (y) => {
      const hour = Math.max(
        0,
        hours.findLastIndex(({ top }) => top <= y),
      );
      return Math.abs(Math.round((hour + (y - hours[hour].top) / hours[hour].height) * 4) / 4);
    };
    return nodes.map((node) => {
      const { top, bottom } = node.getBoundingClientRect();
      const stem = node.matches(".lowered") ? Number.parseFloat(getComputedStyle(node, "::before").height) : 0;
      return [Number(node.parentElement.ariaLabel.match(/\d+/)), hourAt(top - stem), hourAt(bottom)];
    });
  });
}

export async function assertApart(locator) {
  const boxes = await boxesOf(locator);
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  assert.ok(boxes.length > 1);
  for (const box of boxes)
    assert.deepEqual(
      boxes.filter((other) => meet(box, other)),
      [box],
    );
}

export async function isInSight(view, locator) {
  const [[box], [head], [days]] = await Promise.all(
    [locator, view.frame.locator(".head"), view.frame.locator("#days")].map(boxesOf),
  );
  return (head?.bottom ?? days.top) <= box.top && box.bottom <= days.bottom;
}

/** For each block, its title or another part, and the start of it that can be seen: letters that nothing covers or cuts off. */
export function seenTitles(view, selector = ".block .title") {
  return view.frame.locator(selector).evaluateAll((titles) => {
    const scroller = document.getElementById("days");
    const { scrollTop } = scroller;
    const seen = titles.map((title) => {
      title.scrollIntoView({ block: "center" });
      const isSeen = (index) => {
        const letter = new Range();
        letter.setStart(title.firstChild, index);
        letter.setEnd(title.firstChild, index + 1);
        const { left, right, top, bottom } = letter.getBoundingClientRect();
        const points = [
          [left + 1, top + 3],
          [right - 1, bottom - 3],
        ];
        return points.every((point) => document.elementFromPoint(...point) === title);
      };
      const letters = title.textContent.split("");
      const cut = letters.findIndex((letter, index) => letter !== " " && !isSeen(index));
      return [title.textContent, cut < 0 ? title.textContent : title.textContent.slice(0, cut)];
    });
    scroller.scrollTop = scrollTop;
    return seen;
  });
}

/** The blocks that show less than `least` letters of a title that has them. */
export async function hiddenTitles(view, least = 4) {
  const titles = await seenTitles(view);
  assert.ok(titles.length > 0);
  return titles.filter(([title, seen]) => seen.length < Math.min(least, title.length));
}
