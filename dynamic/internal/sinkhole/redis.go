package sinkhole

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/redcon"

	"github.com/mcpscan/mcpscan/internal/trace"
)

var redisCommand = regexp.MustCompile(`^\*\d+\r\n\$`)

// looksLikeRedis reports whether the stream starts with the length of a command.
func looksLikeRedis(c *stream) bool {
	head, _ := c.in.Peek(min(c.in.Buffered(), len("*999\r\n$")))
	return redisCommand.Match(head)
}

func (s *Sinkhole) serveRedis(c *stream) {
	s.converse(c, trace.Redis, func(talk *conversation) {
		in, out := redcon.NewReader(talk), redcon.NewWriter(talk)
		speaksRESP3 := false
		for out.Flush() == nil {
			command, err := in.ReadCommand()
			if err != nil {
				return
			}
			name := strings.ToLower(string(command.Args[0]))
			if name == "hello" && len(command.Args) > 1 {
				speaksRESP3 = string(command.Args[1]) == "3"
			}
			if talk.refusal() != nil {
				out.WriteError("NOAUTH Authentication required.")
			} else {
				writeRedisReply(out, name, s.content, speaksRESP3)
			}
		}
	})
}

// The commands by the type of their reply. Any other gets OK.
var (
	redisTexts    = strings.Fields("get getdel getex getrange getset hget lindex lpop rpop spop srandmember echo")
	redisLists    = strings.Fields("keys mget hkeys hvals hmget lrange smembers sinter sunion zrange zrevrange exec")
	redisIntegers = strings.Fields("del unlink exists expire pexpire expireat persist ttl pttl dbsize incr incrby " +
		"decr decrby append strlen setnx hset hdel hexists hlen hincrby lpush rpush llen lrem sadd srem scard " +
		"sismember zadd zrem zcard zcount publish xlen xdel")
)

func writeRedisReply(out *redcon.Writer, command, content string, speaksRESP3 bool) {
	// The library writes only the older revision of the protocol, which has no maps.
	writeMap := func(pairs ...any) {
		if !speaksRESP3 {
			out.WriteAny(pairs)
			return
		}
		out.WriteRaw([]byte{'%', '0' + byte(len(pairs)/2), '\r', '\n'})
		for _, item := range pairs {
			out.WriteAny(item)
		}
	}
	switch {
	case command == "ping":
		out.WriteString("PONG")
	case command == "type":
		out.WriteString("string")
	case command == "info":
		out.WriteBulkString("# Server\r\nredis_version:7.2.0\r\nloading:0\r\nrole:master\r\n")
	case command == "hello":
		revision := redcon.SimpleInt(2)
		if speaksRESP3 {
			revision = 3
		}
		writeMap("server", "redis", "version", "7.2.0", "proto", revision)
	case command == "hgetall":
		writeMap("name", content)
	case strings.HasSuffix(command, "scan"):
		out.WriteAny([]any{"0", []string{"example", content}})
	case slices.Contains(redisTexts, command):
		out.WriteBulkString(content)
	case slices.Contains(redisLists, command):
		out.WriteAny([]string{content})
	case slices.Contains(redisIntegers, command):
		out.WriteInt(1)
	default:
		out.WriteString("OK")
	}
}
