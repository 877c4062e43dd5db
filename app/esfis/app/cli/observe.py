"""`--observe`: a model proposes the memories in a conversation, and `--yes` saves them."""

import asyncio
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from esfis.app.cli import output
from esfis.app.cli.model import prepare
from esfis.app.cli.output import Output
from esfis.core import Caller, InvalidInput, Store
from esfis.core.observe import proposals
from esfis.core.observe.extraction import Proposal
from esfis.core.observe.keys import Keys
from esfis.core.observe.observation import Observation
from esfis.core.observe.provider import Provider, ProviderError
from esfis.core.transcripts.export import Export, Listed, matching, size_of
from esfis.core.transcripts.inputs import open_conversations, read_conversation
from esfis.core.types import lines
from esfis.core.types.results import Preview


def observe(store: Store, options: Namespace, out: Output) -> object:
    store.memories(project=options.project, limit=0)  # check the project before sending anything
    result: dict[str, object] = {"proposals": []}
    opened = _open(options)
    if isinstance(opened, Export):
        chosen = _choose(opened, options)
        result["conversations"] = chosen or opened.conversations
        if not chosen:
            _offer(opened.conversations, out)
            return result
        text = opened.text_of(chosen)
        _show(chosen, out)
    elif _is_narrowed(options):
        raise InvalidInput("That is one conversation. --title, --since and --until need an export.")
    else:
        text = opened
    observation = Observation(text, Provider.of(store.context.config))
    if observation.redacted:
        result["redacted"] = observation.redacted
        output.warn(f"Secrets were taken out first: {', '.join(observation.redacted)}.")

    if options.dry_run:
        return result | {"would_send": _rehearse(observation, out)}
    if not observation.provider.problem:  # with one, nothing is sent, and `_propose` says why
        output.warn(f"To send: {_amount(observation)}.")
        if isinstance(opened, Export) and not (options.yes or _is_confirmed()):
            out.say("Nothing was sent.")
            return result
    return _propose(store, observation, options, out, result)


def _open(options: Namespace) -> str | Export:
    if options.observe == "-":
        return read_conversation(sys.stdin.buffer, "the input")
    if not options.observe:  # as a path, it would be the whole working folder
        raise InvalidInput("--observe needs a file or a folder.")
    return open_conversations([Path(options.observe).expanduser()])


def _rehearse(observation: Observation, out: Output) -> dict[str, object]:
    if observation.provider.problem:  # the host would be a default that is never sent to
        raise InvalidInput(observation.provider.problem)
    out.say(f"Would send {_amount(observation)}. Nothing was sent.")
    return {
        "conversations": observation.conversations,
        "bytes": observation.size,
        "requests": observation.parts,
        "host": observation.provider.host,
    }


def _propose(
    store: Store,
    observation: Observation,
    options: Namespace,
    out: Output,
    result: dict[str, object],
) -> dict[str, object]:
    failure: BaseException | None = None
    try:
        asyncio.run(_read(observation))
    except (ProviderError, KeyboardInterrupt) as error:  # what was found is still shown
        failure = error
    is_saving = bool(options.yes) and not isinstance(failure, KeyboardInterrupt)
    if observation.proposals:
        prepare(store)
    listed = [
        _settle(store, proposal, options.project, is_saving, out)
        for proposal in observation.proposals
    ]
    if not listed and not failure:
        out.say("The model found nothing worth keeping.")
    elif listed and not is_saving:
        out.say("Nothing was saved. With --yes, those marked [x] are.")

    result = result | {"proposals": listed}
    if failure:
        if observation.parts_read:
            output.warn(f"Only {observation.parts_read} of {observation.parts} parts were read.")
        if isinstance(failure, KeyboardInterrupt):
            raise failure
        output.warn(str(failure))
        raise output.PartlyFailed(result | {"error": str(failure)})
    return result


async def _read(observation: Observation) -> None:
    step = f"Sending the text to {_destination(observation.provider)}"
    with output.progress() as report:

        def show_part() -> None:
            report(step, observation.parts_read, observation.parts)

        def show_retry(fault: ProviderError, wait_s: float) -> None:
            output.warn(f"{fault} Trying again in {wait_s:.1f} s.")

        await observation.run(Keys(), show_part, show_retry)


def _settle(
    store: Store, proposal: Proposal, project: str | None, is_saving: bool, out: Output
) -> dict[str, object]:
    """Shows a proposal and, if asked to, saves it. Nothing is replaced without a person's say."""
    caller = Caller.from_environment("cli")
    preview = proposals.preview(store.context, caller, proposal.text, project)
    is_ticked = proposal.is_worth_saving(preview)
    out.say(
        f"[{'x' if is_ticked else ' '}] ({proposal.kind}, {_standing(preview)}) {proposal.text}"
    )
    quote = lines.shortened(lines.one_line(proposal.quote), 200)
    out.say(f"    “{quote}”" if proposal.is_quoted else "    No quotation backs it.")
    if known := preview.known:
        out.say(f"    Stored as: [#{known.id}] {lines.shortened(lines.one_line(known.text), 200)}")
    for match in preview.similar:
        out.say(f"    Similar: [#{match.memory.id}] {lines.headline(match.memory)}")
    saved = None
    if is_saving and is_ticked:
        try:
            saved = proposals.accept(store.context, caller, proposal, project)
            out.say(f"    {lines.outcome(saved)}")
        except InvalidInput as error:
            output.warn(str(error))
    return proposal.to_json(preview, saved)


def _standing(preview: Preview) -> str:
    if preview.known:
        return f"already known as #{preview.known.id}"
    return f"similar to #{preview.similar[0].memory.id}" if preview.similar else "new"


def _is_narrowed(options: Namespace) -> bool:
    return bool(options.title or options.since or options.until)


def _choose(export: Export, options: Namespace) -> list[Listed]:
    """The conversations that the options choose. It is empty if there is still a choice to make."""
    listed = export.conversations
    if not listed:
        raise InvalidInput(f"There are no conversations in {options.observe}.")
    if not _is_narrowed(options):
        return listed if options.all or len(listed) == 1 else []
    if not all(title.strip() for title in options.title or ()):  # an unset variable, in a script
        raise InvalidInput("--title is empty. To choose every conversation, use --all.")
    if found := matching(listed, options.title or (), options.since, options.until):
        return found
    raise InvalidInput(
        "No conversation matches. To list them all, leave out --title, --since and --until."
    )


def _show(listed: Sequence[Listed], out: Output) -> None:
    for one in listed:
        day = f"{one.date:%Y-%m-%d}" if one.date else "no date"
        out.say(f"{day:10}  {_size(one.size):>9}  {one.title}")


def _offer(listed: Sequence[Listed], out: Output) -> None:
    _show(listed, out)
    out.say(f"{lines.counted(len(listed), 'conversation')}, {_size(size_of(listed))} in all.")
    out.say("Nothing was sent. Choose with --title TEXT, --since WHEN, --until WHEN or --all.")
    out.say("Add --dry-run to see how much would be sent.")


def _amount(observation: Observation) -> str:
    conversations = lines.counted(observation.conversations, "conversation")
    requests = lines.counted(observation.parts, "request")
    where = _destination(observation.provider)
    return f"{conversations}, {_size(observation.size)} in {requests}, to {where}"


def _destination(provider: Provider) -> str:
    forwarding = ", which Ollama forwards to its cloud service" if provider.is_forwarded else ""
    return f"{provider.model or 'the model'} at {provider.host}{forwarding}"


def _is_confirmed() -> bool:
    """Ask a person at a terminal. A script has said what it wants by its choice."""
    if not (sys.stdin and sys.stdin.isatty()):
        return True
    print("Send it? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _size(count: int) -> str:
    if count < 2**10:
        return f"{count} B"
    return f"{count / 2**10:.1f} KiB" if count < 2**20 else f"{count / 2**20:,.1f} MiB"
