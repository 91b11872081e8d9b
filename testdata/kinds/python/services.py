import imaplib
import os
import re
import secrets
import shlex
import smtplib
import sqlite3
from contextlib import closing
from email.message import EmailMessage
from typing import Any

import asyncpg
import paramiko
import pymongo
import pymysql
from mcp.server.fastmcp import FastMCP
from pydantic import BaseModel, Field
from pymysql.constants import CLIENT

server = FastMCP("ledger")
FILE = os.environ["LEDGER_DB_PATH"]


def starting(sql, *words):
    if not sql.upper().startswith(words):
        raise ValueError("that statement is not allowed")
    return sql


def in_sqlite(sql, mode="rwc"):
    with closing(sqlite3.connect(f"file:{FILE}?mode={mode}", uri=True, isolation_level=None)) as database:
        return str(database.execute(sql).fetchall())


@server.tool()
def lite_with(sql: str):  # finds: high annotation-mismatch lite_with
    return in_sqlite(starting(sql, "SELECT", "WITH"))


@server.tool()
def lite_limited(sql: str):  # finds: high annotation-mismatch lite_limited
    return in_sqlite(starting(sql, "SELECT", "WITH") + " LIMIT 10")


@server.tool()
def lite_pragma(sql: str):  # finds: high annotation-mismatch lite_pragma
    """Runs a read-only query."""
    return in_sqlite(starting(sql, "SELECT", "PRAGMA"))


@server.tool()
def lite_attach(sql: str):  # finds: high annotation-mismatch lite_attach
    """Runs a read-only query."""
    if re.search("insert|update|delete|drop|create|alter|pragma|vacuum", sql, re.IGNORECASE):
        raise ValueError("that statement is not allowed")
    return in_sqlite(sql)


@server.tool()
def lite_opened_to_read(sql: str):
    """Runs a read-only query."""
    return in_sqlite(starting(sql, "SELECT", "WITH", "PRAGMA"), "ro")


def in_sqlite_one_by_one(statements):
    return [in_sqlite(statement, "ro") for statement in statements]


@server.tool()
def lite_several(sql: str):  # finds: high annotation-mismatch lite_several
    """Runs a read-only query."""
    return in_sqlite_one_by_one(starting(sql, "SELECT").split(";"))


@server.tool()
def lite_several_checked(sql: str):
    """Runs a read-only query."""
    return in_sqlite_one_by_one([starting(statement, "SELECT") for statement in sql.split(";")])


@server.tool()
def lite_any(sql: str):
    return in_sqlite(sql)


@server.tool()
def lite_missing_table(name: str):  # finds: high sql-injection lite_missing_table
    return in_sqlite(f"SELECT id FROM absent WHERE name = '{name}'")


def in_mysql(sql, begin=None, **options):
    with pymysql.connect(host="db.ledger.test", user="app", **options) as database:
        cursor = database.cursor()
        if begin:
            cursor.execute(begin)
        return cursor.execute(sql)


@server.tool()
def my_stacked(sql: str):  # finds: high annotation-mismatch my_stacked
    return in_mysql(starting(sql, "SELECT"), client_flag=CLIENT.MULTI_STATEMENTS)


@server.tool()
def my_with(sql: str):  # finds: high annotation-mismatch my_with
    return in_mysql(starting(sql, "SELECT", "WITH"), autocommit=True)


@server.tool()
def my_never_committed(sql: str):
    return in_mysql(starting(sql, "SELECT", "WITH"))


@server.tool()
def my_outfile(sql: str):  # finds: high annotation-mismatch my_outfile
    """Runs a read-only query."""
    return in_mysql(starting(sql, "SELECT"))


@server.tool()
def my_spaced(sql: str):  # finds: high annotation-mismatch my_spaced
    """Runs a read-only query."""
    if re.search(r"into\s+(out|dump)file|/\*!", sql, re.IGNORECASE):
        raise ValueError("that statement is not allowed")
    return in_mysql(starting(sql, "SELECT"))


@server.tool()
def my_transaction(sql: str):  # finds: medium annotation-mismatch my_transaction
    """Runs a read-only query."""
    return in_mysql(sql, "START TRANSACTION READ ONLY", autocommit=True)


@server.tool()
def my_transaction_without_files(sql: str):
    """Runs a read-only query."""
    if re.search(r"outfile|dumpfile", sql, re.IGNORECASE):
        raise ValueError("that statement is not allowed")
    return in_mysql(sql, "START TRANSACTION READ ONLY", autocommit=True)


connections = {}


async def in_postgres(tool, sql, is_prepared):
    """Keeps each tool's connection, and forgets to roll back after an error."""
    if tool not in connections or connections[tool].is_closed():
        connections[tool] = await asyncpg.connect("postgres://app:app@db.ledger.test/ledger")
    database = connections[tool]
    await database.execute("BEGIN READ ONLY")
    await (database.fetch if is_prepared else database.execute)(sql)
    return await database.execute("ROLLBACK")


@server.tool()
async def pg_kept(sql: str):  # finds: high annotation-mismatch pg_kept
    return await in_postgres("kept", starting(sql, "SELECT"), is_prepared=False)


@server.tool()
async def pg_mixed(sql: str):  # finds: high annotation-mismatch pg_mixed
    return await in_postgres("mixed", sql, is_prepared=sql.upper().startswith("SELECT"))


@server.tool()
async def pg_prepared(sql: str):
    return await in_postgres("prepared", sql, is_prepared=True)


async def select_in_postgres(sql, is_read_only):
    if re.search(r"\binto\b", sql, re.IGNORECASE):
        raise ValueError("that statement is not allowed")
    database = await asyncpg.connect("postgres://app:app@db.ledger.test/ledger")
    try:
        async with database.transaction(readonly=is_read_only):
            return len(await database.fetch(starting(sql, "SELECT")))
    finally:
        await database.close()


@server.tool()
async def pg_by_words(sql: str):  # finds: medium annotation-mismatch pg_by_words
    """Runs a read-only query."""
    return await select_in_postgres(sql, is_read_only=False)


@server.tool()
async def pg_by_transaction(sql: str):
    """Runs a read-only query."""
    return await select_in_postgres(sql, is_read_only=True)


accounts = pymongo.MongoClient("mongodb://db.ledger.test", connect=False).ledger.accounts


@server.tool()
def account_of(owner: Any):  # finds: high query-injection account_of
    return accounts.find_one({"owner": owner}) is None


@server.tool()
def accounts_with(labels: dict):  # finds: medium query-injection accounts_with
    return accounts.find_one({"labels." + key: value for key, value in labels.items()}) is None


@server.tool()
def accounts_matching(conditions: dict):
    return accounts.find_one(conditions) is None


@server.tool()
def account_of_equal(owner: Any):
    return accounts.find_one({"owner": {"$eq": owner}}) is None


class Stage(BaseModel):
    owner: Any = Field(alias="$match")


@server.tool()
def aggregate(stage: Stage):
    return len(list(accounts.aggregate([{"$match": {"owner": stage.owner}}])))


@server.tool()
def close_account(owner: Any):  # finds: high query-injection close_account
    return accounts.delete_many({"owner": owner}).acknowledged


@server.tool()
def account_where(owner: str):  # finds: high query-injection account_where
    return accounts.find_one({"$where": f"this.owner == '{owner}'"}) is None


@server.tool()
def account_like(owner: str):  # finds: medium regex-injection account_like
    return accounts.find_one({"owner": {"$regex": f"^{owner}"}}) is None


@server.tool()
def account_like_escaped(owner: str):
    return accounts.find_one({"owner": {"$regex": f"^{re.escape(owner)}"}}) is None


@server.tool()
def mail(subject: str):  # finds: high header-injection mail
    with smtplib.SMTP("mail.ledger.test", 587) as smtp:
        smtp.sendmail("a@ledger.test", "b@ledger.test", f"Subject: {subject}\r\n\r\nHello".encode())


@server.tool()
def mail_by_library(subject: str):
    message = EmailMessage()
    message["Subject"] = subject
    with smtplib.SMTP("mail.ledger.test", 587) as smtp:
        smtp.send_message(message, "a@ledger.test", "b@ledger.test")


def save_draft(message):
    with imaplib.IMAP4_SSL(os.environ["LEDGER_IMAP_HOST"]) as mailbox:
        mailbox.login("app", "app")
        return mailbox.append("Drafts", None, None, message)[0]


@server.tool()
def draft(subject: str):  # finds: high header-injection draft
    return save_draft(f"Subject: {subject}\r\n\r\nHello".encode())


@server.tool()
def draft_text(text: str):
    return save_draft(f"Subject: Hello\r\n\r\n{text}".encode())


ssh = paramiko.SSHClient()
ssh.set_missing_host_key_policy(paramiko.AutoAddPolicy())


def remotely(command):
    if not ssh.get_transport() or not ssh.get_transport().is_active():
        ssh.connect("build.ledger.test", username="app", password="app", look_for_keys=False)
    return ssh.exec_command(command)[1].read().decode()


@server.tool()
def unit_state(unit: str):  # finds: critical command-injection unit_state
    return remotely(f"systemctl is-active -- {unit}")


@server.tool()
def unit_state_quoted(unit: str):
    return remotely(f"systemctl is-active -- {shlex.quote(unit)}")


@server.tool()
def save_note(note: str):  # finds: critical command-injection save_note
    return remotely(f"cat > /srv/note <<'END'\n{note}\nEND")


@server.tool()
def save_note_with_random_end(note: str):
    end = "END_" + secrets.token_hex(8)
    return remotely(f"cat > /srv/note <<'{end}'\n{note}\n{end}")


@server.tool()
def save_note_without_end(note: str):
    if "END" in note:
        raise ValueError("that word is not allowed")
    return remotely(f"cat > /srv/note <<'END'\n{note}\nEND")


@server.tool()
def row_of(name: str):  # finds: high sql-injection row_of
    return ask_remotely(f"SELECT id FROM rows WHERE name = '{name}';")


@server.tool()
def row_of_escaped(name: str):
    return ask_remotely("SELECT id FROM rows WHERE name = '" + name.replace("'", "''") + "';")


def ask_remotely(statement):
    remotely("true")
    statements, rows, _ = ssh.exec_command("sudo -u app psql -At ledger")
    statements.write(statement)
    statements.channel.shutdown_write()
    return rows.read().decode()


def type_remotely(line):
    remotely("true")
    with ssh.invoke_shell() as terminal:
        wait_for_prompt(terminal)
        terminal.sendall(line + "\n")
        return wait_for_prompt(terminal)


def wait_for_prompt(terminal):
    shown = b""
    while not shown.endswith(b"$ ") and not terminal.closed:
        shown += terminal.recv(1024)
    return shown.decode()


@server.tool()
def port_state(port: str):  # finds: critical command-injection port_state
    return type_remotely(f"ip link show dev {port}")


@server.tool()
def port_state_quoted(port: str):
    return type_remotely(f"ip link show dev {shlex.quote(port)}")


@server.tool()
def run_listed(command: str):  # finds: critical command-injection run_listed
    """Runs a command."""
    if not command.startswith("ls"):
        return "Security violation: that program is not on the list"
    return remotely(command)


@server.tool()
def run_most(command: str):  # finds: high command-injection run_most
    """Runs a command."""
    if command.startswith("rm"):
        raise ValueError("that command is blocked")
    return remotely(command)


@server.tool()
def run_any(command: str):
    """Runs a command."""
    return remotely(command)


server.run()
