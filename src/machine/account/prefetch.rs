//! The requests by which an account's calendars were last found. Sent again together, they take two round trips:
//! the first tries the login, and the others follow at once.
//!
//! No reply is stored: discovery runs as ever, and finds that its replies have already come.

use super::Channel;
use crate::dav::origin::may_receive_credentials;
use crate::dav::{DavError, Method, Request, Response, properties};
use crate::machine::runtime::{CacheFile, join_all};
use std::cell::RefCell;
use url::Url;

const MAX_REQUESTS: usize = 6;

type Arrival = Result<(Url, Response), DavError>;

#[derive(Default)]
pub struct Prefetch {
    stored: Vec<Request>,
    early: RefCell<Vec<(Request, Arrival)>>,
    walked: RefCell<Vec<Request>>,
}

impl Prefetch {
    pub async fn follow(channel: Channel<'_>, configured: &Url) -> Self {
        let is_ours = |request: &Request| {
            let url = Url::parse(&request.url)
                .ok()
                .filter(|url| may_receive_credentials(configured, url));
            url.is_some_and(|url| {
                [
                    properties::identify,
                    properties::list_home,
                    properties::options,
                ]
                .iter()
                .any(|ask| ask(&url) == *request)
            })
        };
        let stored = file(channel, configured)
            .load(channel.port, |content| serde_json::from_slice(content).ok())
            .await;
        let stored: Vec<_> = stored
            .into_iter()
            .flat_map(Vec::into_iter)
            .filter(is_ours)
            .take(MAX_REQUESTS)
            .collect();
        let early = join_all(
            stored
                .iter()
                .map(async |request| (request.clone(), send(channel, request.clone()).await)),
        )
        .await;
        Self {
            stored,
            early: RefCell::new(early),
            walked: RefCell::default(),
        }
    }

    pub async fn read(&self, channel: Channel<'_>, request: Request) -> Arrival {
        self.walked.borrow_mut().push(request.clone());
        let early = self
            .early
            .borrow_mut()
            .extract_if(.., |(sent, _)| *sent == request)
            .next();
        match early {
            Some((_, outcome)) => outcome,
            None => send(channel, request).await,
        }
    }

    pub fn keep(&self, channel: Channel<'_>, configured: &Url) {
        let walked: Vec<_> = self.walked.take().into_iter().take(MAX_REQUESTS).collect();
        if walked != self.stored {
            file(channel, configured).save(channel.port, move |content| {
                content.extend(serde_json::to_vec(&walked).unwrap_or_default())
            });
        }
    }
}

async fn send(channel: Channel<'_>, request: Request) -> Arrival {
    let may_follow = request.method != Method::Options;
    channel.read(request, |_| may_follow).await
}

fn file(channel: Channel<'_>, configured: &Url) -> CacheFile {
    let account = &channel.account.config;
    CacheFile::new(
        account.id.name(),
        &[configured.as_str(), &account.user.to_string()],
    )
}
