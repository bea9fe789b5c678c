//! A feed's link as people copy it.

use url::Url;

/// Reads the link of a feed. `webcal://` and `webcals://` mean `https://`. It gives `None` for text
/// that is not one web address.
pub fn parse_link(text: &str) -> Option<Url> {
    // Mail programs put a link in angle brackets, and some ways of setting a variable keep quotes.
    let text = text.trim().trim_matches(['<', '>', '"', '\'']);
    let (scheme, rest) = text.split_once("://")?;
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "https" | "webcal" | "webcals" => "https",
        "http" => "http",
        _ => return None,
    };
    // The URL parser drops line breaks, and so would make one link of two.
    if rest.contains(char::is_control) {
        return None;
    }
    let mut link = Url::parse(&format!("{scheme}://{rest}")).ok()?;
    link.set_fragment(None);
    Some(link)
}

/// Whether a URL ends as the name of a calendar file does.
pub fn names_a_file(url: &Url) -> bool {
    url.path().to_ascii_lowercase().ends_with(".ics")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_copying_a_link_gives_the_same() {
        for text in [
            "https://example.test/published/2/KEY?a=1",
            "webcal://example.test/published/2/KEY?a=1",
            "WEBCALS://Example.test:443/published/2/KEY?a=1#today",
            " <https://example.test/published/2/KEY?a=1>\r\n",
            "\"webcal://example.test/published/2/KEY?a=1\"",
        ] {
            let link = parse_link(text).map(String::from);
            let expected = "https://example.test/published/2/KEY?a=1";
            assert_eq!(link.as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn only_one_web_address_is_a_link() {
        for text in [
            "",
            "example.test/a.ics",
            "file:///home/ada/a.ics",
            "https://",
            "https://example.test/a.ics\nhttps://example.test/b.ics",
        ] {
            assert_eq!(parse_link(text), None, "{text}");
        }
    }
}
