package files

import (
	"net/netip"
	"strings"
	"testing"
)

// Only the judging function is called: nothing here connects.
func TestAddressClasses(t *testing.T) {
	for _, tt := range []struct{ name, listed, allowed, refused string }{
		{name: "IPv4", allowed: "1.1.1.1 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255",
			refused: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.0.1 168.63.129.16 169.254.169.254 172.16.0.1
				172.31.255.255 192.0.0.192 192.0.2.1 192.168.1.1 198.18.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255`},
		{name: "IPv6", allowed: "2606:4700::1111", refused: ":: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 100::1 2001:db8::1 2001:db8::1%eth0 3fff::1"},
		{name: "IPv4 inside IPv6", allowed: "::ffff:1.1.1.1 64:ff9b::1.1.1.1",
			refused: "::ffff:127.0.0.1 ::ffff:169.254.169.254 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1.1.1.1 2002:7f00:1:: 2001::1"},
		{name: "listed", listed: "127.0.0.1 10.1.2.3/16 fe80::/64 ::ffff:192.168.0.0/120 ::ffff:172.16.0.1",
			allowed: "127.0.0.1 ::ffff:127.0.0.1 10.1.0.9 fe80::1%eth0 192.168.0.7 172.16.0.1 1.1.1.1",
			refused: "127.0.0.2 ::1 10.2.0.1 192.168.1.7 64:ff9b::10.1.0.9"},
	} {
		rule, err := newAddressRule(strings.Fields(tt.listed))
		must(t, err)
		for want, addresses := range map[bool]string{true: tt.allowed, false: tt.refused} {
			for address := range strings.FieldsSeq(addresses) {
				if rule.allows(netip.MustParseAddr(address)) != want {
					t.Errorf("%s: %s: want allowed = %v", tt.name, address, want)
				}
			}
		}
		if rule.allows(netip.Addr{}) {
			t.Errorf("%s: the zero address is allowed", tt.name)
		}
	}
}
