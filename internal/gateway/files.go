package gateway

import (
	"context"
	"errors"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/version"
)

func filePolicy(p *profile.Profile) files.Policy {
	dirs := make([]string, len(p.Files.Dirs))
	for i, dir := range p.Files.Dirs {
		dirs[i] = string(dir)
	}
	return files.Policy{
		Dirs:         dirs,
		AllowIPs:     p.Files.AllowIPs,
		DownloadDir:  string(p.Files.DownloadDir),
		MaxBytes:     p.Files.MaxBytes,
		Timeout:      p.Files.Timeout,
		MaxRedirects: p.Limits.Redirects,
		UserAgent:    "toolgate/" + version.String(),

		DirsSetting:     p.Setting("files.dirs") + " or --allow-dir",
		IPsSetting:      p.Setting("files.allow_ips"),
		MaxBytesSetting: p.Setting("files.max_bytes"),
		TimeoutSetting:  p.Setting("files.timeout"),
		DownloadSetting: p.Setting("files.download_dir"),
	}
}

// mayUseDisk reports whether the caller may read and save files on this machine.
func (x *exchange) mayUseDisk() bool {
	if x.record.parent != "" {
		return false // a read that toolgate makes for itself saves nothing
	}
	return !x.call.Caller.Remote || x.tool.API.Profile.Files.RemoteCallers
}

// openUpload opens the file that an argument names by path or URL.
func (x *exchange) openUpload(ctx context.Context, source string) (*files.File, error) {
	file, err := x.openSource(ctx, source)
	if err != nil {
		return nil, err
	}
	if file.Size == 0 && x.tool.API.Profile.Files.RefuseEmpty {
		return nil, errors.Join(errors.New("it is empty; give a file with content"), file.Close())
	}
	return file, nil
}

func (x *exchange) openSource(ctx context.Context, source string) (*files.File, error) {
	guard := x.tool.API.files
	if origin.IsURL(source) {
		return guard.Fetch(ctx, source, x.call.Progress)
	}
	if !x.mayUseDisk() {
		return nil, errors.New("a remote caller cannot use the server's files; " +
			"give a URL, or the operator can set files.remote_callers")
	}
	return guard.OpenPath(source)
}
