// Package habits holds the rules that read how people and their agents work: sessions, corrections,
// commits, and whatever gets in the way again and again.
package habits
