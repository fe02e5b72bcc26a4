package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"remora/approvals/sqltext"
)

const connectTime = 10 * time.Second

type server struct {
	dialect sqltext.Dialect
	address string
	parsed  *url.URL
	// setUp is tried at the start of a transaction, so that the server itself gives up on a long statement.
	setUp        []string
	hidePassword *strings.Replacer
}

// errAddress does not quote the address, which holds a password.
var errAddress = errors.New("the url must look like postgres://user:password@host/database or mysql://user:password@host/database, with special characters percent-encoded")

// Server returns the database at a postgres:// or mysql:// address. It does not connect.
func Server(address string) (Source, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, errAddress
	}
	s := &server{address: address, parsed: u, hidePassword: strings.NewReplacer()}
	if password, _ := u.User.Password(); password != "" {
		s.hidePassword = strings.NewReplacer(password, "[secret]")
	}
	switch u.Scheme {
	case "postgres", "postgresql":
		s.dialect = sqltext.PostgreSQL
		s.setUp = []string{fmt.Sprint("SET LOCAL statement_timeout = ", Timeout.Milliseconds())}
	case "mysql", "mariadb":
		s.dialect = sqltext.MySQL
		// The first is MariaDB's and the second MySQL's.
		s.setUp = []string{fmt.Sprint("SET max_statement_time = ", Timeout.Seconds()), fmt.Sprint("SET max_execution_time = ", Timeout.Milliseconds())}
	default:
		return nil, errAddress
	}
	if _, err := s.connector(false); err != nil {
		return nil, errAddress
	}
	return s, nil
}

// connector allows several statements in one text only for a write.
func (s *server) connector(write bool) (driver.Connector, error) {
	if s.dialect == sqltext.PostgreSQL {
		config, err := pgx.ParseConfig(s.address)
		if err != nil {
			return nil, err
		}
		// Queries use the extended protocol, which takes one statement; only Exec takes several.
		config.ConnectTimeout, config.DefaultQueryExecMode = connectTime, pgx.QueryExecModeDescribeExec
		return stdlib.GetConnector(*config), nil
	}
	u := s.parsed
	config := mysql.NewConfig()
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.Net, config.Addr = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config.TLSConfig = cmp.Or(u.Query().Get("tls"), "preferred")
	config.Timeout, config.Logger = connectTime, &mysql.NopLogger{}
	config.MultiStatements = write
	return mysql.NewConnector(config)
}

func (s *server) Dialect() sqltext.Dialect { return s.dialect }

// transact uses a connection of its own, so that nothing a statement sets outlives it.
func (s *server) transact(ctx context.Context, write bool, use func(context.Context, *sql.Tx) error) error {
	connector, err := s.connector(write)
	if err != nil {
		return errAddress
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	err = withTimeout(ctx, func(ctx context.Context) error {
		// Cancelling rolls back, and spares reading the rest of a result that was cut short.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		conn, err := db.Conn(ctx)
		// The drivers' own errors name the user and the host, so they are not passed on.
		if _, unreachable := errors.AsType[*net.OpError](err); unreachable {
			return errors.New("cannot connect: the server cannot be reached")
		} else if err != nil {
			return errors.New("cannot connect: the server refused the login or the database; the operator should check its url")
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if s.dialect == sqltext.MySQL && !write {
			// If only the transaction were read-only, a schema change would commit it and then run.
			if _, err := conn.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
				return err
			}
		}
		tx, err := conn.BeginTx(ctx, &sql.TxOptions{ReadOnly: !write})
		if err != nil {
			return err
		}
		for _, statement := range s.setUp {
			_, _ = tx.ExecContext(ctx, statement)
		}
		return use(ctx, tx)
	})
	if err != nil {
		return errors.New(s.hidePassword.Replace(err.Error()))
	}
	return nil
}

func (s *server) Write(ctx context.Context, statements string) (changed int64, err error) {
	err = s.transact(ctx, true, func(ctx context.Context, tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, statements)
		if err != nil {
			return err
		}
		changed, _ = result.RowsAffected()
		return tx.Commit()
	})
	return changed, err
}

func (s *server) Read(ctx context.Context, statement string, to Receiver) error {
	return s.transact(ctx, false, func(ctx context.Context, tx *sql.Tx) error {
		ctx, cancel := context.WithCancel(ctx)
		rows, err := tx.QueryContext(ctx, statement)
		if err == nil {
			err = sendRows(rows, to)
			defer rows.Close()
		}
		cancel() // before Close, which would read the remaining rows
		return err
	})
}

var numberTypes = strings.Fields("INT2 INT4 INT8 OID NUMERIC FLOAT4 FLOAT8 TINYINT SMALLINT MEDIUMINT INT BIGINT DECIMAL FLOAT DOUBLE")

func sendRows(rows *sql.Rows, to Receiver) error {
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	names, values, targets := make([]string, len(types)), make([]sql.NullString, len(types)), make([]any, len(types))
	for i, column := range types {
		names[i], targets[i] = column.Name(), &values[i]
	}
	for err = to.Columns(names); err == nil && rows.Next(); {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		cells := make([]Cell, len(types))
		for i, value := range values {
			cells[i] = cellOf(value, strings.TrimPrefix(types[i].DatabaseTypeName(), "UNSIGNED "))
		}
		err = to.Row(cells)
	}
	return errors.Join(err, rows.Err())
}

func cellOf(value sql.NullString, typeName string) Cell {
	switch text := value.String; {
	case !value.Valid:
		return Cell{Null: true}
	case typeName == "DATE":
		return Cell{Text: strings.TrimSuffix(text, "T00:00:00Z")}
	case typeName == "TIMESTAMP":
		return Cell{Text: strings.Replace(strings.TrimSuffix(text, "Z"), "T", " ", 1)}
	case typeName == "BYTEA" || !utf8.ValidString(text):
		return Cell{Text: fmt.Sprintf("(%d bytes)", len(text))}
	default:
		// Neither a sheet nor JSON can hold NaN or Infinity as a number.
		return Cell{Text: text, Number: slices.Contains(numberTypes, typeName) && !strings.ContainsAny(text, "NI")}
	}
}
