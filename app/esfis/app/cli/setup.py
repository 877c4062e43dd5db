"""The commands that set esfis up. They work even when the store does not."""

from argparse import Namespace
from collections.abc import Iterable
from difflib import get_close_matches

from esfis.app.assistants import connections, skill
from esfis.app.assistants.clients import CLIENTS, TAKERS
from esfis.app.assistants.connections import Outcome, Status
from esfis.app.cli import output
from esfis.app.cli.output import Output, PartlyFailed
from esfis.app.install import launcher
from esfis.core.delivery import rules
from esfis.core.util.home import Home


def install(options: Namespace, out: Output) -> object:
    path = launcher.install(Home.locate())
    out.say(f"Installed {path}")
    out.aside("To register it with your assistants: esfis --connect all")
    return {"path": str(path)}


def connect(options: Namespace, out: Output) -> object:
    home, is_dry = Home.locate(), bool(options.dry_run)
    if not options.connect:
        return _list(out)
    names, unknown = _chosen(options.connect, [n for n, c in CLIENTS.items() if c.is_found()])
    for client in (CLIENTS[name] for name in names if CLIENTS[name].overwrites):
        out.say(
            f"Quit {client.name} before you connect it, from its menu or tray icon: closing its "
            "window is not enough. If it is running now, quit it and run this again."
        )
    outcomes = [
        connections.connect(
            home, name, with_hooks=bool(options.hooks), allow=bool(options.allow), dry_run=is_dry
        )
        for name in names
    ]
    for outcome in outcomes:
        _report(
            outcome, "would connect" if is_dry else "connected", "already connected", options, out
        )
    if not is_dry and any(outcome.changes for outcome in outcomes):
        out.say("Restart those that are running.")
    _mention_options([outcome.client for outcome in outcomes if not outcome.problem], options, out)
    if unknown or not names:
        if not is_dry:
            launcher.ensure(home)
        opening = f"esfis has no recipe for {', '.join(unknown)}" if unknown else "None was found"
        out.heading(f"{opening}. It knows {', '.join(CLIENTS)}.")
        out.say("For any other client, add this to its MCP settings:")
        _verbatim(connections.snippet(home), out)
    out.heading("If one never reaches for esfis, add this to AGENTS.md, its rules or preferences:")
    _verbatim(rules.POINTER, out)
    for name in unknown:
        if meant := get_close_matches(name, CLIENTS, 2):
            output.warn(f"{name} was not connected. Did you mean {' or '.join(meant)}?")
    return _result(outcomes, snippet=connections.snippet(home), pointer=rules.POINTER)


def disconnect(options: Namespace, out: Output) -> object:
    names, _ = _chosen(options.disconnect or ["all"], CLIENTS)
    is_dry = bool(options.dry_run)
    outcomes = [connections.disconnect(Home.locate(), name, dry_run=is_dry) for name in names]
    remaining = {s.client for s in map(connections.status, names) if s.is_connected or s.hooks}
    named = {*options.disconnect, *remaining}
    outcomes = [o for o in outcomes if o.changes or o.problem or o.client in named]
    for outcome in outcomes:
        done, idle = "would disconnect" if is_dry else "disconnected", "not connected"
        if outcome.client in remaining:
            done, idle = done if is_dry else "put back as it was", "left as it is"
        _report(outcome, done, idle, options, out)
    if not outcomes:
        out.say("No assistant is connected.")
    return _result(outcomes)


def doctor(options: Namespace, out: Output) -> object:
    from esfis.app.cli.doctor import examine

    findings = []
    for finding in examine(Home.locate()):
        findings.append(finding)
        fix = f"\n{'':5}{finding.fix}" if finding.fix else ""
        out.say(f"{finding.status:9}{finding.check}: {finding.detail}{fix}")
    if any(finding.status == "problem" for finding in findings):
        raise PartlyFailed({"checks": findings})
    return {"checks": findings}


def _chosen(asked: list[str], everyone: Iterable[str]) -> tuple[list[str], list[str]]:
    """Expand "all", and split the names into known clients and unknown names."""
    names = dict.fromkeys(name for one in asked for name in (everyone if one == "all" else [one]))
    return [n for n in names if n in CLIENTS], [n for n in names if n not in CLIENTS]


def _mention_options(names: list[str], options: Namespace, out: Output) -> None:
    """Say for whom an option did nothing, and offer --allow to those that would keep asking."""
    for option, takers in TAKERS.items():
        others = [CLIENTS[name].name for name in names if name not in takers]
        if others and getattr(options, option):
            out.say(f"--{option} does nothing for {', '.join(others)}.")
    asking = [n for n in names if n in TAKERS["allow"] and not connections.status(n).is_allowed]
    if asking and not options.allow:
        command = f"esfis --connect {' '.join(asking)} --allow"
        out.say(f"To have esfis's tools used without asking each time: {command}")


def _list(out: Output) -> object:
    statuses = [connections.status(name) for name in CLIENTS]
    for status in statuses:
        if status.is_found:
            state = "connected" if status.is_connected else "not connected"
            state += ", with hooks" if status.hooks else ""
            out.say(f"{status.client:16}{state:23}{status.path}")
        if status.problem:
            output.warn(status.problem)
    if absent := [status.client for status in statuses if not status.is_found]:
        out.say(f"Not found: {', '.join(absent)}.")
    out.aside("To connect: esfis --connect all, or a name. Any other name prints an entry.")
    return {"clients": list(map(_status_json, statuses))}


def _report(outcome: Outcome, done: str, idle: str, options: Namespace, out: Output) -> None:
    state = "failed" if outcome.problem else done if outcome.changes else idle
    out.say(f"{CLIENTS[outcome.client].name}: {state}")
    for change in outcome.changes:
        fate = "new" if change.before is None else "removed" if change.after is None else "edited"
        out.say(f"  {change.path} ({fate})")
        if options.dry_run and not change.path.match(skill.FILE):
            _verbatim("\n".join(change.diff()), out)
    for note in filter(None, [*outcome.notes, outcome.problem]):
        output.warn(note)


def _verbatim(text: str, out: Output) -> None:
    for line in text.splitlines():
        out.say(f"    {line}")


def _result(outcomes: list[Outcome], **more: str) -> object:
    clients = [
        _status_json(connections.status(outcome.client))
        | {"changed": [str(change.path) for change in outcome.changes], "problem": outcome.problem}
        for outcome in outcomes
    ]
    if any(outcome.problem for outcome in outcomes):
        raise PartlyFailed({"clients": clients, **more})
    return {"clients": clients, **more}


def _status_json(status: Status) -> dict[str, object]:
    return {
        "client": status.client,
        "path": str(status.path),
        "found": status.is_found,
        "connected": status.is_connected,
        "hooks": bool(status.hooks),
        "problem": status.problem,
    }
