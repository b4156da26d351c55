# One process, since the message bus is in memory.
import nova.cmd.api  # It turns on eventlet, before anything else is loaded.

import json
import eventlet.wsgi
import pymysql
from nova import config, context, objects, service
from nova.db import migration
from oslo_config import cfg
from oslo_log import log
from placement import conf, db_api, deploy
from placement.db.sqlalchemy import migration as placement_migration


def serve(port, app):
    eventlet.spawn(eventlet.wsgi.server, eventlet.listen(("127.0.0.1", port)), app, log_output=False)


def glance(env, respond):
    """Has every image, and none has any content."""
    name = env["PATH_INFO"].rsplit("/", 1)[-1]
    body = {"id": name, "name": "none", "status": "active", "size": 0, "min_ram": 0, "min_disk": 0, "disk_format": "raw", "container_format": "bare"}
    if "/schemas/" in env["PATH_INFO"]:
        body = {"name": name, "properties": {key: {} for key in body}}
    respond("200 OK", [("Content-Type", "application/json")])
    return [json.dumps(body).encode()]


with pymysql.connect(unix_socket="db/db.sock", user="root", autocommit=True) as db:
    for name in ("nova", "nova_api", "nova_cell0", "placement"):
        db.query(f"CREATE DATABASE {name} CHARACTER SET utf8")
{{- if not .OVN}}
    # Nova needs its ports bound, and Neutron binds them only on a host whose agent is alive.
    db.query("""INSERT INTO neutron.agents (id, agent_type, `binary`, topic, host, created_at, started_at, heartbeat_timestamp, configurations)
        VALUES (UUID(), 'Open vSwitch agent', 'none', 'N/A', '{{.Host}}', NOW(), NOW(), NOW() + INTERVAL 1 YEAR, '{"tunnel_types": ["vxlan"]}')""")
{{- end}}

config.parse_args(["nova", "--config-file", "nova.conf"])
log.setup(cfg.CONF, "nova")
objects.register_all()

settings = cfg.ConfigOpts()
conf.register_opts(settings)
settings([], default_config_files=["nova.conf"])
settings.set_override("auth_strategy", "noauth2", group="api")
db_api.configure(settings)
placement_migration.create_schema()
serve({{.PlacementPort}}, deploy.loadapp(settings))
serve({{.ImagePort}}, glance)

admin = context.get_admin_context()
migration.db_sync(database="api")
for name, uuid, database in (
    ("cell0", objects.CellMapping.CELL0_UUID, '{{.Database "nova_cell0"}}'),
    ("cell1", "00000000-0000-4000-8000-000000000001", cfg.CONF.database.connection),
):
    cell = objects.CellMapping(admin, name=name, uuid=uuid, transport_url="fake:/", database_connection=database)
    cell.create()
    with context.target_cell(admin, cell) as in_cell:
        migration.db_sync(database="main", context=in_cell)
objects.Flavor(admin, flavorid="1", name="tiny", vcpus=1, memory_mb=1, root_gb=1).create()

for name in ("conductor", "scheduler", "compute"):
    service.Service.create(binary="nova-" + name, topic=name).start()
objects.HostMapping(admin, host=cfg.CONF.host, cell_mapping=cell).create()

api = service.WSGIService("osapi_compute")
api.start()
api.wait()
