"""A handler: keeps the visits that failed, and says whose fault each was."""

import json
import sys

for line in sys.stdin:
    visit = json.loads(line)["record"]
    status = int(visit["status"])
    if status < 400:
        answer: dict[str, object] = {"skip": True}
    else:
        answer = {
            "document": {"path": visit["path"], "fault": "ours" if status >= 500 else "theirs"}
        }
    print(json.dumps(answer), flush=True)
