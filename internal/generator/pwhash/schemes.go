package pwhash

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"

	"github.com/xdg-go/scram"
	"golang.org/x/crypto/argon2"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const maxIterations = 5_000_000

var (
	padded, unpadded = base64.StdEncoding, base64.RawStdEncoding
	// dotted is base64 with "." for "+", as passlib introduced it.
	dotted = base64.NewEncoding("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789./").WithPadding(base64.NoPadding)
)

var argon2id = scheme{
	name:    "argon2id",
	costs:   []cost{{"memory", 1024, 128 << 10, 64 << 10}, {"iterations", 1, 16, 3}, {"parallelism", 1, 16, 4}},
	pattern: regexp.MustCompile(`^\$argon2id\$v=19\$m=(\d+),t=(\d+),p=(\d+)\$([^$]+)\$[^$]+$`),
	salt:    unpadded.DecodeString,
	hash: func(password, salt []byte, costs []int) (string, error) {
		memory, iterations, lanes := uint32(costs[0]&0xffffff), uint32(costs[1]&0xff), uint8(costs[2]&0xff) // The bounds are lower.
		key := argon2.IDKey(password, salt, iterations, memory, lanes, 32)
		return fmt.Sprintf("$argon2id$v=19$m=%d,t=%d,p=%d$%s$%s", memory, iterations, lanes, unpadded.EncodeToString(salt), unpadded.EncodeToString(key)), nil
	},
}

var pbkdf2Formats = map[v1alpha1.PBKDF2Format]scheme{
	v1alpha1.Authelia: {
		name:    "pbkdf2-sha512",
		costs:   []cost{{"iterations", 1000, maxIterations, 310_000}},
		pattern: regexp.MustCompile(`^\$pbkdf2-sha512\$(\d+)\$([^$]+)\$[^$]+$`),
		salt:    dotted.DecodeString,
		hash: func(password, salt []byte, costs []int) (string, error) {
			key, err := pbkdf2.Key(sha512.New, string(password), salt, costs[0], sha512.Size)
			return fmt.Sprintf("$pbkdf2-sha512$%d$%s$%s", costs[0], dotted.EncodeToString(salt), dotted.EncodeToString(key)), err
		},
	},
	v1alpha1.Django: {
		name:    "pbkdf2_sha256",
		costs:   []cost{{"iterations", 1000, maxIterations, 1_200_000}},
		pattern: regexp.MustCompile(`^pbkdf2_sha256\$(\d+)\$([^$]+)\$[^$]+$`),
		salt:    func(text string) ([]byte, error) { return []byte(text), nil },
		hash: func(password, salt []byte, costs []int) (string, error) {
			key, err := pbkdf2.Key(sha256.New, string(password), salt, costs[0], sha256.Size)
			return fmt.Sprintf("pbkdf2_sha256$%d$%s$%s", costs[0], salt, padded.EncodeToString(key)), err
		},
	},
}

var scramSHA256 = scheme{
	name:    "scram-sha-256",
	costs:   []cost{{"iterations", 4096, maxIterations, 4096}},
	pattern: regexp.MustCompile(`^SCRAM-SHA-256\$(\d+):([^$]+)\$[^$]+$`),
	salt:    padded.DecodeString,
	hash: func(password, salt []byte, costs []int) (string, error) {
		client, err := scram.SHA256.NewClient("", string(password), "")
		if err != nil { // PostgreSQL takes a password that SASLprep refuses as it is.
			if client, err = scram.SHA256.NewClientUnprepped("", string(password), ""); err != nil {
				return "", errors.New("its input cannot be a SCRAM password")
			}
		}
		keys, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: string(salt), Iters: costs[0]})
		return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", costs[0], padded.EncodeToString(salt), padded.EncodeToString(keys.StoredKey), padded.EncodeToString(keys.ServerKey)), err
	},
}

// NewArgon2id returns a Hasher, or says which setting is wrong.
func NewArgon2id(spec v1alpha1.Argon2id) (*Hasher, error) {
	return argon2id.with(spec.Memory, spec.Iterations, spec.Parallelism)
}

// NewPBKDF2 returns a Hasher, or says which setting is wrong.
func NewPBKDF2(spec v1alpha1.PBKDF2) (*Hasher, error) {
	s, known := pbkdf2Formats[spec.Format]
	if !known {
		return nil, errors.New("format must be Authelia or Django")
	}
	return s.with(spec.Iterations)
}

// NewSCRAM returns a Hasher, or says which setting is wrong.
func NewSCRAM(spec v1alpha1.SCRAM) (*Hasher, error) { return scramSHA256.with(spec.Iterations) }
