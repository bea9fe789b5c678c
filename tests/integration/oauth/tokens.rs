//! The token endpoint, and which tokens are accepted for how long.

use super::{DAY, HOUR, MINUTE, MOMENT};
use crate::support::oauth::{BASE, CHALLENGE, Fields, Site, VERIFIER};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use caldav_mcp::oauth::Access::{Read, ReadWrite};
use caldav_mcp::oauth::{FormatError, Grants};
use sha2::{Digest, Sha256};

#[test]
fn a_code_needs_its_verifier_redirect_and_resource_and_a_wrong_try_does_not_spoil_it() {
    let mut site = Site::default();
    let code = site.code(ReadWrite);
    let cases: [(Fields, _); 10] = [
        (&[("code_verifier", "")], "invalid_request"),
        (&[("code_verifier", VERIFIER); 2], "invalid_request"),
        (
            &[("code_verifier", &VERIFIER.to_lowercase())],
            "invalid_grant",
        ),
        (&[("code_verifier", CHALLENGE)], "invalid_grant"),
        (&[("redirect_uri", "no address")], "invalid_grant"),
        (
            &[("redirect_uri", "http://127.0.0.1:4001/callback")],
            "invalid_grant",
        ),
        (
            &[("resource", "https://other.example.test/mcp")],
            "invalid_target",
        ),
        (&[("client_id", "another")], "invalid_client"),
        (
            &[("grant_type", "client_credentials")],
            "unsupported_grant_type",
        ),
        (&[("grant_type", "")], "invalid_request"),
    ];
    for (changes, error) in cases {
        assert_eq!(
            site.redeem(&code, changes).unwrap_err(),
            error,
            "{changes:?}"
        );
    }
    let resource = format!("{BASE}/mcp");
    let right = [("resource", &*resource), ("client_id", "caldav-mcp")];
    let tokens = site.redeem(&code, &right).unwrap();
    assert_eq!(site.access(&tokens.access), Some(ReadWrite));
}

#[test]
fn a_client_of_oauth_2_1_need_not_repeat_its_redirect_address() {
    let mut site = Site::default();
    let code = site.code(Read);
    let without_proof = [("redirect_uri", ""), ("code_verifier", CHALLENGE)];
    assert!(site.redeem(&code, &without_proof).is_err());
    let tokens = site.redeem(&code, &[("redirect_uri", "")]).unwrap();
    assert_eq!(site.access(&tokens.access), Some(Read));
}

#[test]
fn a_verifier_has_43_to_128_characters() {
    for (length, is_taken) in [(42, false), (43, true), (128, true), (129, false)] {
        let (mut site, verifier) = (Site::default(), "v".repeat(length));
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
        let pairing_code = site.pair(Read);
        let code = site.approve(&pairing_code, &[("code_challenge", &challenge)]);
        let outcome = site.redeem(&code.unwrap(), &[("code_verifier", &verifier)]);
        assert_eq!(outcome.is_ok(), is_taken, "{length}");
    }
}

#[test]
fn a_code_works_for_a_minute_and_its_second_use_revokes_what_the_first_gave() {
    let mut site = Site::default();
    let [timely, late] = [(); 2].map(|()| site.code(Read));
    site.wait(MINUTE - MOMENT);
    let tokens = site.redeem(&timely, &[]).unwrap();
    site.wait(MOMENT);
    assert_eq!(site.redeem(&late, &[]).unwrap_err(), "invalid_grant");

    assert!(
        site.redeem(&timely, &[("code_verifier", CHALLENGE)])
            .is_err()
    );
    assert_eq!(site.access(&tokens.access), Some(Read));
    assert_eq!(site.redeem(&timely, &[]).unwrap_err(), "invalid_grant");
    assert_eq!(site.access(&tokens.access), None);
}

#[test]
fn an_access_token_lasts_seven_days_also_across_a_refresh_and_a_restart() {
    let mut site = Site::default();
    let first = site.sign_in(Read);
    assert_eq!(first.expires_in, 7 * DAY.as_secs());
    site.wait(7 * DAY - MOMENT);
    let second = site.refresh(&first.refresh).unwrap();
    site.restart(BASE, ReadWrite);
    assert_eq!(site.access(&first.access), Some(Read));
    site.wait(MOMENT);
    assert_eq!(site.access(&first.access), None);
    assert_eq!(site.access(&second.access), Some(Read));
}

#[test]
fn a_replaced_refresh_token_gets_the_current_tokens_for_an_hour_and_then_revokes_its_grant() {
    let mut site = Site::default();
    let (first, bystander) = (site.sign_in(Read), site.sign_in(Read));
    site.wait(DAY);
    let second = site.refresh(&first.refresh).unwrap();
    assert_ne!(second.refresh, first.refresh);
    assert_eq!(site.refresh(&first.refresh).unwrap(), second);

    site.wait(HOUR - MOMENT);
    let third = site.refresh(&second.refresh).unwrap();
    assert_eq!(site.refresh(&first.refresh).unwrap(), third);
    site.wait(MOMENT);
    assert_eq!(
        site.refresh(&second.refresh).unwrap().refresh,
        third.refresh
    );
    assert_eq!(site.refresh(&first.refresh).unwrap_err(), "invalid_grant");
    assert_eq!(site.refresh(&third.refresh).unwrap_err(), "invalid_grant");
    assert_eq!(site.access(&third.access), None);
    assert_eq!(site.access(&bystander.access), Some(Read));
}

#[test]
fn refreshing_without_end_does_not_grow_the_grant() {
    let mut site = Site::default();
    let mut tokens = site.sign_in(Read);
    let sizes = [(); 2].map(|()| {
        for _ in 0..100 {
            tokens = site.refresh(&tokens.refresh).unwrap();
        }
        site.grants.encode().len()
    });
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn a_grant_lapses_after_ninety_days_without_use() {
    let mut site = Site::default();
    let [used, unused] = [(); 2].map(|()| site.sign_in(Read));
    site.wait(MINUTE);
    site.access(&used.access);
    site.wait(90 * DAY - MINUTE);
    assert_eq!(site.refresh(&unused.refresh).unwrap_err(), "invalid_grant");
    assert!(site.refresh(&used.refresh).is_ok());
    assert_eq!(site.grants.live(site.now).count(), 1);
}

#[test]
fn a_secret_is_good_only_unchanged_and_as_what_it_is() {
    let mut site = Site::default();
    let code = site.code(Read);
    assert!(site.access(&code).is_none() && site.refresh(&code).is_err());
    let tokens = site.redeem(&code, &[]).unwrap();
    assert!(site.access(&tokens.refresh).is_none() && site.refresh(&tokens.access).is_err());
    assert!(site.redeem(&tokens.refresh, &[]).is_err());
    let changed = |token: &str, index: usize| {
        let other = if &token[index..=index] == "2" { 3 } else { 2 };
        format!("{}{other}{}", &token[..index], &token[index + 1..])
    };
    for index in 0..tokens.access.len() {
        assert_eq!(site.access(&changed(&tokens.access, index)), None);
        assert_eq!(site.access(&tokens.access[..index]), None);
    }
    for index in 0..tokens.refresh.len() {
        assert!(site.refresh(&changed(&tokens.refresh, index)).is_err());
    }
    assert_eq!(site.access(&tokens.access), Some(Read));
}

#[test]
fn no_secret_is_good_at_another_address_that_shares_the_grants() {
    let mut site = Site::default();
    let (tokens, code, pairing_code) = (site.sign_in(Read), site.code(Read), site.pair(Read));
    for (base, is_good) in [("https://other.example.test", false), (BASE, true)] {
        site.restart(base, ReadWrite);
        let outcomes = [
            site.access(&tokens.access).is_some(),
            site.refresh(&tokens.refresh).is_ok(),
            site.redeem(&code, &[]).is_ok(),
            site.approve(&pairing_code, &[]).is_some(),
        ];
        assert_eq!(outcomes, [is_good; 4]);
    }
}

#[test]
fn a_grant_only_reads_while_the_settings_allow_no_more() {
    let mut site = Site::default();
    let tokens = site.sign_in(ReadWrite);
    for most in [Read, ReadWrite] {
        site.restart(BASE, most);
        assert_eq!(site.access(&tokens.access), Some(most));
    }
}

#[test]
fn wrong_secrets_are_slowed_down_change_nothing_and_never_hold_up_a_right_one() {
    let wrong_tries: [fn(&mut Site); 4] = [
        |site| assert!(site.approve("wrong", &[]).is_none()),
        |site| assert!(site.redeem("wrong", &[]).is_err()),
        |site| assert!(site.refresh("wrong").is_err()),
        |site| assert!(site.access("wrong").is_none()),
    ];
    for try_wrong in wrong_tries {
        let mut site = Site::default();
        let pairing_code = site.pair(Read);
        let before = site.grants.clone();
        for count in 1..=100 {
            try_wrong(&mut site);
            assert_eq!(site.delay.as_secs(), if count <= 10 { 0 } else { 2 });
        }
        assert!(site.grants == before);

        let code = site.approve(&pairing_code, &[]).unwrap();
        assert!(site.delay.is_zero());
        let tokens = site.redeem(&code, &[]).unwrap();
        assert!(site.delay.is_zero() && site.access(&tokens.access).is_some());
        site.wait(MINUTE);
        try_wrong(&mut site);
        assert!(site.delay.is_zero());
    }
}

#[test]
fn stored_grants_of_another_format_are_refused() {
    let stored = Grants::default().encode();
    assert_eq!(stored, r#"{"format":1,"pairing":null,"grants":[]}"#);
    for (text, error) in [
        (&*stored.replace('1', "2"), FormatError::Newer),
        (&stored[..20], FormatError::Damaged),
        (r#"{"format":1}"#, FormatError::Damaged),
        ("[]", FormatError::Damaged),
    ] {
        assert_eq!(Grants::decode(text.as_bytes()).err(), Some(error));
    }
}
