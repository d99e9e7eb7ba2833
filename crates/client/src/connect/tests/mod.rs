mod files;
mod oidc;
#[cfg(unix)]
mod plugins;
mod users;
