"""The steps of docs/remote.md from a server to a phone: phone.py BINARY DIRECTORY

It logs in, adds the guide's line to the settings file, and runs the command of the guide's systemd unit behind the
guide's nginx. consent.cjs then signs in with Chromium. It must run in tests/hosts/isolate, where those ports are free.
"""

import configparser
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import proxy
from processes import nginx, running


def shown(language):
    [block] = re.findall(rf"```{language}\n(.*?)```", proxy.GUIDE, re.DOTALL)
    return block


def service_command(binary, home, variables):
    """Installs the unit and the binary, has systemd check them, and gives the command that it would run."""
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(shown("ini"))
    assert set(unit["Service"]) == {"execstart", "restart"}, "this test would not apply the other keys"
    command = shlex.split(unit["Service"]["ExecStart"].replace("%h", str(home)))
    Path(command[0]).parent.mkdir(parents=True)
    Path(command[0]).symlink_to(binary)
    (home / "caldav-mcp.service").write_text(shown("ini"))
    verify = ["systemd-analyze", "--user", "verify", home / "caldav-mcp.service"]
    checked = subprocess.run(verify, env=variables | {"XDG_RUNTIME_DIR": str(home)}, capture_output=True, text=True, check=False)
    assert checked.returncode == 0 and "caldav-mcp" not in checked.stderr, checked.stderr
    return command


def main(binary, directory):
    home = Path(directory)
    variables = {"HOME": directory, "TZ": "UTC", "PATH": os.environ["PATH"]}
    login = [binary, "login", os.environ["CALDAV_URL"], "--username", os.environ["CALDAV_USERNAME"], "--password-stdin"]
    subprocess.run(login, input=os.environ["CALDAV_PASSWORD"], env=variables, text=True, check=True, capture_output=True)
    settings = home / ".config/caldav-mcp/config.toml"
    settings.write_text(shown("toml") + settings.read_text())

    certificate = proxy.make_certificate(home)
    block = proxy.SERVER_BLOCK.replace(f"/etc/letsencrypt/live/{proxy.NAME}", directory)
    command = service_command(binary, home, variables)
    with running(command, env=variables, stderr=subprocess.PIPE, text=True) as server, nginx(lambda _: block):
        line = server.stderr.readline()
        assert "is serving" in line, line
        passed = {name: os.environ[name] for name in ("NODE_PATH", "CONSENT_SCREENSHOTS")}
        trust = {"NODE_EXTRA_CA_CERTS": str(certificate)}
        script = Path(__file__).with_name("consent.cjs")
        subprocess.run(["node", script, binary, proxy.NAME], env=variables | passed | trust, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
