// Package fleet is this machine's dealings with the others: it publishes what waits here, takes in what
// they published, and answers from the newest state without the network.
package fleet
