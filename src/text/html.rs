//! Reads and extends an HTML description, which Outlook writes beside the plain one or in its
//! place.

use html5gum::{DefaultEmitter, Token, Tokenizer};

/// Elements whose content is not meant to be read.
const HIDDEN: [&str; 3] = ["script", "style", "title"];
/// Elements that begin a line.
const BLOCKS: [&str; 12] = [
    "br", "div", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "p", "tr",
];

/// Gives the words without their markup, with a line for each block. A link's address follows its
/// text.
pub fn text_of_html(html: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let is_among = |names: &[&str], name: &[u8]| names.iter().any(|known| known.as_bytes() == name);
    let (mut text, mut is_hidden, mut link) = (String::new(), false, None);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) if is_among(&BLOCKS, &tag.name) => text.push('\n'),
            Token::EndTag(tag) if is_among(&BLOCKS, &tag.name) => text.push('\n'),
            Token::StartTag(tag) if is_among(&["td", "th"], &tag.name) => text.push(' '),
            Token::StartTag(tag) if is_among(&HIDDEN, &tag.name) => is_hidden = true,
            Token::EndTag(tag) if is_among(&HIDDEN, &tag.name) => is_hidden = false,
            Token::StartTag(tag) if is_among(&["a"], &tag.name) => {
                link = tag
                    .attributes
                    .get(b"href".as_slice())
                    .map(|href| String::from_utf8_lossy(href).into_owned());
            }
            Token::EndTag(tag) if is_among(&["a"], &tag.name) => {
                if let Some(address) = link.take()
                    && !text.ends_with(&address)
                {
                    text.push_str(&format!(" ({address})"));
                }
            }
            Token::String(words) if !is_hidden => {
                text.push_str(&String::from_utf8_lossy(&words).replace('\n', " "))
            }
            _ => {}
        }
    }
    let lines = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Adds a paragraph at the end of the HTML's body.
pub fn html_with_paragraph(html: &str, paragraph: &str) -> String {
    let end = html
        .to_ascii_lowercase()
        .rfind("</body")
        .unwrap_or(html.len());
    let paragraph = quick_xml::escape::partial_escape(paragraph).replace('\n', "<br>");
    format!("{}<p>{paragraph}</p>{}", &html[..end], &html[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_words_lines_and_links_stay() {
        let html = "<html><head><style>p > a {}</style></head><BODY>\
                    <p>Door &amp; code\n<b>4711</b></p>\
                    <a href='https://example.test/map'>Map</a><br>1 &lt; 2</BODY></html>";
        assert_eq!(
            text_of_html(html),
            "Door & code 4711\nMap (https://example.test/map)\n1 < 2"
        );
        assert!(
            html_with_paragraph(html, "<b>\n&")
                .ends_with("2<p>&lt;b&gt;<br>&amp;</p></BODY></html>")
        );
    }
}
