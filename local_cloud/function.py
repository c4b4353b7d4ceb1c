"""Stands in for Lambda: `python -m local_cloud.function MODULE:HANDLER PORT` calls the handler with each POST's JSON.

Lambda gives each invocation that runs at the same time a process of its own. Here it gets a thread.
"""

import json
import pkgutil
import sys
import threading
import traceback

from local_cloud.loopback import Request, Response, Server
from support_crew.start_up import economise


def main(name: str, port: str) -> None:
    economise()
    handler = pkgutil.resolve_name(name)
    handler({"Records": []}, None)  # So that no two threads race to set the function up.

    def invoke(request: Request) -> Response:
        try:
            return Response.json(200, handler(json.loads(request.body), None) if request.body else {})
        except Exception:
            traceback.print_exc()
            return Response.text(500, "Unhandled")

    with Server(int(port)) as server:
        server.serve(invoke)
        threading.Event().wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
