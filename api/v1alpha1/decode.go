package v1alpha1

import (
	"encoding/json"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// An informer decodes all objects of a kind as one list, so a single object
// that does not decode would stop the controller for everyone. The schema does
// not rule that out: it accepts timestamps that Go rejects, and objects outlive
// the schema that admitted them. Decoding therefore never fails here.

// UnmarshalJSON decodes the spec, or sets Undecodable to the reason why not.
func (in *GeneratedSecretSpec) UnmarshalJSON(data []byte) error {
	type plain GeneratedSecretSpec
	var spec plain
	if err := kjson.Unmarshal(data, &spec); err != nil {
		spec = plain{Undecodable: err.Error()}
	}
	*in = GeneratedSecretSpec(spec)
	return nil
}

// UnmarshalJSON decodes the status. Of a damaged one it keeps the part that
// tells a lost value from a new one; the controller rewrites the rest.
func (in *GeneratedSecretStatus) UnmarshalJSON(data []byte) error {
	type plain GeneratedSecretStatus
	var status plain
	if kjson.Unmarshal(data, &status) == nil {
		*in = GeneratedSecretStatus(status)
		return nil
	}

	var salvage struct {
		Published Published
		Values    []struct {
			Name              string
			Revision, Version int64
		}
	}
	_ = json.Unmarshal(data, &salvage) // Fills every field that fits.
	*in = GeneratedSecretStatus{Published: salvage.Published}
	for _, v := range salvage.Values {
		in.Values = append(in.Values, ValueStatus{Name: v.Name, Revision: v.Revision, Version: v.Version})
	}
	return nil
}

// UnmarshalJSON decodes the status, or leaves it empty for the controller to rewrite.
func (in *BasicStatus) UnmarshalJSON(data []byte) error {
	type plain BasicStatus
	var status plain
	if kjson.Unmarshal(data, &status) != nil {
		status = plain{}
	}
	*in = BasicStatus(status)
	return nil
}
