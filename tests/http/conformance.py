"""Runs scenarios of the official conformance suite against the demo: conformance.py BINARY SUITE"""

import re
import subprocess
import sys
from pathlib import Path

from processes import TOKEN, nginx, serving

# The others call the suite's fixture tools, or need prompts, logging, completion, subscriptions or tasks.
BOTH = ["tools-list", "resources-list", "dns-rebinding-protection", "server-sse-multiple-streams"]
SCENARIOS = {
    "2025-11-25": [*BOTH, "server-initialize", "server-session-lifecycle", "ping"],
    "2026-07-28": [*BOTH, "server-stateless", "http-header-validation", "sep-2164-resource-not-found", "caching"],
}
INAPPLICABLE = Path(__file__).with_name("inapplicable.yml")


def adding_the_token(upstream):
    """The suite cannot send one."""
    headers = f'proxy_set_header Host $http_host; proxy_set_header Authorization "Bearer {TOKEN}";'
    location = f"location / {{ proxy_pass http://{upstream}; proxy_http_version 1.1; {headers} }}"
    return nginx(lambda address: f"server {{ listen {address}; {location} }}")


def main(binary, suite):
    failed = False
    with serving([binary, "--demo"], {"CALDAV_EXTRA_TOOLS": "true"}) as inner, adding_the_token(inner) as outer:
        for revision, scenarios in SCENARIOS.items():
            for scenario in scenarios:
                command = [suite, "server", "--url", f"http://{outer}/mcp", "--expected-failures", INAPPLICABLE]
                command += ["--scenario", scenario, "--spec-version", revision]
                run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
                tally = re.search(r"Passed: [1-9].*", run.stdout)
                is_good = run.returncode == 0 and tally
                failed |= not is_good
                print(f"{revision} {scenario:28} {tally[0] if is_good else 'FAILED' + run.stdout}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
