import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

SAMPLE_NOTES = Path(__file__).parents[1] / "importers/sample_notes/projects"


class Esfis:
    """An installed esfis, as its user and their assistant meet it."""

    def __init__(self, program, variables):
        self.program, self.variables = str(program), variables

    def run(self, *arguments):
        command = [self.program, *map(str, arguments), "--json"]
        ran = subprocess.run(command, env=self.variables, capture_output=True, timeout=300)
        assert ran.returncode == 0, (ran.stdout, ran.stderr)
        return json.loads(ran.stdout)

    def call(self, tool, options=(), **arguments):
        async def main():
            server = StdioServerParameters(
                command=self.program, args=["--mcp", *options], env=self.variables
            )
            async with Client(server, read_timeout_seconds=300) as client:
                return (await client.call_tool(tool, arguments)).content[0].text

        return asyncio.run(main())

    def does_the_main_job(self):
        assert self.run("--import", SAMPLE_NOTES)["added"] > 5
        assert self.call("remember", text="La seva germana viu a Girona").startswith("Saved")
        recalled = self.run("--recall", "Where does her sister live?")
        assert "notice" not in recalled
        assert recalled["memories"][0]["text"] == "La seva germana viu a Girona"
        assert "viu a Girona" in self.call("recall", query="¿Dónde vive su hermana?")


@pytest.fixture
def installed(home):
    def at(program, without=()):
        (empty := home / "nothing").mkdir(exist_ok=True)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(without)}
        return Esfis(program, kept | {"PATH": str(empty)})

    return at
