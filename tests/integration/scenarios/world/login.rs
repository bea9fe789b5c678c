//! Who plays a scenario's user on a real server.

use serde_json::Value;
use std::process::Command;
use url::Url;

/// The credentials and the home set of one user on a real server.
#[derive(Clone)]
pub struct Login {
    pub user: String,
    pub password: String,
    pub home: Url,
    /// The address that the scenarios use, and the one that the server knows.
    addresses: (String, String),
}

impl Login {
    /// Finds the login that plays `role`, which is `alice`, `bob` or `erin`.
    pub fn of(role: &str) -> Self {
        let variable =
            |name: String| std::env::var(&name).unwrap_or_else(|_| panic!("{name} is not set"));
        let alias = format!("{role}@example.test");
        // The servers that `tests/servers/run` starts have users of these very names.
        if let Ok(home) = std::env::var("SCENARIO_HOME") {
            let (home, password) = (
                home.replace("alice", role).parse().unwrap(),
                variable("CALDAV_PASSWORD".into()),
            );
            return Self {
                user: role.to_owned(),
                password,
                home,
                addresses: (alias.clone(), alias),
            };
        }
        let prefix = if role == "alice" {
            "CALDAV".to_owned()
        } else {
            format!("SCENARIO_{}", role.to_uppercase())
        };
        let [user, password] =
            ["USERNAME", "PASSWORD"].map(|name| variable(format!("{prefix}_{name}")));
        let asked = Command::new(env!("CARGO_BIN_EXE_caldav-mcp"))
            .env_clear()
            .env("TZ", "UTC")
            .envs(
                std::env::vars()
                    .filter(|(name, _)| ["CALDAV_URL", "CALDAV_INSECURE_TLS"].contains(&&**name)),
            )
            .envs([("CALDAV_USERNAME", &user), ("CALDAV_PASSWORD", &password)])
            .args(["call", "get_server_info"])
            .output()
            .unwrap();
        assert!(
            asked.status.success(),
            "{role} cannot log in: {}",
            String::from_utf8_lossy(&asked.stderr)
        );
        let info: Value = serde_json::from_slice(&asked.stdout).unwrap();
        let home = info["calendar_homes"][0]
            .as_str()
            .expect("CALDAV_URL must name the server, not one calendar");
        let home = Url::parse(&variable("CALDAV_URL".into()))
            .unwrap()
            .join(home)
            .unwrap();
        let address = info["self_addresses"][0]
            .as_str()
            .unwrap_or(&alias)
            .to_owned();
        Self {
            user,
            password,
            home,
            addresses: (alias, address),
        }
    }
}

/// Swaps the scenarios' addresses for those of the people who have logins, and back.
pub struct Aliases(Vec<(String, String)>);

impl Aliases {
    pub fn find() -> Self {
        let has_login = |role: &&str| {
            std::env::var_os(format!("SCENARIO_{}_USERNAME", role.to_uppercase())).is_some()
        };
        let roles = ["bob", "erin"]
            .into_iter()
            .filter(has_login)
            .chain(["alice"]);
        Self(
            roles
                .map(|role| Login::of(role).addresses)
                .filter(|(alias, address)| alias != address)
                .collect(),
        )
    }

    /// Replaces the scenarios' addresses in a text that goes to the server or the program.
    pub fn to_real(&self, text: &str) -> String {
        self.0
            .iter()
            .fold(text.to_owned(), |text, (alias, address)| {
                text.replace(alias, address)
            })
    }

    /// Puts the scenarios' addresses back in a text that comes from them.
    pub fn to_scenario(&self, text: &str) -> String {
        // A fold may fall inside an address.
        let text = if self.0.is_empty() {
            text.to_owned()
        } else {
            text.replace("\r\n ", "")
        };
        self.0
            .iter()
            .fold(text, |text, (alias, address)| text.replace(address, alias))
    }
}
