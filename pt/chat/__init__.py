"""The built-in runner: talks to an installed profile through any model server.

A program of its own, started as `python -m pt.chat --profile NAME ARGS...`. Nothing else in pt
imports it, since its libraries are the optional `chat` extra.

    options, endpoint     what the user asked for, and where requests go
    snapshot, saved       the profile as a conversation keeps it, and the conversation on disk
    model, servers        the model client and the profile's MCP servers
    tools, toolbox, gate  the builtin tools, all of a launch's tools, the questions before a call
    screen, terminal      what a pipe sees, and what a person sees, drawn with `art`
    talk                  the turns
"""
