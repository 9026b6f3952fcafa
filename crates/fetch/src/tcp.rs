//! TCP connections to the first of several addresses that answers.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::Failure;

/// The head start that each address gets over the next.
const STAGGER: Duration = Duration::from_millis(300);

pub(crate) async fn connect(
    ips: &[IpAddr],
    port: u16,
    limit: Duration,
) -> Result<(TcpStream, IpAddr), Failure> {
    let connecting = async {
        match *ips {
            [ip] => attempt(ip, port).await,
            _ => race(ips, |ip| attempt(ip, port)).await,
        }
    };
    timeout(limit, connecting).await.unwrap_or_else(|_| Err(Failure::Connect("timed out".to_owned())))
}

async fn race<T, F>(ips: &[IpAddr], attempt: impl Fn(IpAddr) -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    let mut untried = ips.iter();
    let mut running = FuturesUnordered::new();
    let mut failure = Failure::NoSuchHost;
    loop {
        running.extend(untried.next().map(|&ip| attempt(ip)));
        match timeout(STAGGER, running.next()).await {
            Ok(Some(Ok(connected))) => return Ok(connected),
            Ok(Some(Err(latest))) => failure = std::cmp::max_by_key(latest, failure, significance),
            Ok(None) => return Err(failure),
            Err(_) => {}
        }
    }
}

/// A machine without IPv6 must report the refusal over IPv4, not its own lack of a route.
fn significance(failure: &Failure) -> u8 {
    match failure {
        Failure::Exhausted(_) => 3,
        Failure::Connect(_) => 2,
        Failure::NoRoute(_) => 1,
        _ => 0,
    }
}

async fn attempt(ip: IpAddr, port: u16) -> Result<(TcpStream, IpAddr), Failure> {
    let stream = TcpStream::connect((ip, port)).await.map_err(|error| classify(&error, ip))?;
    stream.set_nodelay(true).map_err(|error| classify(&error, ip))?;
    Ok((stream, ip))
}

fn classify(error: &io::Error, ip: IpAddr) -> Failure {
    use libc::{EADDRNOTAVAIL, EAFNOSUPPORT, EHOSTDOWN, EHOSTUNREACH, ENETDOWN, ENETUNREACH};
    match error.raw_os_error() {
        Some(ENETUNREACH | ENETDOWN | EHOSTUNREACH | EHOSTDOWN | EAFNOSUPPORT) => {
            Failure::NoRoute(error.to_string())
        }
        // This is what a machine with IPv6 switched off says.
        Some(EADDRNOTAVAIL) if ip.is_ipv6() => Failure::NoRoute(error.to_string()),
        _ => Failure::shortage(error).unwrap_or_else(|| Failure::Connect(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An address whose last octet is 0 never answers, 1 connects, and any other is an errno.
    async fn race_of(outcomes: &[i32]) -> Result<(), Failure> {
        let ips: Vec<IpAddr> = outcomes.iter().map(|&outcome| [127, 0, 0, outcome as u8].into()).collect();
        race(&ips, |ip| async move {
            let IpAddr::V4(v4) = ip else { unreachable!() };
            match v4.octets()[3] {
                0 => std::future::pending().await,
                1 => Ok(()),
                errno => Err(classify(&io::Error::from_raw_os_error(errno.into()), ip)),
            }
        })
        .await
    }

    #[tokio::test]
    async fn a_silent_or_failing_address_gives_way_to_the_next() {
        use libc::{ECONNREFUSED, EMFILE, ENETUNREACH};
        assert_eq!(race_of(&[0, ECONNREFUSED, 1]).await, Ok(()));
        assert!(matches!(race_of(&[ECONNREFUSED, ENETUNREACH]).await, Err(Failure::Connect(_))));
        assert!(matches!(race_of(&[ENETUNREACH, ENETUNREACH]).await, Err(Failure::NoRoute(_))));
        assert!(matches!(race_of(&[ECONNREFUSED, EMFILE]).await, Err(Failure::Exhausted(_))));
    }
}
