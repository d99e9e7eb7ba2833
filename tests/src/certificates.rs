//! Certificates that Go takes and rustls does not: the refusal names its cause, for a cluster and for a repository.

use crate::support::Sandbox;

/// Makes `NAME.crt` and `NAME.key`: `issue NAME BITS ISSUER EXTENSION...`.
const ISSUE: &str = r#"issue() {
  name=$1 bits=$2 issuer=$3; shift 3
  printf '%s\n' "$@" > extensions
  [ "$issuer" = "$name" ] && by="-signkey $name.key" || by="-CA $issuer.crt -CAkey $issuer.key"
  openssl req -new -newkey "rsa:$bits" -nodes -keyout "$name.key" -subj "/CN=$name" -out request
  openssl x509 -req -in request $by -days 2 -extfile extensions -out "$name.crt"
}
ca=basicConstraints=critical,CA:TRUE names=subjectAltName=IP:127.0.0.1"#;

/// Runs a command with a TLS server's URL as its last argument. The server answers everything with one document.
const SERVE: &str = r#"
import http.server, os, ssl, subprocess, sys, threading
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = b'{"apiVersion": "v1", "kind": "APIVersions", "versions": [], "major": "1", "minor": "34", "gitVersion": ""}'
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.maximum_version = ssl.TLSVersion.TLSv1_2
tls.set_ciphers(os.environ.get("SUITES", "DEFAULT") + ":@SECLEVEL=0")
tls.load_cert_chain("chain.pem", "leaf.key")
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
server.socket = tls.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.exit(subprocess.call(sys.argv[1:] + [f"https://127.0.0.1:{server.server_port}"]))
"#;

const CLUSTER: &str = "python3 serve.py rk version --token x --certificate-authority root.crt";
const REPOSITORY: &str = "python3 serve.py rk chart repo add --force-update --ca-file root.crt shop";

/// `middle` and `leaf` are the arguments of `issue` after the name.
fn issue_chain(sandbox: &Sandbox, middle: &str, leaf: &str) {
    sandbox.write("serve.py", SERVE);
    let chain = format!("issue root 2048 root $ca; issue middle {middle}; issue leaf {leaf}");
    sandbox.sh(&format!("{ISSUE}\n{chain}; cat leaf.crt middle.crt > chain.pem")).succeeds();
}

#[test]
fn a_certificate_that_only_go_takes_is_refused_with_its_cause() {
    let sandbox = Sandbox::new();
    let (middle, leaf) = ("2048 root $ca", "2048 middle $names");
    for (middle, leaf, cause) in [
        (middle, "1024 middle $names", "it has an RSA key of fewer than 2,048 bits"),
        ("1024 root $ca", leaf, "an issuer has an RSA key of fewer than 2,048 bits"),
        (middle, "2048 middle $names $ca", "marked as an authority"),
        (middle, "2048 middle $names extendedKeyUsage=anyExtendedKeyUsage", "without serverAuth"),
        ("2048 root $ca certificatePolicies=critical,2.5.29.32.0", leaf, "a critical extension"),
        ("2048 root $ca 'nameConstraints=permitted;dirName:own' '[own]' CN=leaf", leaf, "on directory names"),
    ] {
        issue_chain(&sandbox, middle, leaf);
        sandbox.sh(&format!("{CLUSTER} --server")).fails().stderr_has(cause);
        sandbox.sh(REPOSITORY).fails().stderr_has(cause);
    }
    issue_chain(&sandbox, middle, "2048 middle 'subjectAltName=DNS:*.internal'");
    sandbox.sh(&format!("{CLUSTER} --tls-server-name api.internal --server")).fails().stderr_has("a single label");
}

#[test]
fn a_server_with_only_old_cipher_suites_is_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    issue_chain(&sandbox, "2048 root $ca", "2048 middle $names");
    for command in [format!("{CLUSTER} --server"), REPOSITORY.to_owned()] {
        sandbox.sh(&command).succeeds();
        sandbox.sh(&command).env("SUITES", "ECDHE-RSA-AES128-SHA").fails().stderr_has("no cipher suite in common");
    }
}
