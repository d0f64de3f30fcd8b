package profile

import "time"

// ReplySettings say how a tool's reply is shown.
type ReplySettings struct {
	Fields       []string      `key:"fields" doc:"The reply's fields to show by default. read_result gives the rest."`
	Result       Result        `key:"result" doc:"How a successful reply is shaped, after secrets are removed."`
	Paging       Paging        `key:"paging" doc:"Where a reply names its next page, if toolgate does not find it."`
	StreamFor    time.Duration `key:"stream_for" doc:"How long a stream is read, within api.timeout. Default: 9s, or less when it goes quiet."`
	OutputSchema bool          `key:"output_schema" doc:"Advertise the reply's schema, and return structuredContent."`
}

// Result shapes a successful reply.
type Result struct {
	JQ      string `key:"jq" guard:"" doc:"A jq program whose output replaces the reply. It can use $arguments, the file names in $files, and the function addressed, which is the test that screen makes."`
	Summary string `key:"summary" doc:"A jq program that gives one line to put before the result. It reads jq's output."`
	Screen  bool   `key:"screen" guard:"" doc:"Remove strings that look addressed to a model, in errors too."`
}

// Paging ties a cursor in the reply to the argument that takes it.
type Paging struct {
	Cursor   string `key:"cursor" doc:"A JSONPath to the next page's cursor or URL."`
	Argument string `key:"argument" doc:"The argument that takes it."`
}
