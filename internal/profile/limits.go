package profile

import "time"

// Limits bound sizes, counts and times.
type Limits struct {
	DocumentBytes int64 `key:"document_bytes" doc:"The largest document, with the files that it refers to."`
	Nesting       int   `key:"nesting" doc:"Levels of nesting in a document or a call."`
	CallBytes     int64 `key:"call_bytes" doc:"The largest call."`
	ReplyBytes    int64 `key:"reply_bytes" doc:"The largest reply, once decompressed."`
	ResultChars   int   `key:"result_chars" doc:"The longest result, of at least 1000. The rest of a reply is read with read_result."`
	SchemaBytes   int   `key:"schema_bytes" doc:"The size past which a listed tool's schema loses its deepest parts."`
	Redirects     int   `key:"redirects" doc:"Redirects followed in one call."`

	ScriptCalls  int           `key:"script_calls" doc:"Calls that one script may make."`
	ScriptTime   time.Duration `key:"script_time" doc:"How long one script may run, waiting included."`
	ScriptMemory int64         `key:"script_memory" doc:"One script's memory, in bytes."`
}

func defaultLimits() Limits {
	return Limits{
		DocumentBytes: 128 << 20,
		Nesting:       500,
		CallBytes:     4 << 20,
		ReplyBytes:    64 << 20,
		ResultChars:   16000,
		SchemaBytes:   4800, // Past 5,000 bytes, Codex removes every description from a schema.
		Redirects:     5,
		ScriptCalls:   500,
		ScriptTime:    2 * time.Minute,
		ScriptMemory:  256 << 20,
	}
}
