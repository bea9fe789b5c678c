//! The classes of characters that scrubbing, searching and inspecting agree on.

/// Whether Unicode requires a new line after this character (UAX #14).
pub(super) fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether a character shows nothing. Those are the controls other than white space, Unicode's
/// `Default_Ignorable_Code_Point`s, the annotation marks and the noncharacters.
#[inline]
pub(super) fn is_invisible(c: char) -> bool {
    if matches!(c, ' '..='~') {
        return false;
    } else if c.is_control() {
        return !c.is_whitespace();
    }
    let ends_a_plane = u32::from(c) & 0xFFFE == 0xFFFE;
    ends_a_plane
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FDD0}'..='\u{FDEF}'
            | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}'
            | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}' | '\u{1D173}'..='\u{1D17A}'
            | '\u{E0000}'..='\u{E0FFF}')
}

/// The ASCII character that an invisible tag character stands for. A model can read these; a person
/// cannot.
pub(super) fn tag_as_ascii(c: char) -> Option<char> {
    let ascii = u8::try_from(u32::from(c).checked_sub(0xE0000)?).ok()?;
    matches!(ascii, b' '..=b'~').then_some(char::from(ascii))
}

/// Whether a character may be an emoji. It checks the blocks that hold Unicode's
/// `Extended_Pictographic` characters and the skin tones.
pub(super) fn is_pictograph(c: char) -> bool {
    matches!(c,
        '©' | '®' | '‼' | '⁉' | '™' | 'ℹ' | '\u{2190}'..='\u{21FF}' | '\u{2300}'..='\u{23FF}' | 'Ⓜ'
        | '\u{25A0}'..='\u{27BF}' | '⤴' | '⤵' | '\u{2B00}'..='\u{2BFF}' | '〰' | '〽' | '㊗' | '㊙'
        | '\u{1F000}'..='\u{1FAFF}')
}

pub(super) fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}

pub(super) fn is_mongolian(c: char) -> bool {
    matches!(c, '\u{1820}'..='\u{18AA}')
}

/// Whether a character is of a script in which the invisible joiners are part of the spelling:
/// Arabic, Syriac, N'Ko, the scripts of India, Tibetan, Myanmar, Khmer or Mongolian.
pub(super) fn is_spelled_with_joiners(c: char) -> bool {
    let in_script = matches!(c,
        '\u{600}'..='\u{DFF}' | '\u{F00}'..='\u{109F}' | '\u{1780}'..='\u{18AF}'
        | '\u{FB50}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}');
    in_script && !is_invisible(c)
}

/// The three alphabets whose letters pass for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Alphabet {
    Latin,
    Greek,
    Cyrillic,
}

impl Alphabet {
    pub(super) fn of(c: char) -> Option<Self> {
        let alphabet = match c {
            'A'..='Z' | 'a'..='z' | '\u{C0}'..='\u{2AF}' | '\u{1E00}'..='\u{1EFF}' => Self::Latin,
            '\u{370}'..='\u{3FF}' | '\u{1F00}'..='\u{1FFF}' => Self::Greek,
            '\u{400}'..='\u{52F}' => Self::Cyrillic,
            _ => return None,
        };
        c.is_alphabetic().then_some(alphabet)
    }
}

/// Emits the compatibility decomposition (NFKD) of one character.
pub(super) fn decompose(c: char, mut emit: impl FnMut(char)) {
    match c {
        // These two ligatures are whole Arabic phrases, and would let a text grow elevenfold.
        '\u{FDFA}' | '\u{FDFB}' => emit(c),
        _ => unicode_normalization::char::decompose_compatible(c, emit),
    }
}
