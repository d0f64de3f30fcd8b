package search

// The values in this file are fitted to the queries in testdata/tuning.

// How much a word counts in each field.
const (
	resourceFrequency    = 2.0
	parentFrequency      = 1.2
	nameFrequency        = 1.2
	summaryFrequency     = 2.0
	keywordFrequency     = 8.0
	tagFrequency         = 0.8
	argumentFrequency    = 0.5
	descriptionFrequency = 0.4
)

// BM25's k1 and b, and the entries added to each word's count.
const (
	saturation    = 1.2
	lengthEffect  = 0.6
	rarityDamping = 2.0
)

// How near a reading is to the word that was said.
const (
	sameCloseness     = 0.95
	compoundCloseness = 0.9
	stemCloseness     = 0.8
	relatedCloseness  = 0.65
	partCloseness     = 0.45
)

// How much a query's word counts, by its part in the sentence.
const (
	genericWeight = 0.3
	verbWeight    = 0.9
	contextWeight = 0.9
)

// What is added to a text score of at most 1.
const (
	actionWeight      = 0.45
	otherNumberFit    = 0.7
	resourceWeight    = 0.2
	summaryWeight     = 0.15
	nameWeight        = 0.1
	keywordWeight     = 0.8
	objectWeight      = 0.08
	familyWeight      = 0.02
	parentPenalty     = 0.1
	namePenalty       = 0.04
	mostUnasked       = 2.0
	deprecatedPenalty = 0.1
)

// field is a part of an entry. A text longer than usual dilutes its words.
type field struct{ frequency, usualLength float32 }
