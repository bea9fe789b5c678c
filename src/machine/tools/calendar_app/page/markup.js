// The text of a description that is written in HTML. It is only ever a string here: nothing parses it into elements.

const BLOCK_TAGS = "blockquote div h1 h2 h3 h4 h5 h6 hr ol p pre table tr ul";
const OTHER_TAGS = `a abbr b big body br center code em font head html html-blob i img li meta o:p s small span strike
  strong sub sup tbody td tfoot th thead u wbr`;
// The engine puts a space into a tag that could load an image. Only known names count, so <ada@example.com> stays.
const TAG = new RegExp(`< ?(/?)(${`${BLOCK_TAGS} ${OTHER_TAGS}`.split(/\s+/).join("|")})(\\s[^<>]*)?/?>`, "gi");
const STYLE_SHEET = /< ?style\b[^<>]*>[^<]*<\/style>/gi;
/** @type {Record<string, string>} */
const ENTITIES = {
  ...{ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " ", ndash: "–", mdash: "—", hellip: "…", bull: "•" },
  ...{ lsquo: "‘", rsquo: "’", ldquo: "“", rdquo: "”", laquo: "«", raquo: "»", euro: "€", pound: "£", szlig: "ß" },
};
/** The combining marks of the entities for accented letters, such as &eacute;. @type {Record<string, string>} */
const ACCENTS = { grave: "\u0300", acute: "\u0301", circ: "\u0302", tilde: "\u0303", uml: "\u0308", cedil: "\u0327" };

/** Gives any other description as it is. A link's address follows its text. @param {string} description */
function readableText(description) {
  const tags = [...description.matchAll(TAG)];
  if (!tags.some(([, slash, name]) => slash || name.toLowerCase() === "br")) return description;
  const html = description.replace(STYLE_SHEET, "");
  let [text, copied, link] = ["", 0, ""];
  for (const { 0: whole, 1: slash, 2: tag, 3: attributes, index } of html.matchAll(TAG)) {
    text += withoutEntities(html.slice(copied, index));
    copied = index + whole.length;
    const name = tag.toLowerCase();
    const freshLine = text.endsWith("\n") ? "" : "\n";
    if (name === "br") text += "\n";
    else if (name === "li") text += slash ? "" : `${freshLine}• `;
    else if (name === "td" || name === "th") text += slash ? " " : "";
    else if (BLOCK_TAGS.split(" ").includes(name)) text += text.endsWith("• ") ? "" : freshLine;
    else if (name === "a") {
      if (slash && link && !text.endsWith(link.replace(/^(mailto|tel):/, ""))) text += ` (${link})`;
      link = withoutEntities(attributes?.match(/\bhref=["']?([^"'\s]*)/i)?.[1] ?? "");
    }
  }
  const lines = (text + withoutEntities(html.slice(copied))).split("\n").map((line) => line.trim());
  return lines
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** @param {string} html */
function withoutEntities(html) {
  return html.replace(/&(#x?[\da-f]{1,6}|[a-z]{2,8});/gi, (whole, /** @type {string} */ name) => {
    if (Object.hasOwn(ENTITIES, name)) return ENTITIES[name];
    if (Object.hasOwn(ACCENTS, name.slice(1))) return (name[0] + ACCENTS[name.slice(1)]).normalize();
    const code = name[0] === "#" ? Number(`0${name.slice(1)}`) : Number.NaN;
    if (!(code <= 0x10ffff)) return whole;
    // The engine takes controls and invisible characters out of a text, and an entity must not bring them back.
    return String.fromCodePoint(code).replace(/[^\P{C}\n]/u, "");
  });
}
