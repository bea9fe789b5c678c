//! Proposes names for new accounts.

use crate::io::settings::SettingsFile;

/// The longest name that is proposed, which leaves room for a number after it.
const MAX_LENGTH: usize = 28;

/// A name that no account of the file has. It is that of the place, such as `fastmail`, with the
/// user's after it if that is taken. Where the place has no name, it is the user's.
pub fn proposal(place: Option<&str>, username: &str, file: &SettingsFile) -> String {
    let user = username.split('@').next().unwrap_or_default();
    let stem = match place.map(as_name) {
        Some(place) if file.account(&place).is_none() => place,
        Some(place) => as_name(&format!("{place}-{user}")),
        None => as_name(user),
    };
    unused(&stem, file)
}

/// `stem`, or else `stem-2`, `stem-3` and so on: the first that no account of the file has.
pub fn unused(stem: &str, file: &SettingsFile) -> String {
    let (mut name, mut number) = (stem.to_owned(), 1);
    while file.account(&name).is_some() {
        number += 1;
        name = format!("{}-{number}", as_name(stem));
    }
    name
}

/// Makes a valid name of any text.
fn as_name(text: &str) -> String {
    let mut name = text
        .to_ascii_lowercase()
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    name.truncate(MAX_LENGTH);
    match name.trim_matches('-') {
        "" => "calendar".to_owned(),
        name => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_where_or_whose_the_account_is() {
        let text = "[accounts.icloud]\n[accounts.icloud-bob]\n[accounts.ada]";
        let file = SettingsFile::parse(text, "config.toml".as_ref()).unwrap();
        for (place, username, name) in [
            (Some("fastmail"), "ada@fastmail.com", "fastmail"),
            (Some("icloud"), "Ada.Reed@me.com", "icloud-ada-reed"),
            (Some("icloud"), "bob@me.com", "icloud-bob-2"),
            (None, "Bob", "bob"),
            (None, "ada", "ada-2"),
            (None, "会", "calendar"),
        ] {
            assert_eq!(proposal(place, username, &file), name);
        }
    }
}
