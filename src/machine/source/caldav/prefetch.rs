//! Having the replies of a discovery at hand before it asks for them.
//!
//! Each request of a discovery depends on the reply before it, which takes several round trips.
//! There are two ways to save them. In both, discovery runs as ever and finds its replies waiting.
//!
//! - Within a process, the replies that lead to the homes are used again for a while, so that only
//!   the homes are listed anew.
//! - The requests of the last discovery are kept on disk, without any reply. Sent together they
//!   take two round trips: the first tries the login, and the others follow at once.

use crate::dav::origin::may_receive_credentials;
use crate::dav::{DavError, Method, Request, Response, is_transient, properties};
use crate::machine::account::{Channel, WayToHomes};
use crate::machine::cache::{Cache, CacheFile};
use crate::machine::runtime::{Timestamp, join_all};
use std::cell::RefCell;
use std::time::Duration;
use url::Url;

/// How many requests are kept. An ordinary discovery takes four or five.
const MAX_REQUESTS: usize = 6;

/// For so long, the replies that lead to an account's homes are used again.
const WAY_TO_HOMES_KEPT_FOR: Duration = Duration::from_mins(5);

/// The reply to a request with the URL that it came from, or why there is none.
type Outcome = Result<(Url, Response), DavError>;

/// The replies that were fetched ahead of one discovery. The default value has none.
#[derive(Default)]
pub struct Prefetch {
    /// The requests of the last discovery, as they are on disk.
    stored: Vec<Request>,
    /// The outcomes of those requests that this discovery has not asked for yet.
    unused: RefCell<Vec<(Request, Outcome)>>,
    /// The requests that this discovery has made.
    made: RefCell<Vec<Request>>,
    /// Its exchanges so far, other than its lists of calendars.
    way_to_homes: RefCell<Vec<(Request, (Url, Response))>>,
    /// When the server gave the replies that this discovery uses again, if it uses any.
    reused_from: Option<Timestamp>,
}

impl Prefetch {
    /// Gets the replies for a discovery of the account at `configured`.
    ///
    /// The account forgets its way to the homes meanwhile, so that a failure leads to a full search.
    pub async fn start(channel: Channel<'_>, cache: &Cache, configured: &Url) -> Self {
        match channel.account.way_to_homes.take() {
            Some(way) if channel.port.now() < way.at + WAY_TO_HOMES_KEPT_FOR => Self::reusing(way),
            _ => Self::send_stored(channel, cache, configured).await,
        }
    }

    fn reusing(way: WayToHomes) -> Self {
        let exchanges = way.exchanges.into_iter();
        let unused = exchanges.map(|(request, reply)| (request, Ok(reply)));
        Self {
            unused: RefCell::new(unused.collect()),
            reused_from: Some(way.at),
            ..Self::default()
        }
    }

    /// Sends the requests that are stored on disk.
    async fn send_stored(channel: Channel<'_>, cache: &Cache, configured: &Url) -> Self {
        let decode = |content: &[u8]| serde_json::from_slice::<Vec<Request>>(content).ok();
        let file = file(channel, configured);
        let mut stored = cache
            .disk
            .load(channel.port, &file, decode)
            .await
            .unwrap_or_default();
        stored.retain(|request| is_of_discovery(request, configured));
        stored.truncate(MAX_REQUESTS);
        let exchanges = stored
            .iter()
            .map(async |request| (request.clone(), send(channel, request.clone()).await));
        let unused = RefCell::new(join_all(exchanges).await);
        Self {
            stored,
            unused,
            ..Self::default()
        }
    }

    /// Gives the outcome of a request. It is sent only if it was not fetched ahead.
    pub async fn read(&self, channel: Channel<'_>, request: Request) -> Outcome {
        self.made.borrow_mut().push(request.clone());
        let is_the_same = |(sent, _): &mut (Request, Outcome)| *sent == request;
        let fetched = self.unused.borrow_mut().extract_if(.., is_the_same).next();
        let reply = match fetched {
            Some((_, outcome)) => outcome,
            None => send(channel, request.clone()).await,
        }?;
        let is_list = request.header("Depth") == Some("1");
        if !is_list && !is_transient(reply.1.status) {
            let exchange = (request, reply.clone());
            self.way_to_homes.borrow_mut().push(exchange);
        }
        Ok(reply)
    }

    /// Keeps what the next discovery can use of this one, which has succeeded.
    pub fn store(&self, channel: Channel<'_>, cache: &Cache, configured: &Url) {
        channel.account.way_to_homes.replace(Some(WayToHomes {
            exchanges: self.way_to_homes.take(),
            at: self.reused_from.unwrap_or(channel.port.now()),
        }));
        let mut made = self.made.take();
        made.truncate(MAX_REQUESTS);
        if self.reused_from.is_none() && made != self.stored {
            let file = file(channel, configured);
            cache.disk.save(channel.port.now(), file, move |content| {
                content.extend(serde_json::to_vec(&made).unwrap_or_default());
            });
        }
    }
}

/// Whether discovery could have made that request. A file must not be able to name any other.
fn is_of_discovery(request: &Request, configured: &Url) -> bool {
    let Ok(url) = Url::parse(&request.url) else {
        return false;
    };
    let questions = [
        properties::identify,
        properties::list_home,
        properties::options,
    ];
    may_receive_credentials(configured, &url) && questions.iter().any(|ask| ask(&url) == *request)
}

async fn send(channel: Channel<'_>, request: Request) -> Outcome {
    let may_follow = request.method != Method::Options;
    channel.read(request, |_| may_follow).await
}

fn file(channel: Channel<'_>, configured: &Url) -> CacheFile {
    let account = channel.account;
    let user = account.config.checksum.to_string();
    CacheFile::new(account.id(), &[configured.as_str(), &user])
}
