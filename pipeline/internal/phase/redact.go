package phase

// Redact passes all of a result's text through redact, before anything is shown, stored or filed.
func (r *Result) Redact(redact func(string) string) {
	each := func(fields ...*string) {
		for _, field := range fields {
			*field = redact(*field)
		}
	}
	all := func(list []string) {
		for i := range list {
			each(&list[i])
		}
	}
	each(&r.Notes)
	for i := range r.Rules {
		each(&r.Rules[i].Note)
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		each(&f.Project, &f.Subject, &f.Summary, &f.Fix)
		for j := range f.Evidence {
			each(&f.Evidence[j].File, &f.Evidence[j].Text)
		}
		if f.Item != nil {
			each(&f.Item.Title)
			all(f.Item.Acceptance)
			for j := range f.Item.Sections {
				each(&f.Item.Sections[j].Text)
				all(f.Item.Sections[j].List)
			}
		}
	}
	for i := range r.Sessions {
		each(&r.Sessions[i].Session)
	}
	for i := range r.Trends {
		each(&r.Trends[i].Group)
	}
	for i := range r.HotFiles {
		each(&r.HotFiles[i].File)
	}
	for i := range r.Items {
		each(&r.Items[i].Title, &r.Items[i].Effect)
	}
}
