//! The address guard: only public addresses, and those that the operator named, are contacted.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use crate::{Config, Failure};

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, c: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, c, 0, 0, 0, 0, 0), prefix)
}

/// IANA's special-purpose registry, and multicast.
const SPECIAL_V4: [Ipv4Net; 18] = [
    v4(0, 0, 0, 8),
    v4(10, 0, 0, 8),
    v4(100, 64, 0, 10),
    v4(127, 0, 0, 8),
    v4(169, 254, 0, 16),
    v4(172, 16, 0, 12),
    v4(192, 0, 0, 24),
    v4(192, 0, 2, 24),
    v4(192, 31, 196, 24),
    v4(192, 52, 193, 24),
    v4(192, 88, 99, 24),
    v4(192, 168, 0, 16),
    v4(192, 175, 48, 24),
    v4(198, 18, 0, 15),
    v4(198, 51, 100, 24),
    v4(203, 0, 113, 24),
    v4(224, 0, 0, 4),
    v4(240, 0, 0, 4),
];
const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 0, 3);
/// The special-purpose ranges that lie inside global unicast.
const SPECIAL_V6: [Ipv6Net; 4] =
    [v6(0x2001, 0, 0, 23), v6(0x2001, 0xdb8, 0, 32), v6(0x2620, 0x4f, 0x8000, 48), v6(0x3fff, 0, 0, 20)];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 0, 96);
const SIX_TO_FOUR: Ipv6Net = v6(0x2002, 0, 0, 16);

fn is_public(ip: IpAddr) -> bool {
    let embedded = |bits: u128| is_public(Ipv4Addr::from_bits(bits as u32).into());
    match ip {
        IpAddr::V4(ip) => !SPECIAL_V4.iter().any(|range| range.contains(&ip)),
        IpAddr::V6(ip) if NAT64.contains(&ip) => embedded(ip.to_bits()),
        IpAddr::V6(ip) if SIX_TO_FOUR.contains(&ip) => embedded(ip.to_bits() >> 80),
        IpAddr::V6(ip) => GLOBAL_UNICAST.contains(&ip) && !SPECIAL_V6.iter().any(|range| range.contains(&ip)),
    }
}

pub(crate) struct Guard {
    permitted: Vec<IpNet>,
}

impl Guard {
    pub(crate) fn new(config: &Config) -> Guard {
        let targets = config.resolve.iter().map(|rule| IpNet::from(rule.target));
        Guard { permitted: config.allow.iter().copied().chain(targets).collect() }
    }

    fn permits(&self, ip: IpAddr) -> bool {
        let unmapped = ip.to_canonical();
        is_public(unmapped) || self.permitted.iter().any(|net| net.contains(&ip) || net.contains(&unmapped))
    }

    /// The addresses that may be contacted: at least one.
    pub(crate) fn filter(&self, mut ips: Vec<IpAddr>) -> Result<Vec<IpAddr>, Failure> {
        let first = *ips.first().ok_or(Failure::NoSuchHost)?;
        ips.retain(|&ip| self.permits(ip));
        if ips.is_empty() { Err(Failure::Address(first)) } else { Ok(ips) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ips(list: &str) -> Vec<IpAddr> {
        list.split_whitespace().map(|ip| ip.parse().unwrap()).collect()
    }

    #[test]
    fn only_public_addresses_pass() {
        let guard = Guard { permitted: Vec::new() };
        let refused = "0.0.0.0 0.1.2.3 10.255.0.1 100.64.0.0 100.127.255.255 127.8.8.8 169.254.1.1 172.31.0.1
            192.0.0.9 192.0.2.1 192.88.99.1 192.168.1.1 198.19.0.1 198.51.100.1 203.0.113.1 224.0.0.1
            255.255.255.255 :: ::1 ::8.8.8.8 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
            100::1 2001::1 2001:db8::1 2002:7f00:1::1 2002:c0a8:101::1 3fff::1 5f00::1 fc00::1 fe80::1 fec0::1
            ff02::1";
        for ip in ips(refused) {
            assert_eq!(guard.filter(vec![ip]), Err(Failure::Address(ip)));
        }
        let public = ips("1.1.1.1 100.63.255.255 100.128.0.0 172.32.0.1 198.20.0.1 223.255.255.255 2a00::1
            2001:200::1 ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2002:808:808::1");
        assert_eq!(guard.filter(public.clone()), Ok(public));
    }

    #[test]
    fn a_permit_covers_its_range_and_no_more() {
        let guard =
            Guard { permitted: vec!["127.0.0.1/32".parse().unwrap(), "10.1.0.0/16".parse().unwrap()] };
        let offered = ips("127.0.0.2 127.0.0.1 ::1 10.2.0.1 10.1.2.3 ::ffff:10.1.0.1 64:ff9b::127.0.0.1");
        assert_eq!(guard.filter(offered), Ok(ips("127.0.0.1 10.1.2.3 ::ffff:10.1.0.1")));
    }
}
