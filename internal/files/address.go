package files

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

// addressRule judges the addresses that a connection may go to.
type addressRule struct {
	listed []netip.Prefix
	public *ssrf.Guardian
}

func newAddressRule(allowed []string) (addressRule, error) {
	// Azure's host agent is local to each machine, though its address looks public.
	rule := addressRule{public: ssrf.New(ssrf.WithDeniedV4Prefixes(netip.MustParsePrefix("168.63.129.16/32")))}
	for _, entry := range allowed {
		prefix, err := parseRange(strings.TrimSpace(entry))
		if err != nil {
			return addressRule{}, fmt.Errorf("%q is not an IP address or range; write one like 10.0.0.5 or 10.0.0.0/24", entry)
		}
		rule.listed = append(rule.listed, prefix)
	}
	return rule, nil
}

func parseRange(entry string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(entry); err == nil {
		return address.Unmap().Prefix(address.Unmap().BitLen())
	}
	prefix, err := netip.ParsePrefix(entry)
	if err == nil && prefix.Addr().Is4In6() {
		return prefix.Addr().Unmap().Prefix(prefix.Bits() - 96)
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
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsValid() && r.public.SafeAddr(address) == nil
}
