//! What a registry takes as a login.

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Credential {
    pub(super) username: String,
    pub(super) password: String,
    /// Is exchanged for a token.
    pub(super) identity_token: String,
    /// Is sent as it is.
    pub(super) registry_token: String,
}

impl Credential {
    pub(super) fn login(username: &str, password: &str) -> Self {
        Self { username: username.into(), password: password.into(), ..Self::default() }
    }

    pub(super) fn has_login(&self) -> bool {
        !self.username.is_empty() || !self.password.is_empty()
    }
}
