package search

// mentions holds, for each term, how nearly the query said it.
type mentions []float32

func (m mentions) add(c concept) {
	for _, r := range c.readings {
		for _, id := range r.terms {
			m[id] = max(m[id], r.closeness)
		}
	}
}

// nearest returns the closest mention of any of terms.
func (m mentions) nearest(terms []termID) (closeness float32) {
	for _, id := range terms {
		closeness = max(closeness, m[id])
	}
	return closeness
}

// shapeScorer judges how well an operation as a whole fits one query.
type shapeScorer struct {
	query
	terms  []term
	asked  mentions
	byRole [roles]mentions
	// existing holds the things that the query speaks of as already there.
	existing mentions
}

func newShapeScorer(q query, terms []term) *shapeScorer {
	s := &shapeScorer{query: q, terms: terms, asked: make(mentions, len(terms)), existing: make(mentions, len(terms))}
	for i := range s.byRole {
		s.byRole[i] = make(mentions, len(terms))
	}
	for _, c := range q.concepts {
		s.asked.add(c)
		s.byRole[c.role].add(c)
		if c.exists {
			s.existing.add(c)
		}
	}
	return s
}

func (s *shapeScorer) score(op *operation) float32 {
	return op.prior + s.actionScore(op) + s.coverageScore(op) + s.roleScore(op)
}

func (s *shapeScorer) actionScore(op *operation) float32 {
	score := actionWeight * s.intent[op.action]
	if op.bulk && !s.many {
		score -= bulkPenalty
	} else if op.bulk {
		score += bulkWeight
	}
	return score
}

// coverageScore favours the operation that the query describes in full over
// one that has the same words and further qualifiers.
func (s *shapeScorer) coverageScore(op *operation) float32 {
	resource, _ := s.coverage(op.resource)
	summary, _ := s.coverage(op.summary)
	name, unaskedName := s.coverage(op.name)
	_, unaskedParents := s.coverage(op.parents)
	var keyword float32
	for _, phrase := range op.keywords {
		share, _ := s.coverage(phrase)
		keyword = max(keyword, share*share)
	}
	return resourceWeight*resource + summaryWeight*summary + nameWeight*name + keywordWeight*keyword -
		(1-askedResourceRelief*resource)*(parentPenalty*min(unaskedParents, mostUnasked)+namePenalty*min(unaskedName, mostUnasked))
}

// roleScore looks for the query's object at the end of the path, its context
// before that, and its verb at either the path's end or the summary's start.
func (s *shapeScorer) roleScore(op *operation) float32 {
	head := op.resource[max(0, len(op.resource)-1):]
	verb := max(s.byRole[verbRole].nearest(op.resource), s.byRole[verbRole].nearest(op.summary[:min(1, len(op.summary))]))
	// In ".../servers/{id}/reboot" the object comes before the verb.
	owner := s.byRole[verbRole].nearest(op.resource) * s.byRole[objectRole].nearest(op.parents)
	// Only a write is named for a verb; in a read, "file" is a noun.
	if op.action <= reads && s.intent.best() > reads {
		verb = 0
	}
	context := s.byRole[contextRole].nearest(op.parents)
	// "Change the title of a page" updates the page itself.
	if op.action == updates && s.intent.best() == updates {
		context = max(context, s.byRole[contextRole].nearest(head))
		// So does "change a page's title".
		context = max(context, possessorFit*s.byRole[modifierRole].nearest(head))
	}
	// "Add a user to a group" may be ".../users/{id}/groups".
	if op.action > reads {
		context = max(context, min(s.byRole[objectRole].nearest(op.parents), s.byRole[contextRole].nearest(head)))
	}
	object := s.byRole[objectRole].nearest(head)
	score := objectWeight*object + parentWeight*context + ownVerbWeight*verb + ownerWeight*owner
	if op.action == creates {
		// "Add a speaker to a webinar" makes no webinar, and "send the invoice" no invoice.
		score -= existingPenalty * max(0, s.existing.nearest(head)-s.byRole[verbRole].nearest(head))
	}
	return score
}

// coverage weighs terms by rarity, and returns the share that was asked for and the weight of the rest.
func (s *shapeScorer) coverage(terms []termID) (share, unasked float32) {
	var total, covered float32
	for _, id := range terms {
		total += s.terms[id].rarity
		covered += s.terms[id].rarity * min(1, s.asked[id]*coverageGain)
	}
	if total == 0 {
		return 0, 0
	}
	return covered / total, total - covered
}
