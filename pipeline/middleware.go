package pipeline

import (
	"errors"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
)

// failOnError ends the session where Watermill would deliver the message again: the handler's memory may already hold half of it.
func (s *Session) failOnError(next message.HandlerFunc) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		produced, err := next(msg)
		if err != nil {
			s.Fail(err)
		}
		return produced, err
	}
}

// retry rides out a short outage, which is far cheaper than loading a session's memory again.
var retry = middleware.Retry{
	MaxRetries: 5, InitialInterval: 20 * time.Millisecond, MaxInterval: time.Second, Multiplier: 2, RandomizationFactor: 0.3,
	ShouldRetry: func(attempt middleware.RetryParams) bool {
		return errors.Is(attempt.Err, ErrRepeatable) && !waiting(attempt.Err)
	},
}.Middleware

// supervise puts a publisher behind middleware too, which the router does only for handlers.
// A publisher must take effect once however often it is given the same message.
func (s *Session) supervise(p message.Publisher) (message.Publisher, error) {
	return supervised{p, s}, nil
}

type supervised struct {
	message.Publisher
	session *Session
}

func (p supervised) Publish(topic string, messages ...*message.Message) error {
	once := middleware.Recoverer(func(msg *message.Message) ([]*message.Message, error) {
		return nil, Mark(p.Publisher.Publish(topic, msg), ErrRepeatable)
	})
	publish := p.session.failOnError(retry(once))
	for _, msg := range messages {
		if _, err := publish(msg); err != nil {
			return err
		}
	}
	p.session.supervisor.succeeded()
	return nil
}
