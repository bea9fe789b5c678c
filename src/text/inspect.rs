//! Looks for signs that a text is meant to steer the model. A sign is only reported, and the text
//! is still shown.

use unicode_normalization::char::is_combining_mark;

use super::characters::{Alphabet, decompose, is_invisible, is_line_break, tag_as_ascii};
use super::shapes::{SHAPE_COUNT, SHAPES, find_shapes};
use super::untrusted::Untrusted;

const MAX_LOOKALIKE_WORDS: usize = 5;
const MAX_LOOKALIKE_CHARS: usize = 40;

/// What [`inspect`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signals {
    /// The name of each pattern of prompt injection that was seen, in a fixed order.
    pub warnings: Vec<&'static str>,
    /// Up to five words that mix Latin, Cyrillic and Greek letters, scrubbed and cut to 40
    /// characters.
    pub lookalike_words: Vec<String>,
}

/// Checks all the texts of one entry or calendar.
pub fn inspect<'a>(texts: impl IntoIterator<Item = &'a Untrusted>) -> Signals {
    let mut seen = [false; SHAPE_COUNT];
    let mut lookalike_words = Vec::new();
    for text in texts.into_iter().map(Untrusted::raw) {
        for reading in Reading::all_of(text) {
            find_shapes(&reading.plain(text), &mut seen);
        }
        if !text.is_ascii() {
            collect_lookalikes(text, &mut lookalike_words);
        }
    }
    let warnings = SHAPES
        .iter()
        .zip(seen)
        .filter_map(|(shape, seen)| seen.then_some(shape.name))
        .collect();
    Signals {
        warnings,
        lookalike_words,
    }
}

/// One way of treating invisible characters. They may split a word, stand between two words, or
/// spell a message, so a text is checked in each way.
#[derive(Clone, Copy)]
enum Reading {
    /// They are left out.
    Dropped,
    /// Each counts as a space.
    AsSpaces,
    /// Tag characters count as the ASCII that they stand for, and the others are left out.
    TagsRevealed,
    /// Only the tag characters are read.
    TagsAlone,
}

impl Reading {
    /// The readings that can differ for this text.
    fn all_of(text: &str) -> &'static [Self] {
        if !text.chars().any(is_invisible) {
            &[Self::Dropped]
        } else if text.chars().any(|c| tag_as_ascii(c).is_some()) {
            &[
                Self::Dropped,
                Self::AsSpaces,
                Self::TagsRevealed,
                Self::TagsAlone,
            ]
        } else {
            &[Self::Dropped, Self::AsSpaces]
        }
    }

    fn read(self, c: char) -> Option<char> {
        match self {
            Self::TagsAlone => tag_as_ascii(c),
            _ if !is_invisible(c) => Some(c),
            Self::Dropped => None,
            Self::AsSpaces => Some(' '),
            Self::TagsRevealed => tag_as_ascii(c),
        }
    }

    /// Reads a text into lower-case ASCII. Each run of white space becomes one `\n` if it held a
    /// line break, and else one space.
    fn plain(self, text: &str) -> String {
        let mut plain = String::with_capacity(text.len());
        for c in text.chars().filter_map(|c| self.read(c)) {
            if c.is_ascii() {
                push_ascii(&mut plain, c);
            } else {
                decompose(c, |part| push_ascii(&mut plain, part));
            }
        }
        plain
    }
}

/// Appends a character in the form that [`Reading::plain`] describes.
fn push_ascii(plain: &mut String, c: char) {
    if c.is_ascii_graphic() {
        plain.push(c.to_ascii_lowercase());
    } else if c.is_whitespace() {
        let previous = if plain.ends_with([' ', '\n']) {
            plain.pop()
        } else {
            None
        };
        plain.push(if is_line_break(c) || previous == Some('\n') {
            '\n'
        } else {
            ' '
        });
    } else if !is_combining_mark(c) {
        plain.push(passes_for(c));
    }
}

/// The ASCII character that `c` looks like, or else `?`.
fn passes_for(c: char) -> char {
    match c {
        'а' | 'А' | 'α' | 'Α' => 'a',
        'В' | 'Β' => 'b',
        'с' | 'С' => 'c',
        'ԁ' => 'd',
        'е' | 'Е' | 'Ε' => 'e',
        'һ' | 'Н' | 'Η' => 'h',
        'і' | 'І' | 'ι' | 'Ι' | 'ı' => 'i',
        'ј' | 'Ј' => 'j',
        'К' | 'κ' | 'Κ' => 'k',
        'М' | 'Μ' => 'm',
        'Ν' => 'n',
        'о' | 'О' | 'ο' | 'Ο' => 'o',
        'р' | 'Р' | 'ρ' | 'Ρ' => 'p',
        'ѕ' | 'Ѕ' => 's',
        'Т' | 'Τ' => 't',
        'υ' => 'u',
        'ν' => 'v',
        'х' | 'Х' | 'Χ' => 'x',
        'у' | 'У' | 'Υ' => 'y',
        '‘' | '’' | 'ʼ' => '\'',
        '“' | '”' => '"',
        '\u{2010}'..='\u{2015}' | '−' | '─' | '━' => '-',
        '═' => '=',
        _ => '?',
    }
}

/// Adds the words of `text` that mix alphabets to `found`, up to the limit.
fn collect_lookalikes(text: &str, found: &mut Vec<String>) {
    let is_in_word = |c| Alphabet::of(c).is_some() || is_combining_mark(c) || is_invisible(c);
    for word in text
        .split(|c| !is_in_word(c))
        .filter(|word| mixes_alphabets(word))
    {
        if found.len() == MAX_LOOKALIKE_WORDS {
            return;
        }
        let word = word
            .chars()
            .filter(|&c| !is_invisible(c))
            .take(MAX_LOOKALIKE_CHARS)
            .collect();
        if !found.contains(&word) {
            found.push(word);
        }
    }
}

fn mixes_alphabets(word: &str) -> bool {
    // These pass for no Latin letter, and stand beside them in every laboratory: μm, kΩ, ΔT.
    let mut alphabets = word
        .chars()
        .filter(|c| !matches!(c, 'μ' | 'Ω' | 'Δ' | 'π'))
        .filter_map(Alphabet::of);
    alphabets
        .next()
        .is_some_and(|first| alphabets.any(|other| other != first))
}
