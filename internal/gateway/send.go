package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/toolgate-mcp/toolgate/internal/credential"
	"github.com/toolgate-mcp/toolgate/internal/files"
	"github.com/toolgate-mcp/toolgate/internal/reply"
	"github.com/toolgate-mcp/toolgate/internal/request"
	"github.com/toolgate-mcp/toolgate/internal/telemetry"
	"github.com/toolgate-mcp/toolgate/internal/upstream"
)

// sent is a request that the API has begun to answer. Its response is not cleaned yet.
type sent struct {
	response *upstream.Response
	payload  *request.Payload // nil for no body
	// deadline bounds the whole call, the reading of the response included.
	deadline context.Context
	cancel   context.CancelFunc
}

func (s *sent) close() {
	s.response.Close()
	s.cancel()
	s.payload.Close()
}

// timeout is the cause of a call that ran out of time.
type timeout struct{ api *API }

func (t timeout) Error() string {
	return fmt.Sprintf("the API did not finish within the time limit of %s (api.timeout)", t.api.Profile.API.Timeout)
}

// send adds the credentials and the files to a request, records a write, and sends it. The caller closes the result.
func (x *exchange) send(ctx context.Context, admitted admitted) (*sent, error) {
	api := x.tool.API
	who, err := x.identity()
	if err != nil {
		return nil, err
	}
	credentials, err := api.client.Authorize(ctx, x.tool.Operation, who)
	if err != nil {
		return nil, err
	}
	x.learn(credentials.Secrets)

	payload, err := admitted.request.Open(func(source string) (*files.File, error) { return x.openUpload(ctx, source) })
	if err != nil {
		return nil, err
	}
	if payload != nil {
		x.record.requestBytes = payload.Length
	}
	if err := x.announceWrite(); err != nil {
		payload.Close()
		return nil, err
	}

	deadline, cancel := context.WithTimeoutCause(ctx, api.Profile.API.Timeout, timeout{api})
	telemetry.Propagate(deadline, admitted.request.Header)
	known := len(credentials.Secrets)
	response, err := api.client.Send(deadline, &upstream.Call{
		Request:     admitted.request,
		Payload:     payload,
		Credentials: credentials,
		Redirect:    admitted.decision.Redirect,
		Leaks:       x.redactor.Leaks,
		Progress:    x.call.Progress,
	})
	x.learn(credentials.Secrets[known:]) // a credential may have been renewed on the way
	if err != nil {
		cancel()
		payload.Close()
		return nil, err
	}
	if who.Own != "" && response.Status/100 == 2 {
		x.services.noteAccepted(x.call.Caller)
	}
	return &sent{response: response, payload: payload, deadline: deadline, cancel: cancel}, nil
}

// learn has these credentials removed from all that the call shows and records.
func (x *exchange) learn(secrets []string) {
	if len(secrets) > 0 {
		x.redactor = x.redactor.With(secrets...)
	}
}

// identity returns what the caller brings for the API.
func (x *exchange) identity() (credential.Identity, error) {
	caller := x.call.Caller
	who := credential.Identity{Unverified: caller.Unverified}
	if header := x.tool.API.Profile.API.CallerCredential.Header; header != "" {
		who.Own = strings.TrimSpace(caller.Header.Get(header))
	}
	if !caller.IsOAuth {
		return who, nil
	}
	if strings.Contains(who.Own, caller.Bearer) {
		return who, errors.New("the token for this server cannot also be your credential for the API; " +
			"send one that the API issued")
	}
	who.Token = caller.Bearer
	who.Upstream = caller.Upstream
	if caller.Upstream != "" {
		x.learn([]string{caller.Upstream})
	}
	return who, nil
}

// readReply reads the response to its end, removes its secrets, and shapes it as the profile says.
func (x *exchange) readReply(admitted admitted, sent *sent) *reply.Reply {
	req := admitted.request
	api := x.tool.API
	redactor, hint := api.secrecy.Reply(x.redactor, x.tool.Tool, admitted.decision.Reached, sent.response.Status)
	cleaned := api.reader.Read(sent.deadline, &reply.Call{
		Tool:      x.tool.Tool,
		Shaper:    x.tool.shaper,
		Redactor:  redactor,
		Hint:      hint,
		Arguments: x.arguments,
		Path:      req.Path,
		Query:     req.Query,
		FileNames: fileNames(sent.payload),
		MaySave:   x.mayUseDisk(),
		Progress:  x.call.Progress,
		Lease:     x.lease,
	}, sent.response)
	x.record.replyBytes = sent.response.Received
	return cleaned
}

func fileNames(payload *request.Payload) []string {
	if payload == nil {
		return nil
	}
	var names []string
	for _, file := range payload.Files {
		names = append(names, file.Name)
	}
	return names
}
