package links

// SetLargest sets a limit in bytes, which the settings cannot.
func (l *Links) SetLargest(bytes int64) { l.largest = bytes }
