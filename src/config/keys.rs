//! The keys of the settings file, and the variable that each stands for.

/// Besides a string, which means what it would in the variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Text,
    Secret,
    Path,
    /// A number, `true` or `false`.
    Literal,
    List,
    /// An empty one must not pass for "no limit".
    AllowList,
}

pub type Keys = &'static [(&'static str, Takes)];

pub const OF_AN_ACCOUNT: Keys = &[
    ("url", Takes::Text),
    ("username", Takes::Text),
    ("password", Takes::Secret),
    ("password_file", Takes::Path),
    ("token", Takes::Secret),
    ("token_file", Takes::Path),
    ("calendars", Takes::AllowList),
    ("user_email", Takes::List),
    ("read_only", Takes::Literal),
    ("insecure_tls", Takes::Literal),
    ("allow_plaintext", Takes::Literal),
];

pub const OF_ALL_ACCOUNTS: Keys = &[
    ("timezone", Takes::Text),
    ("read_only", Takes::Literal),
    ("extra_tools", Takes::Literal),
    ("allow_tools", Takes::AllowList),
    ("deny_tools", Takes::List),
    ("elicitation", Takes::Literal),
    ("show_titles", Takes::Literal),
    ("default_calendar", Takes::Text),
    ("view", Takes::Text),
    ("max_result_chars", Takes::Literal),
    ("max_events", Takes::Literal),
    ("history_dir", Takes::Path),
    ("cache_dir", Takes::Path),
    ("trace", Takes::Path),
    ("http_token", Takes::Secret),
    ("http_token_file", Takes::Path),
    ("http_hosts", Takes::List),
    ("https_proxy", Takes::Secret),
    ("no_proxy", Takes::List),
];

pub fn find(keys: Keys, key: &str) -> Option<Takes> {
    keys.iter()
        .find(|(known, _)| *known == key)
        .map(|(_, takes)| *takes)
}

pub fn variable_of(key: &str) -> String {
    match key {
        "elicitation" | "https_proxy" | "no_proxy" => key.to_uppercase(),
        _ => format!("CALDAV_{}", key.to_uppercase()),
    }
}

pub fn key_of(variable: &str) -> Option<&'static str> {
    OF_AN_ACCOUNT
        .iter()
        .chain(OF_ALL_ACCOUNTS)
        .map(|(key, _)| *key)
        .find(|key| variable_of(key) == variable)
}

/// Alternating runs of what can and cannot be part of a variable's name.
pub fn words(message: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |character: char| character.is_ascii_uppercase() || character == '_';
    let mut rest = message;
    std::iter::from_fn(move || {
        let kind = is_in_name(rest.chars().next()?);
        let word;
        (word, rest) = rest.split_at(
            rest.find(|character| is_in_name(character) != kind)
                .unwrap_or(rest.len()),
        );
        Some(word)
    })
}

/// Rewrites a message about variables for somebody who keeps them in the file.
pub fn as_keys(message: &str) -> String {
    words(message)
        .map(|word| key_of(word).unwrap_or(word))
        .collect()
}

/// The keys that only an account can have.
pub fn own_keys() -> impl Iterator<Item = &'static str> {
    OF_AN_ACCOUNT
        .iter()
        .map(|(key, _)| *key)
        .filter(|key| find(OF_ALL_ACCOUNTS, key).is_none())
}

/// Rewrites a message that does not say which of the named accounts it is about.
pub fn as_keys_of_an_account(message: &str) -> String {
    let own = |word| key_of(word).filter(|key| own_keys().any(|own| own == *key));
    words(message)
        .map(|word| own(word).map_or_else(|| word.to_owned(), |key| format!("accounts.NAME.{key}")))
        .collect()
}
