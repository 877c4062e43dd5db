"""Random histories: three devices change memories, while the folder misbehaves between them."""

import os
import random
import re
import shutil
import uuid
from contextlib import suppress
from itertools import count

import pytest

from esfis.core import Caller, Conflict
from esfis.core.memories import approval
from esfis.core.storage import replay
from esfis.core.sync import encryption, folder, membership, send
from esfis.core.util import times
from tests.durability.tools import IS_SOAK, SEED, tables
from tests.sync.devices import Device, said_in

HISTORIES = 1000 if IS_SOAK else 12
STEPS = 70
COMMON = [f"Everyone knows fact {word}" for word in ("alpha", "beta", "gamma")]


class Killed(BaseException):
    pass


class Service:
    """Carries files between the devices' folders, one at a time and in any order."""

    def __init__(self, chance, folders):
        self.chance, self.files, self.earlier = chance, {}, {}
        self.given = {path: {} for path in folders}  # what each folder had when last looked at

    def errands(self, path):
        here = {file.name: file.read_bytes() for file in path.glob("*.esfis")}
        given = self.given[path]
        names = sorted({*here, *given, *self.files})  # a name begins with its age
        found = [(name, here.get(name), given.get(name), self.files.get(name)) for name in names]
        return [one for one in found if not one[1] == one[2] == one[3]]

    def carry(self, path, *, whole):
        errands = self.errands(path)
        for name, here, given, shared in errands:
            if not whole and self.chance.random() < 0.4:
                continue
            if here != given:
                data = self.files[name] = here
            else:
                data = shared if whole or not shared else self._mangled(path, name, shared)
                (path / name).write_bytes(data) if data is not None else (path / name).unlink(True)
            self.given[path][name] = data
        return bool(errands)

    def misbehave(self):
        fault = self.chance.choice(["empty", "remember", "remember", "roll back", "lose one"])
        if fault == "empty":
            self.files = {}
        elif fault == "remember":
            self.earlier = dict(self.files)
        elif fault == "roll back":
            self.files = dict(self.earlier)
        elif self.files:
            self.files.pop(self.chance.choice(list(self.files)))

    def _mangled(self, path, name, data):
        place, roll = self.chance.randrange(len(data)), self.chance.random()
        if roll < 0.1:
            return data[:place]
        if roll < 0.2:
            return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]
        if roll < 0.25:
            (path / name.replace(".", " (conflicted copy).")).write_bytes(data)
        return data


class History:
    def __init__(self, seed, home, monkeypatch):
        self.chance, self.home, self.numbers = random.Random(seed), home, count()
        self.clock, self.skew, self.lives = 1_790_000_000, 0, None
        self._take_over(monkeypatch)
        self.devices = [Device(home / name, home / f"{name}-folder") for name in "abc"]
        self.work = {one.root: f"{one.root.name}-work" for one in self.devices}
        self.skews = [self.chance.choice([0, 0, -3, 5]) * 86400 for _ in self.devices]
        self.service = Service(self.chance, [one.folder for one in self.devices])
        self.saved = {}  # the text of each memory that a save returned, by uid
        self.ended, self.removed, self.scrubbed = set(), set(), set()  # texts
        self.deleted_uids = set()
        self.rules = [self.rule() for _ in range(3)]  # what the shared file says upstream
        self.heading = self.chance.choice(["", "# Rules\n"])  # a short section is one statement
        for one in self.devices:
            for _ in range(self.chance.randrange(4)):
                self.save(one)
            one.joined()

    def _take_over(self, monkeypatch):
        """The clock and all that is random follow the seed, so that a failure can be repeated."""

        def dying(function):
            def call(*arguments):
                result = function(*arguments)
                if self.lives is not None:
                    self.lives -= 1
                    if self.lives < 0:
                        raise Killed
                return result

            return call

        monkeypatch.setattr(times, "now", lambda: self.clock + self.skew)
        monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=self.chance.getrandbits(128)))
        monkeypatch.setattr(folder.secrets, "token_hex", lambda _: f"{next(self.numbers):08}")
        self.ids = {}  # a clone has the device id of its original
        monkeypatch.setattr(membership, "device_id", lambda at: self.ids.get(at.root, at.root.name))
        # Files are scaled down, so that a short history has them split and merged.
        monkeypatch.setattr(encryption, "PADDING", 128)
        monkeypatch.setattr(send, "MOST_SMALL_FILES", 4)
        monkeypatch.setattr(send, "SMALL_BYTES", 1200)
        monkeypatch.setattr(send, "FILE_BYTES", 1500)
        for name in ("read", "write", "remove"):
            monkeypatch.setattr(folder, name, dying(getattr(folder, name)))

    def step(self):
        place = self.chance.randrange(len(self.devices))
        self.clock, self.skew = self.clock + self.chance.randrange(5000), self.skews[place]
        weights = {self.save: 10, self.correct: 10, self.forget: 4, self.restore: 3}
        weights |= {self.add_cue: 3, self.pin: 3, self.delete: 2, self.scrub: 2, self.exchange: 24}
        weights |= {self.get_killed: 3, self.mishap: 4}
        weights |= {self.propose: 2, self.approve: 2, self.edit_file: 3, self.pull: 5}
        (action,) = self.chance.choices(list(weights), list(weights.values()))
        with suppress(Conflict):
            action(self.devices[place])

    def text(self):
        is_common = self.chance.random() < 0.25
        return self.chance.choice(COMMON) if is_common else f"Only once: x{next(self.numbers)}x"

    def pick(self, device, *, active=None):
        found = [one for one in device.every() if active in (None, one.active) and not one.path]
        return self.chance.choices(sorted(found, key=lambda one: one.id)[-6:], k=1) if found else []

    def note(self, saved):
        self.saved[saved.memory.uid] = saved.memory.text

    def save(self, device):
        text = self.text()
        project = None if text in COMMON else self.chance.choice([None, "api", "web"])
        kind = "fact" if text in COMMON else self.chance.choice(["fact", "instruction"])
        self.note(device.remember(text, project=project, kind=kind))

    def will_replace(self, device, memory):
        """The user's version of a pending instruction also replaces what that rewords."""
        reworded = approval.replaced_by(device.context, memory) if memory.pending else None
        self.ended.update(one.text for one in (memory, reworded) if one)

    def correct(self, device):
        for old in self.pick(device, active=True):
            self.will_replace(device, old)
            self.note(device.correct(self.text(), id=old.id, reason=f"Not {old.text}"))

    def add_cue(self, device):
        for old in self.pick(device, active=True):
            self.note(device.correct(id=old.id, cues=[f"cue {next(self.numbers)}"]))

    def pin(self, device):
        for old in self.pick(device, active=True):
            if old.kind == "instruction":
                (device.unpin if old.pinned_at else device.pin)(old.id)

    def forget(self, device):
        for old in self.pick(device, active=True):
            self.ended.add(old.text)
            device.forget(old.id)

    def restore(self, device):
        for old in self.pick(device, active=False):
            for one in device.lineage(old.id):
                if one.active:
                    self.will_replace(device, one)
            self.note(device.restore(old.id))

    def delete(self, device):
        for old in self.pick(device):
            self.removed.add(old.text)
            self.deleted_uids.add(old.uid)
            device.delete(old.id)

    def scrub(self, device):
        """As a careful user does it, who also scrubs the copies that are reported."""
        for old in self.pick(device):
            self.scrub_all(device, [old.id])
            self.scrubbed.add(old.text)

    def scrub_all(self, device, copies):
        while copies:
            with device.context.transactions.reading() as db:
                uids = [replay.uid_by_id(db, memory_id) for memory_id in copies]
            self.scrubbed.update(self.saved[uid] for uid in uids if uid in self.saved)
            self.deleted_uids.update(uids)
            copies = device.delete(*copies, scrub=True).copies

    def scrub_reported_reasons(self):
        """A twin that a correction replaced has its reason, which may quote a scrubbed text."""
        for device in self.devices:
            reported = set(map(int, re.findall(r"#(\d+)", " ".join(device.sync().problems))))
            quoted = {f"Not {text}" for text in self.scrubbed.difference(COMMON)}
            holders = {one.id for one in device.every() if one.end_reason in quoted}
            self.scrub_all(device, sorted(reported & holders))

    def propose(self, device):
        text, assistant = f"Only once: x{next(self.numbers)}x", Caller("mcp", "codex")
        for old in self.pick(device, active=True):
            if old.kind == "instruction" and not (old.pinned_at or old.pending):
                self.ended.add(text)  # a later proposal replaces it
                self.note(device.correct(text, id=old.id, caller=assistant))

    def approve(self, device):
        for one in device.pending()[:1]:
            before = set(device.texts())
            device.approve(one.id)
            self.ended |= before.difference(device.texts())

    def rule(self):
        return f"Rule r{next(self.numbers)}r names w{next(self.numbers)}w"

    def edit_file(self, _):
        place = self.chance.randrange(len(self.rules))
        reworded = f"{self.rules[place].rpartition(' ')[0]} w{next(self.numbers)}w"
        self.rules[place] = self.chance.choice([reworded, self.rule()])

    def pull(self, device):
        """Its clone of a repository gets the latest file, which is then imported."""
        if not (git := self.home / self.work[device.root] / "shop/.git").exists():
            git.mkdir(parents=True)
            (git / "config").write_text('[remote "origin"]\nurl = git@example.com:acme/shop\n')
        file, said = git.with_name("CLAUDE.md"), "".join(f"- {one}\n" for one in self.rules)
        if not file.exists() or file.read_text() != self.heading + said:
            file.write_text(self.heading + said)
            os.utime(file, (times.now(), times.now()))
        device.import_notes(file)

    def exchange(self, device):
        self.service.carry(device.folder, whole=False)
        device.sync()
        self.service.carry(device.folder, whole=False)

    def get_killed(self, device):
        self.lives = self.chance.randrange(4)
        with suppress(Killed):
            self.exchange(device)
        self.lives = None

    def mishap(self, device):
        roll = self.chance.random()
        if roll < 0.15:
            (device.root / "sync.sqlite").unlink(missing_ok=True)
        elif roll < 0.25 and device.every():
            device.rebuild()
        elif roll < 0.35:
            self.restore_from_backup(device)
        elif roll < 0.45:
            self.become_a_clone(device)
        else:
            self.service.misbehave()

    def become_a_clone(self, device):
        """Its disk is replaced by an image of another's, once the others have all that it knew."""
        self.deliver_everything()
        # It never imports again, so what its fast clock dated is overtaken only as time passes.
        self.clock += max(self.skews) - min(self.skews)
        other = self.chance.choice([one for one in self.devices if one is not device])
        own = (device.root / "sync.json").read_bytes()
        for one in (device, other):
            one.close()
        shutil.rmtree(device.root)
        shutil.copytree(other.root, device.root)
        (device.root / "sync.json").write_bytes(own)  # only since each has its own folder here
        self.work[device.root] = self.work[other.root]  # the image has its paths too
        self.ids[device.root] = self.ids.get(other.root, other.root.name)
        for one in (device, other):
            self.devices[self.devices.index(one)] = Device(one.root, one.folder)

    def restore_from_backup(self, device):
        """It goes back to an earlier log, once the others have all that it knew."""
        log = device.root / "log.jsonl"
        backup = log.read_bytes() if log.exists() else b""
        self.save(device)
        self.deliver_everything()
        device.close()
        for path in device.root.glob("memory.db*"):
            path.unlink()
        log.write_bytes(backup)
        self.devices[self.devices.index(device)] = Device(device.root, device.folder)

    def deliver_everything(self):
        for _ in range(12):
            is_busy = False
            for device in self.devices:
                is_busy |= self.service.carry(device.folder, whole=True)
                synced = device.sync()
                is_busy |= self.service.carry(device.folder, whole=True) or bool(synced.received)
            if not is_busy:
                return
        raise AssertionError("the devices never stop sending")


def without_origins(found):
    """That a file here follows another computer's statement is not logged."""
    return found | {"notes": [(one[:2], one[3:]) for one in found["notes"]]}


@pytest.mark.slow
@pytest.mark.parametrize("number", range(HISTORIES))
def test_devices_agree_in_the_end(home, no_model, cheap_keys, monkeypatch, number):
    history = History(f"{SEED} {number}", home, monkeypatch)
    for _ in range(STEPS):
        history.step()
    for device, skew in zip(history.devices, history.skews, strict=True):
        history.skew = skew
        history.pull(device)
    history.deliver_everything()
    history.scrub_reported_reasons()
    history.deliver_everything()

    first, *others = history.devices
    state, in_force = first.state(), first.texts()
    for other in others:
        assert other.state() == state
    for synced in (one.sync() for one in history.devices):
        # Anyone may save a common text again, after it has been scrubbed.
        assert (synced.waiting, [p for p in synced.problems if "also in #" not in p]) == (0, [])

    with first.context.reading(first._or_default(None)) as records:
        ids = {uid: records.id_of(uid) for uid in history.saved}
        assert None not in ids.values()
        # A scrub takes the earlier versions too, and a removal takes unseen copies of the text.
        hit = [uid for uid, text in history.saved.items() if text in history.scrubbed]
        near_a_scrub = set().union(*(records.linked_ids(ids[uid]) for uid in hit))
    for uid, text in history.saved.items():
        if text not in history.removed and ids[uid] not in near_a_scrub:
            assert state[uid][0] == text
            assert text in in_force or text in history.ended
    from_the_file = re.findall(r"Rule r\d+r names w\d+w", " ".join(in_force))
    assert sorted(from_the_file) == sorted(history.rules)
    assert history.deleted_uids.isdisjoint(state)
    # Two corrections that differ only in a detail, such as the kind, are a marked conflict.
    places = [
        (one.text, one.project, one.conflicts and one.kind) for one in first.memories().memories
    ]
    assert len(places) == len(set(places))

    for device in history.devices:
        for text in history.scrubbed.difference(COMMON):
            assert text not in said_in(device.folder)
            assert device.holders(text) == []
        device.close()
        (again := home / f"{device.root.name}-again").mkdir()
        shutil.copy(device.root / "log.jsonl", again)
        Device(again, None).close()
        assert without_origins(tables(again)) == without_origins(tables(device.root))
