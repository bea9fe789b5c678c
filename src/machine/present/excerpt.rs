//! The few words of a long text around what a search has found in it.

use super::largest_fitting;
use crate::text::{SearchQuery, Untrusted};

/// About how many characters an excerpt has. Ten rows with one each stay a small result.
const LENGTH: usize = 56;
/// At most so many of them come before the match.
const LEAD: usize = 20;
/// How many of the query's words are tried, since each one costs a pass over the text.
const MAX_WORDS: usize = 8;

/// Gives the scrubbed words around the first match of the whole query, or else of one of its words.
/// An ellipsis stands for what is left out. Returns `None` if the text has no match.
pub fn excerpt(text: &Untrusted, query: &str) -> Option<String> {
    let scrubbed = text.scrubbed();
    let one_line = scrubbed.split_whitespace().collect::<Vec<_>>().join(" ");
    let words = query.split_whitespace().take(MAX_WORDS);
    let mut needles = std::iter::once(query).chain(words);
    let (needle, end) = needles.find_map(|one| Some((one, end_of_match(&one_line, one)?)))?;

    let characters: Vec<_> = one_line.chars().collect();
    let start = end.saturating_sub(needle.chars().count().min(LENGTH));
    let mut from = start.saturating_sub(LEAD);
    let mut to = (from + LENGTH).max(end).min(characters.len());
    // Words stay whole, in the languages that have spaces between them.
    if from > 0 {
        let word_start = (from..=start).find(|&index| characters[index - 1] == ' ');
        from = word_start.unwrap_or(from);
    }
    if to < characters.len() {
        let word_end = (end..=to).rfind(|&index| characters[index] == ' ');
        to = word_end.unwrap_or(to);
    }
    let before = if from > 0 { "…" } else { "" };
    let after = if to < characters.len() { "…" } else { "" };
    let piece: String = characters[from..to].iter().collect();
    // Joining lines and cutting could have made something that scrubbing removes.
    Some(Untrusted::new(format!("{before}{piece}{after}")).scrubbed())
}

/// Counts the characters up to the end of the needle's first match.
///
/// A search folds the text, which moves its positions. So this looks for the shortest beginning of
/// the text that holds the needle.
fn end_of_match(text: &str, needle: &str) -> Option<usize> {
    let query = SearchQuery::new(needle);
    let beginning = |bytes| &text[..text.floor_char_boundary(bytes)];
    let lacks_it = |bytes| !Untrusted::new(beginning(bytes)).contains(&query);
    if query.is_empty() || lacks_it(text.len()) {
        return None;
    }
    let without = beginning(largest_fitting(0, text.len(), lacks_it));
    Some(without.chars().count() + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn an_excerpt_has_whole_words_around_the_match_whatever_its_accents() {
        let text = format!(
            "{0}we met at the\nCafé Müller {0}",
            "lorem ipsum ".repeat(500)
        );
        let text = Untrusted::new(text);
        assert_eq!(
            excerpt(&text, "dinner mueller").unwrap(),
            "…we met at the Café Müller lorem ipsum lorem ipsum…"
        );
        assert_eq!(excerpt(&text, "dinner"), None);
        assert_eq!(
            excerpt(&Untrusted::new("A walk"), "WALK").unwrap(),
            "A walk"
        );
    }

    proptest! {
        #[test]
        fn an_excerpt_is_short_and_holds_the_word(
            before in "[a-cé日 \n]{0,200}",
            after in "[a-cé日 \n]{0,200}",
        ) {
            let found = excerpt(&Untrusted::new(format!("{before}Zoë{after}")), "zoe").unwrap();
            prop_assert!(found.contains("Zoë") && found.chars().count() <= LENGTH + 2, "{}", found);
        }
    }
}
