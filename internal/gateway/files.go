package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/origin"
	"github.com/toolgate-mcp/toolgate/internal/profile"
	"github.com/toolgate-mcp/toolgate/internal/request"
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

// fingerprints are those of a request's files, by their path or URL. A URL's is the zero value.
type fingerprints map[string]files.Fingerprint

// describe tells a person what one of the files is.
func (f fingerprints) describe(source string) string {
	if origin.IsURL(source) {
		return fmt.Sprintf("The file %q is whatever this URL gives when it is fetched, after you accept.", source)
	}
	return fmt.Sprintf("The file %q is %s", source, f[source])
}

// fingerprintUploads reads the local files of a request, so that a person's yes can be bound to their content.
// It keeps none of them, since a person may take an hour. It fetches no URL: that is a request of the
// agent's choosing, which could carry data away with nobody asked.
func (x *exchange) fingerprintUploads(ctx context.Context, req *request.Request) (fingerprints, error) {
	uploads := fingerprints{}
	payload, err := req.Open(func(source string) (*files.File, error) {
		if origin.IsURL(source) {
			uploads[source] = files.Fingerprint{}
			return &files.File{}, nil // this payload is never sent
		}
		file, err := x.openFile(ctx, source)
		if err != nil {
			return nil, err
		}
		uploads[source], err = file.Fingerprint()
		if err != nil {
			return nil, errors.Join(err, file.Close())
		}
		return file, nil
	})
	payload.Close()
	return uploads, err
}

// openUpload opens a file for sending. For a local file that a person has accepted, it is a copy of that very content.
func (x *exchange) openUpload(ctx context.Context, source string) (*files.File, error) {
	file, err := x.openFile(ctx, source)
	if err != nil || x.acceptedFiles == nil || origin.IsURL(source) {
		return file, err
	}
	defer func() { _ = file.Close() }() // only read from
	snapshot, err := x.tool.API.files.Snapshot(file, x.acceptedFiles[source])
	if errors.Is(err, files.ErrChanged) {
		return nil, errors.New("its content has changed since the person was asked; repeat the call to ask again")
	}
	return snapshot, err
}

// openFile opens the file that an argument names by path or URL.
func (x *exchange) openFile(ctx context.Context, source string) (*files.File, error) {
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
