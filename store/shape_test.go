package store

import "reflect"

// Shape is what the tests of fixtures need to know of a table.
type Shape struct {
	Name   string
	Record reflect.Type
	// Key is where a sample record goes. A Log keeps its counter at Counter.
	Key, Counter string
}

type Shaped interface{ Shape() Shape }

func (t Table[K, V]) Shape() Shape {
	return Shape{Name: t.name, Record: reflect.TypeFor[V](), Key: t.name + sep + "sample"}
}

func (s Single[V]) Shape() Shape {
	return Shape{Name: s.name, Record: reflect.TypeFor[V](), Key: s.name + sep}
}

func (l Log[K, V]) Shape() Shape {
	return Shape{l.name, reflect.TypeFor[V](), l.name + sep + entryKey("", 1), l.name + sep}
}

const Sep = sep

func Format() int { return len(migrations) + 1 }
