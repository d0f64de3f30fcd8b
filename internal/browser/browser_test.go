package browser

import (
	"slices"
	"testing"
)

func TestOnlyAWebAddressIsHandedToTheProgram(t *testing.T) {
	env := func(string) (string, bool) { return "my browser", true }
	for _, address := range []string{"file:///notes.txt", "--help", "javascript:void(0)", ""} {
		if err := Open(env, address); err == nil || err.Error() != "the address is not an http or https URL" {
			t.Errorf("%q: got %v", address, err)
		}
	}
	const address = "http://127.0.0.1/?a=1&b=$c d"
	if got := opener(env, address).Args; !slices.Equal(got, []string{"my browser", address}) {
		t.Errorf("the command is %q", got)
	}
}
