//! Why a call failed.

use crate::calendar::edit::Refusal;
use crate::dav::DavError;
use crate::dav::id::IdError;
use crate::dav::registry::RegistryError;

/// What went wrong and what to do next, for a model to read. It never quotes a calendar or a server's error page.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ToolError(pub(crate) String);

pub type Result<T, E = ToolError> = std::result::Result<T, E>;

pub fn fail<T>(text: impl Into<String>) -> Result<T> {
    Err(ToolError(text.into()))
}

impl ToolError {
    pub(crate) fn nothing_changed(self) -> Self {
        Self(self.0 + " Nothing was changed.")
    }

    pub(crate) fn bug() -> Self {
        Self("This call failed on a bug in caldav-mcp. Please report it; other calls still work.".to_owned())
    }
}

/// Only for errors whose messages are known to hold no stranger's text.
macro_rules! speaks_for_itself {
    ($($error:ty),*) => {$(
        #[doc(hidden)]
        impl From<$error> for ToolError {
            fn from(error: $error) -> Self {
                Self(error.to_string())
            }
        }
    )*};
}

speaks_for_itself!(DavError, IdError, Refusal, RegistryError);
