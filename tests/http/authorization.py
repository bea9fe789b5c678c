"""Runs the authorization scenarios of the official conformance suite against the demo: authorization.py BINARY SUITE"""

import re
import subprocess
import sys

from owner import Owner


def main(binary, suite):
    with Owner([binary, "--demo"], {}) as owner:
        command = [suite, "authorization", "--url", owner.base, "--client-id", "caldav-mcp", "--resource", owner.url]
        printed = ""
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
            for line in run.stdout:
                printed += line
                if not owner.approvals and (address := re.search(rf"{owner.base}/authorize\?[!-~]+", line)):
                    owner.approve(address[0])
        tally = re.search(r"Total: [1-9]\d* passed, 0 failed.*", printed)
        assert run.returncode == 0 and tally and len(owner.grants()) == 1, printed
        print(f"authorization: {tally[0]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
