// Package digits reads the numbers that other keyboards type.
package digits

// ASCII returns the plain form of a Persian, Arabic or full-width digit or sign, and any other rune as it is.
func ASCII(r rune) rune {
	switch {
	case '۰' <= r && r <= '۹':
		return r - '۰' + '0'
	case '٠' <= r && r <= '٩':
		return r - '٠' + '0'
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '٫':
		return '.'
	}
	return r
}
