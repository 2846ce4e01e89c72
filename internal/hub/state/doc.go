// Package state describes a hub's files apart from any checkout: changes to publish, the newest state that was
// fetched, how the last sync went, and the flags of tutorials. Nothing here runs git, so a hook can afford it.
package state
