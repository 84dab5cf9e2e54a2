package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

type pushSecretSpec struct {
	SecretStoreRefs []storeRef `json:"secretStoreRefs"`
	RefreshInterval any        `json:"refreshInterval"`
	UpdatePolicy    string     `json:"updatePolicy"`
	DeletionPolicy  string     `json:"deletionPolicy"`
	Selector        struct {
		Secret struct {
			Name string `json:"name"`
		} `json:"secret"`
	} `json:"selector"`
	Data []struct {
		Match              match  `json:"match"`
		ConversionStrategy string `json:"conversionStrategy"`
	} `json:"data"`
}

type match struct {
	SecretKey string `json:"secretKey"`
	RemoteRef struct {
		RemoteKey string `json:"remoteKey"`
		Property  string `json:"property"`
	} `json:"remoteRef"`
}

// convertPush adds all of a PushSecret to the stores of its Secret's draft, or none of it.
func convertPush(ctx context.Context, o *outcome, drafts []*draft, stores stores) error {
	// One that stays goes on working, since the Secret keeps its name and keys.
	leave := func(err error) error { return fmt.Errorf("%w; leave it in place, or add spec.stores by hand", err) }
	spec, err := decode[pushSecretSpec]("spec", o.object.Object["spec"])
	if err != nil {
		return leave(err)
	}
	d, err := lookUp(drafts, id{"Secret", o.namespace, spec.Selector.Secret.Name}, (*draft).secret)
	if err != nil {
		return leave(fmt.Errorf("Secret %q is not among those that were converted", spec.Selector.Secret.Name))
	}
	added, err := spec.entries(d, stores)
	if err != nil {
		return leave(err)
	}
	trial := *d
	trial.spec.Stores = slices.Concat(d.spec.Stores, added)
	if err := checkSecret(ctx, trial.manifest()); err != nil {
		return leave(err)
	}
	d.spec.Stores = trial.spec.Stores

	if slices.ContainsFunc(added, func(to v1alpha1.Store) bool { return to.Value == "" }) {
		o.notef("from its first write, Holdfast adds the property %s to the entry, which readers of the whole entry will see", storeentry.MarksProperty)
	}
	if spec.UpdatePolicy == "IfNotExists" {
		o.notef("under updatePolicy IfNotExists the store may hold another value than the Secret; Holdfast then reports StoreConflict and overwrites neither")
	}
	if cmp.Or(spec.DeletionPolicy, "None") != "None" {
		o.first = "set deletionPolicy to None, or removing it deletes its entries from the store"
	}
	return nil
}

func (p *pushSecretSpec) entries(d *draft, stores stores) (entries []v1alpha1.Store, err error) {
	byKey := map[string][]match{}
	for _, item := range p.Data {
		if cmp.Or(item.ConversionStrategy, "None") != "None" {
			return nil, fmt.Errorf("conversionStrategy %s has no equivalent", item.ConversionStrategy)
		}
		key := item.Match.RemoteRef.RemoteKey
		byKey[key] = append(byKey[key], item.Match)
	}
	for _, ref := range p.SecretStoreRefs {
		s, err := stores.find(ref, d.namespace)
		if err != nil {
			return nil, err
		}
		for _, remote := range sortedKeys(byKey) {
			to := v1alpha1.Store{BackendRef: s.backendRef()}
			if to.Key, err = s.key(d.namespace, remote, true); err != nil {
				return nil, err
			}
			if to.Value, err = entryValue(byKey[remote], &d.spec, s); err != nil {
				return nil, fmt.Errorf("entry %q: %w", remote, err)
			}
			entries = append(entries, to)
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("it pushes nothing")
	}
	return entries, nil
}

// entryValue chooses between Holdfast's two layouts: it returns the one value
// that the entry holds, or "" if that is a JSON object of all stored values.
func entryValue(matches []match, spec *v1alpha1.GeneratedSecretSpec, s *store) (string, error) {
	alone := ""
	if s.definition.Fields {
		alone = "value"
	}
	var stored, pushed []string
	for name, value := range spec.Values {
		if value.FromStore == nil {
			stored = append(stored, name)
		}
		if value.SSHKey != nil {
			stored = append(stored, cmp.Or(value.SSHKey.PublicName, name+".pub"))
		}
	}
	for _, m := range matches {
		switch key, property := m.SecretKey, m.RemoteRef.Property; {
		case key != "" && !slices.Contains(stored, key):
			return "", fmt.Errorf("key %q is neither generated nor adopted, and Holdfast stores no others", key)
		case len(matches) == 1 && key != "" && property == alone:
			return key, nil
		case len(matches) == 1 && key == "" && property == "" && len(spec.Secret.Template) == 0 && !readsStores(spec):
			return "", nil
		case key == property && s.spec.AzureKeyVault == nil: // In Key Vault, External Secrets ignores the property.
			pushed = append(pushed, key)
		}
	}
	slices.Sort(stored)
	if slices.Sort(pushed); len(pushed) != len(matches) || !slices.Equal(pushed, stored) {
		return "", errors.New("Holdfast writes either one value alone, or all values under their own names")
	}
	return "", nil
}

func readsStores(spec *v1alpha1.GeneratedSecretSpec) bool {
	return slices.ContainsFunc(sortedKeys(spec.Values), func(name string) bool { return spec.Values[name].FromStore != nil })
}
