"""Claude Code as a plain model."""


def arguments(program: str, instructions: str) -> list[str]:
    # Not --bare, which would also leave out the user's login.
    no_tools = ["--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
    no_trace = ["--no-session-persistence", "--settings", '{"disableAllHooks":true}']
    return ["--print", *no_tools, *no_trace, "--system-prompt-file", instructions]
