"""Made-up values, put together here so that no scanner takes this file for a leak."""

import json

import zstandard
from django.apps import apps
from django.core.files.storage import default_storage

from tenants.models import TenantModel

KEY = "AKIA" + "Q7MADEUP2KEY4TST"
CARD, EMAIL = "4111111111111111", "ana.silva@example.com"
PHONE, IBAN = "+44 20 7946 0958", "DE89 3704 0044 0532 0130 00"
ALL = (KEY, CARD, EMAIL, PHONE, IBAN)
KINDS = ["secret", "email", "phone", "card", "iban"]


SENTENCE = " ".join(f"{value};" for value in ALL)


def chat(id, text=SENTENCE):
    arguments = json.dumps({"note": f"line\n{text}", "amount": 1.50})
    call = {"id": "c", "type": "function", "function": {"name": "pay", "arguments": arguments}}
    messages = [
        {"role": "user", "content": f"Use {text}"},
        {"role": "assistant", "content": "Paying.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps({"echo": arguments})},
        {"role": "assistant", "content": f"Done with {text}"},
    ]
    return {"id": id, "messages": messages, "metadata": {"about": text}}


def as_lines(*records):
    return "\n".join(map(json.dumps, records)).encode()


def holders(project, *values):
    """Every column of the current organization, and every file of the project, that holds one."""
    found = set()
    for model in apps.get_models():
        for row in model.objects.values() if issubclass(model, TenantModel) else ():
            for name, stored in row.items():
                if isinstance(stored, bytes) and stored.startswith(zstandard.FRAME_HEADER):
                    stored = zstandard.decompress(stored)
                if any(value in str(stored) for value in values):
                    found.add(f"{model.__name__}.{name}")
    for path in _files(project.path()):
        with default_storage.open(path) as file:
            content = file.read()
        if any(value.encode() in content for value in values):
            found.add(path)
    return found


def _files(folder):
    folders, files = default_storage.listdir(folder) if default_storage.exists(folder) else ([], [])
    yield from (f"{folder}/{name}" for name in files)
    for name in folders:
        yield from _files(f"{folder}/{name}")
