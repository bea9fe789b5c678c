// The text of a description that is written in HTML. The browser parses it into a document of its own, which runs and
// loads nothing, and only a string comes out of that.

const BLOCK_TAG = /^(address|article|aside|blockquote|d[dlt]|div|footer|h[1-6r]|header|[ou]l|p|pre|section|table|tr)$/;
const UNREAD_TAG = /^(script|style|title)$/;
const STRUCK_TAG = /^(del|s|strike)$/;
/** An end tag, a block at the very start, or a line break that is not set off like a word. */
const SIGN_OF_HTML = /<\/[a-z][\w:-]*>|^\s*< ?(div|html|[ou]l|p)[\s>]|[^\s"'`(]<br ?\/?>|<br ?\/?>[^ "'`).,]/i;
/** The engine puts a space into a tag that could load an image. */
const DEFUSED_TAG = /< (?=(img|image|picture|source|style|svg)[\s/>]|[a-z][\w:-]*\s[^<>=]*=)/gi;
/** What is in angle brackets but no tag, such as <ada@example.com>. */
const NOT_A_TAG = /<(?!\/?[a-z][a-z\d-]*(:[a-z]+)?[\s/>]|[!?])/gi;

/** Turns a description in HTML into plain text, and gives any other as it is. @param {string} description */
function readableText(description) {
  if (!SIGN_OF_HTML.test(description)) return description;
  // The fields of a form, and the images of a document, can take the place of its properties by their names.
  const html = description
    .replace(DEFUSED_TAG, "<")
    .replace(NOT_A_TAG, "&lt;")
    .replace(/(?<=<\/?)form(?=[\s/>])/gi, "div");
  const body = document.querySelector.call(new DOMParser().parseFromString(`<body>${html}`, "text/html"), "body");
  // The engine takes controls and invisible characters out of a text, and an entity must not bring them back.
  const text = (body ? textWithin(body) : description).replace(/(?![\n\t\p{Join_Control}])[\p{Cc}\p{Cf}]/gu, "");
  return text
    .split("\n")
    .map((line) => line.trim())
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** Gives the text in an element, with each block and each item of a list on its own lines. @param {Element} parent */
function textWithin(parent) {
  let [text, number] = ["", parent instanceof HTMLOListElement ? parent.start : undefined];
  for (const node of parent.childNodes) {
    if (node instanceof Text) text += node.data;
    if (!(node instanceof Element)) continue;
    const freshLine = text.endsWith("\n") ? "" : "\n";
    if (node instanceof HTMLLIElement) {
      if (number !== undefined && node.hasAttribute("value")) number = node.value;
      text += `${freshLine}${number === undefined ? "•" : `${number++}.`} ${textOf(node).trim()}\n`;
    } else if (BLOCK_TAG.test(node.localName)) text += `${freshLine}${textOf(node).trim()}\n`;
    else text += textOf(node);
  }
  return text;
}

/**
 * Gives an element's text. It marks what is struck out, and puts a link's address after its text.
 * @param {Element} node
 */
function textOf(node) {
  const name = node.localName;
  if (UNREAD_TAG.test(name)) return "";
  if (name === "br") return "\n";
  const text = textWithin(node) + (name === "td" || name === "th" ? " " : "");
  const link = name === "a" && node.getAttribute("href");
  const whole = link && !text.endsWith(link.replace(/^(mailto|tel):/, "")) ? `${text} (${link})` : text;
  const isStruck = STRUCK_TAG.test(name) || /line-through/i.test(node.getAttribute("style") ?? "");
  return isStruck && whole.trim() ? whole.replace(/\S(.*\S)?/s, "[struck out: $&]") : whole;
}
