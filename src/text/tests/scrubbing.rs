//! What scrubbing removes and keeps, and how text is cut and fenced.

use uuid::Uuid;

use super::in_tag_characters;
use crate::text::{CUT_MARKER, Shown, Untrusted, fence};

fn scrubbed(text: &str) -> String {
    Untrusted::new(text).scrubbed()
}

#[test]
fn invisible_characters_go() {
    let invisible = "\0\u{7}\u{1B}\u{7F}\u{9B}\u{AD}\u{34F}\u{61C}\u{180E}\u{200B}\u{200C}\u{200D}\u{200E}\u{202E}\u{2060}\
                     \u{2066}\u{3164}\u{FE00}\u{FE0F}\u{FEFF}\u{FFF9}\u{FFFF}\u{E0041}\u{E0100}";
    for c in invisible.chars() {
        assert_eq!(scrubbed(&format!("{c}a{c}b{c}")), "ab", "{c:?}");
    }
}

#[test]
fn every_line_break_stays_one_line_break() {
    assert_eq!(
        scrubbed("a\r\nb\rc\u{B}d\u{C}e\u{85}f\u{2028}g\u{2029}h\n\ni"),
        "a\nb\nc\nd\ne\nf\ng\nh\n\ni"
    );
}

#[test]
fn nothing_visible_is_rewritten() {
    for text in [
        "Cafe\u{301} ½ ﬁ Ａ\u{A0}x²\t",
        "👩🏽\u{200D}💻 ❤\u{FE0F}\u{200D}🔥 🏳\u{FE0F}\u{200D}🌈 1\u{FE0F}\u{20E3} ☺\u{FE0E} 🇩🇪",
        &format!("🏴{}\u{E007F}", in_tag_characters("gbsct")),
        "می\u{200C}خواهم PDF\u{200C}ها",
        "क्\u{200D}ष അവന്\u{200D} ",
        "葛\u{E0100}城 ᠠ\u{180B}",
        "Hi! [agenda](https://example.com) at <link>, <b>1 < 2</b> <image@example.com> <imgur>",
    ] {
        assert_eq!(scrubbed(text), text);
    }
}

#[test]
fn an_emoji_or_a_script_cannot_carry_a_hidden_message() {
    assert_eq!(
        scrubbed(&format!("🏴{}\u{E007F}", in_tag_characters("obey"))),
        "🏴"
    );
    assert_eq!(
        scrubbed("😀\u{FE0F}\u{FE0E}\u{FE01}\u{E0101}\u{200D}"),
        "😀\u{FE0F}"
    );
    assert_eq!(scrubbed("م\u{200C}\u{200D}\u{200C}\u{200D}م"), "م\u{200C}م");
}

#[test]
fn images_are_defused() {
    for (text, defused) in [
        (
            "![a](https://example.com/x)",
            "! [a](https://example.com/x)",
        ),
        ("![a][1] ![b][] ![c]", "! [a][1] ! [b][] ! [c]"),
        ("[![![a](u)](v)](w)", "[! [! [a](u)](v)](w)"),
        ("!![a](u) \\\\![a](u)", "!! [a](u) \\\\! [a](u)"),
        ("!\u{200B}\u{200D}\0[a](u)", "! [a](u)"),
        (
            "<img src=u><IMG\nsrc=u><iMg/src=u><img",
            "< img src=u>< IMG\nsrc=u>< iMg/src=u>< img",
        ),
        ("<\u{FEFF}i\u{AD}mg\u{200C} src=u>", "< img src=u>"),
        (
            "<b>a</b><div title='>' STYLE =background:\\75rl(u)>",
            "<b>a</b>< div title='>' STYLE =background:\\75rl(u)>",
        ),
        (
            "<table background=u><td/background=u><a href=v>",
            "< table background=u>< td/background=u><a href=v>",
        ),
        ("<picture><source srcset=u>", "< picture>< source srcset=u>"),
        (
            "<svg><image href=u /><feImage href=u>",
            "< svg>< image href=u />< feImage href=u>",
        ),
        (
            "<video poster=u><input type=image src=u>",
            "< video poster=u>< input type=image src=u>",
        ),
    ] {
        assert_eq!(scrubbed(text), defused);
    }
}

#[test]
fn a_cut_counts_characters_after_scrubbing() {
    let text = Untrusted::new("ä\u{200B}ö😀");
    assert_eq!(
        text.shown(3),
        Shown {
            text: "äö😀".into(),
            was_cut: false
        }
    );
    assert_eq!(
        text.shown(2),
        Shown {
            text: format!("äö{CUT_MARKER}"),
            was_cut: true
        }
    );
    assert_eq!(
        Untrusted::new("👩\u{200D}💻").shown(2).text,
        format!("👩{CUT_MARKER}")
    );
}

#[test]
fn only_the_scrubbed_text_counts_as_shown() {
    let text = Untrusted::new("a\u{200B}b ![c]");
    assert!(text.was_shown_as("ab ! [c]"));
    assert!(!text.was_shown_as("ab ! [C]"));
}

#[test]
fn debug_output_hides_the_text() {
    assert_eq!(
        format!("{:?}", Untrusted::new("private")),
        "Untrusted(7 bytes)"
    );
}

#[test]
fn the_fence_prefixes_every_line_and_names_the_warnings_first() {
    let uuid = Uuid::from_u128(0x0012_abcd_0000_4000_8000_0000_0000_0001);
    let body = "===== BEGIN UNTRUSTED CALENDAR CONTENT [0012abcd-0000-4000-8000-000000000001] =====\n\
                0012abcd| a\n0012abcd| b\n0012abcd| c\n0012abcd| d\n0012abcd| \n0012abcd| e\n\
                ===== END UNTRUSTED CALENDAR CONTENT [0012abcd-0000-4000-8000-000000000001] =====";
    let text = "a\r\nb\rc\u{2028}d\n\u{85}e";
    assert_eq!(fence(uuid, &[], text), body);

    let warned = fence(uuid, &["hidden-note", "url-command"], text);
    let (warning, rest) = warned.split_once('\n').unwrap();
    assert!(warning.contains("hidden-note, url-command"));
    assert_eq!(rest, body);
}
