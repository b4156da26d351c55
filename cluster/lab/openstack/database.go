package openstack

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const (
	dataDir    = "db"
	socketName = "db.sock"

	// snapshotFormat must change whenever migrate would make something else of
	// the same packages.
	snapshotFormat = 1
)

// mariadbFlags trade durability for speed.
func (c config) mariadbFlags() []string {
	flags := []string{
		"--no-defaults", "--basedir=" + c.Root.path("usr"), "--datadir=" + c.path(dataDir),
		// With no accounts it needs no system tables, and so no script to make them.
		"--skip-grant-tables",
		// A server that starts deletes all temporary tables in its folder, whoever's they are.
		"--tmpdir=" + c.Dir,
		"--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0", "--innodb-file-per-table=0",
		"--innodb-log-file-size=16M", "--debug-no-sync",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return flags
}

func (c config) startDatabase(ctx context.Context, g *proc.Group) (*proc.Process, error) {
	// The server takes a relative socket path from its data directory.
	cmd := c.command("mariadb", "mariadbd", append(c.mariadbFlags(), "--skip-networking", "--socket=./"+socketName, "--init-file="+c.path("databases.sql"))...)
	cmd.Grace = time.Minute // A snapshot needs a clean shutdown.
	return g.Serve(ctx, cmd, func(context.Context) error {
		// Once the socket is there, clients queue until the server is ready.
		_, err := os.Stat(c.path(dataDir, socketName))
		return err
	})
}

// prepareDatabase leaves a data directory with both schemas and the admin.
// Migrations are most of a cold start, so their result is kept in the root.
func (c config) prepareDatabase(ctx context.Context, g *proc.Group) error {
	if err := os.RemoveAll(c.path(dataDir)); err != nil {
		return err
	}
	snapshot := c.Root.path(fmt.Sprint("database-", snapshotFormat))
	if _, err := os.Stat(snapshot); err == nil {
		return os.CopyFS(c.path(dataDir), os.DirFS(snapshot))
	}
	if err := c.migrate(ctx, g); err != nil {
		return err
	}
	if err := save(c.path(dataDir), snapshot); err != nil {
		return fmt.Errorf("cannot keep a copy in %s: %w", snapshot, err)
	}
	return nil
}

func (c config) migrate(ctx context.Context, g *proc.Group) error {
	if err := os.Mkdir(c.path(dataDir), 0o700); err != nil {
		return err
	}
	db, err := c.startDatabase(ctx, g)
	if err != nil {
		return err
	}
	defer db.Stop()

	jobs, ctx := errgroup.WithContext(ctx)
	jobs.Go(func() error {
		return g.Run(ctx, c.python("neutron-setup", "neutron.db.migration.cli", "--config-file", "neutron.conf", "upgrade", "heads"))
	})
	jobs.Go(func() error {
		manage := func(args ...string) error {
			return g.Run(ctx, c.python("keystone-setup", "keystone.cmd.manage", append([]string{"--config-file", "keystone.conf"}, args...)...))
		}
		if err := manage("db_sync"); err != nil {
			return err
		}
		// No endpoints yet: their ports differ from one start to the next.
		return manage("bootstrap", "--bootstrap-password", c.Password(admin), "--bootstrap-region-id", region)
	})
	return jobs.Wait()
}

// save copies a folder so that the copy appears whole or not at all.
func save(from, to string) error {
	partial, err := os.MkdirTemp(filepath.Dir(to), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := os.CopyFS(partial, os.DirFS(from)); err != nil {
		return err
	}
	// Another lab may have got there first.
	if err := os.Rename(partial, to); err != nil && !os.IsExist(err) {
		return err
	}
	return nil
}
