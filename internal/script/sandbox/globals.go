package sandbox

import (
	_ "embed"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/charmap"
)

//go:embed helpers.js
var helpers string

// install gives the script its globals. The host object here is all that it can reach of Go.
func (e *engine) install(console *console) error {
	host := map[string]any{
		"tools":   e.vm.NewDynamicObject(toolbox{e}),
		"print":   console.write,
		"sleep":   e.sleep,
		"parse":   e.parseJSON,
		"settled": e.settledValue,
		"rounded": e.slips.noteRounded,
		"toBytes": e.toBytes,
		"toText":  e.toText,
	}
	function, err := e.vm.RunScript("helpers", helpers)
	if err != nil {
		return err
	}
	install, _ := goja.AssertFunction(function)
	given, err := install(goja.Undefined(), e.vm.ToValue(host))
	if err != nil {
		return err
	}
	e.encodeArguments, _ = goja.AssertFunction(given.ToObject(e.vm).Get("encodeArguments"))
	e.encodeResult, _ = goja.AssertFunction(given.ToObject(e.vm).Get("encodeResult"))
	e.hasTimers, _ = goja.AssertFunction(given.ToObject(e.vm).Get("hasTimers"))
	return nil
}

// parseJSON returns undefined for text that is no JSON.
func (e *engine) parseJSON(text string) goja.Value {
	value, err := newDecoder(e.vm, []byte(text)).whole()
	if err != nil {
		return goja.Undefined()
	}
	return value
}

// settledValue returns the value of a promise that stands where its value should.
func (e *engine) settledValue(promise *goja.Promise) goja.Value {
	e.slips.notePromiseAsValue()
	if promise.State() != goja.PromiseStateFulfilled {
		e.throw(errors.New("a promise was used as a value; await it first"))
	}
	return promise.Result()
}

// toBytes returns the bytes that a text stands for in an encoding.
func (e *engine) toBytes(text, encoding string) goja.ArrayBuffer {
	var data []byte
	var err error
	switch strings.ToLower(encoding) {
	case "utf8", "utf-8":
		data = []byte(text)
	case "latin1", "binary":
		data, err = charmap.ISO8859_1.NewEncoder().Bytes([]byte(text))
	case "hex":
		data, err = hex.DecodeString(text)
	case "base64", "base64url":
		// APIs wrap its lines, leave its padding out, and use either alphabet.
		standard := strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "", "\t", "").Replace(text)
		data, err = base64.RawStdEncoding.DecodeString(standard)
	default:
		e.throw(unknownEncoding(encoding))
	}
	if err != nil {
		e.throw(fmt.Errorf("the text is not %s; toBase64 and fromBase64 take any text as UTF-8", encoding))
	}
	return e.vm.NewArrayBuffer(data)
}

// toText returns the text that stands for some bytes in an encoding.
func (e *engine) toText(data []byte, encoding string) string {
	switch strings.ToLower(encoding) {
	case "utf8", "utf-8":
		// Replacing the bad bytes would damage a file that the script then writes back.
		if !utf8.Valid(data) {
			e.throw(errors.New("the bytes are not UTF-8 text; atob and btoa keep any bytes"))
		}
		return string(data)
	case "latin1", "binary":
		text, _ := charmap.ISO8859_1.NewDecoder().Bytes(data) // every byte is a character
		return string(text)
	case "hex":
		return hex.EncodeToString(data)
	case "base64":
		return base64.StdEncoding.EncodeToString(data)
	case "base64url":
		return base64.RawURLEncoding.EncodeToString(data)
	}
	e.throw(unknownEncoding(encoding))
	return ""
}

func unknownEncoding(name string) error {
	return fmt.Errorf("the encoding %q is unknown; use utf8, base64, base64url, hex or latin1", name)
}

// mostConsoleBytes bounds what the parent holds of a script's printing.
const mostConsoleBytes = 1 << 20

// console passes lines on as they are printed, so that they outlive a script that is killed.
type console struct {
	send    func(string)
	printed int
}

func (c *console) write(line string) {
	room := mostConsoleBytes - c.printed
	if room < 0 {
		return
	}
	c.printed += len(line) + 1
	if c.printed > mostConsoleBytes {
		line = strings.ToValidUTF8(line[:min(room, len(line))], "")
		line += "\n[The rest of the output is left out: it is over 1 MB.]"
	}
	c.send(line + "\n")
}
