//! Sending the requests of the last discovery again, all at once.
//!
//! Each request of a discovery depends on the reply before it. Sent together they take two round
//! trips: the first tries the login, and the others follow at once. Only the requests are kept on
//! disk, never a reply. Discovery runs as ever, and finds that its replies have already come.

use crate::dav::origin::may_receive_credentials;
use crate::dav::{DavError, Method, Request, Response, properties};
use crate::machine::account::Channel;
use crate::machine::cache::{Cache, CacheFile};
use crate::machine::runtime::join_all;
use std::cell::RefCell;
use url::Url;

/// How many requests are kept. An ordinary discovery takes four or five.
const MAX_REQUESTS: usize = 6;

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
}

impl Prefetch {
    /// Sends the requests that are stored for the account at `configured`.
    pub async fn start(channel: Channel<'_>, cache: &Cache, configured: &Url) -> Self {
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
            made: RefCell::default(),
        }
    }

    /// Gives the outcome of a request. It is sent only if it was not fetched ahead.
    pub async fn read(&self, channel: Channel<'_>, request: Request) -> Outcome {
        self.made.borrow_mut().push(request.clone());
        let is_the_same = |(sent, _): &mut (Request, Outcome)| *sent == request;
        let fetched = self.unused.borrow_mut().extract_if(.., is_the_same).next();
        match fetched {
            Some((_, outcome)) => outcome,
            None => send(channel, request).await,
        }
    }

    /// Stores the requests of this discovery for the next, unless they are those of the last.
    pub fn store(&self, channel: Channel<'_>, cache: &Cache, configured: &Url) {
        let mut made = self.made.take();
        made.truncate(MAX_REQUESTS);
        if made != self.stored {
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
    let user = account.config.user.to_string();
    CacheFile::new(account.id(), &[configured.as_str(), &user])
}
