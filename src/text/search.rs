//! Search that ignores case, accents, invisible characters and spacing.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

use super::characters::{Alphabet, decompose, is_invisible};

/// A query, folded once for any number of searches.
#[derive(Clone, Debug)]
pub struct Needle(String);

impl Needle {
    /// Folds `query`.
    pub fn new(query: &str) -> Self {
        Self(fold(query))
    }

    /// Whether nothing is left to look for, so that every text would match.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has_each_word_in<'a>(&self, texts: impl Iterator<Item = &'a str>) -> bool {
        let folded: Vec<_> = texts.map(fold).collect();
        self.0.split(' ').all(|word| folded.iter().any(|text| text.contains(word)))
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        fold(text).contains(&self.0)
    }
}

/// Lower case without accents, with one space between words and none at the ends.
pub(super) fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii() {
            push_plain(&mut folded, c.to_ascii_lowercase());
        } else if !is_invisible(c) {
            decompose(c, |part| std::iter::once(part).default_case_fold().for_each(|c| push_plain(&mut folded, c)));
        }
    }
    folded.truncate(folded.trim_end().len());
    // Composed again, or か would be found inside が, and 하 inside 한.
    if folded.is_ascii() { folded } else { folded.nfc().collect() }
}

fn push_plain(folded: &mut String, c: char) {
    match c {
        '!'..='~' => folded.push(c),
        _ if c.is_whitespace() => {
            if !folded.is_empty() && !folded.ends_with(' ') {
                folded.push(' ');
            }
        }
        _ if c.is_control() || is_accent(c, folded.chars().next_back()) => {}
        // Unicode gives these no decomposition, but people type them so.
        'ø' => folded.push('o'),
        'ł' => folded.push('l'),
        'đ' | 'ð' => folded.push('d'),
        'ħ' => folded.push('h'),
        'ı' => folded.push('i'),
        'æ' => folded.push_str("ae"),
        'œ' => folded.push_str("oe"),
        'þ' => folded.push_str("th"),
        '‘' | '’' | 'ʼ' => folded.push('\''),
        '“' | '”' | '„' => folded.push('"'),
        '\u{2010}'..='\u{2015}' => folded.push('-'),
        _ => folded.push(c),
    }
}

/// Marks that people leave out when they type. Those of Japanese, Hindi or Thai make other letters, and stay.
fn is_accent(mark: char, base: Option<char>) -> bool {
    const BREVE: char = '\u{306}';
    const HEBREW_HYPHEN: char = '\u{5BE}';
    match mark {
        // й is no more и than j is i.
        BREVE => base.and_then(Alphabet::of) != Some(Alphabet::Cyrillic),
        HEBREW_HYPHEN => false,
        '\u{300}'..='\u{36F}' | '\u{591}'..='\u{5C2}' | '\u{64B}'..='\u{655}' => true,
        _ => false,
    }
}
