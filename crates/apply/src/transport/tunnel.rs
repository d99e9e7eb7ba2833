//! Asking a proxy for a byte stream to a server.

use std::io;
use std::net::IpAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::dial::Stream;
use super::{Address, Login, USER_AGENT};

const MAX_HEAD_BYTES: usize = 16 << 10;

/// HTTP `CONNECT`.
pub(super) async fn http(stream: &mut Stream, target: &Address, login: Option<&Login>) -> io::Result<()> {
    let target = target.host_and_port();
    let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\nUser-Agent: {}\r\n", *USER_AGENT);
    if let Some(login) = login {
        request += &format!("Proxy-Authorization: {}\r\n", String::from_utf8_lossy(login.basic().as_bytes()));
    }
    send(stream, (request + "\r\n").as_bytes()).await?;

    // Byte by byte, since whatever follows the head belongs to the tunnel.
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && !head.ends_with(b"\n\n") {
        if head.len() == MAX_HEAD_BYTES {
            return Err(io::Error::other("its answer is not HTTP"));
        }
        head.push(stream.read_u8().await?);
    }
    match String::from_utf8_lossy(&head).lines().next().and_then(|line| line.split_once(' ')) {
        Some((_, status)) if status.starts_with('2') => Ok(()),
        Some((_, status)) => Err(io::Error::other(format!("it answered {status}"))),
        None => Err(io::Error::other("its answer is not HTTP")),
    }
}

/// SOCKS5 (RFC 1928 and 1929). The proxy resolves the name, as it does for kubectl.
pub(super) async fn socks5(stream: &mut Stream, target: &Address, login: Option<&Login>) -> io::Result<()> {
    const VERSION: u8 = 5;
    const ANONYMOUS: u8 = 0;
    const PASSWORD: u8 = 2;
    const CONNECT: u8 = 1;
    const IPV4: u8 = 1;
    const NAME: u8 = 3;
    const IPV6: u8 = 4;

    send(stream, if login.is_some() { &[VERSION, 2, ANONYMOUS, PASSWORD] } else { &[VERSION, 1, ANONYMOUS] }).await?;
    match (receive(stream).await?, login) {
        ([VERSION, ANONYMOUS], _) => {}
        ([VERSION, PASSWORD], Some(login)) => {
            send(stream, &[vec![1], counted(&login.name)?, counted(&login.password)?].concat()).await?;
            if !matches!(receive(stream).await?, [_, 0]) {
                return Err(io::Error::other("it rejected the user name or password"));
            }
        }
        ([VERSION, _], _) => return Err(io::Error::other("it needs a login, or one of another kind")),
        _ => return Err(io::Error::other("its answer is not SOCKS5")),
    }

    let (form, host) = match target.host.parse() {
        Ok(IpAddr::V4(ip)) => (IPV4, ip.octets().to_vec()),
        Ok(IpAddr::V6(ip)) => (IPV6, ip.octets().to_vec()),
        Err(_) => (NAME, counted(target.host.as_bytes())?),
    };
    send(stream, &[&[VERSION, CONNECT, 0, form], &host[..], &target.port.to_be_bytes()].concat()).await?;
    let bound_host_length = match receive(stream).await? {
        [VERSION, 0, _, IPV4] => 4,
        [VERSION, 0, _, IPV6] => 16,
        [VERSION, 0, _, NAME] => stream.read_u8().await?.into(),
        [VERSION, 2, ..] => return Err(io::Error::other("its rules forbid the connection")),
        [VERSION, 3 | 4, ..] => return Err(io::Error::other("the host is unreachable")),
        [VERSION, 5, ..] => return Err(io::Error::other("the connection was refused")),
        [_, code, ..] => return Err(io::Error::other(format!("it failed with SOCKS code {code}"))),
    };
    stream.read_exact(&mut vec![0; bound_host_length + size_of::<u16>()]).await.map(drop)
}

fn counted(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let length = u8::try_from(bytes.len()).map_err(|_| io::Error::other("a name or password exceeds 255 bytes"))?;
    Ok([&[length], bytes].concat())
}

async fn send(stream: &mut Stream, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).await?;
    stream.flush().await
}

async fn receive<const N: usize>(stream: &mut Stream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}
