package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"math/big"
	"strconv"

	"github.com/holdfast-dev/holdfast/backend"
)

// pin is a backend.Generator of so many digits.
type pin int64

func newPIN(parameters map[string]string) (backend.Generator, error) {
	digits, err := strconv.ParseInt(parameters["digits"], 10, 64)
	if err != nil || digits < 4 || digits > 64 {
		return nil, backend.Errorf(backend.Rejected, "the parameter digits must be from 4 to 64")
	}
	return pin(digits), nil
}

func (p pin) Generate(random io.Reader) ([]byte, error) {
	n, err := rand.Int(random, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(p)), nil))
	return fmt.Appendf(nil, "%0*d", int(p), n), err
}

func (p pin) Recipe() string { return fmt.Sprintf("%d digits", p) }
