//go:build !linux

package app

func unmapFiles() {}

func relaxTimers() {}
