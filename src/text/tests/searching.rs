//! Which spellings a search treats as the same.

use crate::text::{SearchQuery, Untrusted};

fn finds(text: &str, query: &str) -> bool {
    Untrusted::new(text).contains(&SearchQuery::new(query))
}

#[test]
fn spellings_of_one_word_find_each_other() {
    for spellings in [
        &[
            "über",
            "Uber",
            "ÜBER",
            "u\u{308}ber",
            "ü\u{AD}b\u{200B}er",
            "ＵＢＥＲ",
        ][..],
        &["Dr. Müller", "dr. mueller", "DR. MU\u{308}LLER"],
        &["Åse Sørbø Köln Bär", "aase soerboe koeln baer"],
        &[
            "\u{643}\u{631}\u{64A}\u{645} \u{663}",
            "\u{6A9}\u{631}\u{6CC}\u{640}\u{645} \u{6F3}",
            "كريم 3",
        ],
        &["فاطمة", "فاطمه", "فاطمہ"],
        &["Straße", "STRASSE", "STRAẞE"],
        &["οδός", "ΟΔΟΣ", "οδοσ"],
        &["Søren Łódź Đà Nẵng", "soren lodz da nang"],
        &["İzmir ılık", "IZMIR ILIK"],
        &["Ёлка", "елка"],
        &["team sync", " Team \r\n\t sync ", "team\u{A0}\u{200B} sync"],
        &["Ann’s 1–1", "ann's 1-1"],
        &["が", "か\u{3099}"],
        &["ｶﾞ", "ガ"],
        &["مُحَمَّد", "محمد"],
    ] {
        for (text, query) in spellings
            .iter()
            .flat_map(|text| spellings.iter().map(move |query| (text, query)))
        {
            assert!(finds(&format!("({text})"), query), "{query} in {text}");
            assert!(
                Untrusted::new(*text).same_words_as(query),
                "{text} and {query}"
            );
        }
    }
}

#[test]
fn marks_that_make_another_letter_are_kept() {
    for (one, other) in [
        ("が", "か"),
        ("パン", "ハン"),
        ("कुल", "कल"),
        ("ข้าว", "ขาว"),
        ("한", "하"),
        ("мой", "мои"),
    ] {
        assert!(
            !finds(one, other) && !finds(other, one),
            "{one} and {other}"
        );
    }
}

#[test]
fn each_word_may_have_its_own_spelling_and_an_e_is_not_dropped() {
    assert!(Untrusted::contain_all_words(
        &[Untrusted::new("Jürgen Müller")],
        &SearchQuery::new("mueller jurgen")
    ));
    assert!(!finds("Poet", "pot") && !finds("Pot", "poet"));
}

#[test]
fn a_part_is_found_but_is_not_the_same_words() {
    assert!(finds("Dentist at nine", "TIST"));
    assert!(!finds("Dentist at nine", "atnine"));
    assert!(!Untrusted::new("Dentist at nine").same_words_as("dentist"));
}

#[test]
fn a_query_of_nothing_visible_is_empty() {
    assert!(SearchQuery::new(" \u{200B}\n\u{301}").is_empty());
    assert!(!SearchQuery::new("-").is_empty());
}
