// Package jobs measures what whole jobs on real services cost a model, in turns and tokens.
//
// The calls are never written by hand with the answer in view. [Record] lets a model that sees only the
// tools' output do each job once, and writes what it did into the folder recordings. [Replay] makes
// those calls again on a new service with the same data, checks the outcome, and counts.
//
// A replay shows what today's results cost for the recorded calls. It cannot show that a model would
// still choose them, so record again when tools, descriptions or signatures change much.
package jobs
