package search

// The values in this file are fitted to the queries in testdata/tuning, never to
// those in testdata/heldout.

// How much a word counts in each field.
const (
	resourceFrequency    = 3.5
	parentFrequency      = 2.7
	nameFrequency        = 1.5
	summaryFrequency     = 4.2
	keywordFrequency     = 8.0
	tagFrequency         = 0.56
	argumentFrequency    = 0.42
	descriptionFrequency = 0.72
)

// BM25's k1 and b, and the entries added to each word's count.
const (
	saturation    = 0.67
	lengthEffect  = 0.23
	rarityMargin  = 0.076
	rarityDamping = 2.0
)

// How near a reading is to the word that was said.
const (
	sameCloseness     = 0.95
	compoundCloseness = 0.9
	stemCloseness     = 0.85
	relatedCloseness  = 0.65
	usedWordFit       = 0.84
	partCloseness     = 0.55
)

// How much a query's word counts, by its part in the sentence.
const (
	genericWeight  = 0.5
	pronounWeight  = 0.84
	modifierWeight = 0.87
	verbWeight     = 0.72
	contextWeight  = 0.5
)

// What is added to a text score of at most 1.
const (
	actionWeight        = 0.47
	otherNumberFit      = 0.58
	resourceWeight      = 0.13
	summaryWeight       = 0.12
	nameWeight          = 0.08
	keywordWeight       = 1.5
	objectWeight        = 0.053
	parentWeight        = 0.38
	possessorFit        = 0.3
	ownVerbWeight       = 0.05
	ownerWeight         = 0.1
	coverageGain        = 1.9
	askedResourceRelief = 0.14
	existingPenalty     = 0.15
	bulkWeight          = 0.06
	bulkPenalty         = 0.24
	familyWeight        = 0.013
	parentPenalty       = 0.19
	namePenalty         = 0.19
	mostUnasked         = 2.5
	deprecatedPenalty   = 0.12
)

// field is a part of an entry. A text longer than usual dilutes its words.
type field struct{ frequency, usualLength float32 }
