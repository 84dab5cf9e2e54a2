// Package export defines an export: records, as JSON, encrypted with age.
//
// Like the record, this is a stored format: what a release wrote must open in every later one.
package export

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"filippo.io/age/armor"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

const (
	format   = 1
	maxBytes = 1 << 30
)

// Item is one record and its namespace.
type Item struct {
	Namespace string
	Record    *record.Record
}

type file struct {
	Format  int      `json:"format"`
	Records []stored `json:"records"`
}

type stored struct {
	Namespace string          `json:"namespace"`
	Secret    string          `json:"secret"`
	Record    json.RawMessage `json:"record"`
}

// Seal returns an export, in age's text form.
func Seal(items []Item, recipients ...age.Recipient) ([]byte, error) {
	content := file{Format: format, Records: []stored{}}
	for _, item := range items {
		content.Records = append(content.Records, stored{item.Namespace, item.Record.Secret, item.Record.Encode()})
	}
	var sealed bytes.Buffer
	text := armor.NewWriter(&sealed)
	plain, err := age.Encrypt(text, recipients...)
	if err != nil {
		return nil, err
	}
	err = errors.Join(json.NewEncoder(plain).Encode(content), plain.Close(), text.Close())
	return sealed.Bytes(), err
}

// Open returns all of an export or nothing. Its errors quote none of the content.
func Open(sealed io.Reader, identities ...age.Identity) ([]Item, error) {
	buffered := bufio.NewReader(io.LimitReader(sealed, maxBytes))
	sealed = buffered
	if start, _ := buffered.Peek(len("age-encryption")); string(start) != "age-encryption" { // Someone may have encrypted it anew, without --armor.
		sealed = armor.NewReader(buffered)
	}
	plain, err := age.Decrypt(sealed, identities...)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return nil, errors.New("is not encrypted to this identity")
	}
	var text []byte
	if err == nil {
		text, err = io.ReadAll(plain)
	}
	if err != nil {
		return nil, errors.New("is not a whole age file of at most 1 GiB")
	}
	return Decode(text)
}

// Decode reads an export that has been decrypted.
func Decode(text []byte) (items []Item, err error) {
	var content file
	switch err := json.Unmarshal(text, &content); {
	case content.Format > format:
		return nil, record.ErrNewer
	case err != nil || content.Format < 1 || content.Records == nil:
		return nil, errors.New("is not an export of Holdfast")
	}
	for i, s := range content.Records {
		r, err := record.Decode(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: record.Name(s.Secret)}, Type: v1alpha1.RecordType, Data: map[string][]byte{record.Key: s.Record}})
		if err == nil && len(validation.IsDNS1123Label(s.Namespace))+len(validation.IsDNS1123Subdomain(s.Secret)) > 0 {
			err = record.ErrDamaged
		}
		if err != nil {
			return nil, fmt.Errorf("has a record, number %d, that %w", i+1, err)
		}
		items = append(items, Item{s.Namespace, r})
	}
	return items, nil
}
