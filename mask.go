package mcpscan

import "github.com/mcpscan/mcpscan/dynamic"

// maskSecrets takes the project's real secrets, which the report's Mask knows, out of what reading
// found. It then has Mask hide the run's decoys as well.
func maskSecrets(r *Report, ran *dynamic.Result) {
	maskReal := r.Mask
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Message, f.Subject = maskReal(f.Message), maskReal(f.Subject)
		for k, line := range f.Evidence {
			f.Evidence[k] = maskReal(line)
		}
		for k, part := range f.Parts {
			f.Parts[k].Message = maskReal(part.Message)
			for n, line := range part.Evidence {
				part.Evidence[n] = maskReal(line)
			}
		}
		for k, step := range f.Flow {
			f.Flow[k].Message = maskReal(step.Message)
		}
	}
	if ran.Mask != nil {
		r.Mask = func(text string) string { return ran.Mask(maskReal(text)) }
	}
}
