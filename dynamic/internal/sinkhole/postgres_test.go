package sinkhole

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func (f fixture) connect(t *testing.T, options string) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig("postgres://app:hunter2@db.test/shop?" + options)
	check(t, err)
	config.DialFunc = f.dial
	config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
	if config.TLSConfig != nil {
		config.TLSConfig.RootCAs = f.roots
	}
	return pgx.ConnectConfig(t.Context(), config)
}

func TestPostgresLogin(t *testing.T) {
	f := start(t)
	for mode, host := range map[string]string{"disable": "127.0.0.1", "verify-full": "db.test"} {
		_, err := f.connect(t, "sslmode="+mode)
		check(t, err)
		r := f.only(t)
		isAnswered := r.Protocol == trace.Postgres && r.Answered
		if !isAnswered || r.Host != host || string(r.Body) != "database=shop\nuser=app\npassword=hunter2\n" {
			t.Errorf("%s: recorded %+v", mode, r)
		}
	}
	f.SetOutage(engine.Rejected)
	if _, err := f.connect(t, "sslmode=disable"); err == nil || f.only(t).Answered {
		t.Error("logged in during an outage")
	}
}

func TestPostgresQueries(t *testing.T) {
	for _, mode := range []string{"cache_statement", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			f := start(t)
			ctx := t.Context()
			conn, err := f.connect(t, "sslmode=disable&default_query_exec_mode="+mode)
			check(t, err)
			check(t, conn.Ping(ctx))
			var one int
			var version, a, b string
			check(t, conn.QueryRow(ctx, "SELECT 1, pg_catalog.version()").Scan(&one, &version))
			const query = "SELECT lower(a, ';$9'), b FROM t WHERE c = $1 LIMIT $2"
			check(t, conn.QueryRow(ctx, query, "x' OR 1", 7).Scan(&a, &b))
			if one != 1 || !strings.HasPrefix(version, "PostgreSQL 16") {
				t.Errorf("the health check gave %d, %q", one, version)
			}
			if a != token || b != token {
				t.Errorf("the row holds %q, %q", a, b)
			}
			requests, _ := f.Drain()
			last := requests[len(requests)-1]
			if mode == "simple_protocol" {
				if !strings.Contains(last.Statement, "'x'' OR 1'") || last.Parameters != nil {
					t.Errorf("recorded %+v", last)
				}
			} else if last.Statement != query || !slices.Equal(last.Parameters, []string{"x' OR 1", "7"}) {
				t.Errorf("recorded %+v", last)
			}

			tx, err := conn.Begin(ctx)
			check(t, err)
			tag, err := tx.Exec(ctx, "UPDATE t SET a = $1", "v")
			if err != nil || tag.RowsAffected() != 1 || conn.PgConn().TxStatus() != 'T' {
				t.Errorf("update = %v, %v", tag, err)
			}
			f.SetOutage(engine.Rejected)
			if _, err := tx.Exec(ctx, "UPDATE t SET a = $1", "v"); err == nil || conn.PgConn().TxStatus() != 'E' {
				t.Errorf("update in an outage = %v", err)
			}
			f.SetOutage(engine.Online)
			check(t, tx.Rollback(ctx))
			check(t, conn.QueryRow(ctx, "SELECT count(*) FROM t").Scan(&one))
			f.SetOutage(engine.Dropped)
			if conn.Ping(ctx) == nil {
				t.Error("a dropped connection answered")
			}
		})
	}
}
