package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"github.com/holdfast-dev/holdfast/internal/core/templates"
)

type dataFrom struct {
	Extract   fields   `json:"extract"`
	Find      fields   `json:"find"`
	Rewrite   []fields `json:"rewrite"`
	SourceRef struct {
		StoreRef     storeRef `json:"storeRef"`
		GeneratorRef *struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			Name       string `json:"name"`
		} `json:"generatorRef"`
	} `json:"sourceRef"`
}

// gathered is an ExternalSecret's inputs: what it has fetched or generated before any template runs.
type gathered struct {
	named map[string]*source
	// unnamed gives the source of any other name. It is nil unless a store decides which names there are.
	unnamed    func(name string) *source
	generators []*input
}

// source returns where an input comes from, and the same for each call.
func (g *gathered) source(name string) *source {
	switch {
	case g.named[name] != nil:
	case g.unnamed != nil:
		g.named[name] = g.unnamed(name)
	default:
		return &source{unmatched: errors.New("nothing gives it")}
	}
	return g.named[name]
}

// gather follows External Secrets' order: dataFrom, then data, each overwriting what came before.
func gather(spec *externalSecretSpec, namespace string, inputs catalog, stores stores) (*gathered, error) {
	g := &gathered{named: map[string]*source{}}
	read := func(store storeRef, remote fields) *source {
		s := stores.read(cmp.Or(store, spec.SecretStoreRef), namespace, remote)
		if s.unmatched == nil && !spec.polls() && s.value.FromStore.Version == nil {
			return &source{unmatched: errors.New("it is not polled, so the store may hold a newer value than the Secret")}
		}
		return s
	}
	for i, from := range spec.DataFrom {
		ref := from.SourceRef.GeneratorRef
		if from.Extract != nil || from.Find != nil || ref == nil {
			clear(g.named) // It may overwrite any of them.
			g.unnamed = func(name string) *source {
				if i > 0 || from.Find != nil || len(from.Rewrite) > 0 || from.Extract == nil || cmp.Or(from.Extract["property"], any("")) != "" {
					return &source{unmatched: errors.New("the manifest does not say which entry and property it is read from")}
				}
				remote := maps.Clone(from.Extract)
				remote["property"] = name
				return read(from.SourceRef.StoreRef, remote)
			}
			continue
		}
		generator, err := inputs.with(roleGenerator).find(scoped(ref.Kind, namespace, ref.Name))
		if err != nil {
			return nil, err
		}
		sources, err := sourcesOf(generator)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", generator, err)
		}
		for _, operation := range from.Rewrite {
			if sources, err = rewrite(operation, sources); err != nil {
				return nil, fmt.Errorf("spec.dataFrom[%d]: %w", i, err)
			}
		}
		maps.Copy(g.named, sources)
		g.generators = append(g.generators, generator)
	}
	for _, item := range spec.Data {
		g.named[item.SecretKey] = read(item.SourceRef.StoreRef, item.RemoteRef)
	}
	return g, nil
}

type rewriteSpec struct {
	Regexp *struct {
		Source string `json:"source"`
		Target string `json:"target"`
	} `json:"regexp"`
	Transform *struct {
		Template string `json:"template"`
	} `json:"transform"`
}

// rewrite renames keys.
func rewrite(operation fields, sources map[string]*source) (map[string]*source, error) {
	spec, err := decode[rewriteSpec]("rewrite", operation)
	if err != nil {
		return nil, err
	}
	renamed := map[string]*source{}
	for _, old := range sortedKeys(sources) {
		name, err := spec.apply(old)
		if err != nil {
			return nil, fmt.Errorf("rewrite: %w", err)
		} else if renamed[name] != nil {
			return nil, fmt.Errorf("rewrite gives several keys the name %q", name)
		}
		renamed[name] = sources[old]
	}
	return renamed, nil
}

func (r rewriteSpec) apply(name string) (string, error) {
	if r.Regexp != nil {
		pattern, err := regexp.Compile(r.Regexp.Source)
		if err != nil {
			return "", err
		}
		name = pattern.ReplaceAllString(name, r.Regexp.Target)
	}
	if r.Transform != nil {
		out, err := templates.All(map[string]string{"transform": r.Transform.Template}, map[string][]byte{"value": []byte(name)}, noPrevious)
		if err != nil {
			return "", err
		}
		name = string(out["transform"])
	}
	return name, nil
}
