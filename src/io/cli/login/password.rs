//! Gets the password without ever showing it.

use super::options::LoginOptions;
use crate::io::Fatal;
use crate::io::settings::read_secret;
use std::io::IsTerminal;

/// What a user logs in with.
pub struct PasswordLogin {
    pub username: String,
    pub password: String,
}

/// Asks for the password on a terminal, or reads it from stdin if the options say so.
pub fn read(options: &LoginOptions) -> Result<String, Fatal> {
    // Even with --password-stdin a terminal gets the prompt, which hides what is typed.
    if std::io::stdin().is_terminal() {
        if let Ok(password) = rpassword::prompt_password("Password (not shown): ")
            && !password.is_empty()
        {
            return Ok(password);
        }
    } else if options.password_stdin {
        return read_secret(std::io::stdin())
            .map_err(|cause| Fatal(format!("The password on stdin {cause}.")));
    }
    Err(Fatal::new(
        "No password was given. Type it on a terminal, or pipe it in with --password-stdin.",
    ))
}
