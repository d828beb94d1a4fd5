package redisx

import (
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// The parsers' own errors quote the URL, password and all, so they are never passed on.
var errBadURL = errors.New("the Redis URL is not valid: write redis://[user:password@]host:port[/db], rediss:// for TLS, " +
	"or redis-sentinel://[user:password@]host:port,host:port/name, with any special character of the password percent-encoded")

func parseURL(text string) (*redis.UniversalOptions, error) {
	text = strings.TrimSpace(text)
	if scheme, rest, _ := strings.Cut(text, "://"); scheme == "redis-sentinel" || scheme == "rediss-sentinel" {
		return parseSentinelURL(rest, scheme == "rediss-sentinel")
	}
	parsed, err := redis.ParseURL(text)
	if err != nil || parsed.Network != "tcp" {
		return nil, errBadURL
	}
	if parsed.TLSConfig != nil {
		parsed.TLSConfig.ServerName = "" // each node of a Cluster is checked against its own name
	}
	return &redis.UniversalOptions{
		Addrs: []string{parsed.Addr}, DB: parsed.DB, Username: parsed.Username, Password: parsed.Password,
		TLSConfig: parsed.TLSConfig, PoolSize: parsed.PoolSize,
	}, nil
}

// parseSentinelURL reads [user:password@]host:port,host:port/name[/db][?sentinel_username=&sentinel_password=].
func parseSentinelURL(text string, secure bool) (*redis.UniversalOptions, error) {
	authority, path, _ := strings.Cut(text, "/")
	hostsAt := strings.LastIndex(authority, "@") + 1
	// net/url takes one host only, so it is given the rest.
	parsed, err := url.Parse("redis://" + authority[:hostsAt] + "sentinels/" + path)
	if err != nil {
		return nil, errBadURL
	}
	name, db, hasDB := strings.Cut(strings.Trim(parsed.Path, "/"), "/")
	options := &redis.UniversalOptions{
		Addrs: strings.Split(authority[hostsAt:], ","), MasterName: name, Username: parsed.User.Username(),
		SentinelUsername: parsed.Query().Get("sentinel_username"), SentinelPassword: parsed.Query().Get("sentinel_password"),
	}
	options.Password, _ = parsed.User.Password()
	if hasDB {
		options.DB, err = strconv.Atoi(db)
	}
	if err != nil || name == "" {
		return nil, errBadURL
	}
	for _, address := range options.Addrs {
		_, port, splitErr := net.SplitHostPort(address)
		if _, portErr := strconv.ParseUint(port, 10, 16); splitErr != nil || portErr != nil {
			return nil, errBadURL
		}
	}
	if secure {
		options.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return options, nil
}
