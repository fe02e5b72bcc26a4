"""Starts an ipykernel and relays to it. Each line in is JSON: code to run, or null to interrupt.
Each line out is a notebook output; the last for a piece of code has the type "done"."""

from __future__ import annotations

import json
import os
import queue
import site
import sys
import threading

PACKAGES = sys.argv[1]
site.addsitedir(PACKAGES)

from jupyter_client import KernelManager  # noqa: E402
from jupyter_client.blocking import BlockingKernelClient  # noqa: E402

FIELDS = {
    "stream": ("name", "text"),
    "display_data": ("data", "metadata"),
    "execute_result": ("data", "metadata", "execution_count"),
    "error": ("ename", "evalue", "traceback"),
}
# The shared packages come after the workspace's own, so that a chat can have other versions.
LAUNCH = f"import site; site.addsitedir({PACKAGES!r}); from ipykernel import kernelapp; kernelapp.launch_new_instance()"


class Manager(KernelManager):
    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        return [sys.executable, "-c", LAUNCH, "-f", self.connection_file, "--HistoryManager.enabled=False", "--InteractiveShell.xmode=Plain"]


def emit(output: dict[str, object]) -> None:
    print(json.dumps(output), flush=True)


def listen(manager: Manager, requests: queue.Queue[str]) -> None:
    for line in sys.stdin:
        if (code := json.loads(line)) is None:
            manager.interrupt_kernel()
        else:
            requests.put(code)
    os._exit(0)


def execute(manager: Manager, client: BlockingKernelClient, code: str) -> None:
    sent, count = client.execute(code, allow_stdin=False, stop_on_error=False), None
    while True:
        try:
            message = client.get_iopub_msg(timeout=1)
        except queue.Empty:
            if not manager.is_alive():
                sys.exit("the kernel died")
            continue
        kind, content = message["msg_type"], message["content"]
        if message["parent_header"].get("msg_id") != sent:
            continue
        if kind in FIELDS:
            emit({"output_type": kind, **{field: content[field] for field in FIELDS[kind]}})
        elif kind == "execute_input":
            count = content["execution_count"]
        elif content.get("execution_state") == "idle":
            client.get_shell_msg()
            return emit({"output_type": "done", "execution_count": count})


def main() -> None:
    manager = Manager(transport="ipc", ip=os.path.join(os.environ["HOME"], "kernel"))
    manager.start_kernel(stdin=open(os.devnull), stdout=sys.stderr)
    client = manager.blocking_client()
    client.start_channels(hb=False)
    client.wait_for_ready()
    requests: queue.Queue[str] = queue.Queue()
    threading.Thread(target=listen, args=(manager, requests), daemon=True).start()
    while True:
        execute(manager, client, requests.get())


main()
