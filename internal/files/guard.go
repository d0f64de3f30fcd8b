// Package files moves file contents for tools, within what the operator allows.
//
// Paths, URLs and names come from a model or an API, so none is trusted: a
// [Guard] reads only inside its folders, connects only to public or listed
// addresses, and saves only under new names. It cannot tell a hard link or a
// mount inside an allowed folder from the folder's own files.
package files

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	defaultMaxBytes = 256 << 20
	defaultTimeout  = 2 * time.Minute
)

// Policy is what the operator allows. Its zero value reads no folder, saves
// nothing and fetches from public addresses only.
type Policy struct {
	// Dirs are the folders that may be read. One that is missing or relative
	// allows nothing and gives a warning.
	Dirs []string
	// AllowIPs are addresses or CIDR ranges that are reached although not public.
	AllowIPs []string
	// DownloadDir is the absolute folder for [Guard.Save], made on first use.
	DownloadDir string
	// MaxBytes bounds each file; zero means 256 MB.
	MaxBytes int64
	// Timeout bounds a whole [Guard.Fetch]; zero means two minutes.
	Timeout time.Duration
	// MaxRedirects is how many redirects a fetch follows; zero means none.
	MaxRedirects int
	UserAgent    string

	// How the operator names each setting, for messages.
	DirsSetting, IPsSetting, MaxBytesSetting, TimeoutSetting, DownloadSetting string
}

// Guard applies a Policy. It is safe for concurrent use and holds nothing open.
type Guard struct {
	policy    Policy
	folders   []folder
	transport http.RoundTripper
}

// New returns the guard for a policy, and a warning for each folder that it ignores.
func New(policy Policy) (guard *Guard, warnings []string, err error) {
	if policy.MaxBytes == 0 {
		policy.MaxBytes = defaultMaxBytes
	}
	if policy.Timeout == 0 {
		policy.Timeout = defaultTimeout
	}
	if policy.MaxBytes < 0 {
		return nil, nil, fmt.Errorf("%s is negative; give a number of bytes", policy.MaxBytesSetting)
	}
	addresses, err := newAddressRule(policy.AllowIPs)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", policy.IPsSetting, err)
	}
	guard = &Guard{policy: policy, transport: newTransport(addresses, policy.IPsSetting)}
	for _, dir := range policy.Dirs {
		allowed, err := newFolder(dir)
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s: %q allows nothing: %v", policy.DirsSetting, dir, err))
			continue
		}
		guard.folders = append(guard.folders, allowed)
	}
	if policy.DownloadDir != "" && !guard.CanSave() {
		warnings = append(warnings, fmt.Sprintf("%s: nothing is saved in %q: %v",
			policy.DownloadSetting, policy.DownloadDir, errRelative))
	}
	return guard, warnings, nil
}

func (g *Guard) tooLarge() error {
	return fmt.Errorf("it is larger than the limit of %d bytes; use a smaller one, or the operator can raise %s",
		g.policy.MaxBytes, g.policy.MaxBytesSetting)
}

// copyWithinLimit copies all of from, or fails without writing past the limit.
func (g *Guard) copyWithinLimit(to io.Writer, from io.Reader) (int64, error) {
	size, err := io.Copy(to, io.LimitReader(from, g.policy.MaxBytes))
	if err != nil || size < g.policy.MaxBytes {
		return size, err
	}
	// The limit is reached, so one more byte tells a file of just that size from a larger one.
	_, err = io.ReadFull(from, make([]byte, 1))
	if err == nil {
		return size, g.tooLarge()
	}
	if errors.Is(err, io.EOF) {
		return size, nil
	}
	return size, err
}
