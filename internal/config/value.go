package config

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// value is a place in the file. Its methods report a mistake and return something harmless, so reading
// goes on. A key that was left out gives a value that is not given, which reads as zero and reports nothing.
type value struct {
	found *mistakes
	node  *yaml.Node // never an alias
	path  string     // such as boards.income.windows
	line  int
}

func (v value) given() bool { return v.node != nil }

func (v value) isMapping() bool { return v.given() && v.node.Kind == yaml.MappingNode }

func (v value) child(key string, n *yaml.Node) value {
	if key != "" {
		v.path = strings.TrimPrefix(fmt.Sprintf("%s.%.64s", v.path, key), ".")
	}
	v.node, v.line = n, n.Line
	if n.Alias != nil {
		v.node = n.Alias
	}
	return v
}

func (v value) refuse(format string, args ...any) {
	if !v.given() {
		return
	}
	text := fmt.Sprintf(format, args...)
	if v.path != "" {
		text = v.path + ": " + text
	}
	v.found.add(v.line, text)
}

// list is the items of a list. A single value stands for a list of one.
func (v value) list() []value {
	if !v.given() {
		return nil
	}
	nodes, commas := v.node.Content, "，、"
	if v.node.Kind != yaml.SequenceNode {
		nodes, commas = []*yaml.Node{v.node}, ","+commas
	}
	var items []value
	for _, n := range nodes {
		if item := v.child("", n); item.node.Style == 0 && strings.ContainsAny(item.node.Value, commas) {
			item.refuse("%.64q looks like several values; write a list such as [a, b], or quote it if it is one", item.node.Value)
		} else {
			items = append(items, item)
		}
	}
	return items
}

// filled refuses an empty list or mapping.
func (v value) filled(example string) value {
	if v.given() && len(v.node.Content) == 0 && (v.node.Kind != yaml.ScalarNode || isNull(v.node)) {
		v.refuse("is empty; write something like %s", example)
		return value{}
	}
	return v
}

// distinct reads each item of a list, and refuses repeats.
func (v value) distinct(read func(value) string) []string {
	var texts []string
	seen := map[string]bool{}
	for _, item := range v.list() {
		switch text := read(item); {
		case seen[text]:
			item.refuse("%.64q is listed twice; remove one", text)
		case text != "":
			seen[text], texts = true, append(texts, text)
		}
	}
	return texts
}

type entry struct {
	name  string
	value value
}

// entries yields a mapping in file order, under the names that read gives its keys. No value at all is an
// empty mapping, as when every line of a section is commented out.
func (v value) entries(read func(value) string) iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		for _, e := range v.collect(read) {
			if !yield(e.name, e.value) {
				return
			}
		}
	}
}

func (v value) collect(read func(value) string) []entry {
	if !v.given() || isNull(v.node) {
		return nil
	}
	if !v.isMapping() {
		v.refuse("expected `key: value` pairs; check for a stray dash, or a missing colon or space after it")
		return nil
	}
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := v.child("", pair[0])
		if key.node.ShortTag() == "!!merge" {
			for _, source := range v.child("", pair[1]).list() {
				merged = append(merged, source.collect(read)...)
			}
			continue
		}
		if key.node.Style == 0 && isNull(pair[1]) && strings.Contains(key.node.Value, ":") {
			key.refuse("%.64q has no value; put a space after its colon", key.node.Value)
			continue
		}
		switch name := read(key); {
		case lines[name] > 0:
			key.refuse("%.64q repeats the key on line %d; keep one of them", key.node.Value, lines[name])
		case name != "":
			e := entry{name, v.child(name, pair[1])}
			e.value.line, lines[name] = key.line, key.line
			own = append(own, e)
		}
	}
	for _, e := range merged {
		if lines[e.name] == 0 {
			own, lines[e.name] = append(own, e), e.value.line
		}
	}
	return own
}

// section is a mapping with a fixed set of keys.
type section struct {
	value
	values   map[string]value
	misspelt map[string]bool // already reported, so not also missing
}

func (v value) section(keys ...string) section {
	s := section{v, map[string]value{}, map[string]bool{}}
	known := func(key value) string {
		name := key.text()
		if name == "" || slices.Contains(keys, name) {
			return name
		}
		guess := closest(name, keys)
		s.misspelt[guess] = true
		key.refuse("unknown key %.64q; %s", name, suggest(guess, "the keys here are "+strings.Join(keys, ", ")))
		return ""
	}
	for name, child := range v.entries(known) {
		s.values[name] = child
	}
	if v.given() && !v.isMapping() && !isNull(v.node) {
		s.value = value{} // refused already, so none of its keys is also missing
	}
	return s
}

func (s section) get(key string) value { return s.values[key] }

// mentions reports whether the file has the key, or a slip for it.
func (s section) mentions(key string) bool { return s.get(key).given() || s.misspelt[key] }

// need is get for a key that must be there.
func (s section) need(key, example string) value {
	if !s.mentions(key) {
		s.refuse("%s is missing; add something like `%s: %s`", key, key, example)
	}
	return s.get(key)
}
