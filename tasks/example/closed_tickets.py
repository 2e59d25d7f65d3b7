"""A metric for --metric: exactly the expected tickets are closed."""

import json
import sys

call = json.load(sys.stdin)
want = sorted(call["expected"]["closed"])
got = sorted(ticket["subject"] for ticket in call["result"] if ticket["closed_by"])
json.dump({"score": int(got == want), "reason": f"want {want} closed, got {got}"}, sys.stdout)
