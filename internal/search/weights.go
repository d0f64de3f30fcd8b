package search

// These are all the numbers that ranking depends on. To change or add one, first see what it does
// to the held-out queries in dev/e2e/search.

// The text score is BM25F's.
const (
	// namingFrequency is what a word counts in a path, name, summary or keyword.
	namingFrequency = 3.5
	// mentionFrequency is what it counts in a tag, argument or description.
	mentionFrequency = 0.7
	// saturation and lengthEffect are BM25's k1 and b.
	saturation   = 0.67
	lengthEffect = 0.23
	// rarityDamping is added to each word's count of entries, so that a word used once is not too rare.
	rarityDamping = 2.0
)

// A reading of a query's word counts by how close it is. The word itself, or a synonym that means the same, has 1.
const (
	// formCloseness is for another form of the word: its stem, its parts or what it abbreviates.
	formCloseness = 0.85
	// relatedCloseness is for a synonym that may mean the same.
	relatedCloseness = 0.6
)

// sideWordWeight is what a query's word counts if it is generic, as "get" is, or follows the object.
const sideWordWeight = 0.5

// These are added to a text score, which is at most 1.
const (
	// actionWeight is for an operation that does what the query's verb asks.
	actionWeight = 0.55
	// otherNumberFit is what is left of that when one acts on many things and the other on one.
	otherNumberFit = 0.6
	// coverageWeight is gained for words of the operation that the query has, and lost for those that it lacks.
	coverageWeight = 0.2
	// contextWeight is for a route that lies under the thing which the query names after its object.
	contextWeight = 0.4
	// keywordWeight lets a profile's keyword outweigh the whole text score.
	keywordWeight = 1.5
	// deprecatedPenalty puts a deprecated operation after its successor.
	deprecatedPenalty = 0.12
)
