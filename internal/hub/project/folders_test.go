package project

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGlobsOfFolders(t *testing.T) {
	matches := func(glob, dir string) bool {
		_, matches := matchFolder(glob, dir, "")
		return matches
	}
	assert.True(t, matches("**/clients/**", "/home/me/clients"))
	assert.True(t, matches("**/clients/**", `C:\Users\me\clients\acme`))
	assert.True(t, matches("**", "/anything"))
	assert.False(t, matches("**/clients/**", "/home/me/clients-old"))
}
