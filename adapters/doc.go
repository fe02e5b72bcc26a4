// Package adapters holds the contract that every platform's adapter is tested against.
// The adapters themselves are its sub-packages.
package adapters
