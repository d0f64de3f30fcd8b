package profile

// Limits bound sizes.
type Limits struct {
	DocumentBytes int64 `key:"document_bytes" doc:"The document, with the files that it refers to."`
	Nesting       int   `key:"nesting" doc:"Levels of nesting in a document or a call."`
	CallBytes     int64 `key:"call_bytes" doc:"One call's message."`
	ReplyBytes    int64 `key:"reply_bytes" doc:"One reply, decompressed."`
	ResultChars   int   `key:"result_chars" doc:"One result. The rest of a reply is read with read_result."`
	SchemaBytes   int   `key:"schema_bytes" doc:"One listed tool's schema, past which its deepest parts are collapsed."`
	Redirects     int   `key:"redirects" doc:"Redirects followed in one call."`
}

func defaultLimits() Limits {
	return Limits{
		DocumentBytes: 128 << 20,
		Nesting:       500,
		CallBytes:     4 << 20,
		ReplyBytes:    64 << 20,
		ResultChars:   40000,
		SchemaBytes:   8000,
		Redirects:     5,
	}
}
