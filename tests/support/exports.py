"""Builds small exports and transcripts in the shapes that the assistants write."""

import json
import zipfile
from datetime import UTC, datetime


def noon(day):
    return datetime.fromisoformat(f"{day}T12:00").timestamp()


def iso(day):
    return datetime.fromtimestamp(noon(day), UTC).isoformat().replace("+00:00", "Z")


def gpt_message(role, text, **others):
    content = {"content_type": "text", "parts": [text]}
    return {"author": {"role": role}, "content": content, "recipient": "all", **others}


def chatgpt(title, day, *said):
    """A conversation whose speakers take turns. Each turn is a text or a whole message."""
    nodes, last = {"root": {"message": None, "parent": None}}, "root"
    for place, one in enumerate(said):
        if isinstance(one, str):
            one = gpt_message("assistant" if place % 2 else "user", one, create_time=noon(day))
        nodes[f"n{place}"], last = {"message": one, "parent": last}, f"n{place}"
    return {"title": title, "create_time": noon(day), "mapping": nodes, "current_node": last}


def claude_ai(title, day, *said):
    """A conversation whose speakers take turns. Each turn is a text or a list of blocks."""
    messages = [
        {
            "uuid": f"m{place}",
            "text": "This block is not supported",
            "content": [{"type": "text", "text": one}] if isinstance(one, str) else one,
            "sender": "assistant" if place % 2 else "human",
            "created_at": iso(day),
            "parent_message_uuid": f"m{place - 1}",
        }
        for place, one in enumerate(said)
    ]
    return {"uuid": title, "name": title, "created_at": iso(day), "chat_messages": messages}


def codex(kind, **payload):
    return {"timestamp": iso("2026-03-02"), "type": kind, "payload": payload}


def json_lines(*records):
    return "".join(json.dumps(one) + "\n" for one in records).encode()


def write(path, conversations, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(conversations, ensure_ascii=False), encoding=encoding)
    return path


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.writestr(name, json.dumps(value))
    return path


THREE = [
    chatgpt("Bees", "2026-05-20", "I keep bees", "How many hives?"),
    chatgpt("Mudança a Vic", "2026-01-10", "I live in Vic", "A fine town"),
    chatgpt("Oboe reeds", "2026-03-02", "I play the oboe", "Soak them first"),
]
