package redact

import (
	"strings"
	"sync"
)

// tokenKind is a family of tokens that their issuer marks with a prefix, so that scanners can find them.
type tokenKind struct {
	prefixes  string // separated by spaces
	body      charset
	minLength int // of the body
}

var tokenKinds = []tokenKind{
	// Model providers and their tools.
	{"sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or- sk-lf-", wordy, 8},
	{"sk- gsk_ xai- pplx- csk- r8_ fw_ hf_ api_org_", alphanumeric, 20},
	{"nvapi- tvly- pcsk_ lsv2_pt_ lsv2_sk_ tgp_v1_ jina_ wandb_v1_", wordy, 28},
	// Code hosts, registries and CI.
	{"ghp_ gho_ ghu_ ghs_ ghr_", alphanumeric, 16},
	{"github_pat_ GR1348941 dckr_pat_ dckr_oat_ CCIPAT_", wordy, 20},
	{"glpat- glptt- glrt- gldt- glft- glimt- glagent- gloas- glsoat- glcbt- glffct-", dotted, 16},
	{"npm_ rubygems_ CLOJARS_ bkua_ squ_ sqp_ sqa_ AKCp cmVmd ATBB", alphanumeric, 28},
	{"pypi- ATATT3 ATCTT3", base64Like, 50},
	// Clouds and hosting.
	{"AKIA ASIA ABIA ACCA", capitals, 16},
	{"ABSK LTAI", alphanumeric | base64Marks, 20},
	{"AIza", wordy, 30},
	{"GOCSPX- HRKU- fo1_ sbp_ sb_secret_ tskey-auth- tskey-api- tskey-client- sha256~", wordy, 20},
	{"ya29. 1//0 hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. dt0c01.", dotted, 24},
	{"dop_v1_ doo_v1_ dor_v1_ dapi pul-", hexadecimal, 32},
	{"nfp_ rnd_ vcp_ napi_", alphanumeric, 24},
	{"pscale_tkn_ pscale_pw_ pscale_oauth_ fm1a_ fm1r_ fm2_ ops_eyJ", base64Like, 32},
	{"AGE-SECRET-KEY-1", capitals, 20},
	// Payments and shops.
	{"sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", alphanumeric, 10},
	{"whsec_ shpat_ shpss_ shpca_ shppa_ shippo_live_ shippo_test_ EZAK EZTK", alphanumeric, 20},
	{"sq0atp- sq0csp- duffel_live_ duffel_test_ FLWSECK- FLWSECK_TEST-", wordy, 22},
	{"EAAA EAAC EAAM", wordy, 56},
	{"sk_ key- SK", hexadecimal, 32},
	// Chat, mail and documents.
	{"xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp-", alphanumeric | dash, 10},
	{"xoxd- xoxe.xoxb- xoxe.xoxp-", base64Like | percent, 20},
	{"SG.", dotted, 33},
	{"xkeysib- xsmtpsib- PMAK- figd_ tfp_", wordy, 32},
	{"ntn_ secret_ lin_api_ lin_oauth_ pnu_ rdme_ phx_", alphanumeric, 36},
	// Monitoring.
	{"glc_ glsa_ eyJrIjoi sntrys_ sntryu_ sgp_", base64Like, 32},
	{"NRAK- NRII-", wordy, 27},
}

var tokenClues = sync.OnceValue(func() *clues {
	all := &clues{}
	for i, kind := range tokenKinds {
		all.add(i, strings.Fields(kind.prefixes)...)
	}
	return all
})

// findTokens finds the tokens of tokenKinds.
func findTokens(s string) []span {
	var spans []span
	searchedTo := map[int]int{} // by kind, so that a long run of prefixes is read once
	for at, prefix := range tokenClues().in(s) {
		body, sameCase := strings.CutPrefix(s[at:], prefix.text)
		if !sameCase || !startsWord(s, at) || at < searchedTo[prefix.owner] {
			continue
		}
		kind := tokenKinds[prefix.owner]
		start := leading(body[:min(len(body), 2*kind.minLength+32)], kind.body)
		if len(strings.TrimRight(start, ".")) < kind.minLength || kind.couldBeAName(start) {
			continue
		}
		end := at + len(prefix.text) + len(strings.TrimRight(leading(body, kind.body), "."))
		searchedTo[prefix.owner] = end
		spans = append(spans, span{at, end})
	}
	return spans
}

// couldBeAName spares a file such as jina_embedding_client_settings.py.
func (k tokenKind) couldBeAName(body string) bool {
	return k.minLength >= 20 && strings.Count(body, "_")+strings.Count(body, "-") >= 2 && wordShare(body) > 0.6
}

// startsWord keeps "sk-" in "task-list" from starting a token. An escape such as \n or %20 ends a word too.
func startsWord(s string, at int) bool {
	return at == 0 || !alphanumeric.has(s[at-1]) ||
		at >= 2 && s[at-2] == '\\' && strings.IndexByte("nrt", s[at-1]) >= 0 ||
		at >= 3 && s[at-3] == '%' && hexadecimal.hasAll(s[at-2:at])
}
