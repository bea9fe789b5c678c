//! Keeps Nextcloud's session, so that the server need not check an app password for each read.
//!
//! This is not a general cookie jar, because sending back all that a server sets does harm. With
//! the account's own password, Nextcloud then adds a browser session to the user's list of devices
//! for each login, fails requests that run side by side, and accepts a changed password for five
//! more minutes. None of that happens with an app password.
//!
//! The cookies stay in memory, and each request still carries the credentials.

use cookie::Cookie;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use ureq::http::{HeaderMap, StatusCode, header};
use url::Url;

/// How long a session is used. It is short so as to end before any time limit of the server.
const MAX_AGE: Duration = Duration::from_secs(5 * 60);
/// The part of the path by which Nextcloud's WebDAV addresses are known.
const DAV_SCRIPT: &str = "/remote.php/";
/// The end of the name of a cookie that Nextcloud sets with each new session.
const NEXTCLOUD_COOKIE: &str = "nc_sameSiteCookiestrict";
/// The cookie that Nextcloud sets only after a login with the account's own password.
const OWN_PASSWORD_COOKIE: &str = "cookie_test";

/// The cookies of one login. It has no `Debug`, since they are as good as the password.
pub struct Session {
    /// Its cookies are sent only to URLs that begin with this.
    scope: String,
    cookies: BTreeMap<String, String>,
    began: Instant,
}

impl Session {
    /// The session that the reply to a request without cookies begins, if it is one to keep.
    fn begun_by(url: &Url, headers: &HeaderMap) -> Option<Self> {
        let (folder, _) = url.path().split_once(DAV_SCRIPT)?;
        let path = format!("{folder}{DAV_SCRIPT}");
        let mut cookies = BTreeMap::new();
        for value in headers.get_all(header::SET_COOKIE) {
            let cookie = Cookie::parse(value.to_str().ok()?).ok()?;
            let (name, value) = cookie.name_value();
            if cookie.max_age().is_some_and(|age| !age.is_positive()) {
                cookies.remove(name);
            } else if path.starts_with(cookie.path().unwrap_or("/")) {
                cookies.insert(name.to_owned(), value.to_owned());
            }
        }
        // Over HTTPS the name has the prefix `__Host-`.
        let is_nextclouds = cookies.keys().any(|name| name.ends_with(NEXTCLOUD_COOKIE));
        (is_nextclouds && !cookies.contains_key(OWN_PASSWORD_COOKIE)).then(|| Self {
            scope: url.origin().ascii_serialization() + &path,
            cookies,
            began: Instant::now(),
        })
    }

    /// The value of the `Cookie` header.
    pub fn header(&self) -> String {
        let pairs = self
            .cookies
            .iter()
            .map(|(name, value)| format!("{name}={value}"));
        pairs.collect::<Vec<_>>().join("; ")
    }

    /// The cookies' values, which must not reach the engine if a server echoes them.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.cookies.values().map(String::as_str)
    }
}

/// Holds the session of one account.
#[derive(Default)]
pub struct SessionKeeper(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Empty,
    Open(Arc<Session>),
    /// The server has turned a request away because of its cookies, so it gets no more.
    Refused,
}

impl SessionKeeper {
    /// The session in which to send a read to `url`, if there is one.
    pub fn for_reading(&self, url: &Url) -> Option<Arc<Session>> {
        match &*self.state() {
            State::Open(session)
                if session.began.elapsed() < MAX_AGE
                    && url.as_str().starts_with(&session.scope) =>
            {
                Some(Arc::clone(session))
            }
            _ => None,
        }
    }

    /// Looks at the reply to a read without cookies, which may begin a session.
    pub fn note_login(&self, url: &Url, status: StatusCode, headers: &HeaderMap) {
        let mut state = self.state();
        if status == StatusCode::MULTI_STATUS
            && !matches!(*state, State::Refused)
            && let Some(session) = Session::begun_by(url, headers)
        {
            *state = State::Open(Arc::new(session));
        }
    }

    /// Looks at the reply to a read with cookies, and says whether to send it again without them.
    ///
    /// That is so if Nextcloud's protection against forged requests has refused the cookies, which
    /// it does before it looks at the password. A 401 for a wrong password has a challenge, and is
    /// never repeated.
    pub fn must_repeat(&self, status: StatusCode, headers: &HeaderMap) -> bool {
        let is_unauthorized = status == StatusCode::UNAUTHORIZED;
        let mut state = self.state();
        if status == StatusCode::PRECONDITION_FAILED
            || (is_unauthorized && !headers.contains_key(header::WWW_AUTHENTICATE))
        {
            *state = State::Refused;
            return true;
        }
        // A server that sets cookies again has ended or replaced the session.
        let has_ended =
            is_unauthorized || status.is_server_error() || headers.contains_key(header::SET_COOKIE);
        if has_ended && matches!(*state, State::Open(_)) {
            *state = State::Empty;
        }
        false
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
