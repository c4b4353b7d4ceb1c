"""Stands in for EventBridge and Lambda: `python -m local_cloud.schedule MODULE:HANDLER SECONDS`."""

import pkgutil
import sys
import time
import traceback

from support_crew.start_up import economise


def main(name: str, seconds: str) -> None:
    economise()
    handler = pkgutil.resolve_name(name)
    while True:
        try:
            handler({"source": "aws.events", "detail-type": "Scheduled Event", "detail": {}}, None)
        except Exception:  # A failed invocation does not stop a schedule.
            traceback.print_exc()
        time.sleep(float(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
