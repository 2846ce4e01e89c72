// Package record makes a turn's records. The hook notes what events tell of a session, and that a turn is due.
// A detached process then reads the turn from its transcript and puts its signals into the outbox.
package record
