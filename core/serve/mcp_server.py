"""The MCP server as a harness starts it: `python -I -m core.serve.mcp_server [DATA CONFIG [HARNESS]]`."""

import sys

from core.serve.code_cache import CodeCache

if __name__ == "__main__":
    cache = CodeCache()  # a harness may start a server for each subagent, whose first hook waits for it
    from core.config import Home
    from core.serve.memory_server import serve

    cache.close()
    serve(Home.find(Home(*sys.argv[1:3]) if len(sys.argv) > 2 else None), harness=next(iter(sys.argv[3:]), None))
