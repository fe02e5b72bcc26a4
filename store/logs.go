package store

import "strings"

// All returns the records under every key.
func (l Log[K, V]) All(tx *Tx) []V {
	var values []V
	tx.do(func() error {
		return tx.kv.Scan(l.name+sep, l.name+end, false, func(key string, raw []byte) bool {
			if strings.Count(key, sep) < 2 { // a key's counter
				return true
			}
			var value V
			tx.err = decode(l.name, raw, &value)
			values = append(values, value)
			return tx.err == nil
		})
	})
	return values
}
