package profile

// RequestSettings say how a tool's arguments become a request.
type RequestSettings struct {
	Rename     map[string]string         `key:"rename" doc:"New names for arguments."`
	BodyType   string                    `key:"body_type" doc:"Which of the body's media types to send."`
	Files      map[string]FileArgument   `key:"files" doc:"How to offer a file field, or body for a raw one."`
	Lenient    bool                      `key:"lenient" doc:"Send what the document's schemas would refuse. Guards still hold."`
	Parameters map[string]AddedParameter `key:"parameters" doc:"Parameters and body fields that the document omits, by name."`
}

// FileArgument offers a field as a file.
type FileArgument struct {
	Path      string `key:"path" doc:"Offer an argument of this name that takes a path only."`
	URL       string `key:"url" doc:"Offer an argument of this name that takes a URL only. With path, a call gives exactly one."`
	Base64    bool   `key:"base64" doc:"The field is a string that takes the file in base64."`
	MediaType string `key:"media_type" doc:"Send this type in place of the file's own."`
}

// AddedParameter describes a parameter or a top-level body field that the API takes and its document omits.
type AddedParameter struct {
	In          string `key:"in" enum:"query,header,cookie,body" doc:"Where it goes. Default: query."`
	Type        string `key:"type" enum:"string,integer,number,boolean,array,object" doc:"Its type. Default: string, or any in a body."`
	Description string `key:"description" doc:"What the model is told of it."`
	Required    bool   `key:"required" doc:"A call must give it."`
}
