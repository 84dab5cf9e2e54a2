package postgres

import (
	"testing"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestAddressesOfOneServerShareALocation(t *testing.T) {
	for _, address := range []string{"db", "db:5432", " db:5432\n", "db:05432"} {
		d, err := define(v1alpha1.Postgres{Address: address})
		if err != nil {
			t.Fatalf("%q: %v", address, err)
		}
		if want := "postgres db 5432"; d.Location != want {
			t.Errorf("%q is at %q, want %q", address, d.Location, want)
		}
	}
}

func TestMalformedAddressesAreRefused(t *testing.T) {
	for _, address := range []string{"", "db:65536", "db:-1", "db:54x", "db/app"} {
		if _, err := define(v1alpha1.Postgres{Address: address}); err == nil {
			t.Errorf("%q was accepted", address)
		}
	}
}
