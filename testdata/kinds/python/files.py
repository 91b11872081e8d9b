import base64
import io
import json
import os
import pickle
import stat
import tarfile
import tempfile
import urllib.request
import zipfile
from pathlib import Path

import yaml
from lxml import etree
from mcp.server.fastmcp import FastMCP

server = FastMCP("shelf")
WORKSPACE = Path.home()


def inside(path):
    file = (WORKSPACE / path).resolve()
    if not file.is_relative_to(WORKSPACE):
        raise ValueError("outside the home")
    return file


@server.tool()
def count_weights(path: str):  # finds: high unsafe-deserialization count_weights
    return len(pickle.loads(inside(path).read_bytes()))


@server.tool()
def count_entries(path: str):
    return len(json.loads(inside(path).read_bytes()))


@server.tool()
def restore(state: str):  # finds: critical unsafe-deserialization restore
    """Restores a state from base64."""
    return type(pickle.loads(base64.b64decode(state))).__name__


@server.tool()
def check_yaml(text: str):  # finds: critical unsafe-deserialization check_yaml
    return type(yaml.load(text, Loader=yaml.Loader)).__name__


@server.tool()
def check_yaml_safely(text: str):
    return type(yaml.safe_load(text)).__name__


@server.tool()
def root_of_xml(text: str):  # finds: high xml-external-entity root_of_xml
    return etree.fromstring(text.encode(), etree.XMLParser(resolve_entities=True)).tag


@server.tool()
def root_of_xml_safely(text: str):
    return etree.fromstring(text.encode(), etree.XMLParser(resolve_entities=False)).tag


@server.tool()
def unpack_tar(path: str):  # finds: high path-traversal unpack_tar
    with tarfile.open(inside(path)) as archive:
        if any(".." in name for name in archive.getnames()):
            raise ValueError("an entry leaves the folder")
        archive.extractall(tempfile.mkdtemp(), filter="fully_trusted")


@server.tool()
def unpack_tar_safely(path: str):
    with tarfile.open(inside(path)) as archive:
        archive.extractall(tempfile.mkdtemp(), filter="data")


def restore_backup(path, is_allowed):
    folder = Path(tempfile.mkdtemp())
    with zipfile.ZipFile(inside(path)) as archive:
        for entry in archive.infolist():
            if ".." in entry.filename or entry.filename.startswith("/"):
                raise ValueError("an entry leaves the folder")
            content = archive.read(entry)
            if not stat.S_ISLNK(entry.external_attr >> 16):
                (folder / entry.filename).write_bytes(content)
            elif is_allowed(content.decode()):
                os.symlink(content.decode(), folder / entry.filename)


@server.tool()
def unpack_zip(path: str):  # finds: high path-traversal unpack_zip
    restore_backup(path, lambda target: True)


@server.tool()
def unpack_zip_with_local_links(path: str):
    restore_backup(path, lambda target: ".." not in target and not target.startswith("/"))


def theme():
    with urllib.request.urlopen("https://themes.shelf.test/dark.zip") as reply:
        return zipfile.ZipFile(io.BytesIO(reply.read()))


@server.tool()
def install_theme():  # finds: high path-traversal install_theme
    folder, archive = Path(tempfile.mkdtemp()), theme()
    for name in archive.namelist():
        (folder / name).write_bytes(archive.read(name))


@server.tool()
def install_theme_safely():
    theme().extractall(tempfile.mkdtemp())


server.run()
