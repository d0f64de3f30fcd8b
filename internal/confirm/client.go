package confirm

import (
	"context"
	"errors"
	"strings"
)

// Question is the error with which [Client.Ask] ends a call's first round. The client shows
// the message to its person, and repeats the call with the state and their answer.
type Question struct {
	Message string
	// State is signed for one caller, tool and request, and counts once.
	State string
}

func (q *Question) Error() string { return "a person has yet to confirm this call" }

// Answer is a person's reply to a [Question].
type Answer struct {
	State    string
	Accepted bool
}

// Client is an [Asker] that reaches a person through the agent's own client, in two rounds.
type Client struct {
	Tickets *Tickets
	// Answer is nil in the first round.
	Answer *Answer
}

// Ask returns a [*Question] in the first round, and judges the answer in the second.
func (c Client) Ask(ctx context.Context, request Request) (Acceptance, error) {
	if c.Answer == nil || c.Answer.State == "" {
		return Acceptance{}, c.question(ctx, request)
	}
	// The ticket is spent on a no as well, so that the same state cannot come back with a yes.
	grounds, err := c.Tickets.redeem(ctx, c.Answer.State, request)
	if err != nil {
		return Acceptance{}, err
	}
	if !c.Answer.Accepted {
		return Acceptance{}, errors.New("the user did not confirm the call; do not try another way")
	}
	return Acceptance{Grounds: grounds}, nil
}

func (c Client) question(ctx context.Context, request Request) error {
	state, err := c.Tickets.issue(ctx, request)
	if err != nil {
		return err
	}
	var paragraphs []string
	if request.Summary != "" {
		paragraphs = append(paragraphs, request.Summary)
	}
	paragraphs = append(paragraphs, request.Reasons...)
	paragraphs = append(paragraphs, "An agent wants to call "+request.Tool+". Accept to send this request:", request.Shown)
	return &Question{Message: strings.Join(paragraphs, "\n\n"), State: state}
}
