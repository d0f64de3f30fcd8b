package search

// closenesses holds, for each term, how nearly some words of the query said it.
type closenesses []float32

func (c closenesses) add(said concept) {
	for _, r := range said.readings {
		for _, id := range r.terms {
			c[id] = max(c[id], r.closeness)
		}
	}
}

// best returns the closeness of the nearest of some terms.
func (c closenesses) best(terms []termID) float32 {
	var best float32
	for _, id := range terms {
		best = max(best, c[id])
	}
	return best
}

// fitScorer judges how well an operation as a whole fits one query.
type fitScorer struct {
	query query
	terms []term
	// asked covers all the query's words, and context those that follow its object.
	asked   closenesses
	context closenesses
}

func newFitScorer(q query, terms []term) *fitScorer {
	s := &fitScorer{
		query:   q,
		terms:   terms,
		asked:   make(closenesses, len(terms)),
		context: make(closenesses, len(terms)),
	}
	for _, c := range q.concepts {
		s.asked.add(c)
		if c.isContext {
			s.context.add(c)
		}
	}
	return s
}

func (s *fitScorer) score(op *operation) float32 {
	score := actionWeight*s.actionFit(op) +
		coverageWeight*s.coverageFit(op) +
		contextWeight*s.contextFit(op) +
		keywordWeight*s.keywordFit(op)
	if op.isDeprecated {
		score -= deprecatedPenalty
	}
	return score
}

// actionFit is 1 for an operation that does what the query's verb asks, to as many things.
func (s *fitScorer) actionFit(op *operation) float32 {
	fit := s.query.intent[op.action]
	if op.isBulk && !s.query.isAboutMany {
		fit *= otherNumberFit
	}
	return fit
}

// coverageFit favours the operation that the query describes in full over one that has the
// same words and further qualifiers.
func (s *fitScorer) coverageFit(op *operation) float32 {
	return s.askedShare(op.resource) + s.askedShare(op.summary) - s.unasked(op.parents) - s.unasked(op.name)
}

// contextFit looks for the "issue" of "add a label to an issue" in the earlier part of the path.
func (s *fitScorer) contextFit(op *operation) float32 {
	fit := s.context.best(op.parents)
	// "Change the title of a page" updates the page itself.
	if op.action == updates && s.query.intent.best() == updates && len(op.resource) > 0 {
		fit = max(fit, s.context[op.resource[len(op.resource)-1]])
	}
	return fit
}

// keywordFit is 1 when the query has all the words of a keyword. It falls quickly when some are missing.
func (s *fitScorer) keywordFit(op *operation) float32 {
	var fit float32
	for _, keyword := range op.keywords {
		share := s.askedShare(keyword)
		fit = max(fit, share*share)
	}
	return fit
}

// askedShare returns how much of some terms the query has, from 0 to 1. Rare terms weigh most.
func (s *fitScorer) askedShare(terms []termID) float32 {
	var total float32
	for _, id := range terms {
		total += s.terms[id].rarity
	}
	if total == 0 {
		return 0
	}
	return 1 - s.unasked(terms)/total
}

// unasked sums the rarity of the terms that the query lacks.
func (s *fitScorer) unasked(terms []termID) float32 {
	var total float32
	for _, id := range terms {
		if s.asked[id] == 0 {
			total += s.terms[id].rarity
		}
	}
	return total
}
