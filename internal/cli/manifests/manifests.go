// Package manifests reads Kubernetes objects from files as people save them.
package manifests

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

const maxFile = 32 << 20

// Document is an object and where it begins.
type Document struct {
	*unstructured.Unstructured
	File string
	Line int
}

// Where returns file:line.
func (d Document) Where() string { return fmt.Sprintf("%s:%d", d.File, d.Line) }

// Read returns the objects in files, in folders at any depth, and for "-" in stdin.
// It opens Lists, and leaves out documents that have neither apiVersion nor kind.
func Read(paths []string, stdin io.Reader) (documents []Document, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		files := []string{path}
		if path != "-" {
			if files, err = filesIn(path); err != nil {
				return nil, err
			}
		}
		for _, file := range files {
			if seen[file] {
				continue
			}
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			documents, seen[file] = append(documents, found...), true
		}
	}
	return documents, nil
}

func filesIn(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{filepath.Clean(root)}, err
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

func readFile(path string, from io.Reader) ([]Document, error) {
	if path == "-" {
		path = "standard input"
	} else {
		file, err := os.Open(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		from = file
	}
	text, err := io.ReadAll(io.LimitReader(from, maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s is larger than 32 MiB", path)
	}
	return Parse(path, text)
}

// Parse returns the objects in YAML or JSON text.
func Parse(file string, text []byte) (documents []Document, err error) {
	for decoder := yamlv3.NewDecoder(bytes.NewReader(text)); ; {
		var node yamlv3.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil {
			err = node.Decode(new(any)) // Finds a key that is there twice.
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s", file, describe(err, text))
		}
		found, err := objectsOf(file, node.Content[0])
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
}

// quotation matches what the parser repeats of a value. It quotes keys in another way.
var quotation = regexp.MustCompile(" `(?s:(.*))`| '(\\S{2,})'")

// describe quotes no value, and begins with the line, which the parser leaves out of some errors.
func describe(err error, text []byte) string {
	message, line := err.Error(), "line 1 or later: "
	if match := quotation.FindStringSubmatch(message); match != nil {
		if before, _, found := bytes.Cut(text, []byte(match[1]+match[2])); found {
			line = fmt.Sprintf("line %d: ", 1+bytes.Count(before, []byte("\n")))
		}
		message = quotation.ReplaceAllString(message, "")
	}
	message = strings.Join(strings.Fields(strings.TrimPrefix(strings.TrimPrefix(message, "yaml: "), "unmarshal errors:")), " ")
	if strings.HasPrefix(message, "line ") {
		return message
	}
	return line + message
}

func objectsOf(file string, node *yamlv3.Node) (documents []Document, err error) {
	items := node.Content
	if node.Kind != yamlv3.SequenceNode {
		d := Document{&unstructured.Unstructured{}, file, node.Line}
		if d.Object, err = asKubernetesReadsIt(node); err != nil {
			return nil, fmt.Errorf("%s: %w", d.Where(), err)
		}
		switch kind, version := d.GetKind(), d.GetAPIVersion(); {
		case kind == "" && version == "":
			return nil, nil
		case !strings.HasSuffix(kind, "List") || !d.IsList():
			return []Document{d}, nil
		}
		var list struct{ Items []yamlv3.Node }
		if err := node.Decode(&list); err != nil {
			return nil, fmt.Errorf("%s: %s", file, describe(err, nil))
		}
		items = nil
		for i := range list.Items {
			items = append(items, &list.Items[i])
		}
	}
	for _, item := range items {
		found, err := objectsOf(file, item)
		if err != nil {
			return nil, err
		}
		documents = append(documents, found...)
	}
	return documents, nil
}

// asKubernetesReadsIt goes through Kubernetes' own parser, for which `yes` and `no` are booleans.
func asKubernetesReadsIt(node *yamlv3.Node) (object map[string]any, err error) {
	if node.Kind != yamlv3.MappingNode {
		return nil, nil
	}
	text, err := yamlv3.Marshal(withoutAliases(node))
	if err == nil {
		text, err = yaml.YAMLToJSON(text)
	}
	if err == nil {
		err = kjson.Unmarshal(text, &object)
	}
	return object, err
}

// withoutAliases makes a node stand alone, as an item of a List must. Decode has refused those that would grow too large.
func withoutAliases(node *yamlv3.Node) *yamlv3.Node {
	if node.Kind == yamlv3.AliasNode {
		return withoutAliases(node.Alias)
	}
	plain := &yamlv3.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	if node.Tag == "!!null" {
		plain.Value = "null" // Between braces, an empty one would be written as empty text.
	}
	for _, child := range node.Content {
		plain.Content = append(plain.Content, withoutAliases(child))
	}
	return plain
}
