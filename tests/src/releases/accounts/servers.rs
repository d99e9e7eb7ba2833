//! A real PostgreSQL and a real MariaDB on loopback.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use xtask::programs::POSTGRES;
use xtask::tether::{Folder, Process, Streams};

use crate::support::eventually;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Postgresql,
    Mariadb,
}

pub(crate) struct Server {
    pub(super) kind: Kind,
    pub(super) port: u16,
    _process: Process,
    _folder: Folder,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Login {
    pub(super) user: String,
    pub(super) password: String,
    pub(super) database: String,
}

const POSTGRESQL: &str = r#"
initdb --pgdata data --username postgres --pwfile password --auth scram-sha-256 --encoding UTF8 --no-locale --no-sync &&
exec postgres -D data -h 127.0.0.1 -p "$PORT" -k '' -F -c shared_buffers=8MB -c dynamic_shared_memory_type=mmap"#;

/// It keeps the grants that open every database named `test_…` to all users.
const MARIADB: &str = r#"
set -- --no-defaults --datadir="$PWD/data" --tmpdir="$PWD" --innodb-log-file-size=4M --innodb-buffer-pool-size=8M \
  --skip-name-resolve --debug-no-sync
mariadb-install-db "$@" &&
exec mariadbd "$@" --bind-address=127.0.0.1 --port="$PORT" --socket="$PWD/socket" --init-file="$PWD/init.sql""#;

/// Where the servers and their clients are.
pub(super) fn programs() -> String {
    let postgres = POSTGRES.path().unwrap().canonicalize().unwrap();
    format!("{}:/usr/bin:/bin:/usr/sbin", postgres.parent().unwrap().display())
}

impl Kind {
    pub(super) fn chart(self) -> &'static str {
        if self == Self::Postgresql { "postgresql" } else { "mariadb" }
    }

    pub(super) fn administrator(self, password: &str) -> Login {
        let (user, database) = if self == Self::Postgresql { ("postgres", "postgres") } else { ("root", "mysql") };
        Login { user: user.into(), password: password.into(), database: database.into() }
    }
}

impl Server {
    pub(super) fn start(kind: Kind, password: &str) -> Self {
        let folder = Folder::new("rk-database-").unwrap();
        let file = |name: &str| PathBuf::from(folder.path()).join(name);
        fs::write(file("password"), password).unwrap();
        let quoted = password.replace('\\', r"\\").replace('\'', "''");
        let init = format!("GRANT ALL ON *.* TO root@'%' IDENTIFIED BY '{quoted}' WITH GRANT OPTION;\n");
        fs::write(file("init.sql"), init).unwrap();

        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut words = vec!["sh", "-c", if kind == Kind::Postgresql { POSTGRESQL } else { MARIADB }];
        // Neither server runs as root. In a user namespace root's files are an ordinary user's.
        if fs::metadata(folder.path()).unwrap().uid() == 0 {
            words.splice(0..0, ["unshare", "--user", "--map-user=65534", "--map-group=65534"]);
        }
        let log = file("log");
        let streams = Streams { stdin: Path::new("/dev/null"), stdout: &log, stderr: &log };
        let started = folder.start(words[0], streams, |command| {
            command.args(&words[1..]).env("PATH", programs()).env("PORT", port.to_string());
        });
        let mut process = started.unwrap();
        eventually("the database takes a login", || {
            assert!(process.status().unwrap().is_none(), "{}", fs::read_to_string(&log).unwrap());
            query(kind, port, &kind.administrator(password), "SELECT 1").is_ok()
        });
        Self { kind, port, _process: process, _folder: folder }
    }

    /// The rows, or what the client said.
    pub(super) fn query(&self, login: &Login, sql: &str) -> Result<String, String> {
        query(self.kind, self.port, login, sql)
    }
}

fn query(kind: Kind, port: u16, login: &Login, sql: &str) -> Result<String, String> {
    let (program, options, password): (_, &[&str], _) = match kind {
        Kind::Postgresql => ("psql", &["-XqAtw", "-c", sql, "-U", &login.user, "-d"], "PGPASSWORD"),
        Kind::Mariadb => ("mariadb", &["--no-defaults", "-BN", "-e", sql, "-u", &login.user, "-D"], "MYSQL_PWD"),
    };
    let mut client = Command::new(program);
    client.args(options).args([&login.database, "--host=127.0.0.1", &format!("--port={port}")]);
    let output = client.env_clear().env("PATH", programs()).env(password, &login.password).output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
