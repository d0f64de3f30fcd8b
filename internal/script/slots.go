package script

import (
	"context"
	"sync"
)

// Slots bounds how many scripts run at once, and so the memory that they take together.
// One account holds at most half, so that it cannot keep the others waiting.
type Slots struct {
	most int

	mu      sync.Mutex
	running int
	held    map[string]int
	// freed is closed and replaced whenever a slot is given back.
	freed chan struct{}
}

// NewSlots returns room for this many scripts.
func NewSlots(most int) *Slots {
	return &Slots{most: most, held: map[string]int{}, freed: make(chan struct{})}
}

// Take waits for a slot until the context ends. Unless it fails, [Slots.Release] must follow.
func (s *Slots) Take(ctx context.Context, account string) error {
	for {
		isTaken, freed := s.tryTake(account)
		if isTaken {
			return nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// TryTake takes a slot if one is free now. If it does, [Slots.Release] must follow.
func (s *Slots) TryTake(account string) bool {
	isTaken, _ := s.tryTake(account)
	return isTaken
}

func (s *Slots) tryTake(account string) (isTaken bool, freed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	share := (s.most + 1) / 2
	if s.running >= s.most || s.held[account] >= share {
		return false, s.freed
	}
	s.running++
	s.held[account]++
	return true, nil
}

// Release gives a slot back.
func (s *Slots) Release(account string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	s.held[account]--
	if s.held[account] == 0 {
		delete(s.held, account)
	}
	close(s.freed)
	s.freed = make(chan struct{})
}
