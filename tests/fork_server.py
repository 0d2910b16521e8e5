"""Run `python -m MODULE` in a fork of a server that has already imported the third-party libraries.

Those imports take seconds in every process, and the docs start dozens. No module of regulag is preloaded,
so a page cannot rely on one that it does not import.

    python fork_server.py SOCKET                     starts the server
    python fork_server.py SOCKET MODULE [ARG]...     runs MODULE with the caller's streams and environment
"""

import json
import os
import socket
import sys

PRELOADED_MODULES = (
    *("anndata", "click", "jinja2", "matplotlib.pyplot", "networkx", "numba", "pandas", "pyarrow.parquet"),
    *("scipy.optimize", "scipy.sparse", "scipy.stats"),
)


def run_client(address, arguments):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], [0, 1, 2])
        connection.sendall(json.dumps([arguments, os.path.abspath("."), dict(os.environ)]).encode())  # noqa: PTH100
        connection.shutdown(socket.SHUT_WR)
        return int(connection.recv(16) or 1)


def run_request(connection, client_address, server):
    import runpy
    import traceback

    for target, descriptor in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(descriptor, target)
        os.close(descriptor)
    sys.argv, directory, environment = json.load(connection.makefile("rb"))
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    exit_code = 0
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as exit_request:
        exit_code = exit_request.code or 0
    except BaseException:
        traceback.print_exc()
        exit_code = 1
    sys.stdout.flush()
    sys.stderr.flush()
    connection.sendall(b"%d" % exit_code)


def run_server(address):
    import importlib
    import socketserver

    class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
        pass

    for name in PRELOADED_MODULES:
        importlib.import_module(name)
    sys.modules["numba"].njit(lambda: 0)()  # initialises the compiler, which cached kernels also need
    server = Server(address, run_request)
    print(flush=True)  # signals readiness
    server.serve_forever()


if __name__ == "__main__":
    sys.exit(run_client(sys.argv[1], sys.argv[2:]) if sys.argv[2:] else run_server(sys.argv[1]))
