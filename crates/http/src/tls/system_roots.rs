//! The system's certificate authorities, which Go reads from one file and from some folders.

use std::ffi::OsString;
use std::path::PathBuf;

use rustls::pki_types::CertificateDer;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

pub(super) fn load() -> Vec<CertificateDer<'static>> {
    let (file, folders) = (std::env::var_os("SSL_CERT_FILE"), std::env::var_os("SSL_CERT_DIR"));
    if file.is_none() && folders.is_none() {
        return load_native_certs().certs;
    }
    // rustls-native-certs lets either variable replace both halves.
    let system = Places {
        file: openssl_probe::probe().cert_file,
        folders: openssl_probe::candidate_cert_dirs().map(PathBuf::from).collect(),
    };
    let Places { file, folders } = system.overridden(file.unwrap_or_default(), &folders.unwrap_or_default());
    let in_folders = folders.iter().flat_map(|folder| load_certs_from_paths(None, Some(folder)).certs);
    in_folders.chain(load_certs_from_paths(file.as_deref(), None).certs).collect()
}

#[derive(Debug, PartialEq)]
struct Places {
    file: Option<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Places {
    fn overridden(self, file: OsString, folders: &OsString) -> Self {
        Self {
            file: if file.is_empty() { self.file } else { Some(file.into()) },
            folders: if folders.is_empty() { self.folders } else { std::env::split_paths(folders).collect() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variable_replaces_its_own_half_and_an_empty_one_nothing() {
        let places = |file: &str, folders: &[&str]| Places {
            file: Some(file.into()),
            folders: folders.iter().map(PathBuf::from).collect(),
        };
        let with = |file: &str, folders: &str| places("all.pem", &["certs"]).overridden(file.into(), &folders.into());
        assert_eq!(with("own.pem", ""), places("own.pem", &["certs"]));
        assert_eq!(with("", "a:b"), places("all.pem", &["a", "b"]));
        assert_eq!(with("own.pem", "a"), places("own.pem", &["a"]));
    }
}
