//! Searches text while ignoring case, accents, invisible characters and spacing. To **fold** a text
//! is to remove those differences from it.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

use super::characters::{Alphabet, decompose, is_invisible};

/// The two ways in which people type ü, ö, ä, ø and å on a keyboard that lacks them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    /// Müller is Muller.
    Bare,
    /// Müller is Mueller.
    TwoLetters,
}

/// A text that is folded in each [`Spelling`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Folded {
    bare: String,
    two_letters: String,
}

impl Folded {
    fn new(text: &str) -> Self {
        let bare = fold(text, Spelling::Bare);
        let two_letters = if text.is_ascii() {
            bare.clone()
        } else {
            fold(text, Spelling::TwoLetters)
        };
        Self { bare, two_letters }
    }

    /// Whether the text holds something that is given in both spellings, in either of them.
    fn contains(&self, bare: &str, two_letters: &str) -> bool {
        self.bare.contains(bare) || self.two_letters.contains(two_letters)
    }
}

/// A query, folded once for any number of searches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SearchQuery(Folded);

impl SearchQuery {
    /// Folds `query`.
    pub fn new(query: &str) -> Self {
        Self(Folded::new(query))
    }

    /// Whether nothing is left to look for, so that every text would match.
    pub fn is_empty(&self) -> bool {
        self.0.bare.is_empty()
    }

    pub(super) fn has_each_word_in<'a>(&self, texts: impl Iterator<Item = &'a str>) -> bool {
        let texts: Vec<_> = texts.map(Folded::new).collect();
        let mut words = self.0.bare.split(' ').zip(self.0.two_letters.split(' '));
        words.all(|(bare, two_letters)| texts.iter().any(|text| text.contains(bare, two_letters)))
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        Folded::new(text).contains(&self.0.bare, &self.0.two_letters)
    }
}

/// Whether the two are equal in either spelling.
pub(super) fn are_same_words(one: &str, other: &str) -> bool {
    let (one, other) = (Folded::new(one), Folded::new(other));
    one.bare == other.bare || one.two_letters == other.two_letters
}

/// Puts text in lower case without accents, with one space between words and none at the ends.
fn fold(text: &str, spelling: Spelling) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii() {
            push_plain(&mut folded, c.to_ascii_lowercase(), spelling);
        } else if !is_invisible(c) {
            decompose(c, |part| {
                for lower in std::iter::once(part).default_case_fold() {
                    push_plain(&mut folded, lower, spelling);
                }
            });
        }
    }
    folded.truncate(folded.trim_end().len());
    // The text is composed again, or か would be found inside が, and 하 inside 한.
    if folded.is_ascii() {
        folded
    } else {
        folded.nfc().collect()
    }
}

/// Appends the plain form of a character that is already decomposed and in lower case.
fn push_plain(folded: &mut String, c: char, spelling: Spelling) {
    const DIAERESIS: char = '\u{308}';
    const RING: char = '\u{30A}';
    const TATWEEL: char = '\u{640}';
    let is_long = spelling == Spelling::TwoLetters;
    match c {
        '!'..='~' => folded.push(c),
        _ if c.is_whitespace() => {
            if !folded.is_empty() && !folded.ends_with(' ') {
                folded.push(' ');
            }
        }
        DIAERESIS if is_long && folded.ends_with(['a', 'o', 'u']) => folded.push('e'),
        RING if is_long && folded.ends_with('a') => folded.push('a'),
        'ø' if is_long => folded.push_str("oe"),
        _ if c.is_control() || c == TATWEEL || is_accent(c, folded.chars().next_back()) => {}
        // Unicode gives these no decomposition, but people type them so.
        'ø' => folded.push('o'),
        'ł' => folded.push('l'),
        'đ' | 'ð' => folded.push('d'),
        'ħ' => folded.push('h'),
        'ı' => folded.push('i'),
        'æ' => folded.push_str("ae"),
        'œ' => folded.push_str("oe"),
        'þ' => folded.push_str("th"),
        // Arabic, Persian and Urdu keyboards give different forms of kaf, yeh, heh and alef, and of
        // the digits.
        '\u{6A9}' | '\u{6AA}' => folded.push('\u{643}'),
        '\u{649}' | '\u{6CC}' | '\u{6D2}' => folded.push('\u{64A}'),
        '\u{629}' | '\u{6BE}' | '\u{6C1}' | '\u{6C3}' | '\u{6D5}' => folded.push('\u{647}'),
        '\u{671}' => folded.push('\u{627}'),
        '\u{660}'..='\u{669}' | '\u{6F0}'..='\u{6F9}' => {
            folded.extend(char::from_digit(u32::from(c) % 16, 10))
        }
        '‘' | '’' | 'ʼ' => folded.push('\''),
        '“' | '”' | '„' => folded.push('"'),
        '\u{2010}'..='\u{2015}' => folded.push('-'),
        _ => folded.push(c),
    }
}

/// Whether `mark` is one that people leave out when they type the letter `base`. The marks of
/// Japanese, Hindi or Thai make other letters, so they stay.
fn is_accent(mark: char, base: Option<char>) -> bool {
    const BREVE: char = '\u{306}';
    const HEBREW_HYPHEN: char = '\u{5BE}';
    match mark {
        // й is no more и than j is i.
        BREVE => base.and_then(Alphabet::of) != Some(Alphabet::Cyrillic),
        HEBREW_HYPHEN => false,
        '\u{300}'..='\u{36F}' | '\u{591}'..='\u{5C2}' | '\u{64B}'..='\u{655}' | '\u{670}' => true,
        _ => false,
    }
}
