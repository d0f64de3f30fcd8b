package files

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

// azureHostAgent is local to each of Azure's machines, though its address looks public.
const azureHostAgent = "168.63.129.16/32"

// ipv4Offset is the number of bits before an IPv4 address that is carried in an IPv6 one.
const ipv4Offset = 96

// addressRule judges the addresses that a connection may go to.
type addressRule struct {
	listed []netip.Prefix
	public *ssrf.Guardian
}

func newAddressRule(allowed []string) (addressRule, error) {
	rule := addressRule{public: ssrf.New(ssrf.WithDeniedV4Prefixes(netip.MustParsePrefix(azureHostAgent)))}
	for _, entry := range allowed {
		prefix, err := parseRange(strings.TrimSpace(entry))
		if err != nil {
			return addressRule{}, fmt.Errorf("%q is not an IP address or range; write one like 10.0.0.5 or 10.0.0.0/24",
				entry)
		}
		rule.listed = append(rule.listed, prefix)
	}
	return rule, nil
}

// parseRange reads an address or a CIDR range. IPv4 that is written as IPv6 comes back as IPv4.
func parseRange(entry string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(entry); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	prefix, err := netip.ParsePrefix(entry)
	if err == nil && prefix.Addr().Is4In6() {
		return prefix.Addr().Unmap().Prefix(prefix.Bits() - ipv4Offset)
	}
	return prefix, err
}

// allows reports whether address is listed or public.
func (r addressRule) allows(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	if slices.ContainsFunc(r.listed, func(listed netip.Prefix) bool { return listed.Contains(address) }) {
		return true
	}
	// An IPv6-only network reaches every IPv4 host through NAT64.
	if ssrf.IPv6NAT64Prefix.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[ipv4Offset/8:]))
	}
	return address.IsValid() && r.public.SafeAddr(address) == nil
}
