package pipelinetest

// Lessons is a published file of one lesson for the hub: that lib/tide.py does not exist.
const Lessons = `{"version": 1, "lessons": [{
	"rule": "repeated-mistake", "subject": "lib/tide.py", "projects": ["hub"], "machines": ["beta"],
	"mistakes": [{"kind": "no-file", "name": "lib/tide.py"}],
	"sessions": 3, "last_seen": "2031-03-01T00:00:00Z", "expires": "2031-04-01T00:00:00Z"
}]}`
