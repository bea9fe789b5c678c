//! Several accounts in one engine.
