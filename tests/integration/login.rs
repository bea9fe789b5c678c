//! `login` and `logout`.
