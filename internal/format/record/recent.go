package record

import "k8s.io/utils/lru"

// One write of a record is read by each of the cache's indexes, by several reconciles and again as its
// backup copy. So the last few texts are decoded once. These limits keep that to a few megabytes.
const (
	recentTexts   = 128
	longestRecent = 8 << 10
)

var recentRecords, recentStamps = lru.New(recentTexts), lru.New(recentTexts)

// remembered returns what parse makes of a text. The result is shared, and must not be changed.
func remembered[T any](recent *lru.Cache, text string, parse func([]byte) (*T, error)) (*T, error) {
	if known, found := recent.Get(text); found {
		return known.(*T), nil
	}
	parsed, err := parse([]byte(text))
	if err == nil && len(text) <= longestRecent {
		recent.Add(text, parsed)
	}
	return parsed, err
}
