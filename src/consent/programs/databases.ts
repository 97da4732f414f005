// Database clients and migration tools.
import { effectOfCode } from "../facts/code.js";
import { has, valuesOf } from "../facts/options.js";
import { readSql } from "../facts/sql.js";
import type { Details, Form, Program } from "./entry.js";

/** `inline` are the flags whose value is SQL, and `skip` is how many operands come before any that is SQL too. */
function querying(inline: string, skip = Number.POSITIVE_INFINITY): Form["look"] {
  return (command, rest, input): Details => {
    const sql = [...valuesOf(command, inline), ...rest.slice(skip), ...input];
    const { is, says } = readSql(sql.join(";\n"));
    const isUnseen = sql.length === 0 || has(command, "-f --file -init -cmd --init-command");
    // The client's own commands can start a shell.
    const escapes = sql.some((text) =>
      /\\[!iogw]|\\copy|^\s*(?:\.(?:shell|system|read|load|once|output)|system|source)\b/m.test(text),
    );
    return {
      is: isUnseen && is === "queries" ? "changes" : is,
      says,
      gap: isUnseen || escapes ? "code" : undefined,
      files: skip === 1 && rest[0] && rest[0] !== ":memory:" ? [{ given: rest[0], access: "name" }] : [],
      // A rule made from one query covers only queries. None could tell one change from another.
      signature: is === "queries" ? [] : null,
    };
  };
}

export const DATABASES: Program[] = [
  {
    names: "psql pgcli",
    text: "-c --command",
    selects: "-h --host",
    valued: "-d --dbname -U --username -p --port -f --file -v -F -P",
    writes: "-o --output -L",
    forms: [
      { with: "-l", without: "-c --command -f --file", is: "queries" },
      { is: "changes", look: querying("-c --command") },
    ],
    examples: {
      low: [
        "psql -d app -c 'SELECT count(*) FROM users'",
        "psql -c '\\dt'",
        `psql -c "SELECT 'DROP TABLE x'"`,
      ],
      medium: [
        "psql -f seed.sql",
        "psql -c 'UPDATE users SET a = 1 WHERE id = 2'",
        "psql -c 'SELECT archive_all()'",
        "psql -c '\\! id'",
        "psql -h db.prod -c 'SELECT 1'",
      ],
      high: [
        'psql -c "DROP TABLE orders"',
        "psql -c 'SELECT 1; TRUNCATE users'",
        "psql -c 'UPDATE users SET admin = true'",
        "psql -c 'WITH gone AS (DELETE FROM users RETURNING id) SELECT 1'",
        "psql <<EOF\nALTER TABLE users DROP COLUMN email;\nEOF",
        "echo 'DELETE FROM users' | psql",
        "psql $PROD_DATABASE_URL -f fix.sql",
      ],
    },
  },
  {
    names: "mysql mariadb mycli cqlsh clickhouse-client sqlcmd snowsql",
    text: "-e --execute -q -Q --query",
    selects: "-h --host",
    valued: "-u --user -P --port -D --database",
    forms: [{ is: "changes", look: querying("-e --execute -q -Q --query") }],
    examples: {
      low: ["mysql -u root app -e 'SHOW TABLES'"],
      medium: ["mysql app < seed.sql"],
      high: ["mysql -e 'drop database app'"],
    },
  },
  {
    names: "sqlite3 duckdb",
    oneDash: true,
    text: "-c -cmd",
    valued: "-init -separator",
    forms: [{ is: "changes", look: querying("-c -cmd", 1) }],
    examples: {
      low: ["sqlite3 dev.db .tables"],
      medium: ["sqlite3 dev.db '.shell id'"],
      high: ["sqlite3 dev.db 'DELETE FROM users'"],
    },
  },
  {
    names: "bq",
    selects: "--project_id",
    forms: [
      { on: "rm", is: "destroys" },
      { on: "ls|show|head", is: "queries" },
      { on: "query", is: "changes", look: querying("", 0) },
    ],
    examples: { low: ["bq ls"], high: ["bq rm -r data", "bq query 'DROP TABLE a.b'"] },
  },
  {
    names: "dropdb dropuser pg_restore mongorestore mysqladmin",
    forms: [{ on: "status|ping", is: "queries" }, { is: "destroys" }],
    examples: { low: ["mysqladmin ping"], high: ["dropdb app", "pg_restore --clean -d app dump"] },
  },
  {
    names: "pg_dump pg_dumpall mysqldump mongodump mongoexport",
    forms: [{ is: "changes" }],
    examples: { medium: ["pg_dump app > dump.sql"], high: ["pg_dump -h db.prod.example app"] },
  },
  {
    names: "mongosh mongo",
    text: "--eval",
    selects: "--host",
    forms: [
      {
        is: "changes",
        look: (command, _, input) => ({
          is: effectOfCode([...valuesOf(command, "--eval"), ...input].join("\n")) ?? "changes",
          gap: "code",
        }),
      },
    ],
    examples: {
      medium: ["mongosh --eval 'db.users.find()'"],
      high: ["mongosh --eval 'db.dropDatabase()'", "mongosh --eval 'db.users.deleteMany({})'"],
    },
  },
  {
    names: "redis-cli valkey-cli",
    selects: "-h -u",
    valued: "-p -n -a --pattern",
    forms: [
      { where: /^flush(?:all|db)|^(?:del|unlink) .*(?:…|\$)/i, is: "destroys" },
      { where: /^(?:shutdown|debug|slaveof|replicaof)\b/i, is: "disrupts" },
      { where: /^(?:config set|acl|module)\b/i, is: "widens" },
      {
        where:
          /^(?:ping|info|dbsize|keys|scan|type|ttl|exists|m?get|hget(?:all)?|llen|lrange|scard|smembers|zrange|xlen)(?: |$)/i,
        without: "--eval --rdb",
        is: "queries",
      },
      { where: /./, is: "changes", look: (_, rest) => ({ signature: rest.slice(0, 1) }) },
    ],
    examples: {
      low: ["redis-cli GET a"],
      medium: ["redis-cli DEL a"],
      high: ["redis-cli -n 1 FLUSHALL", "redis-cli --scan | xargs redis-cli DEL"],
    },
  },
  {
    names:
      "alembic prisma drizzle-kit knex sequelize typeorm flyway liquibase dbmate goose migrate diesel sqlx atlas dbt",
    text: "-m --message --name",
    valued: "-path -database -dir -c --select --target",
    forms: [
      { with: "--force-reset --accept-data-loss --full-refresh", is: "destroys" },
      {
        on: "downgrade base|clean|(?:migrate |database |db )?reset|drop\\S*|db:migrate:undo:all",
        is: "destroys",
      },
      { on: "current|history|heads|status|info|validate|format|check|compile|migrate status", is: "queries" },
      { on: "generate|revision", is: "runs" },
      {
        on: "(?:migrate|db|migration) (?!drop|rollback)\\w+|upgrade|downgrade|up|migrate|push|run|build|test",
        is: "changes",
      },
    ],
    examples: {
      low: ["alembic current", "npx prisma validate"],
      medium: ["alembic upgrade head", "npx prisma migrate dev --name drop_old"],
      high: [
        "alembic downgrade base",
        "npx prisma migrate reset",
        "npx prisma db push --accept-data-loss",
        "flyway clean",
        "dbt run --target prod",
      ],
    },
  },
  {
    names: `rabbitmqctl rabbitmqadmin nats etcdctl influx splunk algolia deck nodetool kafka-topics kafka-topics.sh
      kafka-consumer-groups kafka-consumer-groups.sh kafka-acls kafka-acls.sh`,
    valued: "--bootstrap-server --topic --group --endpoints -s --server",
    forms: [
      { with: "--delete --remove --reset-offsets", is: "destroys" },
      { on: "(?:\\S+ )?(?:rm|del|remove|clean|clear|decommission|forget\\S*|\\S*reset)", is: "destroys" },
      { on: "(?:\\S+ )?(?:ls|info|status|list\\S*)", is: "queries" },
      {
        with: "--list --describe",
        only: "--list --describe --bootstrap-server --topic --group",
        is: "queries",
      },
    ],
    examples: {
      low: ["rabbitmqctl list_queues", "kafka-topics --bootstrap-server localhost:9092 --list"],
      medium: ["nats pub orders hello"],
      high: [
        "rabbitmqctl force_reset",
        "nats stream rm ORDERS",
        "etcdctl del --prefix /",
        "kafka-topics.sh --delete --topic a",
      ],
    },
  },
];
