"""The command `stepnote-client`."""

import logging
import os
import sys
from collections.abc import Sequence

from stepnote_client import Client, ClientError
from stepnote_client._cli import arguments, commands
from stepnote_client._cli.console import Console


def main(argv: Sequence[str] | None = None) -> int:
    options = arguments.parse(argv)
    console = Console(as_json=options.json, debug=options.debug)
    log = logging.getLogger("stepnote_client")
    log.setLevel(logging.INFO)
    log.addHandler(console)
    try:
        with Client(options.url, options.key) as client:
            getattr(commands, options.command)(client, console, options)
    except KeyboardInterrupt:
        console.fail("Interrupted. The jobs go on; run the same command again to continue.")
    except BrokenPipeError:  # as after `| head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ClientError, OSError, ValueError) as error:
        console.fail_with(error)
    except Exception as error:
        if options.debug:
            raise
        console.fail(f"The command failed ({type(error).__name__}); run it with --debug.")
    finally:
        console.clear()
        log.removeHandler(console)
    return console.status
