"""The entry point, the command line and the MCP server."""

__version__ = "0.3.0"
