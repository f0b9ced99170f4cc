//! The lab's own strategies. They use nothing that a user's crate could not.

pub(crate) mod lean;
