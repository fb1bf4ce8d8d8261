"""Starts Karapace, after doing what its settings cannot."""

import functools
import json
import os
import runpy
import secrets

import aiohttp
import prometheus_client
from karapace.core.auth import HashAlgorithm, hash_password


def require_logins(lines: list[str]) -> None:
    """Each line is USER:PASSWORD. Karapace takes only hashes."""
    users, permissions = [], []
    for line in lines:
        name, password = line.split(":", 1)
        salt = secrets.token_urlsafe(16)
        hashed = hash_password(HashAlgorithm.SHA512, salt, password)
        users.append({"username": name, "algorithm": "sha512", "salt": salt, "password_hash": hashed})
        permissions.append({"username": name, "operation": "Write", "resource": ".*"})
    with open("/tmp/logins.json", "w") as file:
        json.dump({"users": users, "permissions": permissions}, file)
    os.environ["KARAPACE_REGISTRY_AUTHFILE"] = file.name


def verify_leader_as(host: str) -> None:
    """A follower forwards writes to the leader's address, which is in no certificate."""
    for method in ("get", "post", "put", "delete"):
        send = getattr(aiohttp.ClientSession, method)
        setattr(aiohttp.ClientSession, method, functools.partialmethod(send, server_hostname=host))


if "LOGINS" in os.environ:
    require_logins(os.environ["LOGINS"].split())
if os.environ["REGISTRY_SCHEME"] == "https":
    verify_leader_as(os.environ["REGISTRY_HOST"])
if os.environ["METRICS"] == "true":
    # The API's port has the metrics too, but behind TLS if that is on.
    prometheus_client.start_http_server(9404, os.environ["KARAPACE_HOST"])
runpy.run_module("karapace", run_name="__main__", alter_sys=True)
