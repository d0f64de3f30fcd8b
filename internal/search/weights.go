package search

// The values in this file are fitted to the queries in testdata/tuning.

// How much a word counts in each field.
const (
	resourceFrequency    = 1.6
	parentFrequency      = 2.2
	nameFrequency        = 1.8
	summaryFrequency     = 2.8
	keywordFrequency     = 8.0
	tagFrequency         = 0.67
	argumentFrequency    = 0.52
	descriptionFrequency = 0.4
)

// BM25's k1 and b, and the entries added to each word's count.
const (
	saturation    = 1.0
	lengthEffect  = 0.4
	rarityDamping = 2.0
)

// How near a reading is to the word that was said.
const (
	sameCloseness     = 0.95
	compoundCloseness = 0.9
	stemCloseness     = 0.85
	relatedCloseness  = 0.65
	partCloseness     = 0.55
)

// How much a query's word counts, by its part in the sentence.
const (
	genericWeight  = 0.5
	pronounWeight  = 0.84
	modifierWeight = 1.1
	verbWeight     = 0.6
	contextWeight  = 0.9
)

// What is added to a text score of at most 1.
const (
	actionWeight      = 0.56
	otherNumberFit    = 0.7
	resourceWeight    = 0.14
	summaryWeight     = 0.072
	nameWeight        = 0.12
	keywordWeight     = 1.5
	objectWeight      = 0.067
	parentWeight      = 0.3
	ownVerbWeight     = 0.04
	bulkPenalty       = 0.11
	familyWeight      = 0.017
	parentPenalty     = 0.28
	namePenalty       = 0.16
	mostUnasked       = 2.5
	deprecatedPenalty = 0.083
)

// field is a part of an entry. A text longer than usual dilutes its words.
type field struct{ frequency, usualLength float32 }
