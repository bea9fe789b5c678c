//! `agenda` and `tools`.
