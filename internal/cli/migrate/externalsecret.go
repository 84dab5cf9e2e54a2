package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

type externalSecretSpec struct {
	SecretStoreRef  storeRef `json:"secretStoreRef"`
	RefreshInterval any      `json:"refreshInterval"`
	RefreshPolicy   string   `json:"refreshPolicy"`
	Target          struct {
		Name           string          `json:"name"`
		CreationPolicy string          `json:"creationPolicy"`
		DeletionPolicy string          `json:"deletionPolicy"`
		Immutable      bool            `json:"immutable"`
		Template       *secretTemplate `json:"template"`
	} `json:"target"`
	Data []struct {
		SecretKey string `json:"secretKey"`
		RemoteRef fields `json:"remoteRef"`
		SourceRef struct {
			StoreRef storeRef `json:"storeRef"`
		} `json:"sourceRef"`
	} `json:"data"`
	DataFrom []dataFrom `json:"dataFrom"`
}

func (s *externalSecretSpec) interval() string {
	return fmt.Sprint(cmp.Or(s.RefreshInterval, any("1h")))
}

func (s *externalSecretSpec) polls() bool {
	every, err := time.ParseDuration(s.interval())
	return (err != nil || every > 0) && cmp.Or(s.RefreshPolicy, "Periodic") == "Periodic" && !s.Target.Immutable
}

type secretTemplate struct {
	Type          string            `json:"type"`
	EngineVersion string            `json:"engineVersion"`
	MergePolicy   string            `json:"mergePolicy"`
	Data          map[string]string `json:"data"`
	TemplateFrom  []any             `json:"templateFrom"`
	Metadata      struct {
		Labels      fields `json:"labels"`
		Annotations fields `json:"annotations"`
	} `json:"metadata"`
}

const byHand = "leave it in place, or declare the Secret's keys by hand"

// fromExternalSecret fills in the draft, or says why the Secret's keys cannot be told.
func (d *draft) fromExternalSecret(inputs catalog, stores stores) error {
	spec, err := decode[externalSecretSpec]("spec", d.object.Object["spec"])
	if err != nil {
		return fmt.Errorf("%w; %s", err, byHand)
	}
	creation, template := cmp.Or(spec.Target.CreationPolicy, "Owner"), cmp.Or(spec.Target.Template, &secretTemplate{})
	switch {
	case !slices.Contains([]string{"Owner", "Orphan", "Merge"}, creation):
		return fmt.Errorf("creationPolicy %s has no equivalent; leave it in place", creation)
	case !slices.Contains([]string{"", "Replace", "Merge"}, template.MergePolicy):
		return fmt.Errorf("mergePolicy %s is not understood; %s", template.MergePolicy, byHand)
	case len(template.TemplateFrom) > 0:
		return errors.New("templateFrom makes keys that the manifest does not name; " + byHand)
	}
	data, err := gather(&spec, d.namespace, inputs, stores)
	if err == nil {
		err = d.layOut(data, template, creation == "Merge")
	}
	if err != nil {
		return fmt.Errorf("%w; %s", err, byHand)
	}

	// Without a template, External Secrets copies the object's own labels and annotations.
	metadata, _ := d.object.Object["metadata"].(fields)
	if spec.Target.Template != nil {
		metadata = fields{"labels": template.Metadata.Labels, "annotations": template.Metadata.Annotations}
	}
	d.setMetadata(template.Type, metadata, func(text string) bool { return !strings.Contains(text, "{{") }, "a template or not text")
	d.spec.Secret.Immutable, d.uses, d.owned = spec.Target.Immutable, data.generators, creation == "Owner"
	if !d.owned {
		d.notef("under creationPolicy %s it does not own the Secret, so Holdfast undoes what a refresh changes instead of following it; remove it soon after the first commit", creation)
	}
	d.setRefresh(&spec, data)
	return nil
}

// setRefresh carries over how often stores are read. It never becomes a rotation:
// that a refresh also generates anew is what people are getting away from.
func (d *draft) setRefresh(spec *externalSecretSpec, data *gathered) {
	interval := spec.interval()
	if !spec.polls() {
		return
	}
	if len(data.generators) > 0 {
		d.notef("it generates new values every %s, and Holdfast keeps them; if that was meant as rotation, set rotation.every", interval)
	}
	every, err := v1alpha1.Duration(interval).Parse()
	if readsStores(&d.spec) && err == nil && every >= time.Second && every != 10*time.Minute && spec.RefreshInterval != nil {
		d.spec.Interval = v1alpha1.Duration(interval)
	}
}
