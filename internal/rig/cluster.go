package rig

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

// SharedStorage returns the flags that make servers one new, empty service on the PostgreSQL and S3
// that .ci/services starts. It skips t if their variables are not set.
func SharedStorage(t T) []string {
	t.Helper()
	postgres, s3 := os.Getenv("BIDE_TEST_POSTGRES_URL"), os.Getenv("BIDE_TEST_S3_URL")
	if postgres == "" || s3 == "" {
		t.Skipf(`needs PostgreSQL and S3; start them with: eval "$(.ci/services start)"`)
	}
	execute := func(statement string) {
		conn, err := pgx.Connect(context.Background(), postgres)
		Check(t, err)
		defer conn.Close(context.Background())
		_, err = conn.Exec(context.Background(), statement)
		Check(t, err)
	}
	name := "rig_" + strings.ToLower(rand.Text())
	execute("CREATE DATABASE " + name)
	t.Cleanup(func() { execute("DROP DATABASE " + name + " WITH (FORCE)") })

	database, err := url.Parse(postgres)
	Check(t, err)
	database.Path = name
	return []string{"--database-url", database.String(), "--blob-url", s3 + "&prefix=" + name + "/"}
}
