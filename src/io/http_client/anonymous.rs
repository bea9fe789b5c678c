//! Requests that carry no credentials, for finding a server before there are any.

use super::connection::{Agents, failure};
use crate::dav::{Failure, Method, Response};
use std::io::Read;
use std::time::Duration;
use ureq::Proxy;
use ureq::http::{self, header};
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY: u64 = 64 << 10;

/// It follows no redirect.
pub struct AnonymousClient(Agents);

impl AnonymousClient {
    pub fn new(accepts_any_certificate: bool, proxy: Option<&Proxy>) -> Self {
        Self(Agents::new(!accepts_any_certificate, proxy, TIMEOUT))
    }

    pub fn propfind(&self, url: &Url) -> Result<Response, Failure> {
        let body = r#"<propfind xmlns="DAV:"><prop><current-user-principal/></prop></propfind>"#;
        let head = http::Request::builder()
            .method("PROPFIND")
            .header("Depth", "0");
        self.send(
            head.header(header::CONTENT_TYPE, "application/xml"),
            url,
            body,
        )
    }

    pub fn post(&self, url: &Url, form: &str) -> Result<Response, Failure> {
        let head = http::Request::builder().method("POST");
        self.send(
            head.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded"),
            url,
            form,
        )
    }

    fn send(
        &self,
        head: http::request::Builder,
        url: &Url,
        body: &str,
    ) -> Result<Response, Failure> {
        let request = head
            .uri(url.as_str())
            .body(body)
            .map_err(|_| Failure::NotSent)?;
        // As for a write, on a new connection: nothing here is tried twice.
        let mut reply = self
            .0
            .for_method(Method::Put)
            .run(request)
            .map_err(failure)?;
        let mut response = Response::new(reply.status().as_u16());
        for (name, value) in reply.headers() {
            response =
                response.with_header(name.as_str(), String::from_utf8_lossy(value.as_bytes()));
        }
        let mut body = Vec::new();
        reply
            .body_mut()
            .as_reader()
            .take(MAX_BODY)
            .read_to_end(&mut body)
            .map_err(|error| failure(error.into()))?;
        Ok(response.with_body(body))
    }
}
