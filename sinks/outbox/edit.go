package outbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// replace overtakes the queue's writer, and sets a field of a hash unless that has changed since it was read.
var replace = redis.NewScript(`#!lua flags=allow-oom
local state, hash = KEYS[1], KEYS[2]
local token, field, old, new = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
if redis.call('HGET', hash, field) == old then redis.call('HSET', hash, field, new) end
return redis.call('HSET', state, 'token', token)`)

// Edit changes a webhook's cursor and messages from outside its Queue, whose writer must then open it again.
// Both functions are called until they change nothing more.
func (s *Store) Edit(ctx context.Context, webhook string, editCursor func(string) string, edit func(*Message) error) error {
	k := s.keysOf(webhook)
	for changed := true; changed; {
		changed = false
		set := func(hash string, field any, old, edited string) error {
			changed = changed || edited != old
			return replace.Run(ctx, s.client, []string{k.state, hash}, rand.Text(), field, old, edited).Err()
		}
		state, err := s.client.HGetAll(ctx, k.state).Result()
		if err == nil { // even with no change, so that what the writer has in hand is not queued
			err = set(k.state, cursorField, state[cursorField], editCursor(state[cursorField]))
		}
		var messages []*Message
		if err == nil {
			messages, err = s.Messages(ctx, webhook)
		}
		for i := 0; err == nil && i < len(messages); i++ {
			m, old := messages[i], *messages[i]
			if err = edit(m); err == nil && *m != old {
				err = set(k.messages, m.Seq, old.encode(), m.encode())
			}
		}
		if err != nil {
			return fmt.Errorf("editing the queue of webhook %s: %w", webhook, err)
		}
	}
	return nil
}

func (m *Message) encode() string {
	text, _ := json.Marshal(m) // cannot fail: numbers and text only
	return string(text)
}
