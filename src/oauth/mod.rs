//! An OAuth 2.1 authorization server for one owner, with no I/O of its own.
//!
//! ```text
//! `pair` ──> pairing code ──> /authorize ──> authorization code ──> /token ──> access token
//!            once, 10 min     makes a grant  once, 1 min, PKCE        ^        7 days
//!                                                                     └─────── refresh token
//! ```
//!
//! The owner proves who they are with a pairing code, so there is no password, cookie or store of
//! clients. All that lasts is in [`Grants`], and a request changes that only if it shows a secret.
//!
//! For each request, a driver loads the [`Grants`], calls the [`Issuer`] with them, the time and
//! fresh randomness, saves them, and only then responds. The engine and its trace learn nothing of
//! this but an [`Authorization`].

mod address;
mod authorize;
mod grant;
mod grants;
mod http;
mod issuer;
mod page;
mod pairing;
mod redirects;
mod register;
mod throttle;
mod token;

pub use crate::mcp::{Access, Authorization};
pub use address::PublicUrl;
pub use grant::Grant;
pub use grants::{FormatError, Grants};
pub use http::{Endpoint, MAX_BODY_BYTES, Request, Response};
pub use issuer::Issuer;
pub use redirects::Redirects;
