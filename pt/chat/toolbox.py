"""Gathers one launch's tools: the allowed builtins and those of the profile's servers."""

import asyncio
import os
from contextlib import AsyncExitStack

from pydantic_ai import FunctionToolset, Tool

from pt.chat.endpoint import KEY_VARIABLES
from pt.chat.gate import Gate
from pt.chat.options import MCP_PREFIX, Options
from pt.chat.screen import Screen
from pt.chat.snapshot import Snapshot
from pt.chat.tools import Builtins
from pt.errors import UsageError, did_you_mean


async def gather(wanted: Options, profile: Snapshot, screen: Screen, stack: AsyncExitStack) -> Gate:
    """Start the servers, which `stack` stops, and note in the snapshot what they first offered."""
    keyless = {name: value for name, value in os.environ.items() if name not in KEY_VARIABLES}
    builtins = Builtins(profile, screen, keyless).offered()
    declared = {name: os.environ[name] for name in profile.variables if name in os.environ}
    served = await _served(profile, screen, keyless | declared, stack) if profile.servers else {}

    groups = [MCP_PREFIX + server for server in profile.servers]
    known = [*groups, *(tool.name for tools in served.values() for tool in tools)]
    unlisted = tuple(f"{group}__" for group in groups if group not in served)
    for name in sorted(wanted.tools_deny | wanted.tools_allow):
        if name.startswith(MCP_PREFIX) and name not in known and not name.startswith(unlisted):
            hint = did_you_mean(name, known, f"run `pt show {profile.name}` to see its servers")
            raise UsageError(f"`{profile.name}` has no tool `{name}`", hint)

    offered = {tool.name: tool for tool in builtins}
    approved = set(wanted.tools_allow)
    for group, tools in served.items():
        offered |= {tool.name: tool for tool in tools if tool.name not in profile.denied}
        approved |= {tool.name for tool in tools if group in approved}
    return Gate(FunctionToolset(list(offered.values())), profile, screen, approved)


async def _served(
    profile: Snapshot, screen: Screen, environment: dict[str, str], stack: AsyncExitStack
) -> dict[str, list[Tool[None]]]:
    """Each server's tools, by `mcp__SERVER`."""
    from pt.chat.servers import Server

    servers = [
        Server(name, fields, environment, screen)
        for name, fields in profile.servers.items()
        if MCP_PREFIX + name not in profile.denied
    ]
    for server in servers:
        stack.push_async_callback(server.stop)
    with screen.busy(f"Connecting to {', '.join(server.name for server in servers)}"):
        listings = await asyncio.gather(*(server.start() for server in servers))
    for server, listed in zip(servers, listings, strict=True):
        if listed is not None:
            profile.served.setdefault(server.name, listed)
    return {
        MCP_PREFIX + server.name: [server.tool(each) for each in profile.served[server.name]]
        for server in servers
        if server.name in profile.served
    }
