"""An `rqstats` command that starts at once, for the manual's examples and for R.

Importing takes most of a short command's time. So a server imports once, and forks for each call.
Every call still has a process of its own, with the caller's folder, variables and streams.
"""

import gc
import json
import os
import signal
import socket
import sys

IMPORTED = [
    "clevercsv",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "pandera.backends.polars.builtin_checks",
    "rdata",
    "rqstats.ci.batch",
    "rqstats.cli",
    "rqstats.report.page",
    "scipy.signal",
    "sklearn.linear_model",
]


def call(address, arguments):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(
            json.dumps([os.path.realpath("."), dict(os.environ), arguments]).encode() + b"\n"
        )
        return int(server.recv(8) or 99)


def serve(address):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen()
    print("listening", flush=True)
    for name in IMPORTED:
        __import__(name)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as caller:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                caller.sendall(str(answer(caller)).encode())
                return


def answer(caller):
    from rqstats.cli import main

    for ours, theirs in enumerate(socket.recv_fds(caller, 1, 3)[1]):
        os.dup2(theirs, ours)
        os.close(theirs)
    # The old streams remember what kind of file they were opened on.
    sys.stdout, sys.stderr = (
        os.fdopen(number, "w", 1, "utf-8", closefd=False) for number in (1, 2)
    )
    folder, variables, arguments = json.loads(caller.makefile().readline())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    try:
        main(arguments, prog_name="rqstats")
    except SystemExit as end:
        sys.stdout.flush()
        return end.code or 0


if __name__ == "__main__":
    address, *arguments = sys.argv[1:]
    serve(address) if arguments == ["--serve"] else sys.exit(call(address, arguments))
