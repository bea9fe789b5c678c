//! Bytes in JSON, for `#[serde(with)]`.
//!
//! They are a string if they are UTF-8, so that a trace stays readable, and else `{"base64": …}`.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Encoded<'a> {
    Text(Cow<'a, str>),
    Binary { base64: String },
}

pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    match str::from_utf8(bytes) {
        Ok(text) => Encoded::Text(text.into()),
        Err(_) => Encoded::Binary {
            base64: BASE64_STANDARD.encode(bytes),
        },
    }
    .serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    match Encoded::deserialize(deserializer)? {
        Encoded::Text(text) => Ok(text.into_owned().into_bytes()),
        Encoded::Binary { base64 } => BASE64_STANDARD.decode(base64).map_err(D::Error::custom),
    }
}
